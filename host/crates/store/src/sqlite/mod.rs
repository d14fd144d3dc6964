//! The SQLite databases of runs and breeding runs.
//!
//! Each save is one short transaction under a rollback journal, which also works on network file systems. So a reader,
//! or a run that was killed, always finds the state after a whole iteration.

pub mod blobs;
mod connection;
mod database;

pub use connection::{AccessError, Database};
pub use database::*;
