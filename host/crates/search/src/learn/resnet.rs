//! FEFFuL's estimator: a 3D residual network that predicts the probability that a structure is liked.
//!
//! A *unit* is a convolution and a batch normalisation. The stem is one unit with ReLU. A residual block has two units:
//! the first with ReLU and dropout, and the second with dropout, the skip connection and ReLU. The head is dropout and
//! a dense layer.

use ambler_kernel::Simd;
use fearless_simd::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adam::Adam;
use super::conv3d::{BatchNorm, BatchNormCache, Conv3d, Dropout, Layout};
use super::layers::{Activation, Dense, Parameters, sigmoid};
use super::matrix::{Matrix, to_simd_level};
use crate::config::EstimatorSettings;
use crate::random::{Random, StreamId};

/// Two channels for each cell of a volume.
pub type Voxels = [[f32; 2]];

const INFERENCE_BATCH_SIZE: usize = 32;

/// A binary classifier of [`Voxels`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ResNet3d {
    shape: [usize; 3],
    units: Vec<(Conv3d, BatchNorm)>,
    head: Dense,
}

/// Buffers for the forward and backward passes at one batch size.
struct Workspace {
    level: Level,
    layout: Layout,
    /// The input, followed by each unit's output after its ReLU.
    activations: Vec<Matrix>,
    norm_caches: Vec<BatchNormCache>,
    /// One for each unit but the stem, then one for the head. Empty for inference.
    dropouts: Vec<Dropout>,
    /// The head's input and output, with a row for each sample.
    flat: Matrix,
    logits: Matrix,
    /// The gradient being backpropagated, the gradient of the skip connection, and a scratch buffer.
    deltas: [Matrix; 3],
}

fn is_block_end(unit: usize) -> bool {
    unit > 0 && unit.is_multiple_of(2)
}

fn add(sum: &mut Matrix, term: &Matrix) {
    sum.padded_mut().iter_mut().zip(term.padded()).for_each(|(sum, term)| *sum += term);
}

impl Workspace {
    fn new(network: &ResNet3d, level: Level, batch_size: usize, training: Option<&EstimatorSettings>) -> Self {
        let (layout, units) = (Layout { shape: network.shape, batch_size }, network.units.len());
        let (rows, channels) = (layout.cell_count() * batch_size, network.units[0].0.weights.column_count());
        let activations = Matrix::zeros(rows, channels);
        let probabilities = training
            .iter()
            .flat_map(|settings| (1..units).map(|_| settings.block_dropout).chain([settings.output_dropout]));
        Self {
            level,
            layout,
            activations: [Matrix::zeros(rows, 2)].into_iter().chain(vec![activations.clone(); units]).collect(),
            norm_caches: (0..units).map(|_| BatchNormCache::new(rows, channels)).collect(),
            dropouts: probabilities.map(|probability| Dropout::new(probability, &activations)).collect(),
            flat: Matrix::zeros(batch_size, layout.cell_count() * channels),
            logits: Matrix::zeros(batch_size, 1),
            deltas: [activations.clone(), activations.clone(), activations],
        }
    }

    /// Writes the network's output to `self.logits`.
    fn forward(&mut self, network: &ResNet3d, batch: &[&Voxels]) {
        let (level, batch_size, is_training) = (self.level, batch.len(), !self.dropouts.is_empty());
        self.activations[0]
            .rows_mut()
            .enumerate()
            .for_each(|(row, values)| values.copy_from_slice(&batch[row % batch_size][row / batch_size]));
        for (unit, (convolution, norm)) in network.units.iter().enumerate() {
            let (earlier, later) = self.activations.split_at_mut(unit + 1);
            convolution.forward(level, self.layout, &earlier[unit], &mut self.norm_caches[unit].activations);
            norm.forward(level, is_training, &mut self.norm_caches[unit], &mut later[0]);
            // Dropout scales by a positive factor, so it commutes with ReLU.
            if unit > 0 && is_training {
                self.dropouts[unit - 1].apply(level, &mut later[0]);
            }
            if is_block_end(unit) {
                add(&mut later[0], &earlier[unit - 1]);
            }
            Activation::Relu.forward(level, &mut later[0]);
        }
        let last = &mut self.deltas[2];
        last.padded_mut().copy_from_slice(self.activations[network.units.len()].padded());
        self.dropouts.last().inspect(|dropout| dropout.apply(level, last));
        for (sample, flat) in self.flat.rows_mut().enumerate() {
            let cells = flat.chunks_mut(last.column_count()).zip(last.rows().skip(sample).step_by(batch_size));
            cells.for_each(|(flat, cell)| flat.copy_from_slice(cell));
        }
        network.head.forward(level, &self.flat, &mut self.logits);
    }

