//! The description of a measure.

/// A dimension of the map, as charts label it.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Axis {
    /// The name of the quantity.
    pub title: String,
    /// The symbol of its unit, which may be empty.
    pub unit: &'static str,
    /// Whether it has a bin for each integer from 1.
    pub is_count: bool,
    /// The lower edge of the first bin, which also holds all lower values.
    pub start: f64,
    /// The upper edge of the last bin, which also holds all higher values.
    pub end: f64,
}

impl Axis {
    /// An axis of a continuous quantity.
    pub fn new(title: &str, unit: &'static str, [start, end]: [f64; 2]) -> Self {
        Self { title: title.to_owned(), unit, is_count: false, start, end }
    }

    /// The title with the unit.
    pub fn format_label(&self) -> String {
        if self.unit.is_empty() { self.title.clone() } else { format!("{} ({})", self.title, self.unit) }
    }
}
