//! Circle against ground: one contact for each local minimum of the distance along the ground.

use super::*;

/// Circles rest this far above the ground, in metres, as they do in Box2D.
const SKIN: f64 = 0.005;

#[inline(always)]
pub(super) fn collide<L: Lanes>(
    collider: &Collider<L>,
    patch: &LocalPatch<L>,
    lanes: L::Mask,
    manifold: &mut ManifoldReducer<L>,
) {
    let rest_distance = collider.extents.radius + constant!(SKIN);
    let point = Offset::zero();
    let mut past_previous = L::Mask::none();
    for segment in 0..PATCH_POINTS - 1 {
        let (start, end, normal) = (patch.points[segment], patch.points[segment + 1], patch.normals[segment]);
        let before = start.cross(normal).round::<20>().is_positive();
        let past = end.cross(normal).round::<20>().is_negative();
        let height = -normal.dot(start).round::<22>();

        // A centre behind a segment's line is inside the ground only if it is directly below that segment. Otherwise it
        // is on the far side of a spike.
        let below_segment = height.is_negative() & !start.x.is_positive() & end.x.is_positive();
        let facing = (!height.is_negative() & !before & !past) | below_segment;
        let separation = height - rest_distance;
        if manifold.filter_by_margin(lanes & facing, separation).any() {
            manifold.add_point(lanes & facing, ManifoldPoint { separation, normal, point });
        }

        let min_separation = start.x.abs().max(-start.y) - rest_distance;
        let above_vertex =
            manifold.filter_by_margin(lanes & before & past_previous & start.y.is_negative(), min_separation);
        if above_vertex.any() {
            let (distance, normal) = (-start.masked(above_vertex)).length_and_direction();
            manifold.add_point(above_vertex, ManifoldPoint { separation: distance - rest_distance, normal, point });
        }
        past_previous = past;
    }
}
