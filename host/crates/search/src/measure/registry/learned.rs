//! The measures that an autoencoder learns from the map's terrains.

use ambler_kernel::autoencoder::NormalizedHeight;
use ambler_kernel::physics::Ground;

use crate::encoder::DescriptorEncoder;
use crate::measure::interface::SimpleMeasure;
use crate::measure::{Axis, EvaluatedEpisode};
use crate::solution::MeasureValue;

pub const NOVELTY: SimpleMeasure = SimpleMeasure {
    describe: |config| {
        Axis::new(
            "Autoencoder's mean error",
            "m",
            [0.0, f64::from(Ground::MAX_HEIGHT) / config.autoencoder.error_scale as f64],
        )
    },
    compute: |episode| {
        let error = get_encoder(episode).autoencoder.network().reconstruction_error(&episode.ground.terrain);
        MeasureValue::new(
            u64::from(error.to_bits()) * episode.config.autoencoder.error_scale,
            NormalizedHeight::ONE.to_bits().into(),
        )
    },
};

pub const LATENT_1: SimpleMeasure = SimpleMeasure {
    describe: |_| Axis::new("Latent code, first component", "", [0.0, 1.0]),
    compute: |episode| project_latent_code(episode)[0],
};

pub const LATENT_2: SimpleMeasure = SimpleMeasure {
    describe: |_| Axis::new("Latent code, second component", "", [0.0, 1.0]),
    compute: |episode| project_latent_code(episode)[1],
};

fn get_encoder<'a>(episode: &EvaluatedEpisode<'a>) -> &'a DescriptorEncoder {
    episode.encoder.expect("the encoder is trained before the first iteration")
}

fn project_latent_code(episode: &EvaluatedEpisode) -> [MeasureValue; 2] {
    *episode.latent.get_or_init(|| get_encoder(episode).project_terrain(&episode.ground.terrain))
}
