//! Reading a terrain from JSON or CSV.

mod ambiguity;
mod columns;
mod json;
mod points;
mod profile;
mod rows;
mod table;
mod units;

use std::io::Read;

pub use columns::ColumnChoice;
pub use profile::{Profile, TerrainTransform};

use super::text;
use crate::error::{Result, StoreError};

const MAX_TERRAIN_BYTES: u64 = 32 << 20;

impl Profile {
    /// Reads a list of heights, or of x and height, from JSON or CSV. `name` is the input's name in an error.
    pub fn read(input: impl Read, name: &str, choice: &ColumnChoice) -> Result<Self> {
        let [(_, profile)] = <[_; 1]>::try_from(Self::read_all(input, name, choice)?).map_err(|profiles| {
            StoreError::invalid_input(name, format!("expected one terrain, found {}", profiles.len()))
        })?;
        Ok(profile)
    }

    /// Like [`Profile::read`], but accepts JSON with several terrains. Each is named by its `name` key, or else by its
    /// location in the input, or by `name` if it is the only one.
    pub fn read_all(input: impl Read, name: &str, choice: &ColumnChoice) -> Result<Vec<(String, Self)>> {
        let to_error = |message: String| StoreError::invalid_input(name, message);
        let bytes = text::read_limited(input, MAX_TERRAIN_BYTES).map_err(|error| to_error(error.to_string()))?;
        let bytes =
            bytes.ok_or_else(|| to_error(format!("expected a terrain of at most {} MB", MAX_TERRAIN_BYTES >> 20)))?;
        // Only a title or a column's name can be in another encoding.
        let text = String::from_utf8_lossy_owned(bytes);
        let profiles = match text.trim() {
            list if text::has_decimal_commas(list.trim_matches(['[', ']'])) => Err(text::DECIMAL_COMMA_ERROR.into()),
            json if json.starts_with(['[', '{']) => json::read_profiles(&text, name, choice),
            _ => table::read_profile(&text, choice).map(|profile| vec![(name.to_owned(), profile)]),
        };
        profiles.map_err(to_error)
    }
}
