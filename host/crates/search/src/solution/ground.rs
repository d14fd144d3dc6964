//! The part of a terrain that a solution's measures describe.
//!
//! Measuring the whole terrain rewards a level course with a wall at its end, which no creature has to climb.

use std::array::from_fn;
use std::sync::Arc;

use ambler_kernel::{Real, Terrain, TerrainStats};

use super::{TerrainGenotype, compute_difficulty};
use crate::config::GroundExtent;

/// The maximum that one rise adds to the steepness, in metres. A deep, narrow pit is no harder than a shallow one.
const MAX_COUNTED_RISE: Real = Real::ONE;

/// The input of the terrain measures and of the proximity archives.
#[derive(Clone, Debug)]
pub struct MeasuredGround {
    /// The heights. Crossed ground is level from the last point that the root passed.
    pub terrain: Arc<Terrain>,
    /// What proximity archives compare. Crossed ground has pits of one or two points filled, as a body bridges them.
    pub surface: Arc<Terrain>,
    /// For crossed ground, `total_variation` is twice the sum of the surface's rises, so a drop at the finish adds nothing.
    pub stats: TerrainStats,
}

impl MeasuredGround {
    /// The `extent` of `genotype` for an episode that reached `fitness`.
    pub fn new(genotype: &TerrainGenotype, fitness: Real, extent: GroundExtent) -> Self {
        let whole = genotype.phenotype();
        if extent == GroundExtent::Whole {
            return Self { terrain: whole.clone(), surface: whole.clone(), stats: genotype.stats };
        }
        // Point `i` is crossed if `i + PAD_POINTS` is at most the fitness.
        let last_crossed = fitness.max(Real::ZERO).to_num::<usize>().checked_sub(Terrain::PAD_POINTS);
        let heights = from_fn(|point| last_crossed.map_or(Real::ZERO, |last| whole.heights()[point.min(last)]));
        let surface = fill_pits(&heights);
        let stats = TerrainStats {
            max_height: heights.into_iter().fold(Real::ZERO, Real::max),
            total_variation: 2 * sum_rises(&surface),
        };
        let terrain = reuse_if_equal(whole, &heights);
        Self { surface: reuse_if_equal(&terrain, &surface), terrain, stats }
    }

    /// The paper's [`compute_difficulty`] of the heights.
    pub fn compute_difficulty(&self) -> i32 {
        compute_difficulty(&self.terrain)
    }
}

type Heights = [Real; Terrain::POINTS];

/// The sum of the rises that the steepness counts if all of `terrain` is crossed, in metres.
pub fn compute_ascent(terrain: &Terrain) -> f64 {
    sum_rises(&fill_pits(terrain.heights())) as f64 / f64::from(Real::ONE.to_bits())
}

/// A morphological closing over three points.
fn fill_pits(heights: &Heights) -> Heights {
    filter_by_neighbours(&filter_by_neighbours(heights, Real::max), Real::min)
}

/// The sum of the rises, each limited to `MAX_COUNTED_RISE`, in raw fixed-point units.
fn sum_rises(heights: &Heights) -> u64 {
    let rises = heights.array_windows().map(|[before, after]| (after - before).clamp(Real::ZERO, MAX_COUNTED_RISE));
    rises.map(|rise| rise.to_bits() as u64).sum()
}

/// Combines each height with its two neighbours.
fn filter_by_neighbours(heights: &Heights, combine: impl Fn(Real, Real) -> Real) -> Heights {
    from_fn(|point| {
        let (before, after) = (heights[point.saturating_sub(1)], heights[(point + 1).min(Terrain::POINTS - 1)]);
        combine(combine(before, heights[point]), after)
    })
}

fn reuse_if_equal(terrain: &Arc<Terrain>, heights: &Heights) -> Arc<Terrain> {
    match terrain.heights() == heights {
        true => terrain.clone(),
        false => Terrain::new(heights).expect("each height is 0 or comes from a terrain").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The maximum height and the sum of the counted rises, in metres.
    fn measure_crossed(fitness: f64, height_at: impl Fn(usize) -> f64) -> (f64, f64) {
        let terrain = Terrain::new(&from_fn::<_, 200, _>(|point| Real::from_num(height_at(point)))).unwrap();
        let genotype = TerrainGenotype::new(1, Arc::default(), terrain.into());
        let stats = MeasuredGround::new(&genotype, Real::from_num(fitness), GroundExtent::Crossed).stats;
        (stats.max_height.into(), stats.total_variation as f64 / 2.0 / f64::from(Real::ONE.to_bits()))
    }

    #[test]
    fn point_is_measured_once_root_reaches_it() {
        let ramp = |point| 1.0 + point as f64 / 16.0;
        assert_eq!(measure_crossed(19.99, ramp), (0.0, 0.0));
        assert_eq!(measure_crossed(20.0, ramp), (1.0, 0.0));
        // The closing raises point 0 to the height of point 1.
        assert_eq!(measure_crossed(100.99, ramp), (6.0, 79.0 / 16.0));
        assert_eq!(measure_crossed(220.0, ramp), (1.0 + 199.0 / 16.0, 198.0 / 16.0));
    }

    #[test]
    fn wall_beyond_creature_is_not_measured() {
        assert_eq!(measure_crossed(209.0, |point| if point < 190 { 0.0 } else { 24.0 }), (0.0, 0.0));
    }

    #[test]
    fn narrow_pits_and_descents_add_no_steepness_and_a_rise_adds_at_most_a_metre() {
        let with_pit =
            |width: usize| measure_crossed(220.0, |point| if (50..50 + width).contains(&point) { 0.0 } else { 3.0 });
        assert_eq!([1, 2, 3].map(with_pit), [(3.0, 0.0), (3.0, 0.0), (3.0, 1.0)]);
        assert_eq!(measure_crossed(220.0, |point| if point < 195 { 5.0 } else { 0.0 }), (5.0, 0.0));
    }
}
