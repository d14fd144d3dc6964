//! The objective of a run that a learned preference steers.

use ambler_kernel::Real;

use super::compute_objective;
use crate::config::Config;
use crate::measure::EvaluatedEpisode;

/// The objective that the settings name, reduced for an episode that the preference model dislikes.
pub fn compute_built_in_objective(episode: &EvaluatedEpisode) -> f64 {
    let value = compute_objective(&episode.config.objective, &episode.outcome, &episode.world);
    apply_preference(
        value.expect("`Search::resume` requires an extension for `custom`"),
        episode.liking,
        episode.config,
    )
}

/// Reduces `value` by the fraction `taste.weight × (1 − liking)`, in fixed point. Without a `liking` it is unchanged.
pub fn apply_preference(value: f64, liking: Option<Real>, config: &Config) -> f64 {
    let [exact, weight] = [value, config.preference.weight].map(Real::saturating_from_num);
    liking.map_or(value, |liking| exact.saturating_sub(exact.saturating_abs() * (weight * (Real::ONE - liking))).into())
}
