//! Starting, resuming and reading runs and studies.

use std::path::{PathBuf, absolute};
use std::sync::Arc;

use ambler::Result;
use ambler::config::{Config, ConfigError, Preset, Settings as _};
use ambler::evaluate::CpuEvaluator;
use ambler::evaluate::cluster::Coordinator;
use ambler::kernel::Simd;
use ambler::run::{Event, Run, RunBuilder};
use ambler::search::Extensions;
use ambler::store::files::create_numbered_directory;
use ambler::store::input::InitialPopulation;
use ambler::store::study::{StudyRequest, StudyStatus, prepare_study};
use ambler::store::tables::TableFormat;
use ambler::store::{Contents, TableExport};
use ambler::study::{self, Shard, StudyRuntime};
use parking_lot::Mutex;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde_json::json;

use crate::extensions::{Component, build_callback_extensions};
use crate::pool::{Caller, resolve_thread_count, run_on_pool};
use crate::terrains::{NamedHeights, to_courses};
use crate::{Settings, build_config, parse_changes};

/// The inputs of a run or a study, as the package names them.
#[derive(FromPyObject)]
pub struct Request {
    directory: Option<PathBuf>,
    /// Whether the run exists. Then `iterations` is the only one of the `settings`.
    is_resumed: bool,
    preset: Option<String>,
    config: Option<PathBuf>,
    settings: Settings,
    /// For an existing run, the settings of the objective and the measures that the caller has named.
    expected_settings: Settings,
    start_from: Option<PathBuf>,
    taste: Option<PathBuf>,
    terrains: NamedHeights,
}

fn parse_name<T: std::str::FromStr + strum::VariantNames>(parameter: &str, name: &str) -> PyResult<T> {
    name.parse().map_err(|_| {
        PyValueError::new_err(format!("{parameter}: expected one of {}, found {name:?}", T::VARIANTS.join(", ")))
    })
}

impl Request {
    /// Validates what needs no file, and returns a function that creates or resumes the run and gives its directory.
    pub fn prepare(self) -> PyResult<impl FnOnce(Extensions, &Listener) -> Result<(Run, PathBuf)>> {
        let preset = self.parse_preset()?.unwrap_or_default();
        let has_length = self.is_resumed && !self.settings.is_empty();
        let iterations = has_length.then(|| build_config(&self.settings)).transpose()?.map(|config| config.iterations);
        Ok(move |extensions, listener: &Listener| {
            if let Some(directory) = self.directory.clone().filter(|_| self.is_resumed) {
                let run = Run::resume(&directory, extensions, iterations)?;
                return check_task(run.search().config(), &self.expected_settings).map(|()| (run, directory));
            }
            let initial_population =
                self.start_from.as_deref().map(InitialPopulation::read).transpose()?.unwrap_or_default();
            initial_population.get_warning().inspect(|warning| listener.send(json!(warning)));
            let builder = RunBuilder {
                base: preset.into(),
                initial_population,
                config_file: self.config,
                changes: parse_changes(&self.settings),
                terrains: to_courses(self.terrains)?,
                preference_directory: self.taste,
                extensions,
            };
            let (search, directory) = (builder.build()?, self.directory.map_or_else(create_numbered_directory, Ok)?);
            search.get_warning().inspect(|warning| listener.send(json!(warning)));
            // A callback may change the working directory.
            let directory = absolute(&directory).unwrap_or(directory);
            Ok((Run::create(&directory, search)?, directory))
        })
    }

    fn parse_preset(&self) -> PyResult<Option<Preset>> {
        self.preset.as_deref().map(|name| parse_name("preset", name)).transpose()
    }
}

/// Fails if the `expected` settings would change the objective, the measures or the bins of a `stored` run.
fn check_task(stored: &Config, expected: &Settings) -> Result<()> {
    let mut config = stored.clone();
    parse_changes(expected).iter().try_for_each(|(key, value)| config.set(key, value))?;
    let [stored, found] = [stored, &config].map(|config| {
        format!(
            "the objective {:?}, the measures {:?} and the bins {:?}",
            config.objective.0,
            config.get_measure_names(),
            config.get_bin_counts()
        )
    });
    let message = format!("the run has {stored}, which cannot change; found {found}");
    Ok((stored == found).ok_or_else(|| ConfigError::invalid_value("resume", message))?)
}

