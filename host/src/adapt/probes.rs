//! The fixed probe terrains that characterise a creature: level ground, ramps, waves and stairs.

use std::f64::consts::TAU;

use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain};

/// The rise from point to point, in metres.
const RAMPS: [f64; 5] = [0.0, 0.02, 0.06, 0.12, 0.2];
/// Each wavelength in points, and initial height in metres. The height triples along the course, so that most creatures
/// stop somewhere.
const WAVES: [(f64, f64); 8] =
    [(3.0, 0.1), (3.0, 0.3), (7.0, 0.2), (7.0, 0.5), (16.0, 0.4), (16.0, 1.0), (40.0, 1.0), (40.0, 2.5)];
/// Each stair's length in points, and height in metres.
const STAIRS: [(f64, f64); 3] = [(10.0, 0.3), (20.0, 0.7), (30.0, 1.3)];

pub(super) fn generate_probes() -> impl Iterator<Item = Terrain> {
    let ramps = RAMPS.into_iter().map(|rise| build_terrain(|x| rise * x));
    let wave =
        |(length, height)| build_terrain(|x| height * (1.0 - libm::cos(TAU * x / length)) / 2.0 * (1.0 + x / 100.0));
    let stairs = STAIRS.into_iter().map(|(length, height)| build_terrain(|x| height * libm::floor(x / length)));
    ramps.chain(WAVES.into_iter().map(wave)).chain(stairs)
}

fn build_terrain(height: impl Fn(f64) -> f64) -> Terrain {
    let heights: [Real; Terrain::POINTS] =
        std::array::from_fn(|point| Real::from_num(height(point as f64)).min(Ground::MAX_HEIGHT));
    Terrain::new(&heights).expect("the heights are from 0 to `MAX_HEIGHT`")
}
