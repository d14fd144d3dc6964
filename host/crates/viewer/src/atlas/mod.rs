//! A map along two of its dimensions, with a colour or a drawing in each cell.

mod colouring;
mod drawings;

use std::collections::BTreeMap;
use std::sync::Arc;

use ambler_search::config::Config;
use ambler_search::{Axis, Cell, EvaluatedSolution, GridArchive};
pub(crate) use colouring::{Category, Colouring, Shading, rank_categories};
pub(crate) use drawings::{Drawing, Layer};

/// The elites of a map along two dimensions, with the best of the other dimensions at each position.
#[derive(Clone)]
pub(crate) struct Atlas {
    pub bins: [u32; 2],
    pub axes: [Axis; 2],
    /// Sorted by position.
    pub entries: Vec<AtlasEntry>,
}

#[derive(Clone)]
pub(crate) struct AtlasEntry {
    pub position: [u32; 2],
    pub cell: Cell,
    pub score: f64,
    pub elite: Arc<EvaluatedSolution>,
}

impl Atlas {
    /// `axes` describes all dimensions of `map`.
    pub fn project(map: &GridArchive, config: &Config, axes: &[Axis], dimensions: [usize; 2]) -> Self {
        let cells: BTreeMap<_, _> = map.elites().map(|(cell, elite)| (elite.id, cell)).collect();
        let to_entry = |(position, elite): ([u32; 2], &Arc<EvaluatedSolution>)| AtlasEntry {
            position,
            cell: cells[&elite.id],
            score: elite.get_score(config).clamp(f32::MIN.into(), f32::MAX.into()),
            elite: elite.clone(),
        };
        Self {
            bins: dimensions.map(|axis| map.bins()[axis]),
            axes: dimensions.map(|axis| axes[axis].clone()),
            entries: map.project(dimensions).into_iter().map(to_entry).collect(),
        }
    }
}
