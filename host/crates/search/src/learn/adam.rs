//! Kingma and Ba's optimiser, with the constants that they recommend.

use fearless_simd::{Level, dispatch};

use super::matrix::Matrix;

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f32 = 1e-8;

/// A smaller gradient or first moment is flushed to 0. It would change no weight, and its square would be subnormal and
/// slow.
const FLUSH_THRESHOLD: f32 = 1e-15;

/// The optimiser's state for one matrix of parameters.
#[derive(Clone, Debug)]
pub(super) struct Adam {
    learning_rate: f64,
    /// `BETA_1` and `BETA_2` to the power of the step count.
    beta_powers: [f64; 2],
    first_moments: Matrix,
    second_moments: Matrix,
}

impl Adam {
    pub fn new(learning_rate: f64, parameters: &Matrix) -> Self {
        let zeros = Matrix::zeros(parameters.row_count(), parameters.column_count());
        Self { learning_rate, beta_powers: [1.0; 2], first_moments: zeros.clone(), second_moments: zeros }
    }

    pub fn step(&mut self, level: Level, parameters: &mut Matrix, gradient: &Matrix) {
        self.beta_powers = [self.beta_powers[0] * BETA_1, self.beta_powers[1] * BETA_2];
        let (step_size, bias_correction) =
            ((self.learning_rate / (1.0 - self.beta_powers[0])) as f32, (1.0 / (1.0 - self.beta_powers[1])) as f32);
        let flush_to_zero = |value: f32| if value.abs() < FLUSH_THRESHOLD { 0.0 } else { value };
        let moments = self.first_moments.padded_mut().iter_mut().zip(self.second_moments.padded_mut());
        let elements = parameters.padded_mut().iter_mut().zip(gradient.padded()).zip(moments);
        dispatch!(level, _ => {
            for ((parameter, &gradient), (mean, square)) in elements {
                let gradient = flush_to_zero(gradient);
                *mean = flush_to_zero(*mean + (1.0 - BETA_1) as f32 * (gradient - *mean));
                *square += (1.0 - BETA_2) as f32 * (gradient * gradient + FLUSH_THRESHOLD * FLUSH_THRESHOLD - *square);
                *parameter -= step_size * *mean / ((*square * bias_correction).sqrt() + EPSILON);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_match_pytorch() {
        // `torch.optim.Adam` at a rate of 0.1, on x² from 1 and from −0.001.
        let expected = [
            (1, [0.900000, 0.099000]),
            (2, [0.800412, 0.025266]),
            (10, [0.076249, 0.050991]),
            (30, [-0.033968, 0.000261]),
        ];
        let mut point = Matrix::from_fn(1, 2, |_, column| [1.0, -0.001][column]);
        let mut adam = Adam::new(0.1, &point);
        for step in 1..=30 {
            let gradient = Matrix::from_fn(1, 2, |_, column| 2.0 * point.row(0)[column]);
            adam.step(Level::new(), &mut point, &gradient);
            if let Some((_, expected)) = expected.iter().find(|(expected_step, _)| *expected_step == step) {
                assert!(
                    point.row(0).iter().zip(expected).all(|(a, b): (_, &f32)| (a - b).abs() < 2e-6),
                    "{step}: {point:?}"
                );
            }
        }
    }
}
