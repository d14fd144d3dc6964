//! Episodes: a creature moves along a course, ahead of a line that advances at `World::chase_speed`.
//!
//! [`evaluate`] runs one episode. [`run`] takes episodes from a [`Queue`] and keeps every lane busy until it is empty.
//! A [`LaneGroup`] advances its episodes one step at a time, for a caller that chooses the joints' targets.
//! An episode's outcome does not depend on the SIMD level, the lane or the other lanes.

mod behaviour;
mod lockstep;
mod runner;
mod world;

pub use behaviour::Behaviour;
pub use lockstep::{LaneGroup, LaneGroupSink, Observation, create_lane_group};
pub use world::World;

use crate::physics::BodyState;
use crate::{Creature, Genome, Real, Simd, Terrain};

/// The length of the course, in units of [`crate::physics::Ground::SPACING`]. It is also the maximum fitness.
pub const COURSE_UNITS: Real = Real::const_from_int(220);

/// The reason that an episode terminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum End {
    /// The chasing line passed the root.
    Caught,
    /// The root reached the end of the course.
    Finished,
    /// The episode reached [`World::steps`].
    Timeout,
}

impl End {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Finished => "finished",
            Self::Timeout => "timeout",
        }
    }
}

/// The result of an episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Outcome {
    /// The root's last position along the course, in units from 0 to 220.
    pub fitness: Real,
    /// The number of steps simulated.
    pub steps: u32,
    /// The reason for termination.
    pub end: End,
    /// The number of modules in the creature.
    pub modules: u8,
    /// How the creature moved.
    pub behaviour: Behaviour,
    /// The [`BodyState::digest`] of the bodies' last states.
    pub digest: u64,
}

/// An episode to run.
pub struct Job<'a> {
    /// An identifier that the queue chooses, and receives back in its callbacks.
    pub job_id: usize,
    /// The creature, decoded with `world.motor_torque`.
    pub creature: &'a Creature,
    /// The terrain.
    pub terrain: &'a Terrain,
    /// The episode's parameters.
    pub world: &'a World,
}

/// Supplies episodes and receives their outcomes, which arrive in any order.
///
/// Every lane costs as much as the largest creature being simulated, so supply similar creatures consecutively.
pub trait Queue {
    /// The next episode. It is not called again after it returns `None`.
    fn next_job(&mut self) -> Option<Job<'_>>;

    /// Receives the outcome of the job `job_id`.
    fn on_finish(&mut self, job_id: usize, outcome: Outcome);

    /// Whether to call [`Queue::on_step`], which slows the run. It is called once per run.
    fn observes_steps(&self) -> bool {
        false
    }

    /// Receives an episode's body states at the start, as step 0, and after each step.
    fn on_step(&mut self, _job_id: usize, _step: u32, _bodies: &[BodyState]) {}

    /// Called after every 64 rounds of the stepper. At the scalar level a round is one step.
    fn on_heartbeat(&mut self) {}
}

/// How fully a call of [`run`] used the SIMD lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneOccupancy {
    /// The number of rounds of the stepper, times its lane count.
    pub lane_rounds: u64,
    /// The number of `lane_rounds` in which the lane held a creature.
    pub busy_lane_rounds: u64,
}

/// Runs all of the queue's episodes at the level `simd`, or at the scalar level if the processor does not support it.
/// On x86-64 the widest level takes up to 512 KB of stack and the scalar one 32 KB, or 2 MB and 256 KB without
/// optimisation.
pub fn run(simd: Simd, queue: &mut dyn Queue) -> LaneOccupancy {
    let mut occupancy = LaneOccupancy::default();
    simd.run(runner::RunQueue { queue, occupancy: &mut occupancy });
    occupancy
}

/// Runs one episode.
pub fn evaluate(genome: &Genome, terrain: &Terrain, world: &World) -> Outcome {
    evaluate_creature(&Creature::decode(genome, world.motor_torque), terrain, world)
}

/// Runs one episode of a `creature` that was built with `world.motor_torque`.
pub fn evaluate_creature(creature: &Creature, terrain: &Terrain, world: &World) -> Outcome {
    runner::run_one(creature, terrain, world, None)
}

/// Runs one episode, and calls `on_step` with the body states at the start, as step 0, and after each step.
pub fn trace(genome: &Genome, terrain: &Terrain, world: &World, on_step: &mut dyn FnMut(u32, &[BodyState])) -> Outcome {
    runner::run_one(&Creature::decode(genome, world.motor_torque), terrain, world, Some(on_step))
}
