//! One time step for a creature per lane: collision detection, velocity solve, integration and position correction.
//!
//! The velocity solve is an active-set method: it iterates until the mode of every contact and motor is consistent with
//! the result. That takes one iteration in most steps and a dozen in a few. Lanes do not wait for each other: a *round*
//! ends when most lanes have converged. Those are integrated, and the others resume their step in the next round. A
//! lane's sequence of iterations does not depend on the other lanes.

use super::collision::batch::ContactBatch;
use super::collision::compaction::{CollisionScene, ContactBatches};
use super::dynamics::angular_momentum::AngularMomentumCorrector;
use super::dynamics::body::{Body, MassWeightedMean, build_bodies, compute_max_inertia};
use super::dynamics::contact::Contact;
use super::dynamics::motor::{Motor, MotorizedJoints};
use super::dynamics::pose::Pose;
use super::dynamics::solver::{Multibody, Solver, compute_max_child_momentum};
use super::dynamics::tree::Tree;
use super::units::*;
use super::{Assembly, Environment, Ground, MAX_BODIES, Point, STEPS_PER_SECOND};
use crate::Real;
use crate::math::mul_div;

/// About one step in 700 has not converged after this many iterations, because its active set cycles.
const MAX_ACTIVE_SET_ITERATIONS: i32 = 14;
/// Such a step runs this many more, with sliding friction and saturated motors modelled as viscous dampers whose
/// coefficients come from the previous iteration. These converge without cycling. Then `clamp_energy` runs.
const DAMPED_ITERATIONS: i32 = 6;

/// A grounded creature slower than this, in metres and radians per step, is not moved. Its velocity is rounding error,
/// and would make it drift.
const REST_SPEED: f64 = 4e-6;

pub(crate) struct Stepper<L: Lanes> {
    pub(super) tree: Tree<L>,
    pub(super) bodies: PerBody<Body<L>>,
    pub(crate) grounds: L::PerLane<Ground>,
    pub(super) gravity: Speed<L>,
    pub(super) friction: Factor<L>,

    pub(crate) pose: Pose<L>,
    pub(crate) motors: PerBody<Motor<L>>,
    /// The velocity of each body's centre.
    pub(crate) velocities: PerBody<SpatialVelocity<L>>,
    /// The velocity of the centre of mass. In flight only gravity changes it, so linear momentum is exact.
    pub(crate) com_velocity: Velocity<L>,
    /// The velocity added to every body in the next step: gravity, plus a correction for momentum rounding error.
    pub(super) gravity_delta_v: Velocity<L>,
    /// The lanes that touched the ground in their last step.
    pub(crate) grounded: L::Mask,
    pub(super) momentum_corrector: AngularMomentumCorrector<L>,

    /// The number of solver iterations so far in the current step.
    iterations: Integer<L>,
    /// Velocities about the pivots that satisfy the joint constraints and the motors' targets.
    pub(super) predicted_velocities: PerBody<SpatialVelocity<L>>,
    /// Each body's unconstrained momentum minus that of its predicted velocity, about its pivot.
    residual_momenta: PerBody<SpatialMomentum<L>>,
    first_moments: PerBody<FirstMoment<L>>,
    /// About the pivots: the last iteration's correction to `predicted_velocities`, and the total after convergence.
    pub(super) solved_velocities: PerBody<SpatialVelocity<L>>,
    pub(super) contact_batches: ContactBatches<L>,
    pub(super) solver: Solver<L>,
}

impl<L: Lanes> Stepper<L> {
    /// Not inlined, so that the result is constructed in place. A copy would double a board's stack usage.
    #[inline(never)]
    pub fn new() -> Self {
        L::vectorize(
            #[inline(always)]
            || Self {
                tree: Tree::new(),
                bodies: [Body::zero(); MAX_BODIES],
                grounds: L::per_lane(|_| Ground::flat()),
                gravity: Fx::zero(),
                friction: Fx::zero(),
                pose: Pose::new(),
                motors: [Motor::zero(); MAX_BODIES],
                velocities: [SpatialVelocity::zero(); MAX_BODIES],
                com_velocity: Vector::zero(),
                gravity_delta_v: Vector::zero(),
                grounded: L::Mask::none(),
                momentum_corrector: AngularMomentumCorrector::new(),
                iterations: Fx::zero(),
                predicted_velocities: [SpatialVelocity::zero(); MAX_BODIES],
                residual_momenta: [SpatialMomentum::zero(); MAX_BODIES],
                first_moments: [FirstMoment::zero(); MAX_BODIES],
                solved_velocities: [SpatialVelocity::zero(); MAX_BODIES],
                contact_batches: ContactBatches::new(),
                solver: Solver::new(),
            },
        )
    }

