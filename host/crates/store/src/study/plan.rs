//! A study's plan: parsing, validation and serialisation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use ambler_search::config::ConfigError::{self, Syntax};
use ambler_search::config::toml::{self as config_toml, LocatedError};
use ambler_search::config::{
    Config, DIMENSION_KEYS, MapKind, Preset, Settings, Value, add_implied_changes, list_task_defaults,
};
use ambler_search::episode::Course;
use ambler_search::{SearchInit, check_fixed_terrains};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xxhash_rust::xxh3::xxh3_64;

use super::ParameterDistribution;
use crate::error::Result;
use crate::files::names::{SEED_SEPARATOR, STUDY_TERRAINS};
use crate::input::{ColumnChoice, CourseSet, read_config_file};

const PAPER_RUNS: u64 = 29;
const PAPER_VARIANTS: &str = "[static]\nmap = 'static'\n[dynamic]\nmap = 'dynamic'";
/// The paper's maps are of terrains, so they cannot be compared on fixed ones.
const FIXED_TERRAIN_VARIANTS: &str = "[default]";

const MAX_RUNS: u64 = 10_000;
const MAX_VARIANTS: usize = 100;
const MAX_NAME_CHARACTERS: usize = 60;

/// A user's request to start or extend a study.
#[derive(Clone, Debug, Default)]
pub struct StudyRequest {
    /// The study's file.
    pub file: Option<PathBuf>,
    /// The base settings of each variant that names no preset.
    pub preset: Option<Preset>,
    /// The number of seeds per variant, which overrides the file's.
    pub runs: Option<u64>,
    /// Settings for every variant, which override the file's.
    pub changes: Vec<(String, Value)>,
    /// Fixed terrains for every run, which override the file's.
    pub terrains: Vec<Course>,
}

/// A named set of settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    /// The variant's name, which may be any printable text.
    pub name: String,
    /// The settings of the first seed. The values of sampled settings are not used.
    pub config: Config,
    /// The distributions of the settings that are sampled per run, by key.
    pub distributions: BTreeMap<String, ParameterDistribution>,
    /// The keys that the user has set, which no default of the task overrides.
    explicit_keys: BTreeSet<String>,
}

/// Every run of a study.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The number of seeds per variant.
    pub run_count: u64,
    /// The variants, in the order of the file.
    pub variants: Vec<Variant>,
    /// The fixed terrains of every run. If this is empty, the terrains evolve.
    pub terrains: Arc<[Course]>,
}

impl Variant {
    /// The settings of its run number `index`, from 0.
    pub fn build_config(&self, index: u64) -> Result<Config, ConfigError> {
        let mut config = Config { seed: self.config.seed + index, ..self.config.clone() };
        self.distributions.iter().try_for_each(|(key, distribution)| distribution.apply(key, &mut config))?;
        if config.get_measure_names().contains(&"liking") {
            let message = "the measure `liking` needs a learned taste, and a study has no taste";
            return Err(ConfigError::invalid_value("map", message));
        }
        config.check().map(|()| config)
    }

    /// The directory name of the run with `seed`.
    pub fn get_directory_name(&self, seed: u64) -> String {
        format!("{}{SEED_SEPARATOR}{seed}", to_file_name(&self.name))
    }

    /// Returns each setting's key, and its value or distribution as TOML.
    fn list_settings(&self) -> Vec<(String, String)> {
        let to_entry = |(key, value): (String, Value)| {
            let toml = self.distributions.get(&key).map_or_else(|| value.to_string(), ParameterDistribution::to_string);
            (key, toml)
        };
        self.config.list_values().into_iter().map(to_entry).collect()
    }

    /// Like `list_settings`, but with `map` replaced by the dimensions that it implies and with choices sorted, so that
    /// equivalent variants compare equal.
    pub(super) fn resolve_settings(&self) -> Vec<(String, String)> {
        let mut variant = self.clone();
        for distribution in variant.distributions.values_mut() {
            if let ParameterDistribution::Choice(values) = distribution {
                values.sort_by_cached_key(Value::to_string);
            }
        }
        if !(self.uses_map() && self.distributions.contains_key("map")) && !self.has_sampled_dimension() {
            let names = self.config.get_measure_names();
            [variant.config.dimensions.first, variant.config.dimensions.second] = [names[0].into(), names[1].into()];
            variant.distributions.remove("map");
            variant.config.map = MapKind::Static;
        }
        variant.list_settings()
    }

