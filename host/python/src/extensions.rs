//! The objective and the measures that Python supplies to a search.

use std::sync::Arc;

use ambler::config::Config;
use ambler::search::{Axis, ComponentError, EvaluatedEpisode, Extensions, Measure, MeasureValue, Objective};
use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::columns::{to_input_columns, to_outcome_columns};
use crate::pool::Caller;

/// An objective or a measure, as the package describes it.
#[derive(FromPyObject)]
pub struct Component {
    name: String,
    /// The index of a measure's dimension, and its range.
    dimension: Option<(u8, [f64; 2])>,
    /// Takes the columns of a batch, and returns an array of finite numbers.
    compute_from_columns: Py<PyAny>,
}

type ValueSource = Box<dyn Fn(&[EvaluatedEpisode]) -> Result<Vec<f64>, ComponentError> + Send + Sync>;

struct PythonObjective(ValueSource);

impl Objective for PythonObjective {
    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<f64>, ComponentError> {
        self.0(episodes)
    }
}

struct PythonMeasure(Axis, ValueSource);

impl Measure for PythonMeasure {
    fn describe(&self, _: &Config) -> Axis {
        self.0.clone()
    }

    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError> {
        Ok(self.1(episodes)?
            .into_iter()
            .map(|value| MeasureValue::from_range(value, [self.0.start, self.0.end]))
            .collect())
    }
}

/// `create_source` gets the index and the function of each of the `components`.
pub fn build_extensions(
    components: Vec<Component>,
    create_source: impl Fn(usize, Py<PyAny>) -> ValueSource,
) -> Extensions {
    components.into_iter().enumerate().fold(Extensions::default(), |extensions, (index, component)| {
        let (name, source) = (&component.name, create_source(index, component.compute_from_columns));
        match component.dimension {
            Some((axis, range)) => extensions.with_measure(axis, PythonMeasure(Axis::new(name, "", range), source)),
            None => extensions.with_objective(name, PythonObjective(source)),
        }
    })
}

/// Extensions that call the functions of the `components` on the thread of `caller`.
pub fn build_callback_extensions(components: Vec<Component>, caller: &Caller) -> Extensions {
    build_extensions(components, |_, function| {
        let (function, caller) = (Arc::new(function), caller.clone());
        Box::new(move |episodes| {
            let rows = episodes.iter().map(|episode| {
                ((*episode.genome, episode.terrain.phenotype().clone(), episode.world), episode.outcome)
            });
            let ((inputs, outcomes), function): ((Vec<_>, Vec<_>), _) = (rows.unzip(), function.clone());
            let values = caller.call(move |python| {
                let columns = to_outcome_columns(python, &outcomes)?;
                columns.update(to_input_columns(python, &inputs)?.as_mapping())?;
                Ok(function.bind(python).call1((columns,))?.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
            });
            Ok(values.ok_or("the callback has raised an exception")?)
        })
    })
}
