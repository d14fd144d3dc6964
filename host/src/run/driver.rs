//! Advancing a search, and passing its states to the thread that saves them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ambler_eval::{EvaluationError, Evaluator};
use ambler_kernel::Simd;
use ambler_search::episode::Outcome;
use ambler_search::{Batch, Extensions, Iteration, Search, SearchError, SearchStats};
use ambler_store::files::RunLock;
use ambler_store::run::{CheckpointWriter, RunWriter};

use crate::{Error, Result};

/// Passing a state to the saving thread copies it, so iterations that are shorter than this are passed in groups.
const SUBMIT_INTERVAL: Duration = Duration::from_millis(50);

/// Runs one iteration of a `search` that is not stored. After an error the search is unchanged.
pub fn run_iteration(search: &mut Search, evaluator: &mut dyn Evaluator) -> Result<Iteration> {
    let batch = search.ask()?;
    Ok(search.tell(&batch, &evaluator.evaluate_batch(&batch)?)?)
}

/// A progress notification from a run.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// An iteration has ended.
    Iterated(&'a SearchStats),
    /// A wrong outcome has been [detected](EvaluationError::ResultsInvalidated), so the run that had these metrics begins again.
    Restarted(&'a SearchStats),
    /// Another program keeps the database locked, and saving waits for it. Sent repeatedly.
    SavingBlocked,
    /// Saving is blocked by a database lock, and no iteration is left to run. Sent repeatedly.
    LastSaveBlocked,
}

impl Event<'_> {
    /// The warning for the user, or `None` for [`Iterated`](Self::Iterated).
    pub fn get_warning(&self) -> Option<&'static str> {
        Some(match self {
            Self::Iterated(_) => return None,
            Self::Restarted(_) => {
                "the run used a result from a node that was later found faulty, so the run begins again"
            }
            Self::SavingBlocked => "another program keeps the database locked; nothing is saved until it is unlocked",
            Self::LastSaveBlocked => {
                "waiting to save: close the other program that has the database open. Quitting now loses what is unsaved"
            }
        })
    }
}

/// A search and the exclusive right to its directory. Dropping it saves what is unsaved.
///
/// Either [`run`](Self::run) drives it with an evaluator, or the caller does with [`Search::ask`] and [`tell`](Self::tell).
pub struct Run {
    search: Search,
    /// `None` once the run is closed.
    writer: Option<CheckpointWriter>,
    unsubmitted: Vec<Iteration>,
    last_submit: Instant,
    stop: Arc<AtomicBool>,
    /// The directory, if this value created the run in it.
    new_directory: Option<PathBuf>,
}

impl Run {
    /// Stores a `search` with no iteration yet in `directory`. An existing run is never changed.
    pub fn create(directory: &Path, search: Search) -> Result<Self> {
        Self::create_locked(RunLock::acquire_unused(directory)?, search)
    }

    pub(crate) fn create_locked(lock: RunLock, search: Search) -> Result<Self> {
        let directory = lock.directory().to_owned();
        Self::new(RunWriter::create(lock, &search)?, search, Some(directory))
    }

    /// Opens the run in `directory` with the `extensions` that it was started with. `iterations` is its new total.
    pub fn resume(directory: &Path, extensions: Extensions, iterations: Option<u64>) -> Result<Self> {
        let lock = RunWriter::lock_existing(directory)?;
        let (writer, search) =
            RunWriter::resume(lock, extensions, |run| Ok(iterations.unwrap_or(run.config.iterations)))?;
        Self::new(writer, search, None)
    }

    pub(crate) fn new(writer: RunWriter, search: Search, new_directory: Option<PathBuf>) -> Result<Self> {
        let writer = Some(CheckpointWriter::start(writer)?);
        Ok(Self {
            search,
            writer,
            unsubmitted: Vec::new(),
            last_submit: Instant::now(),
            stop: Arc::default(),
            new_directory,
        })
    }

    /// Makes [`run`](Self::run) return after the iteration in which `stop` is set, and trains networks with `simd`.
    pub fn with_runtime(mut self, stop: Arc<AtomicBool>, simd: Simd) -> Self {
        self.search.set_simd(simd);
        self.writer.as_ref().inspect(|writer| writer.hurry_after(stop.clone()));
        self.stop = stop;
        self
    }

    /// The search.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// Whether it has all the iterations that its settings plan.
    pub fn is_finished(&self) -> bool {
        self.search.stats().iterations >= self.search.config().iterations
    }

    /// Completes an iteration as [`Search::tell`] does, and saves it in the background.
    pub fn tell(&mut self, batch: &Batch, outcomes: &[Outcome]) -> Result<()> {
        if self.writer.as_ref().is_none_or(CheckpointWriter::has_failed) {
            return self.close(&mut |_| {}).and(Err(Error::RunClosed));
        }
        self.unsubmitted.push(self.search.tell(batch, outcomes)?);
        if self.last_submit.elapsed() >= SUBMIT_INTERVAL {
            self.save();
        }
        Ok(())
    }

    /// Iterates until the run is finished or stopped, and closes it. Every completed iteration is saved, also on an error.
    ///
    /// If an extension fails in the first iteration of a new run, the empty run is deleted, so that a corrected program can start again.
    pub fn run(&mut self, evaluator: &mut dyn Evaluator, notify: &mut dyn FnMut(Event)) -> Result<()> {
        self.run_until(evaluator, &|| false, notify)
    }

    /// Like [`run`](Self::run), but also returns after any iteration at which `should_pause` is true.
    pub(crate) fn run_until(
        &mut self,
        evaluator: &mut dyn Evaluator,
        should_pause: &dyn Fn() -> bool,
        notify: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let mut result = Ok(());
        while result.is_ok() && !self.is_finished() && !self.stop.load(Relaxed) && !should_pause() {
            result = self.iterate(evaluator, notify);
        }
        self.close(notify)?;
        if let (Err(Error::Search(SearchError::Component { .. })), Some(directory)) = (&result, &self.new_directory) {
            RunWriter::delete_if_empty(directory)?;
        }
        result
    }

    fn iterate(&mut self, evaluator: &mut dyn Evaluator, notify: &mut dyn FnMut(Event)) -> Result<()> {
        let batch = self.search.ask()?;
        match evaluator.evaluate_batch(&batch) {
            Err(EvaluationError::ResultsInvalidated) => {
                notify(Event::Restarted(self.search.stats()));
                self.search.restart();
                self.unsubmitted.clear();
                self.save();
                return Ok(());
            }
            outcomes => self.tell(&batch, &outcomes?)?,
        }
        notify(Event::Iterated(self.search.stats()));
        if self.writer.as_ref().is_some_and(CheckpointWriter::is_blocked) {
            notify(Event::SavingBlocked);
        }
        Ok(())
    }

    /// Passes the state to the saving thread now. Otherwise an iteration that took under 50 ms waits for a later one.
    pub fn save(&mut self) {
        self.last_submit = Instant::now();
        self.writer
            .as_ref()
            .inspect(|writer| writer.submit(self.search.state(), std::mem::take(&mut self.unsubmitted)));
    }

    /// Waits until every iteration is saved, and releases the directory.
    pub fn close(&mut self, notify: &mut dyn FnMut(Event)) -> Result<()> {
        if !self.unsubmitted.is_empty() {
            self.save();
        }
        Ok(self.writer.take().map_or(Ok(()), |writer| writer.finish(|| notify(Event::LastSaveBlocked)))?)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.close(&mut |_| {}).ok();
    }
}
