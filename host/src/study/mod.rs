//! Running a study: many seeds of several variants, side by side on threads and on the ranks of an MPI job.
//!
//! [`prepare_study`](crate::store::study::prepare_study) creates or extends its plan, and [`run_study`] does its runs.

mod distributed;
mod messages;
mod schedule;
mod worker;

pub use distributed::run_study;
pub use schedule::{Event, Shard, StudyRuntime};
pub use worker::serve_coordinator;
