//! Runs, studies and breeding runs as plain text.

mod breeding;
mod run;
mod study;
mod table;

pub use breeding::{NO_TASTE, format_breeding_summary};
pub use run::{draw_map, format_run_summary};
pub use study::format_study_summary;
pub use table::{TextTable, format_count};
#[cfg(feature = "graphics")]
pub(crate) use {
    breeding::list_breeding_fields,
    run::list_run_fields,
    study::{build_study_tables, describe_metrics, describe_progress},
    table::format_number,
};

/// A `fitness`, which is a distance in course units, with the same distance in metres.
pub fn format_distance(fitness: f64) -> String {
    format!("{fitness:.1} ({:.1} m)", fitness * f64::from(ambler_kernel::physics::Ground::SPACING))
}
