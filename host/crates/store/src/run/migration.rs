//! The migrations that define the layout of a run's database.

use rusqlite::Connection;

use crate::sqlite::FORMAT_VERSION;

/// The migration at index `n` turns format `n` into format `n + 1`. Format 0 is an empty database.
const MIGRATIONS: [&str; FORMAT_VERSION as usize] =
    [include_str!("format-1.sql"), include_str!("format-2.sql"), include_str!("format-3.sql")];

/// Migrates the tables from `format` to the current one. Call this within a transaction.
pub fn migrate(connection: &Connection, format: u32) -> rusqlite::Result<()> {
    // A run of format 1 may lack the tables that it does not use, and the first migration creates any that are missing.
    let first = if format <= 1 { 0 } else { format as usize };
    MIGRATIONS[first..].iter().try_for_each(|migration| connection.execute_batch(migration))?;
    connection.pragma_update(None, "user_version", FORMAT_VERSION)
}
