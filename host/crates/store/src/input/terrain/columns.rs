//! Selects a terrain's CSV columns or JSON keys by their whole names. An ambiguous header is an error.

use super::units::{UNIT_SYMBOLS, check_no_other_unit, find_unit, split_unit};

/// Names of the x column, in two groups. A match in the first group takes precedence.
const X_NAMES: [&[&str]; 2] = [&["distance", "dist"], &["x", "xs", "position", "station", "chainage"]];
const HEIGHT_NAMES: [&str; 9] = ["height", "heights", "elevation", "elev", "ele", "altitude", "alt", "h", "z"];
const MAX_NAME_BYTES: usize = 1000;
const MAX_LISTED_COLUMNS: usize = 20;

/// The columns that the user has chosen, each by its name or by its number from 1.
#[derive(Clone, Debug, Default)]
pub struct ColumnChoice {
    /// The name or the 1-based index of the column of horizontal distances.
    pub x_column: Option<String>,
    /// The name or the 1-based index of the column of heights.
    pub height_column: Option<String>,
    /// The sentence that ends a column selection error, and tells the user how to choose columns.
    pub hint: &'static str,
}

impl ColumnChoice {
    /// Whether a row with this `cell` can be the header.
    pub(super) fn is_height_name(&self, cell: &str) -> bool {
        HEIGHT_NAMES.into_iter().chain(["y"]).chain(self.height_column.as_deref()).any(|name| has_name(cell, name))
    }

    /// `header` has an empty cell for each column without a name. `may_be_x` takes the index of any column and that of
    /// the heights, and says whether the first holds a number for each of them.
    pub(super) fn select(&self, header: &[&str], may_be_x: impl Fn(usize, usize) -> bool) -> Result<Columns, String> {
        let format_error = |reason: &str| {
            let listed: Vec<_> = header.iter().take(MAX_LISTED_COLUMNS).map(|cell| format!("{cell:.40}")).collect();
            let more = if header.len() > listed.len() { " and more" } else { "" };
            format!("{reason}; the columns are {listed:?}{more}. {}", self.hint)
        };
        let find_all = |names: &[&str]| -> Vec<_> {
            (0..header.len()).filter(|&index| names.iter().any(|name| has_name(header[index], name))).take(2).collect()
        };
        let find_chosen = |name: &str| match (&find_all(&[name])[..], name.parse::<usize>()) {
            ([], Ok(number)) if (1..=header.len()).contains(&number) => Ok(number - 1),
            ([index], _) => Ok(*index),
            _ => Err(format_error(&format!("expected exactly one column {name:?}"))),
        };
        let (named_count, y) = (header.iter().filter(|cell| !cell.is_empty()).count(), find_all(&["y"]));
        let chosen_x = self.x_column.as_deref().map(find_chosen).transpose()?;
        let height = match (&self.height_column, &find_all(&HEIGHT_NAMES)[..]) {
            (Some(name), _) => find_chosen(name)?,
            (None, [index]) => *index,
            (None, []) if y.len() == 1 && named_count <= 2 => y[0],
            (None, []) if named_count == 0 && (1..=2).contains(&header.len()) => header.len() - 1,
            (None, []) => return Err(format_error("no column has a name such as `height` or `elevation`")),
            _ => return Err(format_error("several columns may be the height")),
        };
        let find_x = |names| find_all(names).into_iter().filter(|&index| index != height).collect::<Vec<_>>();
        let is_x_candidate = |index: usize| index != height && may_be_x(index, height);
        let x = match (chosen_x, &find_x(X_NAMES[0])[..], &find_x(X_NAMES[1])[..]) {
            (Some(index), ..) if index == height => return Err(format_error("x and the height are the same column")),
            (Some(index), ..) | (None, &[index], _) => Some(index),
            // Beside a y that is not the height, x is a map's easting.
            (None, [], &[index]) if find_x(&["y", "northing"]).is_empty() => Some(index),
            (None, [], []) if named_count == 0 && header.len() == 2 => Some(1 - height),
            (None, [], []) if self.height_column.is_some() || !(0..header.len()).any(is_x_candidate) => None,
            _ => return Err(format_error("it is unclear which column, if any, is the distance along the ground")),
        };
        let to_column = |index: usize| Column::new(index, header[index]);
        Ok(Columns { x: x.map(to_column).transpose()?, height: to_column(height)? })
    }
}

pub(super) struct Columns {
    pub x: Option<Column>,
    pub height: Column,
}

impl Columns {
    /// Refuses `text` if it states a unit that neither column has.
    pub fn check_stated_unit(&self, text: &str) -> Result<(), String> {
        check_no_other_unit(text, &[self.x.as_ref().and_then(|x| x.unit), self.height.unit])
    }
}

pub(super) struct Column {
    pub index: usize,
    pub metres_per_unit: f64,
    name: String,
    unit: Option<&'static str>,
}

impl Column {
    fn new(index: usize, cell: &str) -> Result<Self, String> {
        let mut column = Self { index, metres_per_unit: 1.0, name: format!("{cell:.40}"), unit: None };
        column.set_unit(&split_unit(cell).1)?;
        check_no_other_unit(cell, &[column.unit]).map(|()| column)
    }

    /// Sets the unit from `text`, unless that is empty or `-`. Fails if the unit is unknown or conflicts with the
    /// current one.
    pub fn set_unit(&mut self, text: &str) -> Result<(), String> {
        match find_unit(text) {
            None if ["", "-"].contains(&text) => {}
            Some((unit, metres)) if self.unit.is_none_or(|current| current == unit) => {
                (self.unit, self.metres_per_unit) = (Some(unit), metres)
            }
            _ => return Err(format!("expected one unit of {UNIT_SYMBOLS} for {:?}, found {text:.40?}", self.name)),
        }
        Ok(())
    }
}

impl std::fmt::Display for Column {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = if self.name.is_empty() { (self.index + 1).to_string() } else { format!("{:?}", self.name) };
        write!(formatter, "column {name} in {}", self.unit.unwrap_or("m"))
    }
}

/// Whether a column or a key of this name holds the unit of the others.
pub(super) fn is_unit_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && name.to_lowercase().trim_suffix('s').ends_with("unit")
}

pub(super) fn is_x_name(cell: &str) -> bool {
    X_NAMES.concat().iter().any(|name| has_name(cell, name))
}

fn has_name(cell: &str, name: &str) -> bool {
    cell.len() <= MAX_NAME_BYTES && (cell.eq_ignore_ascii_case(name) || split_unit(cell).0 == name.to_lowercase())
}
