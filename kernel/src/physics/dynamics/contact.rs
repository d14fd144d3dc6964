//! One contact point with the ground, with Coulomb friction.
//!
//! A touching contact is a stiff damper plus the normal impulse `pn` of the previous iteration (an augmented
//! Lagrangian): it applies `pn − n·V`. Each iteration reduces the error to a ninth or less, and once the point is at
//! rest the impulse is exact. Friction works the same way along the tangent while the contact sticks, and is the fixed
//! impulse `±μ·pn` while it slides.

use crate::physics::collision::narrow_phase::ManifoldPoint;
use crate::physics::units::*;

/// A contact can act when its separation is below this, in metres. Separation is measured from the height at which
/// bodies rest, and no force returns a body to that height from slightly above or below.
pub(crate) const CONTACT_DISTANCE: f64 = 0.005;

/// The solver iterates again if a touching point moves faster than this, in metres per step. A larger value saves
/// iterations, but lets impacts bounce.
const SPEED_TOLERANCE: f64 = 0.001;

/// The solver iterates again if the error of an applied impulse exceeds this plus 1/16 of the friction limit. For
/// scale, an assembly's weight is 0.000_5 at 10 m/s².
const IMPULSE_TOLERANCE: f64 = 0.000_01;

const SEPARATED: i32 = 0;
const STICKING: i32 = 1;
/// Sliding, with friction acting along the tangent. `-SLIDING` has friction acting against the tangent.
const SLIDING: i32 = 2;

simd_struct! {
    /// The mode and the impulses that warm-start a contact in the next iteration and the next step.
    struct ContactCache<L> {
        mode: Integer<L>,
        normal: Impulse<L>,
        tangent: Impulse<L>,
        /// The contact's position along the body's underside, by which the next step matches it.
        feature_key: Length<L>,
    }

    /// One row `J` of the constraint Jacobian: the point's speed along `direction` is `direction·V + moment_arm·ω`.
    struct JacobianRow<L> {
        direction: Direction<L>,
        moment_arm: Fx<L, 27>,
    }

    struct Contact<L> {
        separation: Length<L>,
        normal: JacobianRow<L>,
        tangent: JacobianRow<L>,
        /// From the body's pivot to the contact point.
        lever_arm: LeverArm<L>,
        /// The point's speeds under the predicted velocity, which the solver corrects.
        predicted_normal_speed: Speed<L>,
        predicted_tangent_speed: Speed<L>,
        /// `Jᵀ·J` for the normal row.
        normal_inertia: SpatialInertia<L>,
        /// The squared length of `lever_arm`.
        lever_arm_squared: AngularInertia<L>,
        cache: ContactCache<L>,
    }
}

impl<L: Lanes> JacobianRow<L> {
    #[inline(always)]
    pub fn new(lever_arm: LeverArm<L>, direction: Direction<L>) -> Self {
        Self { direction, moment_arm: lever_arm.cross(direction).round() }
    }

    #[inline(always)]
    pub fn speed(&self, velocity: SpatialVelocity<L>) -> Speed<L> {
        (self.direction.dot(velocity.linear) + self.moment_arm * velocity.angular).round::<24>().rescale()
    }

    /// `Jᵀ·J`: the inertia that a unit damper along this row adds.
    #[inline(always)]
    pub fn outer_product(&self) -> SpatialInertia<L> {
        let (direction, truncated, moment_arm) = (self.direction, self.direction.truncate::<27>(), self.moment_arm);
        let (xx, xy, yy) = (
            (truncated.x * direction.x).round(),
            (truncated.x * direction.y).round(),
            (truncated.y * direction.y).round(),
        );
        SpatialInertia {
            xx,
            xy,
            yy,
            first_moment: truncated.scaled(moment_arm),
            angular: (moment_arm * moment_arm.truncate::<24>()).round(),
        }
    }

    /// `Jᵀ·impulse`: the momentum that an impulse along this row adds.
    #[inline(always)]
    pub fn apply_impulse(&self, impulse: Impulse<L>) -> SpatialMomentum<L> {
        SpatialMomentum { linear: self.direction.scaled(impulse), angular: (self.moment_arm * impulse).round() }
    }
}

impl<L: Lanes> ContactCache<L> {
    #[inline(always)]
    pub fn is_touching(&self) -> L::Mask {
        !self.mode.eq(Fx::from_bits(SEPARATED))
    }
}

#[inline(always)]
fn sliding_mode_opposing<L: Lanes>(speed: Speed<L>) -> Integer<L> {
    Fx::select(speed.is_negative(), Fx::from_bits(SLIDING), Fx::from_bits(-SLIDING))
}

impl<L: Lanes> Contact<L> {
    /// Sets the separation and the Jacobian rows. Position correction needs them even if the contact is out of range.
    #[inline(always)]
    pub fn set_geometry(&mut self, manifold_point: &ManifoldPoint<L>, radius: Length<L>, com_offset: LeverArm<L>) {
        self.separation = manifold_point.separation;
        self.lever_arm =
            com_offset + manifold_point.point.rescale() - manifold_point.normal.scaled(radius.rescale::<31>());
        self.normal = JacobianRow::new(self.lever_arm, manifold_point.normal);
        self.tangent = JacobianRow::new(self.lever_arm, manifold_point.normal.right_perp());
    }

    #[inline(always)]
    pub fn is_touching(&self) -> L::Mask {
        self.cache.is_touching()
    }

    #[inline(always)]
    pub fn is_in_range(&self) -> L::Mask {
        self.separation.lt(constant!(CONTACT_DISTANCE))
    }