    /// The lanes that hold a creature.
    #[inline(always)]
    pub fn active_lanes(&self) -> L::Mask {
        self.tree.active_lanes()
    }

    /// The maximum number of bodies in any lane.
    #[inline(always)]
    pub fn body_count(&self) -> usize {
        self.tree.body_count()
    }

    /// The lanes whose creature has a body with the index `body`.
    #[inline(always)]
    pub fn has_body(&self, body: usize) -> L::Mask {
        self.tree.present(body)
    }

    #[inline(always)]
    pub fn get_parent_velocity(&self, body: usize) -> SpatialVelocity<L> {
        self.tree.select_parent(body, &self.velocities)
    }

    #[inline(always)]
    pub fn unload(&mut self, lane: usize) {
        self.tree.remove(lane);
        self.contact_batches.reset_lane(lane);
        self.momentum_corrector.reset_lane(lane);
        self.grounded = self.grounded & !L::Mask::from_bits(1 << lane);
    }

    /// Loads `assembly` at rest into `lane`, translated by `offset` and rotated by `tilt` about its root. The caller
    /// sets `grounds[lane]`.
    #[inline(always)]
    pub fn load(&mut self, lane: usize, assembly: &Assembly, environment: Environment, offset: Point, tilt: Real) {
        self.unload(lane);
        self.tree.insert(lane, assembly);
        let (body_defs, mass) = (assembly.body_defs(), assembly.mass());
        let mut child_counts = [0; MAX_BODIES];
        let bodies = build_bodies(assembly);
        self.momentum_corrector.set_max_inertia(lane, compute_max_inertia(assembly, &bodies));
        for (index, body) in bodies.into_iter().enumerate() {
            self.bodies[index].set_lane(lane, body);
            self.motors[index]
                .set_lane(lane, body_defs.get(index).map_or(Motor::zero(), |def| Motor::new(&def.hinge, mass)));
            self.velocities[index].set_lane(lane, SpatialVelocity::zero());
        }
        body_defs[1..].iter().for_each(|def| child_counts[def.parent] += 1);
        let max_child_count = child_counts.into_iter().max().unwrap_or(0);
        self.solver.max_child_momentum.set_lane(lane, compute_max_child_momentum(max_child_count));

        let environment = environment.clamped();
        let gravity = Fx(mul_div(environment.gravity.to_bits(), 16, (STEPS_PER_SECOND * STEPS_PER_SECOND).into()));
        self.gravity.set_lane(lane, gravity);
        self.friction.set_lane(lane, Fx::from(environment.friction));
        self.com_velocity.set_lane(lane, Vector::zero());
        self.gravity_delta_v.set_lane(lane, Vector::new(Fx(0), -gravity));
        self.iterations.set_lane(lane, Fx(0));

        // Forward kinematics with the centre of mass at the origin gives the root's offset from it.
        self.pose.root_angle.set_lane(lane, Angle::from_radians(Fx::from(assembly.root_angle + tilt).rescale()));
        self.pose.centre_of_mass.set_lane(lane, Vector::zero());
        self.forward_kinematics();
        let position = Offset::from(assembly.root_position) + Offset::from(offset);
        self.pose.centre_of_mass.set_lane(lane, position - self.pose.root.lane(lane));
        self.pose.root.set_lane(lane, position);
    }

    /// Passes `visit` each word of the state that `lane`, with `body_count` bodies, carries from one step to the next.
    /// Every lane must be between two steps.
    pub fn visit_lane(&mut self, lane: usize, body_count: usize, visit: &mut WordVisitor) {
        self.pose.centre_of_mass.visit_lane(lane, visit);
        self.pose.root_angle.visit_lane(lane, visit);
        self.com_velocity.visit_lane(lane, visit);
        self.gravity_delta_v.visit_lane(lane, visit);
        visit_mask_lane(&mut self.grounded, lane, visit);
        self.momentum_corrector.visit_lane(lane, visit);
        self.motors[1..body_count].iter_mut().for_each(|motor| motor.visit_lane(lane, visit));
        self.velocities[..body_count].iter_mut().for_each(|velocity| velocity.visit_lane(lane, visit));
        self.contact_batches.edit_caches(|caches| {
            caches[..body_count].as_flattened_mut().iter_mut().for_each(|cache| cache.visit_lane(lane, visit));
        });
        self.forward_kinematics();
    }

