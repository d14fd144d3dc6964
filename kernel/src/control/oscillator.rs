//! A controller's sine oscillator, at two multiplications per step.
//!
//! With `s = A·sin(t·w + φ)`, `c = A·cos((t + ½)·w + φ)` and the coefficient `k = 2·sin(w/2)`, the next values are
//! exactly `s + k·c` and then `c − k·s`. Each update is a shear, so rounding never makes the amplitude grow.

use crate::Controller;
use crate::physics::units::*;

simd_struct! {
    struct Oscillator<L> {
        sine: Radians<L>,
        cosine: Radians<L>,
        coefficient: Fx<L, 32>,
    }
}

impl Oscillator<i32> {
    pub fn new(controller: &Controller) -> Self {
        let (amplitude, phase) =
            (Fx::from(controller.amplitude), Angle::from_radians(Fx::from(controller.phase).rescale()));
        let half_step_angle: Radians<i32> = Fx::from(controller.angular_frequency).rescale::<27>().reinterpret();

        // An error in the coefficient accumulates as phase error, so it uses a more precise Taylor series. The angle is
        // at most 1/16, where x − x³/6 + x⁵/120 is exact to the last bit.
        let square: Fx<i32, 30> = (half_step_angle * half_step_angle).round();
        let fifth_order_term: Fx<i32, 30> = constant!(1.0 / 120.0);
        let series = (square * fifth_order_term).round::<30>() - constant!(1.0 / 6.0);
        let sine: Fx<i32, 33> = (half_step_angle * ((series * square).round::<30>() + constant!(1.0))).round();
        Self {
            sine: (amplitude * phase.rotation().y).round(),
            cosine: (amplitude * phase.wrapping_add(Angle::from_radians(half_step_angle)).rotation().x).round(),
            coefficient: sine.reinterpret(),
        }
    }
}

impl<L: Lanes> Oscillator<L> {
    #[inline(always)]
    pub fn advance(&mut self, lanes: L::Mask) {
        let coefficient = self.coefficient.masked(lanes);
        self.sine += (coefficient * self.cosine).round();
        self.cosine -= (coefficient * self.sine).round();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Real;

    #[test]
    fn matches_floating_point_sine_for_the_maximum_step_count() {
        for gene in 0..16 {
            let (angular_frequency, phase) = (Real::ONE * gene / 120, Real::TAU * gene / 15);
            let controller = Controller { amplitude: Real::ONE, angular_frequency, phase, ..Controller::default() };
            let mut oscillator = Oscillator::new(&controller);
            for step in 0..100_000 {
                let expected = (f64::from(step) * controller.angular_frequency.to_num::<f64>()
                    + controller.phase.to_num::<f64>())
                .sin();
                assert!(
                    (f64::from(oscillator.sine.0) / 2f64.powi(28) - expected).abs() < 1e-4,
                    "gene {gene}, step {step}"
                );
                oscillator.advance(true);
            }
        }
    }
}
