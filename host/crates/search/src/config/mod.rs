//! The settings of a run and of a breeding run. With the versions of the physics and the search, they decide every result.
//!
//! Each setting is declared once, with its description, default and range. Parsing, validation and the commented
//! defaults all come from the JSON Schema of those declarations.

mod algorithms;
mod breeding;
mod dimensions;
mod error;
mod palette;
mod run;
mod schema;
mod settings;
mod task;
pub mod toml;
mod value;
mod world;

pub use algorithms::*;
pub use breeding::*;
pub use dimensions::*;
pub use error::ConfigError;
pub use palette::Palette;
pub use run::*;
pub use settings::Settings;
pub use task::list_task_defaults;
pub use value::Value;
pub use world::WorldSettings;
