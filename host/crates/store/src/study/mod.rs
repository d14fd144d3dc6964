//! Many seeds of several variants of the settings, and the statistics that compare them.
//!
//! A study's directory holds its [`Plan`] and an ordinary run directory for each variant and seed. It has no other
//! state, so any number of processes can work on it, and it continues from wherever it was stopped.

mod directory;
mod distribution;
mod metrics;
mod plan;
mod status;
mod summary;

pub use directory::{prepare_study, read_plan};
pub use distribution::ParameterDistribution;
pub use metrics::{METRICS, Metric};
pub use plan::{Plan, StudyRequest, Variant, to_file_name};
pub use status::{RunResults, RunState, StudyRun, StudyStatus};
pub use summary::{FiveNumberSummary, OmittedTest, Summary, Test};