    /// Runs one round, and returns the lanes that completed a step. With one lane, or with `is_lockstep`, all of them do.
    #[inline(always)]
    pub fn advance(&mut self, is_lockstep: bool) -> L::Mask {
        L::vectorize(
            #[inline(always)]
            || self.predict_velocities(),
        );
        let scene = CollisionScene {
            tree: &self.tree,
            bodies: &self.bodies,
            pose: &self.pose,
            velocities: &self.velocities,
            predicted_velocities: &self.predicted_velocities,
            grounds: self.grounds.as_ref(),
            friction: self.friction,
        };
        self.contact_batches.update(&scene, self.iterations.eq(Fx::zero()));

        // An iteration costs about a third of a round, so iterate while over a quarter of the lanes are unconverged.
        let max_deferred_lanes = if is_lockstep { 0 } else { self.active_lanes().bits().count_ones() / 4 };
        let (mut unconverged, mut exhausted) = (self.active_lanes(), L::Mask::none());
        while unconverged.bits().count_ones() > max_deferred_lanes {
            self.iterations += Integer::from_bits(1).masked(unconverged);
            let damped = unconverged & self.iterations.gt(Fx::from_bits(MAX_ACTIVE_SET_ITERATIONS));
            let last = unconverged & self.iterations.eq(Fx::from_bits(MAX_ACTIVE_SET_ITERATIONS + DAMPED_ITERATIONS));
            let violated = L::vectorize(
                #[inline(always)]
                || self.solve(unconverged.assume_any(), damped),
            );
            (unconverged, exhausted) = ((violated | damped) & !last, exhausted | last);
        }

        let stepped = self.active_lanes() & !unconverged;
        L::vectorize(
            #[inline(always)]
            || self.integrate(stepped.assume_any(), exhausted),
        );
        self.forward_kinematics();
        stepped.assume_any()
    }

    #[inline(always)]
    fn forward_kinematics(&mut self) {
        L::vectorize(
            #[inline(always)]
            || self.pose.forward_kinematics(&self.tree, &self.bodies, &self.motors),
        );
    }

    /// Predicts that the root moves freely and every motor reaches its target, and computes the residual momenta.
    #[inline(always)]
    fn predict_velocities(&mut self) {
        let (body_count, airborne) = (self.tree.body_count(), self.active_lanes() & !self.grounded);
        let correction = self.momentum_corrector.compute_correction(
            &self.bodies[..body_count],
            &self.pose,
            &self.velocities,
            self.com_velocity,
            airborne,
        );
        let mut delta_v = SpatialVelocity { linear: self.gravity_delta_v, angular: Fx::zero() };
        if let Some(angular) = correction {
            delta_v = SpatialVelocity {
                linear: self.gravity_delta_v + (self.pose.root - self.pose.centre_of_mass).left_perp().scaled(angular),
                angular,
            };
        }
        for index in 0..body_count {
            let (body, com_offset) = (&self.bodies[index], self.pose.com_offsets[index]);
            let mut unconstrained = self.velocities[index].add(delta_v);
            if let Some(angular) = correction {
                unconstrained.linear = unconstrained.linear + self.pose.centres[index].left_perp().scaled(angular);
            }
            let predicted = if index == 0 {
                unconstrained.clamp_to_solver_range()
            } else {
                self.tree
                    .select_parent(index, &self.predicted_velocities)
                    .propagate_to_child(self.pose.joint_offsets[index], self.motors[index].target_velocity)
            };
            let linear = (unconstrained.linear - predicted.velocity_at(com_offset)).scaled(body.mass.rescale::<32>());
            let angular =
                (com_offset.cross(linear) + body.central_inertia * (unconstrained.angular - predicted.angular)).round();
            self.predicted_velocities[index] = predicted;
            self.residual_momenta[index] = SpatialMomentum { linear, angular };
            self.first_moments[index] = com_offset.left_perp().scaled(body.mass);
        }
    }

