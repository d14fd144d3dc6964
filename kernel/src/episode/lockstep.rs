//! Episodes that advance together, one step for each call, with targets from the caller or from their controllers.

use core::f64::consts::FRAC_PI_2;

use super::runner::Runner;
use super::{Job, Outcome};
use crate::math::lanes::with_lane_type;
use crate::physics::units::*;
use crate::physics::{BodyState, Ground, MAX_BODIES, Point, STEPS_PER_SECOND};
use crate::{Real, Simd};

/// What a creature senses between two steps. Arrays are indexed by module, and are 0 for the root's joint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// The position of the root's centre, in metres.
    pub position: Point,
    /// The height of the root's centre above the ground beneath it, in metres.
    pub clearance: Real,
    /// The cosine and the sine of the root's angle.
    pub rotation: Point,
    /// The velocity of the root's centre, in m/s.
    pub velocity: Point,
    /// The root's angular velocity, in rad/s.
    pub angular_velocity: Real,
    /// Each joint's angle, in radians.
    pub joint_angles: [Real; MAX_BODIES],
    /// Each joint's velocity in the last step, in rad/s.
    pub joint_velocities: [Real; MAX_BODIES],
    /// Bit `i` is set if module `i` touched the ground in the last step.
    pub contacts: u32,
    /// The ground's height at 0.5 m, 1 m, … 5 m ahead of the root, less its height beneath the root, in metres.
    pub ground_ahead: [Real; Self::GROUND_SAMPLES],
}

impl Observation {
    /// The length of `ground_ahead`.
    pub const GROUND_SAMPLES: usize = 10;
}

/// One episode in each SIMD lane. No lane affects another, so the lane count never changes a result.
///
/// A `lane` argument is below [`Simd::lane_count`]. Slices of lanes may be shorter than that.
pub trait LaneGroup: Send + Sync {
    /// Starts an episode in `lane`.
    fn load(&mut self, lane: usize, job: Job);

    /// Advances every loaded lane by one step, and returns a bit for each whose episode has ended. Such a lane must be
    /// loaded again before its results mean anything.
    ///
    /// `targets` has each lane's target angle for each module's joint, which is clamped to ±π/2. Without it, the
    /// creatures' own controllers set the targets, and the episode is exactly that of [`evaluate`](super::evaluate).
    fn step(&mut self, targets: Option<&[[Real; MAX_BODIES]]>) -> u32;

    /// Writes the observation of each lane.
    fn observe(&self, observations: &mut [Observation]);

    /// The state of each body in `lane`.
    fn get_body_states(&self, lane: usize) -> heapless::Vec<BodyState, MAX_BODIES>;

    /// The torque that the motor of `module` applied in the last step, in N·m.
    fn get_motor_torque(&self, lane: usize, module: usize) -> Real;

    /// The outcome of the episode in `lane`, as if it had ended now.
    fn get_outcome(&self, lane: usize) -> Outcome;

    /// Passes `visit` each word of the changing state of `lane`. Reading them saves the state. Overwriting them, in a
    /// lane that was loaded with the same job at any SIMD level, restores it.
    fn visit_state(&mut self, lane: usize, visit: &mut dyn FnMut(&mut i32));
}

