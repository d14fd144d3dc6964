//! The errors of an environment.

use crate::EvaluationError;

/// Why an environment rejects a call, which then has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum EnvironmentError {
    #[error("{parameter}: expected {expected}")]
    InvalidParameter { parameter: &'static str, expected: String },
    #[error("actions: expected numbers, found NaN for joint {joint} of environment {environment}")]
    NanAction { environment: usize, joint: usize },
    #[error("state: it is damaged, or comes from an environment with other parameters or from another version")]
    InvalidState,
    #[error(transparent)]
    Evaluation(#[from] EvaluationError),
}
