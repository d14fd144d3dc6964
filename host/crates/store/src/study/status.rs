//! The status of each run of a study.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ambler_search::config::{Config, Settings};
use ambler_search::episode::Course;
use ambler_search::{ExtensionInfo, MapStatistics, SearchStats};
use rayon::prelude::*;

use super::Plan;
use super::plan::have_same_heights;
use crate::error::{Result, StoreError};
use crate::files::is_being_written;
use crate::run::{StoredRun, Versions, get_database_path, read_run};

/// The results of a finished run. A run that was extended separately is reported as of the planned iteration count.
#[derive(Clone, Debug)]
pub struct RunResults {
    /// The search metrics after the planned iterations.
    pub stats: SearchStats,
    /// The statistics of the map after the planned iterations.
    pub statistics: MapStatistics,
    /// Whether its terrains are fixed, so that the metrics of terrains do not apply.
    pub has_fixed_terrains: bool,
    /// Whether it [reports its objective](Config::reports_objective) in place of the fitness.
    pub reports_objective: bool,
    /// The number of cells of the reference map.
    pub reference_cells: u64,
    /// The difficulty of each solved terrain.
    pub difficulties: Vec<i32>,
    /// The run's digest, or `None` for an extended run, whose earlier digest cannot be recovered.
    pub digest: Option<String>,
}

/// The state of a study's run.
#[derive(Clone, Debug)]
pub enum RunState {
    /// The run has this many iterations, and no process is running it.
    Waiting(u64),
    /// The run has this many iterations, and a process is running it.
    Running(u64),
    /// The run has all its planned iterations.
    Finished(RunResults),
    /// The run cannot be used, with this error message.
    Failed(String),
}

impl RunState {
    /// The state's name in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Waiting(_) => "waiting",
            Self::Running(_) => "running",
            Self::Finished(_) => "finished",
            Self::Failed(_) => "failed",
        }
    }
}

/// One run of a study.
#[derive(Clone, Debug)]
pub struct StudyRun {
    /// The index of the run's variant in the plan.
    pub variant: usize,
    /// The run's index within its variant.
    pub index: u64,
    /// The run's settings, including the sampled values.
    pub config: Config,
    /// The study's fixed terrains.
    pub terrains: Arc<[Course]>,
    /// The run's directory.
    pub directory: PathBuf,
    /// The versions that created the run, if it has been started.
    pub versions: Option<Versions>,
    /// The extensions that it was started with, if it has been started.
    pub extensions: Option<Vec<ExtensionInfo>>,
    /// The run's state.
    pub state: RunState,
}

impl StudyRun {
    /// A run as it is planned, before its directory has been read.
    pub fn new(variant: usize, index: u64, config: Config, terrains: Arc<[Course]>, directory: PathBuf) -> Self {
        Self {
            variant,
            index,
            config,
            terrains,
            directory,
            versions: None,
            extensions: None,
            state: RunState::Waiting(0),
        }
    }

    /// The run's results, if it is finished.
    pub fn results(&self) -> Option<&RunResults> {
        if let RunState::Finished(results) = &self.state { Some(results) } else { None }
    }

    /// Fails if the `stored` run differs from the planned one in its terrains, or in any setting but `iterations`.
    pub fn check_stored(&self, stored: &StoredRun) -> Result<()> {
        if !have_same_heights(&stored.archives().init.terrains, &self.terrains) {
            let message = "this run's fixed terrains are not the study's; move it out of the study's directory";
            return Err(StoreError::invalid_input(self.directory.display(), message));
        }
        let mut values = stored.config.list_values().into_iter().zip(self.config.list_values());
        match values.find(|(found, planned)| found != planned && found.0 != "iterations") {
            Some(((key, found), (_, planned))) => {
                let message = format!(
                    "this run has {key} = {found}, and the study {planned}; move it out of the study's directory"
                );
                Err(StoreError::invalid_input(self.directory.display(), message))
            }
            None => Ok(()),
        }
    }

    fn load_state(&mut self) -> Result<Option<StoredRun>> {
        if !get_database_path(&self.directory).exists() {
            return Ok(None);
        }
        let (is_running, run) = (is_being_written(&self.directory), read_run(&self.directory)?);
        self.check_stored(&run)?;
        let (completed, planned) = (run.archives().stats().iterations, self.config.iterations);
        (self.versions, self.extensions) = (Some(run.versions), Some(run.archives().init.extensions.clone()));
        self.state = match run.history.get(planned as usize - 1) {
            Some(last) => {
                let solved = run.archives().solved.solutions().iter().take(last.stats.solved as usize);
                RunState::Finished(RunResults {
                    stats: last.stats,
                    statistics: MapStatistics::from_map(&run.rebuild_map(planned)),
                    has_fixed_terrains: !self.terrains.is_empty(),
                    reports_objective: run.config.reports_objective(),
                    reference_cells: run.config.records.reference_bins.pow(2),
                    difficulties: solved.map(|solution| solution.ground.compute_difficulty()).collect(),
                    digest: (completed == planned).then(|| run.digest.clone()),
                })
            }
            None if is_running => RunState::Running(completed),
            None => RunState::Waiting(completed),
        };
        Ok(Some(run))
    }
}

/// A snapshot of a study and all its runs.
#[derive(Clone, Debug)]
pub struct StudyStatus {
    /// The study's directory.
    pub directory: PathBuf,
    /// The study's plan.
    pub plan: Plan,
    /// The runs, ordered by variant and then by seed.
    pub runs: Vec<StudyRun>,
}

impl StudyStatus {
    /// Reads and checks every run of `plan` in `directory`.
    pub fn scan(directory: &Path, plan: Plan) -> Result<Self> {
        Self::scan_with(directory, plan, |_, _| {})
    }

    /// Like [`StudyStatus::scan`], and calls `visit` on several threads with each run that has been started.
    pub fn scan_with(directory: &Path, plan: Plan, visit: impl Fn(&StudyRun, StoredRun) + Sync) -> Result<Self> {
        let load_run = |(variant, index, name): (usize, u64, String)| {
            let config = plan.variants[variant]
                .build_config(index)
                .map_err(|error| StoreError::invalid_input(directory.display(), error))?;
            let mut run = StudyRun::new(variant, index, config, plan.terrains.clone(), directory.join(name));
            match run.load_state() {
                Ok(stored) => stored.into_iter().for_each(|stored| visit(&run, stored)),
                Err(error) => run.state = RunState::Failed(error.to_string()),
            }
            Ok(run)
        };
        let runs = plan.list_runs().collect::<Vec<_>>().into_par_iter().map(load_run).collect::<Result<_>>()?;
        Ok(Self { directory: directory.to_owned(), plan, runs })
    }

    /// The runs of one variant.
    pub fn get_variant_runs(&self, variant: usize) -> &[StudyRun] {
        &self.runs[variant * self.plan.run_count as usize..][..self.plan.run_count as usize]
    }

    /// The error of each run that cannot be used.
    pub fn list_failures(&self) -> Vec<String> {
        let get_error =
            |run: &StudyRun| if let RunState::Failed(error) = &run.state { Some(error.clone()) } else { None };
        self.runs.iter().filter_map(get_error).collect()
    }

    /// The number of finished runs.
    pub fn count_finished(&self) -> usize {
        self.runs.iter().filter_map(StudyRun::results).count()
    }
}
