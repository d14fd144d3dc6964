//! Creating a run's database, and saving what has changed.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use ambler_kernel::Genome;
use ambler_search::config::{Config, MAX_DIMENSIONS, Settings};
use ambler_search::{
    AlgorithmCheckpoint, Cell, EncoderUpdate, Extensions, Insertion, Iteration, Lineage, Search, SearchState,
    SearchStats, Snapshot,
};
use rusqlite::{Connection, params};

use super::init::write_init;
use super::migration::migrate;
use super::read::find_database;
use super::solutions::{delete_if_unreferenced, write_solution};
use super::{StoredRun, Versions, get_database_path, read_progress, read_run};
use crate::error::{Result, StoreError};
use crate::files::RunLock;
use crate::sqlite::{self, AccessError, Database, FORMAT_VERSION, blobs, execute_cached};

/// How long one attempt to save waits for readers to finish.
const SAVE_TIMEOUT: Duration = Duration::from_secs(1);

/// The exclusive right to change a run.
pub struct RunWriter {
    database: Database,
    config: Config,
    /// The state that the database holds.
    saved: SearchState,
    /// Whether `config` has a new length that no save has stored yet.
    pub(super) is_extended: bool,
    /// The database's format. The first save migrates an earlier one, in the same transaction.
    format: u32,
    lock: RunLock,
}

impl RunWriter {
    /// Creates a run in the locked directory, for a `search` with no iteration yet. An existing run is never changed.
    pub fn create(lock: RunLock, search: &Search) -> Result<Self> {
        RunLock::check_unused(&lock.run_directory)?;
        let (config, state) = (search.config(), search.state());
        if search.stats().iterations > 0 {
            return Err(StoreError::invalid_input(
                lock.run_directory.display(),
                "expected a search with no iteration yet",
            ));
        }
        sqlite::create_database(&get_database_path(&lock.run_directory), |transaction| {
            migrate(transaction, 0)?;
            let (versions, toml) = (Versions::CURRENT, config.to_toml(false));
            let row = params![
                versions.format,
                versions.physics,
                versions.search,
                toml,
                versions.hash_with(&toml),
                state.compute_digest()
            ];
            transaction.execute("INSERT INTO run VALUES (?, ?, ?, ?, ?, ?, NULL)", row)?;
            write_init(transaction, &state.archives.init)
        })?;
        Self::open(lock, search, FORMAT_VERSION, false)
    }

    /// Locks the existing run in `directory`.
    pub fn lock_existing(directory: &Path) -> Result<RunLock> {
        find_database(directory).and_then(|_| RunLock::acquire(directory))
    }

    /// Deletes the database of the run in `directory` if it has no iteration.
    pub fn delete_if_empty(directory: &Path) -> Result<()> {
        let (_lock, path) = (Self::lock_existing(directory)?, get_database_path(directory));
        match read_progress(directory)?.iterations {
            0 => std::fs::remove_file(&path).map_err(|error| StoreError::io(&path, "delete", error)),
            _ => Ok(()),
        }
    }

    /// Opens the run in the locked directory, and returns its search too. `get_length` returns its total iterations.
    pub fn resume(
        lock: RunLock,
        extensions: Extensions,
        get_length: impl FnOnce(&StoredRun) -> Result<u64>,
    ) -> Result<(Self, Search)> {
        let run = read_run(&lock.run_directory)?;
        run.versions.check_current(&lock.run_directory)?;
        let (done, iterations) = (run.state.archives.stats().iterations, get_length(&run)?);
        let is_extended = iterations != run.config.iterations;
        let search = Search::resume(run.state, Config { iterations, ..run.config }, extensions)?;
        if iterations < done {
            let message =
                format!("expected a total of at least the {done} iterations that are done, found {iterations}");
            return Err(StoreError::invalid_input(lock.run_directory.display(), message));
        }
        Ok((Self::open(lock, &search, run.versions.format, is_extended)?, search))
    }

    fn open(lock: RunLock, search: &Search, format: u32, is_extended: bool) -> Result<Self> {
        let database = sqlite::open_for_writing(&get_database_path(&lock.run_directory))?;
        Ok(Self { database, config: search.config().clone(), saved: search.state().clone(), is_extended, format, lock })
    }

