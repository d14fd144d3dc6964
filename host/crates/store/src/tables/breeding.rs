//! The tables of a breeding run.

use std::io::{self, Write};

use ambler_search::config::Kind;
use serde_json::{Map, Value};

use super::column::ColumnType::{Float, Integer, Text};
use super::table::{Table, add_fields};
use super::{TableFormat, TableName};
use crate::breeding::{CandidateRow, GenerationRow, StoredBreeding};

/// The rows of one of a breeding run's tables of candidates. Returns `None` for any other table.
pub fn list_candidate_rows(run: &StoredBreeding, name: TableName) -> Option<Vec<&CandidateRow>> {
    match name {
        TableName::Population => Some(run.population().collect()),
        TableName::Favourites => Some(run.favourites().collect()),
        TableName::Labels => Some(run.candidates.iter().filter(|row| row.liked.is_some()).collect()),
        TableName::Candidates => Some(run.candidates.iter().collect()),
        _ => None,
    }
}

/// Writes the candidate table `name`, or the history for any other name.
pub fn export_breeding(
    run: &StoredBreeding,
    name: TableName,
    format: TableFormat,
    output: &mut dyn Write,
) -> io::Result<()> {
    let Some(rows) = list_candidate_rows(run, name) else {
        let mut table = Table::<GenerationRow>::new();
        table.add("generation", |row| row.generation);
        table.add("judge", |row| <&str>::from(row.judge));
        add_fields!(table, |row| Some(row), name, passing, shown, liked, species, changed_mind);
        add_fields!(table, |row| Some(row), train_accuracy, train_loss, test_accuracy, test_loss);
        return table.write(&run.generations, format, output);
    };
    let (mut table, config) = (Table::<(&CandidateRow, Map<String, Value>)>::new(), &run.header.config);
    add_fields!(table, |row| Some(row.0), generation, passes, estimate, position, liked);
    let artifact_columns: &[_] = match run.header.kind {
        Kind::Structures => &[("size", Text), ("blocks", Text), ("facings", Text)],
        Kind::Creatures => {
            &[("genome", Text), ("fitness", Float), ("modules", Integer), ("world", Text), ("heights", Text)]
        }
    };
    for &(key, column_type) in
        artifact_columns.iter().filter(|(key, _)| *key != "world" || !config.world.to_json().is_empty())
    {
        table.add_with_type(key, column_type, move |row| row.1[key].clone());
    }
    table.write(&rows.into_iter().map(|row| (row, row.artifact.to_json(config))).collect::<Vec<_>>(), format, output)
}
