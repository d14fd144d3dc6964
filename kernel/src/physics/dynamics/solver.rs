//! The exact linear solve over a tree: Featherstone's articulated-body algorithm, with one inward and one outward pass.
//!
//! Each body has an equation `I·V = h` about its pivot. A child moves as `V = P + (0, 0, e)`, where `P` is the parent's
//! spatial velocity at that pivot and `e` is the joint's velocity error: its velocity minus its target. With `U` the
//! last column of `I`:
//!
//! - A holding joint has `e = 0`, so it adds `I` and `h` to the parent's equation unchanged.
//! - A joint that is locked to a given `e` adds `I` and `h − U·e`.
//! - A free joint applies a known angular impulse `f` and a damping `c`. Its row is `U·V − hω = f − c·e`. With
//!   `D = Iωω + c` and `g = hω + f`, that gives `e = (g − U·P) / D`, and the joint adds `I − U·Uᵀ/D` and `h − U·g/D`.
//!
//! The unknowns are corrections to predicted velocities that already satisfy the joint constraints. They are small, and
//! so is their rounding error.

use super::body::Body;
use super::tree::Tree;
use crate::physics::MAX_BODIES;
use crate::physics::units::*;

/// A joint's constraint in one solve. In `free` lanes it applies `impulse` and `damping`. In the others its velocity
/// error is fixed at `locked_error`, which is 0 for a holding joint.
#[derive(Clone, Copy)]
pub(crate) struct JointDrive<L: Lanes> {
    pub free: L::Mask,
    pub impulse: AngularImpulse<L>,
    pub damping: AngularInertia<L>,
    pub locked_error: Radians<L>,
}

/// Supplies each joint's constraint to a solve, and receives its result.
pub(crate) trait JointModel<L: Lanes> {
    /// The constraint of the joint of `body`, or `None` if it holds in every lane.
    fn drive(&mut self, body: usize) -> Option<JointDrive<L>>;

    /// Receives the joint's angular impulse, or in `free` lanes its negated velocity error. Returns the velocity error,
    /// which may be `None` if `drive` returned `None`.
    fn apply_result(&mut self, body: usize, result: AngularImpulse<L>) -> Option<Radians<L>>;
}

/// Converts the `result` of a free joint to its velocity error.
#[inline(always)]
pub(crate) fn to_velocity_error<L: Lanes>(result: AngularImpulse<L>) -> Radians<L> {
    (-result).clamp_abs(constant!(MAX_SOLVER_ANGULAR_SPEED)).rescale()
}

pub(crate) struct Solver<L: Lanes> {
    /// Each body's equation. The caller sets them, and `solve` overwrites them.
    pub systems: PerBody<LinearSystem<L>>,
    /// The maximum momentum that one child adds to its parent's equation, so that the sum cannot overflow.
    pub max_child_momentum: SpatialMomentum<L>,
}

/// The articulated bodies to solve for.
pub(crate) struct Multibody<'a, L: Lanes> {
    pub tree: &'a Tree<L>,
    pub bodies: &'a PerBody<Body<L>>,
    pub joint_offsets: &'a PerBody<LeverArm<L>>,
}

/// `Solver::max_child_momentum` for an assembly in which no body has more than `child_count` children.
pub(crate) fn compute_max_child_momentum(child_count: i32) -> SpatialMomentum<i32> {
    let (linear, angular): (Impulse<i32>, AngularImpulse<i32>) = (constant!(20.0), constant!(100.0));
    let linear = Fx(linear.0 / child_count.max(1));
    SpatialMomentum { linear: Vector::new(linear, linear), angular: Fx(angular.0 / child_count.max(1)) }
}

