//! Measures, also known as behaviour descriptors, which place a solution in the map.
//!
//! To add a built-in measure, write a file that implements [`Measure`] and add a line to `registry.rs`.

mod axis;
mod episode;
mod interface;
mod registry;
mod space;

pub use axis::Axis;
pub use episode::EvaluatedEpisode;
pub use interface::Measure;
pub(crate) use registry::{MeasureInput, list_measures};
pub use space::MeasureSpace;
