//! The API of a study's page.

use std::path::Path;

use ambler_store::files::is_being_written;
use ambler_store::run::{get_database_path, read_progress};
use ambler_store::study::read_plan;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::cache::ThrottledCache;
use crate::error::Result;
use crate::report::{Report, get_directory_name};

#[derive(Serialize)]
struct RunProgress {
    variant: usize,
    seed: String,
    #[serde(rename = "folder")]
    directory: String,
    /// The number of completed iterations, or `None` if the run has not started or cannot be read.
    done: Option<u64>,
    planned: u64,
    state: &'static str,
}

#[derive(Serialize)]
pub(super) struct StudyProgress {
    name: String,
    variants: Vec<String>,
    runs: Vec<RunProgress>,
}

/// Reads only each run's iteration count, because the page polls this every few seconds.
pub(super) fn read_study_progress(directory: &Path) -> Result<StudyProgress> {
    let plan = read_plan(directory)?;
    let read_row = |(variant, index, name): (usize, u64, String)| {
        let (path, variant_plan) = (directory.join(&name), &plan.variants[variant]);
        let planned =
            variant_plan.build_config(index).map_or(variant_plan.config.iterations, |config| config.iterations);
        let (done, state) = match get_database_path(&path).exists().then(|| read_progress(&path)) {
            None => (None, "waiting"),
            Some(Err(_)) => (None, "failed"),
            Some(Ok(run)) if run.iterations >= planned => (Some(run.iterations), "finished"),
            Some(Ok(run)) => (Some(run.iterations), if is_being_written(&path) { "running" } else { "stopped" }),
        };
        RunProgress {
            variant,
            seed: (variant_plan.config.seed + index).to_string(),
            directory: name,
            done,
            planned,
            state,
        }
    };
    let variants = plan.variants.iter().map(|variant| variant.name.clone()).collect();
    Ok(StudyProgress { name: get_directory_name(directory), variants, runs: plan.list_runs().map(read_row).collect() })
}

#[derive(Clone, Serialize)]
pub(super) struct ReportSections {
    #[serde(rename = "stamp")]
    etag: String,
    html: String,
    /// The directory name of each failed run, with the reason.
    failures: Vec<(String, String)>,
}

/// The report's sections, or `None` if `client_etag` is current. They change when a run finishes or is damaged.
pub(super) fn get_sections(
    directory: &Path,
    cache: &ThrottledCache<ReportSections>,
    client_etag: Option<&str>,
) -> Result<Option<ReportSections>> {
    let runs = read_study_progress(directory)?.runs;
    let describe_run = |run: &RunProgress| {
        let modified = get_database_path(&directory.join(&run.directory)).metadata().and_then(|file| file.modified());
        format!("{} {} {modified:?}/", run.directory, run.planned)
    };
    let ended = runs.iter().filter(|run| ["finished", "failed"].contains(&run.state)).map(describe_run);
    let etag = format!("{:x}", xxh3_64(ended.collect::<String>().as_bytes()));
    let read = || {
        let report = Report::read(directory)?;
        Ok(ReportSections {
            etag: etag.clone(),
            html: report.render_sections().into_string(),
            failures: report.failures,
        })
    };
    let sections = cache.refresh(etag.clone(), runs.iter().any(|run| run.state == "running"), read)?;
    Ok((client_etag != Some(&sections.etag)).then(|| ReportSections::clone(&sections)))
}
