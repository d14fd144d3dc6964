//! A search that is saved to disk as it advances.

mod builder;
mod driver;

pub use builder::RunBuilder;
pub use driver::{Event, Run, run_iteration};
