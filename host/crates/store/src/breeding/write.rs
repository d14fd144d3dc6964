//! Creating and updating a breeding run's database. Each update is one transaction.

use std::path::Path;

use ambler_kernel::PHYSICS_VERSION;
use ambler_search::breed::{Artifact, BREEDING_VERSION, Breeding, Generation, Selection};
use ambler_search::config::{BreedConfig, Kind, Settings};
use rusqlite::{Transaction, params};

use super::header::{Header, encode_state, get_database_path};
use super::migration::{MIGRATION, migrate, needs_migration};
use super::read::{CandidateFilter, LATEST_STATE_QUERY, NO_TASTE_STATE, read_breeding, read_state};
use crate::error::{Result, StoreError};
use crate::files::RunLock;
use crate::sqlite::{self, Database, READ_TIMEOUT, blobs, read_database};

/// The number of most recent pages that can be undone.
const MAX_UNDO_DEPTH: u64 = 10;
const UNDO_QUERY: &str =
    "SELECT state FROM states WHERE has_page AND generation = (SELECT max(generation) FROM verdicts)";

/// Holds the run lock and the database connection.
pub struct BreedingWriter {
    database: Database,
    header: Header,
    _lock: RunLock,
}

impl BreedingWriter {
    pub fn create(directory: &Path, kind: Kind, config: BreedConfig, breeding: &Breeding) -> Result<Self> {
        let header = Header {
            directory: directory.to_owned(),
            kind,
            versions: [PHYSICS_VERSION, BREEDING_VERSION],
            config,
            round: 0,
            program: None,
        };
        let lock = RunLock::acquire_unused(directory)?;
        sqlite::create_database(&get_database_path(directory), |transaction| {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.execute_batch(MIGRATION)?;
            let (toml, [physics, version]) = (header.config.to_toml(false), header.versions);
            let row =
                params![<&str>::from(kind), physics, version, toml, header.compute_hash(&toml), encode_state(breeding)];
            transaction.execute("INSERT INTO run VALUES (?, ?, ?, ?, ?, '', 0, '', ?)", row)?;
            write_state(transaction, breeding, &header.config)
        })?;
        Self::open(header, lock)
    }

    /// Also returns the state, and the picks on its page if they are stored.
    pub fn resume(directory: &Path) -> Result<(Self, Breeding, Option<Selection>)> {
        let lock = RunLock::acquire(directory)?;
        let mut run = read_breeding(directory, CandidateFilter::Overview)?;
        run.header.check_versions()?;
        let breeding =
            read_database(&get_database_path(directory), |connection| read_state(&connection, LATEST_STATE_QUERY))?;
        let picks = run.verdicts.remove(&breeding.generation_count()).map(|verdict| verdict.selection);
        Ok((Self::open(run.header, lock)?, breeding, picks))
    }

