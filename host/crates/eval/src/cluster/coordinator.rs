//! Rank 0, which runs the command and assigns work to the other ranks.

use serde::Serialize;

use super::messages::{Capacity, CoordinatorMessage, JobIdentity, WorkerMessage};
use super::transport::Transport;
use crate::evaluator::{EvaluationError, Result};

/// Rank 0. Dropping it shuts the other ranks down.
pub struct Coordinator {
    /// The connection to the workers.
    pub transport: Transport,
    /// The capacity of each worker, from rank 1.
    pub(super) workers: Vec<Capacity>,
}

impl Coordinator {
    /// A coordinator with no workers.
    pub fn standalone() -> Self {
        Self { transport: Transport::standalone(), workers: Vec::new() }
    }

    /// Waits for the handshake of every other rank, and checks that it has the `expected` identity.
    pub fn accept_workers(transport: Transport, expected: &JobIdentity) -> Result<Self> {
        let mut coordinator = Self { transport, workers: Vec::new() };
        let mut handshakes = (1..coordinator.transport.rank_count())
            .map(|_| coordinator.transport.receive())
            .collect::<Result<Vec<_>>>()?;
        handshakes.sort_by_key(|&(rank, _)| rank);
        for (rank, handshake) in handshakes {
            let WorkerMessage::Hello { identity, capacity } = handshake else {
                return Err(EvaluationError::UnexpectedMessage(rank));
            };
            let capacity = match identity {
                JobIdentity { build, .. } if build != expected.build => Err(format!("it has {build}, and rank 0 {}", expected.build)),
                JobIdentity { arguments, .. } if arguments != expected.arguments => {
                    Err("it was given another directory or other settings than rank 0. All ranks of a job work on one run or study".into())
                }
                _ => capacity,
            };
            coordinator.workers.push(capacity.map_err(|reason| EvaluationError::IncompatibleRank { rank, reason })?);
        }
        Ok(coordinator)
    }

    /// The number of threads of each worker, from rank 1.
    pub fn iter_thread_counts(&self) -> impl ExactSizeIterator<Item = usize> {
        self.workers.iter().map(|worker| worker.thread_count)
    }

    /// The total number of vector lanes of all workers.
    pub fn count_lanes(&self) -> usize {
        self.workers.iter().map(|worker| worker.lane_count).sum()
    }

    /// Sends `message` to every worker.
    pub fn broadcast<T: Serialize>(&self, message: &CoordinatorMessage<T>) {
        (1..self.transport.rank_count()).for_each(|rank| self.transport.send(rank, message));
    }
}

impl Drop for Coordinator {
    fn drop(&mut self) {
        self.broadcast::<()>(&CoordinatorMessage::Shutdown);
    }
}
