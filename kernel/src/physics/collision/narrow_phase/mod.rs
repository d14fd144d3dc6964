//! The narrow phase: a body's contact manifold with the ground. All positions are relative to the body's centre.

mod boxes;
mod circles;
mod manifold;

pub(crate) use manifold::{Candidates, MAX_CONTACTS, ManifoldPoint, ManifoldReducer};

use super::broad_phase::MARGIN;
use crate::physics::Ground;
use crate::physics::dynamics::body::ShapeExtents;
use crate::physics::ground::{GroundPatch, PATCH_POINTS, unpack_normal};
use crate::physics::units::*;

simd_struct! {
    /// The shape and the pose of a body near the ground.
    struct Collider<L> {
        extents: ShapeExtents<L>,
        rotation: Direction<L>,
        centre: Offset<L>,
    }
}

/// A [`GroundPatch`] relative to a body's centre. Segment `k` runs from point `k` to point `k + 1`.
struct LocalPatch<L> {
    points: [Offset<L>; PATCH_POINTS],
    normals: [Direction<L>; PATCH_POINTS - 1],
}

/// Finds the deepest points that could touch the ground within one step at `velocity`.
#[inline(always)]
pub(crate) fn collide<'a, L: Lanes>(
    collider: &Collider<L>,
    velocity: SpatialVelocity<L>,
    ground: &GroundPatch<L>,
    lanes: L::Mask,
    candidates: &'a mut Candidates<L>,
) -> ManifoldReducer<'a, L> {
    let mut patch =
        LocalPatch { points: [Offset::zero(); PATCH_POINTS], normals: [Direction::zero(); PATCH_POINTS - 1] };
    for point in 0..PATCH_POINTS {
        let x = ground.start_x + Fx::from_bits(point as i32 * Ground::SPACING.to_bits());
        patch.points[point] = Vector::new(x, ground.heights[point]) - collider.centre;
    }
    for segment in 0..PATCH_POINTS - 1 {
        patch.normals[segment] = unpack_normal(ground.packed_normals[segment].0);
    }

    let (is_circle, displacement, angular_speed) =
        (collider.extents.radius.is_positive(), velocity.linear.truncate(), velocity.angular.abs().truncate());
    // Rotation moves a box's corners by up to 0.71 m per radian.
    let margin = displacement.x.abs()
        + displacement.y.abs()
        + (angular_speed - angular_speed.shr(2)).masked(!is_circle)
        + constant!(MARGIN);
    let mut manifold = ManifoldReducer::new(candidates, margin.min(constant!(2.0)));
    if (lanes & !is_circle).any() {
        boxes::collide(collider, displacement, &patch, (lanes & !is_circle).assume_any(), &mut manifold);
    }
    if (lanes & is_circle).any() {
        circles::collide(collider, &patch, (lanes & is_circle).assume_any(), &mut manifold);
    }
    manifold
}
