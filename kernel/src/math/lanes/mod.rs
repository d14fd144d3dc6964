//! The integer operations that the stepper is written in, with one creature in each lane.
//!
//! [`scalar`] is the reference implementation of each operation. The other modules give bit-identical results with
//! vector instructions, and contain no physics.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
mod dispatch;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
pub(crate) mod neon;
mod scalar;
#[cfg(test)]
mod tests;

use core::ops::{BitAnd, BitOr, Not};

pub use dispatch::Simd;
pub(crate) use dispatch::{SimdTask, with_lane_type};

/// The lane count of the widest SIMD level.
pub(crate) const MAX_LANES: usize = 16;

/// One boolean per lane.
pub(crate) trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    /// Bit `i` is lane `i`.
    fn bits(self) -> u32;
    /// The inverse of [`Mask::bits`]. Bits beyond the last lane are ignored.
    fn from_bits(bits: u32) -> Self;

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    /// Asserts to the optimiser that at least one lane is set. With one lane the mask becomes the constant `true`,
    /// which eliminates every `select` on it.
    #[inline(always)]
    fn assume_any(self) -> Self {
        self
    }

    /// A test for skipping masked work: exact with one lane, and always true for vectors, where a branch may not pay.
    #[inline(always)]
    fn maybe_any(self) -> bool {
        true
    }

    #[inline(always)]
    fn none() -> Self {
        Self::from_bits(0)
    }
}

/// One `i32` per lane. `add`, `sub` and `shl` must not overflow, which debug builds check at the scalar level.
pub(crate) trait Lanes: Copy {
    /// The number of lanes, a power of two.
    const COUNT: usize;
    type Mask: Mask;
    /// One `i64` in each lane.
    type Wide: Copy;
    /// One `T` for each lane.
    type PerLane<T>: AsRef<[T]> + AsMut<[T]>;

    fn per_lane<T>(init: impl FnMut(usize) -> T) -> Self::PerLane<T>;

    /// Calls `function` in a separate function compiled with this level's target features. The closure and all that it
    /// calls must be `#[inline(always)]`, or each intrinsic becomes a call.
    fn vectorize<R>(function: impl FnOnce() -> R) -> R;

    fn splat(value: i32) -> Self;
    fn as_slice(&self) -> &[i32];
    fn as_mut_slice(&mut self) -> &mut [i32];

    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_shl(self, bits: u32) -> Self;
    /// Arithmetic shift, which rounds down.
    fn shr(self, bits: u32) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn simd_min(self, other: Self) -> Self;
    fn simd_max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn simd_lt(self, other: Self) -> Self::Mask;
    fn simd_eq(self, other: Self) -> Self::Mask;
    /// Lane `i` takes the value in lane `indices[i] % COUNT`.
    fn permute(self, indices: Self) -> Self;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self.wrapping_shl(bits)
    }

    /// Clamps to `±limit`, which is from 0 to 2³⁰.
    #[inline(always)]
    fn clamp_abs(self, limit: Self) -> Self {
        self.simd_min(limit).simd_max(Self::splat(0).sub(limit))
    }

    /// The exact 64-bit product.
    fn mul_wide(self, other: Self) -> Self::Wide;
    fn add_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide;
    fn sub_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide;

    /// `wide / 2^shift` for a `shift` from 2 to 32, rounded to nearest with ties upward. The result must fit an `i32`.
    /// A shift of 32 is the cheapest on every processor, so the fixed-point formats are chosen for it.
    fn narrow(wide: Self::Wide, shift: u32) -> Self;

    /// Like [`Lanes::narrow`], for a `shift` below 32. A result beyond ±2³⁰ becomes an unspecified value beyond ±2³⁰
    /// with the correct sign, which the caller clamps.
    fn narrow_saturating(wide: Self::Wide, shift: u32) -> Self;

    /// `self · 2^shift / divisor`, rounded toward zero and clamped to `±limit`, for a positive
    /// divisor. SIMD levels divide in `f64`, which is exact because a shift of at most 22 keeps
    /// the numerator within 2⁵³.
    fn divide(self, shift: u32, divisor: Self, limit: i32) -> Self;

    /// `√(self² + other²)` rounded down, for magnitudes below 2²⁵, where `f64` is exact too.
    fn hypot(self, other: Self) -> Self;
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(crate) fn iter_ones(mut bits: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Defines methods that are one expression of vector intrinsics each.
#[allow(unused_macros, reason = "some targets have no SIMD backend")]
macro_rules! intrinsics {
    ($(fn $name:ident($($arguments:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "a few bodies need no intrinsic")]
        fn $name($($arguments)*) -> $result {
            // SAFETY: a vector type is visible to `dispatch` alone, which uses it only on a processor
            // that has its instructions. Casts are between integer types of one size, for which every
            // bit pattern is valid, and never raise the alignment of a reference.
            unsafe { $body }
        }
    )*};
}
#[allow(unused_imports, reason = "some targets have no SIMD backend")]
use intrinsics;

/// Implements `&`, `|` and `!` for a mask.
#[allow(unused_macros, reason = "some targets have no SIMD backend")]
macro_rules! mask_operators {
    ($mask:ident, |$a:ident, $b:ident| $and:expr, $or:expr, $not:expr) => {
        impl core::ops::BitAnd for $mask {
            type Output = Self;
            intrinsics! { fn bitand(self, other: Self) -> Self { let ($a, $b) = (self.0, other.0); Self($and) } }
        }
        impl core::ops::BitOr for $mask {
            type Output = Self;
            intrinsics! { fn bitor(self, other: Self) -> Self { let ($a, $b) = (self.0, other.0); Self($or) } }
        }
        impl core::ops::Not for $mask {
            type Output = Self;
            intrinsics! { fn not(self) -> Self { let $a = self.0; Self($not) } }
        }
    };
}
#[allow(unused_imports, reason = "some targets have no SIMD backend")]
use mask_operators;
