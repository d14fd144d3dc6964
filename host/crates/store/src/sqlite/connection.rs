//! A connection that is safe beside another copy of SQLite in the same process, such as Python's `sqlite3`.
//!
//! SQLite's own locks on Unix belong to the process, so two copies neither see nor keep each other's, and a reader in
//! one rolls back the other's live journal. Here SQLite's locking is off, and each transaction instead holds
//! [locks of the open file description](crate::files::lock) on the bytes that SQLite's file format reserves for that.
//! Those conflict with the locks of any SQLite in any process. Windows' locks belong to a handle, so there SQLite does it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use crate::files::lock::{ByteRange, HAS_BYTE_RANGES, LockMode, retry_until_timeout, set_lock};

/// A reader locks this byte briefly on entry. A writer locks it first, which blocks new readers while the others
/// finish.
const PENDING_BYTE: ByteRange = 0x4000_0000..0x4000_0001;
/// The pending byte, the reserved byte, and the 510 bytes of the shared range.
const LOCK_BYTES: ByteRange = 0x4000_0000..0x4000_0200;

/// The header's byte at this offset is 2 if a program has switched the database to write-ahead logging.
const WRITE_VERSION_OFFSET: usize = 18;

/// Reading the schema rolls a hot journal back. Leaving write-ahead logging without shared memory takes the exclusive mode.
const RECOVERY_SQL: &str = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE;
    PRAGMA locking_mode = NORMAL; PRAGMA schema_version";

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error(transparent)]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("another program keeps the database locked")]
    Busy,
    #[error("the database or its directory has been moved or deleted")]
    Moved,
    #[error(
        "an interrupted save must first be rolled back, which needs write access to the database and its directory ({0}). \
         Nothing is lost: get that access, or copy the whole directory, with the journal, and use the copy"
    )]
    Recovery(String),
}

impl From<rusqlite::Error> for AccessError {
    fn from(error: rusqlite::Error) -> Self {
        if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) { Self::Busy } else { Self::Sqlite(error) }
    }
}

/// Closing any descriptor of a file releases the locks of the process's other copy of SQLite. So a connection is closed
/// only while the database is unlocked. Until then it stays in this list, and may be reused.
static IDLE_CONNECTIONS: Mutex<Vec<OpenFiles>> = Mutex::new(Vec::new());

struct OpenFiles {
    connection: Connection,
    /// A second descriptor of the database file, which holds the locks.
    file: File,
    path: PathBuf,
    /// A forked child shares the parent's locks, so it must not use the parent's connections.
    process_id: u32,
}

impl OpenFiles {
    fn set_lock(&self, range: ByteRange, mode: LockMode) -> io::Result<bool> {
        if HAS_BYTE_RANGES { set_lock(&self.file, range, mode) } else { Ok(true) }
    }

    fn unlock(&self) {
        self.set_lock(LOCK_BYTES, LockMode::Unlocked).ok();
    }

    /// Whether the path still leads to the open file. This opens no descriptor, as closing one would release locks.
    fn is_at_path(&self) -> bool {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let get_id = |metadata: io::Result<std::fs::Metadata>| metadata.ok().map(|file| (file.dev(), file.ino()));
            get_id(self.file.metadata()) == get_id(self.path.metadata())
        }
        // Windows does not move an open database.
        #[cfg(not(unix))]
        true
    }

    /// Whether a writer died within a transaction, or a program has switched to write-ahead logging. Without a lock, a
    /// writer's live journal counts too.
    fn needs_recovery(&self) -> bool {
        let read_byte = |mut file: &File, offset: usize| {
            let mut bytes = [0; WRITE_VERSION_OFFSET + 1];
            io::Seek::rewind(&mut file).and_then(|()| file.read_exact(&mut bytes)).map_or(0, |()| bytes[offset])
        };
        let mut journal_path = self.path.clone().into_os_string();
        journal_path.push("-journal");
        HAS_BYTE_RANGES
            && (File::open(journal_path).is_ok_and(|journal| read_byte(&journal, 0) != 0)
                || read_byte(&self.file, WRITE_VERSION_OFFSET) == 2)
    }

    /// Takes the shared lock if the database is ready to read, or else the exclusive one.
    fn try_lock_for_reading(&self) -> io::Result<bool> {
        if !self.needs_recovery() {
            let is_ready = self.set_lock(LOCK_BYTES, LockMode::Shared)? && !self.needs_recovery();
            self.set_lock(if is_ready { PENDING_BYTE } else { LOCK_BYTES }, LockMode::Unlocked)?;
            return Ok(is_ready);
        }
        // A read-only descriptor takes no exclusive lock. It can still wait for a live writer.
        self.set_lock(LOCK_BYTES, LockMode::Exclusive).or_else(|_| self.set_lock(LOCK_BYTES, LockMode::Shared))
    }

    /// Rolls back a hot journal and leaves write-ahead logging, if needed. The caller must hold a lock.
    fn recover_if_needed(&self) -> Result<(), AccessError> {
        if !self.needs_recovery() {
            return Ok(());
        }
        let to_error = |error: &dyn std::fmt::Display| AccessError::Recovery(error.to_string());
        if !self.set_lock(LOCK_BYTES, LockMode::Exclusive).map_err(|_| to_error(&"the database is read-only"))? {
            return Err(AccessError::Busy);
        }
        match self.connection.execute_batch(RECOVERY_SQL) {
            Err(error)
                if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) =>
            {
                Err(error.into())
            }
            result => result.map_err(|error| to_error(&error)),
        }
    }

    /// Closes the files, or returns `self` if they are a parent process's or another connection has the database
    /// locked.
    fn try_close(self) -> Option<Self> {
        if self.process_id != std::process::id() || matches!(self.set_lock(LOCK_BYTES, LockMode::Exclusive), Ok(false))
        {
            return Some(self);
        }
        // The lock excludes the other copy of SQLite during this close. It must be released before `file` is closed, as
        // a forked child would keep it.
        drop(self.connection);
        set_lock(&self.file, LOCK_BYTES, LockMode::Unlocked).ok();
        None
    }
}

