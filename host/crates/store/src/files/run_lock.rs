//! One writer at a time for each run directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::DirectoryKind;
use super::lock::LockFile;
use super::names::{self, RUN_LOCK};
use crate::error::{Result, StoreError};

/// A writer that is just exiting releases its lock within this time.
const LOCK_TIMEOUT: Duration = Duration::from_millis(200);

/// Exclusive write access to a run directory, until this is dropped.
pub struct RunLock {
    pub(crate) run_directory: PathBuf,
    _lock_file: LockFile,
}

impl RunLock {
    /// Returns `None` if another writer holds the lock.
    pub fn try_acquire(run_directory: &Path) -> Result<Option<Self>> {
        let path = run_directory.join(RUN_LOCK);
        let lock_file = LockFile::acquire(&path, LOCK_TIMEOUT).map_err(|error| StoreError::io(&path, "lock", error))?;
        Ok(lock_file.map(|_lock_file| Self { run_directory: run_directory.to_owned(), _lock_file }))
    }

    /// The locked directory.
    pub fn directory(&self) -> &Path {
        &self.run_directory
    }

    pub(crate) fn acquire(run_directory: &Path) -> Result<Self> {
        Self::try_acquire(run_directory)?.ok_or_else(|| StoreError::Locked(run_directory.to_owned()))
    }

    /// Creates and locks the directory of a new run. One that holds a run or a study is refused.
    pub fn acquire_unused(run_directory: &Path) -> Result<Self> {
        names::check_not_reserved(run_directory)?;
        Self::check_unused(run_directory)?;
        fs::create_dir_all(run_directory).map_err(|error| {
            StoreError::invalid_input(run_directory.display(), format!("cannot create the directory: {error}"))
        })?;
        let lock = Self::acquire(run_directory)?;
        Self::check_unused(run_directory).map(|()| lock)
    }

    pub(crate) fn check_unused(run_directory: &Path) -> Result<()> {
        match DirectoryKind::detect(run_directory) {
            None => Ok(()),
            Some(DirectoryKind::Study) => Err(StoreError::invalid_input(
                run_directory.display(),
                "a study is here; choose another directory for the run",
            )),
            Some(_) => Err(StoreError::RunExists(run_directory.to_owned())),
        }
    }
}

/// Whether a process is running the run in `run_directory` now.
pub fn is_being_written(run_directory: &Path) -> bool {
    LockFile::is_held(&run_directory.join(RUN_LOCK))
}
