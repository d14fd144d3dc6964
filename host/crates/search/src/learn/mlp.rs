//! A multilayer perceptron with full-batch training.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::adam::Adam;
use super::layers::{Activation, Dense, Parameters};
use super::matrix::Matrix;
use crate::random::Random;

/// The samples are split into a power of two of shards of at least this size. Their gradients are computed in parallel
/// and summed in order, so this constant affects the rounding of the result.
const MIN_SHARD_SIZE: usize = 100;

/// The hidden layers use ReLU, and the output layer uses a sigmoid.
#[derive(Clone, Debug)]
pub(super) struct Mlp {
    pub layers: Vec<Dense>,
}

/// A subset of the samples, with buffers for the forward and backward passes.
struct Shard {
    /// The input, followed by each layer's output.
    activations: Vec<Matrix>,
    /// The loss's gradient for each layer's output.
    deltas: Vec<Matrix>,
    gradients: Vec<Parameters>,
}

impl Mlp {
    pub fn new(widths: &[usize], random: &mut Random) -> Self {
        let layer = |(index, &[inputs, outputs]): (usize, &[usize; 2])| Dense::new(inputs, outputs, index == 0, random);
        Self { layers: widths.array_windows().enumerate().map(layer).collect() }
    }

    fn get_activation(&self, layer: usize) -> Activation {
        if layer + 1 == self.layers.len() { Activation::Sigmoid } else { Activation::Relu }
    }

    /// Minimises the mean squared error between `samples` and their outputs.
    pub fn train_reconstruction(&mut self, level: Level, samples: &Matrix, epochs: u64, learning_rate: f64) {
        let (sample_count, shard_count) =
            (samples.row_count(), 1 << (samples.row_count() / MIN_SHARD_SIZE).max(1).ilog2());
        let shard_start = |shard: u64| (shard * sample_count as u64 / shard_count) as usize;
        let mut shards: Vec<_> = (0..shard_count)
            .map(|shard| Shard::new(self, samples, shard_start(shard)..shard_start(shard + 1)))
            .collect();
        let create_optimizer = |layer: &Dense| {
            let Parameters { weights, biases } = layer.parameters();
            (layer.parameters().clone(), [weights, biases].map(|matrix| Adam::new(learning_rate, matrix)))
        };
        let mut optimizers: Vec<_> = self.layers.iter().map(create_optimizer).collect();

        for _ in 0..epochs {
            shards.par_iter_mut().for_each(|shard| shard.compute_gradients(level, self, sample_count));
            self.layers.par_iter_mut().zip(&mut optimizers).enumerate().for_each(|(index, (layer, (sum, adams)))| {
                set_sum(level, &mut sum.weights, shards.iter().map(|shard| &shard.gradients[index].weights));
                set_sum(level, &mut sum.biases, shards.iter().map(|shard| &shard.gradients[index].biases));
                layer.update(|parameters| {
                    adams[0].step(level, &mut parameters.weights, &sum.weights);
                    adams[1].step(level, &mut parameters.biases, &sum.biases);
                });
            });
        }
    }

    pub fn predict(&self, level: Level, samples: &Matrix) -> Matrix {
        let mut shard = Shard::new(self, samples, 0..samples.row_count());
        shard.forward(level, self);
        shard.activations.swap_remove(self.layers.len())
    }

    /// The mean squared difference between the samples and their outputs.
    pub fn compute_loss(&self, level: Level, samples: &Matrix) -> f64 {
        let outputs = self.predict(level, samples);
        let differences = outputs.rows().flatten().zip(samples.rows().flatten()).map(|(a, b)| f64::from(a - b));
        // Without `black_box`, the compiler emits s390x's MDEBR, which QEMU 7.2 emulates incorrectly.
        let sum: f64 = differences.map(std::hint::black_box).map(|difference| difference * difference).sum();
        sum / (samples.row_count() * samples.column_count()).max(1) as f64
    }
}

fn set_sum<'a>(level: Level, sum: &mut Matrix, terms: impl Iterator<Item = &'a Matrix>) {
    let sum = sum.padded_mut();
    sum.fill(0.0);
    dispatch!(level, _ => {
        for term in terms {
            sum.iter_mut().zip(term.padded()).for_each(|(sum, term)| *sum += term);
        }
    });
}

impl Shard {
    fn new(network: &Mlp, samples: &Matrix, rows: std::ops::Range<usize>) -> Self {
        let input =
            Matrix::from_fn(rows.len(), samples.column_count(), |row, column| samples.row(rows.start + row)[column]);
        let gradients: Vec<_> = network.layers.iter().map(|layer| layer.parameters().clone()).collect();
        let deltas: Vec<_> =
            gradients.iter().map(|layer| Matrix::zeros(rows.len(), layer.biases.column_count())).collect();
        Self { activations: [input].into_iter().chain(deltas.clone()).collect(), deltas, gradients }
    }

