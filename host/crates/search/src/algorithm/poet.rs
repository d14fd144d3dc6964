//! Co-evolution in the manner of Enhanced POET (Wang et al., 2020).
//!
//! The population is a few *niches*, oldest first, each a terrain with its best creature. Most iterations only optimise
//! those creatures. A *transfer phase* evaluates every creature on every niche's terrain and on some new terrains. The
//! resulting fitness matrix determines the transfers, the minimal criterion and the novelty.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Algorithm, AlgorithmCheckpoint, IterationContext, Trial};
use crate::archive::{Archives, Insertion};
use crate::config::Config;
use crate::emitter::EmitterContext;
use crate::error::SearchError;
use crate::solution::{EvaluatedSolution, Solution};
use crate::variation::genome::mutate_creature;

/// A new terrain's novelty is its mean distance to this many of the nearest niches.
const NEIGHBOUR_COUNT: usize = 5;

#[derive(Debug)]
pub struct Poet {
    /// Each niche's terrain with its best creature, from the oldest.
    pub niches: Vec<Arc<EvaluatedSolution>>,
}

impl Algorithm for Poet {
    fn ask(&self, context: &IterationContext, archives: &Archives) -> Result<Vec<Trial>, SearchError> {
        let iteration = PoetIteration::new(context.config, &self.niches, context.iteration);
        Ok(context.to_trials(
            context.with_emitter_contexts(archives, &[], |create_context| iteration.propose_children(create_context)),
        ))
    }

    fn tell(
        &self,
        context: &IterationContext,
        archives: &mut Archives,
        results: &[Arc<EvaluatedSolution>],
    ) -> Result<(Arc<dyn Algorithm>, Vec<Insertion>), SearchError> {
        let niches = PoetIteration::new(context.config, &self.niches, context.iteration).select_niches(results);
        Ok((Arc::new(Self { niches }), context.add_results(archives, results)))
    }

    fn to_checkpoint(&self) -> AlgorithmCheckpoint {
        AlgorithmCheckpoint { active: self.niches.clone(), ..Default::default() }
    }
}

/// The layout of one iteration's batch.
struct PoetIteration<'a> {
    config: &'a Config,
    niches: &'a [Arc<EvaluatedSolution>],
    /// The terrains in the fitness matrix: the niches' and then the new ones. 0 outside a transfer phase.
    row_count: usize,
}

impl<'a> PoetIteration<'a> {
    fn new(config: &'a Config, niches: &'a [Arc<EvaluatedSolution>], iteration: u64) -> Self {
        let can_reproduce = niches.iter().any(|niche| niche.fitness > config.poet.reproduction_fitness);
        let new_count = if can_reproduce { config.poet.candidates as usize } else { 0 };
        let row_count = match iteration.is_multiple_of(config.poet.interval) && !niches.is_empty() {
            true => (niches.len() + new_count).min(config.batch_size as usize / niches.len()),
            false => 0,
        };
        Self { config, niches, row_count }
    }

    /// The fitness matrix's solutions in row-major order, and then mutants of the niches' creatures, round-robin.
    fn propose_children<'b>(&self, create_context: impl Fn(usize) -> EmitterContext<'b> + Sync) -> Vec<Solution> {
        let (niches, niche_count) = (self.niches, self.niches.len());
        let eligible_parents: Vec<_> =
            niches.iter().filter(|niche| niche.fitness > self.config.poet.reproduction_fitness).collect();
        let create_row = |row: usize| {
            let terrain = niches.get(row).map_or_else(
                || {
                    let mut context = create_context(row * niche_count);
                    let parent = eligible_parents[context.random.draw_index(eligible_parents.len())];
                    context.mutate_terrain(&parent.terrain, true)
                },
                |niche| niche.terrain.clone(),
            );
            niches.iter().map(move |agent| Solution::from_parent(agent, agent.genome).with_terrain(terrain.clone()))
        };
        let create_mutant = |position: usize| {
            let niche = &niches[position % niche_count];
            let genome = mutate_creature(niche.genome, self.config.controller, &mut create_context(position).random);
            Solution::from_parent(niche, genome)
        };
        let mut children: Vec<_> = (0..self.row_count).into_par_iter().flat_map_iter(create_row).collect();
        children.par_extend((children.len()..self.config.batch_size as usize).into_par_iter().map(create_mutant));
        children
    }

    /// Returns the next iteration's niches, given the evaluated batch.
    fn select_niches(&self, solutions: &[Arc<EvaluatedSolution>]) -> Vec<Arc<EvaluatedSolution>> {
        // The fitness matrix must fit in a batch, with as many new terrains as old ones.
        let max_niches = self.config.poet.niches.min((self.config.batch_size / 2).isqrt()).max(1) as usize;
        if self.niches.is_empty() {
            let mut niches = solutions.to_vec();
            niches.sort_by(|a, b| b.get_score(self.config).total_cmp(&a.get_score(self.config)));
            niches.truncate(max_niches);
            return niches;
        }
        let select_fitter = |best: &Arc<EvaluatedSolution>, solution: &Arc<EvaluatedSolution>| {
            if solution.get_score(self.config) > best.get_score(self.config) { solution } else { best }.clone()
        };
        let mut niches = self.niches.to_vec();
        for solution in solutions {
            if let Some(niche) = niches.iter_mut().find(|niche| niche.terrain.id() == solution.terrain.id()) {
                *niche = select_fitter(niche, solution);
            }
        }

        let matrix: Vec<_> = solutions.chunks(self.niches.len()).take(self.row_count).collect();
        let (old_rows, new_rows) = matrix.split_at(self.niches.len().min(self.row_count));
        let niche_ranks: Vec<_> = old_rows.iter().map(|row| self.compute_ranks(row)).collect();
        let scored = new_rows.iter().filter_map(|row| {
            let best = row.iter().fold(row[0].clone(), |best, solution| select_fitter(&best, solution));
            let meets_criterion = self.get_fitness_range().contains(&f64::from(best.fitness));
            meets_criterion.then(|| (compute_novelty(&self.compute_ranks(row), &niche_ranks), best))
        });
        let mut candidates: Vec<_> = scored.collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        niches.extend(candidates.into_iter().take(self.config.poet.admitted as usize).map(|(_, best)| best));
        niches.drain(..niches.len().saturating_sub(max_niches));
        niches
    }

    fn get_fitness_range(&self) -> std::ops::RangeInclusive<f64> {
        self.config.poet.min_fitness..=self.config.poet.max_fitness
    }

    /// PATA-EC: the creatures' ranks on one terrain, from −0.5 to 0.5, with fitness clipped to the minimal criterion.
    fn compute_ranks(&self, row: &[Arc<EvaluatedSolution>]) -> Vec<f64> {
        let (min, max) = self.get_fitness_range().into_inner();
        let scores: Vec<f64> = row.iter().map(|solution| f64::from(solution.fitness).clamp(min, max)).collect();
        let rank = |score: &f64| scores.iter().map(|other| f64::from(score.total_cmp(other) as i8)).sum::<f64>();
        scores.iter().map(|score| rank(score) / (2 * (scores.len() - 1).max(1)) as f64).collect()
    }
}

fn compute_novelty(query: &[f64], niche_ranks: &[Vec<f64>]) -> f64 {
    let distance = |other: &Vec<f64>| libm::sqrt(query.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum());
    let mut distances: Vec<_> = niche_ranks.iter().map(distance).collect();
    distances.sort_by(f64::total_cmp);
    distances.truncate(NEIGHBOUR_COUNT);
    distances.iter().sum::<f64>() / distances.len().max(1) as f64
}
