//! Turning the outcomes of a batch into evaluated solutions, with their measures and objectives.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::fixed_terrains::aggregate_objectives;
use super::{Batch, Extensions, SearchState};
use crate::config::{Config, MAX_DIMENSIONS};
use crate::episode::Outcome;
use crate::error::{ComponentError, SearchError};
use crate::measure::{EvaluatedEpisode, MeasureInput, list_measures};
use crate::objective::compute_built_in_objective;
use crate::solution::{EpisodeRecord, EvaluatedSolution, MeasuredGround};

/// Calls each measure that is recorded, and the objective, once.
pub fn score_batch(
    config: &Config,
    state: &SearchState,
    extensions: &Extensions,
    batch: &Batch,
    outcomes: &[Outcome],
) -> Result<Vec<Arc<EvaluatedSolution>>, SearchError> {
    check_count("outcomes", batch.specs.len(), outcomes.len())?;
    let measure_ground =
        |index: usize| MeasuredGround::new(&batch.solutions[index].terrain, outcomes[index].fitness, config.ground);
    let grounds: Vec<_> = (0..outcomes.len()).into_par_iter().map(measure_ground).collect();
    let to_episode = |index: usize| {
        let (spec, outcome, model) = (&batch.specs[index], outcomes[index], state.archives.init.preference.as_ref());
        EvaluatedEpisode {
            genome: &batch.solutions[index].genome,
            terrain: &batch.solutions[index].terrain,
            ground: &grounds[index],
            world: spec.world,
            outcome,
            liking: model.map(|model| model.predict_probability(spec, &outcome)),
            config,
            encoder: batch.encoder.as_ref(),
            latent: Default::default(),
        }
    };
    let episodes: Vec<_> = (0..outcomes.len()).into_par_iter().map(to_episode).collect();

    let mut measures = [const { None }; MAX_DIMENSIONS];
    for (axis, (_, input, built_in)) in list_measures(config).enumerate() {
        let measure = extensions.find_measure(axis).or((input == MeasureInput::Episode).then_some(built_in));
        let values =
            measure.map(|measure| check_values(&format!("measure {axis}"), episodes.len(), measure.compute(&episodes)));
        measures[axis] = values.transpose()?;
    }
    let objective = extensions.find_objective().unwrap_or(&compute_built_in_objective);
    let objectives = check_values("objective", episodes.len(), objective.compute(&episodes))?;
    let objectives: Vec<_> = objectives.into_iter().map(to_storable).collect();
    let is_objective_recorded = extensions.find_objective().is_some() || config.reports_objective();

    let (stats, founders) = (state.archives.stats(), index_founders(state));
    let to_solution = |(position, objectives): (usize, &[f64])| {
        let (worst, objective) = aggregate_objectives(objectives, config.aggregate);
        let (id, index) = (stats.evaluations + position as u64 + 1, position * batch.episodes_per_evaluation + worst);
        let (solution, episode) = (&batch.solutions[index], &episodes[index]);
        let Outcome { end, behaviour, .. } = episode.outcome;
        Arc::new(EvaluatedSolution {
            id,
            parent: solution.parent,
            founder: solution.parent.map_or(Some(id), |parent| founders.get(&parent).copied()),
            iteration: stats.iterations + 1,
            genome: solution.genome,
            terrain: solution.terrain.clone(),
            ground: episode.ground.clone(),
            fitness: episode.outcome.fitness,
            steps: episode.outcome.steps,
            modules: episode.outcome.modules,
            liking: episode.liking,
            recorded_measures: measures.each_ref().map(|values| Some(values.as_ref()?[index])),
            objective: to_storable(objective),
            is_objective_recorded,
            retrials: None,
            record: Some(EpisodeRecord { end, behaviour, provenance: solution.provenance.clone() }),
        })
    };
    Ok(objectives.chunks(batch.episodes_per_evaluation).enumerate().map(to_solution).collect())
}

/// SQLite stores neither NaN nor the sign of a zero.
fn to_storable(objective: f64) -> f64 {
    if objective.is_nan() { f64::MIN } else { objective.clamp(f64::MIN, f64::MAX) + 0.0 }
}

fn check_count(name: &str, expected: usize, found: usize) -> Result<(), SearchError> {
    if found == expected { Ok(()) } else { Err(SearchError::CountMismatch { name: name.to_owned(), expected, found }) }
}

fn check_values<T>(name: &str, count: usize, values: Result<Vec<T>, ComponentError>) -> Result<Vec<T>, SearchError> {
    let values = values.map_err(|source| SearchError::Component { name: name.to_owned(), source })?;
    check_count(name, count, values.len()).map(|()| values)
}

/// The founder of every solution that can be a parent, by ID. A candidate for re-evaluation keeps its own parent.
fn index_founders(state: &SearchState) -> HashMap<u64, u64> {
    let checkpoint = state.to_checkpoint();
    let founders = checkpoint.lineages.iter().map(|lineage| &lineage.founder);
    let solutions =
        state.archives.map.elites().map(|(_, elite)| elite).chain(checkpoint.iter_solutions()).chain(founders);
    solutions
        .flat_map(|solution| [Some(solution.id), solution.parent].map(|id| id.zip(solution.founder)))
        .flatten()
        .collect()
}
