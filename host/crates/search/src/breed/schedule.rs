//! Active learning: when to request labels.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::candidate::Label;
use super::estimator::compute_p_value;
use super::{Candidate, ValidationMetrics};
use crate::config::{BreedConfig, Schedule};
use crate::learn::Ensemble;

/// The generations between consecutive pages in the adaptive schedule. The last interval repeats.
const PAGE_INTERVALS: [u64; 10] = [1, 1, 2, 4, 7, 11, 16, 20, 23, 30];
/// Replaces `PAGE_INTERVALS` after concept drift, which is a change in the person's preference.
const PAGE_INTERVALS_AFTER_DRIFT: [u64; 6] = [1, 2, 4, 9, 18, 30];

/// The significance level for the predictions that the estimator made before it saw their labels.
const HOLDOUT_ALPHA: f64 = 0.0005;
/// The alternative significance level, for the cross-validated p-value. It is stricter than `HOLDOUT_ALPHA` because the
/// same folds select the model, which biases the p-value downward.
const CROSS_VALIDATION_ALPHA: f64 = 1e-7;

/// A page is shown early, by at most half its interval, when [`compute_covariate_shift`] exceeds this.
const MAX_COVARIATE_SHIFT: f64 = 1.5;

/// Concept drift is detected when an estimator with enough accuracy and pages misclassifies enough of its confident
/// predictions of either class.
const DRIFT_MIN_ACCURACY: f64 = 0.75;
const DRIFT_MIN_PAGES: u64 = 5;
const CONFIDENCE_THRESHOLD: f64 = 0.75;
const DRIFT_MIN_ERROR_RATE: f64 = 0.7;
const DRIFT_MIN_CONFIDENT_COUNT: usize = 6;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct QuerySchedule {
    /// The last and the first generation in which the next page may be shown.
    deadline: u64,
    earliest: u64,
    /// The pages since the start or the last concept drift.
    page_count: u64,
    has_drifted: bool,
    success_count: u64,
    /// Whether the estimator passed its last validation.
    pub is_active: bool,
}

impl QuerySchedule {
    pub fn is_due(&self, generation: u64, compute_shift: impl FnOnce() -> f64) -> bool {
        !self.is_active
            || generation >= self.deadline
            || (generation >= self.earliest && compute_shift() > MAX_COVARIATE_SHIFT)
    }

    /// Whether the estimator is established enough for the next page to contradict it.
    pub fn can_drift(&self) -> bool {
        self.is_active && self.page_count >= DRIFT_MIN_PAGES
    }

    /// Whether a page's `predictions`, which are pairs of (probability, label), contradict the earlier labels.
    pub fn detect_concept_drift(
        &self,
        last: Option<&ValidationMetrics>,
        predictions: &[(f64, bool)],
        config: &BreedConfig,
    ) -> bool {
        let is_reliable = self.can_drift() && last.is_some_and(|last| last.test.accuracy >= DRIFT_MIN_ACCURACY);
        let is_contradicted = |class: bool| {
            let confident = predictions.iter().filter(|(probability, _)| {
                if class { *probability >= CONFIDENCE_THRESHOLD } else { *probability <= 1.0 - CONFIDENCE_THRESHOLD }
            });
            let (count, errors) =
                (confident.clone().count(), confident.filter(|(_, is_liked)| *is_liked != class).count());
            count >= DRIFT_MIN_CONFIDENT_COUNT && errors as f64 >= DRIFT_MIN_ERROR_RATE * count as f64
        };
        config.schedule.kind == Schedule::Adaptive && is_reliable && (is_contradicted(true) || is_contradicted(false))
    }

    /// Whether concept drift has occurred and the new preference has not been learned yet.
    pub fn is_relearning(&self) -> bool {
        self.has_drifted && !self.is_active
    }

    pub fn reset_after_drift(&mut self) {
        *self = Self { has_drifted: true, ..Self::default() };
    }

    /// Updates `is_active` and the deadline after a page in `generation`. `metrics` is `None` if no training followed.
    pub fn schedule_next_page(
        &mut self,
        generation: u64,
        metrics: Option<&ValidationMetrics>,
        buffer: &[Label],
        config: &BreedConfig,
    ) {
        let is_paper = config.schedule.kind == Schedule::Paper;
        let predictions = buffer.iter().filter_map(|label| Some((label.prediction?, label.is_liked)));
        let is_significant = |metrics: &ValidationMetrics| {
            is_paper || metrics.p_value <= CROSS_VALIDATION_ALPHA || compute_p_value(predictions) <= HOLDOUT_ALPHA
        };
        self.is_active = metrics
            .is_some_and(|metrics| metrics.test.accuracy >= config.schedule.min_accuracy && is_significant(metrics));
        self.success_count += u64::from(self.is_active);
        if is_paper {
            self.deadline = generation + 1 + config.schedule.interval + self.success_count;
            self.earliest = self.deadline;
            return;
        }
        // Count from the planned deadline, so that an early page does not increase the number of pages.
        let intervals: &[u64] = if self.has_drifted { &PAGE_INTERVALS_AFTER_DRIFT } else { &PAGE_INTERVALS };
        let interval = intervals[(self.page_count as usize).min(intervals.len() - 1)];
        self.deadline =
            self.deadline.clamp(generation, generation + PAGE_INTERVALS[PAGE_INTERVALS.len() - 1]) + interval;
        (self.earliest, self.page_count) = (self.deadline - interval / 2, self.page_count + 1);
    }
}

/// The Euclidean distance from `row` to its nearest neighbour in `rows`. Sums exit early at the minimum.
fn compute_nearest_distance(row: &[f64], rows: &[Vec<f64>]) -> f64 {
    let update_min = |min: f64, other: &Vec<f64>| {
        let add = |sum: f64, (a, b): (&f64, &f64)| Some(sum + (a - b) * (a - b)).filter(|&sum| sum < min);
        other.iter().zip(row).try_fold(0.0, add).unwrap_or(min)
    };
    // The latest labels are the likeliest to be near.
    let others = rows.iter().rev().filter(|other| !std::ptr::eq(&other[..], row));
    libm::sqrt(others.fold(f64::INFINITY, update_min)).min(f64::MAX)
}

/// The mean distance from a viable candidate to the nearest label, relative to that between nearest labels.
pub(super) fn compute_covariate_shift(ensemble: &Ensemble, candidates: &[Arc<Candidate>], buffer: &[Label]) -> f64 {
    let labels: Vec<_> = buffer.iter().map(|label| ensemble.standardize(&label.candidate.features)).collect();
    let viable = candidates.iter().filter(|candidate| candidate.is_viable());
    let viable: Vec<_> = viable.map(|candidate| ensemble.standardize(&candidate.features)).collect();
    let mean = |rows: &[Vec<f64>]| {
        let distances: Vec<_> = rows.par_iter().map(|row| compute_nearest_distance(row, &labels)).collect();
        distances.iter().sum::<f64>() / rows.len().max(1) as f64
    };
    mean(&viable) / mean(&labels).max(1e-9)
}
