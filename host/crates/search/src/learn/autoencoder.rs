//! Training the terrain autoencoder, and quantising it to the kernel's fixed-point format.

use std::sync::Arc;

use ambler_kernel::autoencoder::{self, LAYER_WIDTHS, MAX_FRACTION_BITS, NETWORK_BYTES};
use ambler_kernel::physics::Ground;
use ambler_kernel::{Simd, Terrain};

use super::layers::Parameters;
use super::matrix::{Matrix, to_simd_level};
use super::mlp::Mlp;
use crate::config::AutoencoderSettings;
use crate::random::{Random, StreamId};

/// A quantised autoencoder. Clones share the memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Autoencoder(Arc<[u8; NETWORK_BYTES]>);

impl std::fmt::Debug for Autoencoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Autoencoder").finish_non_exhaustive()
    }
}

impl Autoencoder {
    /// Returns `None` unless `bytes` has the length `NETWORK_BYTES`.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Arc::<[u8]>::from(bytes).try_into().ok().map(Self)
    }

    /// The network, for the kernel to run.
    pub fn network(&self) -> autoencoder::Autoencoder<'_> {
        autoencoder::Autoencoder(&self.0)
    }

    fn quantize(network: &Mlp) -> Self {
        let mut bytes = Vec::with_capacity(NETWORK_BYTES);
        for Parameters { weights, biases } in network.layers.iter().map(|layer| layer.parameters()) {
            let to_fixed = |value: f32, bits: u8| libm::round(f64::from(value) * (1u64 << bits) as f64);
            let max_weight = weights.padded().iter().fold(0.0, |max_weight, weight| weight.abs().max(max_weight));
            let bits =
                (0..=MAX_FRACTION_BITS).rfind(|&bits| to_fixed(max_weight, bits) <= f64::from(i16::MAX)).unwrap_or(0);
            bytes.push(bits);
            for (output, &bias) in biases.row(0).iter().enumerate() {
                bytes.extend((to_fixed(bias, 16) as i32).to_le_bytes());
                bytes.extend(weights.rows().flat_map(|row| (to_fixed(row[output], bits) as i16).to_le_bytes()));
            }
        }
        Self::from_bytes(&bytes).expect("the network has the kernel's `LAYER_WIDTHS`")
    }
}

/// The result of [`train_autoencoder`].
#[derive(Clone, Debug)]
pub struct TrainedAutoencoder {
    /// The quantised network.
    pub autoencoder: Autoencoder,
    /// The mean squared error on the training terrains before quantisation, with heights as fractions of 24 m.
    pub loss: f64,
    network: Mlp,
}

impl TrainedAutoencoder {
    /// Each terrain's mean absolute reconstruction error before quantisation.
    pub fn compute_unquantized_errors(&self, terrains: &[&Terrain]) -> Vec<f64> {
        let samples = normalize_heights(terrains);
        let error = |(sample, output): (&[f32], &[f32])| {
            sample.iter().zip(output).map(|(a, b)| f64::from(a - b).abs()).sum::<f64>() / Terrain::POINTS as f64
        };
        samples.rows().zip(self.network.predict(to_simd_level(Simd::detect()), &samples).rows()).map(error).collect()
    }
}

/// Trains from weights seeded by `key`, on the current `rayon` pool. Neither the pool nor `simd` changes the result.
pub fn train_autoencoder(
    terrains: &[&Terrain],
    settings: &AutoencoderSettings,
    key: [u64; 2],
    simd: Simd,
) -> TrainedAutoencoder {
    let (samples, level) = (normalize_heights(terrains), to_simd_level(simd));
    let mut network = Mlp::new(&LAYER_WIDTHS, &mut Random::new([key[0], key[1], 0], StreamId::Weights));
    // Inside the pool, an epoch does not have to wake its threads.
    rayon::scope(|_| network.train_reconstruction(level, &samples, settings.epochs, settings.learning_rate));
    let loss = network.compute_loss(level, &samples);
    TrainedAutoencoder { autoencoder: Autoencoder::quantize(&network), loss, network }
}

fn normalize_heights(terrains: &[&Terrain]) -> Matrix {
    let height = |row: usize, point: usize| f64::from(terrains[row].heights()[point]) / f64::from(Ground::MAX_HEIGHT);
    Matrix::from_fn(terrains.len(), Terrain::POINTS, |row, point| height(row, point) as f32)
}
