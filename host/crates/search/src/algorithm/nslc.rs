//! Novelty search with local competition (Lehman and Stanley, 2011).
//!
//! The population is sorted best first. Parents and children together are sorted into Pareto fronts by two objectives:
//! the distance to their nearest neighbours in measure space, and the number of those that are less fit.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Algorithm, AlgorithmCheckpoint, IterationContext, Trial};
use crate::archive::{Archives, Insertion};
use crate::config::PerAxis;
use crate::emitter::EmitterContext;
use crate::error::SearchError;
use crate::measure::MeasureSpace;
use crate::random::{Random, StreamId};
use crate::solution::{EvaluatedSolution, Solution};
use crate::variation::genome::mutate_creature;

#[derive(Debug)]
pub struct Nslc {
    /// The parents of the next iteration, from the best.
    pub population: Vec<Arc<EvaluatedSolution>>,
    /// The novelty archive, from the oldest.
    pub archive: Vec<Arc<EvaluatedSolution>>,
}

impl Algorithm for Nslc {
    fn ask(&self, context: &IterationContext, archives: &Archives) -> Result<Vec<Trial>, SearchError> {
        let positions = (0..context.config.batch_size as usize).into_par_iter();
        Ok(context.to_trials(context.with_emitter_contexts(archives, &[], |create_context| {
            positions.map(|position| make_child(&self.population, &mut create_context(position))).collect()
        })))
    }

    fn tell(
        &self,
        context: &IterationContext,
        archives: &mut Archives,
        results: &[Arc<EvaluatedSolution>],
    ) -> Result<(Arc<dyn Algorithm>, Vec<Insertion>), SearchError> {
        let next = select_survivors(self, results, &context.space, context.iteration);
        Ok((Arc::new(next), context.add_results(archives, results)))
    }

    fn to_checkpoint(&self) -> AlgorithmCheckpoint {
        AlgorithmCheckpoint { active: self.population.clone(), retired: self.archive.clone(), ..Default::default() }
    }
}

/// Selects a parent by binary tournament, and mutates its creature or its terrain.
fn make_child(population: &[Arc<EvaluatedSolution>], context: &mut EmitterContext) -> Solution {
    let [first, second] = [(); 2].map(|()| context.random.draw_index(population.len()));
    let parent = &population[first.min(second)];
    if context.random.draw_bool(context.config.mutation.terrain_probability) {
        return Solution::from_parent(parent, parent.genome)
            .with_terrain(context.mutate_terrain(&parent.terrain, true));
    }
    Solution::from_parent(parent, mutate_creature(parent.genome, context.config.controller, &mut context.random))
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct NslcScore {
    /// The summed distance to the neighbours.
    novelty: f64,
    /// The number of neighbours with a lower score.
    local_competition: usize,
}

/// The next population, and the archive with a few of the children added.
fn select_survivors(state: &Nslc, children: &[Arc<EvaluatedSolution>], space: &MeasureSpace, iteration: u64) -> Nslc {
    let (settings, candidate_count) = (&space.config.nslc, state.population.len() + children.len());
    let all: Vec<_> = state.population.iter().chain(children).chain(&state.archive).collect();
    // Measures are clamped to the map, or novelty would reward ever steeper noise.
    let compute_point = |solution: &&Arc<EvaluatedSolution>| {
        space.compute_measures(solution).iter().map(|measure| measure.to_f64().min(1.0)).collect()
    };
    let points: Vec<PerAxis<f64>> = all.par_iter().map(compute_point).collect();
    let performances: Vec<_> = all.iter().map(|solution| solution.get_score(space.config)).collect();
    let compute_score = |(index, neighbours): (usize, Vec<(f64, usize)>)| NslcScore {
        novelty: neighbours.iter().map(|&(squared, _)| libm::sqrt(squared)).sum(),
        local_competition: neighbours.iter().filter(|&&(_, other)| performances[other] < performances[index]).count(),
    };
    let scores: Vec<_> =
        find_nearest(&points, candidate_count, settings.neighbours as usize).enumerate().map(compute_score).collect();
    let survivors =
        sort_non_dominated(&scores).into_iter().take(settings.population as usize).map(|index| all[index].clone());

    let mut random = Random::new([space.config.seed, iteration, 0], StreamId::Archiving);
    let archived = children.iter().filter(|_| random.draw_bool(settings.archive_probability));
    let mut archive: Vec<_> = state.archive.iter().chain(archived).cloned().collect();
    archive.drain(..archive.len().saturating_sub(settings.archive as usize));
    Nslc { population: survivors.collect(), archive }
}

/// For each of the first `query_count` points, the squared distances and indices of its `count` nearest neighbours.
fn find_nearest(
    points: &[PerAxis<f64>],
    query_count: usize,
    count: usize,
) -> impl IndexedParallelIterator<Item = Vec<(f64, usize)>> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a][0].total_cmp(&points[b][0]).then(points[a][1].total_cmp(&points[b][1])));
    let mut ranks = vec![0; points.len()];
    order.iter().enumerate().for_each(|(rank, &index)| ranks[index] = rank);

    (0..query_count).into_par_iter().map(move |index| {
        let (point, mut best) = (points[index], Vec::<(f64, usize)>::with_capacity(count + 1));
        // Scan alternately in both directions, each until the distance in x alone exceeds the worst neighbour's.
        let (mut lower, mut higher) = (order[..ranks[index]].iter().rev(), order[ranks[index] + 1..].iter());
        let mut visit = |other: Option<&usize>| {
            let Some(&other) = other else { return false };
            let squared: f64 = points[other].iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
            let (dx, worst) = (points[other][0] - point[0], best.get(count - 1).map_or(f64::MAX, |worst| worst.0));
            if squared < worst {
                best.insert(best.partition_point(|neighbour| neighbour.0 <= squared), (squared, other));
                best.truncate(count);
            }
            dx * dx < worst
        };
        let mut is_active = [true; 2];
        while is_active != [false; 2] {
            is_active = [is_active[0] && visit(lower.next()), is_active[1] && visit(higher.next())];
        }
        best
    })
}