    pub(super) fn saved_state(&self) -> &SearchState {
        &self.saved
    }

    /// Saves `state`, which `iterations` have led to since the last save. Returns `false`, with nothing changed, if
    /// another program keeps the database locked.
    pub(super) fn save(&mut self, state: &SearchState, iterations: &[Iteration]) -> Result<bool> {
        let result = self.database.write(SAVE_TIMEOUT, |connection| {
            if self.format < FORMAT_VERSION {
                migrate(connection, self.format)?;
                // Format 1 has no founders, and `read_map` does not read the ancestors from which they follow.
                for (_, elite) in self.saved.archives.map.elites() {
                    let statement = "UPDATE pairs SET founder = ? WHERE id = ?";
                    execute_cached(connection, statement, params![elite.founder, elite.id])?;
                }
            }
            Save { connection, config: &self.config }.write_changes(&self.saved, state, iterations)
        });
        match result {
            Ok(()) => {
                (self.saved, self.is_extended, self.format) = (state.clone(), false, FORMAT_VERSION);
                Ok(true)
            }
            Err(AccessError::Busy) => Ok(false),
            Err(error) => {
                let saved_state =
                    format!("The run is whole up to iteration {}", self.saved.archives.stats().iterations);
                Err(sqlite::to_save_error(&get_database_path(&self.lock.run_directory), &error, &saved_state))
            }
        }
    }
}

/// The bin along a dimension that the map lacks is 0.
fn pad_cell(cell: Cell) -> [u32; MAX_DIMENSIONS] {
    std::array::from_fn(|axis| cell.get(axis).copied().unwrap_or(0))
}

/// One save's transaction.
struct Save<'a> {
    connection: &'a Connection,
    config: &'a Config,
}

