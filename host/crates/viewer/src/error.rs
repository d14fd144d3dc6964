//! The errors of the server.

use std::io;
use std::net::SocketAddr;

use ambler_store::StoreError;

pub type Result<T, E = ViewerError> = std::result::Result<T, E>;

/// Why the server cannot start, or cannot answer a request.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ViewerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("expected an address at which other machines can reach this one, such as 192.168.1.20")]
    UnspecifiedAddress,
    #[error("{address}: cannot listen here: {source}")]
    Bind { address: SocketAddr, source: io::Error },
    #[error("{0}")]
    BadRequest(String),
    #[error("cannot serve: {0}")]
    Io(#[from] io::Error),
}

impl ViewerError {
    /// Whether invalid input caused the error, as opposed to a system failure.
    pub fn is_invalid_input(&self) -> bool {
        if let Self::Store(error) = self { error.is_invalid_input() } else { !matches!(self, Self::Io(_)) }
    }
}
