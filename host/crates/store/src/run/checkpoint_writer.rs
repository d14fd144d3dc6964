//! Saving on a thread of its own, so that a slow disk or a reader never holds up the search.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ambler_search::{Iteration, SearchState};
use parking_lot::Mutex;

use super::RunWriter;
use crate::error::{Result, StoreError};

/// A run that is killed without a warning loses about this much work.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// How soon the thread notices a stop.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A state, and the iterations that have led to it from the previous one.
type Update = (SearchState, Vec<Iteration>);

#[derive(Default)]
struct Flags {
    is_blocked: AtomicBool,
    stop: Mutex<Arc<AtomicBool>>,
}

/// A [`RunWriter`] that works in the background.
pub struct CheckpointWriter {
    updates: Sender<Update>,
    flags: Arc<Flags>,
    thread: JoinHandle<Result<()>>,
}

impl CheckpointWriter {
    /// Starts the thread.
    pub fn start(writer: RunWriter) -> Result<Self> {
        let ((updates, received), flags) = (channel(), Arc::<Flags>::default());
        if writer.is_extended {
            updates.send((writer.saved_state().clone(), Vec::new())).ok();
        }
        let thread_flags = flags.clone();
        let thread = std::thread::Builder::new().spawn(move || save_updates(writer, &received, &thread_flags));
        Ok(Self { updates, flags, thread: thread.map_err(StoreError::Thread)? })
    }

    /// Saves without delay once `stop` is set, as a launcher may kill the process before the current iteration ends.
    pub fn hurry_after(&self, stop: Arc<AtomicBool>) {
        *self.flags.stop.lock() = stop;
    }

    /// Queues the state that `iterations` have led to. An error shows in [`CheckpointWriter::finish`].
    pub fn submit(&self, state: &SearchState, iterations: Vec<Iteration>) {
        self.updates.send((state.clone(), iterations)).ok();
    }

    /// Whether a save has failed, so that nothing more can be saved.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Whether another program keeps the database locked. Saving continues when it releases the lock.
    pub fn is_blocked(&self) -> bool {
        self.flags.is_blocked.load(Ordering::Relaxed)
    }

    /// Waits until all is saved, and calls `on_blocked` while a lock prevents that.
    pub fn finish(self, mut on_blocked: impl FnMut()) -> Result<()> {
        drop(self.updates);
        while !self.thread.is_finished() {
            if self.flags.is_blocked.load(Ordering::Relaxed) {
                on_blocked();
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn save_updates(mut writer: RunWriter, updates: &Receiver<Update>, Flags { is_blocked, stop }: &Flags) -> Result<()> {
    let (mut unsaved, mut last_attempt) = (None::<Update>, Instant::now());
    loop {
        let received = updates.recv_timeout(POLL_INTERVAL);
        let is_finishing = matches!(received, Err(RecvTimeoutError::Disconnected));
        for (state, new_iterations) in received.into_iter().chain(updates.try_iter()) {
            // A run that has restarted discards its earlier iterations.
            let has_restarted = state.archives.stats().iterations == new_iterations.len() as u64;
            let mut iterations = unsaved.take().filter(|_| !has_restarted).map_or_default(|update| update.1);
            iterations.extend(new_iterations);
            unsaved = Some((state, iterations));
        }
        // A waiting writer keeps new readers out, so they always get the interval between its attempts.
        let is_urgent = (is_finishing || stop.lock().load(Ordering::Relaxed)) && !is_blocked.load(Ordering::Relaxed);
        match &unsaved {
            None if is_finishing => return Ok(()),
            Some((state, iterations)) if is_urgent || last_attempt.elapsed() >= SAVE_INTERVAL => {
                let is_saved = writer.save(state, iterations)?;
                is_blocked.store(!is_saved, Ordering::Relaxed);
                (unsaved, last_attempt) = (unsaved.filter(|_| !is_saved), Instant::now());
            }
            _ if is_finishing => std::thread::sleep(POLL_INTERVAL),
            _ => {}
        }
    }
}
