//! Stacked area charts.

use plotters::prelude::*;

use super::{Frame, get_category_colour};

/// Each of the `rows` is an x and a value for each of the `names`. The first name's area is at the bottom.
pub(crate) fn draw_stacked_areas(frame: Frame, names: &[String], rows: &[(f64, Vec<f64>)]) -> String {
    let max_total = rows.iter().map(|(_, values)| values.iter().sum()).fold(4.0, f64::max);
    let ranges = [[0.0, rows.last().map_or(0.0, |row| row.0).max(4.0)], [0.0, 1.04 * max_total]];
    frame.render(&names.iter().map(String::as_str).collect::<Vec<_>>(), |area| {
        let mut plot = frame.draw_axes(area, ranges, [true; 2])?;
        // Each area is drawn over the one that includes it, so that no seam shows.
        for (index, name) in names.iter().enumerate().rev() {
            let top = rows.iter().map(|(x, values)| (*x, values[..=index].iter().sum::<f64>()));
            let corners = [(rows.last().map_or(0.0, |row| row.0), 0.0), (0.0, 0.0)];
            plot.draw_series([Polygon::new(top.chain(corners).collect::<Vec<_>>(), get_category_colour(index, name))])?;
        }
        Ok(String::new())
    })
}
