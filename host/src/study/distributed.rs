//! Assigning a study's runs to threads and ranks as they become free. Each rank writes its runs to the shared directory.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use ambler_eval::Evaluator;
use ambler_eval::cluster::Coordinator;
use ambler_eval::cluster::CoordinatorMessage::Custom;
use ambler_store::study::{StudyRun, StudyStatus};
use same_file::Handle;

use super::messages::{Assignment, Command, Report};
use super::{Event, Shard, StudyRuntime};
use crate::{Error, Result};

/// The coordinator forwards a stop to the workers within this time.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The most runs whose batches a process joins, unless it has more threads. Each has about four files open.
const MAX_JOINED_RUNS: usize = 32;

/// Completes the unfinished runs of `shard`, or stops early if `runtime.stop` is set. The workers of `coordinator` take
/// part, and accept no other work afterwards.
pub fn run_study<E: Evaluator + Clone + Send + Sync>(
    status: &StudyStatus,
    shard: Shard,
    coordinator: &Coordinator,
    runtime: StudyRuntime<E>,
) -> Result<()> {
    let (queue, next_index, stop) =
        (shard.list_unfinished_runs(status, runtime.extensions)?, AtomicUsize::new(0), runtime.stop);
    let directory = Handle::from_path(&status.directory).ok();
    let has_moved = || Handle::from_path(&status.directory).ok() != directory;
    let next_run =
        || queue.get(next_index.fetch_add(1, Relaxed)).copied().filter(|_| !stop.load(Relaxed) && !has_moved());
    // After a move no run can save, so the study reports one error in place of theirs.
    let notify = &|event: Event| {
        if !(matches!(event, Event::Failed(..)) && has_moved()) {
            (runtime.notify)(event);
        }
    };
    // With fewer runs than threads, the first rank to ask must not take them all.
    let total_thread_count = runtime.thread_count + coordinator.iter_thread_counts().sum::<usize>();
    let get_batch_size = |run: &&StudyRun| run.config.batch_size as usize * run.terrains.len().max(1);
    let is_joined = queue.len() > total_thread_count
        && queue.iter().all(|run| runtime.evaluator.prefers_joined_batches(get_batch_size(run)));
    let count_workers = |thread_count: usize| {
        let max_count = if is_joined { thread_count.max(MAX_JOINED_RUNS) } else { thread_count };
        (queue.len() * thread_count).div_ceil(total_thread_count).min(max_count)
    };
    for (rank, thread_count) in (1..).zip(coordinator.iter_thread_counts()) {
        coordinator
            .transport
            .send(rank, &Custom(Command::Start { worker_count: count_workers(thread_count), is_joined }));
    }
    let (runtime, mut local_result) = (StudyRuntime { notify, ..runtime }, Ok(()));
    let remote_result = std::thread::scope(|scope| {
        let work = || {
            local_result = runtime
                .run_queue(count_workers(runtime.thread_count), is_joined, &next_run)
                .inspect_err(|_| stop.store(true, Relaxed))
        };
        std::thread::Builder::new().spawn_scoped(scope, work).map_err(Error::Spawn)?;
        serve_ranks(coordinator, status, &next_run, stop, notify).inspect_err(|_| stop.store(true, Relaxed))
    });
    if has_moved() { Err(Error::StudyMoved(status.directory.clone())) } else { local_result.and(remote_result) }
}

/// Answers the other ranks until all are done.
fn serve_ranks<'a>(
    coordinator: &Coordinator,
    status: &StudyStatus,
    next_run: &dyn Fn() -> Option<&'a StudyRun>,
    stop: &AtomicBool,
    notify: &dyn Fn(Event),
) -> Result<()> {
    let (mut busy_count, mut has_sent_stop, mut result) = (coordinator.iter_thread_counts().len(), false, Ok(()));
    while busy_count > 0 {
        if stop.load(Relaxed) && !std::mem::replace(&mut has_sent_stop, true) {
            coordinator.broadcast(&Custom(Command::Stop));
        }
        match coordinator.transport.receive_timeout(POLL_INTERVAL)? {
            None => {}
            Some((rank, Report::Idle)) => {
                coordinator.transport.send(rank, &Custom(Command::Run(next_run().map(Assignment::from_run))))
            }
            Some((_, Report::Event { variant, index, event })) => {
                notify(event.to_event(&status.get_variant_runs(variant)[index as usize]))
            }
            Some((rank, Report::Done { was_stopped, failure })) => {
                busy_count -= 1;
                stop.fetch_or(was_stopped || failure.is_some(), Relaxed);
                result = failure.map_or(result, |message| Err(Error::RankFailed { rank, message }));
            }
        }
    }
    result
}
