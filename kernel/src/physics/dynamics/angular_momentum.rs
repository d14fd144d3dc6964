//! Correction of angular momentum drift in flight.
//!
//! Bodies move in straight lines for a step and are then projected back onto their joints, which loses about `ω²/2` of
//! the angular momentum at an angular velocity of `ω` rad per step. So the angular momentum at takeoff is stored, and
//! the deficit is restored as a rigid rotation of the whole creature.

use super::body::Body;
use super::pose::Pose;
use crate::physics::units::*;

/// The maximum correction in one step, in rad per step. It compensates for angular velocities up to 10 rad/s.
const MAX_CORRECTION: f64 = 0.004;

pub(crate) struct AngularMomentumCorrector<L: Lanes> {
    /// The lanes whose `takeoff_momentum` has been measured since they last touched the ground.
    measured: L::Mask,
    takeoff_momentum: AngularImpulse<L>,
    /// An upper bound on the creature's moment of inertia in any pose, so that the correction never overshoots.
    max_inertia: AngularInertia<L>,
}

impl<L: Lanes> AngularMomentumCorrector<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { measured: L::Mask::none(), takeoff_momentum: Fx::zero(), max_inertia: Fx::from_bits(1) }
    }

    /// Makes `lane` measure its takeoff momentum again.
    #[inline(always)]
    pub fn reset_lane(&mut self, lane: usize) {
        self.measured = self.measured & !L::Mask::from_bits(1 << lane);
    }

    pub fn visit_lane(&mut self, lane: usize, visit: &mut WordVisitor) {
        visit_mask_lane(&mut self.measured, lane, visit);
        // An unmeasured lane holds a leftover that depends on the other lanes.
        self.takeoff_momentum = self.takeoff_momentum.masked(self.measured | !L::Mask::from_bits(1 << lane));
        self.takeoff_momentum.visit_lane(lane, visit);
    }

    pub fn set_max_inertia(&mut self, lane: usize, inertia: AngularInertia<i32>) {
        self.max_inertia.set_lane(lane, inertia);
    }

    /// The angular velocity that restores the momentum of the `airborne` lanes, or `None` if there are none.
    #[inline(always)]
    pub fn compute_correction(
        &mut self,
        bodies: &[Body<L>],
        pose: &Pose<L>,
        velocities: &PerBody<SpatialVelocity<L>>,
        com_velocity: Velocity<L>,
        airborne: L::Mask,
    ) -> Option<AngularVelocity<L>> {
        let measured = core::mem::replace(&mut self.measured, airborne);
        if !airborne.any() {
            return None;
        }
        // Momenta relative to the centre of mass sum to zero, so any origin gives the same result. Use the root.
        let mut sum = Product::<L, 25, 23>::zero();
        for ((body, velocity), centre) in bodies.iter().zip(velocities).zip(&pose.centres) {
            let orbital: Fx<L, 23> = centre.cross(velocity.linear - com_velocity).round();
            sum = body.mass * orbital + body.central_inertia * velocity.angular.truncate::<22>() + sum;
        }
        let momentum = sum.round();
        self.takeoff_momentum.set_where(!measured, momentum);
        Some(
            (self.takeoff_momentum - momentum)
                .masked(airborne)
                .div_clamped(self.max_inertia, constant!(MAX_CORRECTION)),
        )
    }
}
