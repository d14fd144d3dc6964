//! Metrics of a map that have one definition under all settings, so that any two runs can be compared by them.

use std::collections::BTreeSet;

use ambler_kernel::episode::COURSE_UNITS;
use ambler_kernel::physics::Shape;
use ambler_kernel::{Creature, Real};

use super::GridArchive;
use crate::EvaluatedSolution;
use crate::config::GroundExtent;
use crate::solution::{MeasuredGround, compute_static_measures};

// The paper's static map, on which the elites are binned again by the ground that they crossed.
const BIN_COUNT: u32 = 25;
const STEEPNESS_SCALE: u64 = 50;
const FITNESS_THRESHOLD: f64 = 100.0;

/// A major founder's descendants hold at least `1 / MAJOR_FOUNDER_DIVISOR` of the filled cells.
const MAJOR_FOUNDER_DIVISOR: u64 = 20;

/// What the elites of a map crossed, and how varied they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct MapStatistics {
    /// Cells of a 25 × 25 map of crossed height and steepness in which an elite has a fitness above 100.
    pub crossed_cells: u64,
    /// The number of `crossed_cells` in which an elite finished its course.
    pub crossed_finished: u64,
    /// The sum of the best fitness in each of the `crossed_cells`.
    pub crossed_qd_score: f64,
    /// Distinct trees of boxes and circles among the elites.
    pub body_plans: u64,
    /// Founders with a descendant among the elites. `None` if the founder of any elite is unknown.
    pub surviving_founders: Option<u64>,
    /// Founders whose descendants hold at least 5% of the filled cells. `None` if `surviving_founders` is.
    pub major_founders: Option<u64>,
}

impl MapStatistics {
    /// Computes the metrics of `map`.
    pub fn from_map(map: &GridArchive) -> Self {
        let mut crossed = GridArchive::new_square(BIN_COUNT);
        for (_, elite) in map.elites() {
            let stats = MeasuredGround::new(&elite.terrain, elite.fitness, GroundExtent::Crossed).stats;
            let cell = crossed.find_cell(compute_static_measures(stats, STEEPNESS_SCALE));
            crossed.add(cell, elite, Some(FITNESS_THRESHOLD));
        }
        let body_plans: BTreeSet<_> = map.elites().map(|(_, elite)| elite.encode_body_plan()).collect();
        let (counts, elite_count) = (map.get_descendant_counts().values(), map.elites().len() as u64);
        let is_complete = counts.clone().sum::<u64>() == elite_count;
        Self {
            crossed_cells: crossed.elites().len() as u64,
            crossed_finished: crossed.elites().filter(|(_, elite)| elite.fitness == COURSE_UNITS).count() as u64,
            crossed_qd_score: crossed.qd_score(),
            body_plans: body_plans.len() as u64,
            surviving_founders: is_complete.then_some(counts.len() as u64),
            major_founders: is_complete
                .then(|| counts.filter(|&count| count * MAJOR_FOUNDER_DIVISOR >= elite_count).count() as u64),
        }
    }
}

impl EvaluatedSolution {
    /// The tree of the modules that are built, with `[…]` for a box and `o` for a circle. Sizes, angles and the order of
    /// siblings do not change it.
    pub fn encode_body_plan(&self) -> String {
        let creature = Creature::decode(&self.genome, Real::ZERO);
        let bodies = creature.assembly().body_defs();
        let mut subtrees = vec![Vec::<String>::new(); bodies.len()];
        let mut encoded = String::new();
        // A parent comes before its children, so the root is encoded last.
        for (index, body) in bodies.iter().enumerate().rev() {
            subtrees[index].sort();
            encoded = match body.shape {
                Shape::Box { .. } => format!("[{}]", subtrees[index].concat()),
                Shape::Circle { .. } => "o".to_owned(),
            };
            subtrees[body.parent].push(encoded.clone());
        }
        encoded
    }
}
