//! The main loop of a worker, which is any MPI rank other than 0.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::sync::{Arc, OnceLock};

use ambler_eval::cluster::CoordinatorMessage::{Custom, Shutdown};
use ambler_eval::cluster::{JobIdentity, Transport, run_worker};
use ambler_eval::{CpuEvaluator, EvaluationError};
use parking_lot::Mutex;

use super::messages::{Assignment, Command, Report};
use super::{Event, StudyRuntime};
use crate::{Error, Result};

/// Evaluates batches or completes a study's runs, on the current `rayon` pool, until the coordinator shuts it down. The
/// coordinator reports any failure, including an `evaluator` that is an error message. Setting `stop` stops a study on all ranks.
pub fn serve_coordinator(
    transport: &Transport,
    identity: JobIdentity,
    evaluator: Result<CpuEvaluator, String>,
    stop: &Arc<AtomicBool>,
) -> Result<()> {
    let Some(Command::Start { worker_count, is_joined }) = run_worker(transport, identity, evaluator.clone())? else {
        return Ok(());
    };
    let (thread_count, evaluator) = (rayon::current_num_threads(), &evaluator.unwrap_or_default());
    let (sender, assignments) = channel::<Option<Assignment>>();
    let (assignments, rejection) = (Mutex::new(assignments), OnceLock::new());
    let next_run = || {
        transport.send(0, &Report::Idle);
        let assignment = assignments.lock().recv().ok()??;
        assignment.into_run().map_err(|error| rejection.set(error.to_string())).ok()
    };
    let notify = &|event: Event| transport.send(0, &Report::from(event));
    let work = || {
        let (simd, extensions) = (evaluator.simd(), &Default::default());
        let runtime = StudyRuntime { thread_count, evaluator, simd, extensions, stop, notify };
        let error = runtime.run_queue(worker_count, is_joined, &next_run).err();
        let failure = error.map(|error| error.to_string()).or(rejection.get().cloned());
        transport.send(0, &Report::Done { was_stopped: stop.load(Relaxed), failure });
    };
    std::thread::scope(move |scope| {
        std::thread::Builder::new().spawn_scoped(scope, work).map_err(Error::Spawn)?;
        let result = loop {
            match transport.receive() {
                Ok((_, Custom(Command::Run(assignment)))) => drop(sender.send(assignment)),
                Ok((_, Custom(Command::Stop))) => stop.store(true, Relaxed),
                Ok((_, Shutdown)) => break Ok(()),
                other => break other.and(Err(EvaluationError::UnexpectedMessage(0))),
            }
        };
        // Threads that still work or wait must exit, whatever has happened to the coordinator.
        stop.store(true, Relaxed);
        drop(sender);
        Ok(result?)
    })
}