/// Receives a [`LaneGroup`], whose size depends on the SIMD level. The kernel has no allocator to box it with.
pub trait LaneGroupSink {
    /// Takes ownership of `group`.
    fn accept(self, group: impl LaneGroup + 'static);
}

/// Passes `sink` an empty group of the level `simd`, or of the scalar level if the processor does not support it.
pub fn create_lane_group(simd: Simd, sink: impl LaneGroupSink) {
    with_lane_type!(simd, L => sink.accept(<Lockstep<L> as Create>::create()))
}

struct Lockstep<L: Lanes> {
    runner: Runner<L>,
    /// The bits of [`Observation::contacts`].
    contacts: Integer<L>,
}

trait Create {
    fn create() -> Self;
}

/// Each level has its own implementation, so that the stepper is compiled in this crate and not in the caller's.
macro_rules! impl_lane_group {
    ($lanes:ty) => {
        impl Create for Lockstep<$lanes> {
            #[inline(never)]
            fn create() -> Self {
                <$lanes>::vectorize(
                    #[inline(always)]
                    || Self { runner: Runner::new(), contacts: Fx::zero() },
                )
            }
        }

        impl LaneGroup for Lockstep<$lanes> {
            fn load(&mut self, lane: usize, job: Job) {
                self.contacts.set_lane(lane, Fx(0));
                self.runner.start_job(lane, job);
            }

            fn step(&mut self, targets: Option<&[[Real; MAX_BODIES]]>) -> u32 {
                <$lanes>::vectorize(
                    #[inline(always)]
                    || self.step_lanes(targets),
                )
            }

            fn observe(&self, observations: &mut [Observation]) {
                <$lanes>::vectorize(
                    #[inline(always)]
                    || self.observe_lanes(observations),
                );
            }

            fn get_body_states(&self, lane: usize) -> heapless::Vec<BodyState, MAX_BODIES> {
                self.runner.body_states(lane)
            }

            fn get_motor_torque(&self, lane: usize, module: usize) -> Real {
                self.runner.stepper.compute_motor_torque(lane, module % MAX_BODIES, self.runner.jobs[lane].mass)
            }

            fn get_outcome(&self, lane: usize) -> Outcome {
                self.runner.outcome(lane)
            }

            fn visit_state(&mut self, lane: usize, visit: &mut dyn FnMut(&mut i32)) {
                let Runner { stepper, oscillators, progress, behaviour, jobs, .. } = &mut self.runner;
                let module_count = jobs[lane].module_count.max(1);
                stepper.visit_lane(lane, module_count, visit);
                oscillators[1..module_count].iter_mut().for_each(|oscillator| oscillator.visit_lane(lane, visit));
                progress.visit_lane(lane, visit);
                behaviour.visit_lane(lane, visit);
                self.contacts.visit_lane(lane, visit);
            }
        }
    };
}

impl_lane_group!(i32);
#[cfg(target_arch = "x86_64")]
impl_lane_group!(crate::math::lanes::avx2::Avx2);
#[cfg(target_arch = "x86_64")]
impl_lane_group!(crate::math::lanes::avx512::Avx512);
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
impl_lane_group!(crate::math::lanes::neon::Neon);

impl<L: Lanes> Lockstep<L> {
    #[inline(always)]
    fn step_lanes(&mut self, targets: Option<&[[Real; MAX_BODIES]]>) -> u32 {
        if !self.runner.stepper.active_lanes().any() {
            return 0;
        }
        if let Some(targets) = targets {
            self.runner.drive_motors_toward(
                L::Mask::none(),
                #[inline(always)]
                |_, body| {
                    let mut angles = Factor::<L>::zero();
                    for (lane, targets) in targets.iter().enumerate().take(L::COUNT) {
                        angles.set_lane(lane, targets[body].into());
                    }
                    angles.clamp_abs(constant!(FRAC_PI_2)).rescale()
                },
            );
        }
        let (_, ended) = self.runner.run_round(true);
        self.contacts = self.runner.stepper.find_touching_bodies();
        ended
    }

    #[inline(always)]
    fn observe_lanes(&self, observations: &mut [Observation]) {
        let stepper = &self.runner.stepper;
        let (root, velocity) = (stepper.pose.root, stepper.velocities[0]);
        let per_second: Factor<L> = constant!(STEPS_PER_SECOND as f64);
        let ground_height = Ground::interpolate_heights(&stepper.grounds, root.x);
        let (clearance, rotation) = (root.y - ground_height, stepper.pose.frames[0].rotation.truncate::<22>());
        let linear: Offset<L> =
            Vector::new((velocity.linear.x * per_second).round(), (velocity.linear.y * per_second).round());
        let angular: Factor<L> = (velocity.angular * per_second).round();
        for (lane, observation) in observations.iter_mut().enumerate().take(L::COUNT) {
            *observation = Observation {
                position: root.lane(lane).into(),
                clearance: clearance.lane(lane).into(),
                rotation: rotation.lane(lane).into(),
                velocity: linear.lane(lane).into(),
                angular_velocity: angular.lane(lane).into(),
                contacts: self.contacts.lane(lane).0 as u32,
                ..Observation::default()
            };
        }
        for body in 1..stepper.body_count() {
            let angle = stepper.motors[body].angle.truncate::<22>();
            let relative = stepper.velocities[body].angular - stepper.get_parent_velocity(body).angular;
            let joint_velocity: Factor<L> = (relative * per_second).round().masked(stepper.has_body(body));
            for (lane, observation) in observations.iter_mut().enumerate().take(L::COUNT) {
                observation.joint_angles[body] = angle.lane(lane).into();
                observation.joint_velocities[body] = joint_velocity.lane(lane).into();
            }
        }
        let mut x = root.x;
        for sample in 0..Observation::GROUND_SAMPLES {
            x += constant!(0.5);
            let rise = Ground::interpolate_heights(&stepper.grounds, x) - ground_height;
            for (lane, observation) in observations.iter_mut().enumerate().take(L::COUNT) {
                observation.ground_ahead[sample] = rise.lane(lane).into();
            }
        }
    }
}
