//! The ground as a height field, with precomputed segment normals and bounding planes for collision detection.

use core::fmt;

use super::units::*;
use crate::Real;
use crate::math::lanes::MAX_LANES;
use crate::math::mul_div;

/// The reason that heights are not a valid [`Ground`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundError {
    /// There are no heights, or more than [`Ground::MAX_POINTS`].
    Count,
    /// The height with this index is below 0 or above [`Ground::MAX_HEIGHT`].
    Height(usize),
}

impl fmt::Display for GroundError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count => write!(formatter, "the ground needs from 1 to {} heights", Ground::MAX_POINTS),
            Self::Height(index) => write!(formatter, "height {index} is not from 0 to {} m", Ground::MAX_HEIGHT),
        }
    }
}

impl core::error::Error for GroundError {}

/// A body in the cell from point `k` to `k + 1` collides with the patch of points from `k − 2` to `k + 3`.
pub(super) const PATCH_POINTS: usize = 6;
pub(super) const POINTS_BEHIND: usize = 2;
/// The number of flat points before point 0, so that the first patch is entirely flat, as the last is.
const PADDING: usize = PATCH_POINTS;
/// The number of patches, rounded up to whole SIMD vectors.
const PATCH_COUNT: usize = (Ground::MAX_POINTS + PADDING).next_multiple_of(MAX_LANES);
const STORED_POINTS: usize = PATCH_COUNT + PATCH_POINTS - 1;

/// The part of the ground around each lane's body. Segment `k` runs from point `k` to point `k + 1`.
#[derive(Clone, Copy)]
pub(super) struct GroundPatch<L> {
    pub start_x: Length<L>,
    pub heights: [Length<L>; PATCH_POINTS],
    pub packed_normals: [Integer<L>; PATCH_POINTS - 1],
}

impl<L: Lanes> GroundPatch<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            start_x: Fx::zero(),
            heights: [Fx::zero(); PATCH_POINTS],
            packed_normals: [Fx::zero(); PATCH_POINTS - 1],
        }
    }
}

/// A packed normal has x in its low half and y in its high half, with 14 fraction bits each.
#[inline(always)]
pub(super) fn unpack_normal<L: Lanes>(packed: L) -> Direction<L> {
    Vector::new(Fx(packed.wrapping_shl(16)), Fx(packed.and(L::splat(-1 << 16))))
}

/// A height field: line segments between evenly spaced heights. Point 0 is at x = 0, and the ground extends flat beyond
/// both ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ground {
    heights: [i32; STORED_POINTS],
    /// The packed upward normal of the segment that starts at each point.
    normals: [i32; STORED_POINTS],
    /// For each patch, the maximum projection of its points on the normal of its middle segment. The origin is at
    /// height 0 below that segment's start.
    support_offsets: [i32; PATCH_COUNT],
}

impl Ground {
    /// The distance from one point to the next: 14/30 m.
    pub const SPACING: Real = Real::from_bits(mul_div(Real::ONE.to_bits(), 14, 30));
    /// The maximum number of heights.
    pub const MAX_POINTS: usize = 220;
    /// The maximum height, in metres.
    pub const MAX_HEIGHT: Real = Real::const_from_int(24);

    /// Level ground at height 0.
    pub const fn flat() -> Self {
        Self { heights: [0; STORED_POINTS], normals: [1 << 30; STORED_POINTS], support_offsets: [0; PATCH_COUNT] }
    }

    /// Ground through `heights`, in metres.
    pub fn new(heights: &[Real]) -> Result<Self, GroundError> {
        if heights.is_empty() || heights.len() > Self::MAX_POINTS {
            return Err(GroundError::Count);
        }
        if let Some(index) = heights.iter().position(|&height| height < 0 || height > Self::MAX_HEIGHT) {
            return Err(GroundError::Height(index));
        }
        let mut ground = Self::flat();
        ground.rebuild::<i32>(0, heights);
        Ok(ground)
    }