    fn forward(&mut self, level: Level, network: &Mlp) {
        for (index, layer) in network.layers.iter().enumerate() {
            let (earlier, later) = self.activations.split_at_mut(index + 1);
            layer.forward(level, &earlier[index], &mut later[0]);
            network.get_activation(index).forward(level, &mut later[0]);
        }
    }

    /// Computes this shard's term of the gradient of the mean squared error over all `sample_count` samples.
    fn compute_gradients(&mut self, level: Level, network: &Mlp, sample_count: usize) {
        self.forward(level, network);
        let last = network.layers.len() - 1;
        let (targets, outputs) = (&self.activations[0], &self.activations[last + 1]);
        let scale = 2.0 / (sample_count * targets.column_count()) as f32;
        dispatch!(level, _ => {
            for ((deltas, outputs), targets) in self.deltas[last].rows_mut().zip(outputs.rows()).zip(targets.rows()) {
                for ((delta, output), target) in deltas.iter_mut().zip(outputs).zip(targets) {
                    *delta = scale * (output - target);
                }
            }
        });
        for (index, layer) in network.layers.iter().enumerate().rev() {
            let (earlier, current) = self.deltas.split_at_mut(index);
            network.get_activation(index).backward(level, &self.activations[index + 1], &mut current[0]);
            Dense::compute_gradient(level, &self.activations[index], &current[0], &mut self.gradients[index]);
            if let Some(input_gradient) = earlier.last_mut() {
                layer.backward(level, &current[0], input_gradient);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::StreamId;

    /// A naive `f64` implementation of the loss.
    fn compute_reference_loss(layers: &[Parameters], samples: &Matrix) -> f64 {
        let loss = |sample: &[f32]| {
            let mut activations: Vec<f64> = sample.iter().map(|&value| value.into()).collect();
            for (index, Parameters { weights, biases }) in layers.iter().enumerate() {
                let output = |(column, &bias): (usize, &f32)| {
                    let terms =
                        weights.rows().zip(&activations).map(|(row, activation)| f64::from(row[column]) * activation);
                    let sum = f64::from(bias) + terms.sum::<f64>();
                    if index + 1 == layers.len() { 1.0 / (1.0 + (-sum).exp()) } else { sum.max(0.0) }
                };
                activations = biases.row(0).iter().enumerate().map(output).collect();
            }
            activations.iter().zip(sample).map(|(a, &b)| (a - f64::from(b)).powi(2)).sum::<f64>() / sample.len() as f64
        };
        samples.rows().map(loss).sum::<f64>() / samples.row_count() as f64
    }

    #[test]
    fn every_gradient_matches_finite_differences() {
        let mut random = Random::new([5, 0, 0], StreamId::Weights);
        let mut network = Mlp::new(&[19, 9, 5, 17, 19], &mut random);
        for layer in &mut network.layers {
            layer.update(|layer| {
                layer.biases.rows_mut().flatten().for_each(|bias| *bias = random.draw_normal(0.2) as f32)
            });
        }
        let samples = Matrix::from_fn(11, 19, |_, _| random.draw_fraction() as f32);
        let mut shard = Shard::new(&network, &samples, 0..11);
        shard.compute_gradients(Level::new(), &network, 11);
        let layers: Vec<_> = network.layers.iter().map(|layer| layer.parameters().clone()).collect();
        assert!(
            (network.compute_loss(Level::new(), &samples) - compute_reference_loss(&layers, &samples)).abs() < 1e-7
        );

        let accessors: [fn(&mut Parameters) -> &mut Matrix; 2] =
            [|layer| &mut layer.weights, |layer| &mut layer.biases];
        for (index, gradient) in shard.gradients.iter_mut().enumerate() {
            for get_matrix in accessors {
                assert!(get_matrix(gradient).padded().iter().any(|delta| delta.abs() > 1e-4));
                for (offset, &actual) in get_matrix(gradient).padded().iter().enumerate() {
                    let [(x0, y0), (x1, y1)] = [-1e-6, 1e-6].map(|step| {
                        let mut perturbed = layers.clone();
                        let value = &mut get_matrix(&mut perturbed[index]).padded_mut()[offset];
                        *value += step;
                        (f64::from(*value), compute_reference_loss(&perturbed, &samples))
                    });
                    let expected = (y1 - y0) / (x1 - x0);
                    assert!(
                        (f64::from(actual) - expected).abs() < 1e-8,
                        "layer {index}, {offset}: {actual} {expected}"
                    );
                }
            }
        }
    }
}
