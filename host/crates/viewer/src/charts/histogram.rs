//! Histograms with a bar for each series in each bin.

use plotters::prelude::*;

use super::{Frame, series_colour};

const MAX_BINS: i32 = 24;

/// Each series is a name, its values, and the number of runs that they come from. A bar is the mean count per run.
pub(crate) fn draw_histogram(frame: Frame, series: &[(&str, Vec<i32>, usize)]) -> String {
    let all = || series.iter().flat_map(|(_, values, _)| values).copied();
    let (min, max) = (all().min().unwrap_or(0).min(0), all().max().unwrap_or(0).max(10));
    let width = [1, 2, 5, 10, 20, 50].into_iter().find(|width| (max - min) / width < MAX_BINS).unwrap_or(100);
    let bins = min.div_euclid(width)..=max.div_euclid(width);
    let compute_heights = |(_, values, run_count): &(&str, Vec<i32>, usize)| -> Vec<f64> {
        let count = |bin| values.iter().filter(|value| value.div_euclid(width) == bin).count() as f64;
        bins.clone().map(|bin| count(bin) / (*run_count).max(1) as f64).collect()
    };
    let heights: Vec<_> = series.iter().map(compute_heights).collect();
    let x_range = [*bins.start(), bins.end() + 1].map(|edge| f64::from(edge * width));
    let y_range = [0.0, 1.04 * heights.iter().flatten().copied().fold(0.0, f64::max)];

    frame.render(&series.iter().map(|(name, ..)| *name).collect::<Vec<_>>(), |area| {
        let mut plot = frame.draw_axes(area, [x_range, y_range], [true; 2])?;
        for (index, heights) in heights.iter().enumerate() {
            let to_bar = |(bin, &height): (i32, &f64)| {
                let edge =
                    |bar: usize| (f64::from(bin) + 0.08 + 0.84 * bar as f64 / series.len() as f64) * f64::from(width);
                Rectangle::new([(edge(index), 0.0), (edge(index + 1), height)], series_colour(index).filled())
            };
            plot.draw_series(bins.clone().zip(heights).filter(|(_, height)| **height > 0.0).map(to_bar))?;
        }
        Ok(String::new())
    })
}
