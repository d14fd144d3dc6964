//! Conversion of one lane of the stepper's state to SI units.

use xxhash_rust::xxh64::Xxh64;

use super::dynamics::motor::torque_unit;
use super::stepper::Stepper;
use super::units::*;
use super::{Point, STEPS_PER_SECOND};
use crate::Real;
use crate::math::mul_div;

/// The pose and the velocity of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BodyState {
    /// The position of the centre, in metres.
    pub position: Point,
    /// The counter-clockwise orientation, within ±π rad.
    pub angle: Real,
    /// The velocity of the centre, in m/s.
    pub velocity: Point,
    /// The counter-clockwise angular velocity, in rad/s.
    pub angular_velocity: Real,
    /// The angle of its hinge, in radians. The root's is 0.
    pub joint_angle: Real,
}

impl BodyState {
    /// A hash of the states, which is the same on every processor.
    pub fn digest(states: impl IntoIterator<Item = Self>) -> u64 {
        let mut hash = Xxh64::new(0);
        for Self { position, angle, velocity, angular_velocity, joint_angle } in states {
            for value in [position.x, position.y, angle, velocity.x, velocity.y, angular_velocity, joint_angle] {
                hash.update(&value.to_le_bytes());
            }
        }
        hash.digest()
    }
}

fn to_per_second<const F: u32>(per_step: Fx<i32, F>) -> Real {
    Real::from_bits(mul_div(per_step.0, STEPS_PER_SECOND.into(), 1 << (F - Real::FRAC_NBITS)))
}

/// Converts a rate per second to a rate per step, clamped to the maximum speed of ±1 per step.
pub(super) fn to_per_step<const F: u32>(per_second: Real) -> Fx<i32, F> {
    let max = Real::const_from_int(STEPS_PER_SECOND);
    Fx(mul_div(per_second.clamp(-max, max).to_bits(), 1 << (F - Real::FRAC_NBITS), STEPS_PER_SECOND.into()))
}

impl<L: Lanes> Stepper<L> {
    /// The torque that the motor of `body` applied in the last step, in N·m, in an assembly of `mass` kg.
    pub(crate) fn compute_motor_torque(&self, lane: usize, body: usize, mass: Real) -> Real {
        Real::from_bits(mul_div(self.motors[body].lane(lane).impulse().0, torque_unit(mass), 1 << 23))
    }

    pub(crate) fn body_state(&self, lane: usize, body: usize) -> BodyState {
        let frame = self.pose.frames[body].lane(lane);
        let centre = self.pose.root.lane(lane) + self.pose.centres[body].lane(lane);
        let mut velocity = self.velocities[body].lane(lane);
        // `gravity_delta_v` minus its gravity term is the correction for rounding error in the linear momentum.
        velocity.linear =
            velocity.linear + self.gravity_delta_v.lane(lane) + Vector::new(Fx(0), self.gravity.lane(lane));
        let velocity = velocity.clamp_to_max_speed();
        BodyState {
            position: centre.into(),
            angle: frame.angle.radians().rescale().into(),
            velocity: Point { x: to_per_second(velocity.linear.x), y: to_per_second(velocity.linear.y) },
            angular_velocity: to_per_second(velocity.angular),
            joint_angle: self.motors[body].angle.lane(lane).rescale().into(),
        }
    }
}
