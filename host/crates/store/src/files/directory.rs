//! Detects the kind and the state of a directory.

use std::path::Path;

use super::names::{BREEDING_DATABASE, RUN_DATABASE, STUDY_PLAN};

/// The kind of data that a directory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectoryKind {
    /// A search.
    Run,
    /// A breeding run.
    Breeding,
    /// A plan, and a directory for each of its runs.
    Study,
}

impl DirectoryKind {
    /// Returns `None` if `directory` holds none of these. A symbolic link counts even if its target is missing.
    pub fn detect(directory: &Path) -> Option<Self> {
        let markers = [(STUDY_PLAN, Self::Study), (BREEDING_DATABASE, Self::Breeding), (RUN_DATABASE, Self::Run)];
        markers.into_iter().find(|(name, _)| directory.join(name).symlink_metadata().is_ok()).map(|(_, kind)| kind)
    }

    /// Whether `directory` holds this kind.
    pub fn is_in(self, directory: &Path) -> bool {
        Self::detect(directory) == Some(self)
    }
}

pub(crate) fn describe_state(is_finished: bool, is_being_written: bool) -> &'static str {
    match (is_finished, is_being_written) {
        (true, _) => "finished",
        (false, true) => "running",
        (false, false) => "stopped",
    }
}
