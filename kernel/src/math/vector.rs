//! 2D fixed-point vectors, one per lane.

use core::ops::{Add, Neg, Sub};

use super::fixed_point::{Fx, Product};
use super::lanes::Lanes;
use super::simd_struct::{SimdStruct, simd_struct};

simd_struct! {
    struct Vector<L, const F> {
        x: Fx<L, F>,
        y: Fx<L, F>,
    }
}

impl<L: Lanes, const F: u32> Vector<L, F> {
    #[inline(always)]
    pub fn new(x: Fx<L, F>, y: Fx<L, F>) -> Self {
        Self { x, y }
    }

    #[inline(always)]
    pub fn dot<const G: u32>(self, other: Vector<L, G>) -> Product<L, F, G> {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub fn cross<const G: u32>(self, other: Vector<L, G>) -> Product<L, F, G> {
        self.x * other.y - self.y * other.x
    }

    /// The perpendicular vector: rotated by 90° counter-clockwise.
    #[inline(always)]
    pub fn left_perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The perpendicular vector: rotated by 90° clockwise.
    #[inline(always)]
    pub fn right_perp(self) -> Self {
        Self::new(self.y, -self.x)
    }

    #[inline(always)]
    pub fn scaled<const G: u32, const R: u32>(self, factor: Fx<L, G>) -> Vector<L, R> {
        Vector::new((self.x * factor).round(), (self.y * factor).round())
    }

    /// Rotates by the angle whose cosine and sine are `rotation`.
    #[inline(always)]
    pub fn rotate<const G: u32, const R: u32>(self, rotation: Vector<L, G>) -> Vector<L, R> {
        Vector::new(
            (self.x * rotation.x - self.y * rotation.y).round(),
            (self.x * rotation.y + self.y * rotation.x).round(),
        )
    }

    #[inline(always)]
    pub fn rescale<const G: u32>(self) -> Vector<L, G> {
        Vector::new(self.x.rescale(), self.y.rescale())
    }

    #[inline(always)]
    pub fn truncate<const G: u32>(self) -> Vector<L, G> {
        Vector::new(self.x.truncate(), self.y.truncate())
    }

    /// The length and the unit vector, for components whose raw values are below 2²⁵. The direction of zero is zero.
    #[inline(always)]
    pub fn length_and_direction<const G: u32>(self) -> (Fx<L, F>, Vector<L, G>) {
        let length = Fx(self.x.0.hypot(self.y.0)).max(Fx::from_bits(1));
        (length, Vector::new(self.x.div_clamped(length, Fx(1 << G)), self.y.div_clamped(length, Fx(1 << G))))
    }

    /// Clamps each component to `±limit`.
    #[inline(always)]
    pub fn clamp_abs(self, limit: Fx<L, F>) -> Self {
        Self::new(self.x.clamp_abs(limit), self.y.clamp_abs(limit))
    }

    #[inline(always)]
    pub fn negated_where(self, mask: L::Mask) -> Self {
        Self::select(mask, -self, self)
    }
}

impl<L: Lanes, const F: u32> Add for Vector<L, F> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl<L: Lanes, const F: u32> Sub for Vector<L, F> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl<L: Lanes, const F: u32> Neg for Vector<L, F> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}
