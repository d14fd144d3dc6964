//! The measures of a terrain.

use ambler_kernel::physics::Ground;

use crate::config::{Config, GroundExtent};
use crate::measure::Axis;
use crate::measure::interface::SimpleMeasure;
use crate::solution::{MeasureValue, compute_static_measures};

pub const HEIGHT: SimpleMeasure = SimpleMeasure {
    describe: |config| describe_length(config, ["Greatest height crossed", "Greatest height"], 1),
    compute: |episode| compute_static_measures(episode.ground.stats, 1)[0],
};

pub const STEEPNESS: SimpleMeasure = SimpleMeasure {
    describe: |config| {
        describe_length(
            config,
            ["Mean step of the crossed ground", "Mean step between heights"],
            config.archive.steepness_scale,
        )
    },
    compute: |episode| compute_static_measures(episode.ground.stats, episode.config.archive.steepness_scale)[1],
};

pub const DIFFICULTY: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis::new("Difficulty", "", get_difficulty_range(config)),
    compute: |episode| {
        MeasureValue::from_range(episode.ground.compute_difficulty().into(), get_difficulty_range(episode.config))
    },
};

pub const CPPN_NODES: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis {
        is_count: true,
        ..Axis::new("CPPN nodes", "", [0.0, config.find_bin_count("cppn_nodes") as f64])
    },
    compute: |episode| {
        MeasureValue::new(episode.terrain.count_cppn_nodes() as u64, episode.config.find_bin_count("cppn_nodes"))
    },
};

/// An axis from 0 to 24 m divided by `scale`, with one title for crossed ground and one for the whole terrain.
fn describe_length(config: &Config, [crossed, whole]: [&str; 2], scale: u64) -> Axis {
    let title = if config.ground == GroundExtent::Crossed { crossed } else { whole };
    Axis::new(title, "m", [0.0, f64::from(Ground::MAX_HEIGHT) / scale as f64])
}

fn get_difficulty_range(config: &Config) -> [f64; 2] {
    [config.dimensions.min_difficulty, config.dimensions.max_difficulty]
}
