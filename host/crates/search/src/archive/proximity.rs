//! An unstructured archive of terrains whose pairwise distances all exceed a threshold.

use std::sync::Arc;

use ambler_kernel::Terrain;
use rayon::prelude::*;

use super::kd_tree::KdTree;
use crate::solution::{EvaluatedSolution, MAX_HEIGHT_BITS};

/// The L1 distance of the heights, in raw fixed-point units.
pub(super) fn compute_distance(a: &Terrain, b: &Terrain) -> u64 {
    a.heights().iter().zip(b.heights()).map(|(a, b)| u64::from(a.to_bits().abs_diff(b.to_bits()))).sum()
}

/// The found or the solved terrains, each with the solution in which it first qualified.
#[derive(Clone, Debug)]
pub struct ProximityArchive {
    fitness_threshold: f64,
    /// In raw fixed-point units.
    distance_threshold: u64,
    solutions: Vec<Arc<EvaluatedSolution>>,
    index: KdTree,
}

impl ProximityArchive {
    /// Creates an archive for solutions whose fitness exceeds `fitness_threshold` and whose distance from every
    /// archived terrain exceeds `distance` × 24 m.
    pub(crate) fn new(fitness_threshold: f64, distance: f64) -> Self {
        let distance_threshold = (distance * MAX_HEIGHT_BITS as f64) as u64;
        Self { fitness_threshold, distance_threshold, solutions: Vec::new(), index: KdTree::new() }
    }

    /// The solutions, in insertion order.
    pub fn solutions(&self) -> &[Arc<EvaluatedSolution>] {
        &self.solutions
    }

    pub(crate) fn would_add(&self, solution: &EvaluatedSolution) -> bool {
        let terrain = &solution.ground.surface;
        let is_near =
            |index: usize| compute_distance(terrain, &self.solutions[index].ground.surface) <= self.distance_threshold;
        solution.fitness > self.fitness_threshold && !self.index.any(terrain, self.distance_threshold, is_near)
    }

    pub(crate) fn push(&mut self, solution: Arc<EvaluatedSolution>) {
        self.index.insert(&solution.ground.surface, self.solutions.len());
        self.solutions.push(solution);
    }

    /// Adds the `solutions` that qualify, in order. A parallel pass first rejects those near an archived terrain.
    pub(crate) fn add_batch(&mut self, solutions: &[Arc<EvaluatedSolution>]) {
        let novel: Vec<_> = solutions.par_iter().filter(|solution| self.would_add(solution)).collect();
        let mut added = Self { solutions: Vec::new(), index: KdTree::new(), ..*self };
        for solution in novel {
            if added.would_add(solution) {
                added.push(solution.clone());
            }
        }
        added.solutions.into_iter().for_each(|solution| self.push(solution));
    }
}