    /// Whether `map` decides any dimension.
    fn uses_map(&self) -> bool {
        [&self.config.dimensions.first, &self.config.dimensions.second].iter().any(|name| name.0 == "auto")
    }

    fn has_sampled_dimension(&self) -> bool {
        DIMENSION_KEYS.iter().any(|key| self.distributions.contains_key(*key))
    }

    fn read(name: &str, start: usize, table: &DeValue, shared: &DeTable, preset: Preset) -> Result<Self, LocatedError> {
        if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARACTERS || name.contains(is_unprintable) {
            let message = format!("expected a variant's name of 1 to {MAX_NAME_CHARACTERS} printable characters");
            return Err((start, Syntax(message)));
        }
        let Some(mut table) = table.as_table().cloned() else {
            return Err((start, Syntax(format!("expected a table such as [variants.{name}]"))));
        };
        if let Some(runs) = table.get("runs") {
            let message = "`runs` is the same for all variants, so it belongs at the top of the file";
            return Err((runs.span().start, Syntax(message.into())));
        }
        if let Some(rest) = table.keys().find(|key| key.get_ref().starts_with(|first: char| first.is_ascii_digit())) {
            let quoted = format!("[variants.\"{name}.{}\"]", rest.get_ref());
            return Err((rest.span().start, Syntax(format!("a name with a dot needs quotes, as in {quoted}"))));
        }
        let preset = take_preset(&mut table)?.unwrap_or(preset);
        let (config, (distributions, explicit_keys)) = (Config { seed: 1, ..preset.into() }, Default::default());
        let mut variant = Self { name: name.to_owned(), config, distributions, explicit_keys };
        for table in [shared, &table] {
            config_toml::visit_values::<Config>(table, &mut |key, toml| {
                let Some(distribution) = ParameterDistribution::from_toml(key, toml)? else {
                    return variant.set(key, &toml.into());
                };
                variant.distributions.insert(key.to_owned(), distribution);
                Ok(())
            })?;
        }
        Ok(variant)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), ConfigError> {
        self.distributions.remove(key);
        self.explicit_keys.insert(key.to_owned());
        self.config.set(key, value)
    }

    fn apply_task_defaults(&mut self, has_fixed_terrains: bool) -> Result<(), ConfigError> {
        let mut defaults = list_task_defaults(&self.config, &self.config, has_fixed_terrains);
        defaults.retain(|(key, _)| !self.explicit_keys.contains(key) && !self.distributions.contains_key(key));
        defaults.iter().try_for_each(|(key, value)| self.set(key, value))
    }
}

/// Converts a variant's name to a file name that is valid on every system, and distinct even on case-insensitive ones.
pub fn to_file_name(variant: &str) -> String {
    let is_portable = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    match variant.replace(|character| !is_portable(character), "_").to_lowercase().trim_start_matches(['-', '.']) {
        sanitized if sanitized == variant => sanitized.to_owned(),
        sanitized => format!("{sanitized}-{:08x}", xxh3_64(variant.as_bytes()) as u32),
    }
}

fn take_preset(table: &mut DeTable) -> Result<Option<Preset>, LocatedError> {
    let read = |toml: Spanned<DeValue>| {
        let preset = toml.get_ref().as_str().and_then(|name| name.parse().ok());
        preset.ok_or_else(|| {
            (toml.span().start, ConfigError::invalid_value("preset", "expected \"default\" or \"paper\""))
        })
    };
    table.remove("preset").map(read).transpose()
}

/// The key `terrains`, which is a path relative to the study's file.
fn take_terrains_path(table: &mut DeTable) -> Result<Option<PathBuf>, LocatedError> {
    let read = |toml: Spanned<DeValue>| {
        let error = || ConfigError::invalid_value("terrains", "expected the path of a file or a directory, in quotes");
        toml.get_ref().as_str().map(PathBuf::from).ok_or_else(|| (toml.span().start, error()))
    };
    table.remove("terrains").map(read).transpose()
}

/// U+FFFE and U+FFFF are noncharacters, which XML forbids.
fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}')
}

