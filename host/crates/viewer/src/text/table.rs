//! Numbers, fields and tables as text.

use comfy_table::{CellAlignment, presets};

/// A count with commas between the thousands.
pub fn format_count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

pub(super) fn format_fields(fields: &[(&str, String)]) -> String {
    fields.iter().map(|(label, value)| format!("{label:<15}{value}\n")).collect()
}

/// A number with at least three significant digits.
pub fn format_number(value: f64) -> String {
    match value.abs() {
        100.0.. => format!("{}{}", if value < 0.0 { "-" } else { "" }, format_count(value.abs().round() as u64)),
        magnitude if magnitude.fract() == 0.0 => value.to_string(),
        ..1e-4 => format!("{value:.1e}"),
        magnitude => format!("{value:.*}", (2.0 - magnitude.log10().floor()) as usize),
    }
}

/// A table of formatted cells.
pub struct TextTable {
    /// The title of each column.
    pub header: Vec<String>,
    /// The number of leading columns that are left-aligned text. The others are right-aligned numbers.
    pub text_columns: usize,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
    /// The text below the table.
    pub caption: String,
}

impl TextTable {
    /// The table with aligned columns, and the caption below it.
    pub fn to_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header).add_rows(&self.rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            let alignment = if index < self.text_columns { CellAlignment::Left } else { CellAlignment::Right };
            column.set_padding((0, 2)).set_cell_alignment(alignment);
        }
        format!("\n{}\n{}\n", table.trim_fmt(), self.caption)
    }
}
