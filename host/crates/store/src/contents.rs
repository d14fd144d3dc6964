//! The status and the tables of any directory: a run, a study or a breeding run.

use std::io::{self, Write};
use std::path::Path;

use ambler_search::MapStatistics;
use serde_json::{Value, json};

use crate::breeding::{BreedingStats, CandidateFilter, StoredBreeding, read_breeding};
use crate::error::{Result, StoreError};
use crate::files::{DirectoryKind, describe_state, is_being_written};
use crate::run::{StoredRun, Versions, read_map, read_run};
use crate::study::{RunState, StudyStatus, Summary, read_plan};
use crate::tables::{TableFormat, TableName, export_breeding, export_run, export_study};

/// The contents of a run, study or breeding directory.
pub enum Contents {
    /// A search.
    Run(Box<StoredRun>),
    /// A study of many searches.
    Study(StudyStatus),
    /// A breeding run.
    Breeding(Box<StoredBreeding>),
}

impl Contents {
    /// Reads and checks `directory`, but of a run [only the map](read_map). Also returns its state: `finished`, `running` or `stopped`.
    pub fn read(directory: &Path) -> Result<(Self, &'static str)> {
        // The lock is tested first, so that a run which finishes meanwhile is not reported as stopped.
        let is_locked = is_being_written(directory);
        let contents = Self::read_for(directory, None)?;
        let state = match &contents {
            Self::Run(run) => run.describe_state(is_locked),
            Self::Study(status) => describe_state(
                status.count_finished() == status.runs.len(),
                status.runs.iter().any(|run| matches!(run.state, RunState::Running(_))),
            ),
            Self::Breeding(run) => {
                describe_state(run.generations.len() as u64 >= run.header.config.generations, is_locked)
            }
        };
        Ok((contents, state))
    }

    /// Reads as much as the `table` needs.
    fn read_for(directory: &Path, table: Option<TableName>) -> Result<Self> {
        use TableName::{Candidates, Elites, Labels};
        let filter =
            if matches!(table, Some(Labels | Candidates)) { CandidateFilter::All } else { CandidateFilter::Overview };
        Ok(match DirectoryKind::detect(directory) {
            Some(DirectoryKind::Study) => Self::Study(StudyStatus::scan(directory, read_plan(directory)?)?),
            Some(DirectoryKind::Breeding) => Self::Breeding(read_breeding(directory, filter)?.into()),
            _ if matches!(table, None | Some(Elites)) => Self::Run(read_map(directory)?.into()),
            Some(DirectoryKind::Run) | None => Self::Run(read_run(directory)?.into()),
        })
    }

    /// The status as one JSON object, with this `state`.
    pub fn to_status_json(&self, state: &str) -> Value {
        let parts = match self {
            Self::Run(run) => {
                let Versions { format, physics, search } = run.versions;
                let details = json!({
                    "digest": run.digest, "planned_iterations": run.config.iterations, "seed": run.config.seed,
                    "format_version": format, "physics_version": physics, "search_version": search,
                });
                vec![json!(run.archives().stats()), json!(MapStatistics::from_map(&run.archives().map)), details]
            }
            Self::Study(status) => {
                let failed = status.runs.iter().filter(|run| matches!(run.state, RunState::Failed(_))).count();
                vec![
                    json!({"runs": status.runs.len(), "finished": status.count_finished(), "failed": failed}),
                    json!(Summary::compute(status)),
                ]
            }
            Self::Breeding(run) => vec![json!(BreedingStats::from_run(run))],
        };
        [json!({"state": state})].iter().chain(&parts).filter_map(Value::as_object).flat_map(Clone::clone).collect()
    }
}

/// One table of a directory, read and ready to be written.
pub struct TableExport {
    /// The directory's contents.
    pub contents: Contents,
    /// The table.
    pub name: TableName,
}

impl TableExport {
    /// Without a `name`, the table is a run's elites, a study's summary or a breeding run's population.
    pub fn read(directory: &Path, name: Option<TableName>) -> Result<Self> {
        use TableName::*;
        let contents = Contents::read_for(directory, name)?;
        let name = name.unwrap_or(match contents {
            Contents::Run(_) => Elites,
            Contents::Study(_) => Summary,
            Contents::Breeding(_) => Population,
        });
        let message = match (&contents, name) {
            (Contents::Breeding(_), Population | Favourites | Labels | Candidates | History)
            | (Contents::Study(_), Summary | Tests | Runs)
            | (Contents::Run(_), Elites | Reference | Found | Solved | Insertions | History | Trainings) => {
                return Ok(Self { contents, name });
            }
            (Contents::Breeding(_), _) => {
                "a breeding run has the tables population, favourites, labels, candidates and history"
            }
            (_, Population | Favourites | Labels | Candidates) => "expected the directory of a breeding run",
            (Contents::Run(_), _) => "this is a run, and only a study has that table",
            (Contents::Study(_), _) => "this is a study; name one of the runs in it",
        };
        Err(StoreError::invalid_input(directory.display(), message))
    }

    /// Writes the table in `format`. Every number parses back to the same value.
    pub fn write(&self, format: TableFormat, output: &mut dyn Write) -> io::Result<()> {
        match &self.contents {
            Contents::Run(run) => export_run(run, self.name, format, output),
            Contents::Study(status) => export_study(status, self.name, format, output),
            Contents::Breeding(run) => export_breeding(run, self.name, format, output),
        }
    }
}