/// A Python function that takes JSON: the metrics after an iteration, or a warning's text.
pub struct Listener<'a>(pub &'a Caller, pub Arc<Py<PyAny>>);

impl Listener<'_> {
    fn send(&self, message: serde_json::Value) {
        let function = self.1.clone();
        self.0.call(move |python| function.call1(python, (message.to_string(),)).map(drop));
    }

    pub fn handle_event(&self, event: Event) {
        self.send(if let Event::Iterated(stats) = event { json!(stats) } else { json!(event.get_warning()) });
    }
}

/// Creates or resumes a run, completes it, and returns its directory.
#[pyfunction]
pub fn run_search(
    python: Python,
    request: Request,
    components: Vec<Component>,
    threads: Option<i64>,
    listener: Py<PyAny>,
) -> PyResult<PathBuf> {
    let open_run = request.prepare()?;
    run_on_pool(python, resolve_thread_count(threads)?, move |caller| {
        let listener = Listener(caller, listener.into());
        let (run, directory) = open_run(build_callback_extensions(components, caller), &listener)?;
        let mut run = run.with_runtime(caller.stop.clone(), Simd::detect());
        run.run(&mut CpuEvaluator::default(), &mut |event| listener.handle_event(event)).map(|()| directory)
    })
}

/// Starts, extends or continues a study.
#[pyfunction]
pub fn run_study(
    python: Python,
    request: Request,
    runs: Option<u64>,
    components: Vec<Component>,
    threads: Option<i64>,
    listener: Py<PyAny>,
) -> PyResult<()> {
    let (preset, thread_count) = (request.parse_preset()?, resolve_thread_count(threads)?);
    let failures = run_on_pool(python, thread_count, move |caller| {
        let (directory, changes) = (request.directory.unwrap_or_default(), parse_changes(&request.settings));
        let request =
            StudyRequest { file: request.config, preset, runs, changes, terrains: to_courses(request.terrains)? };
        let status = StudyStatus::scan(&directory, prepare_study(&directory, &request)?)?;
        let (listener, failures) = (Listener(caller, listener.into()), Mutex::new(status.list_failures()));
        let notify = &|event: study::Event| match event {
            study::Event::Run(_, event) => listener.handle_event(event),
            study::Event::Failed(run, message) => {
                failures.lock().push(format!("{}: {message}", run.directory.display()))
            }
            study::Event::Locked(run) => {
                listener.send(json!(format!("another process is running {}", run.directory.display())))
            }
            study::Event::Finished(_) => {}
        };
        let (evaluator, extensions) = (&CpuEvaluator::default(), &build_callback_extensions(components, caller));
        let runtime =
            StudyRuntime { thread_count, evaluator, simd: Simd::detect(), extensions, stop: &caller.stop, notify };
        study::run_study(&status, Shard::WHOLE, &Coordinator::standalone(), runtime)?;
        Ok(failures.into_inner())
    })?;
    failures
        .first()
        .map_or(Ok(()), |first| Err(PyRuntimeError::new_err(format!("{} runs failed. {first}", failures.len()))))
}

/// In JSON.
#[pyfunction]
pub fn read_status(python: Python, directory: PathBuf) -> PyResult<String> {
    run_on_pool(python, resolve_thread_count(None)?, move |_| {
        Ok(Contents::read(&directory).map(|(contents, state)| contents.to_status_json(state).to_string())?)
    })
}

/// In Parquet.
#[pyfunction]
pub fn read_table(python: Python, directory: PathBuf, what: Option<&str>) -> PyResult<Vec<u8>> {
    let table = what.map(|name| parse_name("what", name)).transpose()?;
    run_on_pool(python, resolve_thread_count(None)?, move |_| {
        let (export, mut parquet) = (TableExport::read(&directory, table)?, Vec::new());
        export.write(TableFormat::Parquet, &mut parquet).expect("writing to memory does not fail");
        Ok(parquet)
    })
}
