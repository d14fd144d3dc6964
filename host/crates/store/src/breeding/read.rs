//! Reading a breeding run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ambler_search::PreferenceModel;
use ambler_search::breed::{Artifact, Breeding, Judge, Selection};
use ambler_search::config::{BreedConfig, Kind, Preset, Settings};
use rusqlite::Connection;

use super::extract_program_name;
use super::header::{Header, decode_state, get_database_path};
use super::migration::{migrate, needs_migration};
use crate::error::{Result, StoreError};
use crate::files::DirectoryKind;
use crate::sqlite::{ReadError, blobs, check_integrity, copy_and_migrate, query_rows, read_database};

/// The stored state of an estimator that has failed to learn.
pub(super) const NO_TASTE_STATE: &str = "no taste";

/// Which candidates to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CandidateFilter {
    /// The picked candidates.
    Favourites,
    /// The picked candidates, the first generation with a verdict, and the last generation.
    Overview,
    /// The candidates on the last judged page.
    LastPage,
    /// Every candidate.
    All,
}

/// A judged generation.
#[derive(Clone, Debug)]
pub struct GenerationRow {
    /// The generation's index, from 0.
    pub generation: u64,
    /// The kind of judge.
    pub judge: Judge,
    /// The person's name, or the program's.
    pub name: Option<String>,
    /// The number of candidates that pass the minimum criterion.
    pub passing: u64,
    /// The number of candidates on the page.
    pub shown: u64,
    /// The number of picked candidates.
    pub liked: u64,
    /// The number of species.
    pub species: u64,
    /// Whether this page's labels made the estimator discard the earlier labels.
    pub changed_mind: bool,
    /// The estimator's accuracy on the training labels, after this page.
    pub train_accuracy: Option<f64>,
    /// The estimator's loss on the training labels.
    pub train_loss: Option<f64>,
    /// The estimator's accuracy on held-out labels.
    pub test_accuracy: Option<f64>,
    /// The estimator's loss on held-out labels.
    pub test_loss: Option<f64>,
}

/// A candidate of a judged generation.
#[derive(Clone, Debug)]
pub struct CandidateRow {
    /// The index of the candidate's generation.
    pub generation: u64,
    /// Whether it passes the minimum criterion.
    pub passes: bool,
    /// The probability of being liked, as an active estimator predicted it before any verdict on the generation.
    pub estimate: Option<f64>,
    /// Its position on the page, if it was shown.
    pub position: Option<u64>,
    /// Whether it was picked, if it was shown.
    pub liked: Option<bool>,
    /// The structure or creature.
    pub artifact: Artifact,
}

impl CandidateRow {
    /// A sort key that is greatest for picked candidates, then for those with the highest estimate.
    pub fn sort_key(&self) -> impl Ord + use<> {
        (self.liked == Some(true), self.passes, self.liked.is_none(), self.estimate.map(f64::to_bits))
    }
}

/// The picks on one page.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The name of the person or program that picked.
    pub name: String,
    /// The picks, and the other positions on the page that matter.
    pub selection: Selection,
}

/// A person's tick on a card, which is stored before its page is submitted.
#[derive(Clone, Debug)]
pub struct Tick {
    /// The person's name, which may be empty.
    pub name: String,
    /// The candidate, as a pick with no position.
    pub candidate: CandidateRow,
}

/// A breeding run as it was last saved.
#[derive(Clone, Debug)]
pub struct StoredBreeding {
    /// The settings and versions.
    pub header: Header,
    /// The digest of the saved generations.
    pub digest: String,
    /// The estimator's state: `learning`, `active` or `no taste`.
    pub estimator: String,
    /// The saved generations, in order.
    pub generations: Vec<GenerationRow>,
    /// The verdicts by generation index. The generation of the last verdict may not be saved yet.
    pub verdicts: BTreeMap<u64, Verdict>,
    /// The candidates that match the [`CandidateFilter`], in order.
    pub candidates: Vec<CandidateRow>,
    /// Every tick, in the order in which they were made.
    pub ticks: Vec<Tick>,
}

impl StoredBreeding {
    /// The last generation's candidates.
    pub fn population(&self) -> impl Iterator<Item = &CandidateRow> {
        self.candidates.iter().filter(|row| row.generation + 1 == self.generations.len() as u64)
    }

