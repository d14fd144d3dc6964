//! Positions along a map's dimensions, as exact fractions so that binning needs no epsilon.

use ambler_kernel::physics::Ground;
use ambler_kernel::{Terrain, TerrainStats};

/// The greatest height, in the bits of a height.
pub const MAX_HEIGHT_BITS: u64 = Ground::MAX_HEIGHT.to_bits() as u64;

/// A position along a map's dimension. The map covers 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct MeasureValue {
    /// The numerator of the position.
    pub numerator: u64,
    /// Its denominator, which is at least 1.
    pub denominator: u64,
}

impl Default for MeasureValue {
    fn default() -> Self {
        Self::new(0, 1)
    }
}

impl MeasureValue {
    /// The fraction. A denominator of 0 counts as 1.
    pub fn new(numerator: u64, denominator: u64) -> Self {
        Self { numerator, denominator: denominator.max(1) }
    }

    /// The position of `value` in the range from `start` to `end`. NaN and values below `start` give 0.
    pub fn from_range(value: f64, [start, end]: [f64; 2]) -> Self {
        // A power of two keeps whole numbers exact, and with them the edges between bins.
        let scale = libm::ldexp(1.0, 40 - libm::ilogb(end - start));
        Self::new(((value - start) * scale) as i64 as u64 * u64::from(value > start), ((end - start) * scale) as u64)
    }

    /// The index of its bin, of `bins` equal ones. An edge belongs to the lower bin, and values above 1 to the last.
    pub fn to_bin(self, bins: u32) -> u32 {
        let rounded_up = (u128::from(self.numerator) * u128::from(bins)).div_ceil(self.denominator.into());
        (rounded_up.min(bins.into()) as u32).saturating_sub(1)
    }

    /// The position, rounded.
    pub fn to_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }
}

/// The greatest height, and `steepness_scale` times the mean step, both divided by 24 m.
pub fn compute_static_measures(
    TerrainStats { max_height, total_variation }: TerrainStats,
    steepness_scale: u64,
) -> [MeasureValue; 2] {
    [
        MeasureValue::new(max_height.to_bits() as u64, MAX_HEIGHT_BITS),
        MeasureValue::new(
            total_variation.saturating_mul(steepness_scale),
            MAX_HEIGHT_BITS * (Terrain::POINTS as u64 - 1),
        ),
    ]
}

#[cfg(test)]
mod tests {
    use ambler_kernel::Real;

    use super::*;

    #[test]
    fn every_edge_goes_to_the_lower_bin() {
        for bins in [1, 3, 25, 100, 1000] {
            let width = MAX_HEIGHT_BITS;
            let bin_of = |numerator| MeasureValue::new(numerator, width * u64::from(bins)).to_bin(bins);
            for edge in 1..=bins {
                let at = u64::from(edge) * width;
                assert_eq!([at - 1, at, at + 1].map(bin_of), [edge - 1, edge - 1, edge.min(bins - 1)]);
            }
            assert_eq!([0, 1, u64::MAX].map(bin_of), [0, 0, bins - 1]);
            assert_eq!(MeasureValue::new(u64::MAX, u64::MAX).to_bin(bins), bins - 1);
            assert_eq!(MeasureValue::new(1, u64::MAX).to_bin(bins), 0);
        }
    }

    #[test]
    fn a_range_is_cut_at_exact_edges() {
        let bin_of = |value| MeasureValue::from_range(value, [-20.0, 80.0]).to_bin(25);
        assert!((-19..=80).all(|value| bin_of(value.into()) == (value + 19) as u32 / 4));
        assert_eq!([f64::NAN, f64::NEG_INFINITY, -21.0, -20.0, 81.0, f64::INFINITY].map(bin_of), [0, 0, 0, 0, 24, 24]);
        assert_eq!(MeasureValue::from_range(3e-200, [0.0, 4e-200]).to_bin(10), 7);
    }

    #[test]
    fn a_ramp_has_the_measures_worked_out_by_hand() {
        // 199 steps of 1/16 m: the top is 12.4375 m, and the steepness 50 · (1/16) / 24.
        let heights: Vec<Real> = (0..200).map(|point| Real::from_num(point) / 16).collect();
        let measures = compute_static_measures(Terrain::new(&heights).unwrap().stats(), 50);
        assert_eq!(measures.map(MeasureValue::to_f64), [12.4375 / 24.0, 50.0 / 384.0]);
        assert_eq!(measures.map(|measure| measure.to_bin(25)), [12, 3]);
    }
}
