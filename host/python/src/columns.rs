//! Episodes and their outcomes as NumPy columns.

use std::sync::Arc;

use ambler::kernel::{Genome, Terrain};
use ambler::search::episode::{Outcome, OutcomeJson, World, heights_to_f64};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Each key of `ambler eval`'s outcomes, with its values.
pub fn to_outcome_columns<'py>(python: Python<'py>, outcomes: &[Outcome]) -> PyResult<Bound<'py, PyDict>> {
    let (rows, columns): (Vec<_>, _) = (outcomes.iter().map(OutcomeJson::from).collect(), PyDict::new(python));
    let floats = |field: fn(&OutcomeJson) -> f64| PyArray1::from_iter(python, rows.iter().map(field));
    let integers = |field: fn(&OutcomeJson) -> i64| PyArray1::from_iter(python, rows.iter().map(field));
    let strings = |field: fn(&OutcomeJson) -> &str| rows.iter().map(field).collect::<Vec<_>>();
    columns.set_item("fitness", floats(|row| row.fitness))?;
    columns.set_item("steps", integers(|row| row.steps.into()))?;
    columns.set_item("end", strings(|row| row.end))?;
    columns.set_item("modules", integers(|row| row.modules.into()))?;
    columns.set_item("digest", strings(|row| &row.digest))?;
    columns.set_item("motor_work", floats(|row| row.motor_work))?;
    columns.set_item("ground_share", floats(|row| row.ground_share))?;
    columns.set_item("turns", floats(|row| row.turns))?;
    columns.set_item("clearance", floats(|row| row.clearance))?;
    columns.set_item("jump_height", floats(|row| row.jump_height))?;
    columns.set_item("elevation", floats(|row| row.elevation))?;
    Ok(columns)
}

/// The genome, the terrain and the world of a search's episode.
pub type EpisodeInput = (Genome, Arc<Terrain>, World);

/// The columns `genomes`, `terrains` and `episode_steps`.
pub fn to_input_columns<'py>(python: Python<'py>, inputs: &[EpisodeInput]) -> PyResult<Bound<'py, PyDict>> {
    let genomes = PyArray1::from_iter(python, inputs.iter().flat_map(|(genome, ..)| genome.to_padded_bytes()));
    let terrains = PyArray1::from_iter(python, inputs.iter().flat_map(|(_, terrain, _)| heights_to_f64(terrain)));
    let columns = PyDict::new(python);
    columns.set_item("genomes", genomes.reshape([inputs.len(), Genome::BYTES_WITH_WEIGHTS])?)?;
    columns.set_item("terrains", terrains.reshape([inputs.len(), Terrain::POINTS])?)?;
    columns.set_item(
        "episode_steps",
        PyArray1::from_iter(python, inputs.iter().map(|(.., world)| i64::from(world.steps))),
    )?;
    Ok(columns)
}