    /// Writes the gradient of the mean cross-entropy to the parameters of `gradient`.
    fn backward(&mut self, network: &ResNet3d, labels: &[bool], gradient: &mut ResNet3d) {
        let (level, batch_size, [deltas, skip_deltas, scratch]) = (self.level, labels.len(), &mut self.deltas);
        for (logit, &label) in self.logits.rows_mut().zip(labels) {
            logit[0] = (sigmoid(logit[0]) - f32::from(label)) / batch_size as f32;
        }
        gradient.head.update(|parameters| Dense::compute_gradient(level, &self.flat, &self.logits, parameters));
        network.head.backward(level, &self.logits, &mut self.flat);
        for (row, deltas) in deltas.rows_mut().enumerate() {
            deltas.copy_from_slice(&self.flat.row(row % batch_size)[row / batch_size * deltas.len()..][..deltas.len()]);
        }
        self.dropouts[network.units.len() - 1].apply(level, deltas);

        for (unit, ((convolution, norm), gradient)) in network.units.iter().zip(&mut gradient.units).enumerate().rev() {
            Activation::Relu.backward(level, &self.activations[unit + 1], deltas);
            if is_block_end(unit) {
                skip_deltas.padded_mut().copy_from_slice(deltas.padded());
            }
            if unit > 0 {
                self.dropouts[unit - 1].apply(level, deltas);
            }
            norm.backward(level, &self.norm_caches[unit], deltas, &mut gradient.1.parameters);
            Conv3d::compute_gradient(level, self.layout, &self.activations[unit], deltas, &mut gradient.0.weights);
            if unit > 0 {
                convolution.backward(level, self.layout, deltas, scratch);
                std::mem::swap(deltas, scratch);
            }
            if is_block_end(unit + 1) {
                add(deltas, skip_deltas);
            }
        }
    }
}

impl ResNet3d {
    /// Creates a network with random weights. `shape` starts with the axis that varies fastest.
    pub fn new(shape: [usize; 3], settings: &EstimatorSettings, seed: u64) -> Self {
        let (channels, random) = (settings.channels as usize, &mut Random::new([seed, 0, 1], StreamId::Weights));
        let unit =
            |unit| (Conv3d::new(if unit == 0 { 2 } else { channels }, channels, random), BatchNorm::new(channels));
        let units = (0..=2 * settings.blocks).map(unit).collect();
        Self { shape, units, head: Dense::new(shape.iter().product::<usize>() * channels, 1, false, random) }
    }

    /// Calls `visit` on every trainable matrix, in a fixed order.
    fn for_each_matrix(&mut self, mut visit: impl FnMut(&mut Matrix)) {
        for (convolution, BatchNorm { parameters: Parameters { weights, biases }, .. }) in &mut self.units {
            [&mut convolution.weights, weights, biases].into_iter().for_each(&mut visit);
        }
        self.head.update(|Parameters { weights, biases }| [weights, biases].into_iter().for_each(visit));
    }

    /// Continues training from the current weights. `key` seeds the batch order and the dropout masks. Neither `simd`
    /// nor the current `rayon` pool changes the result.
    pub fn train(&mut self, samples: &[(&Voxels, bool)], settings: &EstimatorSettings, key: [u64; 2], simd: Simd) {
        let (level, mut samples, mut gradient) = (to_simd_level(simd), samples.to_vec(), self.clone());
        let (mut optimizers, mut workspaces) = (Vec::new(), Vec::<Workspace>::new());
        self.for_each_matrix(|matrix| optimizers.push((Adam::new(settings.learning_rate, matrix), matrix.clone())));
        let (mut order, mut mask_count) = (Random::new([key[0], key[1], 0], StreamId::Order), 0);

        // Inside the pool, a step does not have to wake its threads.
        rayon::scope(|_| {
            for _ in 0..settings.epochs {
                order.shuffle(&mut samples);
                for batch in samples.chunks(settings.batch_size as usize) {
                    let existing = workspaces.iter().position(|workspace| workspace.layout.batch_size == batch.len());
                    let index = existing.unwrap_or_else(|| {
                        workspaces.push(Workspace::new(self, level, batch.len(), Some(settings)));
                        workspaces.len() - 1
                    });
                    let (workspace, (voxels, labels)): (_, (Vec<_>, Vec<_>)) =
                        (&mut workspaces[index], batch.iter().copied().unzip());
                    let draw = |(layer, dropout): (usize, &mut Dropout)| {
                        dropout.draw_mask(Random::new([key[0], key[1], mask_count + layer as u64], StreamId::Dropout))
                    };
                    workspace.dropouts.par_iter_mut().enumerate().for_each(draw);
                    mask_count += workspace.dropouts.len() as u64;

                    workspace.forward(self, &voxels);
                    workspace.backward(self, &labels, &mut gradient);
                    for ((_, norm), cache) in self.units.iter_mut().zip(&workspace.norm_caches) {
                        norm.update_running_stats(cache);
                    }
                    self.step(level, &mut gradient, &mut optimizers);
                }
            }
        });
    }

