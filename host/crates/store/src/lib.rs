//! Everything that Ambler reads from or writes to disk: runs, studies, breeding runs, their tables, and users' input files.

pub mod breeding;
mod contents;
mod error;
pub mod files;
pub mod input;
pub mod run;
mod sqlite;
pub mod study;
pub mod tables;

pub use contents::{Contents, TableExport};
pub use error::StoreError;
pub use sqlite::FORMAT_VERSION;
