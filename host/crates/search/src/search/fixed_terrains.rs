//! Evaluating every creature on the same terrains, in place of evolving them.

use std::sync::Arc;

use crate::algorithm::Trial;
use crate::archive::SearchInit;
use crate::config::{Aggregate, Config, Method};
use crate::episode::Course;
use crate::error::SearchError;
use crate::solution::{Provenance, Solution, TerrainGenotype};

/// An episode takes about 2 KB until its batch is scored.
const MAX_BATCH_EPISODES: u64 = 1_000_000;

/// Checks that `config` can search on the fixed terrains of `init`.
pub fn check_fixed_terrains(config: &Config, init: &SearchInit) -> Result<(), SearchError> {
    let (terrain_count, batch_size) =
        (init.terrains.len() as u64, config.batch_size.max(init.initial_solutions.len() as u64));
    Err(SearchError::FixedTerrains(match config.method {
        Method::Poet if terrain_count > 0 => {
            "the method \"poet\" evolves its terrains, so it takes no fixed ones".into()
        }
        _ if terrain_count * batch_size > MAX_BATCH_EPISODES => format!(
            "expected at most {MAX_BATCH_EPISODES} episodes in a batch, found {batch_size} creatures on {terrain_count} terrains"
        ),
        _ => return Ok(()),
    }))
}

/// Replaces each of `trials` by one for each of the `courses`, whose IDs count from 1. Without any it changes nothing.
pub(super) fn expand_trials(trials: Vec<Trial>, courses: &[Course]) -> Vec<Trial> {
    if courses.is_empty() {
        return trials;
    }
    let to_genotype =
        |(id, course): (u64, &Course)| Arc::new(TerrainGenotype::new(id, Arc::default(), course.terrain.clone()));
    let terrains: Vec<_> = (1..).zip(courses).map(to_genotype).collect();
    let expand = |(solution, world): Trial| {
        let provenance = Provenance { terrain_parent: None, ..solution.provenance };
        let solution = Solution { provenance, ..solution };
        terrains.iter().map(move |terrain| (solution.clone().with_terrain(terrain.clone()), world))
    };
    trials.into_iter().flat_map(expand).collect()
}

/// The index of the first of the worst of one evaluation's `objectives`, and their aggregate.
pub(super) fn aggregate_objectives(objectives: &[f64], aggregate: Aggregate) -> (usize, f64) {
    let worst = (0..objectives.len()).min_by(|&a, &b| objectives[a].total_cmp(&objectives[b])).unwrap_or(0);
    match aggregate {
        Aggregate::Min => (worst, objectives[worst]),
        // Dividing first keeps the sum of extreme objectives finite.
        Aggregate::Mean => (worst, objectives.iter().map(|objective| objective / objectives.len() as f64).sum()),
    }
}
