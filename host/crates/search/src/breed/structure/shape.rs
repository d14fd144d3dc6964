//! The solid cells of a structure, and the distance between two such sets.

use super::Structure;
use crate::config::StructureSettings;

/// One bit for each cell of a structure, which is set if the cell is solid.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    words: Vec<u64>,
    cell_count: usize,
}

impl Shape {
    pub(super) fn from_cells(is_solid: &[bool]) -> Self {
        let pack = |cells: &[bool]| cells.iter().fold(0, |word, &is_solid| word << 1 | u64::from(is_solid));
        Self { words: is_solid.chunks(64).map(pack).collect(), cell_count: is_solid.len() }
    }

    pub(in crate::breed) fn from_structure(structure: &Structure, settings: &StructureSettings) -> Self {
        let is_solid = structure.blocks.iter().map(|&block| settings.blocks[usize::from(block)] != "air");
        Self::from_cells(&is_solid.collect::<Vec<_>>())
    }

    /// The fraction of the cells that are solid in only one of the shapes.
    pub fn compute_distance(&self, other: &Self) -> f64 {
        let count: u32 = self.words.iter().zip(&other.words).map(|(a, b)| (a ^ b).count_ones()).sum();
        f64::from(count) / self.cell_count.max(1) as f64
    }

    /// Whether the distance to any of `others` is less than `min_distance`.
    pub fn is_near_any<'a>(&self, others: impl IntoIterator<Item = &'a Self>, min_distance: f64) -> bool {
        others.into_iter().any(|other| self.compute_distance(other) < min_distance)
    }
}
