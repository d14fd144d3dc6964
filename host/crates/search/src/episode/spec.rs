//! The input of an episode.

use std::sync::Arc;

use ambler_kernel::episode::{Outcome, World, evaluate_creature};
use ambler_kernel::{Creature, Terrain};

use super::CreatureSpec;

/// Everything that determines an episode. The command's files call it a *case*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EpisodeSpec {
    /// The creature.
    pub creature: CreatureSpec,
    /// The terrain, which many episodes often share.
    pub terrain: Arc<Terrain>,
    /// The physics and the episode's rules.
    pub world: World,
}

impl EpisodeSpec {
    /// Accepts a genome or a [`CreatureDef`](super::CreatureDef) as `creature`, and an owned or a shared `terrain`.
    pub fn new(creature: impl Into<CreatureSpec>, terrain: impl Into<Arc<Terrain>>, world: World) -> Self {
        Self { creature: creature.into(), terrain: terrain.into(), world }
    }

    /// The creature's bodies and controllers, with the motors of `world`.
    pub fn build_creature(&self) -> Creature {
        self.creature.build(self.world.motor_torque)
    }

    /// Runs the episode on the calling thread, without SIMD. An evaluator is faster for a batch.
    pub fn evaluate(&self) -> Outcome {
        evaluate_creature(&self.build_creature(), &self.terrain, &self.world)
    }
}

/// A terrain with a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Course {
    /// Its name in results.
    pub name: String,
    /// Its heights.
    pub terrain: Arc<Terrain>,
}
