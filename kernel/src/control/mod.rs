//! Joint controllers: a sine oscillator per hinge, plus optional sensor feedback.

mod feedback;
mod oscillator;

pub(crate) use feedback::{Feedback, SharedInputs};
pub(crate) use oscillator::Oscillator;

use crate::{Genome, Real};

/// Computes a hinge's target angle: input 0 plus the weighted sum of all inputs, clamped to ±π/2.
///
/// Before step `t` it reads these inputs. `h(x)` is the ground's height, `X` is the x of the creature's centre of
/// mass, and inputs 5 to 9 are clamped to ±1.
///
/// | Index | Input |
/// |---|---|
/// | 0 | `amplitude · sin(t · angular_frequency + phase)` |
/// | 1 | `amplitude · cos((t + ½) · angular_frequency + phase)` |
/// | 2 | 1 |
/// | 3, 4 | the sine and the cosine of the module's angle in the world |
/// | 5 | the height of the module's centre above the ground, minus 1 m |
/// | 6 | `h(X + 1.5 m) − h(X)`, in metres |
/// | 7 | `(h(X + 3 m) − h(X)) / 2 m` |
/// | 8 | the horizontal velocity of the centre of mass, divided by 5 m/s |
/// | 9 | the root's angular velocity, divided by 5 rad/s |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controller {
    /// The oscillator's amplitude, from 0 to 1 rad.
    pub amplitude: Real,
    /// The oscillator's angular frequency, from 0 to 1/8 rad per step.
    pub angular_frequency: Real,
    /// The oscillator's initial phase, within ±2π rad.
    pub phase: Real,
    /// The weight of each input, within ±4. With all of them 0 this is the paper's sine controller.
    pub weights: [Real; Genome::INPUT_COUNT],
}

impl Controller {
    /// Whether any weight is not 0.
    pub fn has_feedback(&self) -> bool {
        self.weights != [Real::ZERO; _]
    }
}
