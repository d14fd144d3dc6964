//! Eight lanes with AVX2.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

use super::{Lanes, Mask, intrinsics, mask_operators};

cpufeatures::new!(features, "avx2", "bmi1", "bmi2", "popcnt");

pub(super) fn is_available() -> bool {
    features::get()
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Avx2(__m256i);

/// All ones or all zeros in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Avx2Mask(__m256i);

mask_operators!(
    Avx2Mask,
    |a, b| _mm256_and_si256(a, b),
    _mm256_or_si256(a, b),
    _mm256_xor_si256(a, _mm256_set1_epi32(-1))
);

impl Mask for Avx2Mask {
    intrinsics! {
        fn bits(self) -> u32 { _mm256_movemask_ps(_mm256_castsi256_ps(self.0)) as u32 }
        fn from_bits(bits: u32) -> Self {
            let lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            Self(_mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(bits as i32), lane_bits), lane_bits))
        }
    }
}

impl Avx2 {
    intrinsics! {
        fn odd_lanes(self) -> __m256i { _mm256_shuffle_epi32::<0b1111_0101>(self.0) }

        fn add_rounding_bias(wide: __m256i, shift: u32) -> __m256i {
            _mm256_add_epi64(wide, _mm256_set1_epi64x(1 << (shift - 1)))
        }

        // AVX2 has no 64-bit minimum, so clamp 32-bit words. The bounds' low words are `i32::MIN` and `i32::MAX`, which
        // leaves the low words of `wide` unchanged.
        fn clamp_high_words(wide: __m256i, shift: u32) -> __m256i {
            let max = ((1i64 << (shift - 1)) - 1) << 32 | i64::from(i32::MAX);
            _mm256_min_epi32(_mm256_max_epi32(wide, _mm256_set1_epi64x(!max)), _mm256_set1_epi64x(max))
        }

        fn pack(even: __m256i, odd: __m256i, shift: u32) -> Self {
            let even = _mm256_srlv_epi64(even, _mm256_set1_epi64x(shift.into()));
            let odd = _mm256_sllv_epi64(odd, _mm256_set1_epi64x((32 - shift).into()));
            Self(_mm256_blend_epi32::<0b1010_1010>(even, odd))
        }

        // Converts the even and the odd lanes to `f64`, times 2^shift. Each lane, biased to unsigned, becomes the low
        // word of a float whose ULP is 2^shift, and `offset` is subtracted. This is faster than a cross-lane
        // conversion.
        fn to_floats(self, shift: u32) -> [__m256d; 2] {
            let offset = _mm256_set1_epi64x((1075 + i64::from(shift)) << 52 | 1 << 31);
            let (even, odd) = (_mm256_blend_epi32::<0b1010_1010>(self.0, _mm256_setzero_si256()), _mm256_srli_epi64::<32>(self.0));
            [
                _mm256_sub_pd(_mm256_castsi256_pd(_mm256_xor_si256(even, offset)), _mm256_castsi256_pd(offset)),
                _mm256_sub_pd(_mm256_castsi256_pd(_mm256_xor_si256(odd, offset)), _mm256_castsi256_pd(offset)),
            ]
        }

        // Adding 1.5 · 2^52 to an integer-valued float leaves the integer in the low 32 bits.
        fn truncate_to_int(float: __m256d) -> __m256i {
            let integer = _mm256_round_pd::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(float);
            _mm256_castpd_si256(_mm256_add_pd(integer, _mm256_set1_pd((3u64 << 51) as f64)))
        }

        fn from_floats(even: __m256d, odd: __m256d) -> Self {
            Self(_mm256_blend_epi32::<0b1010_1010>(Self::truncate_to_int(even), _mm256_slli_epi64::<32>(Self::truncate_to_int(odd))))
        }

        fn quotient(a: __m256d, b: __m256d, limit: f64) -> __m256d {
            _mm256_min_pd(_mm256_max_pd(_mm256_div_pd(a, b), _mm256_set1_pd(-limit)), _mm256_set1_pd(limit))
        }

        fn length(a: __m256d, b: __m256d) -> __m256d {
            _mm256_sqrt_pd(_mm256_add_pd(_mm256_mul_pd(a, a), _mm256_mul_pd(b, b)))
        }
    }
}

