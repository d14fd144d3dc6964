//! A person's learned preference among creatures, which can steer a search.

use ambler_kernel::physics::Shape;
use ambler_kernel::{Real, Terrain};
use serde::{Deserialize, Serialize};

use crate::episode::{EpisodeSpec, Outcome};
use crate::learn::Ensemble;
use crate::solution::compute_difficulty;

/// The features of the body, the gait and the terrain that a model learns from.
pub(crate) fn compute_features(spec: &EpisodeSpec, outcome: &Outcome) -> Vec<f32> {
    let creature = spec.build_creature();
    let (bodies, motors, behaviour) =
        (creature.assembly().body_defs(), &creature.controllers()[1..], outcome.behaviour);
    let mean = |values: &mut dyn ExactSizeIterator<Item = f64>| {
        let count = values.len().max(1) as f64;
        values.sum::<f64>() / count
    };
    let get_extents = |shape: Shape| match shape {
        Shape::Box { half_width, half_height } => [half_width.into(), half_height.into(), 0.0],
        Shape::Circle { radius } => [radius.into(), radius.into(), 1.0],
    };
    let mean_over_bodies =
        |feature: fn([f64; 3]) -> f64| mean(&mut bodies.iter().map(|body| feature(get_extents(body.shape))));
    let depth =
        |body: usize| std::iter::successors(Some(body), |&body| (body > 0).then(|| bodies[body].parent)).count();
    let leaf_count = (1..bodies.len()).filter(|&body| bodies[1..].iter().all(|other| other.parent != body)).count();
    let (count, mass) = (bodies.len() as f64, f64::from(creature.assembly().mass()));
    let morphology = [
        count,
        mass,
        mass / count,
        mean_over_bodies(|[.., is_circle]| is_circle),
        mean_over_bodies(|[.., is_circle]| is_circle) * count,
        mean_over_bodies(|[width, height, _]| width.max(height) / width.min(height)),
        (0..bodies.len()).map(depth).max().unwrap_or(0) as f64,
        leaf_count as f64,
        mean(&mut motors.iter().map(|motor| motor.amplitude.into())),
        mean(&mut motors.iter().map(|motor| motor.angular_frequency.into())),
    ];

    let (steps, distance, turns) =
        (f64::from(outcome.steps), f64::from(outcome.fitness), behaviour.turns.to_num::<f64>());
    let work = libm::log1p(behaviour.motor_work.to_num());
    let gait = [
        distance,
        100.0 * distance / steps,
        steps,
        f64::from(behaviour.grounded_steps) / steps,
        behaviour.clearance.into(),
        turns,
        libm::sqrt(turns.abs()),
        work - libm::log(steps),
        work - libm::log(mass * distance.max(1.0)),
    ];

    let (stats, heights) = (spec.terrain.stats(), spec.terrain.heights());
    let crossed = &heights[..(distance as usize).saturating_sub(Terrain::PAD_POINTS).clamp(1, Terrain::POINTS)];
    let terrain = [
        stats.max_height.into(),
        libm::sqrt(stats.total_variation as f64) / 2048.0,
        compute_difficulty(&spec.terrain).into(),
        mean(&mut heights.iter().map(|&height| height.into())),
        crossed.iter().copied().max().unwrap_or_default().into(),
        crossed.array_windows().map(|&[a, b]| f64::from(a.dist(b))).sum(),
    ];
    morphology.into_iter().chain(gait).chain(terrain).map(|feature| feature as f32).collect()
}

/// What a person likes in creatures, as a breeding run learned it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PreferenceModel(pub(crate) Ensemble);

impl PreferenceModel {
    /// Serialises the model with postcard.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("serialising a model cannot fail")
    }

    /// Returns `None` unless `bytes` are from [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// The probability that the person likes an episode.
    pub fn predict_probability(&self, spec: &EpisodeSpec, outcome: &Outcome) -> Real {
        Real::from_num(self.0.predict_probability(&compute_features(spec, outcome)))
    }
}
