//! Impact response and position correction for a body that would end the step below the ground.
//!
//! The velocity solve includes only contacts that already touch. One that begins during the step is handled here, with
//! the same outcome as Box2D's time-of-impact and position solvers:
//!
//! - The colliding body alone receives a plastic (zero restitution) impact, and moves accordingly for the rest of the
//!   step. The impulse reaches the other bodies in the next step's solve.
//! - The assembly is displaced, with free joints, by the minimum that puts the point on the surface. Velocities are not
//!   changed, so depenetration adds no speed.
//!
//! That correction is linearised, so it is valid only for small rotations. If it needs a large one it is scaled down,
//! and the remainder is a translation of the whole assembly along the deepest contact's normal. A creature that still
//! penetrates deeply one step later gets that translation alone.

use super::body::{Body, MassWeightedMean};
use super::contact::{Contact, JacobianRow};
use super::motor::{LIMIT_TOLERANCE, Motor};
use super::solver::{JointDrive, JointModel, Multibody, to_velocity_error};
use crate::math::lanes::iter_ones;
use crate::physics::collision::batch::ContactBatch;
use crate::physics::stepper::Stepper;
use crate::physics::units::*;

/// A point that ends a step more than this far below its resting height, in metres, triggers a position correction.
const TRIGGER_DEPTH: f64 = 0.01;
/// The depth after a correction, in metres. Less than `TRIGGER_DEPTH`, so a resting body is not corrected every step.
const TARGET_DEPTH: f64 = 0.009;

/// If a contact begins a step deeper than this, in metres, the previous correction failed.
const FAILED_DEPTH: f64 = 0.02;
/// The maximum rotation of a body in one correction, in radians.
const MAX_ROTATION: f64 = 0.3;

impl<L: Lanes> Contact<L> {
    #[inline(always)]
    fn is_deep(&self) -> L::Mask {
        self.separation.lt(constant!(-FAILED_DEPTH))
    }

    /// The point's depth below its resting height after one step at `velocity`.
    #[inline(always)]
    fn depth_after(&self, velocity: SpatialVelocity<L>) -> Length<L> {
        -(self.separation + self.normal.speed(velocity).truncate())
    }
}

impl Contact<i32> {
    /// Returns the body's velocity after the impact, and the mass-weighted displacement that the impact adds in
    /// `remaining_time`, a fraction of the step.
    #[inline(always)]
    fn apply_impact(
        &self,
        body: &Body<i32>,
        com_offset: LeverArm<i32>,
        before: SpatialVelocity<i32>,
        friction: Factor<i32>,
        remaining_time: Factor<i32>,
    ) -> (SpatialVelocity<i32>, SpatialMomentum<i32>) {
        let after = solve_impact(before, body, self.lever_arm - com_offset, self.normal.direction, friction);
        let mass: Mass<i32> = (body.mass * remaining_time).round();
        let linear = (after.linear - before.linear).scaled(mass);
        (after, SpatialMomentum { linear, angular: self.lever_arm.cross(linear).round() })
    }
}

impl<L: Lanes> Stepper<L> {
    /// Corrects the `stepped` lanes that penetrate the ground, and returns them. Their state has just been integrated
    /// with `solved_velocities`, while their frames and contacts are still those of the step's start.
    #[inline(always)]
    pub(crate) fn resolve_penetration(&mut self, stepped: L::Mask) -> L::Mask {
        let mut owner_bits = Integer::zero();
        for batch in self.contact_batches.batches() {
            let velocity = batch.source.gather(|body| self.solved_velocities[body]);
            for contact in batch.manifold_contacts() {
                owner_bits =
                    batch.accumulate_owners(owner_bits, contact.depth_after(velocity).gt(constant!(TRIGGER_DEPTH)));
            }
        }
        let penetrating = ContactBatch::<L>::owner_mask(owner_bits) & stepped;
        if penetrating.any() {
            L::vectorize(
                #[inline(always)]
                || {
                    let fallback_shift = self.apply_impacts(penetrating);
                    self.solve_positions(penetrating, fallback_shift);
                },
            );
        }
        penetrating
    }

    /// Bit `i` is set if body `i` touched the ground in the step that every lane has just completed.
    #[inline(always)]
    pub(crate) fn find_touching_bodies(&self) -> Integer<L> {
        self.contact_batches.find_bodies_with(
            self.tree.body_count(),
            #[inline(always)]
            |batch| {
                let velocity = batch.source.gather(|body| self.solved_velocities[body]);
                let mut touching = L::Mask::none();
                for contact in batch.manifold_contacts() {
                    touching =
                        touching | contact.is_touching() | contact.depth_after(velocity).gt(constant!(TRIGGER_DEPTH));
                }
                touching
            },
        )
    }

