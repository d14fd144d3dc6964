//! Box plots with every data point, and significance brackets between the boxes.

use ambler_search::statistics::quantile;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::{FOREGROUND, Frame, anchored_font, ellipsize, series_colour};
use crate::text::format_number;

/// The height of each bracket, as a fraction of the data range.
const BRACKET_HEIGHT: f64 = 0.12;

/// A significance test between the boxes at two indices.
pub(crate) struct Bracket {
    pub boxes: [usize; 2],
    /// The Holm-adjusted p-value.
    pub p: f64,
}

/// Tukey's box plot: a box spans the quartiles, and its whiskers the values within 1.5 interquartile ranges of it.
pub(crate) fn draw_box_plot(frame: Frame, samples: &[(&str, Vec<f64>)], brackets: &[Bracket]) -> String {
    let all = || samples.iter().flat_map(|(_, sample)| sample).copied();
    let (min, max) = (all().reduce(f64::min).unwrap_or(0.0), all().reduce(f64::max).unwrap_or(0.0));
    let range = if max > min { max - min } else { max.abs().max(1.0) };
    let bracket_y = |bracket: usize| max + range * (0.06 + BRACKET_HEIGHT * bracket as f64);
    let bottom = if min < 0.0 { min - 0.06 * range } else { (min - 0.06 * range).max(0.0) };
    let ranges = [[0.0, samples.len() as f64], [bottom, bracket_y(brackets.len())]];

    // If any name does not fit under its box, a legend lists all names.
    let slot_width = (frame.size.0 as i32 - 60) / samples.len().max(1) as i32;
    let names: Vec<_> = samples.iter().map(|(name, _)| *name).collect();
    let names_fit = names.iter().all(|name| ellipsize(name, slot_width) == *name);
    frame.render(if names_fit { &[] } else { &names }, |area| {
        let mut plot = frame.draw_axes(area, ranges, [false, true])?;
        for (box_index, (name, sample)) in samples.iter().enumerate() {
            let (x, fill) = (box_index as f64 + 0.5, series_colour(box_index));
            // Where a legend has the names, a numbered name is shortened to its number.
            let short_name = name.split_once(". ").filter(|_| !names_fit).map_or(*name, |(number, _)| number);
            let label = Text::new(ellipsize(short_name, slot_width), (0, 8), anchored_font(HPos::Center, VPos::Top));
            plot.draw_series([EmptyElement::at((x, ranges[1][0])) + label])?;
            let [Some(q1), Some(median), Some(q3)] = [0.25, 0.5, 0.75].map(|q| quantile(sample, q)) else {
                continue;
            };
            let inliers =
                || sample.iter().copied().filter(|value| (q1 - 1.5 * (q3 - q1)..=q3 + 1.5 * (q3 - q1)).contains(value));
            let whiskers = [[q1, inliers().fold(q1, f64::min)], [q3, inliers().fold(q3, f64::max)]];
            plot.draw_series(whiskers.map(|ends| PathElement::new(ends.map(|y| (x, y)), FOREGROUND)))?;
            let styles = [fill.mix(0.25).filled(), FOREGROUND.into()];
            plot.draw_series(styles.map(|style| Rectangle::new([(x - 0.28, q1), (x + 0.28, q3)], style)))?;
            plot.draw_series([PathElement::new([(x - 0.28, median), (x + 0.28, median)], FOREGROUND.stroke_width(2))])?;
            // A golden-ratio sequence gives evenly spread, deterministic jitter.
            let jitter = |index: usize| 0.36 * ((0.5 + index as f64 * 0.618).fract() - 0.5);
            let to_marker = |(index, &y)| Circle::new((x + jitter(index), y), 3, fill.mix(0.8).filled());
            plot.draw_series(sample.iter().enumerate().map(to_marker))?;
        }
        for (box_index, Bracket { boxes, p }) in brackets.iter().enumerate() {
            let ([left, right], y) = (boxes.map(|end| end as f64 + 0.5), bracket_y(box_index));
            let tip_y = y - 0.02 * range;
            plot.draw_series([PathElement::new([(left, tip_y), (left, y), (right, y), (right, tip_y)], FOREGROUND)])?;
            let (label, font) =
                (format!("Holm's p = {}", format_number(*p)), anchored_font(HPos::Center, VPos::Bottom));
            plot.draw_series([Text::new(label, ((left + right) / 2.0, y), font)])?;
        }
        Ok(String::new())
    })
}
