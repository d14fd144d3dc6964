//! Gradient boosting of decision stumps, for preferences that have a sharp threshold or favour a middle range.

use serde::{Deserialize, Serialize};

use super::dataset::Dataset;

/// The ensemble sizes that cross-validation compares.
pub(super) const STUMP_COUNTS: [usize; 6] = [3, 6, 12, 25, 50, 100];
const LEARNING_RATE: f64 = 0.3;
/// L2 regularisation of each leaf's Hessian, in samples. It keeps a few labels from causing a large leaf value.
const L2_PSEUDO_COUNT: f64 = 6.0;

/// A decision tree of depth 1, whose leaf value is added to the logit.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Stump {
    feature: u32,
    threshold: f64,
    leaf_values: [f64; 2],
}

impl Stump {
    pub fn predict_logit(stumps: &[Self], features: &[f64]) -> f64 {
        stumps.iter().map(|stump| stump.predict(features[stump.feature as usize])).sum()
    }

    fn predict(&self, value: f64) -> f64 {
        self.leaf_values[usize::from(value > self.threshold)]
    }

    /// Fits as many stumps as the largest of [`STUMP_COUNTS`], or fewer if no feature varies.
    pub fn fit(dataset: &Dataset) -> Vec<Self> {
        let sort_column = |column: &Vec<f64>| {
            let mut rows: Vec<_> = column.iter().copied().zip(0..).collect();
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
            rows
        };
        let (columns, mut logits): (Vec<Vec<(f64, usize)>>, _) =
            (dataset.columns.iter().map(sort_column).collect(), vec![0.0; dataset.labels.len()]);
        let l2_penalty = L2_PSEUDO_COUNT * 0.25 / logits.len() as f64;
        let fit_next = |_| {
            let derivatives = dataset.evaluate(&logits).map(|[weight, p, gradient]| [gradient, weight * p * (1.0 - p)]);
            let stump = find_best_stump(&columns, &derivatives.collect::<Vec<_>>(), l2_penalty)?;
            let column = &dataset.columns[stump.feature as usize];
            logits.iter_mut().zip(column).for_each(|(logit, &value)| *logit += stump.predict(value));
            Some(stump)
        };
        (0..STUMP_COUNTS[STUMP_COUNTS.len() - 1]).map_while(fit_next).collect()
    }
}

/// `columns` has each feature's values with their row indices, sorted. `derivatives` has each row's negative gradient
/// and Hessian.
fn find_best_stump(columns: &[Vec<(f64, usize)>], derivatives: &[[f64; 2]], l2_penalty: f64) -> Option<Stump> {
    let add = |a: [f64; 2], b: &[f64; 2]| [a[0] + b[0], a[1] + b[1]];
    let (total, mut best, mut max_gain) = (derivatives.iter().fold([0.0; 2], add), None, 0.0);
    for (rows, feature) in columns.iter().zip(0..) {
        let mut below = [0.0; 2];
        for &[(value, row), (next, _)] in rows.array_windows() {
            below = add(below, &derivatives[row]);
            let sides = [below, [total[0] - below[0], total[1] - below[1]]];
            let leaf_values = sides.map(|[gradient, hessian]| gradient / (hessian + l2_penalty));
            let gain = leaf_values[0] * sides[0][0] + leaf_values[1] * sides[1][0];
            if gain > max_gain && next > value {
                let leaf_values = leaf_values.map(|leaf_value| LEARNING_RATE * leaf_value);
                (best, max_gain) = (Some(Stump { feature, threshold: (value + next) / 2.0, leaf_values }), gain);
            }
        }
    }
    best
}