    fn open(header: Header, lock: RunLock) -> Result<Self> {
        Ok(Self { database: sqlite::open_for_writing(&get_database_path(&header.directory))?, header, _lock: lock })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Runs `change` and stores `header` in one transaction. Replaces `self.header` only if that succeeds.
    fn commit(&mut self, header: Header, change: impl FnOnce(&Transaction) -> rusqlite::Result<()>) -> Result<()> {
        let result = self.database.write(READ_TIMEOUT, |transaction| {
            needs_migration(transaction)?.then(|| migrate(transaction)).transpose()?;
            let toml = header.config.to_toml(false);
            transaction.execute(
                "UPDATE run SET config = ?, config_hash = ?, round = ?",
                params![toml, header.compute_hash(&toml), header.round],
            )?;
            change(transaction)
        });
        result.map_err(|error| {
            sqlite::to_save_error(&get_database_path(&header.directory), &error, "Earlier picks are safe")
        })?;
        self.header = header;
        Ok(())
    }

    pub fn set_config(&mut self, config: BreedConfig) -> Result<()> {
        self.commit(Header { config, ..self.header.clone() }, |_| Ok(()))
    }

    /// Replaces the settings and the state, and deletes all generations.
    pub fn restart(&mut self, config: BreedConfig, breeding: &Breeding) -> Result<()> {
        let header = Header { config: config.clone(), round: self.header.round + 1, ..self.header.clone() };
        self.commit(header, |transaction| {
            transaction.execute_batch("DELETE FROM generations; DELETE FROM states")?;
            transaction.execute("UPDATE run SET first_state = ?", [encode_state(breeding)])?;
            write_state(transaction, breeding, &config)
        })
    }

    pub fn set_tick(&mut self, generation: u64, artifact: &Artifact, name: &str, is_ticked: bool) -> Result<()> {
        let statement = match is_ticked {
            true => "INSERT OR IGNORE INTO ticks VALUES (?, ?, ?)",
            false => "DELETE FROM ticks WHERE (generation, artifact, name) = (?, ?, ?)",
        };
        self.commit(self.header.clone(), |transaction| {
            transaction.execute(statement, params![generation, insert_artifact(transaction, artifact)?, name]).map(drop)
        })
    }

    pub fn add_picks(&mut self, generation: u64, name: &str, selection: &Selection, by_program: bool) -> Result<()> {
        let header = Header {
            round: self.header.round + 1,
            program: by_program.then(|| name.to_owned()),
            ..self.header.clone()
        };
        let [picks, unseen] = [&selection.picks, &selection.unseen].map(|set| serde_json::json!(set).to_string());
        let row = params![generation, name, by_program, picks, unseen, selection.focus];
        self.commit(header, |transaction| {
            transaction.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
        })
    }

    pub fn save(&mut self, breeding: &Breeding, generations: &[Generation]) -> Result<()> {
        let config = self.header.config.clone();
        self.commit(self.header.clone(), |transaction| {
            generations.iter().try_for_each(|generation| insert_generation(transaction, generation))?;
            write_state(transaction, breeding, &config)
        })
    }

    /// Whether the state at the last verdict is still stored.
    pub fn can_undo(&self) -> Result<bool> {
        read_database(&get_database_path(&self.header.directory), |connection| {
            Ok(connection.prepare(UNDO_QUERY)?.exists([])?)
        })
    }

    /// Reverts to the last page that has a verdict, and returns the state there. Its picks become ticks again.
    pub fn undo(&mut self) -> Result<Breeding> {
        let breeding = read_database(&get_database_path(&self.header.directory), |connection| {
            connection.prepare(UNDO_QUERY)?.exists([])?.then(|| read_state(&connection, UNDO_QUERY)).transpose()
        })?;
        let breeding = breeding.ok_or_else(|| {
            StoreError::invalid_input(
                "undo",
                format!("there is no page to undo; only the last {MAX_UNDO_DEPTH} can be undone"),
            )
        })?;
        let header = Header { round: self.header.round + 1, ..self.header.clone() };
        let config = header.config.clone();
        self.commit(header, |transaction| {
            for (position, candidate) in breeding.page().into_iter().enumerate() {
                let statement = "INSERT INTO ticks SELECT generation, ?2, name FROM verdicts, json_each(picks)
                    WHERE generation = ?1 AND value = ?3 AND NOT by_program
                    AND NOT EXISTS (SELECT * FROM ticks WHERE generation = ?1 AND artifact = ?2)";
                let id = insert_artifact(transaction, &candidate.artifact)?;
                transaction.execute(statement, params![breeding.generation_count(), id, position])?;
            }
            for table in ["verdicts", "generations", "states"] {
                transaction
                    .execute(&format!("DELETE FROM {table} WHERE generation >= ?"), [breeding.generation_count()])?;
            }
            write_state(transaction, &breeding, &config)
        })?;
        Ok(breeding)
    }
}

fn write_state(transaction: &Transaction, breeding: &Breeding, config: &BreedConfig) -> rusqlite::Result<()> {
    let retained = "SELECT generation FROM states WHERE has_page ORDER BY generation DESC LIMIT ?";
    transaction.execute(&format!("DELETE FROM states WHERE generation NOT IN ({retained})"), [MAX_UNDO_DEPTH])?;
    transaction.execute(
        "REPLACE INTO states VALUES (?, ?, ?)",
        params![breeding.generation_count(), !breeding.page().is_empty(), encode_state(breeding)],
    )?;
    let estimator = match breeding.is_estimator_active() {
        true => "active",
        false if breeding.has_failed_to_learn(config) => NO_TASTE_STATE,
        false => "learning",
    };
    transaction.execute("UPDATE run SET digest = ?, estimator = ?", [&breeding.digest(), estimator]).map(drop)
}

fn insert_generation(transaction: &Transaction, generation: &Generation) -> rusqlite::Result<()> {
    let Generation { number, judge, candidates, estimates, page, labels, species_count, metrics, has_concept_drift } =
        generation;
    let scores =
        metrics.map(|scores| [scores.train.accuracy, scores.train.loss, scores.test.accuracy, scores.test.loss]);
    let scores = scores.map_or([None; 4], |scores| scores.map(Some));
    let row = params![
        number,
        <&str>::from(judge),
        species_count,
        has_concept_drift,
        scores[0],
        scores[1],
        scores[2],
        scores[3]
    ];
    transaction.execute("INSERT INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    for (index, (candidate, estimate)) in candidates.iter().zip(estimates).enumerate() {
        let id = insert_artifact(transaction, &candidate.artifact)?;
        let liked = labels.iter().find(|label| label.0 == index).map(|label| label.1);
        let position = liked.and_then(|_| page.iter().position(|&other| other == index));
        let row = params![number, index, id, candidate.is_viable(), estimate, position, liked];
        transaction.prepare_cached("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
    }
    Ok(())
}

/// Stores `artifact` unless it is stored already, and returns its ID.
fn insert_artifact(transaction: &Transaction, artifact: &Artifact) -> rusqlite::Result<i64> {
    let (id, bytes) = (artifact.id().cast_signed(), postcard::to_vec(artifact).expect("an artifact is serialisable"));
    let mut statement = transaction.prepare_cached("INSERT OR IGNORE INTO artifacts VALUES (?, ?)")?;
    statement.execute(params![id, blobs::wrap(&bytes)]).map(|_| id)
}
