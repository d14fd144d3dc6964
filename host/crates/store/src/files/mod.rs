//! Atomic replacement and locking of files, and the names that runs and studies own.

mod atomic;
mod directory;
pub(crate) mod lock;
pub(crate) mod names;
mod numbered;
mod run_lock;

pub use atomic::{remove_temporary_files, write_atomically};
pub use directory::DirectoryKind;
pub(crate) use directory::describe_state;
pub use names::{check_not_reserved, is_study_run_path};
pub use numbered::create_numbered_directory;
pub use run_lock::{RunLock, is_being_written};
