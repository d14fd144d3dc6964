//! Dense layers, activation functions and their gradients. A matrix of activations has one row per sample.

use fearless_simd::{Level, dispatch};

use super::matmul::LeftOperand;
use super::matrix::Matrix;
use crate::random::Random;

/// A layer's weights and biases, or their gradients.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub(super) struct Parameters {
    /// One row per input.
    pub weights: Matrix,
    /// One row.
    pub biases: Matrix,
}

/// A fully connected layer.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub(super) struct Dense {
    parameters: Parameters,
    /// The transposed weights, for the backward pass. `None` in an input layer, which propagates no gradient.
    transposed: Option<Matrix>,
}

impl Dense {
    /// Initialises the weights with Glorot and Bengio's uniform distribution, and the biases with zero.
    pub fn new(inputs: usize, outputs: usize, is_input_layer: bool, random: &mut Random) -> Self {
        let limit = libm::sqrt(6.0 / (inputs + outputs) as f64);
        let weights = Matrix::from_fn(inputs, outputs, |_, _| (limit * (2.0 * random.draw_fraction() - 1.0)) as f32);
        let transposed = (!is_input_layer).then(|| Matrix::zeros(outputs, inputs));
        let mut layer = Self { parameters: Parameters { weights, biases: Matrix::zeros(1, outputs) }, transposed };
        layer.update(|_| {});
        layer
    }

    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    pub fn update(&mut self, update: impl FnOnce(&mut Parameters)) {
        update(&mut self.parameters);
        if let Some(transposed) = &mut self.transposed {
            transposed.set_transpose(&self.parameters.weights);
        }
    }

    pub fn forward(&self, level: Level, input: &Matrix, output: &mut Matrix) {
        output.set_product(level, LeftOperand::Normal(input), &self.parameters.weights, Some(&self.parameters.biases));
    }

    pub fn compute_gradient(level: Level, input: &Matrix, output_gradient: &Matrix, gradient: &mut Parameters) {
        gradient.weights.set_product(level, LeftOperand::Transposed(input), output_gradient, None);
        gradient.biases.set_column_sums(level, output_gradient);
    }

    pub fn backward(&self, level: Level, output_gradient: &Matrix, input_gradient: &mut Matrix) {
        let transposed = self.transposed.as_ref().expect("an input layer has no backward pass");
        input_gradient.set_product(level, LeftOperand::Normal(output_gradient), transposed, None);
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Activation {
    Relu,
    Sigmoid,
}

impl Activation {
    /// Applies the function in place. `Sigmoid` also overwrites the row padding, which is never read.
    pub fn forward(self, level: Level, values: &mut Matrix) {
        let values = values.padded_mut();
        dispatch!(level, _ => match self {
            Self::Relu => values.iter_mut().for_each(|value| *value = if *value > 0.0 { *value } else { 0.0 }),
            Self::Sigmoid => values.iter_mut().for_each(|value| *value = sigmoid(*value)),
        });
    }

    /// Converts `gradient` in place from the gradient of `activated` to that of the pre-activations.
    pub fn backward(self, level: Level, activated: &Matrix, gradient: &mut Matrix) {
        let pairs = gradient.padded_mut().iter_mut().zip(activated.padded());
        dispatch!(level, _ => match self {
            Self::Relu => pairs.for_each(|(gradient, &value)| *gradient = if value > 0.0 { *gradient } else { 0.0 }),
            Self::Sigmoid => pairs.for_each(|(gradient, &value)| *gradient *= value * (1.0 - value)),
        });
    }
}

/// The logistic function, with a relative error below 3e-7. `x` is clamped to ±20, which keeps gradients from becoming
/// subnormal and slow. `libm`'s exponential does not vectorise, and would dominate the training time.
#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits of the mantissa.
    const ROUNDING_BIAS: f32 = (3 << 22) as f32;
    // ln 2 as a high and a low part. The high part has so few bits that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const TAYLOR_COEFFICIENTS: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    // e^−x = 2^power · e^remainder, with |remainder| ≤ ln 2 / 2.
    let exponent = (-x).clamp(-20.0, 20.0);
    let shifted = exponent * std::f32::consts::LOG2_E + ROUNDING_BIAS;
    let power = shifted - ROUNDING_BIAS;
    let remainder = exponent - power * LN_2[0] - power * LN_2[1];
    let series = TAYLOR_COEFFICIENTS.into_iter().fold(1.0 / 5040.0, |sum, term| sum * remainder + term);
    1.0 / (1.0 + f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sigmoid_matches_std_exp() {
        for x in (-25_000..25_000).map(|thousandths| thousandths as f32 / 1000.0).chain([f32::MIN, f32::MAX]) {
            let expected = 1.0 / (1.0 + f64::from(-x).clamp(-20.0, 20.0).exp());
            assert!((f64::from(sigmoid(x)) / expected - 1.0).abs() < 3e-7, "at {x}");
        }
    }
}
