//! Ask and tell, for a program that owns the loop of a run.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ambler::evaluate::Evaluator;
use ambler::run::Run;
use ambler::search::episode::Outcome;
use numpy::{PyArrayMethods, PyReadonlyArray1};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::columns::{to_input_columns, to_outcome_columns};
use crate::extensions::{Component, build_extensions};
use crate::pool::{resolve_thread_count, run_on_pool};
use crate::runs::{Listener, Request};

/// The episodes of one iteration, and their outcomes once they have been evaluated.
#[pyclass(frozen, module = "ambler._native")]
pub struct Batch {
    batch: Arc<ambler::search::Batch>,
    outcomes: OnceLock<Arc<[Outcome]>>,
    thread_count: usize,
}

impl Batch {
    fn compute_outcomes(&self, python: Python) -> PyResult<Arc<[Outcome]>> {
        if let Some(outcomes) = self.outcomes.get() {
            return Ok(outcomes.clone());
        }
        let batch = self.batch.clone();
        let outcomes = run_on_pool(python, self.thread_count, move |mut caller| Ok(caller.evaluate_batch(&batch)?))?;
        Ok(self.outcomes.get_or_init(|| outcomes.into()).clone())
    }
}

#[pymethods]
impl Batch {
    fn get_inputs<'py>(&self, python: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let inputs = self
            .batch
            .specs()
            .iter()
            .filter_map(|spec| Some((*spec.creature.as_genome()?, spec.terrain.clone(), spec.world)));
        to_input_columns(python, &inputs.collect::<Vec<_>>())
    }

    fn evaluate<'py>(&self, python: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_outcome_columns(python, &self.compute_outcomes(python)?)
    }
}

/// An open run.
#[pyclass(frozen, module = "ambler._native")]
pub struct Search {
    run: Arc<Mutex<Run>>,
    /// The values of each component for the batch that `tell` completes, which the run's extensions take from here.
    values: Arc<Mutex<Vec<Vec<f64>>>>,
    listener: Arc<Py<PyAny>>,
    thread_count: usize,
    #[pyo3(get)]
    directory: PathBuf,
}

#[pymethods]
impl Search {
    #[new]
    fn new(
        python: Python,
        request: Request,
        components: Vec<Component>,
        threads: Option<i64>,
        listener: Py<PyAny>,
    ) -> PyResult<Self> {
        let (open_run, thread_count, values) =
            (request.prepare()?, resolve_thread_count(threads)?, Arc::<Mutex<Vec<_>>>::default());
        let extensions = build_extensions(components, |index, _| {
            let values = values.clone();
            Box::new(move |_| Ok(values.lock().get_mut(index).map_or_default(std::mem::take)))
        });
        run_on_pool(python, thread_count, move |caller| {
            let listener = Listener(caller, listener.into());
            let (run, directory) = open_run(extensions, &listener)?;
            Ok(Self { run: Arc::new(run.into()), values, listener: listener.1, thread_count, directory })
        })
    }

    fn is_finished(&self, python: Python) -> bool {
        python.detach(|| self.run.lock().is_finished())
    }

    fn ask(&self, python: Python) -> PyResult<Batch> {
        let (run, thread_count) = (self.run.clone(), self.thread_count);
        let batch = run_on_pool(python, thread_count, move |_| Ok(run.lock().search().ask()?))?;
        Ok(Batch { batch: batch.into(), outcomes: OnceLock::new(), thread_count })
    }

    /// Returns the metrics, in JSON. `values` has an array for each component.
    fn tell(&self, python: Python, batch: &Batch, values: Vec<PyReadonlyArray1<f64>>) -> PyResult<String> {
        let values = values.iter().map(|array| array.to_vec()).collect::<Result<_, _>>()?;
        let (outcomes, batch) = (batch.compute_outcomes(python)?, batch.batch.clone());
        let (run, shared_values) = (self.run.clone(), self.values.clone());
        run_on_pool(python, self.thread_count, move |_| {
            let mut run = run.lock();
            *shared_values.lock() = values;
            run.tell(&batch, &outcomes)?;
            // The next call may be far off, so the iteration is saved without waiting for it.
            run.save();
            Ok(serde_json::json!(run.search().stats()).to_string())
        })
    }

    fn close(&self, python: Python) -> PyResult<()> {
        let (run, listener) = (self.run.clone(), self.listener.clone());
        run_on_pool(python, 1, move |caller| {
            let listener = Listener(caller, listener);
            run.lock().close(&mut |event| listener.handle_event(event))
        })
    }
}
