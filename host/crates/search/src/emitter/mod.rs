//! Emitters, which create the new solutions of MAP-Elites.
//!
//! To add a built-in emitter, write a file that implements [`Emitter`] and add a line to `registry.rs`.

mod context;
mod interface;
mod mixture;
mod registry;

pub use context::EmitterContext;
pub(crate) use interface::DynEmitter;
pub use interface::{Emitter, EmitterResult};
pub(crate) use mixture::{EmitterStates, Mixture, WeightedEmitter};
pub(crate) use registry::is_built_in;
