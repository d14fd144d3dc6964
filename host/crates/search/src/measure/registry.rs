//! The built-in measures.

mod behaviour;
mod learned;
mod solution;
mod terrain;

use MeasureInput::{Episode, Latent, Reconstruction, Solution, Terrain};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{Axis, EvaluatedEpisode, Measure};
use crate::config::{CUSTOM, Config, MeasureName};
use crate::error::ComponentError;
use crate::solution::MeasureValue;

/// What a measure is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MeasureInput {
    /// The terrain alone.
    Terrain,
    /// The terrain and the run's autoencoder.
    Reconstruction,
    /// The terrain, the run's autoencoder and the projection of its latent code.
    Latent,
    /// The stored fields of an [`EvaluatedSolution`](crate::EvaluatedSolution).
    Solution,
    /// The outcome of the episode. Only these values are stored; all others are recomputed when they are needed.
    Episode,
}

type Entry = (&'static str, MeasureInput, &'static dyn Measure);

const MEASURES: &[Entry] = &[
    ("height", Terrain, &terrain::HEIGHT),
    ("steepness", Terrain, &terrain::STEEPNESS),
    ("difficulty", Terrain, &terrain::DIFFICULTY),
    ("cppn_nodes", Terrain, &terrain::CPPN_NODES),
    ("novelty", Reconstruction, &learned::NOVELTY),
    ("latent_1", Latent, &learned::LATENT_1),
    ("latent_2", Latent, &learned::LATENT_2),
    ("modules", Solution, &solution::MODULES),
    ("motor_work", Episode, &behaviour::MOTOR_WORK),
    ("ground_share", Episode, &behaviour::GROUND_SHARE),
    ("turns", Episode, &behaviour::TURNS),
    ("clearance", Episode, &behaviour::CLEARANCE),
    ("jump_height", Episode, &behaviour::JUMP_HEIGHT),
    ("liking", Solution, &solution::LIKING),
    (CUSTOM, Episode, &Placeholder),
];

/// Stands for the measure that an extension supplies, in a program that only reads the run.
struct Placeholder;

impl Measure for Placeholder {
    fn describe(&self, _: &Config) -> Axis {
        Axis::new("Custom measure", "", [0.0, 1.0])
    }

    fn compute(&self, _: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError> {
        Err("no extension supplies this measure".into())
    }
}

pub fn find_measure(name: &str) -> Entry {
    *MEASURES.iter().find(|entry| entry.0 == name).expect("`Config::check` accepts only registered names")
}

/// The measure of each dimension of `config`.
pub fn list_measures(config: &Config) -> impl Iterator<Item = Entry> {
    config.get_measure_names().into_iter().map(find_measure)
}

impl JsonSchema for MeasureName {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "MeasureName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": (["auto"].into_iter().chain(MEASURES.iter().map(|entry| entry.0)).collect::<Vec<_>>())})
    }
}
