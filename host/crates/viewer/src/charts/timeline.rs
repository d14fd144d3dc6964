//! Timelines of boolean series.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::{Frame, anchored_font, series_colour};

/// Draws each named row, with a bar at every index where its value is `true`.
pub(crate) fn draw_timeline(frame: Frame, rows: &[(&str, Vec<bool>)]) -> String {
    let length = rows.iter().map(|(_, row)| row.len()).max().unwrap_or(0).max(4);
    frame.render(&[], |area| {
        let mut plot = frame.draw_axes(area, [[0.0, length as f64], [0.0, rows.len() as f64]], [true, false])?;
        for (index, (name, row)) in rows.iter().enumerate() {
            let top = (rows.len() - index) as f64;
            let to_bar = |(x, _): (usize, _)| {
                Rectangle::new([(x as f64, top - 0.85), (x as f64 + 1.0, top - 0.3)], series_colour(index).filled())
            };
            plot.draw_series(row.iter().enumerate().filter(|(_, is_set)| **is_set).map(to_bar))?;
            let label = format!("{name}: {}", row.iter().filter(|&&is_set| is_set).count());
            plot.draw_series([
                EmptyElement::at((0.0, top - 0.3)) + Text::new(label, (6, -3), anchored_font(HPos::Left, VPos::Bottom))
            ])?;
        }
        Ok(String::new())
    })
}
