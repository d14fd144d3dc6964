//! Checking a terrain's numbers and points, whichever format they come from.

use super::Profile;
use super::columns::Columns;

/// The maximum absolute value of a number, so that sums stay finite.
const MAX_MAGNITUDE: f64 = 1e12;

/// What elevation models write for a missing height. In a unit other than metres, the positive ones may be heights.
const NO_DATA_VALUES: [f64; 14] = [
    -999.0, -999.25, -999.9, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0, 9999.0, 99999.0,
    32767.0, 65535.0,
];

impl Profile {
    /// Appends a point, from the numbers in `columns`.
    pub(super) fn push(&mut self, x: Option<f64>, height: f64, columns: &Columns) -> Result<(), String> {
        if NO_DATA_VALUES.contains(&height) && (height < 0.0 || columns.height.metres_per_unit == 1.0) {
            return Err(format!("the height {height} is a marker for missing data; remove this point or correct it"));
        }
        if self.heights.is_empty() {
            self.xs = x.map(|_| Vec::new());
            self.sources = [columns.x.as_ref(), Some(&columns.height)]
                .map(|column| column.map_or_default(|column| column.to_string()));
        }
        match (&mut self.xs, x.zip(columns.x.as_ref()).map(|(x, column)| x * column.metres_per_unit)) {
            (Some(xs), Some(x)) => match xs.last() {
                Some(&previous) if x < previous => {
                    return Err(format!("expected x to rise from point to point, found {x} after {previous}"));
                }
                _ => xs.push(x),
            },
            (None, None) => {}
            _ => return Err("expected an x in all points or in none".into()),
        }
        self.heights.push(height * columns.height.metres_per_unit);
        Ok(())
    }

    /// Checks that there are at least two points, and that x is not constant.
    pub(super) fn validate(self) -> Result<Self, String> {
        match (self.heights.len(), &self.xs) {
            (count @ ..2, _) => {
                Err(format!("expected at least 2 heights or points, as CSV or plain JSON, found {count}"))
            }
            (_, Some(xs)) if xs.first() == xs.last() => Err("expected x to rise, found the same in all points".into()),
            _ => Ok(self),
        }
    }
}

/// Parses a number with a decimal point or a decimal comma.
pub(super) fn parse_number(text: &str) -> Result<f64, String> {
    let number = text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse()).ok();
    let message = || {
        let prefix: String = text.chars().take(40).collect();
        format!("expected a number, with no unit and no separator between thousands, found {prefix:?}")
    };
    number.filter(|number: &f64| number.abs() <= MAX_MAGNITUDE).ok_or_else(message)
}