impl<L: Lanes> Solver<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { systems: [LinearSystem::zero(); MAX_BODIES], max_child_momentum: SpatialMomentum::zero() }
    }

    /// Solves `systems`, and writes each body's velocity correction into the `lanes` of `delta_vs`.
    #[inline(always)]
    pub fn solve(
        &mut self,
        Multibody { tree, bodies, joint_offsets }: Multibody<L>,
        joints: &mut impl JointModel<L>,
        lanes: L::Mask,
        delta_vs: &mut PerBody<SpatialVelocity<L>>,
    ) {
        for body in (1..tree.body_count()).rev() {
            let reduced = match joints.drive(body) {
                Some(drive) => reduce_joint(&mut self.systems[body], &drive, bodies[body].pivot_inertia),
                None => self.systems[body],
            };
            let mut reduced = shift_to_parent(reduced, joint_offsets[body]);
            reduced.momentum.linear = reduced.momentum.linear.clamp_abs(self.max_child_momentum.linear.x);
            reduced.momentum.angular = reduced.momentum.angular.clamp_abs(self.max_child_momentum.angular);
            tree.add_to_parent(body, &mut self.systems, reduced);
        }

        delta_vs[0].set_where(lanes, solve_root(self.systems[0], bodies[0].pivot_inertia));

        for body in 1..tree.body_count() {
            let (LinearSystem { inertia, momentum }, parent) =
                (&self.systems[body], tree.select_parent(body, delta_vs));
            let mut delta_v = SpatialVelocity {
                linear: parent.velocity_at(joint_offsets[body]).clamp_abs(constant!(2.0)),
                angular: parent.angular,
            };
            let required_impulse = inertia.first_moment.dot(delta_v.linear) + inertia.angular * parent.angular;
            if let Some(velocity_error) =
                joints.apply_result(body, required_impulse.round_clamped(constant!(100.0)) - momentum.angular)
            {
                delta_v.angular =
                    (delta_v.angular + velocity_error.rescale()).clamp_abs(constant!(MAX_SOLVER_ANGULAR_SPEED));
            }
            delta_vs[body].set_where(lanes, delta_v);
        }
    }
}

/// The equation that a free or locked joint adds to its parent's. Rewrites `system`'s last row for the outward pass.
#[inline(always)]
fn reduce_joint<L: Lanes>(
    system: &mut LinearSystem<L>,
    drive: &JointDrive<L>,
    body_inertia: AngularInertia<L>,
) -> LinearSystem<L> {
    let LinearSystem { inertia, momentum } = system;
    let locked = !drive.locked_error.eq(Fx::zero());
    if locked.any() {
        let linear = sub_scaled(momentum.linear, inertia.first_moment, drive.locked_error);
        let angular = momentum.angular - (inertia.angular * drive.locked_error).round_clamped(constant!(100.0));
        momentum.set_where(locked, SpatialMomentum { linear, angular: angular.clamp_abs(constant!(117.0)) });
    }

    // Rounding must not reduce the divisor below the body's own moment of inertia.
    let divisor = inertia.angular.max(body_inertia) + drive.damping;
    let (mut eliminated, row) = eliminate_angular(*system, divisor, drive.impulse);
    let mut angular_gain = constant!(1.0);
    if drive.damping.is_positive().any() {
        let retained_fraction: AngularInertia<L> = drive.damping.div_clamped(divisor, constant!(1.0));
        eliminated.inertia.first_moment = system.inertia.first_moment.scaled(retained_fraction);
        eliminated.inertia.angular = (system.inertia.angular * retained_fraction).round();
        eliminated.momentum.angular += (system.momentum.angular * retained_fraction).round();
        angular_gain -= retained_fraction;
    }
    let reduced = LinearSystem::select(drive.free, eliminated, *system);
    system.inertia.first_moment.set_where(drive.free, row.gain);
    system.inertia.angular.set_where(drive.free, angular_gain);
    system.momentum.angular.set_where(drive.free, row.bias);
    reduced
}

/// The eliminated angular velocity is `bias − gain·V`, where `V` is the linear velocity of the pivot.
struct BackSubstitution<L> {
    gain: FirstMoment<L>,
    bias: AngularImpulse<L>,
}

