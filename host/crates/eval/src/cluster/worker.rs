//! The loop of every rank but 0.

use serde::de::DeserializeOwned;

use super::messages::{Capacity, CoordinatorMessage, JobIdentity, WorkerMessage};
use super::transport::Transport;
use crate::cpu::CpuEvaluator;
use crate::evaluator::Result;

/// Evaluates the coordinator's episodes on the current `rayon` pool. Returns the first custom message, or `None` at
/// shutdown. If `evaluator` is an error message, the coordinator reports it.
pub fn run_worker<T: DeserializeOwned>(
    transport: &Transport,
    identity: JobIdentity,
    evaluator: Result<CpuEvaluator, String>,
) -> Result<Option<T>> {
    let thread_count = rayon::current_num_threads();
    let capacity = evaluator
        .clone()
        .map(|evaluator| Capacity { thread_count, lane_count: thread_count * evaluator.simd().lane_count() });
    transport.send(0, &WorkerMessage::Hello { identity, capacity });
    let mut evaluator = evaluator.unwrap_or_default();
    loop {
        match transport.receive()?.1 {
            CoordinatorMessage::Evaluate(partition) => transport.send(0, &partition.evaluate(&mut evaluator)?),
            CoordinatorMessage::Shutdown => return Ok(None),
            CoordinatorMessage::Custom(message) => return Ok(Some(message)),
        }
    }
}
