//! A search in progress: its state, and the ask-and-tell interface that advances it.

mod batch;
mod driver;
mod encoder_training;
mod extensions;
mod fixed_terrains;
mod scoring;
mod state;

pub use batch::Batch;
pub use driver::Search;
pub use encoder_training::generate_bootstrap_terrains;
pub use extensions::Extensions;
pub use fixed_terrains::check_fixed_terrains;
pub use state::{SearchState, Snapshot};
