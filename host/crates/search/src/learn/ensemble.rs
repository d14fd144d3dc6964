//! A classifier for few labels: a weighted mean of the logits of sparse logistic regression and boosted stumps.
//!
//! Cross-validation selects the L1 penalty, the number of stumps and the weight, which limits overfitting.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Score;
use super::boosting::{STUMP_COUNTS, Stump};
use super::dataset::Dataset;
use super::logistic::{L1_PENALTIES, Logistic};
use super::score::to_probability;

const FOLD_COUNT: usize = 6;
const LOGISTIC_WEIGHTS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
const MAX_Z_SCORE: f64 = 5.0;

/// One fold's models: a logistic model for each L1 penalty, and the longest sequence of stumps.
type Models = (Vec<Logistic>, Vec<Stump>);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Ensemble {
    /// Each feature's mean, and one over its standard deviation.
    scales: Vec<[f64; 2]>,
    logistic: Logistic,
    stumps: Vec<Stump>,
    logistic_weight: f64,
}

impl Ensemble {
    /// Fits samples of (features, label, group). A group is never split between folds. Also returns each sample's
    /// out-of-fold probability. Returns `None` unless each class has at least two groups.
    pub fn fit(samples: &[(&[f32], bool, u64)]) -> Option<(Self, Vec<f64>)> {
        let folds = assign_folds(samples)?;
        let scale = |feature: usize| {
            let mean_of = |term: &dyn Fn(f64) -> f64| {
                samples.iter().map(|sample| term(sample.0[feature].into())).sum::<f64>() / samples.len() as f64
            };
            let mean = mean_of(&|value| value);
            [mean, 1.0 / (libm::sqrt(mean_of(&|value| (value - mean) * (value - mean))) + 1e-3)]
        };
        let scales = (0..samples[0].0.len()).map(scale).collect();
        let mut ensemble = Self { scales, logistic: Logistic::default(), stumps: Vec::new(), logistic_weight: 0.0 };
        let rows: Vec<_> = samples.iter().map(|sample| ensemble.standardize(sample.0)).collect();
        let labels = || samples.iter().map(|sample| sample.1);

        // No sample is in fold `FOLD_COUNT`, so its models are trained on all samples.
        let fit = |fold: usize| {
            let training = rows.iter().zip(labels()).zip(&folds).filter(|(_, other)| **other != fold);
            let dataset = Dataset::new(training.map(|(sample, _)| sample));
            (Logistic::fit(&dataset), Stump::fit(&dataset))
        };
        let mut models: Vec<_> = (0..=FOLD_COUNT).into_par_iter().map(fit).collect();
        let cross_validate = |logit: &dyn Fn(&Models, &[f64]) -> f64| -> Vec<f64> {
            rows.iter().zip(&folds).map(|(row, &fold)| logit(&models[fold], row)).collect()
        };
        let select_best = |candidates: Vec<Vec<f64>>| {
            let loss = |logits: &[f64]| {
                let probabilities = logits.iter().copied().map(to_probability);
                Score::from_predictions(probabilities.zip(labels())).unwrap_or_default().loss
            };
            candidates.into_iter().enumerate().min_by(|a, b| loss(&a.1).total_cmp(&loss(&b.1)))
        };
        let with_penalty = |index: usize| cross_validate(&|(models, _), row| models[index].predict_logit(row));
        let (penalty_index, linear) = select_best((0..L1_PENALTIES.len()).map(with_penalty).collect())?;
        let with_stumps = |count: usize| {
            cross_validate(&|(_, stumps), row| Stump::predict_logit(&stumps[..count.min(stumps.len())], row))
        };
        let (count_index, boosted) = select_best(STUMP_COUNTS.map(with_stumps).into())?;
        let blend = |weight: f64| {
            linear.iter().zip(&boosted).map(|(linear, boosted)| weight * linear + (1.0 - weight) * boosted).collect()
        };
        let (weight_index, logits) = select_best(LOGISTIC_WEIGHTS.map(blend).into())?;

        let (mut logistics, mut stumps) = models.pop()?;
        stumps.truncate(STUMP_COUNTS[count_index]);
        (ensemble.logistic, ensemble.stumps) = (logistics.swap_remove(penalty_index), stumps);
        ensemble.logistic_weight = LOGISTIC_WEIGHTS[weight_index];
        Some((ensemble, logits.into_iter().map(to_probability).collect()))
    }

    /// Converts `features` to z-scores relative to the training samples.
    pub fn standardize(&self, features: &[f32]) -> Vec<f64> {
        let z_scores = features.iter().zip(&self.scales).map(|(&x, [mean, scale])| (f64::from(x) - mean) * scale);
        z_scores.map(|z_score| z_score.clamp(-MAX_Z_SCORE, MAX_Z_SCORE)).collect()
    }

    /// The probability of the positive class, assuming balanced classes.
    pub fn predict_probability(&self, features: &[f32]) -> f64 {
        let (row, weight) = (self.standardize(features), self.logistic_weight);
        let (linear, boosted) = (self.logistic.predict_logit(&row), Stump::predict_logit(&self.stumps, &row));
        to_probability(weight * linear + (1.0 - weight) * boosted)
    }
}

/// Stratified group k-fold: returns each sample's fold. Each class's groups are assigned round-robin, so that every
/// training set has both classes.
fn assign_folds(samples: &[(&[f32], bool, u64)]) -> Option<Vec<usize>> {
    let mut folds = std::collections::BTreeMap::new();
    for class in [true, false] {
        let initial_count = folds.len();
        for &(_, _, group) in samples.iter().filter(|sample| sample.1 == class) {
            let next = folds.len() % FOLD_COUNT;
            folds.entry(group).or_insert(next);
        }
        if folds.len() < initial_count + 2 {
            return None;
        }
    }
    Some(samples.iter().map(|sample| folds[&sample.2]).collect())
}
