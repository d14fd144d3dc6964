//! A run on disk: a directory with one SQLite database, whose layout the `format-*.sql` files define.

mod checkpoint_writer;
mod init;
mod migration;
mod read;
mod records;
mod solutions;
mod stored;
mod versions;
mod write;

pub use checkpoint_writer::CheckpointWriter;
pub use read::{RunProgress, get_database_path, read_map, read_progress, read_run};
pub use stored::StoredRun;
pub use versions::Versions;
pub(crate) use versions::check_version;
pub use write::RunWriter;
