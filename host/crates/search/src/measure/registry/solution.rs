//! The measures of a solution's stored fields.

use ambler_kernel::Real;
use ambler_kernel::physics::MAX_BODIES;

use crate::config::Config;
use crate::measure::Axis;
use crate::measure::interface::SimpleMeasure;
use crate::solution::MeasureValue;

pub const MODULES: SimpleMeasure = SimpleMeasure {
    describe: |config| Axis { is_count: true, ..Axis::new("Modules", "", [0.0, get_max_modules(config) as f64]) },
    compute: |episode| MeasureValue::new(episode.outcome.modules.into(), get_max_modules(episode.config)),
};

pub const LIKING: SimpleMeasure = SimpleMeasure {
    describe: |_| Axis::new("Chance of being liked", "%", [0.0, 100.0]),
    compute: |episode| {
        MeasureValue::new(episode.liking.unwrap_or_default().to_bits() as u64, Real::ONE.to_bits() as u64)
    },
};

/// With enough bins, each module count has its own.
fn get_max_modules(config: &Config) -> u64 {
    config.find_bin_count("modules").max(MAX_BODIES as u64)
}
