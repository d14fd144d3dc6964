//! 3D convolution, batch normalisation and dropout. A matrix of activations has one column per channel. Its row index
//! is `cell * batch_size + sample`, so a convolution is a sum of products of contiguous blocks.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layers::Parameters;
use super::matmul::{BlockProduct, Gemm, LeftOperand};
use super::matrix::Matrix;
use crate::random::Random;

const TAP_COUNT: usize = 27;

/// As in PyTorch.
const NORM_EPSILON: f32 = 1e-5;
const NORM_MOMENTUM: f32 = 0.1;

/// The dimensions of a batch. `shape` starts with the axis that varies fastest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub shape: [usize; 3],
    pub batch_size: usize,
}

impl Layout {
    pub fn cell_count(self) -> usize {
        self.shape.iter().product()
    }

    /// The input cell that kernel element `tap` reads for output `cell`, or `None` in the zero padding.
    fn find_input(self, cell: usize, tap: usize) -> Option<usize> {
        let [a, b, c] = self.shape;
        let shift = |coordinate: usize, tap: usize, length: usize| {
            (coordinate + tap % 3).checked_sub(1).filter(|&coordinate| coordinate < length)
        };
        Some(shift(cell % a, tap, a)? + a * (shift(cell / a % b, tap / 3, b)? + b * shift(cell / a / b, tap / 9, c)?))
    }
}

/// A 3 × 3 × 3 convolution. It has no bias, because batch normalisation follows.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Conv3d {
    /// Row `tap * inputs + input` has that input channel's weight for each output channel.
    pub weights: Matrix,
}

fn convolve(level: Level, layout: Layout, input: &Matrix, weights: &Matrix, output: &mut Matrix) {
    let (depth, chunk_size) = (input.column_count(), layout.batch_size * output.stride());
    output.padded_mut().par_chunks_mut(chunk_size).enumerate().for_each(|(cell, rows)| {
        let to_block = |tap| {
            let left_start = layout.find_input(cell, tap)? * layout.batch_size;
            Some(BlockProduct { left_start, right_start: tap * depth, depth })
        };
        let blocks: Vec<_> = (0..TAP_COUNT).filter_map(to_block).collect();
        Gemm { left: LeftOperand::Normal(input), right: weights, blocks: &blocks, bias: None }.write(level, rows);
    });
}

impl Conv3d {
    /// Initialises the weights uniformly within ±1 / √fan-in, as PyTorch does.
    pub fn new(inputs: usize, outputs: usize, random: &mut Random) -> Self {
        let limit = 1.0 / libm::sqrt((TAP_COUNT * inputs) as f64);
        let draw = |_, _| (limit * (2.0 * random.draw_fraction() - 1.0)) as f32;
        Self { weights: Matrix::from_fn(TAP_COUNT * inputs, outputs, draw) }
    }

    pub fn forward(&self, level: Level, layout: Layout, input: &Matrix, output: &mut Matrix) {
        convolve(level, layout, input, &self.weights, output);
    }

    /// Computes `input_gradient` by a convolution with the flipped and transposed kernel.
    pub fn backward(&self, level: Level, layout: Layout, output_gradient: &Matrix, input_gradient: &mut Matrix) {
        let (inputs, outputs) = (input_gradient.column_count(), output_gradient.column_count());
        let weight =
            |row: usize, input| self.weights.row((TAP_COUNT - 1 - row / outputs) * inputs + input)[row % outputs];
        convolve(level, layout, output_gradient, &Matrix::from_fn(TAP_COUNT * outputs, inputs, weight), input_gradient);
    }

    pub fn compute_gradient(level: Level, layout: Layout, input: &Matrix, deltas: &Matrix, gradient: &mut Matrix) {
        let (depth, chunk_size) = (layout.batch_size, input.column_count() * gradient.stride());
        gradient.padded_mut().par_chunks_mut(chunk_size).enumerate().for_each(|(tap, rows)| {
            let mut blocks = Vec::<BlockProduct>::new();
            for (cell, source) in
                (0..layout.cell_count()).filter_map(|cell| Some((cell, layout.find_input(cell, tap)?)))
            {
                match blocks.last_mut() {
                    Some(last) if last.right_start + last.depth == cell * depth => last.depth += depth,
                    _ => blocks.push(BlockProduct { left_start: source * depth, right_start: cell * depth, depth }),
                }
            }
            Gemm { left: LeftOperand::Transposed(input), right: deltas, blocks: &blocks, bias: None }
                .write(level, rows);
        });
    }
}

/// Ioffe and Szegedy's batch normalisation. Each of its matrices is one row.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct BatchNorm {
    pub parameters: Parameters,
    /// Running statistics, for inference.
    mean: Matrix,
    variance: Matrix,
}

/// The values of a [`BatchNorm`]'s forward pass that its backward pass needs.
pub(super) struct BatchNormCache {
    /// The input, which the forward pass normalises in place.
    pub activations: Matrix,
    mean: Matrix,
    variance: Matrix,
}

