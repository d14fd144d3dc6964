//! Random draws that are the same on every machine.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

/// The purpose of a random stream. Streams with the same key and different purposes are independent.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum StreamId {
    Child,
    Weights,
    BootstrapTerrain,
    Setting,
    Dropout,
    Order,
    Parents,
    Page,
    Buffer,
    Emitter,
    Archiving,
    Perturbation,
    TrainingEnvironment,
    Reset,
}

/// A ChaCha8 stream. Each random object has its own, so that objects can be generated in any order and on any thread.
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream for a key of three numbers, usually the seed, the iteration and a position.
    pub fn new([a, b, c]: [u64; 3], stream_id: StreamId) -> Self {
        let mut key = [0; 32];
        key.copy_from_slice([a, b, c, stream_id as u64].map(u64::to_le_bytes).as_flattened());
        Self(ChaCha8Rng::from_seed(key))
    }

    pub(crate) fn for_child(seed: u64, iteration: u64, position: u64) -> Self {
        Self::new([seed, iteration, position], StreamId::Child)
    }

    /// Uniform bytes.
    pub fn draw_bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    pub(crate) fn fill(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.draw_index(last + 1)));
    }

    /// Uniform in [0, 1).
    pub fn draw_fraction(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / (1u64 << 32) as f64
    }

    /// Uniform in [`min`, `max`).
    pub fn draw_uniform(&mut self, min: f64, max: f64) -> f64 {
        min + (max - min) * self.draw_fraction()
    }

    /// Log-uniform in [`min`, `max`). Both bounds must be positive.
    pub fn draw_log_uniform(&mut self, min: f64, max: f64) -> f64 {
        min * libm::pow(max / min, self.draw_fraction())
    }

    /// 1 with `positive_probability`, and otherwise −1.
    pub fn draw_sign(&mut self, positive_probability: f64) -> f64 {
        if self.draw_bool(positive_probability) { 1.0 } else { -1.0 }
    }

    /// `true` with `probability`.
    pub fn draw_bool(&mut self, probability: f64) -> bool {
        self.draw_fraction() < probability
    }

    /// Uniform in `0..count`, or 0 if `count` is 0. It consumes 64 bits on every machine.
    pub fn draw_index(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// Normal with mean 0 and this standard `deviation`, by the Box–Muller transform.
    pub fn draw_normal(&mut self, deviation: f64) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.draw_fraction()));
        deviation * radius * libm::cos(TAU * self.draw_fraction())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_draws_have_expected_moments() {
        let mut random = Random::for_child(1, 1, 0);
        let draws: Vec<f64> = (0..100_000).map(|_| random.draw_normal(2.0)).collect();
        let moment = |power| draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / draws.len() as f64;
        assert!(moment(1).abs() < 0.02 && (moment(2) - 4.0).abs() < 0.06 && (moment(4) - 48.0).abs() < 2.0);
    }

    #[test]
    fn stream_depends_on_seed_iteration_and_position() {
        let keys = [(1, 2, 3), (2, 1, 3), (1, 3, 2), (3, 2, 1), (1, 2, 4), (1 << 32 | 1, 2, 3)];
        let first_bytes =
            keys.map(|(seed, iteration, position)| Random::for_child(seed, iteration, position).draw_bytes::<8>());
        assert_eq!(std::collections::BTreeSet::from(first_bytes).len(), keys.len());
    }
}
