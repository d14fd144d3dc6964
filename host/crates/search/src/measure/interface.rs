//! The trait of all measures.

use rayon::prelude::*;

use super::{Axis, EvaluatedEpisode};
use crate::config::Config;
use crate::error::ComponentError;
use crate::solution::MeasureValue;

/// A dimension of the map.
///
/// For a run to repeat on other machines, the values must depend only on the arguments, and functions such as sines and
/// logarithms must come from `libm`.
pub trait Measure: Send + Sync {
    /// The title, the unit and the range that the bins cover.
    fn describe(&self, config: &Config) -> Axis;

    /// One value for each of the `episodes`, in order.
    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError>;
}

/// A measure that computes each episode's value independently.
pub(super) struct SimpleMeasure {
    pub describe: fn(&Config) -> Axis,
    pub compute: fn(&EvaluatedEpisode) -> MeasureValue,
}

impl Measure for SimpleMeasure {
    fn describe(&self, config: &Config) -> Axis {
        (self.describe)(config)
    }

    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError> {
        Ok(match episodes {
            [episode] => vec![(self.compute)(episode)],
            _ => episodes.par_iter().map(self.compute).collect(),
        })
    }
}
