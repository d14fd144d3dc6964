//! The trait of all objectives.

use crate::error::ComponentError;
use crate::measure::EvaluatedEpisode;

/// The quantity that a search maximises. Any function from an episode to a number is one.
///
/// For a run to repeat on other machines, the values must depend only on the argument, and functions such as sines and
/// logarithms must come from `libm`.
pub trait Objective: Send + Sync {
    /// One value for each of the `episodes`, in order. NaN ranks below every number.
    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<f64>, ComponentError>;
}

impl<F: Fn(&EvaluatedEpisode) -> f64 + Send + Sync> Objective for F {
    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<f64>, ComponentError> {
        Ok(episodes.iter().map(self).collect())
    }
}
