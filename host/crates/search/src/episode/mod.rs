//! The input of an episode, and the JSON form of its input and its outcome.

mod courses;
mod creature;
mod json;
mod spec;

pub use ambler_kernel::episode::{Outcome, World};
pub use courses::generate_courses;
pub use creature::{CreatureDef, CreatureJson, CreatureSpec};
pub use json::{CaseError, OutcomeJson, heights_to_f64, parse_case, parse_creature, terrain_from_f64, to_case_json};
pub use spec::{Course, EpisodeSpec};
