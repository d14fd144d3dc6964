//! A hinge's motor and limits.
//!
//! The motor's torque is a decreasing step function of the joint velocity. With `T` the maximum torque:
//!
//! | Mode | Joint velocity | Torque |
//! |---|---|---|
//! | +2, on the lower limit | just reaches the limit | at least `T` |
//! | +1, saturated | below the target | `T` |
//! | 0, holding | the target | within `±T` |
//! | −1, −2 | the mirror images | |
//!
//! Each mode fixes either the velocity or the torque, and the solve gives the other. If that is outside the mode's
//! range, the joint switches to the adjacent mode and the solver iterates again.

use super::body::MASS_UNIT_SHIFT;
use super::solver::{JointDrive, JointModel, to_velocity_error};
use super::tree::Tree;
use crate::Real;
use crate::math::mul_div;
use crate::physics::units::*;
use crate::physics::{Hinge, STEPS_PER_SECOND};

/// A joint within this many radians of a limit counts as on it, in damped iterations and in position correction.
pub(crate) const LIMIT_TOLERANCE: f64 = 0.05;

simd_struct! {
    struct Motor<L> {
        lower: Radians<L>,
        upper: Radians<L>,
        max_impulse: AngularImpulse<L>,
        angle: Radians<L>,
        /// The joint velocity that the motor tries to reach, in rad per step.
        target_velocity: Radians<L>,
        mode: Integer<L>,
        /// The joint velocity minus `target_velocity`, from the last solve.
        velocity_error: Radians<L>,
        /// The angular impulse of the motor and the limit together, from the last solve.
        joint_impulse: AngularImpulse<L>,
    }
}

/// The torque of one unit of [`AngularImpulse`] per step, in 2⁻²² N·m, for an assembly of `mass` kg.
pub(crate) fn torque_unit(mass: Real) -> i64 {
    (i64::from(mass.to_bits()) << MASS_UNIT_SHIFT) * i64::from(STEPS_PER_SECOND * STEPS_PER_SECOND)
}

impl Motor<i32> {
    pub fn new(hinge: &Hinge, assembly_mass: Real) -> Self {
        Self {
            lower: Fx::from(hinge.lower_limit).rescale(),
            upper: Fx::from(hinge.upper_limit).rescale(),
            max_impulse: Fx(mul_div(hinge.max_torque.to_bits(), 1 << 23, torque_unit(assembly_mass))),
            ..Self::zero()
        }
    }
}

impl<L: Lanes> Motor<L> {
    /// Sets the target velocity for the next step, clamped so that the joint does not pass a limit.
    #[inline(always)]
    pub fn set_target_velocity(&mut self, velocity: Radians<L>) {
        self.target_velocity = velocity.max(self.lower - self.angle).min(self.upper - self.angle);
    }

    #[inline(always)]
    fn is_holding(&self) -> L::Mask {
        self.mode.eq(Fx::zero())
    }

    /// How far the velocity can lag the target, opposite to the motor's torque, before the joint reaches a limit.
    #[inline(always)]
    fn limit_margin(&self) -> Radians<L> {
        let next_angle = self.angle + self.target_velocity;
        Fx::select(self.mode.is_negative(), self.upper - next_angle, next_angle - self.lower)
            .min(constant!(MAX_SOLVER_ANGULAR_SPEED))
    }

    /// `damped` lanes may lock only to a nearby limit: with a wrong mode, a distant one would give a large velocity.
    #[inline(always)]
    fn may_lock(&self, damped: L::Mask) -> L::Mask {
        !damped
            | Fx::select(self.mode.is_negative(), self.upper - self.angle, self.angle - self.lower)
                .lt(constant!(LIMIT_TOLERANCE))
    }

    /// In `damped` lanes a saturated motor becomes the viscous damper that gives the same torque at the last velocity
    /// error. Unlike a fixed torque, a damper cannot add energy even if the mode is wrong.
    #[inline(always)]
    fn drive(&self, unconverged: L::Mask, damped: L::Mask) -> JointDrive<L> {
        let (negative_mode, mode_magnitude) = (self.mode.is_negative(), self.mode.abs());
        let on_limit = unconverged & mode_magnitude.eq(Fx::from_bits(2)) & self.may_lock(damped);
        let free = unconverged & mode_magnitude.is_positive() & !on_limit;
        let mut drive = JointDrive {
            free,
            impulse: self.max_impulse.negated_where(negative_mode).masked(free & !damped),
            damping: Fx::zero(),
            locked_error: Fx::zero(),
        };
        if on_limit.any() {
            drive.locked_error = self.limit_margin().negated_where(!negative_mode).masked(on_limit);
        }
        if (free & damped).any() {
            let velocity_error = self.velocity_error.rescale::<26>().abs().max(Fx::from_bits(1));
            drive.damping = self.max_impulse.div_clamped(velocity_error, constant!(64.0)).masked(free & damped);
        }
        drive
    }

