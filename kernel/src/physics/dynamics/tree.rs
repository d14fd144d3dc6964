//! The topology of the body tree. Each lane has its own tree, so a body has a short list of parents, each with the mask
//! of the lanes in which it is the parent.

use crate::math::lanes::iter_ones;
use crate::physics::units::*;
use crate::physics::{Assembly, MAX_BODIES};

pub(crate) struct Tree<L: Lanes> {
    body_count: usize,
    /// For each body, the lanes that have it.
    present: PerBody<L::Mask>,
    /// For each body, a bit for every body that is its parent in some lane.
    parents: PerBody<u32>,
    /// `parent_lanes[body][parent]` is the mask of the lanes in which `parent` is the parent of `body`.
    parent_lanes: PerBody<PerBody<L::Mask>>,
}

impl<L: Lanes> Tree<L> {
    #[inline(always)]
    pub fn new() -> Self {
        let none = [L::Mask::none(); MAX_BODIES];
        Self { body_count: 0, present: none, parents: [0; MAX_BODIES], parent_lanes: [none; MAX_BODIES] }
    }

    /// The maximum number of bodies in any lane.
    #[inline(always)]
    pub fn body_count(&self) -> usize {
        self.body_count.min(MAX_BODIES)
    }

    /// The lanes that hold a creature.
    #[inline(always)]
    pub fn active_lanes(&self) -> L::Mask {
        self.present[0]
    }

    /// The lanes that have `body`, which must be below `body_count`.
    #[inline(always)]
    pub fn present(&self, body: usize) -> L::Mask {
        self.present[body].assume_any()
    }

    #[inline(always)]
    pub fn remove(&mut self, lane: usize) {
        let other_lanes = !L::Mask::from_bits(1 << lane);
        for body in 0..self.body_count() {
            self.present[body] = self.present[body] & other_lanes;
            for parent in iter_ones(self.parents[body]) {
                self.parent_lanes[body][parent] = self.parent_lanes[body][parent] & other_lanes;
                if !self.parent_lanes[body][parent].any() {
                    self.parents[body] &= !(1 << parent);
                }
            }
        }
        while self.body_count > 0 && !self.present[self.body_count - 1].any() {
            self.body_count -= 1;
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, lane: usize, assembly: &Assembly) {
        let lane_mask = L::Mask::from_bits(1 << lane);
        for (body, def) in assembly.body_defs().iter().enumerate() {
            self.present[body] = self.present[body] | lane_mask;
            self.parents[body] |= 1 << def.parent;
            self.parent_lanes[body][def.parent] = self.parent_lanes[body][def.parent] | lane_mask;
        }
        self.body_count = self.body_count.max(assembly.body_defs().len());
    }

    /// In each lane, the element of `values` that belongs to the parent of `body`.
    #[inline(always)]
    pub fn select_parent<B: SimdStruct<L>>(&self, body: usize, values: &PerBody<B>) -> B {
        let parents = self.parents[body];
        let mut value = values[parents.trailing_zeros() as usize % MAX_BODIES];
        if L::COUNT > 1 {
            for parent in iter_ones(parents & parents.wrapping_sub(1)) {
                value.set_where(self.parent_lanes[body][parent % MAX_BODIES], values[parent % MAX_BODIES]);
            }
        }
        value
    }

    /// In each lane, adds `value` to the element of `values` that belongs to the parent of `body`.
    #[inline(always)]
    pub fn add_to_parent<B: SimdStruct<L>>(&self, body: usize, values: &mut PerBody<B>, value: B) {
        if L::COUNT == 1 {
            let sum = &mut values[self.parents[body].trailing_zeros() as usize % MAX_BODIES];
            *sum = sum.add(value);
            return;
        }
        for parent in iter_ones(self.parents[body]) {
            let sum = &mut values[parent % MAX_BODIES];
            *sum = sum.add(value.masked(self.parent_lanes[body][parent % MAX_BODIES]));
        }
    }
}
