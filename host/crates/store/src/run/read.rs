//! Reading a run or only its map, and checking what was read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ambler_search::config::{Config, Preset, Settings};
use ambler_search::{
    AlgorithmCheckpoint, DescriptorEncoder, EncoderUpdate, Insertion, Iteration, Lineage, SearchState, SearchStats,
    Snapshot,
};
use rusqlite::{Connection, Row};

use super::init::read_init;
use super::migration::migrate;
use super::solutions::SolutionIndex;
use super::{StoredRun, Versions};
use crate::error::{Result, StoreError};
use crate::files::DirectoryKind;
use crate::files::names::RUN_DATABASE;
use crate::sqlite::{
    FORMAT_VERSION, ReadError, blobs, check_format, check_integrity, copy_and_migrate, query_rows, read_database,
};

/// The path of the database of the run in `directory`.
pub fn get_database_path(directory: &Path) -> PathBuf {
    directory.join(RUN_DATABASE)
}

/// Reads the run in `directory`, whether it is finished or still running.
pub fn read_run(directory: &Path) -> Result<StoredRun> {
    read_database(&find_database(directory)?, |guard| {
        let (versions, config, digest) = read_header(&guard)?;
        check_integrity(&guard)?;
        let migrated = (versions.format < FORMAT_VERSION)
            .then(|| copy_and_migrate(&guard, |copy| migrate(copy, versions.format)))
            .transpose()?;
        let connection = migrated.as_ref().unwrap_or(&guard);
        let solutions = SolutionIndex::read_all(connection, &config)?;
        let (init, dimension_count) = (read_init(connection)?, config.get_bin_counts().len());
        let snapshot = read_snapshot(connection, &solutions, dimension_count)?;
        let history = read_history(connection, &|row| solutions.read_insertion(row, dimension_count))?;
        drop(guard);

        let state = SearchState::restore(&config, init.into(), snapshot, &history);
        // A row that nothing references would be taken for a later solution with the same ID.
        if solutions.has_unreferenced() || state.compute_digest() != digest {
            return Err(to_digest_error());
        }
        Ok(StoredRun { versions, config, state, digest, history })
    })
}

/// Reads and checks only the map, in a time that does not grow with the run's length.
///
/// The result may lack the result archives, the algorithm's state and all of the history but its last metrics and encoder.
pub fn read_map(directory: &Path) -> Result<StoredRun> {
    let read_checked_map = |connection: &Connection| -> Result<_, ReadError> {
        let (versions, config, digest) = read_header(connection)?;
        let checksum: String = connection.query_one("SELECT map_checksum FROM run", [], |row| row.get(0))?;
        let (solutions, dimension_count) =
            (SolutionIndex::read_elites(connection, &config)?, config.get_bin_counts().len());
        let map = query_rows(connection, "SELECT * FROM elites", |row| solutions.read_insertion(row, dimension_count))?;
        let history = vec![Iteration {
            insertions: Vec::new(),
            encoder_updates: query_rows(connection, &format!("{TRAININGS_QUERY} DESC LIMIT 1"), read_encoder_update)?,
            stats: connection.query_one("SELECT * FROM history ORDER BY iterations DESC LIMIT 1", [], read_stats)?,
        }];
        let state = SearchState::restore(
            &config,
            read_init(connection)?.into(),
            Snapshot { map, ..Snapshot::default() },
            &history,
        );
        (state.archives.compute_map_checksum(&digest) == checksum).ok_or_else(to_digest_error)?;
        Ok(StoredRun { versions, config, state, digest, history })
    };
    // An earlier format has no checksum, and damage is described best by checking everything.
    let run = read_database(&find_database(directory)?, |connection| Ok(read_checked_map(&connection).ok()))?;
    run.map_or_else(|| read_run(directory), Ok)
}

/// How far a run has come.
#[derive(Clone, Debug)]
pub struct RunProgress {
    /// The number of iterations that are saved.
    pub iterations: u64,
    /// A string that changes with every save.
    pub etag: String,
}

