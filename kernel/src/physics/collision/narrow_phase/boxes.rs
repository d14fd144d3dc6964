//! Box against ground: the box's corners against ground segments, and convex ground vertices against the box's faces.

use super::*;

/// Boxes rest this far above the ground, in metres, as they do in Box2D.
const SKIN: f64 = 0.015;

/// At a concave vertex a corner gets two contacts if the sine of the bend angle exceeds this. At a smaller angle the
/// two would be nearly identical, and would displace the box's other corner from the manifold.
const MIN_CONCAVE_SINE: f64 = 0.25;

/// A vertex is convex if the rise per segment drops there by more than this, in metres. A flatter one penetrates a
/// box's skin by at most 2 mm, and would only compete with the corner contacts.
const MIN_CONVEXITY: f64 = 0.003;

/// How far the x of a face's normal may lie outside the normal cone of a convex vertex. Without this test a box would
/// have ghost collisions with the internal vertices of smooth ground.
const NORMAL_TOLERANCE: f64 = 0.1;

#[inline(always)]
pub(super) fn collide<L: Lanes>(
    collider: &Collider<L>,
    displacement: Offset<L>,
    patch: &LocalPatch<L>,
    lanes: L::Mask,
    manifold: &mut ManifoldReducer<L>,
) {
    // With both axes pointing down, their sum is the bottom corner.
    let (x_axis, y_axis) = (collider.rotation, collider.rotation.left_perp());
    let axes = [x_axis.negated_where(x_axis.y.is_positive()), y_axis.negated_where(y_axis.y.is_positive())];
    let half_extents = collider.extents.half_extents;
    let (first, second): (Offset<L>, Offset<L>) = (axes[0].scaled(half_extents.x), axes[1].scaled(half_extents.y));

    let look_ahead = displacement.x.shr(1).clamp_abs(Fx::from_bits(Ground::SPACING.to_bits() / 2));
    for point in [first + second, first - second, second - first] {
        collide_corner(point, point.x + look_ahead, patch, lanes, manifold);
    }
    // The top corner can only swing into ground that rises beside the box.
    let mut max_height = patch.points[0].y;
    for point in &patch.points {
        max_height = max_height.max(point.y);
    }
    let beside_wall = lanes & max_height.is_positive();
    if beside_wall.any() {
        let point = -(first + second);
        collide_corner(point, point.x + look_ahead, patch, beside_wall, manifold);
    }
    let local_displacement = Vector::new(axes[0].dot(displacement).round(), axes[1].dot(displacement).round());
    for point in 1..PATCH_POINTS - 1 {
        collide_vertex(point, axes, half_extents, local_displacement, patch, lanes, manifold);
    }
}

simd_struct! {
    /// A vertex of the ground, with the normals and the far-end heights of its two segments.
    struct Vertex<L> {
        point: Offset<L>,
        left_normal: Direction<L>,
        right_normal: Direction<L>,
        left_height: Length<L>,
        right_height: Length<L>,
    }
}

impl<L: Lanes> LocalPatch<L> {
    #[inline(always)]
    fn vertex(&self, point: usize) -> Vertex<L> {
        Vertex {
            point: self.points[point],
            left_normal: self.normals[point - 1],
            right_normal: self.normals[point],
            left_height: self.points[point - 1].y,
            right_height: self.points[point + 1].y,
        }
    }
}

