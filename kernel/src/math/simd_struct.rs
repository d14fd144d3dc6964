//! Structs of SIMD vectors (the AoSoA layout), and their field-wise operations.

use super::fixed_point::Fx;
use super::lanes::{Lanes, Mask};

/// A function that reads or overwrites each word of a state, always in the same order.
pub type WordVisitor<'a> = dyn FnMut(&mut i32) + 'a;

/// Passes `visit` one lane of `mask` as 0 or 1, and stores the result.
pub(crate) fn visit_mask_lane<M: Mask>(mask: &mut M, lane: usize, visit: &mut WordVisitor) {
    let mut word = (mask.bits() >> lane & 1) as i32;
    visit(&mut word);
    *mask = M::from_bits(mask.bits() & !(1 << lane) | u32::from(word != 0) << lane);
}

/// A value whose every field has one element per SIMD lane.
pub(crate) trait SimdStruct<L: Lanes>: Copy {
    /// The same struct with one lane.
    type Scalar;

    fn zero() -> Self;
    /// Extracts one lane. `lane` is taken modulo `L::COUNT`, which avoids a bounds check.
    fn lane(&self, lane: usize) -> Self::Scalar;
    fn set_lane(&mut self, lane: usize, value: Self::Scalar);
    fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self;
    fn add(self, other: Self) -> Self;
    /// See [`Lanes::permute`].
    fn permute(self, indices: L) -> Self;
    /// Passes `visit` the bits of each field in `lane`, to read or to overwrite.
    fn visit_lane(&mut self, lane: usize, visit: &mut WordVisitor);

    /// Overwrites the lanes in `mask` with those of `value`.
    #[inline(always)]
    fn set_where(&mut self, mask: L::Mask, value: Self) {
        *self = Self::select(mask, value, *self);
    }

    /// Keeps the lanes in `mask`, and zeroes the others.
    #[inline(always)]
    fn masked(self, mask: L::Mask) -> Self {
        Self::select(mask, self, Self::zero())
    }
}

impl<L: Lanes, const F: u32> SimdStruct<L> for Fx<L, F> {
    type Scalar = Fx<i32, F>;

    #[inline(always)]
    fn zero() -> Self {
        Self::from_bits(0)
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Self::Scalar {
        Fx(self.0.as_slice()[lane % L::COUNT])
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: Self::Scalar) {
        self.0.as_mut_slice()[lane % L::COUNT] = value.0;
    }

    #[inline(always)]
    fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
        Self(L::select(mask, if_true.0, if_false.0))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn permute(self, indices: L) -> Self {
        Self(self.0.permute(indices))
    }

    fn visit_lane(&mut self, lane: usize, visit: &mut WordVisitor) {
        visit(&mut self.0.as_mut_slice()[lane % L::COUNT]);
    }
}

/// Declares a struct whose fields implement [`SimdStruct`], and implements that trait for it field by field.
macro_rules! simd_struct {
    ($(
        $(#[$attribute:meta])*
        struct $name:ident<L $(, const $format:ident)?> { $($(#[$field_attribute:meta])* $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name<L $(, const $format: u32)?> { $($(#[$field_attribute])* pub $field: $type,)* }

        impl<L: Lanes $(, const $format: u32)?> SimdStruct<L> for $name<L $(, $format)?> {
            type Scalar = $name<i32 $(, $format)?>;

            #[inline(always)]
            fn zero() -> Self {
                Self { $($field: SimdStruct::zero(),)* }
            }

            #[inline(always)]
            fn lane(&self, lane: usize) -> Self::Scalar {
                $name { $($field: self.$field.lane(lane),)* }
            }

            #[inline(always)]
            fn set_lane(&mut self, lane: usize, value: Self::Scalar) {
                $(self.$field.set_lane(lane, value.$field);)*
            }

            #[inline(always)]
            fn select(mask: L::Mask, if_true: Self, if_false: Self) -> Self {
                Self { $($field: SimdStruct::select(mask, if_true.$field, if_false.$field),)* }
            }

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                Self { $($field: SimdStruct::add(self.$field, other.$field),)* }
            }

            #[inline(always)]
            fn permute(self, indices: L) -> Self {
                Self { $($field: self.$field.permute(indices),)* }
            }

            fn visit_lane(&mut self, lane: usize, visit: &mut $crate::math::simd_struct::WordVisitor) {
                $(self.$field.visit_lane(lane, visit);)*
            }
        }
    )*};
}
pub(crate) use simd_struct;
