//! The archives that a search fills, and the record of its iterations.

mod archives;
mod grid;
mod history;
mod init;
mod kd_tree;
mod map_statistics;
mod proximity;

pub use archives::Archives;
pub use grid::{AddStatus, Cell, GridArchive, format_cell};
pub use history::{EncoderUpdate, Insertion, Iteration, SearchStats};
pub use init::{ExtensionInfo, InitialSolution, MAX_INITIAL_SOLUTIONS, SearchInit};
pub use map_statistics::MapStatistics;
pub use proximity::ProximityArchive;