impl Lanes for Avx2 {
    const COUNT: usize = 8;
    type Mask = Avx2Mask;
    /// The even lanes, then the odd ones.
    type Wide = [__m256i; 2];
    type PerLane<T> = [T; 8];

    fn per_lane<T>(init: impl FnMut(usize) -> T) -> [T; 8] {
        core::array::from_fn(init)
    }

    #[inline(always)]
    fn vectorize<R>(function: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<R>(function: impl FnOnce() -> R) -> R {
            function()
        }
        // SAFETY: `dispatch` names this type only after `is_available` has found these features.
        unsafe { with_avx2(function) }
    }

    intrinsics! {
        fn splat(value: i32) -> Self { transmute::<[i32; 8], Self>([value; 8]) }
        fn as_slice(&self) -> &[i32] { transmute::<&Self, &[i32; 8]>(self) }
        fn as_mut_slice(&mut self) -> &mut [i32] { transmute::<&mut Self, &mut [i32; 8]>(self) }
        fn wrapping_add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn wrapping_shl(self, bits: u32) -> Self { Self(_mm256_sllv_epi32(self.0, _mm256_set1_epi32(bits as i32))) }
        fn shr(self, bits: u32) -> Self { Self(_mm256_srav_epi32(self.0, _mm256_set1_epi32(bits as i32))) }
        fn and(self, other: Self) -> Self { Self(_mm256_and_si256(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm256_or_si256(self.0, other.0)) }
        fn simd_min(self, other: Self) -> Self { Self(_mm256_min_epi32(self.0, other.0)) }
        fn simd_max(self, other: Self) -> Self { Self(_mm256_max_epi32(self.0, other.0)) }
        fn abs(self) -> Self { Self(_mm256_abs_epi32(self.0)) }
        fn simd_lt(self, other: Self) -> Avx2Mask { Avx2Mask(_mm256_cmpgt_epi32(other.0, self.0)) }
        fn simd_eq(self, other: Self) -> Avx2Mask { Avx2Mask(_mm256_cmpeq_epi32(self.0, other.0)) }
        fn permute(self, indices: Self) -> Self { Self(_mm256_permutevar8x32_epi32(self.0, indices.0)) }
        fn select(mask: Avx2Mask, if_true: Self, if_false: Self) -> Self { Self(_mm256_blendv_epi8(if_false.0, if_true.0, mask.0)) }

        fn mul_wide(self, other: Self) -> Self::Wide {
            [_mm256_mul_epi32(self.0, other.0), _mm256_mul_epi32(self.odd_lanes(), other.odd_lanes())]
        }
        fn add_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [_mm256_add_epi64(a[0], b[0]), _mm256_add_epi64(a[1], b[1])] }
        fn sub_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [_mm256_sub_epi64(a[0], b[0]), _mm256_sub_epi64(a[1], b[1])] }

        fn narrow(wide: Self::Wide, shift: u32) -> Self {
            Self::pack(Self::add_rounding_bias(wide[0], shift), Self::add_rounding_bias(wide[1], shift), shift)
        }
        fn narrow_saturating(wide: Self::Wide, shift: u32) -> Self {
            let even = Self::clamp_high_words(Self::add_rounding_bias(wide[0], shift), shift);
            Self::pack(even, Self::clamp_high_words(Self::add_rounding_bias(wide[1], shift), shift), shift)
        }
        fn divide(self, shift: u32, divisor: Self, limit: i32) -> Self {
            let (a, b, limit) = (self.to_floats(shift), divisor.to_floats(0), limit.into());
            Self::from_floats(Self::quotient(a[0], b[0], limit), Self::quotient(a[1], b[1], limit))
        }
        fn hypot(self, other: Self) -> Self {
            let (a, b) = (self.to_floats(0), other.to_floats(0));
            Self::from_floats(Self::length(a[0], b[0]), Self::length(a[1], b[1]))
        }
    }
}
