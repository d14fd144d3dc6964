//! Joining the batches of several threads into one, for an evaluator that a small batch leaves partly idle.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use ambler_search::episode::{EpisodeSpec, Outcome};
use parking_lot::Mutex;
use rayon::ThreadPool;

use crate::cpu::build_thread_pool;
use crate::evaluator::{EvaluationError, Evaluator, Result};

/// A batch waits at most this long for the others, so that a clone that is busy with other work delays none for long.
const JOIN_TIMEOUT: Duration = Duration::from_secs(1);

/// A batch, and where to send its outcomes or an error's message.
type Request = (Vec<EpisodeSpec>, Sender<Result<Vec<Outcome>, String>>);

#[derive(Default)]
struct Queue {
    requests: Vec<Request>,
    clone_count: usize,
}

struct Shared<E> {
    queue: Mutex<Queue>,
    evaluator: Mutex<E>,
    pool: ThreadPool,
}

/// Each clone's batch waits until every clone has one, and all are then evaluated together. The original is no member.
pub struct JoinedEvaluator<E: Evaluator + Send> {
    shared: Arc<Shared<E>>,
    is_member: bool,
}

impl<E: Evaluator + Send> JoinedEvaluator<E> {
    /// `evaluator` gets the joined batches, on a pool of `thread_count` threads.
    pub fn new(evaluator: E, thread_count: usize) -> Result<Self> {
        let shared =
            Shared { queue: Mutex::default(), evaluator: evaluator.into(), pool: build_thread_pool(thread_count)? };
        Ok(Self { shared: shared.into(), is_member: false })
    }

    /// Evaluates the waiting batches if every member has one, or if `has_timed_out`.
    fn evaluate_queue(&self, has_timed_out: bool) {
        let mut queue = self.shared.queue.lock();
        if queue.requests.is_empty() || queue.requests.len() < queue.clone_count && !has_timed_out {
            return;
        }
        let requests = std::mem::take(&mut queue.requests);
        drop(queue);
        let specs: Vec<_> = requests.iter().flat_map(|(specs, _)| specs).cloned().collect();
        let evaluator = &mut *self.shared.evaluator.lock();
        let mut result = self.shared.pool.install(|| evaluator.evaluate(&specs)).map(Vec::into_iter);
        for (specs, sender) in requests {
            let outcomes = result.as_mut().map(|outcomes| outcomes.take(specs.len()).collect());
            sender.send(outcomes.map_err(|error| error.to_string())).ok();
        }
    }
}

impl<E: Evaluator + Send> Clone for JoinedEvaluator<E> {
    fn clone(&self) -> Self {
        self.shared.queue.lock().clone_count += 1;
        Self { shared: self.shared.clone(), is_member: true }
    }
}

impl<E: Evaluator + Send> Drop for JoinedEvaluator<E> {
    fn drop(&mut self) {
        self.shared.queue.lock().clone_count -= usize::from(self.is_member);
        self.evaluate_queue(false);
    }
}

impl<E: Evaluator + Send> Evaluator for JoinedEvaluator<E> {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>> {
        let (sender, receiver) = channel();
        self.shared.queue.lock().requests.push((specs.to_vec(), sender));
        self.evaluate_queue(false);
        loop {
            match receiver.recv_timeout(JOIN_TIMEOUT) {
                Ok(result) => return result.map_err(EvaluationError::NoEvaluator),
                Err(RecvTimeoutError::Timeout) => self.evaluate_queue(!self.shared.evaluator.is_locked()),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(EvaluationError::NoEvaluator("it has panicked".into()));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ambler_kernel::golden;
    use ambler_search::episode::World;

    use super::*;
    use crate::CpuEvaluator;

    /// Records the size of each batch, and fails on a batch of one episode.
    struct RecordingEvaluator<'a>(&'a mut Vec<usize>);

    impl Evaluator for RecordingEvaluator<'_> {
        fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>> {
            self.0.push(specs.len());
            (specs.len() > 1).ok_or_else(|| EvaluationError::NoEvaluator("the device was lost".into()))?;
            CpuEvaluator::default().evaluate(specs)
        }
    }

    #[test]
    fn members_get_their_own_outcomes_from_joined_batches_and_errors_too() {
        let (genome, terrain, world) = golden::sample_case();
        let to_spec = |steps| EpisodeSpec::new(genome, terrain.clone(), World { steps, ..world });
        let specs: Vec<_> = (1..40).map(to_spec).collect();
        let (expected, mut batch_sizes) = (CpuEvaluator::default().evaluate(&specs).unwrap(), Vec::new());
        let joined = JoinedEvaluator::new(RecordingEvaluator(&mut batch_sizes), 2).unwrap();
        // Member `k` has `k` batches of `k + 1` episodes, so the members leave one by one.
        let members = [1, 2, 3].map(|count| (count, joined.clone()));
        std::thread::scope(|scope| {
            for (count, mut member) in members {
                let (specs, expected) = (&specs, &expected);
                scope.spawn(move || {
                    for range in (0..count).map(|round| 10 * count + round..=11 * count + round) {
                        assert_eq!(member.evaluate(&specs[range.clone()]).unwrap(), expected[range]);
                    }
                });
            }
        });
        let error = joined.clone().evaluate(&specs[..1]).unwrap_err();
        assert!(error.to_string().contains("the device was lost"));
        drop(joined);
        assert_eq!(batch_sizes, [2 + 3 + 4, 3 + 4, 4, 1]);
    }
}
