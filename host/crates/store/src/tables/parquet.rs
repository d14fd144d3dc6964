//! Encoding a table as a Parquet file.

use std::sync::Arc;

use indexmap::IndexMap;
use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use serde_json::Value;

use super::column::{Column, ColumnType};

pub fn encode_parquet<Row>(columns: &IndexMap<String, Column<Row>>, rows: &[Row]) -> Result<Vec<u8>> {
    let fields = columns.iter().map(|(name, column)| build_field(name, column.column_type)).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
    let mut group = file.next_row_group()?;
    for column in columns.values() {
        let (writer, values) =
            (group.next_column()?.expect("each column is in the schema"), rows.iter().map(&column.get_value).collect());
        match column.column_type {
            ColumnType::Bool => write_column::<BoolType>(writer, values, Value::as_bool),
            ColumnType::Integer => write_column::<Int64Type>(writer, values, Value::as_i64),
            ColumnType::Float => write_column::<DoubleType>(writer, values, Value::as_f64),
            ColumnType::Text => write_column::<ByteArrayType>(writer, values, |value| {
                Some(value.as_str().map_or_else(|| value.to_string(), String::from).into_bytes().into())
            }),
        }?;
    }
    group.close()?;
    file.into_inner()
}

fn build_field(name: &str, column_type: ColumnType) -> Result<Arc<Type>> {
    let (physical, logical) = match column_type {
        ColumnType::Bool => (PhysicalType::BOOLEAN, None),
        ColumnType::Integer => (PhysicalType::INT64, None),
        ColumnType::Float => (PhysicalType::DOUBLE, None),
        ColumnType::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
    };
    Type::primitive_type_builder(name, physical)
        .with_logical_type(logical)
        .with_repetition(Repetition::OPTIONAL)
        .build()
        .map(Arc::new)
}

fn write_column<T: DataType>(
    mut writer: SerializedColumnWriter,
    values: Vec<Value>,
    convert: fn(&Value) -> Option<T::T>,
) -> Result<()> {
    let definition_levels: Vec<_> = values.iter().map(|value| i16::from(!value.is_null())).collect();
    let values: Vec<_> = values.iter().filter(|value| !value.is_null()).filter_map(convert).collect();
    writer.typed::<T>().write_batch(&values, Some(&definition_levels), None)?;
    writer.close()
}
