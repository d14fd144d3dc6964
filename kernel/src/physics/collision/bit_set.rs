//! A bit set of (vector, lane) pairs, for iterating over selected lanes of an array of SIMD vectors.

use core::marker::PhantomData;

use crate::math::lanes::{Lanes, MAX_LANES, Mask};
use crate::physics::MAX_BODIES;

const WORD_BITS: usize = usize::BITS as usize;

/// Bit `i` represents lane `i % L::COUNT` of vector `i / L::COUNT`. There are [`MAX_BODIES`] vectors.
#[derive(Clone, Copy)]
pub(crate) struct LaneBitSet<L> {
    words: [usize; MAX_BODIES * MAX_LANES / WORD_BITS],
    lanes: PhantomData<L>,
}

impl<L: Lanes> LaneBitSet<L> {
    const WORD_COUNT: usize = (MAX_BODIES * L::COUNT).div_ceil(WORD_BITS);

    #[inline(always)]
    pub fn new() -> Self {
        Self { words: [0; _], lanes: PhantomData }
    }

    #[inline(always)]
    pub fn insert(&mut self, vector: usize, lanes: L::Mask) {
        let bit = vector * L::COUNT;
        self.words[bit / WORD_BITS % Self::WORD_COUNT] |= (lanes.bits() as usize) << (bit % WORD_BITS);
    }

    /// Calls `visit(vector, lane)` for each member, in ascending order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        for (index, &word) in self.words[..Self::WORD_COUNT].iter().enumerate() {
            let mut word = word;
            while word != 0 {
                let bit = index * WORD_BITS + word.trailing_zeros() as usize;
                visit(bit / L::COUNT % MAX_BODIES, bit % L::COUNT);
                word &= word - 1;
            }
        }
    }
}