/// The indices of `scores` by Pareto front, and within a front by descending novelty. Of equal scores, the later counts
/// as dominated, so duplicates do not fill a front.
fn sort_non_dominated(scores: &[NslcScore]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by_key(|&index| Reverse((scores[index].novelty.to_bits(), scores[index].local_competition)));
    // Novelty is descending, so a score joins the first front whose maximum `local_competition` it exceeds.
    let (mut front_maxima, mut fronts) = (Vec::new(), vec![0; scores.len()]);
    for &index in &order {
        fronts[index] = front_maxima.partition_point(|&max| max >= scores[index].local_competition);
        match front_maxima.get_mut(fronts[index]) {
            Some(max) => *max = scores[index].local_competition,
            None => front_maxima.push(scores[index].local_competition),
        }
    }
    order.sort_by_key(|&index| fronts[index]);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_neighbours_match_brute_force() {
        let mut random = Random::for_child(1, 1, 0);
        let points: Vec<PerAxis<f64>> =
            (0..400).map(|_| (0..3).map(|_| random.draw_index(30) as f64 / 32.0).collect()).collect();
        for (index, actual) in find_nearest(&points, 300, 7).collect::<Vec<_>>().into_iter().enumerate() {
            let squared = |other: usize| (0..3).map(|axis| (points[other][axis] - points[index][axis]).powi(2)).sum();
            let mut all: Vec<f64> = (0..400).filter(|&other| other != index).map(squared).collect();
            all.sort_by(f64::total_cmp);
            assert!(actual.iter().map(|&(_, other)| squared(other)).eq(all.into_iter().take(7)));
        }
    }

    #[test]
    fn non_dominated_sort_orders_by_front() {
        let scores = [(1.0, 1), (5.0, 0), (3.0, 4), (2.0, 3), (1.0, 9), (3.0, 4), (4.0, 0)];
        let scores = scores.map(|(novelty, local_competition)| NslcScore { novelty, local_competition });
        assert_eq!(sort_non_dominated(&scores), [1, 2, 4, 6, 5, 3, 0]);
    }
}