/// Collides the corner at `point` with the two segments nearest to `mid_step_x`, its x halfway through the step.
#[inline(always)]
fn collide_corner<L: Lanes>(
    point: Offset<L>,
    mid_step_x: Length<L>,
    patch: &LocalPatch<L>,
    lanes: L::Mask,
    manifold: &mut ManifoldReducer<L>,
) {
    let mut vertex = patch.vertex(1);
    let rounded_x = mid_step_x + Fx::from_bits(Ground::SPACING.to_bits() / 2);
    for index in 2..PATCH_POINTS - 1 {
        vertex.set_where(rounded_x.gt(patch.points[index].x), patch.vertex(index));
    }

    // At a concave vertex the ground is the union of the two half planes, and at a convex one their intersection.
    let concave = (vertex.left_height - vertex.point.y).gt(vertex.point.y - vertex.right_height);
    let from_vertex = point - vertex.point;
    let (left, right): (Length<L>, Length<L>) =
        (vertex.left_normal.dot(from_vertex).round(), vertex.right_normal.dot(from_vertex).round());

    // A steep segment's line passes close to points far above its end, so the vertical distance is a lower bound too.
    let (left_top, right_top) = (vertex.point.y.max(vertex.left_height), vertex.point.y.max(vertex.right_height));
    let above = point.y - left_top.max(right_top);
    let (left_separation, right_separation) = (
        left.max(Fx::select(concave, point.y - left_top, above)),
        right.max(Fx::select(concave, point.y - right_top, above)),
    );

    // If the vertex is a peak above both the corner and the box's centre, use the segment on the centre's side. A
    // corner on the other side has tunnelled through a spike.
    let behind_spike = vertex.point.y.gt(point.y.max(Fx::zero()))
        & vertex.left_normal.x.is_negative()
        & vertex.right_normal.x.is_positive();
    let use_left_if_convex = (behind_spike & vertex.point.x.is_positive()) | (!behind_spike & right.lt(left));
    let use_left = (concave & left_separation.lt(right_separation)) | (!concave & use_left_if_convex);
    let normal = Vector::select(use_left, vertex.left_normal, vertex.right_normal);
    manifold.add_point(
        lanes,
        ManifoldPoint {
            separation: Fx::select(use_left, left_separation, right_separation) - constant!(SKIN),
            normal,
            point,
        },
    );

    let separation = Fx::select(use_left, right_separation, left_separation) - constant!(SKIN);
    // The normals' x differ by less than the bend angle, but are a cheap early test for a sharp bend.
    let maybe_sharp = (vertex.left_normal.x - constant!(MIN_CONCAVE_SINE / 2.0)).gt(vertex.right_normal.x);
    let second_contact = manifold.filter_by_margin(lanes & concave & maybe_sharp, separation);
    if second_contact.any() {
        let cosine: Fx<L, 28> = vertex.left_normal.dot(vertex.right_normal).round();
        let sharp = cosine.lt(constant!(1.0 - MIN_CONCAVE_SINE * MIN_CONCAVE_SINE / 2.0));
        let normal = Vector::select(use_left, vertex.right_normal, vertex.left_normal);
        manifold.add_point(second_contact & sharp, ManifoldPoint { separation, normal, point });
    }
}

/// Collides ground vertex `index`, if it is convex, with the face of maximum separation. A vertex outside two faces
/// uses the one that it will cross last as the box moves by `local_displacement` along its axes.
#[inline(always)]
fn collide_vertex<L: Lanes>(
    index: usize,
    axes: [Direction<L>; 2],
    half_extents: Offset<L>,
    local_displacement: Offset<L>,
    patch: &LocalPatch<L>,
    lanes: L::Mask,
    manifold: &mut ManifoldReducer<L>,
) {
    let vertex = patch.vertex(index);
    let lanes = lanes
        & (vertex.left_height - vertex.point.y + constant!(MIN_CONVEXITY)).lt(vertex.point.y - vertex.right_height);
    if !lanes.any() {
        return;
    }
    let local: Offset<L> = Vector::new(axes[0].dot(vertex.point).round(), axes[1].dot(vertex.point).round());
    let outside = Vector::new(local.x.abs(), local.y.abs()) - half_extents;
    let off_corner = outside.x.min(outside.y).gt(constant!(SKIN));
    let next_outside = outside - local_displacement.masked(off_corner);
    let first_face = next_outside.x.gt(next_outside.y);
    let distance = Fx::select(first_face, outside.x, outside.y);
    let normal = -Vector::select(first_face, axes[0], axes[1]);

    let lower_face = Fx::select(first_face, local.x, local.y).is_positive();
    let facing = next_outside.x.min(next_outside.y).lt(constant!(SKIN));
    let tolerance = constant!(NORMAL_TOLERANCE);
    let in_normal_cone =
        (normal.x + tolerance).gt(vertex.left_normal.x) & (normal.x - tolerance).lt(vertex.right_normal.x);
    let separation = distance - constant!(SKIN);
    let lanes = manifold.filter_by_margin(lanes & lower_face & facing & in_normal_cone, separation);
    if lanes.any() {
        let point = (vertex.point + normal.scaled(distance)).clamp_abs(constant!(0.75));
        manifold.add_point(lanes, ManifoldPoint { separation, normal, point });
    }
}
