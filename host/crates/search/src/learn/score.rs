//! Metrics of a binary classifier.

use serde::{Deserialize, Serialize};

/// Class-balanced metrics: both classes have equal weight, whatever their sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Score {
    /// The balanced accuracy at a threshold of 0.5. Random guessing gives 0.5.
    pub accuracy: f64,
    /// The cross-entropy, in nats. A constant prediction of 0.5 gives 0.69.
    pub loss: f64,
}

impl Score {
    /// Scores pairs of (probability, label). Returns `None` unless both classes occur.
    pub fn from_predictions(predictions: impl Iterator<Item = (f64, bool)>) -> Option<Self> {
        let mut classes = [(0.0, Self::default()); 2];
        for (probability, label) in predictions {
            let (count, sums) = &mut classes[usize::from(label)];
            *count += 1.0;
            sums.accuracy += f64::from((probability >= 0.5) == label);
            sums.loss -= libm::log(if label { probability } else { 1.0 - probability }.max(1e-9));
        }
        let mean = |metric: fn(&Self) -> f64| classes.iter().map(|(count, sums)| metric(sums) / count / 2.0).sum();
        classes
            .iter()
            .all(|(count, _)| *count > 0.0)
            .then(|| Self { accuracy: mean(|sums| sums.accuracy), loss: mean(|sums| sums.loss) })
    }
}

pub(super) fn to_probability(logit: f64) -> f64 {
    super::layers::sigmoid(logit as f32).into()
}
