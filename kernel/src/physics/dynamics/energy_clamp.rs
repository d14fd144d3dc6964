//! The energy clamp, for the rare step whose active set does not converge.
//!
//! Contacts and limits only dissipate energy and motors add their work `W`, so an exact solution has
//! `v·Mv ≤ v·Mv* + W`, where `v*` is the velocity before the solve. Velocities are scaled down to remove any excess.
//! Scaling changes momentum, which only the ground may do, so it is not applied to a creature in flight.

use crate::physics::stepper::Stepper;
use crate::physics::units::*;

impl<L: Lanes> Stepper<L> {
    #[inline(always)]
    pub(crate) fn clamp_energy(&mut self, lanes: L::Mask) {
        let (mut energy, mut max_energy) = (Product::<L, 25, 26>::zero(), Product::<L, 25, 26>::zero());
        for index in 0..self.tree.body_count() {
            let (body, motor, before) = (&self.bodies[index], &self.motors[index], self.velocities[index]);
            let after = self.centre_velocity(index);
            let momentum: Vector<L, 25> = after.linear.scaled(body.mass);
            let angular: Fx<L, 23> = (after.angular * body.central_inertia).round();
            energy = energy + momentum.dot(after.linear) + angular * after.angular.truncate::<28>();
            max_energy = max_energy
                + momentum.dot(before.linear + self.gravity_delta_v)
                + angular * before.angular.truncate::<28>()
                + motor.work();
        }
        let energy: Fx<L, 30> = energy.round_clamped(constant!(1.0));
        let max_energy: Fx<L, 30> = max_energy.round_clamped(constant!(1.0));
        let excessive = lanes & energy.gt(max_energy) & energy.is_positive();
        let factor: Factor<L> = max_energy.max(Fx::zero()).div_clamped(energy.max(Fx::from_bits(1)), constant!(1.0));

        for index in 0..self.tree.body_count() {
            let (velocity, motor) = (&mut self.solved_velocities[index], &mut self.motors[index]);
            let scaled = SpatialVelocity {
                linear: velocity.linear.scaled(factor),
                angular: (velocity.angular * factor).round(),
            };
            velocity.set_where(excessive, scaled);
            let velocity_error = (motor.velocity() * factor).round() - motor.target_velocity;
            motor.velocity_error.set_where(excessive, velocity_error);
        }
    }
}
