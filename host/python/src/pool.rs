//! Working without the interpreter lock, while the calling thread handles signals and runs callbacks.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use ambler::Result;
use ambler::evaluate::{
    CpuEvaluator, EvaluationError, Evaluator, MAX_THREADS, build_thread_pool, get_default_thread_count,
};
use ambler::search::episode::{EpisodeSpec, Outcome};
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::to_exception;

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(20);

enum Message {
    Call(Box<dyn FnOnce(Python) -> PyResult<()> + Send>),
    Done,
}

/// A worker's handle on the thread that called into this module.
#[derive(Clone)]
pub struct Caller {
    /// Set once the calling thread has an exception to raise.
    pub stop: Arc<AtomicBool>,
    messages: Sender<Message>,
}

impl Caller {
    /// Runs `callback` on the calling thread, and waits for it. Returns `None` if it or an earlier one has raised.
    pub fn call<T: Send + 'static>(&self, callback: impl FnOnce(Python) -> PyResult<T> + Send + 'static) -> Option<T> {
        let ((sender, reply), stop) = (channel(), self.stop.clone());
        // `stop` is set before `sender` is dropped, so that the worker starts no further iteration.
        let call = move |python: Python| {
            callback(python).map(|value| drop(sender.send(value))).inspect_err(|_| stop.store(true, Relaxed))
        };
        self.messages.send(Message::Call(Box::new(call))).ok()?;
        reply.recv().ok()
    }
}

/// Evaluates on the current pool, and fails once `stop` is set.
impl Evaluator for &Caller {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, EvaluationError> {
        CpuEvaluator::default().evaluate_until(specs, &self.stop).ok_or(EvaluationError::Interrupted)
    }
}

/// The `requested` number of threads, or else the cores allowed to the process.
pub fn resolve_thread_count(requested: Option<i64>) -> PyResult<usize> {
    let Some(requested) = requested else { return Ok(get_default_thread_count()) };
    let allowed = usize::try_from(requested).ok().filter(|count| (1..=MAX_THREADS).contains(count));
    allowed.ok_or_else(|| PyValueError::new_err(format!("threads: expected 1 to {MAX_THREADS}, found {requested}")))
}

/// Runs `work` on a pool. An exception from a signal or from a callback sets [`Caller::stop`], and is raised when `work`
/// has returned. A second signal is raised at once.
pub fn run_on_pool<T: Send + 'static>(
    python: Python,
    thread_count: usize,
    work: impl FnOnce(&Caller) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let ((messages, inbox), (result_sender, result), stop) = (channel(), channel(), Arc::new(AtomicBool::new(false)));
    let (caller, inbox) = (Caller { stop: stop.clone(), messages }, Mutex::new(inbox));
    // A pool that outlived the call would have no threads in a process that is forked from this one.
    let pool = build_thread_pool(thread_count).map_err(to_exception)?;
    pool.spawn(move || {
        result_sender.send(catch_unwind(AssertUnwindSafe(|| work(&caller)))).ok();
        caller.messages.send(Message::Done).ok();
    });

    let mut raised = None;
    loop {
        let status = match python.detach(|| inbox.lock().recv_timeout(SIGNAL_POLL_INTERVAL)) {
            Ok(Message::Done) => {
                let result =
                    result.recv().expect("the result precedes `Done`").unwrap_or_else(|panic| resume_unwind(panic));
                return raised.map_or_else(|| result.map_err(to_exception), Err);
            }
            Ok(Message::Call(callback)) if raised.is_none() => callback(python),
            _ => Ok(()),
        };
        if let Err(error) = status.and_then(|()| python.check_signals()) {
            if raised.is_some() {
                return Err(error);
            }
            stop.store(true, Relaxed);
            raised = Some(error);
        }
    }
}
