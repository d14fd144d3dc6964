//! The one way to start a stored run.

use std::path::{Path, PathBuf};

use ambler_search::config::{Config, Settings, Value, add_implied_changes, list_task_defaults};
use ambler_search::episode::Course;
use ambler_search::{Extensions, Search, SearchInit};
use ambler_store::StoreError;
use ambler_store::breeding::{CandidateFilter, read_breeding};
use ambler_store::input::{InitialPopulation, read_config_file};

use super::Run;
use crate::Result;

/// The inputs of a new run. The settings come from the first four fields, each overriding those before it.
///
/// Fixed terrains, and any objective but the distance, also [change a few defaults](list_task_defaults) of `base`.
#[derive(Clone, Debug, Default)]
pub struct RunBuilder {
    /// The settings to start from, such as a preset's.
    pub base: Config,
    /// The first iteration's solutions, and their world. By default they are random.
    pub initial_population: InitialPopulation,
    /// A TOML file of settings.
    pub config_file: Option<PathBuf>,
    /// Keys such as `world.gravity`, with their values.
    pub changes: Vec<(String, Value)>,
    /// Fixed terrains, on all of which every creature is evaluated. By default the terrains evolve.
    pub terrains: Vec<Course>,
    /// The directory of a breeding run whose learned preference steers the search.
    pub preference_directory: Option<PathBuf>,
    /// The program's own measures, objective and emitters.
    pub extensions: Extensions,
}

impl RunBuilder {
    /// A run with the settings of `base`, which may also be a preset.
    pub fn new(base: impl Into<Config>) -> Self {
        Self { base: base.into(), ..Self::default() }
    }

    /// The validated settings.
    pub fn build_config(&self) -> Result<Config> {
        let mut base = self.base.clone();
        base.world = self.initial_population.world.clone().unwrap_or(base.world);
        // The file may be a pipe, so it is read once.
        let read_text = |path| read_config_file(path, |text| base.clone().apply_toml(text).map(|()| text.to_owned()));
        let text = self.config_file.as_deref().map(read_text).transpose()?.unwrap_or_default();
        let changes = add_implied_changes(self.changes.clone())?;
        let apply_sources = |mut config: Config, task_defaults: &[(String, Value)]| -> Result<Config> {
            task_defaults.iter().try_for_each(|(key, value)| config.set(key, value))?;
            config.apply_toml(&text)?;
            changes.iter().try_for_each(|(key, value)| config.set(key, value))?;
            Ok(config)
        };
        let task_defaults = list_task_defaults(&apply_sources(base.clone(), &[])?, &base, !self.terrains.is_empty());
        let config = apply_sources(base, &task_defaults)?;
        config.check().map_err(|error| match &self.config_file {
            Some(path) => StoreError::invalid_input(format_args!("{} and the other settings", path.display()), error),
            None => error.into(),
        })?;
        Ok(config)
    }

    /// The search, in memory only. [`Run::create`] stores it.
    pub fn build(self) -> Result<Search> {
        let config = self.build_config()?;
        let read_model =
            |directory: PathBuf| read_breeding(&directory, CandidateFilter::Favourites)?.read_preference_model();
        let preference = self.preference_directory.map(read_model).transpose()?;
        let (initial_solutions, terrains) = (self.initial_population.solutions, self.terrains);
        let init = SearchInit { preference, initial_solutions, terrains, ..SearchInit::default() };
        Ok(Search::start(config, init, self.extensions)?)
    }

    /// Creates the run in `directory`. An existing run is never changed.
    pub fn create(self, directory: &Path) -> Result<Run> {
        Run::create(directory, self.build()?)
    }
}
