//! Dividing work among the ranks of an MPI job.
//!
//! Rank 0 is the [`Coordinator`]. The other ranks are [workers](run_worker), which evaluate a part of each batch. They
//! keep no state, so a job resumes with any number of them. A higher layer can take over the workers for a
//! protocol of its own with a [`CoordinatorMessage::Custom`].

mod batch;
mod coordinator;
mod messages;
#[cfg(feature = "mpi")]
pub mod mpi;
mod transport;
mod worker;

pub use coordinator::Coordinator;
pub use messages::{CoordinatorMessage, JobIdentity};
pub use transport::Transport;
pub use worker::run_worker;
