//! Cross-lane gathers between two arrays of SIMD vectors, such as the bodies and the contact batches.

use crate::math::lanes::iter_ones;
use crate::physics::MAX_BODIES;
use crate::physics::units::*;

simd_struct! {
    /// For each lane, the index of an element in an array of SIMD vectors.
    struct GatherIndices<L> {
        /// `vector · L::COUNT + lane`, or −1 for null.
        index: Integer<L>,
    }
}

impl<L: Lanes> GatherIndices<L> {
    #[inline(always)]
    pub fn null() -> Self {
        Self { index: Fx::from_bits(-1) }
    }

    #[inline(always)]
    pub fn is_valid(self) -> L::Mask {
        !self.index.is_negative()
    }

    /// The (vector, lane) pair that `lane` refers to.
    #[inline(always)]
    pub fn target(&self, lane: usize) -> (usize, usize) {
        let index = self.index.lane(lane).0 as usize;
        (index / L::COUNT % MAX_BODIES, index % L::COUNT)
    }

    /// Gathers from the vectors that `read_vector` returns. `vector_bits` has a bit for at least each vector that an
    /// index refers to. A null index gives zero.
    #[inline(always)]
    pub fn gather<B: SimdStruct<L>>(self, vector_bits: u32, read_vector: impl Fn(usize) -> B) -> B {
        if L::COUNT == 1 {
            return if self.is_valid().any() { read_vector(self.target(0).0) } else { B::zero() };
        }
        let (vectors, mut gathered) = (self.index.shr(L::COUNT.ilog2()), B::zero());
        for vector in iter_ones(vector_bits) {
            let permuted = read_vector(vector % MAX_BODIES).permute(self.index.0);
            gathered.set_where(vectors.eq(Fx::from_bits(vector as i32)), permuted);
        }
        gathered
    }
}

/// Indices with the set of vectors that they refer to. A gather costs a permutation for each of those, and they are
/// usually one to three.
#[derive(Clone, Copy)]
pub(crate) struct GatherPlan<L> {
    pub indices: GatherIndices<L>,
    vector_bits: u32,
}

impl<L: Lanes> GatherPlan<L> {
    #[inline(always)]
    pub fn null() -> Self {
        Self { indices: GatherIndices::null(), vector_bits: 0 }
    }

    /// Makes `lane` refer to lane `to_lane` of vector `to_vector`.
    #[inline(always)]
    pub fn set_target(&mut self, lane: usize, to_vector: usize, to_lane: usize) {
        self.indices.index.set_lane(lane, Fx((to_vector * L::COUNT + to_lane) as i32));
        if L::COUNT > 1 {
            self.vector_bits |= 1 << to_vector;
        }
    }

    /// Gathers from the vectors that `read_vector` returns. A null index gives zero.
    #[inline(always)]
    pub fn gather<B: SimdStruct<L>>(&self, read_vector: impl Fn(usize) -> B) -> B {
        self.indices.gather(self.vector_bits, read_vector)
    }
}
