//! The course's heights.

use core::fmt;

use crate::Real;
use crate::cppn::{Cppn, Signal};
use crate::math::lanes::Lanes;
use crate::physics::Ground;

/// The 200 heights of the course beyond the start pad, each from 0 to 24 m.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terrain([Real; Self::POINTS]);

/// The height and the roughness of a terrain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct TerrainStats {
    /// The maximum height, in metres.
    pub max_height: Real,
    /// The sum of the absolute differences between adjacent heights, in the raw bits of a [`Real`] (2⁻²² m).
    pub total_variation: u64,
}

/// The reason that heights are not a valid [`Terrain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerrainError {
    /// There are this many heights.
    Count(usize),
    /// The height with this index, from 0, is out of range.
    Height(usize),
}

impl fmt::Display for TerrainError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(formatter, "expected {} heights, found {count}", Terrain::POINTS),
            Self::Height(index) => write!(formatter, "expected 0 to {} m at index {index}", Ground::MAX_HEIGHT),
        }
    }
}

impl core::error::Error for TerrainError {}

impl Terrain {
    /// The number of heights.
    pub const POINTS: usize = 200;
    /// The number of points in the start pad: the flat ground at height 0, before the heights, where the creature
    /// spawns.
    pub const PAD_POINTS: usize = 20;
    /// The terrain whose heights are all 0.
    pub const FLAT: Self = Self([Real::ZERO; Self::POINTS]);

    /// A terrain of the given heights, in metres.
    pub fn new(heights: &[Real]) -> Result<Self, TerrainError> {
        let heights: [Real; Self::POINTS] = heights.try_into().map_err(|_| TerrainError::Count(heights.len()))?;
        match heights.iter().position(|&height| height < 0 || height > Ground::MAX_HEIGHT) {
            Some(index) => Err(TerrainError::Height(index)),
            None => Ok(Self(heights)),
        }
    }

    /// Samples the first output of `cppn`, clamped to 0 to 24 m, at evenly spaced first inputs from 0 to 1.
    pub fn from_cppn(cppn: &Cppn) -> Self {
        // Enough independent points to fill a superscalar pipeline. Each takes 512 bytes of a board's stack.
        const BATCH_SIZE: usize = 10;
        const { assert!(Self::POINTS.is_multiple_of(BATCH_SIZE)) };
        let mut terrain = Self::FLAT;
        for (batch, heights) in terrain.0.as_chunks_mut::<BATCH_SIZE>().0.iter_mut().enumerate() {
            let input_at = |point| Signal::from_num(batch * BATCH_SIZE + point) / (Self::POINTS as i64 - 1);
            let mut outputs = [[Signal::ZERO; BATCH_SIZE]];
            cppn.evaluate_batch(&[core::array::from_fn(input_at)], &mut outputs);
            *heights = outputs[0].map(|height| Real::from_num(height.clamp(Signal::ZERO, Ground::MAX_HEIGHT.into())));
        }
        terrain
    }

    /// The heights, in metres.
    pub fn heights(&self) -> &[Real; Self::POINTS] {
        &self.0
    }

    /// Computes the maximum height and the total variation.
    pub fn stats(&self) -> TerrainStats {
        let total_variation = self.0.array_windows().map(|[a, b]| u64::from(a.to_bits().abs_diff(b.to_bits()))).sum();
        TerrainStats { max_height: self.0.iter().copied().max().unwrap_or_default(), total_variation }
    }

    /// The height field of the whole course, including the start pad.
    pub fn to_ground(&self) -> Ground {
        let mut ground = Ground::flat();
        self.write_ground::<i32>(&mut ground);
        ground
    }

    #[inline(always)]
    pub(crate) fn write_ground<L: Lanes>(&self, ground: &mut Ground) {
        const { assert!(Self::PAD_POINTS + Self::POINTS == Ground::MAX_POINTS) };
        ground.rebuild::<L>(Self::PAD_POINTS, &self.0);
    }
}
