//! Training and validating the preference estimators.

use ambler_kernel::Simd;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Candidate;
use super::candidate::Label;
use super::structure::rotate_voxels;
use crate::config::{BreedConfig, EstimatorKind};
use crate::learn::{Ensemble, ResNet3d, Score, Voxels};
use crate::random::{Random, StreamId};
use crate::statistics::mann_whitney;

/// The performance of a trained estimator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct ValidationMetrics {
    /// The score on the training labels.
    pub train: Score,
    /// The score on held-out labels.
    pub test: Score,
    /// The p-value of the ranking of the held-out labels.
    pub p_value: f64,
}

/// The p-value of a one-sided Mann–Whitney test that liked candidates have higher predictions than the others.
pub(super) fn compute_p_value(predictions: impl Iterator<Item = (f64, bool)> + Clone) -> f64 {
    let filter_class = |class| Vec::from_iter(predictions.clone().filter(|pair| pair.1 == class).map(|pair| pair.0));
    mann_whitney(&filter_class(true), &filter_class(false))
        .filter(|test| test.effect > 0.5)
        .map_or(1.0, |test| test.p / 2.0)
}

impl ValidationMetrics {
    fn from_predictions(train: impl Iterator<Item = (f64, bool)>, test: &[(f64, bool)]) -> Option<Self> {
        Some(Self {
            train: Score::from_predictions(train)?,
            test: Score::from_predictions(test.iter().copied())?,
            p_value: compute_p_value(test.iter().copied()),
        })
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) enum Estimator {
    Features(Ensemble),
    Network(ResNet3d),
}

impl Estimator {
    /// `None` unless the training and test sets each have both classes. A network is warm-started from `previous`.
    pub fn train(
        previous: Option<&Self>,
        buffer: &[Label],
        config: &BreedConfig,
        generation: u64,
        simd: Simd,
    ) -> Option<(Self, ValidationMetrics)> {
        if config.estimator.kind == EstimatorKind::Network {
            let shape =
                [config.structure.width, config.structure.depth, config.structure.height].map(|side| side as usize);
            let network = match previous {
                Some(Self::Network(network)) => network.clone(),
                _ => ResNet3d::new(shape, &config.estimator, config.seed),
            };
            return train_network(network, buffer, config, generation, simd);
        }
        let samples: Vec<_> = buffer
            .iter()
            .map(|label| (&label.candidate.features[..], label.is_liked, label.candidate.canonical_hash))
            .collect();
        let (ensemble, out_of_fold) = Ensemble::fit(&samples)?;
        let test: Vec<_> = out_of_fold.into_iter().zip(buffer.iter().map(|label| label.is_liked)).collect();
        let metrics = ValidationMetrics::from_predictions(
            samples.iter().map(|&(features, is_liked, _)| (ensemble.predict_probability(features), is_liked)),
            &test,
        )?;
        Some((Self::Features(ensemble), metrics))
    }

    /// The probability that each candidate is liked, or `None` if it is not viable.
    pub fn predict_probabilities(&self, candidates: &[&Candidate], simd: Simd) -> Vec<Option<f64>> {
        let viable: Vec<_> = candidates.iter().filter(|candidate| candidate.is_viable()).collect();
        let mut probabilities = match self {
            Self::Features(ensemble) => {
                viable.par_iter().map(|candidate| ensemble.predict_probability(&candidate.features)).collect()
            }
            Self::Network(network) => network
                .predict_probabilities(&viable.iter().map(|candidate| &candidate.voxels[..]).collect::<Vec<_>>(), simd),
        }
        .into_iter();
        candidates.iter().map(|candidate| candidate.is_viable().then(|| probabilities.next()).flatten()).collect()
    }
}

fn train_network(
    mut network: ResNet3d,
    buffer: &[Label],
    config: &BreedConfig,
    generation: u64,
    simd: Simd,
) -> Option<(Estimator, ValidationMetrics)> {
    // Splitting by `canonical_hash` alone keeps copies and rotations of a test structure out of every training.
    let threshold = 1000.0 * config.estimator.test_fraction;
    let (train, test): (Vec<_>, Vec<_>) =
        buffer.iter().partition(|label| (label.candidate.canonical_hash % 1000) as f64 >= threshold);
    let mut random = Random::new([config.seed, generation, 1], StreamId::Buffer);
    let filter_class =
        |class: bool| train.iter().filter(move |label| label.is_liked == class).map(|label| &*label.candidate);
    let [mut liked, mut disliked] =
        [true, false].map(|class| filter_class(class).map(|candidate| &candidate.voxels[..]).collect::<Vec<_>>());
    let mut rotated: Vec<_> =
        filter_class(true).flat_map(|candidate| rotate_voxels(candidate, &config.structure)).collect();

    // Balance the classes: augment the liked structures with their rotations, and truncate the larger class.
    random.shuffle(&mut rotated);
    random.shuffle(&mut liked);
    random.shuffle(&mut disliked);
    liked.extend(rotated.iter().map(Vec::as_slice));
    let samples: Vec<(&Voxels, _)> =
        liked.into_iter().zip(disliked).flat_map(|(liked, disliked)| [(liked, true), (disliked, false)]).collect();
    let test: Vec<_> = test.iter().map(|label| (&label.candidate.voxels[..], label.is_liked)).collect();
    // Skip the training if either set lacks a class, as it could not be scored.
    [&samples, &test]
        .into_iter()
        .try_for_each(|set| Score::from_predictions(set.iter().map(|sample| (0.5, sample.1))).map(drop))?;

    network.train(&samples, &config.estimator, [config.seed, generation], simd);
    let [train, test] = [samples, test].map(|set| {
        let (voxels, labels): (Vec<_>, Vec<_>) = set.into_iter().unzip();
        network.predict_probabilities(&voxels, simd).into_iter().zip(labels).collect::<Vec<_>>()
    });
    Some((Estimator::Network(network), ValidationMetrics::from_predictions(train.into_iter(), &test)?))
}