    /// Returns up to `count` distinct artifacts of `generation` that pass the criterion, [best](CandidateRow::sort_key)
    /// first. A shape that is within `structure.least_difference` of a better one comes after all that are not.
    pub fn select_best(&self, generation: u64, count: usize) -> Vec<&Artifact> {
        let mut seen = BTreeSet::new();
        let is_eligible =
            |row: &&CandidateRow| row.generation == generation && row.passes && seen.insert(row.artifact.id());
        let mut rows: Vec<_> = self.candidates.iter().filter(is_eligible).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.sort_key()));
        let (config, mut shapes) = (&self.header.config, Vec::new());
        let (mut artifacts, similar): (Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| &row.artifact).partition(|artifact| {
                let shape = artifact.compute_shape(config);
                let is_distinct = shapes.len() < count && !shape.is_near_any(&shapes, config.structure.min_difference);
                shapes.extend(is_distinct.then_some(shape));
                is_distinct
            });
        artifacts.extend(similar);
        artifacts.truncate(count);
        artifacts
    }

    /// Each artifact that was ever picked, the latest first. They are followed by those whose tick did not become a
    /// pick, because it came late or its page was undone. Ticks on the page that awaits picks are left out.
    pub fn favourites(&self) -> impl Iterator<Item = &CandidateRow> {
        let (mut seen, ticked) = (BTreeSet::new(), self.ticks.iter().map(|tick| &tick.candidate));
        let rows = ticked.filter(|row| row.generation != self.generations.len() as u64).chain(&self.candidates);
        rows.rev().filter(move |row| row.liked == Some(true) && seen.insert(row.artifact.id()))
    }

    /// Reads the state before the first generation.
    pub fn read_initial_state(&self) -> Result<Breeding> {
        self.query_state("SELECT first_state FROM run")
    }

    /// Whether the estimator has found no consistent taste in the picks.
    pub fn has_failed_to_learn(&self) -> bool {
        self.estimator == NO_TASTE_STATE
    }

    /// Reads the learned preference model. Fails unless the run breeds creatures and its estimator is active.
    pub fn read_preference_model(&self) -> Result<PreferenceModel> {
        let message = match self.header.kind {
            Kind::Creatures => "its estimator is not active, so it has no taste yet; resume it, and judge more pages",
            Kind::Structures => "expected a breeding run of creatures, found one of structures",
        };
        self.query_state(LATEST_STATE_QUERY)?
            .to_preference_model()
            .ok_or_else(|| StoreError::invalid_input(self.header.directory.display(), message))
    }

    fn query_state(&self, query: &str) -> Result<Breeding> {
        self.header.check_versions()?;
        read_database(&get_database_path(&self.header.directory), |connection| read_state(&connection, query))
    }
}

pub(super) const LATEST_STATE_QUERY: &str = "SELECT state FROM states ORDER BY generation DESC LIMIT 1";

pub(super) fn read_state(connection: &Connection, query: &str) -> Result<Breeding, ReadError> {
    decode_state(&connection.query_one(query, [], |row| row.get::<_, Vec<u8>>(0))?)
}

fn parse_name<T: std::str::FromStr>(name: String) -> Result<T, ReadError> {
    name.parse().map_err(|_| ReadError::unreadable(format_args!("the name {name:?}")))
}

/// Reads the breeding run in `directory`, which may still be running.
pub fn read_breeding(directory: &Path, filter: CandidateFilter) -> Result<StoredBreeding> {
    if !DirectoryKind::Breeding.is_in(directory) {
        return Err(StoreError::invalid_input(directory.display(), "expected the directory of a breeding run"));
    }
    read_database(&get_database_path(directory), |snapshot| {
        if filter != CandidateFilter::Favourites {
            check_integrity(&snapshot)?;
        }
        let migrated = needs_migration(&snapshot)?.then(|| copy_and_migrate(&snapshot, migrate)).transpose()?;
        let connection = migrated.as_ref().unwrap_or(&snapshot);
        let query =
            "SELECT kind, physics_version, breeding_version, config, config_hash, digest, round, estimator FROM run";
        let (kind, physics, breeding, toml, hash, digest, round, estimator): (_, _, _, String, String, _, _, _) =
            connection.query_one(query, [], |row| row.try_into())?;
        let kind = parse_name(kind)?;
        let query =
            "SELECT iif(by_program, name, NULL) AS name, by_program FROM verdicts ORDER BY generation DESC LIMIT 1";
        let program = query_rows(connection, query, read_judge_name)?.pop().flatten();
        let mut header = Header {
            directory: directory.to_owned(),
            kind,
            versions: [physics, breeding],
            config: BreedConfig::new(Preset::Paper, kind),
            round,
            program,
        };
        if header.compute_hash(&toml) != hash {
            return Err(ReadError::Damaged("its settings or versions have changed since they were written".into()));
        }
        header.config.apply_toml(&toml).map_err(|error| ReadError::Damaged(format!("its settings, {error}")))?;

        let verdicts = query_rows(connection, "SELECT * FROM verdicts", |row| {
            let [picks, unseen] = ["picks", "unseen"].map(|column| {
                serde_json::from_str(&row.get::<_, String>(column)?)
                    .map_err(|error| ReadError::Damaged(error.to_string()))
            });
            let selection = Selection { picks: picks?, unseen: unseen?, focus: row.get("focus")? };
            Ok((row.get("generation")?, Verdict { name: read_judge_name(row)?.unwrap_or_default(), selection }))
        })?;
        let (generations, candidates) = (read_generations(connection)?, read_candidates(connection, filter)?);
        Ok(StoredBreeding {
            header,
            digest,
            estimator,
            generations,
            verdicts: BTreeMap::from_iter(verdicts),
            candidates,
            ticks: read_ticks(connection)?,
        })
    })
}