    /// Stores the joint's `impulse` in the `holding` lanes, and returns those that need another iteration.
    #[inline(always)]
    fn update_holding(&mut self, impulse: AngularImpulse<L>, holding: L::Mask) -> L::Mask {
        self.velocity_error = self.velocity_error.masked(!holding);
        self.joint_impulse.set_where(holding, impulse);
        let excess = impulse.abs() - self.max_impulse;
        let overloaded = holding & excess.is_positive();
        if !overloaded.maybe_any() {
            return overloaded;
        }
        self.mode.set_where(overloaded, Integer::from_bits(1).negated_where(impulse.is_negative()));
        // An excess of up to 1/32 for one step is not worth another iteration. The next step starts saturated.
        overloaded & excess.gt(self.max_impulse.shr(5))
    }

    /// Updates the lanes that are saturated or on a limit from a solve's `result`, and returns those that changed mode.
    #[inline(always)]
    fn update_not_holding(&mut self, result: AngularImpulse<L>, not_holding: L::Mask, damped: L::Mask) -> L::Mask {
        let (one, negative_mode, limit_margin) = (Integer::from_bits(1), self.mode.is_negative(), self.limit_margin());
        let may_lock = self.may_lock(damped);
        let saturated = not_holding & (self.mode.abs().eq(one) | !may_lock);
        let lag = Fx::select(saturated, to_velocity_error(result).negated_where(!negative_mode), limit_margin);
        self.velocity_error.set_where(not_holding, lag.negated_where(!negative_mode));
        self.joint_impulse.set_where(
            not_holding,
            Fx::select(saturated, self.max_impulse.negated_where(self.velocity_error.is_positive()), result),
        );

        // A damper resists in both directions, so a damped motor stays saturated.
        let caught_up = saturated & !damped & lag.is_negative();
        let hit_limit = saturated & may_lock & lag.gt(limit_margin);
        self.mode.set_where(saturated & damped, one.negated_where(self.velocity_error.is_positive()));
        let left_limit = not_holding & !saturated & result.negated_where(negative_mode).lt(self.max_impulse);
        self.mode = self.mode.masked(!caught_up);
        self.mode.set_where(hit_limit, self.mode + self.mode);
        self.mode.set_where(left_limit, one.negated_where(negative_mode));
        caught_up | hit_limit | left_limit
    }

    /// The motor's part of the joint's angular impulse. The limit applies the remainder.
    #[inline(always)]
    pub fn impulse(&self) -> AngularImpulse<L> {
        self.joint_impulse.clamp_abs(self.max_impulse)
    }

    /// The motor's work in the last step. Braking (negative work) counts as 0.
    #[inline(always)]
    pub fn work(&self) -> Product<L, 23, 28> {
        let impulse = self.impulse();
        impulse.abs()
            * self.velocity().negated_where(impulse.is_negative()).min(self.target_velocity.abs()).max(Fx::zero())
    }

    #[inline(always)]
    pub fn velocity(&self) -> Radians<L> {
        self.target_velocity + self.velocity_error
    }

    #[inline(always)]
    pub fn rotate(&mut self, angle: Radians<L>) {
        self.angle = (self.angle + angle).max(self.lower).min(self.upper);
    }
}

/// The joint model of the velocity solve, for one iteration of the `unconverged` lanes.
pub(crate) struct MotorizedJoints<'a, L: Lanes> {
    motors: &'a mut PerBody<Motor<L>>,
    tree: &'a Tree<L>,
    unconverged: L::Mask,
    damped: L::Mask,
    /// Bit `i` is set if the joint of body `i` is saturated or on a limit in some lane.
    not_holding: u32,
    /// The lanes in which the result violated a motor's mode.
    pub violated: L::Mask,
}

impl<'a, L: Lanes> MotorizedJoints<'a, L> {
    #[inline(always)]
    pub fn new(motors: &'a mut PerBody<Motor<L>>, tree: &'a Tree<L>, unconverged: L::Mask, damped: L::Mask) -> Self {
        // Computed before the solver's passes, so that their branches do not stall on a vector comparison.
        let mut not_holding = 0;
        for (body, motor) in motors.iter().enumerate().take(tree.body_count()) {
            not_holding |= u32::from((unconverged & !motor.is_holding()).any()) << body;
        }
        Self { motors, tree, unconverged, damped, not_holding, violated: L::Mask::none() }
    }
}

impl<L: Lanes> JointModel<L> for MotorizedJoints<'_, L> {
    #[inline(always)]
    fn drive(&mut self, body: usize) -> Option<JointDrive<L>> {
        if self.not_holding & 1 << body == 0 {
            None
        } else {
            Some(self.motors[body].drive(self.unconverged, self.damped))
        }
    }

    #[inline(always)]
    fn apply_result(&mut self, body: usize, result: AngularImpulse<L>) -> Option<Radians<L>> {
        let motor = &mut self.motors[body];
        let (lanes, holding) = (self.unconverged & self.tree.present(body), motor.is_holding());
        if self.not_holding & 1 << body == 0 {
            self.violated = self.violated | motor.update_holding(result, lanes);
            return None;
        }
        self.violated = self.violated
            | motor.update_holding(result, lanes & holding)
            | motor.update_not_holding(result, lanes & !holding, self.damped);
        Some(motor.velocity_error)
    }
}
