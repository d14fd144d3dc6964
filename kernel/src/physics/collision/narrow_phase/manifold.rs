//! Contact reduction: keeps the points with the smallest separations in each lane.

use crate::physics::units::*;

/// The maximum number of contacts of a body: two on a floor and one on a wall.
pub const MAX_CONTACTS: usize = 3;

/// Two for each of a box's four corners, four vertices each for a box and a circle, and five segments for a circle.
const MAX_CANDIDATES: usize = 21;

/// A sort key is a separation extended by this many low bits, which hold the candidate's index.
const INDEX_BITS: u32 = 5;

/// The separation of an empty slot, in metres.
const NO_CONTACT: f64 = 8.0;

/// A point of a contact manifold, relative to the body's centre.
pub struct ManifoldPoint<L> {
    pub separation: Length<L>,
    /// Points out of the ground.
    pub normal: Direction<L>,
    /// On a box's boundary, or at a circle's centre.
    pub point: Offset<L>,
}

simd_struct! {
    struct Candidate<L> {
        normal: Direction<L>,
        point: Offset<L>,
    }
}

/// Scratch storage for the points added to a [`ManifoldReducer`].
pub struct Candidates<L>([Candidate<L>; MAX_CANDIDATES]);

impl<L: Lanes> Candidates<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([Candidate::zero(); MAX_CANDIDATES])
    }
}

/// Selects the [`MAX_CONTACTS`] deepest points. Only keys are sorted, and the normal and the position are looked up for
/// the selected ones. A tie goes to the point that was added first.
pub struct ManifoldReducer<'a, L> {
    candidates: &'a mut Candidates<L>,
    candidate_count: usize,
    keys: [Fx<L, 27>; MAX_CONTACTS],
    margin: Length<L>,
}

impl<'a, L: Lanes> ManifoldReducer<'a, L> {
    /// Accepts only separations below `margin`.
    #[inline(always)]
    pub(super) fn new(candidates: &'a mut Candidates<L>, margin: Length<L>) -> Self {
        Self { candidates, candidate_count: 0, keys: [constant!(NO_CONTACT); MAX_CONTACTS], margin }
    }

    /// Those of `lanes` in which `separation` is below the margin.
    #[inline(always)]
    pub(super) fn filter_by_margin(&self, lanes: L::Mask, separation: Length<L>) -> L::Mask {
        lanes & separation.lt(self.margin)
    }

    #[inline(always)]
    pub(super) fn add_point(&mut self, lanes: L::Mask, ManifoldPoint { separation, normal, point }: ManifoldPoint<L>) {
        let lanes = self.filter_by_margin(lanes, separation);
        if !lanes.maybe_any() {
            return;
        }
        let packed_key = separation.max(constant!(-1.0)).rescale() + Fx::from_bits(self.candidate_count as i32);
        let mut key = Fx::select(lanes, packed_key, constant!(NO_CONTACT));
        for slot_key in &mut self.keys {
            (*slot_key, key) = (key.min(*slot_key), key.max(*slot_key));
        }
        self.candidates.0[self.candidate_count.min(MAX_CANDIDATES - 1)] = Candidate { normal, point };
        self.candidate_count += 1;
    }

    #[inline(always)]
    pub fn has_point(&self, slot: usize) -> L::Mask {
        self.keys[slot].lt(constant!(NO_CONTACT))
    }

    /// Slot 0 has the smallest separation. An empty slot has a separation of `NO_CONTACT` and a zero normal.
    #[inline(always)]
    pub fn point(&self, slot: usize) -> ManifoldPoint<L> {
        let selected_index = self.keys[slot].0.and(L::splat((1 << INDEX_BITS) - 1));
        let selected_index = L::select(self.has_point(slot), selected_index, L::splat(-1));
        let mut selected = Candidate::zero();
        for (index, candidate) in self.candidates.0.iter().enumerate().take(self.candidate_count) {
            selected.set_where(selected_index.simd_eq(L::splat(index as i32)), *candidate);
        }
        ManifoldPoint { separation: self.keys[slot].truncate(), normal: selected.normal, point: selected.point }
    }
}
