//! The broad phase: which bodies could touch the ground within the step.

use super::bit_set::LaneBitSet;
use super::compaction::CollisionScene;
use crate::physics::ground::unpack_normal;
use crate::physics::units::*;
use crate::physics::{Ground, MAX_BODIES};

/// Added to a body's displacement, in metres: the widest skin, plus an allowance for acceleration within the step.
pub(crate) const MARGIN: f64 = 0.025;

simd_struct! {
    /// A half plane that contains all the ground around a body, cached until the body enters another cell.
    struct Cell<L> {
        index: Integer<L>,
        start_x: Length<L>,
        packed_normal: Integer<L>,
        support_offset: Length<L>,
    }
}

pub(crate) struct BroadPhase<L: Lanes> {
    pub cells: PerBody<Cell<L>>,
}

impl<L: Lanes> BroadPhase<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { cells: [Cell::zero(); MAX_BODIES] }
    }

    /// Invalidates the cached cells of `lane`.
    #[inline(always)]
    pub fn reset_lane(&mut self, lane: usize) {
        for cell in &mut self.cells {
            cell.index.set_lane(lane, Fx(i32::MIN));
        }
    }

    /// Returns two sets of (body, lane) pairs near the ground: the boxes and the circles.
    #[inline(always)]
    pub fn find_candidates(&mut self, scene: &CollisionScene<L>) -> [LaneBitSet<L>; 2] {
        let mut moved = LaneBitSet::<L>::new();
        for body in 0..scene.tree.body_count() {
            let mid_step_x = scene.pose.centre(body).x + scene.velocities[body].linear.x.truncate().shr(1);
            let index = Ground::cell_index(mid_step_x);
            moved.insert(body, scene.tree.present(body) & !index.eq(self.cells[body].index));
            self.cells[body].index = index;
        }
        moved.for_each(
            #[inline(always)]
            |body, lane| {
                let cell = &mut self.cells[body];
                let index = cell.index.lane(lane).0;
                let (normal, support_offset) = scene.grounds[lane].bounding_plane(index);
                cell.start_x.set_lane(lane, Fx(index * Ground::SPACING.to_bits()));
                cell.packed_normal.set_lane(lane, Fx(normal));
                cell.support_offset.set_lane(lane, Fx(support_offset));
            },
        );

        let [mut boxes, mut circles] = [LaneBitSet::new(); 2];
        for body in 0..scene.tree.body_count() {
            let (cell, properties) = (&self.cells[body], &scene.bodies[body]);
            let mut next_centre = scene.pose.centre(body) + scene.velocities[body].linear.truncate();
            next_centre.x -= cell.start_x;
            let height =
                unpack_normal(cell.packed_normal.0).dot(next_centre).round::<20>() - cell.support_offset.truncate();
            let near =
                scene.tree.present(body) & height.lt((properties.bounding_radius + constant!(MARGIN)).truncate());
            let is_circle = properties.extents.radius.is_positive();
            boxes.insert(body, near & !is_circle);
            circles.insert(body, near & is_circle);
        }
        [boxes, circles]
    }
}
