//! The native part of the Gymnasium environments.

use ambler::evaluate::environment::{self, EnvironmentError, EnvironmentSpec, TerrainSource};
use ambler::viewer::Replay;
use numpy::{PyArray1, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::columns::to_outcome_columns;
use crate::creatures::Creatures;
use crate::pool::resolve_thread_count;
use crate::terrains::{NamedHeights, to_courses};
use crate::{Settings, build_config, to_exception};

/// With fewer environments for each thread, waking the threads takes longer than a step saves.
const MIN_ENVIRONMENTS_PER_THREAD: usize = 64;

fn to_value_error(error: EnvironmentError) -> PyErr {
    match error {
        EnvironmentError::Evaluation(error) => to_exception(error),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// The observations, the rewards, and if any episodes have ended their indices and the columns of their outcomes.
type StepResult<'py> = (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray1<f64>>, Option<(Vec<usize>, Bound<'py, PyDict>)>);

#[pyclass(module = "ambler._native")]
pub struct VectorEnv(environment::VectorEnv);

impl VectorEnv {
    /// Passes `write` a new array of observations, without the interpreter lock.
    fn observe<'py, T: Send>(
        &mut self,
        python: Python<'py>,
        write: impl FnOnce(&mut environment::VectorEnv, &mut [f32]) -> T + Send,
    ) -> PyResult<(Bound<'py, PyArray2<f32>>, T)> {
        let observations = PyArray2::zeros(python, [self.0.count(), self.0.observation_size()], false);
        let mut guard = observations.readwrite();
        let slice = guard.as_slice_mut()?;
        let result = python.detach(|| write(&mut self.0, slice));
        drop(guard);
        Ok((observations, result))
    }
}

#[pymethods]
impl VectorEnv {
    /// Without `terrains`, the ground is rough.
    #[new]
    fn new(
        creature: &Creatures,
        terrains: Option<NamedHeights>,
        world: Settings,
        frame_skip: i64,
        start_tilt: f64,
        count: i64,
        threads: Option<i64>,
    ) -> PyResult<Self> {
        let courses = terrains.map(to_courses).transpose().map_err(to_exception)?;
        let terrains = courses.map(|courses| courses.into_iter().map(|course| course.terrain).collect());
        let spec = EnvironmentSpec {
            creature: creature.get_single()?.clone(),
            terrains: terrains.map_or(TerrainSource::Rough, TerrainSource::Choice),
            world: build_config(&world)?.world.to_world(),
            frame_skip: frame_skip.clamp(0, u32::MAX.into()) as u32,
            start_tilt,
        };
        let (count, thread_count) = (count.max(0) as usize, resolve_thread_count(threads)?);
        let thread_count =
            if threads.is_some() { thread_count } else { thread_count.min(count / MIN_ENVIRONMENTS_PER_THREAD) };
        environment::VectorEnv::new(spec, count, thread_count).map(Self).map_err(to_value_error)
    }

    /// The sizes of one action and of one observation.
    fn get_sizes(&self) -> (usize, usize) {
        (self.0.action_size(), self.0.observation_size())
    }

    fn reset<'py>(&mut self, python: Python<'py>, seeds: Vec<Option<u64>>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Ok(self.observe(python, |env, observations| env.reset(&seeds, observations))?.0)
    }

    fn step<'py>(&mut self, python: Python<'py>, actions: PyReadonlyArray2<f32>) -> PyResult<StepResult<'py>> {
        let actions = actions.to_vec()?;
        let (observations, transitions) = self.observe(python, |env, observations| env.step(&actions, observations))?;
        let transitions = transitions.map_err(to_value_error)?;
        let rewards = PyArray1::from_iter(python, transitions.iter().map(|transition| transition.reward));
        let ended = transitions.iter().enumerate().filter_map(|(index, transition)| Some((index, transition.outcome?)));
        let (indices, outcomes): (Vec<_>, Vec<_>) = ended.unzip();
        let columns = (!indices.is_empty()).then(|| to_outcome_columns(python, &outcomes)).transpose()?;
        Ok((observations, rewards, columns.map(|columns| (indices, columns))))
    }

    fn render<'py>(&self, python: Python<'py>, index: usize) -> PyResult<Bound<'py, PyArray3<u8>>> {
        let ((spec, step, bodies), [width, height]) = (self.0.get_scene(index), Replay::FRAME_SIZE.map(usize::from));
        let pixels = python.detach(|| Replay::render_state(&spec, step, bodies));
        PyArray1::from_vec(python, pixels.into_flattened()).reshape([height, width, 3])
    }

    /// Whether the episode of the first environment has ended.
    fn has_ended(&self) -> bool {
        self.0.has_ended(0)
    }

    fn save_state(&mut self) -> Vec<u8> {
        self.0.save_state()
    }

    fn restore_state(&mut self, state: &[u8]) -> PyResult<()> {
        self.0.restore_state(state).map_err(to_value_error)
    }
}
