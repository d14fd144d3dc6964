//! A study's plan on disk.

use std::fs;
use std::path::Path;
use std::time::Duration;

use ambler_search::config::Preset;

use super::{Plan, StudyRequest};
use crate::error::{Result, StoreError};
use crate::files::lock::LockFile;
use crate::files::names::{STUDY_LOCK, STUDY_PLAN, STUDY_TERRAINS};
use crate::files::{DirectoryKind, check_not_reserved, write_atomically};
use crate::input::write_courses;

/// How long a process waits for all the others of a job array to read or change the plan.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3600);

const HEADER_COMMENT: &str =
    "# The plan of this study, as `ambler study` wrote it. Give it to --config to repeat the study.\n";

/// The plan of the study in `directory`.
pub fn read_plan(directory: &Path) -> Result<Plan> {
    // A setting added after the file was written gets its paper value, which leaves the search unchanged.
    Plan::read(&StudyRequest {
        file: Some(directory.join(STUDY_PLAN)),
        preset: Some(Preset::Paper),
        ..Default::default()
    })
}

/// Starts a study in `directory`, or extends the one that is there by seeds, iterations or variants.
pub fn prepare_study(directory: &Path, request: &StudyRequest) -> Result<Plan> {
    if DirectoryKind::detect(directory).is_some_and(|kind| kind != DirectoryKind::Study) {
        let message = "a run is here; choose another directory for the study";
        return Err(StoreError::invalid_input(directory.display(), message));
    }
    let build_plan = |stored: Option<&Plan>| -> Result<Plan> {
        let mut plan = match (stored, &request.file, request.preset) {
            (Some(stored), None, None) => stored.clone(),
            _ => Plan::read(request)?,
        };
        plan.apply_request(request).and_then(|()| plan.check_distinct(stored))?;
        Ok(plan)
    };
    // Validate first, so that an invalid request creates no directory.
    if !DirectoryKind::Study.is_in(directory) {
        check_not_reserved(directory)?;
        build_plan(None)?;
    }

    // All shards of a job array may run this concurrently.
    let to_error = |error| StoreError::invalid_input(directory.display(), format!("cannot keep a study here: {error}"));
    let lock =
        fs::create_dir_all(directory).and_then(|()| LockFile::acquire(&directory.join(STUDY_LOCK), LOCK_TIMEOUT));
    let _lock = lock.and_then(|lock| lock.ok_or(std::io::ErrorKind::TimedOut.into())).map_err(to_error)?;
    let stored = DirectoryKind::Study.is_in(directory).then(|| read_plan(directory)).transpose()?;
    let plan = build_plan(stored.as_ref())?;
    if let Some(Err(difference)) = stored.as_ref().map(|stored| plan.check_extends(stored)) {
        return Err(StoreError::StudyExists { directory: directory.to_owned(), difference });
    }
    if stored.is_none() && !plan.terrains.is_empty() {
        write_atomically(&directory.join(STUDY_TERRAINS), |file| write_courses(&plan.terrains, file))
            .map_err(to_error)?;
    }
    if stored.map(|stored| stored.to_toml()) != Some(plan.to_toml()) {
        write_atomically(&directory.join(STUDY_PLAN), |file| write!(file, "{HEADER_COMMENT}{}", plan.to_toml()))
            .map_err(to_error)?;
    }
    Ok(plan)
}