pub(super) fn have_same_heights(first: &[Course], second: &[Course]) -> bool {
    first.iter().map(|course| &course.terrain).eq(second.iter().map(|course| &course.terrain))
}

fn parse_run_count(runs: &Value) -> Result<u64, ConfigError> {
    let message = match runs.to_f64() {
        Some(_) if matches!(runs, Value::AmbiguousFloat(_)) => "expected a whole number with no point".to_owned(),
        Some(runs) if runs.fract() == 0.0 && (1.0..=MAX_RUNS as f64).contains(&runs) => return Ok(runs as u64),
        _ => format!("expected a whole number from 1 to {MAX_RUNS}, found {runs}"),
    };
    Err(ConfigError::invalid_value("runs", message))
}

impl Plan {
    /// Reads the file of `request`, with its preset and its terrains. Without variants there, the variants are the paper's
    /// two maps, or with fixed terrains a single one.
    pub(super) fn read(request: &StudyRequest) -> Result<Self> {
        let mut terrains_path = None;
        let mut parse = |text: &str| {
            config_toml::parse(text, |mut table| {
                terrains_path = take_terrains_path(&mut table)?;
                Self::from_table(table, request.preset, terrains_path.is_some() || !request.terrains.is_empty())
            })
        };
        let Some(file) = &request.file else { return Ok(Self { terrains: request.terrains[..].into(), ..parse("")? }) };
        let plan = read_config_file(file, parse)?;
        let choice = ColumnChoice { hint: "Give the columns the headers x and height", ..ColumnChoice::default() };
        let terrains = match terrains_path.filter(|_| request.terrains.is_empty()) {
            Some(path) => CourseSet::read(&file.with_file_name("").join(path), &choice)?.courses,
            None => request.terrains.clone(),
        };
        Ok(Self { terrains: terrains.into(), ..plan })
    }

    fn from_table(mut shared: DeTable, preset: Option<Preset>, has_fixed_terrains: bool) -> Result<Self, LocatedError> {
        let preset = preset.or(take_preset(&mut shared)?).unwrap_or_default();
        let runs = shared.remove("runs").map_or(Ok(PAPER_RUNS), |runs| {
            parse_run_count(&runs.get_ref().into()).map_err(|error| (runs.span().start, error))
        })?;
        if let Some(misnamed) = shared.get("variant") {
            return Err((misnamed.span().start, Syntax("unknown key `variant`; did you mean [variants.NAME]?".into())));
        }
        let tables = match shared.remove("variants").map(|toml| (toml.span().start, toml.into_inner())) {
            None => {
                let variants = if has_fixed_terrains { FIXED_TERRAIN_VARIANTS } else { PAPER_VARIANTS };
                DeTable::parse(variants).expect("the default variants are valid TOML").into_inner()
            }
            Some((_, DeValue::Table(tables))) if (1..=MAX_VARIANTS).contains(&tables.len()) => tables,
            Some((start, _)) => {
                let message = format!("variants: expected 1 to {MAX_VARIANTS} tables such as [variants.NAME]");
                return Err((start, Syntax(message)));
            }
        };
        let variants = tables
            .iter()
            .map(|(name, table)| Variant::read(name.get_ref(), name.span().start, table.get_ref(), &shared, preset));
        Ok(Self { run_count: runs, variants: variants.collect::<Result<_, _>>()?, terrains: Arc::default() })
    }

