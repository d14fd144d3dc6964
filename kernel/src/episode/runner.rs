//! The episode loop, which starts a new job in a lane whenever its episode ends.

use super::behaviour::BehaviourAccumulator;
use super::{COURSE_UNITS, End, Job, LaneOccupancy, Outcome, Queue, World};
use crate::control::{Feedback, Oscillator, SharedInputs};
use crate::math::lanes::{SimdTask, iter_ones};
use crate::math::mul_div;
use crate::physics::units::*;
use crate::physics::{BodyState, Ground, MAX_BODIES, Point, STEPS_PER_SECOND, Stepper};
use crate::{Creature, Real, Terrain};

simd_struct! {
    struct Progress<L> {
        step: Integer<L>,
        last_step: Integer<L>,
        /// The position of the chasing line, in course units. The episode ends before it passes the course's end.
        chase_line: Factor<L>,
        chase_speed: Factor<L>,
        /// The proportional gain: a motor's target velocity per radian of angle error, per step.
        gain: Fx<L, 32>,
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct JobInfo {
    job_id: usize,
    pub module_count: usize,
    pub mass: Real,
}

pub(super) struct Runner<L: Lanes> {
    pub stepper: Stepper<L>,
    pub oscillators: PerBody<Oscillator<L>>,
    feedback: Feedback<L>,
    pub progress: Progress<L>,
    pub behaviour: BehaviourAccumulator<L>,
    pub jobs: L::PerLane<JobInfo>,
}

impl<L: Lanes> Runner<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            stepper: Stepper::new(),
            oscillators: [Oscillator::zero(); MAX_BODIES],
            feedback: Feedback::new(),
            progress: Progress::zero(),
            behaviour: BehaviourAccumulator::zero(),
            jobs: L::per_lane(|_| JobInfo::default()),
        }
    }

    pub fn start_job(&mut self, lane: usize, Job { job_id, creature, terrain, world }: Job) {
        let assembly = creature.assembly();
        self.jobs.as_mut()[lane] = JobInfo { job_id, module_count: assembly.body_defs().len(), mass: assembly.mass() };
        for (body, oscillator) in self.oscillators.iter_mut().enumerate() {
            oscillator.set_lane(lane, creature.controllers().get(body).map_or(Oscillator::zero(), Oscillator::new));
        }
        self.feedback.load(lane, creature.controllers());
        let gain = world.motor_gain.clamp(Real::ZERO, World::MAX_MOTOR_GAIN);
        let progress = Progress {
            last_step: Fx(world.steps.clamp(1, World::MAX_STEPS) as i32),
            chase_speed: world.chase_speed.clamp(Real::ZERO, World::MAX_CHASE_SPEED).into(),
            gain: Fx(mul_div(gain.to_bits(), 1 << 10, STEPS_PER_SECOND.into())),
            ..Progress::zero()
        };
        self.progress.set_lane(lane, progress);
        self.behaviour.set_lane(lane, BehaviourAccumulator::new());
        let offset = Point { x: world.nudge.clamp(-Real::ONE, Real::ONE), y: world.lift.clamp(Real::ZERO, Real::ONE) };
        let tilt = world.tilt.clamp(-World::MAX_TILT, World::MAX_TILT);
        L::vectorize(
            #[inline(always)]
            || {
                terrain.write_ground::<L>(&mut self.stepper.grounds.as_mut()[lane]);
                self.stepper.load(lane, assembly, world.environment, offset, tilt);
                self.drive_motors(L::Mask::none());
            },
        );
    }

    /// Advances the oscillators of the `stepped` lanes, and sets every motor's target velocity. Returns the work that
    /// the motors did in their last step.
    #[inline(always)]
    fn drive_motors(&mut self, stepped: L::Mask) -> Product<L, 23, 28> {
        if self.feedback.is_used_in(self.stepper.active_lanes()) {
            return self.drive_motors_with_feedback(stepped);
        }
        self.drive_motors_toward(
            stepped,
            #[inline(always)]
            |runner, body| runner.oscillators[body].sine,
        )
    }

    /// Not inlined, so that sine controllers do not pay for it and a board's flash holds one copy.
    #[inline(never)]
    fn drive_motors_with_feedback(&mut self, stepped: L::Mask) -> Product<L, 23, 28> {
        L::vectorize(
            #[inline(always)]
            || {
                let shared = SharedInputs::read(&self.stepper);
                self.drive_motors_toward(
                    stepped,
                    #[inline(always)]
                    |runner, body| {
                        runner.feedback.compute_target_angle(&runner.stepper, body, &runner.oscillators[body], &shared)
                    },
                )
            },
        )
    }

    #[inline(always)]
    pub fn drive_motors_toward(
        &mut self,
        stepped: L::Mask,
        compute_target: impl Fn(&Self, usize) -> Radians<L>,
    ) -> Product<L, 23, 28> {
        let mut work = Product::zero();
        for body in 1..self.stepper.body_count() {
            self.oscillators[body].advance(stepped);
            let target = compute_target(self, body);
            let motor = &mut self.stepper.motors[body];
            work = work + motor.work();
            motor.set_target_velocity((self.progress.gain * (target - motor.angle)).round());
        }
        work
    }

    /// Runs one round. Returns bit masks of the lanes that completed a step, and of those whose episodes ended.
    #[inline(always)]
    pub fn run_round(&mut self, is_lockstep: bool) -> (u32, u32) {
        let stepped = self.stepper.advance(is_lockstep);
        let work = self.drive_motors(stepped);
        self.behaviour.record(&self.stepper, stepped, work);
        self.progress.step += Integer::from_bits(1).masked(stepped);
        self.progress.chase_line += self.progress.chase_speed.masked(stepped);
        let units = Ground::to_cell_units(self.stepper.pose.root.x);
        let before_finish = units.lt(Fx::from_bits(COURSE_UNITS.to_bits()));
        let ended =
            units.lt(self.progress.chase_line) | !before_finish | self.progress.step.eq(self.progress.last_step);
        (stepped.bits(), (stepped & ended).bits())
    }

    pub fn body_states(&self, lane: usize) -> heapless::Vec<BodyState, MAX_BODIES> {
        (0..self.jobs.as_ref()[lane].module_count).map(|body| self.stepper.body_state(lane, body)).collect()
    }

    pub fn outcome(&self, lane: usize) -> Outcome {
        let (job, progress) = (self.jobs.as_ref()[lane], self.progress.lane(lane));
        let units: Real = Ground::to_cell_units(self.stepper.pose.root.x.lane(lane)).into();
        let (states, ground) = (self.body_states(lane), &self.stepper.grounds.as_ref()[lane]);
        let elevation = states.iter().map(|state| ground.height_at(state.position.x)).min().unwrap_or_default();
        Outcome {
            fitness: units.clamp(Real::ZERO, COURSE_UNITS),
            steps: progress.step.0 as u32,
            end: match units {
                _ if units < Real::from(progress.chase_line) => End::Caught,
                _ if units >= COURSE_UNITS => End::Finished,
                _ => End::Timeout,
            },
            modules: job.module_count as u8,
            behaviour: self.behaviour.lane(lane).behaviour(job.mass, elevation),
            digest: BodyState::digest(states),
        }
    }

    fn report_step(&self, lanes: u32, queue: &mut dyn Queue) {
        for lane in iter_ones(lanes) {
            queue.on_step(
                self.jobs.as_ref()[lane].job_id,
                self.progress.step.lane(lane).0 as u32,
                &self.body_states(lane),
            );
        }
    }

    #[inline(always)]
    fn run(&mut self, queue: &mut dyn Queue, occupancy: &mut LaneOccupancy) {
        let observing = queue.observes_steps();
        let (mut free_lanes, mut has_more_jobs) = (u32::MAX >> (32 - L::COUNT), true);
        loop {
            for lane in iter_ones(free_lanes) {
                let job = if has_more_jobs { queue.next_job() } else { None };
                has_more_jobs = job.is_some();
                match job {
                    Some(job) => self.start_job(lane, job),
                    None => self.stepper.unload(lane),
                }
                self.report_step(u32::from(observing && has_more_jobs) << lane, queue);
            }
            let active_lanes = self.stepper.active_lanes().bits();
            if active_lanes == 0 {
                return;
            }
            free_lanes = 0;
            while free_lanes == 0 {
                let stepped;
                (stepped, free_lanes) = self.run_round(false);
                occupancy.lane_rounds += L::COUNT as u64;
                occupancy.busy_lane_rounds += u64::from(active_lanes.count_ones());
                if observing {
                    self.report_step(stepped, queue);
                }
                if occupancy.lane_rounds.is_multiple_of(64 * L::COUNT as u64) {
                    queue.on_heartbeat();
                }
            }
            for lane in iter_ones(free_lanes) {
                queue.on_finish(self.jobs.as_ref()[lane].job_id, self.outcome(lane));
            }
        }
    }
}

