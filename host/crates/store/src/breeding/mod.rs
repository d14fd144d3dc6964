//! A breeding run on disk: a directory with one SQLite database, whose layout `schema.sql` defines.

mod header;
mod migration;
mod program_name;
mod read;
mod session;
mod stats;
mod write;

pub use header::Header;
pub use program_name::extract_program_name;
pub use read::{CandidateFilter, CandidateRow, GenerationRow, StoredBreeding, Tick, Verdict, read_breeding};
pub use session::Session;
pub use stats::BreedingStats;