/// An open database. Every statement runs within [`Database::begin_read`] or [`Database::write`].
pub struct Database(Option<OpenFiles>);

impl Database {
    pub fn open(path: &Path) -> Result<Self, AccessError> {
        // SQLite keeps the journal beside the resolved path, and would take a relative `file:…` for a URI.
        let (path, process_id) = (path.canonicalize()?, std::process::id());
        let is_reusable =
            |files: &mut OpenFiles| files.path == path && files.process_id == process_id && files.is_at_path();
        if let Some(files) = IDLE_CONNECTIONS.lock().extract_if(.., is_reusable).next() {
            return Ok(Self(Some(files)));
        }
        let file = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
        let connection = match HAS_BYTE_RANGES {
            true => Connection::open_with_flags_and_vfs(&path, flags, "unix-none")?,
            false => Connection::open_with_flags(&path, flags)?,
        };
        Ok(Self(Some(OpenFiles { connection, file, path, process_id })))
    }

    fn get_files(&self) -> &OpenFiles {
        self.0.as_ref().expect("only `drop` takes the files")
    }

    /// Starts a read transaction, after waiting up to `timeout` for a writer.
    pub fn begin_read(&self, timeout: Duration) -> Result<ReadGuard<'_>, AccessError> {
        let guard = ReadGuard(self.get_files());
        if !retry_until_timeout(timeout, || guard.0.try_lock_for_reading())? {
            return Err(AccessError::Busy);
        }
        guard.0.recover_if_needed()?;
        guard.0.set_lock(LOCK_BYTES, LockMode::Shared)?;
        guard.0.set_lock(PENDING_BYTE, LockMode::Unlocked)?;
        guard.busy_timeout(timeout)?;
        guard.execute_batch("BEGIN")?;
        Ok(guard)
    }

    /// Runs `change` as one transaction, after waiting up to `timeout` for the readers.
    pub fn write(
        &mut self,
        timeout: Duration,
        change: impl FnOnce(&Transaction) -> rusqlite::Result<()>,
    ) -> Result<(), AccessError> {
        let guard = ReadGuard(self.get_files());
        let try_lock = |range| guard.0.set_lock(range, LockMode::Exclusive);
        if !retry_until_timeout(timeout, || Ok(try_lock(PENDING_BYTE)? && try_lock(LOCK_BYTES)?))? {
            return Err(AccessError::Busy);
        }
        // The journal would be created at the old path, where it protects nothing.
        if !guard.0.is_at_path() {
            return Err(AccessError::Moved);
        }
        guard.0.recover_if_needed()?;
        guard.busy_timeout(timeout)?;
        guard.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
        let transaction = Transaction::new_unchecked(&guard, TransactionBehavior::Exclusive)?;
        change(&transaction)?;
        Ok(transaction.commit()?)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let mut idle = IDLE_CONNECTIONS.lock();
        *idle = idle.drain(..).chain(self.0.take()).filter_map(OpenFiles::try_close).collect();
    }
}

/// A read transaction, which holds the database lock until it is dropped.
pub struct ReadGuard<'a>(&'a OpenFiles);

impl Deref for ReadGuard<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0.connection
    }
}

impl Drop for ReadGuard<'_> {
    fn drop(&mut self) {
        if !self.is_autocommit() {
            self.execute_batch("ROLLBACK").ok();
        }
        self.0.unlock();
    }
}
