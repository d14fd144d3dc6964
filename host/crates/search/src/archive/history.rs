//! The record of one iteration.

use std::sync::Arc;

use super::Cell;
use crate::encoder::DescriptorEncoder;
use crate::solution::EvaluatedSolution;

/// The metrics of a search after an iteration.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct SearchStats {
    /// Iterations so far.
    pub iterations: u64,
    /// Evaluations so far. Each is one episode, or one on each fixed terrain.
    pub evaluations: u64,
    /// Filled cells of the map.
    pub num_elites: u64,
    /// The filled fraction of the map.
    pub coverage: f64,
    /// The sum of the elites' [scores](crate::EvaluatedSolution::get_score).
    pub qd_score: f64,
    /// The best elite's score.
    pub obj_max: f64,
    /// The elites' mean score.
    pub obj_mean: f64,
    /// The filled fraction of the reference map.
    pub reference_coverage: f64,
    /// The sum of the reference map's fitness.
    pub reference_qd_score: f64,
    /// Terrains in the found list.
    pub found: u64,
    /// Terrains in the solved list.
    pub solved: u64,
}

/// A solution with its cell in the map.
#[derive(Clone, Debug)]
pub struct Insertion {
    /// The cell.
    pub cell: Cell,
    /// The solution.
    pub solution: Arc<EvaluatedSolution>,
}

/// A training of the autoencoder of the learned measures.
#[derive(Clone, Debug)]
pub struct EncoderUpdate {
    /// The iteration that it followed, or 0 for the training before the first.
    pub after_iteration: u64,
    /// The number of terrains that it trained on.
    pub terrain_count: u64,
    /// The mean squared error on those terrains, with heights divided by 24 m.
    pub loss: f64,
    /// The encoder from then on.
    pub encoder: DescriptorEncoder,
    /// The whole map after rebinning, in the order of its cells.
    pub map: Vec<Insertion>,
}

/// What one iteration changed.
#[derive(Clone, Debug)]
pub struct Iteration {
    /// The solutions that entered the map, in order.
    pub insertions: Vec<Insertion>,
    /// A run's first update precedes the insertions, and any other follows them.
    pub encoder_updates: Vec<EncoderUpdate>,
    /// The metrics afterwards.
    pub stats: SearchStats,
}

impl Iteration {
    /// Turns the `map` before this iteration into the map after it.
    pub fn apply_to(&self, map: &mut super::GridArchive) {
        let update = self.encoder_updates.last().filter(|update| update.after_iteration == self.stats.iterations);
        if update.is_some() {
            *map = map.to_empty();
        }
        for Insertion { cell, solution } in update.map_or(&self.insertions, |update| &update.map) {
            map.insert(*cell, solution);
        }
    }
}
