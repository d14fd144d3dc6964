//! Terrains in CSV: optional titles, header and row of units, followed by data rows.

use super::Profile;
use super::ambiguity::{DecimalMarks, check_is_point, has_index, has_split_decimals, name_numbered_columns};
use super::columns::{ColumnChoice, Columns, is_unit_name};
use super::points::parse_number;
use super::rows::{Row, read_rows};
use super::units::find_unit;
use crate::input::text;

/// The number of leading rows from which the header and the layout are detected.
const SAMPLE_ROWS: usize = 1000;

/// Returns the index of the header in `rows`: the widest row above the data that names a height column, or else a text
/// row that could be a header, so that an unrecognised header is not mistaken for a title.
fn find_header(rows: &[Row], choice: &ColumnChoice) -> Option<usize> {
    let mut header = None::<usize>;
    for (index, row) in rows.iter().enumerate() {
        let is_numeric = |row: &Row| row.count_numbers() == row.width;
        let header_width = header.map_or(0, |header| rows[header].width);
        match row.count_numbers() {
            0 if row.width > header_width && row.iter_cells().any(|cell| choice.is_height_name(cell)) => {
                header = Some(index)
            }
            0 => {}
            // The data start here, unless this is a title such as a year.
            _ if row.width <= header_width => break,
            _ if is_numeric(row) && (row.width > 1 || rows.get(index + 1).is_some_and(is_numeric)) => break,
            _ => {}
        }
    }
    header.or_else(|| {
        let index = rows.iter().position(|row| row.count_numbers() > 0)?.checked_sub(1)?;
        let (above, first) = (&rows[index], &rows[index + 1]);
        let second = rows.get(index + 2).unwrap_or(first);
        let is_title =
            above.line + 1 < first.line && first.line + 1 == second.line || above.get_cell(0).starts_with("# ");
        (above.width == first.width && !(above.width == 1 && is_title)).then_some(index)
    })
}

pub(super) fn read_profile(text: &str, choice: &ColumnChoice) -> Result<Profile, String> {
    let (text, delimiter) = text::detect_delimiter(text);
    let mut rows = read_rows(&text, delimiter);
    let mut sample: Vec<_> = rows.by_ref().take(SAMPLE_ROWS).collect();
    name_numbered_columns(&mut sample)?;
    let header_index = find_header(&sample, choice);
    let first_number_index = sample.iter().position(|row| row.count_numbers() > 0).unwrap_or(sample.len());
    let preamble: Vec<_> = sample.drain(..header_index.map_or(first_number_index, |index| index + 1)).collect();
    let header = header_index.map(|index| &preamble[index]);
    let is_unit_row = |row: &Row| row.count_numbers() == 0 && row.iter_cells().any(|cell| find_unit(cell).is_some());
    let units = sample.first().is_some_and(is_unit_row).then(|| sample.remove(0));
    let Some(first) = sample.first() else { return Profile::empty().validate() };

    let header_width = header.map_or(0, |header| header.width);
    let is_split = delimiter == b',' && header_width < 2 && has_split_decimals(&sample, header.is_some(), choice)?;
    let is_transposed = header.is_none() && sample.len() == 1 && first.width > 2;
    // A single name above several columns is a title.
    let header = header.filter(|header| header.width > 1 || first.width == 1 || is_split);
    let unnamed = vec![""; if is_transposed { 1 } else { first.width.min(SAMPLE_ROWS) }];
    let names = header.map_or(unnamed, |header| header.iter_cells().collect());
    let locate = |line: u64| move |message: String| format!("line {line}: {message}");
    let is_row_index = |index: usize| index == 0 && names[0].is_empty() && has_index(&sample);
    let may_be_x = |index, _| parse_number(first.get_cell(index)).is_ok() && !is_row_index(index);
    let mut columns = choice.select(&names, may_be_x).map_err(locate(header.unwrap_or(first).line))?;
    if let Some(units) = units {
        let mut selected = columns.x.iter_mut().chain([&mut columns.height]);
        selected.try_for_each(|column| column.set_unit(units.get_cell(column.index))).map_err(locate(units.line))?;
    }
    for title in &preamble[..preamble.len() - usize::from(header.is_some())] {
        title.iter_cells().try_for_each(|cell| columns.check_stated_unit(cell)).map_err(locate(title.line))?;
    }
    let unit_index = names.iter().position(|name| is_unit_name(name));

    let (mut profile, mut marks, Columns { x, height }) = (Profile::empty(), DecimalMarks::default(), &columns);
    let mut add_point = |x: Option<&str>, height: &str, line: u64| {
        x.inspect(|x| marks.observe(x, line, false));
        marks.observe(height, line, true);
        profile.push(x.map(parse_number).transpose()?, parse_number(height)?, &columns)
    };
    let mut add_row = |row: &Row| {
        check_is_point(row, delimiter)?;
        unit_index.map_or(Ok(()), |index| columns.check_stated_unit(row.get_cell(index)))?;
        match row.width {
            _ if is_transposed => row.iter_cells().try_for_each(|cell| add_point(None, cell, row.line)),
            2 if is_split => add_point(None, &[row.get_cell(0), row.get_cell(1)].join(","), row.line),
            width if width > names.len() => {
                Err(format!("expected {} cells, found {width}; is a comma inside a number not in quotes?", names.len()))
            }
            _ => add_point(x.as_ref().map(|x| row.get_cell(x.index)), row.get_cell(height.index), row.line),
        }
    };
    let result = sample.into_iter().chain(rows).try_for_each(|row| add_row(&row).map_err(locate(row.line)));
    // A misread separator may be the cause of the other error.
    marks.check_unambiguous(delimiter).and(result).and_then(|()| profile.validate())
}
