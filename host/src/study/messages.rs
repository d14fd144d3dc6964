//! The messages between the ranks that share a study.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use ambler_search::SearchStats;
use ambler_search::config::{Config, Settings};
use ambler_store::StoreError;
use ambler_store::files::DirectoryKind;
use ambler_store::study::{StudyRun, read_plan};
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{Result, run};

/// A message from the coordinator.
#[derive(Deserialize, Serialize)]
pub enum Command {
    /// Start this many runs side by side, and join their batches if `is_joined`.
    Start { worker_count: usize, is_joined: bool },
    /// The response to [`Report::Idle`], which is `None` when no run is left.
    Run(Option<Assignment>),
    /// Save the runs, and request no more.
    Stop,
}

/// A message to the coordinator.
#[derive(Deserialize, Serialize)]
pub enum Report {
    /// A thread requests a run.
    Idle,
    Event {
        variant: usize,
        index: u64,
        event: RunEvent,
    },
    /// All threads have exited.
    Done {
        was_stopped: bool,
        failure: Option<String>,
    },
}

#[derive(Deserialize, Serialize)]
pub struct Assignment {
    variant: usize,
    index: u64,
    /// In TOML.
    config: String,
    directory: OsString,
}

impl Assignment {
    pub fn from_run(run: &StudyRun) -> Self {
        // A rank may have another working directory.
        let directory = path::absolute(&run.directory).unwrap_or_else(|_| run.directory.clone()).into();
        Self { variant: run.variant, index: run.index, config: run.config.to_toml(false), directory }
    }

    pub fn into_run(self) -> Result<StudyRun> {
        let Self { variant, index, .. } = self;
        let (directory, mut config) = (PathBuf::from(self.directory), Config::default());
        let study = directory.parent().unwrap_or(&directory);
        if !DirectoryKind::Study.is_in(study) {
            let message = "no study here. Its directory must be on a disk that all ranks share";
            return Err(StoreError::invalid_input(study.display(), message).into());
        }
        config.apply_toml(&self.config)?;
        let terrains = read_plan(study)?.terrains;
        Ok(StudyRun::new(variant, index, config, terrains, directory))
    }
}

/// An [`Event`] without its references.
#[derive(Deserialize, Serialize)]
pub enum RunEvent {
    Iterated(SearchStats),
    Restarted(SearchStats),
    SavingBlocked,
    LastSaveBlocked,
    Finished,
    Locked,
    Failed(String),
}

impl From<Event<'_>> for Report {
    fn from(event: Event) -> Self {
        let (run, event) = match event {
            Event::Run(run, run::Event::Iterated(stats)) => (run, RunEvent::Iterated(*stats)),
            Event::Run(run, run::Event::Restarted(stats)) => (run, RunEvent::Restarted(*stats)),
            Event::Run(run, run::Event::SavingBlocked) => (run, RunEvent::SavingBlocked),
            Event::Run(run, run::Event::LastSaveBlocked) => (run, RunEvent::LastSaveBlocked),
            Event::Finished(run) => (run, RunEvent::Finished),
            Event::Locked(run) => (run, RunEvent::Locked),
            Event::Failed(run, message) => (run, RunEvent::Failed(message.to_owned())),
        };
        Self::Event { variant: run.variant, index: run.index, event }
    }
}

impl RunEvent {
    pub fn to_event<'a>(&'a self, run: &'a StudyRun) -> Event<'a> {
        match self {
            Self::Iterated(stats) => Event::Run(run, run::Event::Iterated(stats)),
            Self::Restarted(stats) => Event::Run(run, run::Event::Restarted(stats)),
            Self::SavingBlocked => Event::Run(run, run::Event::SavingBlocked),
            Self::LastSaveBlocked => Event::Run(run, run::Event::LastSaveBlocked),
            Self::Finished => Event::Finished(run),
            Self::Locked => Event::Locked(run),
            Self::Failed(message) => Event::Failed(run, message),
        }
    }
}
