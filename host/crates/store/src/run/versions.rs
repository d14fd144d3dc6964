//! The versions that a run was made with.

use std::fmt;
use std::path::Path;

use ambler_kernel::PHYSICS_VERSION;
use ambler_search::SEARCH_VERSION;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Result, StoreError};
use crate::sqlite::FORMAT_VERSION;

/// The versions that a run was made with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    /// Of the layout on disk.
    pub format: u32,
    /// Of the bits of an episode.
    pub physics: u32,
    /// Of the bits of a run, given its settings and the physics.
    pub search: u32,
}

impl Versions {
    /// Those of this build.
    pub const CURRENT: Self = Self { format: FORMAT_VERSION, physics: PHYSICS_VERSION, search: SEARCH_VERSION };

    /// Fails unless this build continues the run in `directory` with the same bits.
    pub fn check_current(self, directory: &Path) -> Result<()> {
        check_version(directory, "physics", self.physics, PHYSICS_VERSION)?;
        check_version(directory, "search", self.search, SEARCH_VERSION)
    }

    /// SQLite does not detect a changed byte inside a value, so the row stores a hash of the versions and the settings.
    pub(super) fn hash_with(self, config: &str) -> String {
        format!("{:016x}", xxh3_64(format!("{} {} {}\n{config}", self.format, self.physics, self.search).as_bytes()))
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "physics {}, search {}, format {}", self.physics, self.search, self.format)
    }
}

pub(crate) fn check_version(directory: &Path, component: &'static str, stored: u32, current: u32) -> Result<()> {
    if stored == current {
        Ok(())
    } else {
        Err(StoreError::VersionMismatch { directory: directory.to_owned(), component, stored, current })
    }
}
