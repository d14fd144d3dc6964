//! Batches of cases, and one episode step by step.

use ambler::Result;
use ambler::evaluate::{Evaluator, Trajectory};
use ambler::kernel::Terrain;
use ambler::kernel::physics::BodyState;
use ambler::search::episode::{CreatureSpec, EpisodeSpec, OutcomeJson, World};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::columns::to_outcome_columns;
use crate::creatures::Creatures;
use crate::pool::{resolve_thread_count, run_on_pool};
use crate::terrains::to_terrain;
use crate::{Settings, build_config};

/// A copy of the caller's arrays, which other Python threads are then free to change. A single row serves all cases.
struct Cases {
    creatures: Vec<CreatureSpec>,
    heights: Vec<f64>,
    world: World,
}

impl Cases {
    fn new(creatures: &Creatures, terrains: PyReadonlyArray2<f64>, world: &Settings) -> PyResult<Self> {
        Ok(Self {
            creatures: creatures.0.clone(),
            heights: terrains.to_vec()?,
            world: build_config(world)?.world.to_world(),
        })
    }

    fn len(&self) -> usize {
        match (self.creatures.len(), self.heights.len() / Terrain::POINTS) {
            (1, count) | (count, _) => count,
        }
    }

    fn to_specs(&self) -> Result<Vec<EpisodeSpec>> {
        let rows = self.heights.par_chunks(Terrain::POINTS).enumerate();
        // Collecting twice makes the error that of the first invalid row.
        let terrains: Vec<_> = rows.map(|(row, heights)| to_terrain(row, heights)).collect();
        let terrains = terrains.into_iter().collect::<Result<Vec<_>>>()?;
        let pairs = self.creatures.iter().cycle().zip(terrains.iter().cycle()).take(self.len());
        Ok(pairs.map(|(creature, terrain)| EpisodeSpec::new(creature.clone(), terrain.clone(), self.world)).collect())
    }
}

/// Each key of the command's outcomes, with its values.
#[pyfunction]
pub fn evaluate<'py>(
    python: Python<'py>,
    creatures: &Creatures,
    terrains: PyReadonlyArray2<f64>,
    world: Settings,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let cases = Cases::new(creatures, terrains, &world)?;
    let thread_count = resolve_thread_count(threads)?.min(cases.len().max(1));
    let outcomes = run_on_pool(python, thread_count, move |mut caller| Ok(caller.evaluate(&cases.to_specs()?)?))?;
    to_outcome_columns(python, &outcomes)
}

/// Nine numbers for each body at each step, and in JSON the shapes and the outcome. The inputs have one row each.
#[pyfunction]
pub fn record_trajectory<'py>(
    python: Python<'py>,
    creature: &Creatures,
    terrain: PyReadonlyArray2<f64>,
    world: Settings,
) -> PyResult<(Bound<'py, PyArray1<f64>>, String)> {
    let cases = Cases::new(creature, terrain, &world)?;
    let Trajectory { outcome, modules, frames, contacts, torques } =
        run_on_pool(python, 1, move |_| Ok(Trajectory::record(&cases.to_specs()?[0])))?;
    let mut values = Vec::new();
    for (step, bodies) in frames.iter().enumerate() {
        for (module, &BodyState { position, angle, velocity, angular_velocity, joint_angle }) in
            bodies.iter().enumerate()
        {
            let reals = [
                position.x,
                position.y,
                velocity.x,
                velocity.y,
                angle,
                angular_velocity,
                joint_angle,
                torques[step][module],
            ];
            values.extend(reals.map(f64::from));
            values.push((contacts[step] >> module & 1).into());
        }
    }
    Ok((PyArray1::from_vec(python, values), serde_json::json!([modules, OutcomeJson::from(&outcome)]).to_string()))
}
