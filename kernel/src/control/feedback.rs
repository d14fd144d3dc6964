//! The sensors and the weighted sum of a [`Controller`], which documents the inputs.

use core::f64::consts::FRAC_PI_2;

use super::oscillator::Oscillator;
use crate::physics::units::*;
use crate::physics::{Ground, MAX_BODIES, STEPS_PER_SECOND, Stepper};
use crate::{Controller, Genome};

/// An input, within ±1.
type Input<L> = Fx<L, 28>;

/// Inputs 6 to 9, which are the same for all modules of a creature.
pub(crate) struct SharedInputs<L>([Input<L>; 4]);

impl<L: Lanes> SharedInputs<L> {
    #[inline(always)]
    pub fn read(stepper: &Stepper<L>) -> Self {
        let x = stepper.pose.centre_of_mass.x;
        let height = Ground::interpolate_heights(&stepper.grounds, x);
        let near_rise = Ground::interpolate_heights(&stepper.grounds, x + constant!(1.5)) - height;
        let far_rise = Ground::interpolate_heights(&stepper.grounds, x + constant!(3.0)) - height;
        // Converts a rate per step to a rate per second, and divides it by 5.
        let rate_scale: Factor<L> = constant!(STEPS_PER_SECOND as f64 / 5.0);
        Self([
            near_rise.clamp_abs(constant!(1.0)).rescale(),
            far_rise.clamp_abs(constant!(2.0)).rescale::<27>().reinterpret(),
            (stepper.com_velocity.x * rate_scale).round_clamped(constant!(1.0)),
            (stepper.velocities[0].angular * rate_scale).round_clamped(constant!(1.0)),
        ])
    }
}

/// The feedback weights of every body in every lane.
pub(crate) struct Feedback<L> {
    weights: PerBody<[Factor<L>; Genome::INPUT_COUNT]>,
    /// Bit `i` is set if lane `i` has a weight that is not 0.
    lanes: u32,
}

impl<L: Lanes> Feedback<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { weights: [[Fx::zero(); _]; MAX_BODIES], lanes: 0 }
    }

    #[inline(always)]
    pub fn load(&mut self, lane: usize, controllers: &[Controller]) {
        for (body, weights) in self.weights.iter_mut().enumerate() {
            for (input, weight) in weights.iter_mut().enumerate() {
                weight
                    .set_lane(lane, controllers.get(body).map_or(Fx(0), |controller| controller.weights[input].into()));
            }
        }
        self.lanes = self.lanes & !(1 << lane) | u32::from(controllers.iter().any(Controller::has_feedback)) << lane;
    }

    /// Whether any of `lanes` has a non-zero weight, and so needs its sensors read.
    #[inline(always)]
    pub fn is_used_in(&self, lanes: L::Mask) -> bool {
        self.lanes & lanes.bits() != 0
    }

    /// The target angle of a body's hinge. In a lane whose weights are all 0 it is exactly the oscillator's sine.
    #[inline(always)]
    pub fn compute_target_angle(
        &self,
        stepper: &Stepper<L>,
        body: usize,
        oscillator: &Oscillator<L>,
        SharedInputs(shared): &SharedInputs<L>,
    ) -> Radians<L> {
        let (centre, rotation) = (stepper.pose.centre(body), stepper.pose.frames[body].rotation.truncate::<28>());
        let clearance = centre.y - Ground::interpolate_heights(&stepper.grounds, centre.x) - constant!(1.0);
        let inputs: [Input<L>; Genome::INPUT_COUNT] = [
            oscillator.sine,
            oscillator.cosine,
            constant!(1.0),
            rotation.y,
            rotation.x,
            clearance.clamp_abs(constant!(1.0)).rescale(),
            shared[0],
            shared[1],
            shared[2],
            shared[3],
        ];
        let mut sum = Product::<L, 22, 28>::zero();
        for (&weight, input) in self.weights[body].iter().zip(inputs) {
            sum = sum + weight * input;
        }
        // The sum is within ±40. Beyond ±3 the target is at its limit for any sine.
        (oscillator.sine + sum.round_clamped(constant!(3.0))).clamp_abs(constant!(FRAC_PI_2))
    }
}
