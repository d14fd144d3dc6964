//! A run's metrics and its map as plain text.

use std::collections::BTreeMap;

use ambler_search::config::{Config, FITNESS_OBJECTIVE};
use ambler_search::{Archives, Axis, MapStatistics, MeasureSpace, SearchStats, describe_objective};

use super::format_count;
use super::table::{format_fields, format_number};

/// A map with more bins per axis is downsampled, so that it fits 80 columns.
const MAX_DRAWN_BINS: u32 = 32;

const EMPTY_CELL: &str = " ·";
/// The glyphs of scores, from the lowest.
const SHADES: [&str; 4] = ["░░", "▒▒", "▓▓", "██"];
/// The upper bound of each shade but the last, where the score is the fitness.
const FITNESS_BOUNDS: [f64; 3] = [100.0, 150.0, 200.0];

/// The metrics of a run, one on each line.
pub fn format_run_summary(config: &Config, archives: &Archives, digest: &str) -> String {
    let (statistics, objective) = (MapStatistics::from_map(&archives.map), describe_objective(config, archives));
    format_fields(&list_run_fields(
        config,
        archives.stats(),
        &statistics,
        &objective,
        !archives.init.terrains.is_empty(),
        digest,
    ))
}

pub fn list_run_fields(
    config: &Config,
    stats: &SearchStats,
    statistics: &MapStatistics,
    objective: &Axis,
    has_fixed_terrains: bool,
    digest: &str,
) -> Vec<(&'static str, String)> {
    let format_archive = |cell_count: u64, coverage: f64, score: f64| {
        let [filled, cells] = [(coverage * cell_count as f64).round() as u64, cell_count].map(format_count);
        let score = format_number(score);
        format!("{filled} of {cells} cells ({:.1}%), QD score {score}", 100.0 * coverage)
    };
    let [cells, finished, score] =
        [statistics.crossed_cells, statistics.crossed_finished, statistics.crossed_qd_score.round() as u64]
            .map(format_count);
    let founders = statistics.surviving_founders.zip(statistics.major_founders).map_or_default(|(surviving, major)| {
        format!(", surviving founders {}, of which {major} hold at least 5% of the cells", format_count(surviving))
    });
    let cell_count = config.get_bin_counts().iter().map(|&bins| u64::from(bins)).product();
    let mut fields = vec![
        ("Iterations", format!("{} of {}", format_count(stats.iterations), format_count(config.iterations))),
        ("Evaluations", format_count(stats.evaluations)),
        ("Map", format_archive(cell_count, stats.coverage, stats.qd_score)),
        if config.reports_objective() {
            let [best, mean] = [stats.obj_max, stats.obj_mean].map(format_number);
            ("Objective", format!("{}: best {best}, mean {mean}", objective.format_label()))
        } else {
            ("Fitness", format!("best {:.1}, mean {:.1}, of 220", stats.obj_max, stats.obj_mean))
        },
    ];
    if !has_fixed_terrains {
        let reference_cells = config.records.reference_bins.pow(2);
        fields.extend([
            ("Reference map", format_archive(reference_cells, stats.reference_coverage, stats.reference_qd_score)),
            ("Terrains", format!("{} found, {} solved", format_count(stats.found), format_count(stats.solved))),
            ("Crossed ground", format!("{cells} cells above a fitness of 100, {finished} finished, QD score {score}")),
        ]);
    }
    fields.extend([
        ("Diversity", format!("body plans {}{founders}", format_count(statistics.body_plans))),
        ("Seed", config.seed.to_string()),
        ("Digest", digest.to_owned()),
    ]);
    fields
}

/// Draws the map, with its first dimension on the x axis and its second on the y axis. A glyph shows its best elite.
pub fn draw_map(config: &Config, archives: &Archives) -> String {
    let (bins, objective) = (archives.map.bins(), describe_objective(config, archives));
    let bins_per_glyph = [0, 1].map(|axis| bins[axis].div_ceil(MAX_DRAWN_BINS));
    let [column_count, row_count] = [0, 1].map(|axis| bins[axis].div_ceil(bins_per_glyph[axis]));
    let bounds = match config.objective.0 == FITNESS_OBJECTIVE {
        true => FITNESS_BOUNDS,
        false => [0.25, 0.5, 0.75].map(|fraction| objective.start + fraction * (objective.end - objective.start)),
    };
    let mut shades = BTreeMap::<_, usize>::new();
    for (cell, elite) in archives.map.elites() {
        let shade = shades.entry([0, 1].map(|axis| cell[axis] / bins_per_glyph[axis])).or_default();
        *shade = bounds.partition_point(|&bound| elite.get_score(config) > bound).max(*shade);
    }

    let axes = MeasureSpace::new(config, None).describe_axes(&archives.init.extensions);
    let ([left, right], [bottom, top]) = (format_bounds(&axes[0]), format_bounds(&axes[1]));
    let (margin, mut text) = (top.len().max(bottom.len()), format!("{}\n", axes[1].title));
    for row in (0..row_count).rev() {
        let label = match row {
            _ if row == row_count - 1 => &top,
            0 => &bottom,
            _ => "",
        };
        let get_glyph = |column| shades.get(&[column, row]).map_or(EMPTY_CELL, |&shade| SHADES[shade]);
        text += &format!("{label:>margin$} │{}\n", (0..column_count).map(get_glyph).collect::<String>());
    }
    let width = 2 * column_count as usize;
    text += &format!("{:margin$} └{}\n", "", "─".repeat(width));
    let title_width = width.saturating_sub(left.len() + right.len() + 2);
    text += &format!("{:margin$}  {left} {:^title_width$} {right}\n", "", axes[0].title);
    let legend: String =
        SHADES.iter().zip(bounds).map(|(shade, bound)| format!("{shade} to {}   ", format_number(bound))).collect();
    text + &format!(
        "{}:{EMPTY_CELL} empty   {legend}{} above {}\n",
        objective.format_label(),
        SHADES[3],
        format_number(bounds[2])
    )
}

fn format_bounds(axis: &Axis) -> [String; 2] {
    let format_bound = |value: f64| format!("{} {}", (value * 1e4).round() / 1e4, axis.unit).trim_end().to_owned();
    [if axis.is_count { 1.0 } else { axis.start }, axis.end].map(format_bound)
}
