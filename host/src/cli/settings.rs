//! The flags that set the configuration.

use std::path::PathBuf;

use ambler_search::config::{Config, Preset, Settings, Value};
use ambler_search::episode::Course;
use ambler_store::study::StudyRequest;
use clap::Args;

use super::console::build_enum_parser;
use super::error::{Error, Result};
use super::terrain_args::ColumnArgs;
use crate::run::RunBuilder;

/// A preset, then a file over it, then flags over that.
#[derive(Args, Debug)]
#[command(next_help_heading = "Settings (flags override the file, and the file the preset)")]
pub struct SettingSources {
    /// The settings to start from [default: default]
    #[arg(long, value_name = "NAME", value_parser = build_enum_parser::<Preset>())]
    pub preset: Option<Preset>,
    /// A TOML file of settings, which needs only those that it changes
    #[arg(long, value_name = "FILE.toml")]
    pub config: Option<PathBuf>,
    /// Any setting, as in --set world.gravity=3.7; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SettingSources {
    /// The keys and values of `--set`, which must be valid for `defaults`, and then of the `flags` that were given.
    pub fn list_changes(
        &self,
        mut defaults: impl Settings,
        flags: &[(&str, &Option<String>)],
    ) -> Result<Vec<(String, Value)>> {
        let parse_assignment = |assignment: &String| {
            let (key, value) = assignment
                .split_once('=')
                .ok_or_else(|| Error::Usage(format!("expected KEY=VALUE, found {assignment:?}")))?;
            let (key, value) = (key.trim().to_owned(), Value::from_argument(value));
            Ok(defaults.set(&key, &value).map(|()| (key, value))?)
        };
        let flagged =
            flags.iter().filter_map(|&(key, flag)| Some(Ok((key.to_owned(), Value::from_argument(flag.as_ref()?)))));
        let changes = self.set.iter().map(parse_assignment).chain(flagged);
        changes.collect::<Result<_>>().map_err(|error| Error::usage("--set", error))
    }
}

/// The settings flags of a MAP-Elites run.
#[derive(Args, Debug)]
pub struct SettingsArgs {
    #[command(flatten)]
    sources: SettingSources,
    /// The map's dimensions: static, dynamic, aurora, taste, body, or 2 to 4 measures, each with its bins if you like, as in modules:16,turns [default: static, or body with --terrains]
    #[arg(long, value_name = "KIND")]
    map: Option<String>,
    /// What creatures compete by: distance, speed, efficiency, climb or jump [default: distance]
    #[arg(long, value_name = "NAME")]
    objective: Option<String>,
    /// Evolve creatures on these fixed terrains: a terrain file, JSON lines with "heights" and perhaps "name", or a directory of such files
    #[arg(long, value_name = "FILE|DIR")]
    terrains: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnArgs,
    /// With several terrains, whether a creature is scored by its worst (min) or by its mean [default: min]
    #[arg(long, value_name = "min|mean")]
    aggregate: Option<String>,
    /// What makes the children: map-elites, or the baselines poet and nslc [default: map-elites]
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Decides every random choice [default: 2; a study's seeds count up from 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// How many batches to evaluate [default: 1364]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    iterations: Option<String>,
    /// Pairs in each batch [default: 500]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    batch_size: Option<String>,
}

impl SettingsArgs {
    fn list_changes(&self) -> Result<Vec<(String, Value)>> {
        let flags = [
            ("map", &self.map),
            ("objective", &self.objective),
            ("aggregate", &self.aggregate),
            ("method", &self.method),
            ("seed", &self.seed),
            ("iterations", &self.iterations),
            ("batch_size", &self.batch_size),
        ];
        self.sources.list_changes(Config::default(), &flags)
    }

    fn read_terrains(&self) -> Result<Vec<Course>> {
        self.terrains.as_deref().map_or(Ok(Vec::new()), |path| self.columns.read_courses(path))
    }

    pub fn to_builder(&self) -> Result<RunBuilder> {
        let (preset, config_file) = (self.sources.preset.unwrap_or_default(), self.sources.config.clone());
        Ok(RunBuilder {
            config_file,
            changes: self.list_changes()?,
            terrains: self.read_terrains()?,
            ..RunBuilder::new(preset)
        })
    }

    pub fn to_request(&self, runs: Option<u64>) -> Result<StudyRequest> {
        let (file, preset) = (self.sources.config.clone(), self.sources.preset);
        Ok(StudyRequest { file, preset, runs, changes: self.list_changes()?, terrains: self.read_terrains()? })
    }
}
