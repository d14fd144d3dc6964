//! Run-time selection of the SIMD instruction set.

use super::Lanes;

/// A computation that is generic over the lane type, so it can run at any SIMD level.
pub(crate) trait SimdTask {
    fn run<L: Lanes>(self);
}

/// Evaluates `$body` with `$lanes` as the lane type of `$simd`, or as the scalar one if the processor does not support it.
macro_rules! with_lane_type {
    ($simd:expr, $lanes:ident => $body:expr) => {
        match $simd {
            #[cfg(target_arch = "x86_64")]
            level @ $crate::Simd::Avx512 if level.is_available() => {
                type $lanes = $crate::math::lanes::avx512::Avx512;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            level @ $crate::Simd::Avx2 if level.is_available() => {
                type $lanes = $crate::math::lanes::avx2::Avx2;
                $body
            }
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            $crate::Simd::Neon => {
                type $lanes = $crate::math::lanes::neon::Neon;
                $body
            }
            _ => {
                type $lanes = i32;
                $body
            }
        }
    };
}
pub(crate) use with_lane_type;

/// A SIMD level: the instruction set that simulates one creature per lane. All levels give bit-identical results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    /// One lane, on any processor.
    Scalar,
    /// 4 lanes, on 64-bit Arm.
    Neon,
    /// 8 lanes, on x86-64.
    Avx2,
    /// 16 lanes, on x86-64.
    Avx512,
}

impl Simd {
    /// Every level, from the narrowest to the widest.
    pub const ALL: [Self; 4] = [Self::Scalar, Self::Neon, Self::Avx2, Self::Avx512];

    /// The levels that this processor supports, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|level| level.is_available())
    }

    /// Detects the widest level that this processor supports.
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    /// Whether this processor supports the level.
    pub fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            Self::Neon => cfg!(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => super::avx2::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => super::avx512::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 | Self::Avx512 => false,
        }
    }

    /// The number of lanes, which is the number of creatures simulated at once.
    pub const fn lane_count(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Neon => 4,
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }

    /// The level's name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// Runs `task` at this level, or at the scalar level if the processor does not support it.
    pub(crate) fn run(self, task: impl SimdTask) {
        with_lane_type!(self, L => task.run::<L>())
    }
}
