//! A grid that keeps the best solution in each cell.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ambler_kernel::Real;

use crate::config::PerAxis;
use crate::solution::{EvaluatedSolution, MeasureValue};

/// A bin index along each dimension, from 0.
pub type Cell = PerAxis<u32>;

/// The bin indices with commas between them, as the command's `--cell` takes them.
pub fn format_cell(cell: Cell) -> String {
    cell.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

/// The result of comparing a solution with its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddStatus {
    /// The cell is empty, and the solution exceeds the threshold.
    New,
    /// The solution is strictly better than the cell's elite.
    Improved,
    /// Neither.
    Rejected,
}

/// A map of elites.
#[derive(Clone, Debug)]
pub struct GridArchive {
    bins: PerAxis<u32>,
    cells: BTreeMap<Cell, Arc<EvaluatedSolution>>,
    /// In the bits of a [`Real`], so that it is exact.
    total_fitness: i64,
    /// For each founder with elites among its descendants, their number.
    descendant_counts: BTreeMap<u64, u64>,
    /// The value by which the solutions of a cell compete.
    rank: fn(&EvaluatedSolution) -> f64,
}

impl GridArchive {
    /// An empty map with these numbers of `bins` along its dimensions.
    pub(crate) fn new(bins: PerAxis<u32>, rank: fn(&EvaluatedSolution) -> f64) -> Self {
        Self { bins, cells: BTreeMap::new(), total_fitness: 0, descendant_counts: BTreeMap::new(), rank }
    }

    /// An empty map of `bins` × `bins` cells that ranks by fitness.
    pub(crate) fn new_square(bins: u32) -> Self {
        Self::new([bins; 2].into_iter().collect(), |solution| solution.fitness.into())
    }

    /// A map with the same cells and ranking, and no elites.
    pub fn to_empty(&self) -> Self {
        Self::new(self.bins, self.rank)
    }

    /// The number of bins along each dimension.
    pub fn bins(&self) -> PerAxis<u32> {
        self.bins
    }

    pub(crate) fn find_cell(&self, measures: [MeasureValue; 2]) -> Cell {
        measures.iter().zip(self.bins).map(|(measure, bins)| measure.to_bin(bins)).collect()
    }

    /// The number of cells, filled or not.
    pub fn count_cells(&self) -> u64 {
        self.bins.iter().map(|&bins| u64::from(bins)).product()
    }

    /// The index of `cell` in row-major order, as in pyribs.
    pub fn flatten_cell(&self, cell: Cell) -> u64 {
        cell.iter().zip(self.bins).fold(0, |index, (&bin, bins)| index * u64::from(bins) + u64::from(bin))
    }

    /// The best elite for each pair of bins along two `axes`, whatever its bins along the others.
    pub fn project(&self, axes: [usize; 2]) -> BTreeMap<[u32; 2], &Arc<EvaluatedSolution>> {
        let mut elites: Vec<_> = self.elites().collect();
        elites.sort_by(|a, b| (self.rank)(a.1).total_cmp(&(self.rank)(b.1)));
        elites.into_iter().map(|(cell, elite)| (axes.map(|axis| cell[axis]), elite)).collect()
    }

    /// Compares `solution` with the elite of `cell` or, if there is none, its fitness with `threshold`.
    pub(crate) fn get_add_status(&self, cell: Cell, solution: &EvaluatedSolution, threshold: Option<f64>) -> AddStatus {
        match self.cells.get(&cell) {
            Some(elite) if (self.rank)(solution) > (self.rank)(elite) => AddStatus::Improved,
            None if threshold.is_none_or(|threshold| solution.fitness > threshold) => AddStatus::New,
            _ => AddStatus::Rejected,
        }
    }

    /// Inserts `solution` unless its [status](Self::get_add_status) is rejected.
    pub(crate) fn add(&mut self, cell: Cell, solution: &Arc<EvaluatedSolution>, threshold: Option<f64>) {
        if self.get_add_status(cell, solution, threshold) != AddStatus::Rejected {
            self.insert(cell, solution);
        }
    }

    /// Makes `solution` the elite of `cell` unconditionally, and returns the elite that it replaces.
    pub fn insert(&mut self, cell: Cell, solution: &Arc<EvaluatedSolution>) -> Option<Arc<EvaluatedSolution>> {
        self.total_fitness += i64::from(solution.fitness.to_bits());
        if let Some(founder) = solution.founder {
            *self.descendant_counts.entry(founder).or_default() += 1;
        }
        let replaced = self.cells.insert(cell, solution.clone())?;
        self.total_fitness -= i64::from(replaced.fitness.to_bits());
        if let Some(Entry::Occupied(mut count)) = replaced.founder.map(|founder| self.descendant_counts.entry(founder))
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        Some(replaced)
    }

    /// For the ID of each founder with elites among its descendants, their number.
    pub fn get_descendant_counts(&self) -> &BTreeMap<u64, u64> {
        &self.descendant_counts
    }

    /// A cell's elite.
    pub fn get(&self, cell: Cell) -> Option<&Arc<EvaluatedSolution>> {
        self.cells.get(&cell)
    }

    /// The elites, in the order of their cells.
    pub fn elites(&self) -> impl ExactSizeIterator<Item = (Cell, &Arc<EvaluatedSolution>)> {
        self.cells.iter().map(|(&cell, solution)| (cell, solution))
    }

    /// The elites with this bin along the first dimension, from the last bin along the second.
    pub(crate) fn get_column(&self, bin: u32) -> impl Iterator<Item = &Arc<EvaluatedSolution>> {
        self.cells.range(Cell::from_iter([bin])..Cell::from_iter([bin + 1])).rev().map(|(_, solution)| solution)
    }

    /// The fraction of the cells that hold an elite.
    pub(crate) fn coverage(&self) -> f64 {
        self.cells.len() as f64 / self.count_cells() as f64
    }

    /// The sum of the elites' fitness.
    pub(crate) fn qd_score(&self) -> f64 {
        self.total_fitness as f64 / f64::from(Real::ONE.to_bits())
    }
}
