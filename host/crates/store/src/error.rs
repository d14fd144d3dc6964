//! The errors of reading and writing.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use ambler_search::SearchError;
use ambler_search::config::ConfigError;
use ambler_search::episode::CaseError;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a file or a directory cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum StoreError {
    #[error("{location}: {message}")]
    InvalidInput { location: String, message: String },
    #[error("{location}: {source}")]
    InvalidCase { location: String, source: CaseError },
    #[error("{}, {source}", path.display())]
    InvalidConfigFile { path: PathBuf, source: ConfigError },
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error("{}: a run is here already; resume it, or choose another directory", .0.display())]
    RunExists(PathBuf),
    #[error("{}: another study is here: {difference}", directory.display())]
    StudyExists { directory: PathBuf, difference: String },
    #[error("{}: another process is writing this run", .0.display())]
    Locked(PathBuf),
    #[error("{}: the database is damaged ({detail}); restore it from a copy, or repeat the run", path.display())]
    Damaged { path: PathBuf, detail: String },
    #[error("{}: written by a newer Ambler, in format {format}; this one reads up to format {latest}", path.display())]
    NewerFormat { path: PathBuf, format: u32, latest: u32 },
    #[error(
        "{}: made with {component} version {stored}, and this Ambler has version {current}, so it cannot continue with the \
         same bits; it can still be read and exported", directory.display()
    )]
    VersionMismatch { directory: PathBuf, component: &'static str, stored: u32, current: u32 },
    #[error("{}: cannot {action}: {message}", path.display())]
    Io { path: PathBuf, action: &'static str, message: String },
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
}

impl StoreError {
    /// Whether the user's input is at fault, and not the system.
    pub fn is_invalid_input(&self) -> bool {
        !matches!(self, Self::Io { .. } | Self::Thread(_))
    }

    /// An [`InvalidInput`](Self::InvalidInput) at a `location` such as a file and a line.
    pub fn invalid_input(location: impl Display, message: impl Display) -> Self {
        Self::InvalidInput { location: location.to_string(), message: message.to_string() }
    }

    pub(crate) fn io(path: &Path, action: &'static str, message: impl Display) -> Self {
        Self::Io { path: path.to_owned(), action, message: message.to_string() }
    }
}
