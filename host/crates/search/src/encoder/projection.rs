//! From an autoencoder's latent code to the two dimensions of a map: the code's first two principal components.

use std::array::from_fn;

use ambler_kernel::autoencoder::{LATENT_WIDTH, Latent};
use serde::{Deserialize, Serialize};

use crate::solution::MeasureValue;

type Vector = [f64; LATENT_WIDTH];

/// Enough to separate components whose variances differ by 3%. Closer components are interchangeable.
const POWER_ITERATIONS: usize = 300;

/// The map extends beyond the training codes by this fraction of their range on each side, to leave cells to fill.
const MARGIN: f64 = 0.1;

/// Two principal components, each with the range of coordinates that the map covers.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Projection([(Vector, [f64; 2]); 2]);

fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Projection {
    pub fn fit(codes: &[Latent]) -> Self {
        let points: Vec<Vector> = codes.iter().map(|code| code.map(f64::from)).collect();
        let mean: Vector = from_fn(|i| points.iter().map(|point| point[i]).sum::<f64>() / points.len() as f64);
        let mut scatter: [Vector; LATENT_WIDTH] =
            from_fn(|i| from_fn(|j| points.iter().map(|point| (point[i] - mean[i]) * (point[j] - mean[j])).sum()));
        Self([(); 2].map(|()| {
            // The axis of maximum variance is not orthogonal to the component, as a fixed initial vector might be.
            let max_variance_axis =
                (0..LATENT_WIDTH).max_by(|&i, &j| scatter[i][i].total_cmp(&scatter[j][j])).unwrap_or(0);
            let (mut direction, mut variance): (Vector, _) = (from_fn(|i| f64::from(i == max_variance_axis)), 0.0);
            for _ in 0..POWER_ITERATIONS {
                let product = scatter.map(|row| dot(&row, &direction));
                variance = libm::sqrt(dot(&product, &product));
                direction = if variance > 0.0 { product.map(|element| element / variance) } else { direction };
            }
            scatter = from_fn(|i| from_fn(|j| scatter[i][j] - variance * direction[i] * direction[j]));

            let positions = || points.iter().map(|point| dot(point, &direction));
            let (min, max) = (positions().fold(f64::MAX, f64::min), positions().fold(f64::MIN, f64::max));
            // The minimum margin keeps the range non-empty if all codes are equal.
            let margin = (MARGIN * (max - min)).max(0.001);
            (direction, [min - margin, max + margin])
        }))
    }

    pub fn project(&self, code: &Latent) -> [MeasureValue; 2] {
        self.0
            .each_ref()
            .map(|(direction, range)| MeasureValue::from_range(dot(&code.map(f64::from), direction), *range))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A point of a 20 × 4 rectangle that is not aligned with the latent axes.
    fn make_code(long: i32, short: i32) -> Latent {
        from_fn(|i| {
            let (along, across) = if i < 16 { (0.25, 0.0) } else { (0.0, if i % 2 == 0 { 0.25 } else { -0.25 }) };
            ambler_kernel::autoencoder::Signal::from_num(3.0 + along * f64::from(long) + across * f64::from(short))
        })
    }

    #[test]
    fn principal_components_follow_rectangle_sides() {
        let codes: Vec<_> = (0..=20).flat_map(|long| (0..=4).map(move |short| make_code(long, short))).collect();
        let projection = Projection::fit(&codes);
        for (long, short) in [(0, 0), (5, 4), (20, 1)] {
            let positions = projection.project(&make_code(long, short)).map(MeasureValue::to_f64);
            for (position, fraction) in positions.into_iter().zip([f64::from(long) / 20.0, f64::from(short) / 4.0]) {
                // The sign of a principal component is arbitrary.
                let error = (position - 0.5).abs() - (fraction - 0.5).abs() / 1.2;
                assert!(error.abs() < 1e-5, "position {position} for fraction {fraction}");
            }
        }
    }

    #[test]
    fn single_code_projects_to_centre() {
        let positions = Projection::fit(&[make_code(1, 2)]).project(&make_code(1, 2));
        assert_eq!(positions.map(|position| position.to_bin(25)), [12, 12]);
    }
}
