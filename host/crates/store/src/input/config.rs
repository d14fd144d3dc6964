//! Reading a TOML file of settings.

use std::fs::File;
use std::path::Path;

use ambler_search::config::{ConfigError, toml};

use super::text::read_limited;
use crate::error::{Result, StoreError};

/// About 100 times the size of the commented defaults.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Passes the text of the file at `path` to `parse`.
pub fn read_config_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, ConfigError>) -> Result<T> {
    let bytes = File::open(path).and_then(|file| read_limited(file, MAX_FILE_BYTES));
    let bytes = bytes.map_err(|error| StoreError::invalid_input(path.display(), error))?;
    let bytes =
        bytes.ok_or_else(|| StoreError::invalid_input(path.display(), "expected a configuration of at most 1 MB"))?;
    toml::decode(&bytes)
        .and_then(|text| parse(&text))
        .map_err(|source| StoreError::InvalidConfigFile { path: path.to_owned(), source })
}