    /// Applies the overrides of `request`, and validates the settings of every run.
    pub(super) fn apply_request(&mut self, request: &StudyRequest) -> Result<(), ConfigError> {
        self.run_count =
            request.runs.map_or(Ok(self.run_count), |runs| parse_run_count(&Value::Integer(runs.into())))?;
        let varied = self.list_varied_keys();
        let describe_conflict = |key: &str| {
            ConfigError::invalid_value(key, "this is what the study varies, so it cannot be set for all runs")
        };
        let uses_map = |plan: &Self| plan.variants.iter().any(Variant::uses_map);
        let varies_map = uses_map(self) && varied.iter().any(|key| key == "map");
        for (key, value) in &add_implied_changes(request.changes.clone())? {
            if varied.contains(key) {
                return Err(describe_conflict(key));
            }
            self.variants.iter_mut().try_for_each(|variant| variant.set(key, value))?;
        }
        if varies_map && !uses_map(self) {
            return Err(describe_conflict("map"));
        }
        if !request.terrains.is_empty() {
            self.terrains = request.terrains[..].into();
        }
        let init = self.to_search_init();
        for variant in &mut self.variants {
            variant.apply_task_defaults(!init.terrains.is_empty())?;
            // Without distributions, only the seed differs, so checking the greatest seed is enough.
            for index in (if variant.distributions.is_empty() { self.run_count - 1 } else { 0 })..self.run_count {
                let seed = variant.config.seed + index;
                let result = variant
                    .build_config(index)
                    .map_err(Into::into)
                    .and_then(|config| check_fixed_terrains(&config, &init));
                result.map_err(|error| {
                    ConfigError::invalid_value(&format!("variant {:?}, seed {seed}", variant.name), error)
                })?;
            }
        }
        Ok(())
    }

    fn to_search_init(&self) -> SearchInit {
        SearchInit { terrains: self.terrains.to_vec(), ..SearchInit::default() }
    }

    /// Refuses two variants with the same settings, unless the `stored` plan has both already.
    pub(super) fn check_distinct(&self, stored: Option<&Self>) -> Result<(), ConfigError> {
        let is_stored =
            |name: &str| stored.is_some_and(|plan| plan.variants.iter().any(|variant| variant.name == name));
        let mut names_by_settings = BTreeMap::new();
        for variant @ Variant { name, .. } in &self.variants {
            if let Some(other) = names_by_settings.insert(variant.resolve_settings(), name)
                && !(is_stored(name) && is_stored(other))
            {
                return Err(Syntax(format!(
                    "the variants {other:?} and {name:?} have the same settings, so the study would compare one with itself"
                )));
            }
        }
        Ok(())
    }

    /// Yields each run's variant index, index within that variant, and directory name.
    pub fn list_runs(&self) -> impl Iterator<Item = (usize, u64, String)> {
        self.variants.iter().enumerate().flat_map(|(variant_index, variant)| {
            (0..self.run_count)
                .map(move |index| (variant_index, index, variant.get_directory_name(variant.config.seed + index)))
        })
    }

    /// The keys of the settings that are drawn, or that differ between variants.
    pub(crate) fn list_varied_keys(&self) -> Vec<String> {
        let settings: Vec<_> = self.variants.iter().map(Variant::list_settings).collect();
        let is_varied = |&(index, (key, toml)): &(usize, &(String, String))| {
            settings.iter().any(|other| other[index].1 != *toml) || self.variants[0].distributions.contains_key(key)
        };
        settings[0].iter().enumerate().filter(is_varied).map(|(_, (key, _))| key.clone()).collect()
    }

    /// Checks that the runs of `earlier` are runs of this plan too, whatever their number and length.
    pub(super) fn check_extends(&self, earlier: &Self) -> Result<(), String> {
        if !have_same_heights(&self.terrains, &earlier.terrains) {
            return Err(format!("its {} fixed terrains are not those that are given now", earlier.terrains.len()));
        }
        for old in &earlier.variants {
            let new = self.variants.iter().find(|new| new.name == old.name);
            let new = new.ok_or_else(|| format!("it has a variant {:?}, which this request lacks", old.name))?;
            let mut pairs = old.list_settings().into_iter().zip(new.list_settings());
            if let Some(((key, old), (_, requested))) = pairs.find(|(old, new)| old != new && old.0 != "iterations") {
                return Err(format!("its variant {:?} has {key} = {old}, not {requested}", new.name));
            }
        }
        Ok(())
    }

    /// Serialises every setting of every variant, so that later changes of defaults do not affect the plan.
    pub fn to_toml(&self) -> String {
        let mut toml = format!("runs = {}\n", self.run_count);
        if !self.terrains.is_empty() {
            toml += &format!("terrains = \"{STUDY_TERRAINS}\"\n");
        }
        for variant in &self.variants {
            // For printable text, JSON's quoting is TOML's.
            toml += &format!("\n[variants.{}]\n", serde_json::Value::from(&*variant.name));
            toml.extend(variant.list_settings().iter().map(|(key, value)| format!("{key} = {value}\n")));
        }
        toml
    }
}
