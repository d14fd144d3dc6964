//! Behaviour descriptors, accumulated over an episode.

use fixed::types::I32F32;

use crate::Real;
use crate::math::lanes::iter_ones;
use crate::physics::units::*;
use crate::physics::{Ground, Stepper, torque_unit};

/// How a creature moved during an episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Behaviour {
    /// The work that the motors did, in joules. Braking counts as 0.
    pub motor_work: I32F32,
    /// The number of steps in which a module touched the ground.
    pub grounded_steps: u32,
    /// The root's net rotation, in counter-clockwise turns.
    pub turns: I32F32,
    /// The maximum height of the root's centre above the ground beneath it after any step, in metres.
    pub clearance: Real,
    /// The greatest rise of the centre of mass from a take-off until the next touch of the ground, in metres. A fall,
    /// such as the drop at the start, adds nothing.
    pub jump_height: Real,
    /// The height of the lowest ground beneath any module's centre at the end, in metres. A creature cannot raise it by
    /// reaching or by jumping.
    pub elevation: Real,
}

simd_struct! {
    struct BehaviourAccumulator<L> {
        grounded_steps: Integer<L>,
        /// The root's angle after the last step, and its signed number of wraps.
        angle: Angle<L>,
        whole_turns: Integer<L>,
        clearance: Length<L>,
        /// The height of the centre of mass after the last step on the ground.
        takeoff_height: Length<L>,
        jump_height: Length<L>,
        /// The ground segment beneath the root, cached until the root enters another cell.
        cell: Integer<L>,
        cell_start: Offset<L>,
        slope: Factor<L>,
        /// The motors' work is `work_high · 2²⁴ + work_low`, in ULPs of [`AngularImpulse`] times 2⁻⁶ rad.
        work_high: Integer<L>,
        work_low: Fx<L, 29>,
    }
}

impl BehaviourAccumulator<i32> {
    pub fn new() -> Self {
        // No creature is as high as this take-off, so the drop at the start is no jump.
        Self { cell: Fx(i32::MIN), takeoff_height: constant!(100.0), ..Self::zero() }
    }

    pub fn behaviour(&self, mass: Real, elevation: Real) -> Behaviour {
        let work = (i64::from(self.work_high.0) << 24) + i64::from(self.work_low.0);
        let joules = (i128::from(work) * i128::from(torque_unit(mass))) >> (29 + Real::FRAC_NBITS - I32F32::FRAC_NBITS);
        Behaviour {
            motor_work: I32F32::from_bits(joules as i64),
            grounded_steps: self.grounded_steps.0 as u32,
            turns: I32F32::from_num(self.whole_turns.0) + I32F32::from_bits(self.angle.turns.0.into()),
            clearance: self.clearance.into(),
            jump_height: self.jump_height.into(),
            elevation,
        }
    }
}

impl<L: Lanes> BehaviourAccumulator<L> {
    /// Accumulates the step that the `stepped` lanes have just completed, in which the motors did `work`.
    #[inline(always)]
    pub fn record(&mut self, stepper: &Stepper<L>, stepped: L::Mask, work: Product<L, 23, 28>) {
        let one = Integer::from_bits(1);
        self.grounded_steps += one.masked(stepped & stepper.grounded);
        let height = stepper.pose.centre_of_mass.y;
        self.takeoff_height.set_where(stepper.grounded, height);
        self.jump_height = self.jump_height.max(height - self.takeoff_height);

        // A step's work is below 3.5 even for the lightest creature with the strongest motors.
        let work = self.work_low + work.round().masked(stepped);
        self.work_high += work.shr(24).reinterpret();
        self.work_low = Fx(work.0.and(L::splat((1 << 24) - 1)));

        // One step rotates the root by less than half a turn, so a larger difference is a wrap.
        let (previous, current) = (self.angle.turns.shr(1), stepper.pose.root_angle.turns.shr(1));
        let wrapped = (previous - current).abs().gt(Fx::from_bits(1 << 30));
        self.whole_turns += one.negated_where(previous.is_negative()).masked(wrapped);
        self.angle = stepper.pose.root_angle;

        let root = stepper.pose.root;
        let cell = Ground::cell_index(root.x);
        for lane in iter_ones((stepped & !cell.eq(self.cell)).bits()) {
            let index = cell.lane(lane);
            let (height, slope) = stepper.grounds.as_ref()[lane].segment(index.0);
            self.cell.set_lane(lane, index);
            self.cell_start.set_lane(lane, Vector::new((Ground::SPACING * index.0).into(), height.into()));
            self.slope.set_lane(lane, slope.into());
        }
        let from_start = root - self.cell_start;
        self.clearance = self.clearance.max((from_start.y - (self.slope * from_start.x).round()).masked(stepped));
    }
}
