//! The command's errors, with their exit statuses and the hints that name its flags.

use std::fmt::Display;
use std::io;

use ambler_search::SearchError;
use ambler_search::config::ConfigError;
use ambler_store::StoreError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the command has failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A library has failed.
    #[error("{0}{hint}", hint = get_hint(.0).unwrap_or_default())]
    Library(crate::Error),
    /// An argument is invalid.
    #[error("{0}")]
    Usage(String),
    /// A run or a check has failed.
    #[error("{0}")]
    Failed(String),
    /// A signal has stopped the work. The message says what is saved, and how to continue.
    #[error("{0}")]
    Interrupted(String),
    /// Standard output has failed.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// A [`Usage`](Self::Usage) error at a `location` such as a flag or a file.
    pub(super) fn usage(location: impl Display, message: impl Display) -> Self {
        Self::Usage(format!("{location}: {message}"))
    }

    pub(super) fn get_exit_status(&self) -> u8 {
        match self {
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => 0,
            Self::Library(error) if error.is_invalid_input() => 2,
            Self::Usage(_) => 2,
            _ => 1,
        }
    }
}

impl<E: Into<crate::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

/// What to append to the message of a library, which knows no flags.
fn get_hint(error: &crate::Error) -> Option<String> {
    use crate::Error::*;
    let hint = match error {
        Search(SearchError::Config(error)) | Store(StoreError::InvalidConfigFile { source: error, .. }) => {
            return get_config_hint(error);
        }
        Search(SearchError::MissingPreference) => "; name its directory with `ambler run --taste`",
        Store(StoreError::RunExists(_)) => ". `ambler resume` continues it",
        Store(StoreError::StudyExists { .. }) => ". Give only --out to continue it, or choose another directory",
        JudgeTimeout { .. } => ", or be given a longer --judge-timeout",
        EvoCraftOccupied { .. } => "; choose another with --evocraft-at",
        #[cfg(feature = "viewer")]
        Viewer(ambler_viewer::ViewerError::Bind { source, .. }) if source.kind() == io::ErrorKind::AddrInUse => {
            "; leave out --port to take a free one"
        }
        #[cfg(feature = "viewer")]
        Viewer(ambler_viewer::ViewerError::UnspecifiedAddress) => ", for --share",
        _ => return None,
    };
    Some(hint.to_owned())
}

fn get_config_hint(error: &ConfigError) -> Option<String> {
    match error {
        ConfigError::AtLine { source, .. } => get_config_hint(source),
        ConfigError::UnknownKey { key, .. } if ["threads", "simd", "out", "preset"].contains(&&**key) => {
            Some(format!("; did you mean the flag --{key}?"))
        }
        _ => None,
    }
}
