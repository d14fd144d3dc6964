//! Labelled samples for the logistic model and the boosted stumps.

/// Labelled samples, with one column per feature.
pub(super) struct Dataset {
    pub columns: Vec<Vec<f64>>,
    pub labels: Vec<bool>,
    /// The weights in the loss. They sum to 0.5 in each class.
    sample_weights: Vec<f64>,
}

impl Dataset {
    pub fn new<'a>(samples: impl Iterator<Item = (&'a Vec<f64>, bool)>) -> Self {
        let (rows, labels): (Vec<_>, Vec<_>) = samples.unzip();
        let counts = [false, true].map(|class| labels.iter().filter(|&&label| label == class).count() as f64);
        Self {
            columns: (0..rows[0].len()).map(|feature| rows.iter().map(|row| row[feature]).collect()).collect(),
            sample_weights: labels.iter().map(|&label| 0.5 / counts[usize::from(label)]).collect(),
            labels,
        }
    }

    /// Each sample's weight, its predicted probability under `logits`, and the negative gradient of its loss.
    pub fn evaluate(&self, logits: &[f64]) -> impl Iterator<Item = [f64; 3]> {
        logits.iter().zip(&self.labels).zip(&self.sample_weights).map(|((&logit, &label), &weight)| {
            let probability = super::score::to_probability(logit);
            [weight, probability, weight * (f64::from(label) - probability)]
        })
    }
}
