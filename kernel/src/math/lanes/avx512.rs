//! Sixteen lanes with AVX-512.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::{Lanes, Mask, intrinsics, mask_operators};

cpufeatures::new!(features, "avx512f", "avx512dq", "avx512bw", "avx512vl", "bmi1", "bmi2", "popcnt");

pub(super) fn is_available() -> bool {
    features::get()
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Avx512(__m512i);

#[derive(Clone, Copy)]
pub(crate) struct Avx512Mask(__mmask16);

mask_operators!(Avx512Mask, |a, b| a & b, a | b, !a);

impl Mask for Avx512Mask {
    intrinsics! {
        fn bits(self) -> u32 { self.0.into() }
        fn from_bits(bits: u32) -> Self { Self(bits as u16) }
    }
}

const ODD_LANES: __mmask16 = 0xAAAA;

impl Avx512 {
    intrinsics! {
        fn odd_lanes(self) -> __m512i { _mm512_shuffle_epi32::<0b1111_0101>(self.0) }

        fn add_rounding_bias(wide: __m512i, shift: u32) -> __m512i {
            _mm512_add_epi64(wide, _mm512_set1_epi64(1 << (shift - 1)))
        }

        fn clamp_high_words(wide: __m512i, shift: u32) -> __m512i {
            let max = (1i64 << (shift + 31)) - 1;
            _mm512_min_epi64(_mm512_max_epi64(wide, _mm512_set1_epi64(-max)), _mm512_set1_epi64(max))
        }

        fn pack(even: __m512i, odd: __m512i, shift: u32) -> Self {
            if shift == 32 {
                return Self(_mm512_mask_shuffle_epi32::<0b1111_0101>(odd, !ODD_LANES, even));
            }
            let even = _mm512_srlv_epi64(even, _mm512_set1_epi64(shift.into()));
            let odd = _mm512_sllv_epi64(odd, _mm512_set1_epi64((32 - shift).into()));
            Self(_mm512_mask_blend_epi32(ODD_LANES, even, odd))
        }

        // Converts the even and the odd lanes to `f64`, times 2^(32 − shift). This is faster than a cross-lane
        // conversion.
        fn to_floats(self, shift: u32) -> [__m512d; 2] {
            let shift = _mm512_set1_epi64(shift.into());
            let (even, odd) = (_mm512_slli_epi64::<32>(self.0), _mm512_maskz_mov_epi32(ODD_LANES, self.0));
            [_mm512_cvtepi64_pd(_mm512_srav_epi64(even, shift)), _mm512_cvtepi64_pd(_mm512_srav_epi64(odd, shift))]
        }

        fn from_floats(even: __m512d, odd: __m512d) -> Self {
            Self(_mm512_mask_shuffle_epi32::<0b1010_0000>(_mm512_cvttpd_epi64(even), ODD_LANES, _mm512_cvttpd_epi64(odd)))
        }

        // Mode 2 takes the lesser magnitude, with the sign of the first operand.
        fn quotient(a: __m512d, b: __m512d, limit: f64) -> __m512d {
            _mm512_range_pd::<2>(_mm512_div_pd(a, b), _mm512_set1_pd(limit))
        }

        fn length(a: __m512d, b: __m512d) -> __m512d {
            _mm512_sqrt_pd(_mm512_add_pd(_mm512_mul_pd(a, a), _mm512_mul_pd(b, b)))
        }
    }
}

impl Lanes for Avx512 {
    const COUNT: usize = 16;
    type Mask = Avx512Mask;
    /// The even lanes, then the odd ones.
    type Wide = [__m512i; 2];
    type PerLane<T> = [T; 16];

    fn per_lane<T>(init: impl FnMut(usize) -> T) -> [T; 16] {
        core::array::from_fn(init)
    }

    #[inline(always)]
    fn vectorize<R>(function: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,bmi1,bmi2,popcnt")]
        fn with_avx512<R>(function: impl FnOnce() -> R) -> R {
            function()
        }
        // SAFETY: `dispatch` names this type only after `is_available` has found these features.
        unsafe { with_avx512(function) }
    }

    intrinsics! {
        fn splat(value: i32) -> Self { transmute::<[i32; 16], Self>([value; 16]) }
        fn as_slice(&self) -> &[i32] { transmute::<&Self, &[i32; 16]>(self) }
        fn as_mut_slice(&mut self) -> &mut [i32] { transmute::<&mut Self, &mut [i32; 16]>(self) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn wrapping_shl(self, bits: u32) -> Self { Self(_mm512_sllv_epi32(self.0, _mm512_set1_epi32(bits as i32))) }
        fn shr(self, bits: u32) -> Self { Self(_mm512_srav_epi32(self.0, _mm512_set1_epi32(bits as i32))) }
        fn and(self, other: Self) -> Self { Self(_mm512_and_epi32(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm512_or_epi32(self.0, other.0)) }
        fn simd_min(self, other: Self) -> Self { Self(_mm512_min_epi32(self.0, other.0)) }
        fn simd_max(self, other: Self) -> Self { Self(_mm512_max_epi32(self.0, other.0)) }
        fn abs(self) -> Self { Self(_mm512_abs_epi32(self.0)) }
        fn simd_lt(self, other: Self) -> Avx512Mask { Avx512Mask(_mm512_cmplt_epi32_mask(self.0, other.0)) }
        fn simd_eq(self, other: Self) -> Avx512Mask { Avx512Mask(_mm512_cmpeq_epi32_mask(self.0, other.0)) }
        fn permute(self, indices: Self) -> Self { Self(_mm512_permutexvar_epi32(indices.0, self.0)) }
        fn select(mask: Avx512Mask, if_true: Self, if_false: Self) -> Self { Self(_mm512_mask_blend_epi32(mask.0, if_false.0, if_true.0)) }

        fn mul_wide(self, other: Self) -> Self::Wide {
            [_mm512_mul_epi32(self.0, other.0), _mm512_mul_epi32(self.odd_lanes(), other.odd_lanes())]
        }
        fn add_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [_mm512_add_epi64(a[0], b[0]), _mm512_add_epi64(a[1], b[1])] }
        fn sub_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [_mm512_sub_epi64(a[0], b[0]), _mm512_sub_epi64(a[1], b[1])] }

        fn narrow(wide: Self::Wide, shift: u32) -> Self {
            Self::pack(Self::add_rounding_bias(wide[0], shift), Self::add_rounding_bias(wide[1], shift), shift)
        }
        fn narrow_saturating(wide: Self::Wide, shift: u32) -> Self {
            let even = Self::clamp_high_words(Self::add_rounding_bias(wide[0], shift), shift);
            Self::pack(even, Self::clamp_high_words(Self::add_rounding_bias(wide[1], shift), shift), shift)
        }
        fn divide(self, shift: u32, divisor: Self, limit: i32) -> Self {
            let (a, b, limit) = (self.to_floats(0), divisor.to_floats(shift), limit.into());
            Self::from_floats(Self::quotient(a[0], b[0], limit), Self::quotient(a[1], b[1], limit))
        }
        fn hypot(self, other: Self) -> Self {
            let (a, b) = (self.to_floats(32), other.to_floats(32));
            Self::from_floats(Self::length(a[0], b[0]), Self::length(a[1], b[1]))
        }
    }
}