pub(super) struct RunQueue<'a> {
    pub queue: &'a mut dyn Queue,
    pub occupancy: &'a mut LaneOccupancy,
}

impl SimdTask for RunQueue<'_> {
    fn run<L: Lanes>(self) {
        L::vectorize(
            #[inline(always)]
            || Runner::<L>::new().run(self.queue, self.occupancy),
        );
    }
}

type StepCallback<'a> = &'a mut dyn FnMut(u32, &[BodyState]);

/// A queue of one episode.
struct SingleJobQueue<'a, 'b> {
    job: Option<Job<'a>>,
    on_step: Option<StepCallback<'b>>,
    outcome: Option<Outcome>,
}

impl Queue for SingleJobQueue<'_, '_> {
    fn next_job(&mut self) -> Option<Job<'_>> {
        self.job.take()
    }

    fn on_finish(&mut self, _job_id: usize, outcome: Outcome) {
        self.outcome = Some(outcome);
    }

    fn observes_steps(&self) -> bool {
        self.on_step.is_some()
    }

    fn on_step(&mut self, _job_id: usize, step: u32, bodies: &[BodyState]) {
        if let Some(on_step) = &mut self.on_step {
            on_step(step, bodies);
        }
    }
}

pub(super) fn run_one(creature: &Creature, terrain: &Terrain, world: &World, on_step: Option<StepCallback>) -> Outcome {
    let mut queue = SingleJobQueue { job: Some(Job { job_id: 0, creature, terrain, world }), on_step, outcome: None };
    RunQueue { queue: &mut queue, occupancy: &mut LaneOccupancy::default() }.run::<i32>();
    queue.outcome.expect("every episode terminates within `world.steps`")
}