impl Save<'_> {
    fn write_changes(self, saved: &SearchState, state: &SearchState, iterations: &[Iteration]) -> rusqlite::Result<()> {
        let (old, new) = (&saved.archives, &state.archives);
        if old.stats().iterations > 0 && new.stats().iterations == iterations.len() as u64 {
            // The run has restarted.
            self.write_checkpoint(&AlgorithmCheckpoint::default())?;
            for table in "elites reference found solved insertions rebinned trainings history pairs terrains".split(' ')
            {
                self.execute(&format!("DELETE FROM {table}"), [])?;
            }
            let empty = SearchState::restore(self.config, new.init.clone(), Snapshot::default(), &[]);
            return self.write_changes(&empty, state, iterations);
        }
        for Iteration { insertions, encoder_updates, stats } in iterations {
            for Insertion { cell, solution } in insertions {
                write_solution(self.connection, solution, self.config)?;
                self.write_cell("insertions", *cell, solution.id)?;
            }
            encoder_updates.iter().try_for_each(|update| self.write_encoder_update(update))?;
            self.write_stats(stats)?;
        }
        for (table, old, new) in [("found", &old.found, &new.found), ("solved", &old.solved, &new.solved)] {
            for solution in new.solutions().iter().skip(old.solutions().len()) {
                write_solution(self.connection, solution, self.config)?;
                self.execute(&format!("INSERT INTO {table} VALUES (?)"), [solution.id])?;
            }
        }
        for (cell, _) in old.map.elites().filter(|&(cell, _)| new.map.get(cell).is_none()) {
            self.execute(
                "DELETE FROM elites WHERE bin_0 = ? AND bin_1 = ? AND bin_2 = ? AND bin_3 = ?",
                pad_cell(cell),
            )?;
        }
        let [old_checkpoint, checkpoint] = [saved, state].map(SearchState::to_checkpoint);
        self.write_checkpoint(&checkpoint)?;
        let mut removed: Vec<_> = old_checkpoint.iter_solutions().collect();
        for (table, old, new) in [("elites", &old.map, &new.map), ("reference", &old.reference, &new.reference)] {
            for (cell, elite) in
                new.elites().filter(|&(cell, elite)| old.get(cell).is_none_or(|old| old.id != elite.id))
            {
                write_solution(self.connection, elite, self.config)?;
                match table {
                    "elites" => self.write_cell(table, cell, elite.id),
                    _ => self.execute("REPLACE INTO reference VALUES (?, ?, ?)", params![cell[0], cell[1], elite.id]),
                }?;
                removed.extend(old.get(cell));
            }
        }
        let population_ids: HashSet<_> = checkpoint.iter_solutions().map(|solution| solution.id).collect();
        removed.retain(|solution| !population_ids.contains(&solution.id));
        removed.into_iter().try_for_each(|solution| delete_if_unreferenced(self.connection, solution))?;
        let (toml, digest) = (self.config.to_toml(false), state.compute_digest());
        let row = params![
            FORMAT_VERSION,
            toml,
            Versions::CURRENT.hash_with(&toml),
            digest,
            new.compute_map_checksum(&digest)
        ];
        self.execute(
            "UPDATE run SET format_version = ?, config = ?, config_hash = ?, digest = ?, map_checksum = ?",
            row,
        )
    }

    fn execute(&self, statement: &str, values: impl rusqlite::Params) -> rusqlite::Result<()> {
        execute_cached(self.connection, statement, values)
    }

    fn write_cell(&self, table: &str, cell: Cell, id: u64) -> rusqlite::Result<()> {
        let ([a, b, c, d], statement) =
            (pad_cell(cell), format!("REPLACE INTO {table} (bin_0, bin_1, bin_2, bin_3, pair) VALUES (?, ?, ?, ?, ?)"));
        self.execute(&statement, params![a, b, c, d, id])
    }

    fn write_checkpoint(&self, checkpoint: &AlgorithmCheckpoint) -> rusqlite::Result<()> {
        self.connection.execute_batch("DELETE FROM population; DELETE FROM lineages; DELETE FROM emitter_states")?;
        for (position, solution) in checkpoint.iter_solutions().enumerate() {
            write_solution(self.connection, solution, self.config)?;
            self.execute(
                "INSERT INTO population VALUES (?, ?, ?)",
                params![position, position < checkpoint.active.len(), solution.id],
            )?;
        }
        for Lineage { founder, parents, generation_count, score, is_training } in &checkpoint.lineages {
            write_solution(self.connection, founder, self.config)?;
            let parents = parents.iter().map(Genome::to_string).collect::<Vec<_>>().join(" ");
            self.execute(
                "INSERT INTO lineages VALUES (NULL, ?, ?, ?, ?, ?)",
                params![founder.id, generation_count, score, is_training, parents],
            )?;
        }
        let mut states = checkpoint.emitter_states.iter();
        states.try_for_each(|(name, state)| {
            self.execute("INSERT INTO emitter_states VALUES (?, ?)", params![name, blobs::wrap(state)])
        })
    }

    fn write_encoder_update(&self, update: &EncoderUpdate) -> rusqlite::Result<()> {
        let EncoderUpdate { after_iteration, terrain_count, loss, encoder, map } = update;
        let weights = blobs::wrap(encoder.autoencoder.network().0);
        self.execute(
            "INSERT INTO trainings VALUES (?, ?, ?, ?)",
            params![after_iteration, terrain_count, loss, weights],
        )?;
        if let Some(projection) = encoder.encode_projection() {
            self.execute("INSERT INTO projections VALUES (?, ?)", params![after_iteration, blobs::wrap(&projection)])?;
        }
        map.iter().try_for_each(|Insertion { cell, solution }| {
            let [a, b, c, d] = pad_cell(*cell);
            self.execute(
                "INSERT INTO rebinned VALUES (?, ?, ?, ?, ?, ?)",
                params![after_iteration, a, b, c, d, solution.id],
            )
        })
    }

    fn write_stats(&self, stats: &SearchStats) -> rusqlite::Result<()> {
        let row = params![
            stats.iterations,
            stats.evaluations,
            stats.num_elites,
            stats.coverage,
            stats.qd_score,
            stats.obj_max,
            stats.obj_mean,
            stats.reference_coverage,
            stats.reference_qd_score,
            stats.found,
            stats.solved,
        ];
        self.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    }
}
