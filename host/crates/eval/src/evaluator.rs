//! The trait of all evaluators.

use ambler_kernel::Simd;
use ambler_search::Batch;
use ambler_search::episode::{EpisodeSpec, Outcome};

pub type Result<T, E = EvaluationError> = std::result::Result<T, E>;

/// A backend that runs episodes.
pub trait Evaluator {
    /// Returns one outcome for each of `specs`, in order.
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>>;

    /// Evaluates a search's `batch`. An evaluator may override this to use the batch's networks.
    fn evaluate_batch(&mut self, batch: &Batch) -> Result<Vec<Outcome>> {
        self.evaluate(batch.specs())
    }

    /// Whether a study whose runs have batches of `batch_size` episodes should [join them](crate::JoinedEvaluator).
    fn prefers_joined_batches(&self, _batch_size: usize) -> bool {
        false
    }
}

/// Why an evaluator cannot start or has no results.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum EvaluationError {
    #[error("this processor has no {}; it has {}", .0.name(), Simd::available().map(Simd::name).collect::<Vec<_>>().join(", "))]
    UnavailableSimd(Simd),
    #[error("{0}: this port is named twice")]
    DuplicatePort(String),
    #[error("rank {rank}: {reason}")]
    IncompatibleRank { rank: usize, reason: String },
    #[error("rank {0} sent an unexpected message; do all ranks run the same Ambler?")]
    UnexpectedMessage(usize),
    #[error("this process has initialised MPI already")]
    MpiInitialized,
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error("no evaluator is left: {0}")]
    NoEvaluator(String),
    #[error("a board returned an incorrect result that has already been used. The board is disabled; repeat the work")]
    ResultsInvalidated,
    #[error("the evaluation was interrupted")]
    Interrupted,
}
