//! The activation functions of CPPN nodes.

use serde::{Deserialize, Serialize};

use super::Signal;
use crate::math::exp::{exp_of_negative, logistic};
use crate::physics::units::{Angle, Fx};

/// A node's function of `z`. A scaled argument is first clamped to ±60. Sines are within 10⁻⁶ of the
/// true value, and the others within 10⁻⁸.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    /// `z`
    Identity,
    /// `sin(5z)`
    FastSine,
    /// `1 / (1 + exp(−5z))`
    Sigmoid,
    /// `z²`
    Square,
    /// `tanh(2.5z)`
    Tanh,
    /// `sin(z)`
    Sine,
    /// `exp(−5z²)`
    Gaussian,
    /// `sin(2πz)`. Its argument is not clamped, so a weight is a frequency.
    Periodic,
    /// `⌊z⌋`
    Floor,
    /// `z − ⌊z⌋`
    Sawtooth,
}

impl Activation {
    /// The function's value, which saturates instead of wrapping.
    pub fn apply(self, z: Signal) -> Signal {
        let mut value = [z];
        self.apply_to_each(&mut value);
        value[0]
    }

    pub(super) fn apply_to_each<const N: usize>(self, z: &mut [Signal; N]) {
        let five_times = |z: Signal| z.saturating_mul_int(5);
        *z = match self {
            Self::Identity => return,
            // One match arm serves both, because each unrolled copy takes kilobytes of a board's flash.
            Self::FastSine | Self::Sine => {
                let frequency = if self == Self::FastSine { 5 } else { 1 };
                z.map(|z| compute_sine(z.saturating_mul_int(frequency)))
            }
            Self::Sigmoid => logistic(z.map(five_times)),
            Self::Square => z.map(|z| z.saturating_mul(z)),
            Self::Tanh => logistic(z.map(five_times)).map(|sigmoid| sigmoid * 2 - Signal::ONE),
            Self::Gaussian => exp_of_negative(z.map(|z| five_times(z.saturating_mul(z)))),
            Self::Periodic => z.map(compute_sine_of_turns),
            Self::Floor => z.map(Signal::floor),
            Self::Sawtooth => z.map(Signal::frac),
        }
    }
}

const ARGUMENT_LIMIT: Signal = Signal::const_from_int(60);

fn compute_sine(radians: Signal) -> Signal {
    compute_sine_of_turns(radians.clamp(-ARGUMENT_LIMIT, ARGUMENT_LIMIT) * Signal::FRAC_1_TAU)
}

fn compute_sine_of_turns(turns: Signal) -> Signal {
    // The low word is the fraction of a turn.
    let sine = Angle { turns: Fx(turns.to_bits() as i32) }.rotation().y;
    Signal::from_bits(i64::from(sine.0) << 2)
}
