//! Running a study's runs in parallel.
//!
//! Each run gets one thread, which avoids the overhead of splitting a batch. When fewer runs than threads are left,
//! the remaining ones save and resume with more threads each. If their batches are small, many runs go at once and join them.

use std::borrow::Borrow;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use ambler_eval::{EvaluationError, Evaluator, JoinedEvaluator, build_thread_pool};
use ambler_kernel::Simd;
use ambler_search::{Extensions, Search, SearchInit};
use ambler_store::StoreError;
use ambler_store::files::{RunLock, is_being_written};
use ambler_store::run::{RunWriter, StoredRun, get_database_path};
use ambler_store::study::{RunState, StudyRun, StudyStatus};

use crate::run::Run;
use crate::{Error, Result};

/// Shard K of a study's N, written `K/N`. Shards 0 and N are the same, so K may count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All of a study.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The shard's runs, sorted by seed index so that all variants progress evenly.
    pub fn list_runs(self, status: &StudyStatus) -> Vec<&StudyRun> {
        let first = (self.index + self.count - 1) % self.count;
        let mut runs: Vec<_> = status.runs.iter().skip(first as usize).step_by(self.count as usize).collect();
        runs.sort_by_key(|run| run.index);
        runs
    }

    /// The shard's unfinished runs. If there are any, it fails if any run of the study has other versions than this
    /// build, or other `extensions`.
    pub(super) fn list_unfinished_runs<'a>(
        self,
        status: &'a StudyStatus,
        extensions: &Extensions,
    ) -> Result<Vec<&'a StudyRun>> {
        let mut queue = self.list_runs(status);
        queue.retain(|run| matches!(run.state, RunState::Waiting(_) | RunState::Running(_)));
        if !queue.is_empty() {
            let check = |run: &StudyRun| run.versions.map_or(Ok(()), |versions| versions.check_current(&run.directory));
            status.runs.iter().try_for_each(check)?;
            status.runs.iter().try_for_each(|run| extensions.check(&run.config, run.extensions.as_deref()))?;
        }
        Ok(queue)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse())) {
            Some((Ok(index), Ok(count @ 1..=1_000_000))) if index <= count => Ok(Self { index, count }),
            _ => Err("expected K/N with K at most N, as in 3/8"),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// A progress notification from a study, sent from any thread.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// An event of one run.
    Run(&'a StudyRun, crate::run::Event<'a>),
    /// A run has all its iterations.
    Finished(&'a StudyRun),
    /// Another process holds a run's lock, so it is skipped.
    Locked(&'a StudyRun),
    /// A run cannot be continued now. The others continue.
    Failed(&'a StudyRun, &'a str),
}

/// How one process runs its part of a study. Only `extensions` affects the results.
pub struct StudyRuntime<'a, E> {
    /// The total number of threads.
    pub thread_count: usize,
    /// Each run has its own clone.
    pub evaluator: &'a E,
    /// The instruction set that trains networks.
    pub simd: Simd,
    /// The extensions of every run.
    pub extensions: &'a Extensions,
    /// Setting this stops each run after its current iteration.
    pub stop: &'a Arc<AtomicBool>,
    /// Called from any thread.
    pub notify: &'a (dyn Fn(Event) + Sync),
}

impl<E: Evaluator + Clone + Send + Sync> StudyRuntime<'_, E> {
    /// Starts `worker_count` threads, each of which completes the runs that it gets from `next_run`. If `is_joined`, their
    /// batches are evaluated together.
    pub(super) fn run_queue<T: Borrow<StudyRun>>(
        &self,
        worker_count: usize,
        is_joined: bool,
        next_run: &(dyn Fn() -> Option<T> + Sync),
    ) -> Result<()> {
        if !is_joined {
            return self.run_workers(worker_count, next_run);
        }
        let Self { thread_count, evaluator, simd, extensions, stop, notify } = *self;
        let evaluator = &JoinedEvaluator::new(evaluator.clone(), thread_count)?;
        StudyRuntime { thread_count, evaluator, simd, extensions, stop, notify }.run_workers(worker_count, next_run)
    }

    fn run_workers<T: Borrow<StudyRun>>(
        &self,
        worker_count: usize,
        next_run: &(dyn Fn() -> Option<T> + Sync),
    ) -> Result<()> {
        let active_count = AtomicUsize::new(worker_count);
        let get_thread_count = || self.thread_count.div_ceil(active_count.load(Relaxed).max(1));
        let work = || {
            while let Some(run) = next_run().filter(|_| !self.stop.load(Relaxed)) {
                match self.complete_run(run.borrow(), &get_thread_count) {
                    Ok(event) => event.into_iter().for_each(self.notify),
                    Err(error @ Error::Evaluation(EvaluationError::NoEvaluator(_))) => return Err(error),
                    Err(error) => (self.notify)(Event::Failed(run.borrow(), &error.to_string())),
                }
            }
            active_count.fetch_sub(1, Relaxed);
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = (0..worker_count).map(|_| std::thread::Builder::new().spawn_scoped(scope, work));
            let threads = threads.collect::<Result<Vec<_>, _>>().map_err(Error::Spawn)?;
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Returns [`Event::Finished`] or [`Event::Locked`], or `None` if it was stopped first.
    fn complete_run<'a>(
        &self,
        planned: &'a StudyRun,
        get_thread_count: &(dyn Fn() -> usize + Sync),
    ) -> Result<Option<Event<'a>>> {
        let mut evaluator = self.evaluator.clone();
        while !self.stop.load(Relaxed) {
            let Some(run) = self.open_run(planned)? else { return Ok(Some(Event::Locked(planned))) };
            let (mut run, thread_count) = (run.with_runtime(self.stop.clone(), self.simd), get_thread_count());
            build_thread_pool(thread_count)?.install(|| {
                run.run_until(&mut evaluator, &|| get_thread_count() > thread_count, &mut |event| {
                    (self.notify)(Event::Run(planned, event))
                })
            })?;
            if run.is_finished() {
                return Ok(Some(Event::Finished(planned)));
            }
        }
        Ok(None)
    }

    /// Creates or resumes the run. Returns `None` if another process is writing it.
    fn open_run(&self, planned: &StudyRun) -> Result<Option<Run>> {
        let (directory, extensions) = (&planned.directory, self.extensions.clone());
        // This fails if the study's directory has been moved, where creating the parents would start a second study.
        if let Err(error) = std::fs::create_dir(directory)
            && !directory.is_dir()
        {
            let (path, message) = (directory.clone(), error.to_string());
            return Err(StoreError::Io { path, action: "create the directory", message }.into());
        }
        let lock = if is_being_written(directory) { None } else { RunLock::try_acquire(directory)? };
        let Some(lock) = lock else { return Ok(None) };
        // Whether the run exists can change until the lock is held.
        if get_database_path(directory).symlink_metadata().is_err() {
            let init = SearchInit { terrains: planned.terrains.to_vec(), ..SearchInit::default() };
            return Run::create_locked(lock, Search::start(planned.config.clone(), init, extensions)?).map(Some);
        }
        let get_total_iterations = |stored: &StoredRun| {
            let completed = stored.archives().stats().iterations;
            planned.check_stored(stored).map(|()| planned.config.iterations.max(completed))
        };
        let (writer, search) = RunWriter::resume(lock, extensions, get_total_iterations)?;
        Run::new(writer, search, None).map(Some)
    }
}
