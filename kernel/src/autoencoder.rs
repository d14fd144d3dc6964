//! The forward pass of the autoencoder whose reconstruction error measures a terrain's novelty.
//!
//! The network is 200-64-32-64-200, with ReLU on the hidden layers and a sigmoid on the output. It is evaluated
//! directly from the bytes that a run stores and a board receives. Each layer has:
//!
//! | Bytes | Content |
//! |---|---|
//! | 1 | the weights' fraction bits, of which only the low five bits count |
//! | for each output: 4 | its bias, with 16 fraction bits |
//! | and 2 for each input | its weights |
//!
//! Numbers are signed and little-endian. Every byte array is a valid network, and activations saturate at ±32,768.

use fixed::types::{I16F16, I32F32, U16F16};

use crate::Terrain;
use crate::math::exp::logistic;
use crate::physics::Ground;

/// The width of the input, and of each layer's output.
pub const LAYER_WIDTHS: [usize; 5] = [Terrain::POINTS, 64, 32, 64, Terrain::POINTS];

/// The size of a serialised network, in bytes.
pub const NETWORK_BYTES: usize = {
    let (mut bytes, mut layer) = (0, 0);
    while layer + 1 < LAYER_WIDTHS.len() {
        bytes += 1 + LAYER_WIDTHS[layer + 1] * unit_bytes(LAYER_WIDTHS[layer]);
        layer += 1;
    }
    bytes
};
const _: () = assert!(NETWORK_BYTES <= 64_000);

/// The maximum number of fraction bits in a layer's weights.
pub const MAX_FRACTION_BITS: u8 = 31;

const fn unit_bytes(inputs: usize) -> usize {
    size_of::<I16F16>() + inputs * size_of::<i16>()
}

/// A height as a fraction of the maximum height, 24 m.
pub type NormalizedHeight = U16F16;

/// The value of one unit in the network.
pub type Signal = I16F16;

type Signals = [Signal; Terrain::POINTS];

/// The width of the bottleneck layer.
pub const LATENT_WIDTH: usize = LAYER_WIDTHS[2];

/// The latent vector: the bottleneck's values before the ReLU, so that a negative unit still distinguishes terrains.
pub type Latent = [Signal; LATENT_WIDTH];

/// A network in memory that the caller owns.
#[derive(Clone, Copy, Debug)]
pub struct Autoencoder<'a>(pub &'a [u8; NETWORK_BYTES]);

impl Autoencoder<'_> {
    /// The mean absolute difference between the heights and their reconstruction.
    pub fn reconstruction_error(self, terrain: &Terrain) -> NormalizedHeight {
        let differences = normalize_heights(terrain).into_iter().zip(self.reconstruct(terrain));
        let sum: NormalizedHeight =
            differences.map(|(height, reconstructed)| height.unsigned_dist(reconstructed)).sum();
        (sum + NormalizedHeight::DELTA * (Terrain::POINTS as u32 / 2)) / Terrain::POINTS as u32
    }

    /// The network's reconstruction of the heights, as fractions of 24 m.
    pub fn reconstruct(self, terrain: &Terrain) -> [I16F16; Terrain::POINTS] {
        let signals = self.forward(LAYER_WIDTHS.len() - 1, terrain);
        signals.map(|signal| I16F16::from_num(logistic([signal.into()])[0] + I32F32::from(I16F16::DELTA) / 2))
    }

    /// The terrain's latent vector.
    pub fn encode(self, terrain: &Terrain) -> Latent {
        let signals = self.forward(2, terrain);
        core::array::from_fn(|unit| signals[unit])
    }

    /// Runs the first `layer_count` layers, and returns the outputs of the last one before its activation.
    fn forward(self, layer_count: usize, terrain: &Terrain) -> Signals {
        let (mut signals, mut remaining) = (normalize_heights(terrain), &self.0[..]);
        for &[inputs, outputs] in LAYER_WIDTHS.array_windows().take(layer_count) {
            let (layer, next_layers) = remaining.split_at(1 + outputs * unit_bytes(inputs));
            // Apply the previous layer's ReLU. For the first layer it has no effect, because no height is negative.
            let rectified = signals.map(|signal| signal.max(I16F16::ZERO));
            for (signal, unit) in signals.iter_mut().zip(layer[1..].chunks_exact(unit_bytes(inputs))) {
                *signal = affine(unit, layer[0] & MAX_FRACTION_BITS, &rectified);
            }
            remaining = next_layers;
        }
        signals
    }
}

fn normalize_heights(terrain: &Terrain) -> Signals {
    let divisor = Ground::MAX_HEIGHT.to_bits() >> I16F16::FRAC_NBITS;
    terrain.heights().map(|height| I16F16::from_bits((height.to_bits() + divisor / 2) / divisor))
}

/// One unit's `bias + weights · inputs`. The sum of 200 products of 16 and 32 bits needs only 55 bits.
fn affine(unit: &[u8], fraction_bits: u8, inputs: &Signals) -> I16F16 {
    let Some((&bias, weights)) = unit.split_first_chunk() else { return I16F16::ZERO };
    let terms = weights.as_chunks().0.iter().zip(inputs);
    let sum: i64 =
        terms.map(|(&weight, input)| i64::from(i16::from_le_bytes(weight)) * i64::from(input.to_bits())).sum();
    let rounded = (sum + (1 << fraction_bits >> 1)) >> fraction_bits;
    I16F16::from_bits((rounded + i64::from(i32::from_le_bytes(bias))).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Real;

    fn flat_terrain(metres: i32) -> Terrain {
        Terrain::new(&[Real::from_num(metres); Terrain::POINTS]).unwrap()
    }

    #[test]
    fn zero_weights_reconstruct_one_half() {
        let errors = [0, 6, 12, 24]
            .map(|metres| Autoencoder(&[0; NETWORK_BYTES]).reconstruction_error(&flat_terrain(metres)).to_num::<f64>());
        assert_eq!(errors, [0.5, 0.25, 0.0, 0.5]);
    }

    #[test]
    fn extreme_weights_saturate() {
        for (weight, error) in [(i16::MAX, 0), (i16::MIN, 1)] {
            let mut bytes = Vec::new();
            for &[inputs, outputs] in LAYER_WIDTHS.array_windows() {
                let weight = if outputs == Terrain::POINTS { weight } else { i16::MAX };
                bytes.push(0);
                bytes.extend(
                    [&i32::MAX.to_le_bytes()[..], &weight.to_le_bytes().repeat(inputs)].concat().repeat(outputs),
                );
            }
            assert_eq!(Autoencoder(&bytes.try_into().unwrap()).reconstruction_error(&flat_terrain(24)), error);
        }
    }
}