impl BatchNormCache {
    pub fn new(rows: usize, channels: usize) -> Self {
        let zeros = Matrix::zeros(1, channels);
        Self { activations: Matrix::zeros(rows, channels), mean: zeros.clone(), variance: zeros }
    }

    #[inline(always)]
    fn compute_scale<S: Simd>(variance: &Matrix, simd: S) -> Matrix {
        let mut scale = variance.clone();
        scale.update(
            simd,
            #[inline(always)]
            |variance, _, _| f32x16::splat(simd, 1.0) / (variance + NORM_EPSILON).sqrt(),
        );
        scale
    }
}

impl BatchNorm {
    pub fn new(channels: usize) -> Self {
        let (ones, zeros) = (Matrix::from_fn(1, channels, |_, _| 1.0), Matrix::zeros(1, channels));
        Self { parameters: Parameters { weights: ones.clone(), biases: zeros.clone() }, mean: zeros, variance: ones }
    }

    /// Uses the batch's statistics if `is_training`, and otherwise the running statistics.
    pub fn forward(&self, level: Level, is_training: bool, input: &mut BatchNormCache, output: &mut Matrix) {
        let (BatchNormCache { activations, mean, variance }, Parameters { weights, biases }) =
            (input, &self.parameters);
        let (rows, weight) = (activations.row_count(), 1.0 / activations.row_count() as f32);
        dispatch!(level, simd => {
            if is_training {
                mean.set_sum(simd, rows, #[inline(always)] |row, column| activations.load(simd, row + column) * weight);
                variance.set_sum(simd, rows, #[inline(always)] |row, column| {
                    let deviation = activations.load(simd, row + column) - mean.load(simd, column);
                    deviation * deviation * weight
                });
            } else {
                (*mean, *variance) = (self.mean.clone(), self.variance.clone());
            }
            let scale = BatchNormCache::compute_scale(variance, simd);
            activations.update(simd, #[inline(always)] |raw, _, column| (raw - mean.load(simd, column)) * scale.load(simd, column));
            output.update(simd, #[inline(always)] |_, row, column| {
                activations.load(simd, row + column) * weights.load(simd, column) + biases.load(simd, column)
            });
        });
    }

    pub fn update_running_stats(&mut self, batch: &BatchNormCache) {
        let rows = batch.activations.row_count() as f32;
        for (running, observed, factor) in
            [(&mut self.mean, &batch.mean, 1.0), (&mut self.variance, &batch.variance, rows / (rows - 1.0).max(1.0))]
        {
            let pairs = running.padded_mut().iter_mut().zip(observed.padded());
            pairs.for_each(|(running, observed)| *running += NORM_MOMENTUM * (observed * factor - *running));
        }
    }

    /// Converts `deltas` in place from the output's gradient to the input's, and writes the parameters' `gradient`.
    pub fn backward(&self, level: Level, input: &BatchNormCache, deltas: &mut Matrix, gradient: &mut Parameters) {
        let (rows, weight, activations) = (deltas.row_count(), 1.0 / deltas.row_count() as f32, &input.activations);
        gradient.biases.set_column_sums(level, deltas);
        dispatch!(level, simd => {
            gradient.weights.set_sum(simd, rows, #[inline(always)] |row, column| deltas.load(simd, row + column) * activations.load(simd, row + column));
            let scale = BatchNormCache::compute_scale(&input.variance, simd);
            deltas.update(simd, #[inline(always)] |delta, row, column| {
                let common = gradient.biases.load(simd, column) + activations.load(simd, row + column) * gradient.weights.load(simd, column);
                (delta - common * weight) * self.parameters.weights.load(simd, column) * scale.load(simd, column)
            });
        });
    }
}

/// Zeroes each activation with `probability`, and scales the others to preserve the mean.
pub(super) struct Dropout {
    probability: f64,
    /// Two bytes per activation.
    random_bytes: Vec<u8>,
}

impl Dropout {
    pub fn new(probability: f64, activations: &Matrix) -> Self {
        Self { probability, random_bytes: vec![0; 2 * activations.padded().len()] }
    }

    pub fn draw_mask(&mut self, mut random: Random) {
        random.fill(&mut self.random_bytes);
    }

    /// Applies the current mask, to activations in the forward pass or to their gradients in the backward pass.
    pub fn apply(&self, level: Level, activations: &mut Matrix) {
        let (threshold, scale) = ((self.probability * 65_536.0) as u16, (1.0 / (1.0 - self.probability)) as f32);
        let pairs = activations.padded_mut().iter_mut().zip(self.random_bytes.as_chunks().0);
        dispatch!(level, _ => pairs.for_each(|(activation, &draw)| *activation = if u16::from_le_bytes(draw) < threshold { 0.0 } else { *activation * scale }));
    }
}