/// Much faster than [`read_run`], as it checks only the settings.
pub fn read_progress(directory: &Path) -> Result<RunProgress> {
    read_database(&find_database(directory)?, |connection| {
        let (_, config, digest) = read_header(&connection)?;
        let iterations =
            connection.query_one("SELECT ifnull(max(iterations), 0) FROM history", [], |row| row.get(0))?;
        Ok(RunProgress { iterations, etag: format!("{digest} {}", config.iterations) })
    })
}

pub(super) fn find_database(directory: &Path) -> Result<PathBuf> {
    let path = get_database_path(directory);
    let message = match (path.metadata(), DirectoryKind::detect(directory)) {
        (Ok(_), _) => return Ok(path),
        _ if directory.is_file() => "expected a run's directory, found a file".into(),
        (_, Some(DirectoryKind::Breeding)) => {
            "this is a breeding run, which has no map; resume it to open its page".into()
        }
        (_, Some(DirectoryKind::Study)) => "this is a study; name one of the runs in it".into(),
        (Err(error), _) => format!("no run here ({}: {error})", path.display()),
    };
    Err(StoreError::invalid_input(directory.display(), message))
}

fn to_digest_error() -> ReadError {
    ReadError::Damaged("its contents do not match its digest".into())
}

fn read_header(connection: &Connection) -> Result<(Versions, Config, String), ReadError> {
    let format = check_format(connection.query_one("SELECT format_version FROM run", [], |row| row.get(0))?)?;
    let query = "SELECT physics_version, search_version, config, config_hash, digest FROM run";
    let (physics, search, toml, hash, digest): (_, _, String, String, _) =
        connection.query_one(query, [], |row| row.try_into())?;
    let versions = Versions { format, physics, search };
    if versions.hash_with(&toml) != hash {
        return Err(ReadError::Damaged("its settings or versions have changed since they were written".into()));
    }
    // A setting that is newer than the run has the paper's value, which leaves the search as it was.
    let mut config = Config::from(Preset::Paper);
    config.apply_toml(&toml).map_err(|error| ReadError::Damaged(format!("its settings, {error}")))?;
    Ok((versions, config, digest))
}

fn read_snapshot(
    connection: &Connection,
    solutions: &SolutionIndex,
    dimension_count: usize,
) -> Result<Snapshot, ReadError> {
    let read_grid =
        |query, dimension_count| query_rows(connection, query, |row| solutions.read_insertion(row, dimension_count));
    let read_list = |clauses| query_rows(connection, &format!("SELECT pair FROM {clauses}"), |row| solutions.find(row));
    let read_lineage = |row: &Row| {
        let (founder, parents) = (solutions.find(row)?, row.get::<_, String>("parents")?);
        let parents = parents.split(' ').map(str::parse).collect::<Result<Arc<_>, _>>();
        Ok(Lineage {
            parents: parents.map_err(|_| ReadError::unreadable(format_args!("the lineage of pair {}", founder.id)))?,
            founder,
            generation_count: row.get("generation_count")?,
            score: row.get("score")?,
            is_training: row.get("is_training")?,
        })
    };
    let read_emitter_state = |row: &Row| {
        let (name, blob): (String, Vec<u8>) = row.try_into()?;
        Ok((name, blobs::unwrap(&blob).ok_or_else(|| ReadError::unreadable("an emitter's state"))?.to_vec()))
    };
    Ok(Snapshot {
        map: read_grid("SELECT * FROM elites", dimension_count)?,
        reference: read_grid("SELECT *, 0 AS bin_2, 0 AS bin_3 FROM reference", 2)?,
        found: read_list("found ORDER BY pair")?,
        solved: read_list("solved ORDER BY pair")?,
        checkpoint: AlgorithmCheckpoint {
            active: read_list("population WHERE is_active ORDER BY position")?,
            retired: read_list("population WHERE NOT is_active ORDER BY position")?,
            lineages: query_rows(connection, "SELECT * FROM lineages ORDER BY position", read_lineage)?,
            emitter_states: query_rows(connection, "SELECT * FROM emitter_states", read_emitter_state)?
                .into_iter()
                .collect(),
        },
    })
}