    /// Rebuilds the ground in place: `pad_points` points at height 0, then `heights`, which must be in range.
    #[inline(always)]
    pub(crate) fn rebuild<L: Lanes>(&mut self, pad_points: usize, heights: &[Real]) {
        let (first, last) = (heights.first().filter(|_| pad_points == 0), heights.last());
        let (before, remaining) = self.heights.split_at_mut(PADDING + pad_points);
        let (given, after) = remaining.split_at_mut(heights.len());
        before.fill(first.map_or(0, |height| height.to_bits()));
        given.iter_mut().zip(heights).for_each(|(stored, height)| *stored = height.to_bits());
        after.fill(last.map_or(0, |height| height.to_bits()));

        let run: Length<L> = Fx::from_bits(Self::SPACING.to_bits());
        for start in (0..PATCH_COUNT).step_by(L::COUNT) {
            let mut patch = [Length::<L>::zero(); PATCH_POINTS];
            for (point, heights) in patch.iter_mut().enumerate() {
                heights.0.as_mut_slice().copy_from_slice(&self.heights[start + point..][..L::COUNT]);
            }
            let perpendicular = Vector::new(patch[POINTS_BEHIND] - patch[POINTS_BEHIND + 1], run).rescale::<20>();
            let (_, normal) = perpendicular.length_and_direction::<22>();
            let normal = normal.rescale::<14>();
            let mut support_offset = Fx::from_bits(i32::MIN);
            for (point, &height) in patch.iter().enumerate() {
                let x = Fx::from_bits((point as i32 - POINTS_BEHIND as i32) * Self::SPACING.to_bits());
                support_offset = normal.dot(Vector::new(x, height)).round::<22>().max(support_offset);
            }
            let packed = normal.y.0.shl(16).or(normal.x.0.and(L::splat(0xFFFF)));
            self.normals[start + POINTS_BEHIND..][..L::COUNT].copy_from_slice(packed.as_slice());
            self.support_offsets[start..][..L::COUNT].copy_from_slice(support_offset.0.as_slice());
        }
    }

    /// The ground's height at `x`.
    pub fn height_at(&self, x: Real) -> Real {
        let cell = x.to_bits().div_euclid(Self::SPACING.to_bits());
        let (start, slope) = self.segment(cell);
        start + slope * x.rem_euclid(Self::SPACING)
    }

    /// In each lane, the height at `x` of that lane's ground.
    #[inline(always)]
    pub(crate) fn interpolate_heights<L: Lanes>(grounds: &L::PerLane<Self>, x: Length<L>) -> Length<L> {
        let cells = Self::to_cell_units::<L, 19>(x);
        let indices: Integer<L> = cells.truncate();
        let (mut start, mut end) = (Length::<L>::zero(), Length::<L>::zero());
        for (lane, ground) in grounds.as_ref().iter().enumerate() {
            let point = Self::patch_index(indices.lane(lane).0) + POINTS_BEHIND;
            start.set_lane(lane, Fx(ground.heights[point]));
            end.set_lane(lane, Fx(ground.heights[point + 1]));
        }
        let fraction: Fx<L, 19> = Fx(cells.0.and(L::splat((1 << 19) - 1)));
        start + ((end - start) * fraction).round()
    }

    /// The height at the start of a cell, and the slope across it.
    pub(crate) fn segment(&self, cell: i32) -> (Real, Real) {
        let point = Self::patch_index(cell) + POINTS_BEHIND;
        let (start, end) = (Real::from_bits(self.heights[point]), Real::from_bits(self.heights[point + 1]));
        (start, (end - start) * 15 / 7)
    }

    #[inline(always)]
    fn patch_index(cell: i32) -> usize {
        (cell + (PADDING - POINTS_BEHIND) as i32).clamp(0, PATCH_COUNT as i32 - 1) as usize
    }

    /// The packed normal and the support offset of a half plane that contains all of the patch around `cell`.
    #[inline(always)]
    pub(super) fn bounding_plane(&self, cell: i32) -> (i32, i32) {
        (self.normals[Self::patch_index(cell) + POINTS_BEHIND], self.support_offsets[Self::patch_index(cell)])
    }

    #[inline(always)]
    pub(super) fn copy_patch<L: Lanes>(&self, cell: i32, patch: &mut GroundPatch<L>, lane: usize) {
        patch.start_x.set_lane(lane, Fx((cell - POINTS_BEHIND as i32) * Self::SPACING.to_bits()));
        for (height, &stored) in patch.heights.iter_mut().zip(&self.heights[Self::patch_index(cell)..]) {
            height.set_lane(lane, Fx(stored));
        }
        for (normal, &stored) in patch.packed_normals.iter_mut().zip(&self.normals[Self::patch_index(cell)..]) {
            normal.set_lane(lane, Fx(stored));
        }
    }

    /// The index of the cell that contains `x`. Cell `k` spans from point `k` to point `k + 1`.
    #[inline(always)]
    pub(crate) fn cell_index<L: Lanes>(x: Length<L>) -> Integer<L> {
        Self::to_cell_units::<L, 19>(x).truncate()
    }

    /// Converts `x` from metres to units of [`Ground::SPACING`].
    #[inline(always)]
    pub(crate) fn to_cell_units<L: Lanes, const F: u32>(x: Length<L>) -> Fx<L, F> {
        let per_metre: Fx<L, 29> = constant!(30.0 / 14.0);
        (x * per_metre).round()
    }
}
