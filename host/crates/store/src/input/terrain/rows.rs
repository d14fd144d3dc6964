//! The rows of a CSV file, with their lines.

use csv::StringRecord;

use super::points::parse_number;

pub(super) struct Row {
    pub line: u64,
    pub record: StringRecord,
    /// The number of cells up to the last that is not empty.
    pub width: usize,
}

impl Row {
    pub fn get_cell(&self, index: usize) -> &str {
        self.record.get(index).unwrap_or_default().trim()
    }

    pub fn iter_cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().take(self.width).map(str::trim)
    }

    pub fn count_numbers(&self) -> usize {
        self.iter_cells().filter(|cell| parse_number(cell).is_ok()).count()
    }
}

/// The rows that are not blank.
pub(super) fn read_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new().flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    // Otherwise the reader keeps two copies of the first row, which may be the whole file.
    reader.set_headers(StringRecord::new());
    let read_row = move || {
        let (mut record, position) = (StringRecord::new(), reader.position().clone());
        reader
            .read_record(&mut record)
            .expect("UTF-8 in memory has no errors with any number of cells")
            .then_some(())?;
        // The reader's position is before any blank lines that it skips.
        let rest = &text[position.byte() as usize..];
        let (blank_lines, rest) = rest.split_at(rest.len() - rest.trim_start_matches(['\r', '\n']).len());
        // In a single column, `""` is how a missing value is written.
        let is_missing_value = record.len() == 1 && rest.starts_with(r#""""#);
        let width = (0..record.len())
            .rfind(|&index| is_missing_value || !record[index].trim().is_empty())
            .map_or(0, |last| last + 1);
        Some(Row { line: position.line() + blank_lines.matches('\n').count() as u64, record, width })
    };
    std::iter::from_fn(read_row).filter(|row| row.width > 0)
}
