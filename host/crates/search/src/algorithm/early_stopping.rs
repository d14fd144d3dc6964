//! Early stopping of the episodes in which a new solution is too slow to enter the map.
//!
//! Most elites finish their course shortly before the last step, and most new solutions are slower or get stuck. So
//! their episodes run with a faster chasing line. The line exerts no force, so an episode that it does not end has
//! exactly the outcome that it has in the run's own world. One that it ends is *truncated*, and enters no archive.

use ambler_kernel::Real;
use ambler_kernel::episode::End;

use crate::archive::Archives;
use crate::config::{Config, FITNESS_OBJECTIVE, GroundExtent};
use crate::episode::World;
use crate::solution::EvaluatedSolution;

/// The limit on the emitters' episodes in one iteration.
pub(super) struct EarlyStopping {
    /// The world of those episodes.
    pub world: World,
    is_active: bool,
}

impl EarlyStopping {
    pub fn new(config: &Config, archives: &Archives) -> Self {
        // With any other map or objective, a slow creature can be the best in its cell.
        let is_applicable = config.objective.0 == FITNESS_OBJECTIVE
            && config.ground == GroundExtent::Crossed
            && config.get_measure_names()[..] == ["height", "steepness"]
            && archives.init.terrains.is_empty()
            && archives.init.preference.is_none();
        let mut fitnesses: Vec<_> = archives.map.elites().map(|(_, elite)| elite.fitness).collect();
        fitnesses.sort_unstable();
        let (median, world) =
            (fitnesses.get(fitnesses.len() / 2).copied().unwrap_or_default(), config.world.to_world());
        let chase_speed = Real::from_num(config.emitters.min_pace * (f64::from(median) / f64::from(world.steps)));
        let is_active = is_applicable && chase_speed > world.chase_speed;
        Self { world: if is_active { World { chase_speed, ..world } } else { world }, is_active }
    }

    /// Whether the faster line ended the episode of an emitter's `solution`.
    pub fn is_truncated(&self, solution: &EvaluatedSolution) -> bool {
        self.is_active && solution.record.as_ref().is_some_and(|record| record.end == End::Caught)
    }
}