type InsertionReader<'a> = &'a dyn Fn(&Row) -> Result<Insertion, ReadError>;

fn read_history(connection: &Connection, read_insertion: InsertionReader) -> Result<Vec<Iteration>, ReadError> {
    let insertions = query_rows(connection, "SELECT * FROM insertions ORDER BY pair", read_insertion)?;
    let (mut insertions, mut updates) =
        (insertions.into_iter().peekable(), read_encoder_updates(connection, read_insertion)?.into_iter().peekable());
    let history = query_rows(connection, "SELECT * FROM history ORDER BY iterations", |row| {
        let stats = read_stats(row)?;
        let insertions =
            std::iter::from_fn(|| insertions.next_if(|entry| entry.solution.iteration == stats.iterations)).collect();
        let encoder_updates =
            std::iter::from_fn(|| updates.next_if(|update| update.after_iteration <= stats.iterations)).collect();
        Ok(Iteration { insertions, encoder_updates, stats })
    })?;
    if insertions.next().is_some() || updates.next().is_some() { Err(to_digest_error()) } else { Ok(history) }
}

fn read_encoder_updates(
    connection: &Connection,
    read_insertion: InsertionReader,
) -> Result<Vec<EncoderUpdate>, ReadError> {
    let query = "SELECT * FROM rebinned ORDER BY after_iteration, bin_0, bin_1, bin_2, bin_3";
    let read_row = |row: &Row| Ok::<(u64, Insertion), _>((row.get("after_iteration")?, read_insertion(row)?));
    let mut rebinned = query_rows(connection, query, read_row)?.into_iter().peekable();
    let mut updates = query_rows(connection, TRAININGS_QUERY, read_encoder_update)?;
    for EncoderUpdate { after_iteration, map, .. } in &mut updates {
        map.extend(std::iter::from_fn(|| rebinned.next_if(|entry| entry.0 == *after_iteration)).map(|entry| entry.1));
    }
    rebinned.next().map_or(Ok(updates), |(after, _)| Err(ReadError::Damaged(format!("training {after} is missing"))))
}

const TRAININGS_QUERY: &str = "SELECT after_iteration, terrains, loss, weights, projection
    FROM trainings LEFT JOIN projections USING (after_iteration) ORDER BY after_iteration";

/// Reads a row of [`TRAININGS_QUERY`], and leaves the update's map empty.
fn read_encoder_update(row: &Row) -> Result<EncoderUpdate, ReadError> {
    let (after_iteration, terrain_count, loss, weights, projection): (_, _, _, Vec<u8>, Option<Vec<u8>>) =
        row.try_into()?;
    let encoder = blobs::unwrap(&weights)
        .and_then(|weights| DescriptorEncoder::from_bytes(weights, projection.as_deref().and_then(blobs::unwrap)));
    let encoder = encoder.ok_or_else(|| ReadError::unreadable(format_args!("training {after_iteration}")))?;
    Ok(EncoderUpdate { after_iteration, terrain_count, loss, encoder, map: Vec::new() })
}

fn read_stats(row: &Row) -> rusqlite::Result<SearchStats> {
    Ok(SearchStats {
        iterations: row.get("iterations")?,
        evaluations: row.get("evaluations")?,
        num_elites: row.get("num_elites")?,
        coverage: row.get("coverage")?,
        qd_score: row.get("qd_score")?,
        obj_max: row.get("obj_max")?,
        obj_mean: row.get("obj_mean")?,
        reference_coverage: row.get("reference_coverage")?,
        reference_qd_score: row.get("reference_qd_score")?,
        found: row.get("found")?,
        solved: row.get("solved")?,
    })
}
