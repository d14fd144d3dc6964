//! The public API for simulating one assembly on one ground, step by step.

use super::state::to_per_step;
use super::stepper::Stepper;
use super::units::*;
use super::{Assembly, BodyState, Environment, Ground, Point};
use crate::Real;

/// An [`Assembly`] on a [`Ground`]. It runs the same stepper as episodes do, with one lane.
pub struct Simulation {
    stepper: Stepper<i32>,
    mass: Real,
    motor_speeds: PerBody<Radians<i32>>,
}

impl Simulation {
    /// Starts at rest, with every motor holding its hinge still.
    pub fn new(assembly: &Assembly, ground: &Ground, environment: Environment) -> Self {
        let mut stepper = Stepper::<i32>::new();
        stepper.grounds[0].clone_from(ground);
        stepper.load(0, assembly, environment, Point::default(), Real::ZERO);
        Self { stepper, mass: assembly.mass(), motor_speeds: [Fx(0); _] }
    }

    /// Sets a rigid-body velocity for the whole assembly: the root's centre moves at `velocity`, in m/s, and every body
    /// rotates about it at `angular_velocity`, in rad/s. Each component is clamped to ±50.
    pub fn set_velocity(&mut self, velocity: Point, angular_velocity: Real) {
        let stepper = &mut self.stepper;
        let root = SpatialVelocity {
            linear: Vector::new(to_per_step(velocity.x), to_per_step(velocity.y)),
            angular: to_per_step(angular_velocity),
        };
        for body in 0..stepper.body_count() {
            let linear = root.linear + stepper.pose.centres[body].left_perp().scaled(root.angular);
            stepper.velocities[body] = SpatialVelocity { linear, ..root }.clamp_to_max_speed();
        }
        stepper.com_velocity = stepper.mean_velocity();
        stepper.gravity_delta_v = Vector::new(Fx(0), -stepper.gravity);
        stepper.momentum_corrector.reset_lane(0);
    }

    /// Sets the target joint velocity of the motor of `body` until it is set again. `speed` is in rad/s, clamped to
    /// ±50. Does nothing if `body` is the root or out of range.
    pub fn set_motor_speed(&mut self, body: usize, speed: Real) {
        if (1..self.stepper.body_count()).contains(&body) {
            self.motor_speeds[body] = to_per_step(speed);
        }
    }

    /// Advances by 1/50 s.
    pub fn step(&mut self) {
        self.stepper
            .motors
            .iter_mut()
            .zip(self.motor_speeds)
            .for_each(|(motor, speed)| motor.set_target_velocity(speed));
        self.stepper.advance(true);
    }

    /// The state of `body`, or `None` if the index is out of range.
    pub fn body(&self, body: usize) -> Option<BodyState> {
        (body < self.stepper.body_count()).then(|| self.stepper.body_state(0, body))
    }

    /// The states of all the bodies, from the root.
    pub fn bodies(&self) -> impl Iterator<Item = BodyState> {
        (0..self.stepper.body_count()).map(|body| self.stepper.body_state(0, body))
    }

    /// The torque that the motor of `body` applied in the last step, in N·m.
    pub fn motor_torque(&self, body: usize) -> Option<Real> {
        (body < self.stepper.body_count()).then(|| self.stepper.compute_motor_torque(0, body, self.mass))
    }

    /// Whether any body touched the ground in the last step.
    pub fn is_grounded(&self) -> bool {
        self.stepper.grounded
    }
}