    fn step(&mut self, level: Level, gradient: &mut Self, optimizers: &mut [(Adam, Matrix)]) {
        let mut buffers = optimizers.iter_mut().map(|(_, buffer)| buffer);
        gradient.for_each_matrix(|matrix| buffers.next().into_iter().for_each(|buffer| std::mem::swap(matrix, buffer)));
        let mut optimizers = optimizers.iter_mut();
        self.for_each_matrix(|matrix| {
            optimizers.next().into_iter().for_each(|(adam, gradient)| adam.step(level, matrix, gradient))
        });
    }

    /// The probability that each of `structures` is liked.
    pub fn predict_probabilities(&self, structures: &[&Voxels], simd: Simd) -> Vec<f64> {
        let predict_batch = |batch: &[&Voxels]| {
            let mut workspace = Workspace::new(self, to_simd_level(simd), batch.len(), None);
            workspace.forward(self, batch);
            workspace.logits.rows().map(|logit| f64::from(sigmoid(logit[0]))).collect::<Vec<_>>()
        };
        structures.chunks(INFERENCE_BATCH_SIZE).flat_map(predict_batch).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A naive `f64` implementation of the training loss, with activations indexed by sample, cell and channel.
    fn compute_reference_loss(network: &ResNet3d, batch: &[&Voxels], labels: &[bool], masks: &[Matrix]) -> f64 {
        let ([a, b, c], batch_size) = (network.shape.map(|side| side as i32), batch.len());
        let cells: Vec<_> = (0..a * b * c).map(|cell| [cell % a, cell / a % b, cell / a / b]).collect();
        let mut layer_outputs: Vec<Vec<Vec<Vec<f64>>>> =
            vec![batch.iter().map(|voxels| voxels.iter().map(|cell| cell.map(f64::from).to_vec()).collect()).collect()];
        let mask = |layer: usize, sample: usize, cell: usize, channel: usize| {
            f64::from(masks[layer].row(cell * batch_size + sample)[channel])
        };
        for (unit, (convolution, norm)) in network.units.iter().enumerate() {
            let (input, channels) = (&layer_outputs[unit], convolution.weights.column_count());
            let mut output = vec![vec![vec![0.0; channels]; cells.len()]; batch_size];
            for channel in 0..channels {
                let convolved = |(sample, output_cell): (usize, usize)| -> f64 {
                    let terms = cells.iter().zip(&input[sample]).flat_map(|(other, values)| {
                        let offset = [0, 1, 2].map(|axis| other[axis] - cells[output_cell][axis] + 1);
                        let tap = offset
                            .iter()
                            .all(|step| (0..3).contains(step))
                            .then(|| (offset[0] + 3 * offset[1] + 9 * offset[2]) as usize);
                        values.iter().enumerate().filter_map(move |(from, value)| {
                            Some(value * f64::from(convolution.weights.row(tap? * values.len() + from)[channel]))
                        })
                    });
                    terms.sum()
                };
                let indices: Vec<_> =
                    (0..batch_size).flat_map(|sample| (0..cells.len()).map(move |cell| (sample, cell))).collect();
                let values: Vec<_> = indices.iter().copied().map(convolved).collect();
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64;
                let [gain, shift] =
                    [&norm.parameters.weights, &norm.parameters.biases].map(|row| f64::from(row.row(0)[channel]));
                for (&(sample, cell), convolved) in indices.iter().zip(values) {
                    let normal = (convolved - mean) / (variance + 1e-5).sqrt() * gain + shift;
                    output[sample][cell][channel] = match unit {
                        0 => normal.max(0.0),
                        _ if unit % 2 == 1 => normal.max(0.0) * mask(unit - 1, sample, cell, channel),
                        _ => (normal * mask(unit - 1, sample, cell, channel)
                            + layer_outputs[unit - 1][sample][cell][channel])
                            .max(0.0),
                    };
                }
            }
            layer_outputs.push(output);
        }
        let (Parameters { weights, biases }, last) = (network.head.parameters(), network.units.len());
        let loss = |(sample, cells): (usize, &Vec<Vec<f64>>)| {
            let dropped = cells.iter().enumerate().flat_map(|(cell, values)| {
                values.iter().enumerate().map(move |(channel, value)| value * mask(last - 1, sample, cell, channel))
            });
            let logit = f64::from(biases.row(0)[0])
                + dropped.zip(weights.rows()).map(|(value, weight)| value * f64::from(weight[0])).sum::<f64>();
            (1.0 + (if labels[sample] { -logit } else { logit }).exp()).ln()
        };
        layer_outputs[last].iter().enumerate().map(loss).sum::<f64>() / batch_size as f64
    }

    #[test]
    fn gradients_match_finite_differences_of_reference_loss() {
        for (channels, batch_size, stride) in [(3, 3, 5), (16, 9, 997)] {
            let settings = EstimatorSettings { channels, ..Default::default() };
            let (mut network, mut random) = (ResNet3d::new([3, 2, 2], &settings, 1), Random::for_child(1, 1, 1));
            network.for_each_matrix(|matrix| {
                matrix.rows_mut().flatten().for_each(|value| *value += random.draw_normal(0.1) as f32)
            });
            let voxels: Vec<Vec<_>> = (0..batch_size)
                .map(|_| (0..12).map(|_| [0; 2].map(|_| random.draw_fraction() as f32)).collect())
                .collect();
            let (batch, labels): (Vec<_>, Vec<_>) =
                voxels.iter().enumerate().map(|(sample, voxels)| (&voxels[..], sample % 2 == 0)).unzip();

            let (mut workspace, mut gradient) =
                (Workspace::new(&network, Level::new(), batch_size, Some(&settings)), network.clone());
            let mask = |(layer, dropout): (usize, &mut Dropout)| {
                let mut ones = Matrix::from_fn(12 * batch_size, channels as usize, |_, _| 1.0);
                dropout.draw_mask(Random::for_child(2, 2, layer as u64));
                dropout.apply(Level::new(), &mut ones);
                ones
            };
            let masks: Vec<_> = workspace.dropouts.iter_mut().enumerate().map(mask).collect();
            let factors: Vec<_> = masks[0].rows().flatten().collect();
            assert!(
                factors.iter().all(|&&factor| factor == 0.0 || factor == 2.5)
                    && (factors.iter().copied().sum::<f32>() / factors.len() as f32 - 1.0).abs() < 0.3
            );
            workspace.forward(&network, &batch);
            workspace.backward(&network, &labels, &mut gradient);

            let mut actual = Vec::new();
            gradient.for_each_matrix(|matrix| actual.push(matrix.rows().flatten().copied().collect::<Vec<_>>()));
            let offsets = |index: usize| (0..actual[index].len()).step_by(stride).map(move |offset| (index, offset));
            for (index, offset) in (0..actual.len()).flat_map(offsets) {
                let [(x0, y0), (x1, y1)] = [-1e-6, 1e-6].map(|step| {
                    let (mut perturbed, mut counter, mut x) = (network.clone(), 0.., 0.0);
                    perturbed.for_each_matrix(|matrix| {
                        if let Some(value) = matrix.rows_mut().flatten().nth(offset).filter(|_| counter.start == index)
                        {
                            *value += step;
                            x = f64::from(*value);
                        }
                        counter.next();
                    });
                    (x, compute_reference_loss(&perturbed, &batch, &labels, &masks))
                });
                let (actual, expected) = (f64::from(actual[index][offset]), (y1 - y0) / (x1 - x0));
                let tolerance = 1e-5 + 1e-4 * expected.abs();
                assert!((actual - expected).abs() < tolerance, "matrix {index}[{offset}]: {actual} != {expected}");
            }
        }
    }
}
