//! The settings of the physics and the episode, which a case can override too.

use ambler_kernel::Real;
use ambler_kernel::episode::World;
use ambler_kernel::physics::{Environment, Hinge};

use super::schema::section;
use super::settings::{impl_settings, to_json};

section! {
    /// The physics and the episode.
    pub struct WorldSettings {
        /// Downward acceleration, in m/s².
        gravity: f64 = 10.0, 0.0..=Environment::MAX_GRAVITY.to_num();
        /// The coefficient of friction against the ground.
        friction: f64 = 0.5, 0.0..=Environment::MAX_FRICTION.to_num();
        /// A motor's maximum torque, in N·m.
        motor_torque: f64 = 50.0, 0.0..=Hinge::MAX_TORQUE.to_num();
        /// A motor's speed, in rad/s, for each radian between its joint's angle and its target.
        motor_gain: f64 = 1.9, 0.0..=World::MAX_MOTOR_GAIN.to_num();
        /// The maximum number of steps in an episode. A step is 0.02 s.
        episode_steps: u64 = 2000, 1..=World::MAX_STEPS.into();
        /// The distance that the chasing line moves in a step, in units of 14/30 m.
        chase_speed: f64 = 0.02, 0.0..=World::MAX_CHASE_SPEED.to_num();
    }
}

impl_settings!(WorldSettings);

impl WorldSettings {
    /// Converts the settings to the kernel's fixed-point numbers.
    pub fn to_world(&self) -> World {
        let real = |value: f64| if value.is_nan() { Real::ZERO } else { Real::saturating_from_num(value) };
        World {
            environment: Environment { gravity: real(self.gravity), friction: real(self.friction) },
            motor_torque: real(self.motor_torque),
            motor_gain: real(self.motor_gain),
            steps: self.episode_steps.try_into().unwrap_or(u32::MAX),
            chase_speed: real(self.chase_speed),
            ..World::default()
        }
    }

    /// The settings that differ from the defaults, as the `world` object of a case.
    pub fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        let (defaults, mut changes) =
            (to_json(&Self::default()), to_json(self).as_object().cloned().unwrap_or_default());
        changes.retain(|key, value| defaults[key] != *value);
        changes
    }
}