    /// Prepares the contact for solving, after `set_geometry`. In `new_step` lanes, a separated contact that approaches
    /// the ground at the `predicted` velocity starts as sliding.
    #[inline(always)]
    pub fn prepare(&mut self, mut cache: ContactCache<L>, predicted: SpatialVelocity<L>, new_step: L::Mask) {
        self.predicted_normal_speed = self.normal.speed(predicted).clamp_abs(constant!(1.5));
        self.predicted_tangent_speed = self.tangent.speed(predicted).clamp_abs(constant!(1.5));
        self.normal_inertia = self.normal.outer_product();
        self.lever_arm_squared = self.lever_arm.dot(self.lever_arm.truncate::<22>()).round();
        let approaching = new_step & !cache.is_touching() & self.predicted_normal_speed.is_negative();
        cache.mode.set_where(approaching, sliding_mode_opposing(self.predicted_tangent_speed));
        self.cache = cache.masked(self.is_in_range());
    }

    /// The contact's contribution to its body's equation.
    #[inline(always)]
    pub fn linear_system(&self) -> LinearSystem<L> {
        let (touching, sticking) = (self.cache.is_touching(), self.cache.mode.eq(Fx::from_bits(STICKING)));
        let one = constant!(1.0);
        let first_moment = self.lever_arm.left_perp().truncate();
        let sticking_inertia =
            SpatialInertia { xx: one, xy: Fx::zero(), yy: one, first_moment, angular: self.lever_arm_squared };
        let normal = (self.cache.normal - self.predicted_normal_speed).masked(touching).rescale::<28>();
        let tangent = (self.cache.tangent - self.predicted_tangent_speed.masked(sticking)).rescale::<28>();
        let (n, t) = (&self.normal, &self.tangent);
        let linear = Vector::new(
            (n.direction.x * normal + t.direction.x * tangent).round(),
            (n.direction.y * normal + t.direction.y * tangent).round(),
        );
        LinearSystem {
            inertia: SpatialInertia::select(sticking, sticking_inertia, self.normal_inertia).masked(touching),
            momentum: SpatialMomentum { linear, angular: (n.moment_arm * normal + t.moment_arm * tangent).round() },
        }
    }

    /// The term to add to [`Contact::linear_system`] in `lanes` to replace sliding friction by the viscous damper that
    /// gives the same impulse after `last_delta_v`. A damper cannot add energy even if the mode is wrong.
    #[inline(always)]
    pub fn friction_damper(&self, lanes: L::Mask, last_delta_v: SpatialVelocity<L>) -> LinearSystem<L> {
        let sliding = lanes & self.cache.mode.abs().eq(Fx::from_bits(SLIDING));
        let speed = (self.predicted_tangent_speed + self.tangent.speed(last_delta_v)).abs().max(Fx::from_bits(1));
        let damping: Factor<L> = self.cache.tangent.abs().div_clamped(speed, constant!(1.0));
        let unit_inertia = self.tangent.outer_product();
        let inertia = SpatialInertia {
            xx: (unit_inertia.xx * damping).round(),
            xy: (unit_inertia.xy * damping).round(),
            yy: (unit_inertia.yy * damping).round(),
            first_moment: unit_inertia.first_moment.scaled(damping),
            angular: (unit_inertia.angular * damping).round(),
        };
        let momentum =
            self.tangent.apply_impulse(-(self.predicted_tangent_speed * damping).round() - self.cache.tangent);
        LinearSystem { inertia, momentum }.masked(sliding)
    }

    /// Updates the mode and the impulses from a solve's `delta_v` in the `unconverged` lanes. Returns the lanes in
    /// which the result violated the previous mode.
    #[inline(always)]
    pub fn update_active_set(
        &mut self,
        delta_v: SpatialVelocity<L>,
        friction: Factor<L>,
        unconverged: L::Mask,
    ) -> L::Mask {
        let old = self.cache;
        let (was_touching, sticking) = (old.is_touching(), old.mode.eq(Fx::from_bits(STICKING)));
        let normal_speed = self.predicted_normal_speed + self.normal.speed(delta_v);
        let tangent_speed = self.predicted_tangent_speed + self.tangent.speed(delta_v);

        let unclamped_normal = old.normal - normal_speed;
        let touches = unclamped_normal.is_positive();
        let normal = unclamped_normal.min(constant!(1.0)).masked(was_touching & touches);
        let limit = (friction * normal).round::<26>().min(constant!(1.0));

        let applied = old.tangent - tangent_speed.masked(sticking);
        let negative_mode = old.mode.is_negative();
        let reversed = was_touching & !sticking & tangent_speed.negated_where(negative_mode).is_positive();
        let sticks = (sticking & !applied.abs().gt(limit)) | reversed;
        let sliding = Fx::select(sticking, sliding_mode_opposing(-applied), sliding_mode_opposing(tangent_speed));
        let mode = Fx::select(sticks, Fx::from_bits(STICKING), sliding).masked(touches);
        let tangent = Fx::select(sticks, applied.clamp_abs(limit), limit.negated_where(mode.is_negative()));

        let (impulse_tolerance, speed_tolerance) =
            (limit.shr(4) + constant!(IMPULSE_TOLERANCE), constant!(SPEED_TOLERANCE));
        let is_tensile = was_touching & unclamped_normal.lt(-impulse_tolerance);
        let penetrates = !was_touching & normal_speed.lt(-speed_tolerance.shr(3));
        let drifts =
            was_touching & touches & (normal_speed.abs().max(tangent_speed.abs().masked(sticks))).gt(speed_tolerance);
        let friction_violated = (applied - tangent).abs().gt(impulse_tolerance);

        self.cache.set_where(unconverged, ContactCache { mode, normal, tangent, feature_key: old.feature_key });
        unconverged & (is_tensile | penetrates | drifts | friction_violated)
    }
}
