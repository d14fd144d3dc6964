//! Four lanes with NEON, which every little-endian 64-bit Arm application processor has.
#![allow(unsafe_code)]

use core::arch::aarch64::*;
use core::mem::transmute;

use super::{Lanes, Mask, intrinsics, mask_operators};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Neon(int32x4_t);

/// All ones or all zeros in each lane.
#[derive(Clone, Copy)]
pub(crate) struct NeonMask(uint32x4_t);

mask_operators!(NeonMask, |a, b| vandq_u32(a, b), vorrq_u32(a, b), vmvnq_u32(a));

impl NeonMask {
    intrinsics! {
        fn lane_bits() -> uint32x4_t { transmute::<[u32; 4], uint32x4_t>([1, 2, 4, 8]) }
    }
}

impl Mask for NeonMask {
    intrinsics! {
        fn bits(self) -> u32 { vaddvq_u32(vandq_u32(self.0, Self::lane_bits())) }
        fn from_bits(bits: u32) -> Self { Self(vtstq_u32(vdupq_n_u32(bits), Self::lane_bits())) }
    }
}

impl Neon {
    intrinsics! {
        fn round(wide: int64x2_t, shift: u32) -> int64x2_t {
            vrshlq_s64(wide, vdupq_n_s64(-i64::from(shift)))
        }

        fn to_floats(self) -> [float64x2_t; 2] {
            [vcvtq_f64_s64(vmovl_s32(vget_low_s32(self.0))), vcvtq_f64_s64(vmovl_high_s32(self.0))]
        }

        fn from_floats(low: float64x2_t, high: float64x2_t) -> Self {
            Self(vmovn_high_s64(vmovn_s64(vcvtq_s64_f64(low)), vcvtq_s64_f64(high)))
        }

        fn quotient(a: float64x2_t, shift: u32, b: float64x2_t, limit: f64) -> float64x2_t {
            let exact = vdivq_f64(vmulq_n_f64(a, (1 << shift).into()), b);
            vminq_f64(vmaxq_f64(exact, vdupq_n_f64(-limit)), vdupq_n_f64(limit))
        }

        fn length(a: float64x2_t, b: float64x2_t) -> float64x2_t {
            vsqrtq_f64(vaddq_f64(vmulq_f64(a, a), vmulq_f64(b, b)))
        }
    }
}

impl Lanes for Neon {
    const COUNT: usize = 4;
    type Mask = NeonMask;
    /// The first two lanes, then the last two.
    type Wide = [int64x2_t; 2];
    type PerLane<T> = [T; 4];

    fn per_lane<T>(init: impl FnMut(usize) -> T) -> [T; 4] {
        core::array::from_fn(init)
    }

    #[inline(never)]
    fn vectorize<R>(function: impl FnOnce() -> R) -> R {
        function()
    }

    intrinsics! {
        fn splat(value: i32) -> Self { Self(vdupq_n_s32(value)) }
        fn as_slice(&self) -> &[i32] { transmute::<&Self, &[i32; 4]>(self) }
        fn as_mut_slice(&mut self) -> &mut [i32] { transmute::<&mut Self, &mut [i32; 4]>(self) }
        fn wrapping_add(self, other: Self) -> Self { Self(vaddq_s32(self.0, other.0)) }
        fn wrapping_sub(self, other: Self) -> Self { Self(vsubq_s32(self.0, other.0)) }
        fn wrapping_shl(self, bits: u32) -> Self { Self(vshlq_s32(self.0, vdupq_n_s32(bits as i32))) }
        fn shr(self, bits: u32) -> Self { Self(vshlq_s32(self.0, vdupq_n_s32(-(bits as i32)))) }
        fn and(self, other: Self) -> Self { Self(vandq_s32(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(vorrq_s32(self.0, other.0)) }
        fn simd_min(self, other: Self) -> Self { Self(vminq_s32(self.0, other.0)) }
        fn simd_max(self, other: Self) -> Self { Self(vmaxq_s32(self.0, other.0)) }
        fn abs(self) -> Self { Self(vabsq_s32(self.0)) }
        fn simd_lt(self, other: Self) -> NeonMask { NeonMask(vcltq_s32(self.0, other.0)) }
        fn simd_eq(self, other: Self) -> NeonMask { NeonMask(vceqq_s32(self.0, other.0)) }
        fn permute(self, indices: Self) -> Self {
            let bytes = vmlaq_n_s32(vdupq_n_s32(0x0302_0100), vandq_s32(indices.0, vdupq_n_s32(3)), 0x0404_0404);
            Self(vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_s32(self.0), vreinterpretq_u8_s32(bytes))))
        }
        fn select(mask: NeonMask, if_true: Self, if_false: Self) -> Self { Self(vbslq_s32(mask.0, if_true.0, if_false.0)) }

        fn mul_wide(self, other: Self) -> Self::Wide {
            [vmull_s32(vget_low_s32(self.0), vget_low_s32(other.0)), vmull_high_s32(self.0, other.0)]
        }
        fn add_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [vaddq_s64(a[0], b[0]), vaddq_s64(a[1], b[1])] }
        fn sub_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide { [vsubq_s64(a[0], b[0]), vsubq_s64(a[1], b[1])] }

        fn narrow(wide: Self::Wide, shift: u32) -> Self {
            Self(vmovn_high_s64(vmovn_s64(Self::round(wide[0], shift)), Self::round(wide[1], shift)))
        }
        fn narrow_saturating(wide: Self::Wide, shift: u32) -> Self {
            Self(vqmovn_high_s64(vqmovn_s64(Self::round(wide[0], shift)), Self::round(wide[1], shift)))
        }
        fn divide(self, shift: u32, divisor: Self, limit: i32) -> Self {
            let (a, b, limit) = (self.to_floats(), divisor.to_floats(), limit.into());
            Self::from_floats(Self::quotient(a[0], shift, b[0], limit), Self::quotient(a[1], shift, b[1], limit))
        }
        fn hypot(self, other: Self) -> Self {
            let (a, b) = (self.to_floats(), other.to_floats());
            Self::from_floats(Self::length(a[0], b[0]), Self::length(a[1], b[1]))
        }
    }
}