    /// Builds the equations of the position solve, and applies impacts to colliding bodies. There is seldom more than
    /// one such contact in all the lanes, so each uses scalar code. Returns the translation that resolves the deepest.
    #[inline(always)]
    fn apply_impacts(&mut self, penetrating: L::Mask) -> Velocity<L> {
        let (mut max_correction, mut fallback_shift) = (Length::<L>::zero(), Velocity::zero());
        for body in 0..self.tree.body_count() {
            self.solver.systems[body] =
                LinearSystem { inertia: self.body_inertia(body), momentum: SpatialMomentum::zero() };
        }
        for batch in self.contact_batches.batches() {
            for batch_lane in iter_ones(batch.lanes_owned_by(penetrating).bits()) {
                let (body, lane) = batch.source.indices.target(batch_lane);
                for contact in batch.manifold_contacts() {
                    let contact = contact.lane(batch_lane);
                    let depth = contact.depth_after(self.solved_velocities[body].lane(lane));
                    if !depth.gt(constant!(TARGET_DEPTH)) {
                        continue;
                    }
                    let correction = (depth - constant!(TARGET_DEPTH)).min(constant!(1.0));
                    if correction.gt(max_correction.lane(lane)) {
                        max_correction.set_lane(lane, correction);
                        fallback_shift.set_lane(lane, contact.normal.direction.scaled(correction));
                    }
                    let mut momentum = contact.normal.apply_impulse(correction.rescale());
                    if !contact.is_in_range() && depth.gt(constant!(TRIGGER_DEPTH)) {
                        let remaining_time = correction.div_clamped(depth + contact.separation, constant!(1.0));
                        let (properties, com_offset) =
                            (self.bodies[body].lane(lane), self.pose.com_offsets[body].lane(lane));
                        let before = self.velocities[body].lane(lane);
                        let (after, impact_momentum) = contact.apply_impact(
                            &properties,
                            com_offset,
                            before,
                            self.friction.lane(lane),
                            remaining_time,
                        );
                        self.velocities[body].set_lane(lane, after);
                        momentum = momentum.add(impact_momentum);
                    }
                    let system = LinearSystem { inertia: contact.normal.outer_product(), momentum };
                    let sum = self.solver.systems[body].lane(lane).add(system);
                    self.solver.systems[body].set_lane(lane, sum);
                }
            }
        }
        fallback_shift
    }

    #[inline(always)]
    fn solve_positions(&mut self, penetrating: L::Mask, fallback_shift: Velocity<L>) {
        let (body_count, failed) = (self.tree.body_count(), self.contact_batches.find_lanes_with(Contact::is_deep));
        // Reuse `predicted_velocities` as the output buffer of the position solve; it is not read again in this step.
        let (multibody, displacements) = (
            Multibody { tree: &self.tree, bodies: &self.bodies, joint_offsets: &self.pose.joint_offsets },
            &mut self.predicted_velocities,
        );
        self.solver.solve(
            multibody,
            &mut FreeJoints { motors: &self.motors, lanes: penetrating },
            penetrating,
            displacements,
        );

        let (mut shift, mut max_rotation) = (MassWeightedMean::new(), constant!(MAX_ROTATION));
        for (body, displacement) in displacements.iter().enumerate().take(body_count) {
            shift.add(&self.bodies[body], displacement.velocity_at(self.pose.com_offsets[body]));
            max_rotation = displacement.angular.abs().masked(self.tree.present(body)).max(max_rotation);
        }
        let rotation_limit: AngularVelocity<L> = constant!(MAX_ROTATION);
        let fraction: Factor<L> =
            rotation_limit.div_clamped(max_rotation, constant!(1.0)).masked(penetrating & !failed);
        for body in 1..body_count {
            self.motors[body].rotate(
                ((displacements[body].angular - self.tree.select_parent(body, displacements).angular) * fraction)
                    .round(),
            );
        }
        let shift = fallback_shift + (shift.mean() - fallback_shift).scaled(fraction);
        self.pose.displace(penetrating, shift, (displacements[0].angular * fraction).round());
    }
}

/// The joint model of the position solve: free in `lanes`, except near a limit, because that solve ignores limits.
struct FreeJoints<'a, L: Lanes> {
    motors: &'a PerBody<Motor<L>>,
    lanes: L::Mask,
}

impl<L: Lanes> FreeJoints<'_, L> {
    #[inline(always)]
    fn free_lanes(&self, body: usize) -> L::Mask {
        let Motor { lower, upper, angle, .. } = self.motors[body];
        self.lanes & (angle - lower).min(upper - angle).gt(constant!(LIMIT_TOLERANCE))
    }
}

impl<L: Lanes> JointModel<L> for FreeJoints<'_, L> {
    #[inline(always)]
    fn drive(&mut self, body: usize) -> Option<JointDrive<L>> {
        Some(JointDrive {
            free: self.free_lanes(body),
            impulse: Fx::zero(),
            damping: Fx::zero(),
            locked_error: Fx::zero(),
        })
    }

    #[inline(always)]
    fn apply_result(&mut self, body: usize, result: AngularImpulse<L>) -> Option<Radians<L>> {
        Some(to_velocity_error(result).masked(self.free_lanes(body)))
    }
}

/// A single body's velocity after a plastic impact at `lever_arm` from its centre. Impulses are per unit mass.
fn solve_impact(
    mut velocity: SpatialVelocity<i32>,
    body: &Body<i32>,
    lever_arm: LeverArm<i32>,
    normal: Direction<i32>,
    friction: Factor<i32>,
) -> SpatialVelocity<i32> {
    let mut solve_axis = |direction: Direction<i32>, accumulated: Speed<i32>, min: Speed<i32>, max: Speed<i32>| {
        let row = JacobianRow::new(lever_arm, direction);
        let angular_response: Factor<i32> = (body.inverse_gyration_radius_squared * row.moment_arm).round();
        let inverse_mass = (angular_response * row.moment_arm).round::<22>() + constant!(1.0);
        let total = (accumulated - row.speed(velocity).div_clamped(inverse_mass, constant!(4.0))).max(min).min(max);
        let angular = velocity.angular + (angular_response * (total - accumulated)).round_clamped(constant!(2.0));
        velocity = SpatialVelocity { linear: velocity.linear + direction.scaled(total - accumulated), angular }
            .clamp_to_solver_range();
        total
    };
    let (zero, max) = (Fx::zero(), constant!(4.0));
    let normal_impulse = solve_axis(normal, zero, zero, max);
    let friction_limit = (friction * normal_impulse).round();
    solve_axis(normal.right_perp(), zero, -friction_limit, friction_limit);
    solve_axis(normal, normal_impulse, zero, max);
    velocity.clamp_to_max_speed()
}
