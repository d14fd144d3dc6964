//! Small random changes to an episode, for retrials and for training.

use std::sync::Arc;

use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain};

use crate::config::Config;
use crate::episode::World;
use crate::random::Random;
use crate::solution::TerrainGenotype;

/// The start moves up by this many metres per radian of tilt, so that a module 2 m from the root stays above the pad.
const LIFT_PER_TILT: f64 = 2.0;
/// It moves sideways by up to this many metres per radian of `retrials.tilt`.
const MAX_NUDGE_PER_TILT: f64 = 10.0;

/// `genotype` stretched, and the run's world with changes to its gravity, friction and motor gain and to the start.
pub fn perturb_episode(
    genotype: &TerrainGenotype,
    config: &Config,
    random: &mut Random,
) -> (Arc<TerrainGenotype>, World) {
    let (settings, mut world) = (&config.retrials, config.world.to_world());
    let mut draw_within = |limit: f64| limit * random.draw_uniform(-1.0, 1.0);
    for value in [&mut world.environment.gravity, &mut world.environment.friction, &mut world.motor_gain] {
        *value *= Real::from_num(1.0 + draw_within(settings.perturbation_scale));
    }
    let (tilt, nudge) = (draw_within(settings.tilt), draw_within((MAX_NUDGE_PER_TILT * settings.tilt).min(1.0)));
    [world.tilt, world.lift, world.nudge] = [tilt, LIFT_PER_TILT * tilt.abs(), nudge].map(Real::from_num);
    let terrain = stretch_terrain(genotype.phenotype(), 1.0 + draw_within(settings.stretch));
    (TerrainGenotype::new(genotype.id(), Arc::default(), terrain.into()).into(), world)
}

/// Scales lengths and heights by `factor` about the first point, which keeps the slopes.
fn stretch_terrain(terrain: &Terrain, factor: f64) -> Terrain {
    let heights: [Real; Terrain::POINTS] = std::array::from_fn(|point| {
        let source = point as f64 / factor;
        let [before, after] =
            [0, 1].map(|offset| f64::from(terrain.heights()[(source as usize + offset).min(Terrain::POINTS - 1)]));
        Real::from_num(factor * (before + (after - before) * source.fract())).min(Ground::MAX_HEIGHT)
    });
    Terrain::new(&heights).expect("the heights are from 0 to 24 m")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretching_scales_a_hill_and_keeps_its_slopes() {
        let make_hill = |half_width: i32| {
            let heights: [_; 200] =
                std::array::from_fn(|point| (half_width - (point as i32 - half_width).abs()).max(0));
            Terrain::new(&heights.map(|eighths| Real::from_num(eighths) / 8)).unwrap()
        };
        for (factor, half_width) in [(0.75, 60), (1.0, 80), (1.25, 100)] {
            assert_eq!(stretch_terrain(&make_hill(80), factor), make_hill(half_width));
        }
    }
}
