//! Detects ambiguous CSV, which is rejected because it could be misread.

use super::ColumnChoice;
use super::points::parse_number;
use super::rows::Row;

/// Whether rows such as `1,5`, with no header of two columns above them, are heights with decimal commas.
pub(super) fn has_split_decimals(data: &[Row], has_header: bool, choice: &ColumnChoice) -> Result<bool, String> {
    let is_integer = |cell: &str| cell.trim_prefix('-').bytes().all(|byte| byte.is_ascii_digit());
    if data.iter().all(|row| row.width == 1)
        || !data.iter().all(|row| row.width <= 2 && row.iter_cells().all(is_integer))
    {
        return Ok(false);
    }
    // Heights are assumed never to start at 0 and rise strictly, by 5 m per row or beyond the course's 24 m.
    let xs: Vec<_> = data.iter().map(|row| row.get_cell(0).parse().unwrap_or(-1)).collect();
    let are_points = xs[0] == 0
        && xs.is_sorted_by(|a, b| a < b)
        && xs[xs.len() - 1] >= (5 * (xs.len() as i64 - 1)).min(25)
        && data.iter().all(|row| row.width == 2 && (row.get_cell(1) == "0" || !row.get_cell(1).starts_with('0')));
    match (has_header, are_points) {
        _ if choice.x_column.is_some() => Ok(false),
        (true, false) | (false, true) => Ok(has_header),
        _ => Err(format!(
            "line {}: it is unclear whether the commas are decimal commas or divide x from height; \
            put `height` or `x,height` above this line",
            data[0].line
        )),
    }
}

/// pandas writes column numbers in place of missing names. Only the empty cell above its index column proves that.
pub(super) fn name_numbered_columns(rows: &mut [Row]) -> Result<(), String> {
    let Some((first, rest)) = rows.split_first_mut().filter(|(first, _)| first.width <= 3) else { return Ok(()) };
    let cells = || rest.iter().flat_map(Row::iter_cells);
    let is_from_pandas = rest.len() > 20
        && cells().all(|cell| cell.parse::<i64>().is_err())
        && (rest.len() == ambler_kernel::Terrain::POINTS || cells().any(|cell| cell.ends_with(".0")));
    match first.iter_cells().collect::<Vec<_>>()[..] {
        ["", "0"] if has_index(rest) => first.record = vec!["", "height"].into(),
        ["", "0", "1"] if has_index(rest) => first.record = vec!["", "x", "height"].into(),
        ["0"] | ["0", "1"] if is_from_pandas => {
            return Err(format!(
                "line {}: it is unclear whether this is a point or pandas' numbers of the columns; \
                put `height` or `x,height` above it or in its place",
                first.line
            ));
        }
        _ => {}
    }
    Ok(())
}

/// Whether the first column is a row index that starts at 0 or 1.
pub(super) fn has_index(rows: &[Row]) -> bool {
    [0, 1].into_iter().any(|start| rows.iter().zip(start..).all(|(row, index)| row.get_cell(0).parse() == Ok(index)))
}

/// Refuses a spreadsheet's row of totals, and a row in which an unclosed quote has joined the next ones.
pub(super) fn check_is_point(row: &Row, delimiter: u8) -> Result<(), String> {
    let label = row.get_cell(0).trim_suffix(':');
    if ["total", "totals", "subtotal", "sum", "mean", "average"].iter().any(|word| label.eq_ignore_ascii_case(word)) {
        return Err(format!("expected a point, found a row labelled {label:?}; remove it"));
    }
    let mut joined_lines = row.iter_cells().flat_map(|cell| cell.lines().skip(1));
    match joined_lines.any(|line| line.split(char::from(delimiter)).any(|cell| parse_number(cell).is_ok())) {
        true => Err("a quote opens a cell here that takes in the following rows; close it or remove it".into()),
        false => Ok(()),
    }
}

/// The evidence on whether `.` (index 0) and `,` (index 1) are decimal marks in a file.
#[derive(Default)]
pub(super) struct DecimalMarks {
    /// Whether the mark occurs where it cannot be a thousands separator.
    is_proven: [bool; 2],
    /// The first number such as 1,200 in which the mark could separate thousands, and its line.
    first_grouped: [Option<(u64, String)>; 2],
    has_three_digit_height: bool,
}

impl DecimalMarks {
    pub fn observe(&mut self, cell: &str, line: u64, is_height: bool) {
        let digits = cell.trim_start_matches(['-', '−', '+']);
        match digits.split_once(['.', ',']).map(|parts| (parts, usize::from(digits.contains(',')))) {
            None => self.has_three_digit_height |= is_height && digits.len() == 3,
            Some(((integer, fraction), mark))
                if fraction.len() == 3 && (1..=3).contains(&integer.len()) && !integer.starts_with('0') =>
            {
                self.first_grouped[mark].get_or_insert_with(|| (line, cell.to_owned()));
            }
            Some((_, mark)) => self.is_proven[mark] = true,
        }
    }

    pub fn check_unambiguous(&self, delimiter: u8) -> Result<(), String> {
        // Among three-digit integer heights, 1.002 may mean 1002.
        let is_ambiguous = |&(mark, (_, cell)): &(usize, &(u64, String))| {
            let is_dialect_default = mark == usize::from(delimiter == b';') && !self.is_proven[1 - mark];
            !self.is_proven[mark] && (!is_dialect_default || self.has_three_digit_height && cell.len() == "1.002".len())
        };
        match (0..2).filter_map(|mark| Some((mark, self.first_grouped[mark].as_ref()?))).find(is_ambiguous) {
            Some((_, (line, cell))) => Err(format!(
                "line {line}: it is unclear whether {cell} has a decimal mark or a separator \
                between thousands; write a whole number with no separator, or any other with a fourth decimal"
            )),
            None => Ok(()),
        }
    }
}
