//! Columns whose types come from Rust's types, so that an empty table has the schema of a full one.

use serde_json::Value;

#[derive(Clone, Copy)]
pub enum ColumnType {
    Bool,
    Integer,
    Float,
    /// A string or, in CSV and Parquet, a list or an object as JSON.
    Text,
}

/// A Rust type that a column can have.
pub trait ColumnValue: Into<Value> {
    const TYPE: ColumnType;
}

macro_rules! impl_column_value {
    ($($column_type:ident: $($type:ty),*;)*) => {
        $($(impl ColumnValue for $type {
            const TYPE: ColumnType = ColumnType::$column_type;
        })*)*
    };
}

impl_column_value! {
    Bool: bool;
    Integer: u8, u32, u64, usize, i32;
    Float: f64;
    Text: &str, String, Value;
}

impl<T: ColumnValue> ColumnValue for Option<T> {
    const TYPE: ColumnType = T::TYPE;
}

pub struct Column<'a, Row> {
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has typed columns"))]
    pub column_type: ColumnType,
    pub get_value: Box<dyn Fn(&Row) -> Value + 'a>,
}
