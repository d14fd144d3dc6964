//! The emitter that varies an elite's terrain.

use ambler_kernel::episode::COURSE_UNITS;
use ambler_kernel::{Real, Terrain};

use crate::emitter::EmitterContext;
use crate::solution::{EvaluatedSolution, Solution, TerrainGenotype};
use crate::variation::genome::mutate_creature_minimally;

/// Generates a few large mutations of an elite's terrain, and keeps the one with the greatest predicted improvement of
/// its cell. Generating a terrain takes a small fraction of an episode's time.
pub fn vary_terrain(context: &mut EmitterContext) -> Solution {
    let ((_, parent), config) = (context.sample_elite(), context.config);
    let surrogate = FitnessSurrogate::new(parent);
    let generate_candidate = |_| {
        let terrain = context.mutate_terrain(&parent.terrain, true);
        let fitness = surrogate.predict_fitness(&terrain);
        let elite = context.archives.map.get(context.space.predict_cell(parent, &terrain, Real::from_num(fitness)));
        (fitness - elite.map_or(config.archive.threshold, |elite| elite.fitness.into()), terrain)
    };
    let best = (0..config.emitters.terrain_candidate_count).map(generate_candidate).max_by(|a, b| a.0.total_cmp(&b.0));
    let genome = mutate_creature_minimally(parent.genome, config.controller, &mut context.random);
    Solution::from_parent(parent, genome).with_terrain(best.expect("`terrain_drafts` is at least 1").1)
}

/// Predicts a creature's fitness on another terrain: it stops at the first rise that is much greater than any that it
/// has climbed, and gets at most a little farther than it did.
struct FitnessSurrogate {
    max_rise: Real,
    max_fitness: f64,
}

impl FitnessSurrogate {
    /// In metres.
    const RISE_MARGIN: Real = Real::lit("0.3");
    const FITNESS_MARGIN: f64 = 10.0;

    fn new(solution: &EvaluatedSolution) -> Self {
        let crossed_count = solution.fitness.to_num::<usize>().saturating_sub(Terrain::PAD_POINTS);
        let max_climbed = iter_rises(&solution.terrain).take(crossed_count).fold(Real::ZERO, Real::max);
        Self {
            max_rise: max_climbed + Self::RISE_MARGIN,
            max_fitness: f64::from(solution.fitness) + Self::FITNESS_MARGIN,
        }
    }

    fn predict_fitness(&self, terrain: &TerrainGenotype) -> f64 {
        let obstacle = iter_rises(terrain).position(|rise| rise > self.max_rise);
        obstacle.map_or(COURSE_UNITS.into(), |point| (Terrain::PAD_POINTS + point) as f64).min(self.max_fitness)
    }
}

/// The height of each point above the one before it, beginning with the step from the start pad.
fn iter_rises(terrain: &TerrainGenotype) -> impl Iterator<Item = Real> {
    let heights = terrain.phenotype().heights();
    std::iter::once(heights[0]).chain(heights.array_windows().map(|[before, after]| after - before))
}
