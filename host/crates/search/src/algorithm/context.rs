//! What all algorithms need during an iteration.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Trial;
use crate::archive::{Archives, Cell, Insertion};
use crate::config::Config;
use crate::emitter::{EmitterContext, WeightedEmitter};
use crate::lineage::Lineage;
use crate::measure::{MeasureInput, MeasureSpace, list_measures};
use crate::random::Random;
use crate::solution::{EvaluatedSolution, Solution};

/// The inputs that are constant throughout an iteration.
pub struct IterationContext<'a> {
    pub config: &'a Config,
    pub added_emitters: &'a [WeightedEmitter],
    pub space: MeasureSpace<'a>,
    /// From 1.
    pub iteration: u64,
}

impl IterationContext<'_> {
    /// Passes `propose` a function that creates the [`EmitterContext`] for a position in the batch.
    pub fn with_emitter_contexts<T>(
        &self,
        archives: &Archives,
        donors: &[Lineage],
        propose: impl for<'c> FnOnce(&(dyn Fn(usize) -> EmitterContext<'c> + Sync)) -> T,
    ) -> T {
        let (config, elites): (_, Vec<_>) = (self.config, archives.map.elites().collect());
        propose(&|position| EmitterContext {
            config,
            archives,
            space: &self.space,
            random: Random::for_child(config.seed, self.iteration, position as u64),
            elites: &elites,
            donors,
            id: archives.stats().evaluations + position as u64 + 1,
        })
    }

    /// The trials of `solutions` in the run's own world.
    pub fn to_trials(&self, solutions: Vec<Solution>) -> Vec<Trial> {
        let world = self.config.world.to_world();
        solutions.into_iter().map(|solution| (solution, world)).collect()
    }

    /// The cell of each solution. An autoencoder takes a tenth of an episode's time, so where only the terrain decides
    /// a learned map's cell, the cells of the terrains that the map already holds are reused.
    pub fn find_cells(&self, archives: &Archives, solutions: &[Arc<EvaluatedSolution>]) -> Vec<Cell> {
        let is_cacheable = self.space.encoder.is_some()
            && list_measures(self.config).all(|entry| entry.1 != MeasureInput::Solution)
            && solutions.first().is_some_and(|solution| solution.recorded_measures.iter().all(Option::is_none));
        let elites = is_cacheable.then(|| archives.map.elites()).into_iter().flatten();
        let cache: HashMap<_, _> =
            elites.map(|(cell, elite)| (elite.terrain.id(), (&elite.ground.terrain, cell))).collect();
        let find_cell = |solution: &Arc<EvaluatedSolution>| match cache.get(&solution.terrain.id()) {
            Some(&(terrain, cell)) if *terrain == solution.ground.terrain => cell,
            _ => self.space.find_cell(solution),
        };
        solutions.par_iter().map(find_cell).collect()
    }

    /// Adds `results` to the `archives` without re-evaluation.
    pub fn add_results(&self, archives: &mut Archives, results: &[Arc<EvaluatedSolution>]) -> Vec<Insertion> {
        let (cells, config) = (self.find_cells(archives, results), self.config);
        archives.add_batch(results, &cells, config, |archives, index| {
            archives.would_improve(cells[index], &results[index], config)
        })
    }
}
