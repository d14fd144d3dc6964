//! Sparse logistic regression with an elastic net penalty, fitted by coordinate descent.

use serde::{Deserialize, Serialize};

use super::dataset::Dataset;

/// The L1 penalties that cross-validation compares, in descending order.
pub(super) const L1_PENALTIES: [f64; 7] = [0.16, 0.08, 0.04, 0.02, 0.01, 0.005, 0.0025];
/// The L2 penalty relative to the L1 penalty. It spreads the weight over correlated features.
const L2_RATIO: f64 = 0.1;

const NEWTON_ITERATIONS: usize = 5;
const COORDINATE_SWEEPS: usize = 6;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Logistic {
    bias: f64,
    /// The non-zero weights, with their feature indices.
    weights: Vec<(u32, f64)>,
}

impl Logistic {
    pub fn predict_logit(&self, features: &[f64]) -> f64 {
        self.weights.iter().fold(self.bias, |sum, &(feature, weight)| sum + weight * features[feature as usize])
    }

    /// Fits a model for each of [`L1_PENALTIES`], warm-started from the previous one.
    pub fn fit(dataset: &Dataset) -> Vec<Self> {
        let (mut bias, mut weights, mut logits) =
            (0.0, vec![0.0; dataset.columns.len()], vec![0.0; dataset.labels.len()]);
        let (dot, ones) =
            (|a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>(), vec![1.0; logits.len()]);
        let fit = |penalty: f64| {
            for _ in 0..NEWTON_ITERATIONS {
                // Approximate the loss by weighted least squares. The lower bound keeps the Hessian from vanishing.
                let terms = dataset
                    .evaluate(&logits)
                    .map(|[weight, p, residual]| (residual, weight * (p * (1.0 - p)).max(0.02)));
                let (mut residuals, hessians): (Vec<_>, Vec<_>) = terms.unzip();
                let curvature = |column: &Vec<f64>| {
                    column.iter().zip(&hessians).map(|(value, hessian)| value * value * hessian).sum()
                };
                let curvatures: Vec<f64> = dataset.columns.iter().chain([&ones]).map(curvature).collect();
                for _ in 0..COORDINATE_SWEEPS {
                    let features =
                        dataset.columns.iter().zip(&mut weights).map(|(column, weight)| (column, weight, penalty));
                    let coordinates = features.chain([(&ones, &mut bias, 0.0)]);
                    for ((column, weight, penalty), curvature) in coordinates.zip(&curvatures) {
                        let correlation = dot(column, &residuals) + curvature * *weight;
                        let updated = (correlation.abs() - penalty).max(0.0).copysign(correlation)
                            / (curvature + L2_RATIO * penalty);
                        let delta = updated - std::mem::replace(weight, updated);
                        for row in (0..column.len()).take_while(|_| delta != 0.0) {
                            residuals[row] -= hessians[row] * delta * column[row];
                            logits[row] += delta * column[row];
                        }
                    }
                }
            }
            Self { bias, weights: (0..).zip(weights.iter().copied()).filter(|&(_, weight)| weight != 0.0).collect() }
        };
        L1_PENALTIES.map(fit).into()
    }
}
