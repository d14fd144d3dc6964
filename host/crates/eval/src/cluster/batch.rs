//! Load balancing: partitions each batch so that all ranks finish at the same time.

use std::time::Instant;

use ambler_search::Batch;
use ambler_search::episode::{EpisodeSpec, Outcome};
use rayon::prelude::*;

use super::Coordinator;
use super::messages::{BatchPartition, CoordinatorMessage, WorkerMessage};
use crate::evaluator::EvaluationError::UnexpectedMessage;
use crate::evaluator::{Evaluator, Result};

/// The smoothing factor of the weights' exponential moving average, which damps the effect of one slow batch.
const SMOOTHING_FACTOR: f64 = 0.25;

/// The minimum weight, as a fraction of the uniform weight, so that a slow rank is still timed and can recover.
const MIN_RELATIVE_WEIGHT: f64 = 0.02;

/// The fraction of a batch that each rank evaluates. The weights sum to 1.
struct LoadWeights(Vec<f64>);

impl LoadWeights {
    fn normalize(weights: Vec<f64>) -> Self {
        let total: f64 = weights.iter().sum();
        Self(weights.into_iter().map(|weight| weight / total).collect())
    }

    /// Returns each rank's indices into a batch of `count` episodes. Adjacent episodes often have similar lengths, so a
    /// golden-ratio sequence spreads every contiguous range over all ranks.
    fn partition(&self, count: usize) -> Vec<Vec<usize>> {
        let bounds = self.0.iter().scan(0.0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        });
        let (bounds, mut partitions): (Vec<_>, _) =
            (bounds.take(self.0.len() - 1).collect(), vec![Vec::new(); self.0.len()]);
        for index in 0..count {
            let point = (index as f64 * std::f64::consts::GOLDEN_RATIO).fract();
            partitions[bounds.partition_point(|&end| end <= point)].push(index);
        }
        partitions
    }

    /// Moves the weights towards `rates`, each rank's throughput in episodes per second.
    fn update(&mut self, rates: Vec<f64>) {
        if rates.iter().all(|rate| rate.is_normal()) {
            let min_weight = MIN_RELATIVE_WEIGHT / rates.len() as f64;
            let smooth =
                |(weight, target): (&f64, f64)| (weight + SMOOTHING_FACTOR * (target - weight)).max(min_weight);
            *self = Self::normalize(self.0.iter().zip(Self::normalize(rates).0).map(smooth).collect());
        }
    }
}

/// Combines the coordinator's local evaluator with the workers. Timing affects only which rank evaluates an episode.
struct MpiEvaluator<'a> {
    coordinator: &'a Coordinator,
    local: &'a mut (dyn Evaluator + Send),
    weights: LoadWeights,
}

impl Coordinator {
    /// An evaluator that divides each batch between the workers and `local`, which has `local_lanes` vector lanes.
    pub fn distribute<'a>(&'a self, local: &'a mut (dyn Evaluator + Send), local_lanes: usize) -> impl Evaluator {
        let lanes = [local_lanes].into_iter().chain(self.workers.iter().map(|worker| worker.lane_count));
        MpiEvaluator {
            coordinator: self,
            local,
            weights: LoadWeights::normalize(lanes.map(|lanes| lanes as f64).collect()),
        }
    }
}

impl Evaluator for MpiEvaluator<'_> {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>> {
        if self.coordinator.workers.is_empty() {
            return self.local.evaluate(specs);
        }
        let (transport, partitions) = (&self.coordinator.transport, self.weights.partition(specs.len()));
        let iter_specs = |rank: usize| partitions[rank].iter().map(|&index| &specs[index]);
        (1..partitions.len()).into_par_iter().for_each(|rank| {
            transport.send(rank, &<CoordinatorMessage>::Evaluate(BatchPartition::from_specs(iter_specs(rank))))
        });

        let start = Instant::now();
        let local_outcomes = self.local.evaluate(&iter_specs(0).cloned().collect::<Vec<_>>());
        let local_seconds = start.elapsed().as_secs_f64();
        // Receive the replies even after a local failure, or they would be mistaken for those of the next batch.
        let replies = (1..partitions.len()).map(|_| match transport.receive()? {
            (rank, WorkerMessage::Evaluated { outcomes, seconds }) if outcomes.len() == partitions[rank].len() => {
                Ok((rank, outcomes, seconds))
            }
            (rank, _) => Err(UnexpectedMessage(rank)),
        });
        let replies = replies.collect::<Result<Vec<_>>>()?;

        let (mut merged, mut rates) = (vec![None; specs.len()], vec![0.0; partitions.len()]);
        for (rank, outcomes, seconds) in replies.into_iter().chain([(0, local_outcomes?, local_seconds)]) {
            rates[rank] = outcomes.len() as f64 / seconds;
            partitions[rank].iter().zip(outcomes).for_each(|(&index, outcome)| merged[index] = Some(outcome));
        }
        self.weights.update(rates);
        Ok(merged.into_iter().map(|outcome| outcome.expect("each episode is assigned to one rank")).collect())
    }

    fn evaluate_batch(&mut self, batch: &Batch) -> Result<Vec<Outcome>> {
        if self.coordinator.workers.is_empty() {
            self.local.evaluate_batch(batch)
        } else {
            self.evaluate(batch.specs())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_of_a_batch_is_partitioned_by_weight() {
        let partitions = LoadWeights::normalize(vec![1.0, 3.0, 4.0]).partition(8000);
        for start in (0..8000).step_by(800) {
            for (indices, expected) in partitions.iter().zip([100, 300, 400]) {
                let count = indices.iter().filter(|&index| (start..start + 800).contains(index)).count();
                assert!(
                    count.abs_diff(expected) <= 3,
                    "expected {expected} indices in the range from {start}, found {count}"
                );
            }
        }
        assert_eq!(partitions.concat().len(), 8000);
    }

    #[test]
    fn weights_track_throughput_and_recover() {
        let mut weights = LoadWeights::normalize(vec![1.0, 1.0]);
        (0..40).for_each(|_| weights.update(vec![1000.0, 1e-6]));
        assert!(!weights.partition(200)[1].is_empty());
        (0..40).for_each(|_| weights.update(vec![1000.0, 3000.0]));
        weights.update(vec![1000.0, f64::NAN]);
        assert!((weights.0[1] - 0.75).abs() < 1e-3, "{:?}", weights.0);
    }
}
