//! The errors of settings.

/// Why settings are rejected.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ConfigError {
    #[error("unknown key `{}`{}", key.escape_debug(), suggestion.as_ref().map_or_default(|known| format!("; did you mean `{known}`?")))]
    UnknownKey { key: String, suggestion: Option<String> },
    #[error("{key}: {message}")]
    InvalidValue { key: String, message: String },
    #[error("{0}")]
    Syntax(String),
    #[error("line {line}: {source}")]
    AtLine { line: usize, source: Box<Self> },
}

impl ConfigError {
    /// An [`InvalidValue`](Self::InvalidValue).
    pub fn invalid_value(key: &str, message: impl ToString) -> Self {
        Self::InvalidValue { key: key.to_owned(), message: message.to_string() }
    }
}
