//! The errors of a search.

use crate::config::ConfigError;

/// The error of a measure or an objective.
pub type ComponentError = Box<dyn std::error::Error + Send + Sync>;

/// Why a search cannot start or continue. A search that returns one is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum SearchError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("map: the measure `liking` needs the learned taste of a breeding run")]
    MissingPreference,
    #[error("emitters: expected a weight above 0 for at least one")]
    NoEmitter,
    #[error("extension {name:?}: expected {expected}")]
    InvalidExtension { name: String, expected: &'static str },
    #[error(
        "this search was started with {expected}, and continues only in a program that supplies the same; found {found}"
    )]
    ExtensionMismatch { expected: String, found: String },
    #[error("{0} is \"custom\", so this search runs only in a program that supplies it")]
    MissingExtension(&'static str),
    #[error("terrains: {0}")]
    FixedTerrains(String),
    #[error("the batch belongs to another search, or to an earlier iteration")]
    StaleBatch,
    #[error("{name}: expected {expected} values, one for each episode, found {found}")]
    CountMismatch { name: String, expected: usize, found: usize },
    #[error("{name}: {source}")]
    Component { name: String, source: ComponentError },
}
