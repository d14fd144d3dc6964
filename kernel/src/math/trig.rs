//! Angles, sine and cosine.

use core::f64::consts::{FRAC_1_PI, TAU};

use super::fixed_point::{Fx, constant};
use super::lanes::Lanes;
use super::simd_struct::{SimdStruct, simd_struct};
use super::vector::Vector;

simd_struct! {
    /// A binary angle with 2³² steps per turn, so that integer wrapping is reduction modulo 2π.
    struct Angle<L> {
        turns: Fx<L, 32>,
    }
}

impl<L: Lanes> Angle<L> {
    /// From radians within ±2π.
    #[inline(always)]
    pub fn from_radians(radians: Fx<L, 28>) -> Self {
        let turns_per_radian: Fx<L, 33> = constant!(FRAC_1_PI / 2.0);
        Self { turns: Fx((radians * turns_per_radian).round::<29>().0.wrapping_shl(3)) }
    }

    /// In radians within ±π.
    #[inline(always)]
    pub fn radians(self) -> Fx<L, 28> {
        let turn: Fx<L, 27> = constant!(TAU);
        (self.turns * turn).round()
    }

    #[inline(always)]
    pub fn wrapping_add(self, other: Self) -> Self {
        Self { turns: Fx(self.turns.0.wrapping_add(other.turns.0)) }
    }

    /// The unit vector (cos, sin), with each component within 7·10⁻⁷.
    #[inline(always)]
    pub fn rotation(self) -> Vector<L, 30> {
        // The angle from the nearest axis, with ±1 for ±45°.
        let x: Fx<L, 31> = Fx(self.turns.0.wrapping_shl(2));
        let x2: Fx<L, 30> = (x * x).round();

        // Minimax polynomials on that interval, by Horner's rule.
        let (sin, cos): (Fx<L, 35>, Fx<L, 36>) = (constant!(0.002_427_106_1), constant!(-0.000_319_160_2));
        let sin = (sin * x2).round::<33>() + constant!(-0.080_713_998_8);
        let cos = (cos * x2).round::<34>() + constant!(0.015_850_397_6);
        let sin = (sin * x2).round::<31>() + constant!(0.785_394_234_5);
        let cos = (cos * x2).round::<32>() + constant!(-0.308_424_488_5);
        let near_axis = Vector::new((cos * x2).round() + constant!(1.0), (sin * x).round());

        // The top two bits of `from_diagonal` are the index of the nearest axis.
        let from_diagonal = self.turns.0.wrapping_add(L::splat(1 << 29));
        let odd_quadrant = Fx::<L, 0>(from_diagonal.wrapping_shl(1)).is_negative();
        let second_half = Fx::<L, 0>(from_diagonal).is_negative();
        Vector::select(odd_quadrant, near_axis.left_perp(), near_axis).negated_where(second_half)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sine_and_cosine_match_floating_point_over_a_full_turn() {
        for bits in (i32::MIN..=i32::MAX).step_by(65_537).chain((-4..4).map(|eighth| eighth << 29)) {
            let rotation = Angle { turns: Fx(bits) }.rotation();
            let (sin, cos) = (f64::from(bits) / 2f64.powi(32) * TAU).sin_cos();
            assert!((f64::from(rotation.x.0) / 2f64.powi(30) - cos).abs() < 7e-7, "cosine of {bits}");
            assert!((f64::from(rotation.y.0) / 2f64.powi(30) - sin).abs() < 7e-7, "sine of {bits}");
        }
    }
}
