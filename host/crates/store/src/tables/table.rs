//! Writing rows as JSON lines, CSV or Parquet, from one declaration of their columns.

use std::io::{self, Write};

use indexmap::IndexMap;
use serde::Serializer;
use serde_json::Value;

use super::column::{Column, ColumnType, ColumnValue};

/// The file format of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum TableFormat {
    /// A JSON object on each line. A row of solutions is also a case.
    Jsonl,
    /// Comma-separated values, with pyribs' column names.
    Csv,
    /// The columns of the CSV, each with its type.
    #[cfg(feature = "parquet")]
    Parquet,
}

/// Adds a column for each named field of `source`, which is an `Option` of a struct.
macro_rules! add_fields {
    ($table:expr, |$row:ident| $source:expr, $($field:ident),*) => {
        $($table.add(stringify!($field), move |$row| $source.map(|source| source.$field.to_owned()));)*
    };
}
pub(super) use add_fields;

/// The columns of a table, by name.
pub struct Table<'a, Row>(IndexMap<String, Column<'a, Row>>);

impl<'a, Row> Table<'a, Row> {
    pub fn new() -> Self {
        Self(IndexMap::new())
    }

    /// Appends a column, or replaces the one with the same `name`.
    pub fn add<T: ColumnValue>(&mut self, name: &str, get_value: impl Fn(&Row) -> T + 'a) {
        self.add_with_type(name, T::TYPE, move |row| get_value(row).into());
    }

    pub fn add_with_type(&mut self, name: &str, column_type: ColumnType, get_value: impl Fn(&Row) -> Value + 'a) {
        self.0.insert(name.to_owned(), Column { column_type, get_value: Box::new(get_value) });
    }

    pub fn write(&self, rows: &[Row], format: TableFormat, output: &mut dyn Write) -> io::Result<()> {
        match format {
            TableFormat::Jsonl => rows.iter().try_for_each(|row| {
                serde_json::Serializer::new(&mut *output)
                    .collect_map(self.0.iter().map(|(name, column)| (name, (column.get_value)(row))))?;
                output.write_all(b"\n")
            }),
            TableFormat::Csv => self.write_csv(rows, output),
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => output.write_all(&super::parquet::encode_parquet(&self.0, rows)?),
        }
    }

    fn write_csv(&self, rows: &[Row], output: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(output);
        let to_cells = |row| self.0.values().map(|column| to_csv_cell((column.get_value)(row))).collect::<Vec<_>>();
        let result = writer
            .write_record(self.0.keys())
            .and_then(|()| rows.iter().try_for_each(|row| writer.serialize(to_cells(row))));
        // The caller recognises a closed pipe by the error's kind, which csv's conversion hides.
        result.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
        writer.flush()
    }
}

/// Writes a list into one cell, and escapes text that a spreadsheet would evaluate as a formula.
fn to_csv_cell(value: Value) -> Value {
    match value {
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}").into(),
        Value::Array(_) | Value::Object(_) => value.to_string().into(),
        other => other,
    }
}
