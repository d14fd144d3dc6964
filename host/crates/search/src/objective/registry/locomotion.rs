//! The objectives that relate the distance to the time or the energy that it took.

use ambler_kernel::Creature;
use ambler_kernel::episode::End;
use ambler_kernel::physics::{Ground, STEPS_PER_SECOND};

use crate::episode::{Outcome, World};

/// The power that a creature uses at rest, in watts. Without it, a creature that topples forward with idle motors would
/// be infinitely efficient.
const RESTING_POWER: f64 = 10.0;

/// The root's horizontal displacement, in metres.
fn compute_distance(outcome: &Outcome, world: &World) -> f64 {
    f64::from(outcome.fitness) * f64::from(Ground::SPACING) - f64::from(Creature::START.x + world.nudge)
}

/// In seconds. Only a finished course counts as shorter than `world.steps`, so that being caught early gains nothing.
fn compute_duration(outcome: &Outcome, world: &World) -> f64 {
    f64::from(if outcome.end == End::Finished { outcome.steps } else { world.steps }) / f64::from(STEPS_PER_SECOND)
}

/// In m/s.
pub fn compute_speed(outcome: &Outcome, world: &World) -> f64 {
    compute_distance(outcome, world) / compute_duration(outcome, world)
}

/// In m/kJ.
pub fn compute_efficiency(outcome: &Outcome, world: &World) -> f64 {
    let joules = outcome.behaviour.motor_work.to_num::<f64>() + RESTING_POWER * compute_duration(outcome, world);
    1000.0 * compute_distance(outcome, world) / joules
}
