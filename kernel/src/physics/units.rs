//! The stepper's units, fixed-point formats and spatial (linear and angular) quantities.
//!
//! The unit of time is one step, so a speed is in metres per step and a force equals its impulse over one step. The
//! unit of mass is eight times the assembly's mass. That is also the stiffness of a contact, which is therefore 1 and
//! costs no multiplication.
//!
//! Each format states its range and why that suffices. `C` is the maximum number of contacts in an assembly, 16 × 3. A
//! body's *pivot* is the position of its hinge, or the centre for the root.

use super::MAX_BODIES;
pub(crate) use crate::math::fixed_point::{Fx, Product, constant};
pub(crate) use crate::math::lanes::{Lanes, Mask};
pub(crate) use crate::math::simd_struct::{SimdStruct, WordVisitor, simd_struct, visit_mask_lane};
pub(crate) use crate::math::trig::Angle;
pub(crate) use crate::math::vector::Vector;

/// ±512 m. The centre of mass is kept within ±400 m, and no body is 25 m from it.
pub(crate) type Length<L> = Fx<L, 22>;
pub(crate) type Offset<L> = Vector<L, 22>;
/// ±4 m. From a body's pivot to its centre, a contact or a child's pivot: at most 1.5 m.
pub(crate) type LeverArm<L> = Vector<L, 29>;
/// A unit vector.
pub(crate) type Direction<L> = Vector<L, 30>;
/// ±32 m per step. Speeds are clamped to 1, or to 2 within a solve, and a few of them are summed.
pub(crate) type Speed<L> = Fx<L, 26>;
pub(crate) type Velocity<L> = Vector<L, 26>;
/// Within ±4 rad per step. A value is clamped to ±1, or to just under ±2 within a solve, so the sum of two cannot overflow.
pub(crate) type AngularVelocity<L> = Fx<L, 29>;
/// A joint angle, or a joint velocity per step, ±8 rad. Two angles differ by at most 2π.
pub(crate) type Radians<L> = Fx<L, 28>;
/// ±32. A body's own impulse is at most 11, and the sum from its children is clamped to 20.
pub(crate) type Impulse<L> = Fx<L, 26>;
/// Torque times one step, ±256. A body's own is at most 17, its children add 100, and a change of pivot adds 62.
pub(crate) type AngularImpulse<L> = Fx<L, 23>;
/// ±64. The whole assembly is 1/8 and each contact adds at most 1, so it is below `C + 1`.
pub(crate) type Mass<L> = Fx<L, 25>;
/// Moment of inertia, ±4096. An [`super::Assembly`] that could exceed 4000 is rejected.
pub(crate) type AngularInertia<L> = Fx<L, 19>;
/// First moment of mass (mass times length), ±512. It is at most √(mass · moment of inertia) = 440.
pub(crate) type FirstMoment<L> = Vector<L, 22>;
/// A dimensionless factor, ±512.
pub(crate) type Factor<L> = Fx<L, 22>;
pub(crate) type Integer<L> = Fx<L, 0>;

/// The solver's limit on angular velocities and joint velocity errors, in rad per step. It is exact in every format.
pub(super) const MAX_SOLVER_ANGULAR_SPEED: f64 = 63.0 / 32.0;

pub(crate) type PerBody<T> = [T; MAX_BODIES];

simd_struct! {
    /// The linear velocity of a reference point on a body, and the body's angular velocity.
    struct SpatialVelocity<L> {
        linear: Velocity<L>,
        angular: AngularVelocity<L>,
    }

    /// The symmetric 3 × 3 matrix that maps a [`SpatialVelocity`] to a [`SpatialMomentum`]. `first_moment` holds the
    /// off-diagonal entries that couple the linear block with `angular`.
    struct SpatialInertia<L> {
        xx: Mass<L>,
        xy: Mass<L>,
        yy: Mass<L>,
        first_moment: FirstMoment<L>,
        angular: AngularInertia<L>,
    }

    /// Linear and angular momentum, or impulse, about a reference point.
    struct SpatialMomentum<L> {
        linear: Vector<L, 26>,
        angular: AngularImpulse<L>,
    }

    /// The equation `inertia · Δv = momentum` for the change `Δv` in a body's spatial velocity about its pivot.
    struct LinearSystem<L> {
        inertia: SpatialInertia<L>,
        momentum: SpatialMomentum<L>,
    }
}

impl<L: Lanes> SpatialVelocity<L> {
    /// The velocity of the point at `offset`.
    #[inline(always)]
    pub fn velocity_at(self, offset: LeverArm<L>) -> Velocity<L> {
        Vector::new(
            self.linear.x - (self.angular * offset.y).round(),
            self.linear.y + (self.angular * offset.x).round(),
        )
    }

    /// The velocity of a child whose pivot is at `joint_offset` and whose hinge rotates at `joint_velocity`.
    #[inline(always)]
    pub fn propagate_to_child(self, joint_offset: LeverArm<L>, joint_velocity: Radians<L>) -> Self {
        Self { linear: self.velocity_at(joint_offset), angular: self.angular + joint_velocity.rescale() }
            .clamp_to_solver_range()
    }

    /// Clamps to the range that the solver's formats allow: about twice the maximum speed.
    #[inline(always)]
    pub fn clamp_to_solver_range(self) -> Self {
        Self {
            linear: self.linear.clamp_abs(constant!(2.0)),
            angular: self.angular.clamp_abs(constant!(MAX_SOLVER_ANGULAR_SPEED)),
        }
    }

    /// Clamps to the maximum speed: 1 m per step along each axis, and 1 rad per step.
    #[inline(always)]
    pub fn clamp_to_max_speed(self) -> Self {
        Self { linear: self.linear.clamp_abs(constant!(1.0)), angular: self.angular.clamp_abs(constant!(1.0)) }
    }
}