/// A run of format 1 may hold a program's whole command, with any secrets in it.
fn read_judge_name(row: &rusqlite::Row) -> Result<Option<String>, ReadError> {
    let (name, is_program): (Option<String>, Option<bool>) = (row.get("name")?, row.get("by_program")?);
    Ok(if is_program == Some(true) { name.as_deref().map(extract_program_name) } else { name })
}

fn read_generations(connection: &Connection) -> Result<Vec<GenerationRow>, ReadError> {
    let query = "SELECT generations.*, iif(by_program, 'program', judge) AS who, name, by_program, sum(passes) AS passing, count(position) AS shown, ifnull(sum(liked), 0) AS liked
        FROM generations LEFT JOIN verdicts USING (generation) JOIN candidates USING (generation) GROUP BY generation ORDER BY generation";
    query_rows(connection, query, |row| {
        Ok(GenerationRow {
            generation: row.get("generation")?,
            judge: parse_name(row.get("who")?)?,
            name: read_judge_name(row)?,
            passing: row.get("passing")?,
            shown: row.get("shown")?,
            liked: row.get("liked")?,
            species: row.get("species")?,
            changed_mind: row.get("changed_mind")?,
            train_accuracy: row.get("train_accuracy")?,
            train_loss: row.get("train_loss")?,
            test_accuracy: row.get("test_accuracy")?,
            test_loss: row.get("test_loss")?,
        })
    })
}

fn read_candidates(connection: &Connection, filter: CandidateFilter) -> Result<Vec<CandidateRow>, ReadError> {
    let condition = match filter {
        CandidateFilter::Favourites => "liked",
        CandidateFilter::Overview => {
            "liked OR generation IN (SELECT min(generation) FROM verdicts UNION SELECT max(generation) FROM generations)"
        }
        CandidateFilter::LastPage => "position IS NOT NULL AND generation = (SELECT max(generation) FROM verdicts)",
        CandidateFilter::All => "1",
    };
    let query = format!(
        "SELECT generation, passes, estimate, position, liked, id, artifacts.artifact
         FROM candidates LEFT JOIN artifacts ON id = candidates.artifact WHERE {condition} ORDER BY generation, place"
    );
    query_rows(connection, &query, read_candidate)
}

fn read_ticks(connection: &Connection) -> Result<Vec<Tick>, ReadError> {
    let query = "SELECT generation, 1, NULL, NULL, 1, id, artifacts.artifact, name
        FROM ticks LEFT JOIN artifacts ON id = ticks.artifact ORDER BY ticks.rowid";
    query_rows(connection, query, |row| Ok(Tick { name: row.get("name")?, candidate: read_candidate(row)? }))
}

fn read_candidate(row: &rusqlite::Row) -> Result<CandidateRow, ReadError> {
    let (generation, passes, estimate, position, liked, id, blob): (_, _, _, _, _, i64, Vec<u8>) = row.try_into()?;
    let artifact = blobs::unwrap(&blob).and_then(|bytes| postcard::from_bytes::<Artifact>(bytes).ok());
    let artifact = artifact
        .filter(|artifact| artifact.id() == id.cast_unsigned())
        .ok_or_else(|| ReadError::unreadable(format_args!("artifact {id}")))?;
    Ok(CandidateRow { generation, passes, estimate, position, liked, artifact })
}
