//! Fixed-point numbers in lanes. The binary point is part of the type, so mixing formats by mistake
//! does not compile, and a sum of products is rounded once.

use core::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use super::Real;
use super::lanes::Lanes;
use super::simd_struct::SimdStruct;

/// In each lane, a 32-bit number with `F` fraction bits.
#[derive(Clone, Copy)]
pub(crate) struct Fx<L, const F: u32>(pub L);

/// In each lane, an exact 64-bit product or sum of products, with `A + B` fraction bits.
#[derive(Clone, Copy)]
pub(crate) struct Product<L: Lanes, const A: u32, const B: u32>(L::Wide);

/// A constant, converted to fixed point at compile time, so that no float operation runs.
macro_rules! constant {
    ($value:expr) => {
        $crate::math::fixed_point::Fx::from_q48(const { $crate::math::fixed_point::q48($value) })
    };
}
pub(crate) use constant;

pub(crate) const fn q48(value: f64) -> i64 {
    (value * (1u64 << 48) as f64) as i64
}

impl<L: Lanes, const F: u32> Fx<L, F> {
    #[inline(always)]
    pub fn from_bits(bits: i32) -> Self {
        Self(L::splat(bits))
    }

    #[inline(always)]
    pub fn from_q48(value: i64) -> Self {
        let bits = (value + (1 << (47 - F))) >> (48 - F);
        debug_assert!(i32::try_from(bits).is_ok(), "a constant overflows its fixed-point format");
        Self::from_bits(bits as i32)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0.simd_min(other.0))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0.simd_max(other.0))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// Clamps to `±limit`, which is at most half the format's range.
    #[inline(always)]
    pub fn clamp_abs(self, limit: Self) -> Self {
        Self(self.0.clamp_abs(limit.0))
    }

    #[inline(always)]
    pub fn lt(self, other: Self) -> L::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    pub fn gt(self, other: Self) -> L::Mask {
        other.lt(self)
    }

    #[inline(always)]
    pub fn eq(self, other: Self) -> L::Mask {
        self.0.simd_eq(other.0)
    }

    #[inline(always)]
    pub fn is_negative(self) -> L::Mask {
        self.lt(Self::zero())
    }

    #[inline(always)]
    pub fn is_positive(self) -> L::Mask {
        self.gt(Self::zero())
    }

    #[inline(always)]
    pub fn negated_where(self, mask: L::Mask) -> Self {
        Self::select(mask, -self, self)
    }

    /// Divides by `2^bits`, rounding down. For magnitudes, where the rounding direction does not matter.
    #[inline(always)]
    pub fn shr(self, bits: u32) -> Self {
        Self(self.0.shr(bits))
    }

    /// Reinterprets the bits as having `G` fraction bits, which multiplies the value by `2^(F − G)`.
    #[inline(always)]
    pub fn reinterpret<const G: u32>(self) -> Fx<L, G> {
        Fx(self.0)
    }

    /// Converts to fewer fraction bits, rounding down. Only for values that are recomputed in each step, where the bias
    /// cannot accumulate.
    #[inline(always)]
    pub fn truncate<const G: u32>(self) -> Fx<L, G> {
        Fx(self.0.shr(const { F - G }))
    }

    /// Converts to `G` fraction bits, rounding to nearest. Few bits are dropped, so ties are common. They round away
    /// from zero, which has no directional bias.
    #[inline(always)]
    pub fn rescale<const G: u32>(self) -> Fx<L, G> {
        if G >= F {
            Fx(self.0.shl(G.saturating_sub(F)))
        } else {
            let shift = F.saturating_sub(G);
            Fx(self.0.add(self.0.shr(31)).add(L::splat((1 << shift) >> 1)).shr(shift))
        }
    }

    /// Divides by a positive `divisor`, rounding toward zero, and clamps the quotient to `±limit`.
    #[inline(always)]
    pub fn div_clamped<const D: u32, const Q: u32>(self, divisor: Fx<L, D>, limit: Fx<i32, Q>) -> Fx<L, Q> {
        // `Lanes::divide` is exact for shifts up to 22. Any further low bits of the quotient are left at zero.
        let shift = const { Q + D - F };
        let skipped_bits = shift.saturating_sub(22);
        Fx(self.0.divide(shift - skipped_bits, divisor.0, limit.0 >> skipped_bits).shl(skipped_bits))
    }
}

impl From<Real> for Fx<i32, 22> {
    fn from(value: Real) -> Self {
        Self(value.to_bits())
    }
}

impl From<Fx<i32, 22>> for Real {
    fn from(value: Fx<i32, 22>) -> Self {
        Self::from_bits(value.0)
    }
}

impl<L: Lanes, const F: u32> Add for Fx<L, F> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.add(other.0))
    }
}

impl<L: Lanes, const F: u32> Sub for Fx<L, F> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.sub(other.0))
    }
}

impl<L: Lanes, const F: u32> Neg for Fx<L, F> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::zero() - self
    }
}

impl<L: Lanes, const F: u32> AddAssign for Fx<L, F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<L: Lanes, const F: u32> SubAssign for Fx<L, F> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl<L: Lanes, const A: u32, const B: u32> Mul<Fx<L, B>> for Fx<L, A> {
    type Output = Product<L, A, B>;
    #[inline(always)]
    fn mul(self, other: Fx<L, B>) -> Self::Output {
        Product(self.0.mul_wide(other.0))
    }
}

impl<L: Lanes, const A: u32, const B: u32> Product<L, A, B> {
    #[inline(always)]
    pub fn zero() -> Self {
        Fx::zero() * Fx::zero()
    }

    #[inline(always)]
    const fn shift<const F: u32>() -> u32 {
        const {
            assert!(A + B >= F + 2 && A + B <= F + 32);
            A + B - F
        }
    }

    /// Rounds to `F` fraction bits. The caller guarantees that the result fits.
    #[inline(always)]
    pub fn round<const F: u32>(self) -> Fx<L, F> {
        Fx(L::narrow(self.0, Self::shift::<F>()))
    }

    /// Rounds and clamps to `±limit`, which is at most half the format's range.
    #[inline(always)]
    pub fn round_clamped<const F: u32>(self, limit: Fx<L, F>) -> Fx<L, F> {
        const { assert!(A + B < F + 32) };
        debug_assert!(limit.0.as_slice().iter().all(|&limit| limit <= 1 << 30));
        Fx(L::narrow_saturating(self.0, Self::shift::<F>())).clamp_abs(limit)
    }
}

impl<L: Lanes, const A: u32, const B: u32, const C: u32, const D: u32> Add<Product<L, C, D>> for Product<L, A, B> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Product<L, C, D>) -> Self {
        const { assert!(A + B == C + D) };
        Self(L::add_wide(self.0, other.0))
    }
}

impl<L: Lanes, const A: u32, const B: u32, const C: u32, const D: u32> Sub<Product<L, C, D>> for Product<L, A, B> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Product<L, C, D>) -> Self {
        const { assert!(A + B == C + D) };
        Self(L::sub_wide(self.0, other.0))
    }
}
