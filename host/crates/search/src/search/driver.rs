//! Ask and tell: a search returns a batch of episodes, and takes their outcomes.

use ambler_kernel::Simd;

use super::encoder_training::{retrain_encoder, train_initial_encoder};
use super::fixed_terrains::{check_fixed_terrains, expand_trials};
use super::scoring::score_batch;
use super::{Batch, Extensions, SearchState, Snapshot};
use crate::algorithm::{IterationContext, Trial, propose_initial_solutions};
use crate::archive::{Archives, Iteration, SearchInit, SearchStats};
use crate::config::{Config, Method};
use crate::emitter::Mixture;
use crate::episode::{EpisodeSpec, Outcome};
use crate::error::SearchError;
use crate::measure::{MeasureInput, MeasureSpace, list_measures};

/// A search in progress. Its next iteration depends only on its settings, its state and its extensions.
#[derive(Clone, Debug)]
pub struct Search {
    config: Config,
    state: SearchState,
    extensions: Extensions,
    simd: Simd,
}

impl Search {
    /// A search with no iteration yet, from random solutions and with only built-in components.
    pub fn new(config: Config) -> Result<Self, SearchError> {
        Self::start(config, SearchInit::default(), Extensions::default())
    }

    /// A search with no iteration yet.
    pub fn start(config: Config, init: SearchInit, extensions: Extensions) -> Result<Self, SearchError> {
        config.check()?;
        let init = SearchInit { extensions: extensions.describe(&config)?, ..init };
        Self::resume(SearchState::restore(&config, init.into(), Snapshot::default(), &[]), config, extensions)
    }

    /// Continues from a `state` that was reached with the same `config`, apart from `iterations`, and `extensions`.
    pub fn resume(state: SearchState, config: Config, extensions: Extensions) -> Result<Self, SearchError> {
        config.check()?;
        let init = &state.archives.init;
        if config.get_measure_names().contains(&"liking") && init.preference.is_none() {
            return Err(SearchError::MissingPreference);
        }
        extensions.check(&config, Some(&init.extensions))?;
        check_fixed_terrains(&config, init)?;
        if config.method == Method::MapElites {
            Mixture::new(&config, &extensions.list_emitters(), &state.to_checkpoint().emitter_states)?;
        }
        Ok(Self { config, state, extensions, simd: Simd::detect() })
    }

    /// Sets the instruction set that trains the autoencoder of a learned map. No result depends on it.
    pub fn set_simd(&mut self, simd: Simd) {
        self.simd = simd;
    }

    /// Discards all iterations.
    pub fn restart(&mut self) {
        self.state = SearchState::restore(&self.config, self.state.archives.init.clone(), Snapshot::default(), &[]);
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The whole state.
    pub fn state(&self) -> &SearchState {
        &self.state
    }

    /// The map and the result archives.
    pub fn archives(&self) -> &Archives {
        &self.state.archives
    }

    /// The metrics after the last iteration.
    pub fn stats(&self) -> &SearchStats {
        self.state.archives.stats()
    }

    /// A warning for the user if the terrains are fixed and all the measures describe them.
    pub fn get_warning(&self) -> Option<&'static str> {
        let has_fixed_terrains = !self.state.archives.init.terrains.is_empty();
        let is_of_creature = |input| matches!(input, MeasureInput::Solution | MeasureInput::Episode);
        let varies =
            |(axis, entry): (usize, (_, _, _))| is_of_creature(entry.1) || self.extensions.find_measure(axis).is_some();
        (has_fixed_terrains && !list_measures(&self.config).enumerate().any(varies)).then_some(
            "the terrains are fixed and the map measures only them, so few cells can fill. The map \"body\" measures the creatures",
        )
    }

    /// The number of evaluations in all the iterations that the settings plan.
    pub fn count_planned_evaluations(&self) -> u64 {
        let initial_count = self.state.archives.init.initial_solutions.len() as u64;
        (self.config.iterations - 1) * self.config.batch_size
            + if initial_count > 0 { initial_count } else { self.config.batch_size }
    }

    /// The next iteration's batch. Repeated calls return the same one.
    pub fn ask(&self) -> Result<Batch, SearchError> {
        let (SearchState { archives, algorithm }, config) = (&self.state, &self.config);
        let (iteration, added_emitters) = (self.stats().iterations + 1, &self.extensions.list_emitters());
        let initial_update = (iteration == 1).then(|| train_initial_encoder(config, self.simd)).flatten();
        let encoder = initial_update.as_ref().map(|update| &update.encoder).or(archives.encoder.as_ref()).cloned();
        let context =
            IterationContext { config, added_emitters, space: MeasureSpace::new(config, encoder.as_ref()), iteration };
        let trials = match iteration {
            1 => propose_initial_solutions(&context, &archives.init),
            _ => algorithm.ask(&context, archives)?,
        };
        let to_spec = |(solution, world): Trial| {
            (EpisodeSpec::new(solution.genome, solution.terrain.phenotype().clone(), world), solution)
        };
        let (specs, solutions) = expand_trials(trials, &archives.init.terrains).into_iter().map(to_spec).unzip();
        let episodes_per_evaluation = archives.init.terrains.len().max(1);
        Ok(Batch {
            specs,
            solutions,
            episodes_per_evaluation,
            encoder,
            initial_update,
            search_key: (config.clone(), archives.history_hash),
        })
    }

    /// Completes the iteration of `batch` with one of the `outcomes` for each of its episodes, in order.
    pub fn tell(&mut self, batch: &Batch, outcomes: &[Outcome]) -> Result<Iteration, SearchError> {
        let (config, iteration) = (&self.config, self.stats().iterations + 1);
        if (&batch.search_key.0, batch.search_key.1) != (config, self.state.archives.history_hash) {
            return Err(SearchError::StaleBatch);
        }
        let results = score_batch(config, &self.state, &self.extensions, batch, outcomes)?;
        let (added_emitters, space) =
            (&self.extensions.list_emitters(), MeasureSpace::new(config, batch.encoder.as_ref()));
        let SearchState { archives, algorithm } = &mut self.state;
        let insertions;
        (*algorithm, insertions) =
            algorithm.tell(&IterationContext { config, added_emitters, space, iteration }, archives, &results)?;
        let is_training_due = batch.encoder.is_some() && iteration.is_multiple_of(config.autoencoder.interval);
        let update = is_training_due.then(|| retrain_encoder(&mut archives.map, config, iteration, self.simd));
        Ok(archives.finish_iteration(
            config,
            results.len() as u64,
            insertions,
            batch.initial_update.clone().into_iter().chain(update).collect(),
        ))
    }
}