    /// The spatial inertia of `body` alone, about its pivot.
    #[inline(always)]
    pub(super) fn body_inertia(&self, body: usize) -> SpatialInertia<L> {
        let Body { mass, pivot_inertia, .. } = self.bodies[body];
        SpatialInertia {
            xx: mass,
            xy: Fx::zero(),
            yy: mass,
            first_moment: self.first_moments[body],
            angular: pivot_inertia,
        }
    }

    /// Runs one iteration in the `unconverged` lanes, and returns those in which a contact or motor violated its mode.
    #[inline(always)]
    fn solve(&mut self, unconverged: L::Mask, damped: L::Mask) -> L::Mask {
        let body_count = self.tree.body_count();
        for batch in self.contact_batches.batches_mut() {
            batch.sum_systems(unconverged);
            if damped.any() {
                batch.add_friction_dampers(damped, batch.source.gather(|body| self.solved_velocities[body]));
            }
        }
        for body in 0..body_count {
            let system = LinearSystem { inertia: self.body_inertia(body), momentum: self.residual_momenta[body] };
            self.solver.systems[body] = system.add(self.contact_batches.body_system(body));
        }
        let mut joints = MotorizedJoints::new(&mut self.motors, &self.tree, unconverged, damped);
        let multibody = Multibody { tree: &self.tree, bodies: &self.bodies, joint_offsets: &self.pose.joint_offsets };
        self.solver.solve(multibody, &mut joints, unconverged, &mut self.solved_velocities);

        let mut violated_owners = Integer::zero();
        for batch in self.contact_batches.batches_mut() {
            let lanes = batch.update_active_set(unconverged, batch.source.gather(|body| self.solved_velocities[body]));
            violated_owners = batch.accumulate_owners(violated_owners, lanes);
        }
        joints.violated | ContactBatch::<L>::owner_mask(violated_owners)
    }

    /// The spatial velocity at the centre of `body`. Valid only after its step has converged.
    #[inline(always)]
    pub(super) fn centre_velocity(&self, body: usize) -> SpatialVelocity<L> {
        SpatialVelocity {
            linear: self.solved_velocities[body].velocity_at(self.pose.com_offsets[body]),
            angular: self.solved_velocities[body].angular,
        }
        .clamp_to_max_speed()
    }

    /// Integrates the `stepped` lanes to the end of their step. The `exhausted` lanes reached the iteration limit.
    #[inline(always)]
    fn integrate(&mut self, stepped: L::Mask, exhausted: L::Mask) {
        let body_count = self.tree.body_count();
        for body in 0..body_count {
            self.solved_velocities[body] =
                self.solved_velocities[body].add(self.predicted_velocities[body].masked(stepped));
        }
        let mut touching = self.contact_batches.find_lanes_with(Contact::is_touching);
        if exhausted.any() {
            // A contact that separated in the last iteration still applied an impulse in it.
            touching = touching | (exhausted & self.contact_batches.find_lanes_with(Contact::is_in_range));
            L::vectorize(
                #[inline(always)]
                || self.clamp_energy(exhausted & touching),
            );
        }

        for body in 0..body_count {
            let velocity = self.centre_velocity(body);
            self.velocities[body].set_where(stepped, velocity);
            let motor = &mut self.motors[body];
            motor.rotate(motor.velocity().clamp_abs(constant!(2.0)).masked(stepped));
        }
        let mut mean = self.mean_velocity();
        let gravity = Vector::new(Fx::zero(), -self.gravity);
        let mut velocity = Vector::select(touching, mean, (self.com_velocity + gravity).clamp_abs(constant!(1.0)));
        let angular = self.velocities[0].angular;
        let resting =
            touching & velocity.x.abs().max(velocity.y.abs()).max(angular.abs().truncate()).lt(constant!(REST_SPEED));
        self.pose.displace(stepped & !resting, velocity, angular);

        let corrected = self.resolve_penetration(stepped);
        if corrected.any() {
            mean = self.mean_velocity();
            velocity.set_where(corrected, mean);
        }
        self.com_velocity.set_where(stepped, velocity);
        self.gravity_delta_v.set_where(stepped, gravity + velocity - mean);
        self.grounded = (self.grounded & !stepped) | (stepped & (touching | corrected));
        self.iterations = self.iterations.masked(!stepped);
    }

    #[inline(always)]
    pub(super) fn mean_velocity(&self) -> Velocity<L> {
        let mut mean = MassWeightedMean::new();
        for body in 0..self.tree.body_count() {
            mean.add(&self.bodies[body], self.velocities[body].linear);
        }
        mean.mean()
    }
}
