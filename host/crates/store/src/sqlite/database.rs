//! Creating, opening and checking the SQLite database of any kind of run.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use rusqlite::{Connection, ErrorCode, MAIN_DB, Row, Transaction};

use super::connection::{AccessError, Database, ReadGuard};
use crate::error::{Result, StoreError};
use crate::files::write_atomically;

/// The version of the layout of the databases. Every version of Ambler opens all earlier ones.
pub const FORMAT_VERSION: u32 = 3;

/// "Ambl", in the header of the database.
const APPLICATION_ID: i32 = 0x416D_626C;

/// How long a reader waits for a write transaction, which takes milliseconds on a local disk.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);

pub enum ReadError {
    Access(AccessError),
    Damaged(String),
    WrongApplicationId,
    NewerFormat(u32),
}

impl ReadError {
    pub fn unreadable(subject: impl std::fmt::Display) -> Self {
        Self::Damaged(format!("{subject} is unreadable"))
    }
}

impl From<rusqlite::Error> for ReadError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Access(error.into())
    }
}

impl From<AccessError> for ReadError {
    fn from(error: AccessError) -> Self {
        Self::Access(error)
    }
}

/// Creates the database at `path`, in a directory that the caller has locked and that holds no run. The file is written
/// atomically, so a killed process leaves either a complete database or none.
pub fn create_database(path: &Path, populate: impl FnOnce(&Transaction) -> rusqlite::Result<()>) -> Result<()> {
    // A journal without a database is left from a deleted run, and SQLite would apply it to this one.
    fs::remove_file(path.with_extension("sqlite-journal")).ok();
    let create_in_memory = || {
        let mut connection = Connection::open_in_memory()?;
        let transaction = connection.transaction()?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
        populate(&transaction)?;
        transaction.commit().map(|()| connection)
    };
    write_atomically(path, |file| {
        let mut connection = create_in_memory().map_err(io::Error::other)?;
        file.write_all(&connection.serialize(MAIN_DB).map_err(io::Error::other)?)
    })
    .map_err(|error| StoreError::io(path, "create", error))
}

pub fn open_for_writing(path: &Path) -> Result<Database> {
    Database::open(path).map_err(|error| StoreError::io(path, "open for writing", error))
}

/// Builds the error of a failed save. `saved_state` is a sentence that says which data is already stored.
pub fn to_save_error(path: &Path, error: &AccessError, saved_state: &str) -> StoreError {
    let condition = match error {
        AccessError::Moved => "at its new location",
        AccessError::Busy => "when that program has released it",
        _ => "when the disk is writable and has free space",
    };
    StoreError::io(path, "save", format!("{error}. {saved_state}; resume it {condition}"))
}

/// Calls `read` in a read transaction, after checking the database's application ID and format version.
pub fn read_database<T>(path: &Path, read: impl FnOnce(ReadGuard) -> Result<T, ReadError>) -> Result<T> {
    let damaged = |detail| StoreError::Damaged { path: path.to_owned(), detail };
    let result = Database::open(path).map_err(ReadError::from).and_then(|database| {
        let connection = database.begin_read(READ_TIMEOUT)?;
        if connection.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0))? != APPLICATION_ID {
            return Err(ReadError::WrongApplicationId);
        }
        // The format version is in the file header, as a later schema may have other tables.
        check_format(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)?;
        read(connection)
    });
    result.map_err(|error| match error {
        ReadError::WrongApplicationId => {
            StoreError::invalid_input(path.display(), "not the database of an Ambler run, or an emptied one")
        }
        ReadError::NewerFormat(format) => {
            StoreError::NewerFormat { path: path.to_owned(), format, latest: FORMAT_VERSION }
        }
        ReadError::Damaged(detail) => damaged(detail),
        ReadError::Access(AccessError::Sqlite(error))
            if matches!(
                error.sqlite_error_code(),
                None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            ) =>
        {
            damaged(error.to_string())
        }
        ReadError::Access(error) => StoreError::io(path, "read", error),
    })
}

/// A copy in memory to which `migrate` is applied, so that reading never changes a file.
pub fn copy_and_migrate(
    source: &Connection,
    migrate: impl FnOnce(&Connection) -> rusqlite::Result<()>,
) -> rusqlite::Result<Connection> {
    let mut copy = Connection::open_in_memory()?;
    rusqlite::backup::Backup::new(source, &mut copy)?.step(-1)?;
    migrate(&copy).map(|()| copy)
}

pub fn check_format(format: u32) -> Result<u32, ReadError> {
    if format > FORMAT_VERSION { Err(ReadError::NewerFormat(format)) } else { Ok(format) }
}

pub fn check_integrity(connection: &Connection) -> Result<(), ReadError> {
    let report: String = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if report == "ok" { Ok(()) } else { Err(ReadError::Damaged(report.replace('\n', " "))) }
}

pub fn query_rows<T>(
    connection: &Connection,
    query: &str,
    read: impl FnMut(&Row) -> Result<T, ReadError>,
) -> Result<Vec<T>, ReadError> {
    connection.prepare(query)?.query_and_then([], read)?.collect()
}

pub fn execute_cached(connection: &Connection, statement: &str, values: impl rusqlite::Params) -> rusqlite::Result<()> {
    connection.prepare_cached(statement)?.execute(values).map(drop)
}
