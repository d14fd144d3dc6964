//! Reading users' input files: settings, cases and terrains.

mod cases;
mod config;
mod courses;
mod initial_population;
mod terrain;
pub(crate) mod text;

pub use cases::{CaseLine, iter_case_lines, read_case};
pub use config::read_config_file;
pub use courses::CourseSet;
pub(crate) use courses::write_courses;
pub use initial_population::InitialPopulation;
pub use terrain::{ColumnChoice, Profile, TerrainTransform};
pub use text::decode_text;
