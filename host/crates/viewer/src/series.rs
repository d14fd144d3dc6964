//! The search metrics that are plotted over time.

use ambler_search::SearchStats;
use ambler_search::statistics::quantile;

use super::charts::{Curve, Frame, Point, draw_line_chart};

/// The maximum number of points per curve, which exceeds a chart's width in pixels.
const MAX_POINTS: u64 = 700;

/// The minimum length of the x axis. A shorter one would get ticks at fractional iterations.
const MIN_ITERATIONS: u64 = 4;

pub(super) struct Series {
    pub key: &'static str,
    title: &'static str,
    value: fn(&SearchStats) -> f64,
}

/// The four metrics of the paper's Figure 5, with QD score replacing the mean over all cells, then those of the result
/// archives.
const SERIES: [Series; 7] = [
    Series { key: "qd_score", title: "QD score", value: |stats| stats.qd_score },
    Series { key: "coverage", title: "Coverage of the map (%)", value: |stats| 100.0 * stats.coverage },
    Series { key: "obj_max", title: "Best fitness", value: |stats| stats.obj_max },
    Series { key: "obj_mean", title: "Mean fitness of the elites", value: |stats| stats.obj_mean },
    Series {
        key: "reference_coverage",
        title: "Reference coverage (%)",
        value: |stats| 100.0 * stats.reference_coverage,
    },
    Series { key: "found", title: "Found terrains", value: |stats| stats.found as f64 },
    Series { key: "solved", title: "Solved terrains", value: |stats| stats.solved as f64 },
];

/// The series of a run. Those of the result archives describe terrains, so a run on fixed ones omits them.
pub(super) fn list_series(has_fixed_terrains: bool) -> impl Iterator<Item = &'static Series> {
    SERIES.iter().take(if has_fixed_terrains { 4 } else { SERIES.len() })
}

impl Series {
    pub fn get_title(&self, reports_objective: bool) -> &'static str {
        match self.key {
            "obj_max" if reports_objective => "Best objective",
            "obj_mean" if reports_objective => "Mean objective of the elites",
            _ => self.title,
        }
    }

    /// Plots the median and the quartiles of each named group of histories. The x axis counts iterations, up to at
    /// least `planned`, or evaluations if `planned` is `None` or the runs' batch sizes differ.
    pub fn draw_chart(&self, groups: &[(&str, Vec<&[SearchStats]>)], planned: Option<u64>, frame: Frame) -> String {
        let mut batch_sizes =
            groups.iter().flat_map(|(_, runs)| runs).filter_map(|history| Some(history.first()?.evaluations));
        let in_iterations =
            planned.is_some() && batch_sizes.next().is_none_or(|first| batch_sizes.all(|size| size == first));
        let get_time = |stats: &SearchStats| if in_iterations { stats.iterations } else { stats.evaluations };

        let compute_points = |runs: &[&[SearchStats]]| {
            let end = runs.iter().filter_map(|history| history.last()).map(get_time).min().unwrap_or(0);
            let compute_point = |x: u64| {
                let get_value = |history: &&[SearchStats]| {
                    history[..history.partition_point(|stats| get_time(stats) <= x)].last().map_or(0.0, self.value)
                };
                let sample: Vec<_> = runs.iter().map(get_value).collect();
                Point { x: x as f64, values: [0.25, 0.5, 0.75].map(|q| quantile(&sample, q).unwrap_or(0.0)) }
            };
            let times =
                (0..end).step_by(end.div_ceil(MAX_POINTS).max(1) as usize).skip(1).chain((end > 0).then_some(end));
            times.map(compute_point).collect()
        };
        let curves: Vec<_> = groups.iter().map(|(name, runs)| Curve { name, points: compute_points(runs) }).collect();
        let (x_label, end) = if in_iterations {
            ("Iteration", planned.unwrap_or(0).max(MIN_ITERATIONS) as f64)
        } else {
            ("Evaluations", 0.0)
        };
        draw_line_chart(Frame { x_label, ..frame }, &curves, end, 1)
    }
}
