//! The names of the files that runs, breeding runs and studies own.

use std::path::Path;

use crate::error::{Result, StoreError};

pub const RUN_DATABASE: &str = "run.sqlite";
pub const BREEDING_DATABASE: &str = "breeding.sqlite";
pub const RUN_LOCK: &str = "run.lock";
pub const STUDY_PLAN: &str = "ambler-study.toml";
pub const STUDY_TERRAINS: &str = "ambler-terrains.jsonl";
pub const STUDY_LOCK: &str = "study.lock";

/// In the name of a study's run directory, this separates the variant from the seed.
pub const SEED_SEPARATOR: &str = "-seed-";

/// Refuses a `path` if any of its components is one of the file names above, or a journal of one of those databases.
/// That holds in every directory, because these names are what identifies a directory as a run or a study.
pub fn check_not_reserved(path: &Path) -> Result<()> {
    path.ancestors().try_for_each(check_file_name)
}

fn check_file_name(path: &Path) -> Result<()> {
    // Some file systems ignore the letter case.
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = ["-journal", "-wal", "-shm"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    if [RUN_DATABASE, BREEDING_DATABASE, RUN_LOCK, STUDY_PLAN, STUDY_TERRAINS, STUDY_LOCK].contains(&name) {
        let message =
            "a run or a study owns the file of this name, which an output must not replace; choose another name";
        return Err(StoreError::invalid_input(path.display(), message));
    }
    Ok(())
}

/// Whether `path` is where a study keeps one of its runs, or would if it had more seeds or variants.
pub fn is_study_run_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.rsplit_once(SEED_SEPARATOR).is_some_and(|(_, seed)| seed.parse::<u64>().is_ok())
        && path.with_file_name(STUDY_PLAN).exists()
}
