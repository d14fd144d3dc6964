//! The errors of the jobs, which include those of every layer.

use std::path::PathBuf;

use ambler_eval::EvaluationError;
use ambler_search::SearchError;
use ambler_search::config::ConfigError;
use ambler_store::StoreError;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job has failed. Each message names the cause and, where there is one, the file, the line and the field.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Evaluation(#[from] EvaluationError),
    #[error(transparent)]
    Store(StoreError),
    #[cfg(feature = "viewer")]
    #[error(transparent)]
    Viewer(#[from] ambler_viewer::ViewerError),
    #[error("the run has no elites yet")]
    NoElites,
    #[error("the run is closed; resume it to continue")]
    RunClosed,
    #[error(
        "{}: the study's directory has been moved or deleted, so the study has stopped. Each run is whole up to its last \
         save; resume the study at the new location", .0.display()
    )]
    StudyMoved(PathBuf),
    #[error("rank {rank}: {message}")]
    RankFailed { rank: usize, message: String },
    #[error("at generation {generation} the judge {message}")]
    Judge { generation: u64, message: String },
    #[error("at generation {generation} the judge gave no answer in {seconds} s; it must flush each line")]
    JudgeTimeout { generation: u64, seconds: f64 },
    #[error("EvoCraft: {0}")]
    EvoCraftUnsupported(String),
    #[error("EvoCraft at {address}: the area holds a block that is not this run's, at {position}")]
    EvoCraftOccupied { address: String, position: String },
    #[error("EvoCraft at {address}: {message}")]
    EvoCraft { address: String, message: String },
    #[error("{0}")]
    NotReproduced(String),
    #[error("cannot start a thread or a process: {0}")]
    Spawn(std::io::Error),
}

impl Error {
    /// Whether invalid input caused the error, as opposed to a system failure or a failed check.
    pub fn is_invalid_input(&self) -> bool {
        use EvaluationError::{DuplicatePort, IncompatibleRank, UnavailableSimd};
        match self {
            Self::Search(error) => !matches!(error, SearchError::Component { .. }),
            Self::Evaluation(error) => matches!(error, UnavailableSimd(_) | DuplicatePort(_) | IncompatibleRank { .. }),
            Self::Store(error) => error.is_invalid_input(),
            #[cfg(feature = "viewer")]
            Self::Viewer(error) => error.is_invalid_input(),
            error => matches!(error, Self::NoElites | Self::RunClosed | Self::EvoCraftUnsupported(_)),
        }
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Search(error.into())
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Search(error) => error.into(),
            StoreError::Config(error) => error.into(),
            error => Self::Store(error),
        }
    }
}
