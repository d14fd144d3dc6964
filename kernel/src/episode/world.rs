//! The settings of an episode.

use crate::Real;
use crate::physics::Environment;

/// The parameters of an episode. The defaults are the paper's. A value outside its range is clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct World {
    /// Gravity and friction.
    pub environment: Environment,
    /// The maximum motor torque, from 0 to [`crate::physics::Hinge::MAX_TORQUE`] N·m.
    pub motor_torque: Real,
    /// A motor's target velocity per radian of angle error, from 0 to [`World::MAX_MOTOR_GAIN`] s⁻¹.
    pub motor_gain: Real,
    /// The maximum number of steps in an episode, from 1 to [`World::MAX_STEPS`].
    pub steps: u32,
    /// The speed of the chasing line, from 0 to [`World::MAX_CHASE_SPEED`] course units per step.
    pub chase_speed: Real,
    /// The horizontal offset of the spawn position, within ±1 m. An offset of 1 mm shows how sensitive an outcome is to
    /// initial conditions.
    pub nudge: Real,
    /// The vertical offset of the spawn position, from 0 to 1 m.
    pub lift: Real,
    /// The creature's initial counter-clockwise rotation about its root, within ±[`World::MAX_TILT`] rad.
    pub tilt: Real,
}

impl World {
    /// The maximum `motor_gain`. The angle error is at most π rad, so targets stay below two thirds of the maximum
    /// speed.
    pub const MAX_MOTOR_GAIN: Real = Real::const_from_int(10);
    /// The maximum `tilt`, in radians. It moves a module 4 m from the root by 1 m, which the maximum `lift` offsets.
    pub const MAX_TILT: Real = Real::lit("0.25");
    /// The maximum `steps`: fifty times the paper's episode.
    pub const MAX_STEPS: u32 = 100_000;
    /// The maximum `chase_speed`: five times the speed of the fastest gaits.
    pub const MAX_CHASE_SPEED: Real = Real::ONE;
}

impl Default for World {
    fn default() -> Self {
        Self {
            environment: Environment::default(),
            motor_torque: Real::const_from_int(50),
            motor_gain: const { Real::lit("1.9") },
            steps: 2000,
            chase_speed: const { Real::lit("0.02") },
            nudge: Real::ZERO,
            lift: Real::ZERO,
            tilt: Real::ZERO,
        }
    }
}
