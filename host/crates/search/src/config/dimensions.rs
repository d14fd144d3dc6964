//! The settings that choose the map's measures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::section;
use super::{ConfigError, Value};

/// The maximum number of a map's dimensions.
pub const MAX_DIMENSIONS: usize = 4;

/// A value for each of a map's dimensions.
pub type PerAxis<T> = tinyvec::ArrayVec<[T; MAX_DIMENSIONS]>;

/// The name of a measure or an objective that the program of a run supplies.
pub const CUSTOM: &str = "custom";

/// The key of each dimension's measure. That of its bins has the suffix `_bins`.
pub const DIMENSION_KEYS: [&str; MAX_DIMENSIONS] =
    ["dimensions.first", "dimensions.second", "dimensions.third", "dimensions.fourth"];

/// A named pair of measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MapKind {
    /// The terrain's greatest height and its mean steepness.
    Static,
    /// The CPPN's node count, and an autoencoder's reconstruction error on the terrain.
    Dynamic,
    /// The first two principal components of an autoencoder's latent code for the terrain.
    Aurora,
    /// The terrain's greatest height, and the probability that a person likes the solution.
    Taste,
    /// The creature's number of modules, and its time on the ground.
    Body,
}

/// The part of a terrain that is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GroundExtent {
    /// The points that the creature's root passed. Beyond them the ground counts as level.
    Crossed,
    /// All 200 points, as in the paper.
    Whole,
}

/// The name of a built-in [`Measure`](crate::Measure), or `auto`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct MeasureName(pub String);

impl From<&str> for MeasureName {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

section! {
    /// Measures other than those that `map` names.
    pub struct DimensionSettings {
        /// The measure of the map's first dimension. "auto" takes it from `map`.
        first: MeasureName = "auto".into();
        /// The measure of the second dimension.
        second: MeasureName = "auto".into();
        /// The measure of a third dimension. With "auto" there is none.
        third: MeasureName = "auto".into();
        /// The measure of a fourth dimension. With "auto" there is none.
        fourth: MeasureName = "auto".into();
        /// The number of bins along the first dimension. 0 stands for `archive.bins`.
        first_bins: u64 = 0, 0..=1000;
        /// The number of bins along the second dimension.
        second_bins: u64 = 0, 0..=1000;
        /// The number of bins along the third dimension.
        third_bins: u64 = 0, 0..=1000;
        /// The number of bins along the fourth dimension.
        fourth_bins: u64 = 0, 0..=1000;
        /// The lower bound of the measure "difficulty". The outer bins of every measure also hold the values beyond its bounds.
        #[serde(rename = "least_difficulty")]
        min_difficulty: f64 = -20.0, -1000.0..=1000.0;
        /// The upper bound of the measure "difficulty".
        #[serde(rename = "most_difficulty")]
        max_difficulty: f64 = 80.0, -1000.0..=1000.0;
        /// The upper bound of the measure "motor_work", in joules.
        #[serde(rename = "most_motor_work")]
        max_motor_work: f64 = 20_000.0, 1.0..=1e9;
        /// The bound of the measure "turns" in either direction, in revolutions.
        #[serde(rename = "most_turns")]
        max_turns: f64 = 25.0, 0.01..=10_000.0;
        /// The upper bound of the measure "clearance", in metres.
        #[serde(rename = "most_clearance")]
        max_clearance: f64 = 5.0, 0.01..=500.0;
        /// The upper bound of the measure "jump_height", in metres.
        max_jump_height: f64 = 2.0, 0.01..=500.0;
    }
}

impl DimensionSettings {
    /// The name of each dimension's measure, with `auto` resolved by `map`.
    pub fn resolve_names(&self, map: MapKind) -> PerAxis<&str> {
        let defaults = match map {
            MapKind::Static => ["height", "steepness"],
            MapKind::Dynamic => ["cppn_nodes", "novelty"],
            MapKind::Aurora => ["latent_1", "latent_2"],
            MapKind::Taste => ["height", "liking"],
            MapKind::Body => ["modules", "ground_share"],
        };
        let names = [&self.first, &self.second, &self.third, &self.fourth].into_iter().enumerate();
        names
            .map_while(|(axis, name)| if name.0 == "auto" { defaults.get(axis).copied() } else { Some(&*name.0) })
            .collect()
    }
}

/// Adds the changes that `changes` imply.
///
/// Setting `map` first resets all measures to `auto`, so that those of an earlier source, such as a file, do not
/// override it. A `map` such as `modules:16,turns` stands for the measures and the bins of its dimensions.
pub fn add_implied_changes(mut changes: Vec<(String, Value)>) -> Result<Vec<(String, Value)>, ConfigError> {
    let Some(index) = changes.iter().rposition(|(key, _)| key == "map") else { return Ok(changes) };
    let mut implied: Vec<_> = DIMENSION_KEYS.map(|key| (key.to_owned(), "auto".into())).into();
    if let (_, Value::Text(list)) = &changes[index]
        && list.contains(',')
    {
        let count = list.split(',').count();
        if count > MAX_DIMENSIONS {
            return Err(ConfigError::invalid_value(
                "map",
                format!("expected 2 to {MAX_DIMENSIONS} measures, found {count}"),
            ));
        }
        for (key, item) in DIMENSION_KEYS.into_iter().zip(list.split(',')) {
            let keys = [key.to_owned(), format!("{key}_bins")];
            implied.extend(keys.into_iter().zip(item.splitn(2, ':').map(Value::from_argument)));
        }
        changes.remove(index);
    }
    changes.splice(..0, implied);
    Ok(changes)
}
