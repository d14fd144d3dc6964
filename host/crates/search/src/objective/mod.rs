//! Objectives, by which the solutions of a cell compete.
//!
//! To add a built-in objective, write a function of an episode's outcome and add a line to `registry.rs`.

mod interface;
mod preference;
mod registry;

pub use interface::Objective;
pub use preference::apply_preference;
pub(crate) use preference::compute_built_in_objective;
pub use registry::{compute_objective, describe_objective};
