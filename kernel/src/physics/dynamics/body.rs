//! The constant shape and mass properties of a body, in the stepper's units.

use crate::Real;
use crate::math::mul_div;
use crate::physics::units::*;
use crate::physics::{Assembly, MAX_BODIES, Point, Shape};

simd_struct! {
    /// The size of a shape. `radius` is 0 for a box, and `half_extents` is 0 for a circle.
    struct ShapeExtents<L> {
        half_extents: Offset<L>,
        radius: Length<L>,
    }

    /// The constant properties of a body. Its pivot is the position of its hinge, or the centre for the root.
    struct Body<L> {
        extents: ShapeExtents<L>,
        /// The radius of the smallest circle that contains the shape.
        bounding_radius: Length<L>,
        /// From the parent's pivot to this one, in the parent's frame.
        joint_offset: Vector<L, 31>,
        /// From the pivot to the centre of mass, in the body's frame.
        com_offset: Vector<L, 31>,
        rest_angle: Radians<L>,
        mass: Mass<L>,
        /// The moment of inertia about the pivot.
        pivot_inertia: AngularInertia<L>,
        /// The moment of inertia about the centre.
        central_inertia: Fx<L, 26>,
        /// `mass / central_inertia`, in m⁻²: at most 200, for the smallest circle.
        inverse_gyration_radius_squared: Factor<L>,
    }
}

/// The whole assembly's mass in the stepper's unit is `2^-MASS_UNIT_SHIFT`.
pub(crate) const MASS_UNIT_SHIFT: u32 = 3;

/// Converts the bodies of `assembly` to the stepper's units, and pads the array with massless ones.
pub(crate) fn build_bodies(assembly: &Assembly) -> PerBody<Body<i32>> {
    let mut bodies = [Body::zero(); MAX_BODIES];
    let (body_defs, total_kg) = (assembly.body_defs(), assembly.mass().to_bits().into());
    let total_mass = 1 << (25 - MASS_UNIT_SHIFT);
    let max_offset = Fx((1 << 22) - 1);
    let mut unassigned = total_mass;
    for (index, def) in body_defs.iter().enumerate().rev() {
        // The root takes the rounding remainder, so that the masses sum exactly.
        let mass_bits =
            if index == 0 { unassigned } else { mul_div(def.shape.mass().to_bits(), total_mass.into(), total_kg) };
        unassigned -= mass_bits;
        let mass: Mass<i32> = Fx(mass_bits);
        let com_offset = -Offset::from(def.hinge.child_anchor);
        let (central, shifted) =
            (Fx::from(def.shape.gyration_radius_squared()), com_offset.dot(com_offset).round::<22>());
        let pivot_inertia = (mass * (central + shifted)).round::<19>();
        bodies[index] = Body {
            extents: match def.shape {
                Shape::Box { half_width: x, half_height: y } => {
                    ShapeExtents { half_extents: Offset::from(Point { x, y }), radius: Fx(0) }
                }
                Shape::Circle { radius } => ShapeExtents { half_extents: Vector::zero(), radius: Fx::from(radius) },
            },
            bounding_radius: Fx::from(def.shape.bounding_radius()),
            joint_offset: (Offset::from(def.hinge.parent_anchor)
                - Offset::from(body_defs[def.parent].hinge.child_anchor))
            .clamp_abs(max_offset)
            .rescale(),
            com_offset: com_offset.rescale(),
            rest_angle: Fx::from(def.hinge.rest_angle).rescale(),
            mass,
            pivot_inertia,
            // Derived from the rounded `pivot_inertia`, so that the two satisfy the parallel axis theorem closely.
            central_inertia: (pivot_inertia.rescale() - (mass * shifted).round()).max(Fx(1)),
            inverse_gyration_radius_squared: Fx::from(Real::ONE).div_clamped(central, constant!(256.0)),
        };
    }
    bodies
}

/// An upper bound on the moment of inertia about the root: that with every chain fully extended.
pub(crate) fn compute_max_inertia(assembly: &Assembly, bodies: &PerBody<Body<i32>>) -> AngularInertia<i32> {
    let length = |offset: Vector<i32, 31>| Fx::from(Point::from(offset.truncate()).length());
    let (mut pivot_distances, mut sum) = ([Length::zero(); MAX_BODIES], AngularInertia::zero());
    for (index, (def, body)) in assembly.body_defs().iter().zip(bodies).enumerate() {
        pivot_distances[index] = pivot_distances[def.parent] + length(body.joint_offset);
        let distance = pivot_distances[index] + length(body.com_offset);
        sum += (body.mass * (distance * distance).round::<20>()).round() + body.central_inertia.rescale();
    }
    sum
}

/// Accumulates the mean of a vector over the bodies, weighted by mass.
pub(crate) struct MassWeightedMean<L: Lanes, const F: u32>(Product<L, 22, F>, Product<L, 22, F>);

impl<L: Lanes, const F: u32> MassWeightedMean<L, F> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(Product::zero(), Product::zero())
    }

    #[inline(always)]
    pub fn add(&mut self, body: &Body<L>, value: Vector<L, F>) {
        const { assert!(25 - MASS_UNIT_SHIFT == 22) };
        let mass_fraction: Factor<L> = Fx(body.mass.0);
        *self = Self(self.0 + mass_fraction * value.x, self.1 + mass_fraction * value.y);
    }

    #[inline(always)]
    pub fn mean<const G: u32>(&self) -> Vector<L, G> {
        Vector::new(self.0.round(), self.1.round())
    }
}
