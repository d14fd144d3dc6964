//! The native part of the Python package. The package beside it checks shapes, and gives the results their classes.

mod columns;
mod creatures;
mod environment;
mod episodes;
mod extensions;
mod pool;
mod runs;
mod search;
mod terrains;

use std::ffi::OsString;

use ambler::config::{Config, Settings as _, Value};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Each setting's key, and its value as it would be typed after `--set`.
type Settings = Vec<(String, String)>;

fn parse_changes(settings: &Settings) -> Vec<(String, Value)> {
    settings.iter().map(|(key, value)| (key.clone(), Value::from_argument(value))).collect()
}

/// The default settings with these changed.
fn build_config(settings: &Settings) -> PyResult<Config> {
    let mut config = Config::default();
    parse_changes(settings).iter().try_for_each(|(key, value)| config.set(key, value)).map_err(to_exception)?;
    Ok(config)
}

/// What ends the command with status 2 is a `ValueError`, and with status 1 a `RuntimeError`.
fn to_exception(error: impl Into<ambler::Error>) -> PyErr {
    let error = error.into();
    if error.is_invalid_input() {
        PyValueError::new_err(error.to_string())
    } else {
        PyRuntimeError::new_err(error.to_string())
    }
}

/// Runs the `ambler` command, and returns its exit status.
#[pyfunction]
fn run_command(python: Python, arguments: Vec<OsString>) -> u8 {
    python.detach(|| ambler::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::creatures::{Creatures, parse_genomes};
    #[pymodule_export]
    use super::environment::VectorEnv;
    #[pymodule_export]
    use super::episodes::{evaluate, record_trajectory};
    #[pymodule_export]
    use super::run_command;
    #[pymodule_export]
    use super::runs::{read_status, read_table, run_search, run_study};
    #[pymodule_export]
    use super::search::{Batch, Search};
    #[pymodule_export]
    use super::terrains::{generate_courses, read_terrains};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const PHYSICS_VERSION: u32 = ambler::kernel::PHYSICS_VERSION;
    #[pymodule_export]
    const GENOME_BYTES: usize = ambler::kernel::Genome::BYTES;
    #[pymodule_export]
    const FEEDBACK_GENOME_BYTES: usize = ambler::kernel::Genome::BYTES_WITH_WEIGHTS;
    #[pymodule_export]
    const TERRAIN_POINTS: usize = ambler::kernel::Terrain::POINTS;
}
