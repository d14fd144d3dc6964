//! Migrating a breeding run's database to the current format.

use rusqlite::Connection;

use crate::sqlite::FORMAT_VERSION;

/// The statements that turn the tables of `schema.sql` into the current ones.
pub(super) const MIGRATION: &str = include_str!("format-3.sql");

pub(super) fn needs_migration(connection: &Connection) -> rusqlite::Result<bool> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0)).map(|format: u32| format < 3)
}

/// Call this within a transaction, if [`needs_migration`].
pub(super) fn migrate(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(MIGRATION)?;
    connection.pragma_update(None, "user_version", FORMAT_VERSION)
}
