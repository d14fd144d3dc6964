//! One lane in plain integers: the reference implementation of every operation, which microcontrollers also run.

use core::hint::cold_path;

use super::{Lanes, Mask};

impl Mask for bool {
    #[inline(always)]
    fn bits(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        bits & 1 != 0
    }

    #[inline(always)]
    fn assume_any(self) -> Self {
        debug_assert!(self);
        true
    }

    #[inline(always)]
    fn maybe_any(self) -> bool {
        self
    }
}

#[inline(always)]
fn round(wide: i64, shift: u32) -> i64 {
    (wide + (1 << (shift - 1))) >> shift
}

/// Defines methods that are always inlined.
macro_rules! inlined {
    ($($method:item)*) => { $(#[inline(always)] $method)* };
}

impl Lanes for i32 {
    const COUNT: usize = 1;
    type Mask = bool;
    type Wide = i64;
    type PerLane<T> = [T; 1];

    #[inline(always)]
    fn vectorize<R>(function: impl FnOnce() -> R) -> R {
        function()
    }

    inlined! {
        fn per_lane<T>(init: impl FnMut(usize) -> T) -> [T; 1] { core::array::from_fn(init) }
        fn splat(value: i32) -> Self { value }
        fn as_slice(&self) -> &[i32] { core::slice::from_ref(self) }
        fn as_mut_slice(&mut self) -> &mut [i32] { core::slice::from_mut(self) }
        fn wrapping_add(self, other: Self) -> Self { i32::wrapping_add(self, other) }
        fn wrapping_sub(self, other: Self) -> Self { i32::wrapping_sub(self, other) }
        fn wrapping_shl(self, bits: u32) -> Self { self << bits }
        fn shr(self, bits: u32) -> Self { self >> bits }
        fn and(self, other: Self) -> Self { self & other }
        fn or(self, other: Self) -> Self { self | other }
        fn simd_min(self, other: Self) -> Self { self.min(other) }
        fn simd_max(self, other: Self) -> Self { self.max(other) }
        fn abs(self) -> Self { self.abs() }
        fn simd_lt(self, other: Self) -> bool { self < other }
        fn simd_eq(self, other: Self) -> bool { self == other }
        fn select(mask: bool, if_true: Self, if_false: Self) -> Self { if mask { if_true } else { if_false } }
        fn permute(self, _indices: Self) -> Self { self }
        fn add(self, other: Self) -> Self { self + other }
        fn sub(self, other: Self) -> Self { self - other }
        fn shl(self, bits: u32) -> Self { self * (1 << bits) }
        fn mul_wide(self, other: Self) -> i64 { i64::from(self) * i64::from(other) }
        fn add_wide(a: i64, b: i64) -> i64 { a + b }
        fn sub_wide(a: i64, b: i64) -> i64 { a - b }

        // The value is almost always in range, so one comparison and a branch are faster than two conditional moves.
        fn clamp_abs(self, limit: Self) -> Self {
            if i32::wrapping_add(self, limit) as u32 <= 2 * limit as u32 {
                return self;
            }
            cold_path();
            if self < 0 { -limit } else { limit }
        }

        fn narrow(wide: i64, shift: u32) -> Self {
            let rounded = round(wide, shift);
            debug_assert!(i32::try_from(rounded).is_ok(), "a rounded fixed-point product overflows i32");
            rounded as i32
        }

        fn narrow_saturating(wide: i64, shift: u32) -> Self {
            let rounded = round(wide, shift);
            i32::try_from(rounded).unwrap_or_else(|_| {
                cold_path();
                (rounded >> 63) as i32 ^ i32::MAX
            })
        }

        fn divide(self, shift: u32, divisor: Self, limit: i32) -> Self {
            debug_assert!(divisor > 0);
            let quotient = (u64::from(self.unsigned_abs()) << shift) / u64::from(divisor.max(1) as u32);
            let clamped = quotient.min(limit as u64) as i32;
            if self < 0 { -clamped } else { clamped }
        }

        fn hypot(self, other: Self) -> Self {
            debug_assert!(self.abs().max(other.abs()) < 1 << 25);
            ((self.mul_wide(self) + other.mul_wide(other)) as u64).isqrt() as i32
        }
    }
}