/// Eliminates the angular velocity from `system` (a Schur complement), given the joint's angular `impulse`.
#[inline(always)]
fn eliminate_angular<L: Lanes>(
    system: LinearSystem<L>,
    divisor: AngularInertia<L>,
    impulse: AngularImpulse<L>,
) -> (LinearSystem<L>, BackSubstitution<L>) {
    let LinearSystem { inertia: SpatialInertia { xx, xy, yy, first_moment, .. }, momentum } = system;
    let gain = Vector::new(
        first_moment.x.div_clamped(divisor, constant!(250.0)),
        first_moment.y.div_clamped(divisor, constant!(250.0)),
    );
    // The matrix is positive definite, so these products are bounded by its diagonal entries and cannot overflow.
    let inertia = SpatialInertia {
        xx: (xx - (gain.x * first_moment.x).round()).max(Fx::zero()),
        xy: xy - (gain.x * first_moment.y).round(),
        yy: (yy - (gain.y * first_moment.y).round()).max(Fx::zero()),
        first_moment: Vector::zero(),
        angular: Fx::zero(),
    };
    let angular = momentum.angular + impulse;
    let momentum = SpatialMomentum { linear: sub_scaled(momentum.linear, gain, angular), angular: -impulse };
    (
        LinearSystem { inertia, momentum },
        BackSubstitution { gain, bias: angular.div_clamped(divisor, constant!(100.0)) },
    )
}

/// `momentum − vector · factor`, with both terms clamped so that the difference fits.
#[inline(always)]
fn sub_scaled<L: Lanes, const F: u32>(
    momentum: Vector<L, 26>,
    vector: FirstMoment<L>,
    factor: Fx<L, F>,
) -> Vector<L, 26> {
    let limit = constant!(15.0);
    momentum.clamp_abs(limit)
        - Vector::new((vector.x * factor).round_clamped(limit), (vector.y * factor).round_clamped(limit))
}

/// Shifts the equation's reference point to the parent's pivot, from which the body's pivot is at `joint_offset`.
#[inline(always)]
fn shift_to_parent<L: Lanes>(
    LinearSystem { inertia, momentum }: LinearSystem<L>,
    joint_offset: LeverArm<L>,
) -> LinearSystem<L> {
    let moment_shift = Vector::new(
        (inertia.xy * joint_offset.x - inertia.xx * joint_offset.y).round(),
        (inertia.yy * joint_offset.x - inertia.xy * joint_offset.y).round(),
    );
    let mid_moment = inertia.first_moment + Vector::new(moment_shift.x.shr(1), moment_shift.y.shr(1));
    let angular_inertia = inertia.angular + (joint_offset + joint_offset).cross(mid_moment).round();
    let angular = momentum.angular + joint_offset.cross(momentum.linear).round();
    LinearSystem {
        inertia: SpatialInertia {
            first_moment: inertia.first_moment + moment_shift,
            angular: angular_inertia,
            ..inertia
        },
        momentum: SpatialMomentum { angular, ..momentum },
    }
}

/// Solves the root's equation by Gaussian elimination of the angular velocity, then x, then y.
#[inline(always)]
fn solve_root<L: Lanes>(system: LinearSystem<L>, body_inertia: AngularInertia<L>) -> SpatialVelocity<L> {
    // Below the mass of the lightest root, so that only rounding error can reach this bound.
    let min_mass: Mass<L> = constant!(1e-4);
    let (LinearSystem { inertia, momentum }, row) =
        eliminate_angular(system, system.inertia.angular.max(body_inertia), Fx::zero());

    let xx = inertia.xx.max(min_mass);
    let multiplier: Factor<L> = inertia.xy.div_clamped(xx, constant!(250.0));
    let yy = (inertia.yy - (multiplier * inertia.xy).round_clamped(constant!(32.0))).max(min_mass);
    let limit = constant!(15.0);
    let momentum_y = momentum.linear.y.clamp_abs(limit) - (multiplier * momentum.linear.x).round_clamped(limit);
    let y: Speed<L> = momentum_y.div_clamped(yy, constant!(2.0));
    let x: Speed<L> = momentum.linear.x.div_clamped(xx, constant!(15.0)) - (multiplier * y).round_clamped(limit);
    let linear = Vector::new(x.clamp_abs(constant!(2.0)), y);

    let angular = row.bias - row.gain.dot(linear).round_clamped(constant!(100.0));
    SpatialVelocity { linear, angular: angular.clamp_abs(constant!(MAX_SOLVER_ANGULAR_SPEED)).rescale() }
}
