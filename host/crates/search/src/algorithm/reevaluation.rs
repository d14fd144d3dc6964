//! Re-evaluation under perturbation, which keeps lucky episodes out of the map. The settings call it `[retrials]`.
//!
//! A search that selects the best episodes also selects gaits that a small difference would topple. So a child that
//! would enter the map becomes a *candidate*. In each following iteration it runs one *round*: an episode in the run's
//! own world and a few in perturbed worlds. It is dropped once it has retained too little of its score on average,
//! so most of the episodes go to robust candidates. They come first in the batch, and count like any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Trial;
use crate::archive::{Archives, Cell};
use crate::config::{CUSTOM, Config};
use crate::lineage::Lineage;
use crate::lineage::ties::{could_add, needs_tie_rounds};
use crate::random::{Random, StreamId};
use crate::solution::{EvaluatedSolution, RetrialRecord, Solution};
use crate::variation::perturbation::perturb_episode;

/// Where a solution stands after an iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RetrialStatus {
    /// It may enter the map, though a tie can take more rounds.
    Passed,
    /// It needs another round, or its first.
    Pending,
    Failed,
}

/// The rounds of one iteration.
pub(super) struct Reevaluation<'a> {
    config: &'a Config,
    candidates: &'a [Arc<EvaluatedSolution>],
    /// The episodes of one round. The first is in the run's own world, so that a candidate enters as a solution of this iteration.
    round_size: usize,
    /// The most candidates. Their rounds take at most half of the episodes that serve the map.
    capacity: usize,
}

impl<'a> Reevaluation<'a> {
    /// `episode_count` is the part of the batch that trains no lineage.
    pub fn new(config: &'a Config, pending: &'a [Arc<EvaluatedSolution>], episode_count: usize) -> Self {
        let round_size = 1 + config.retrials.count as usize;
        let capacity = if round_size > 1 { episode_count / 2 / round_size } else { 0 };
        let candidates = &pending[..pending.len().min(capacity)];
        Self { config, candidates, round_size, capacity }
    }

    pub fn count_candidates(&self) -> usize {
        self.candidates.len()
    }

    /// The trial at this `position` of the batch, if it belongs to a round. `id` is that of its evaluation.
    pub fn get_trial(&self, position: usize, id: u64) -> Option<Trial> {
        let EvaluatedSolution { parent, genome, terrain, record, .. } =
            &**self.candidates.get(position / self.round_size)?;
        let (terrain, world) = match position % self.round_size {
            0 => (terrain.clone(), self.config.world.to_world()),
            _ => perturb_episode(
                terrain,
                self.config,
                &mut Random::new([self.config.seed, id, 0], StreamId::Perturbation),
            ),
        };
        let provenance = record.as_ref().map_or_default(|record| record.provenance.clone());
        Some((Solution { parent: *parent, genome: *genome, terrain, provenance }, world))
    }

    /// The solutions that ran in the run's own world, each with its status. Founders need no retrial.
    pub fn assess_batch(&self, batch: &[Arc<EvaluatedSolution>]) -> (Vec<Arc<EvaluatedSolution>>, Vec<RetrialStatus>) {
        let (rounds, children) = batch.split_at(self.candidates.len() * self.round_size);
        let assessed = self.candidates.iter().zip(rounds.chunks(self.round_size));
        let assess_child = |child: &Arc<EvaluatedSolution>| {
            let is_exempt = self.capacity == 0 || child.iteration == 1;
            (child.clone(), if is_exempt { RetrialStatus::Passed } else { RetrialStatus::Pending })
        };
        assessed
            .map(|(candidate, round)| self.assess_round(candidate, round))
            .chain(children.iter().map(assess_child))
            .unzip()
    }

    fn assess_round(
        &self,
        candidate: &EvaluatedSolution,
        round: &[Arc<EvaluatedSolution>],
    ) -> (Arc<EvaluatedSolution>, RetrialStatus) {
        let (settings, earlier) = (&self.config.retrials, candidate.retrials.unwrap_or_default());
        // A custom objective has no known zero, so a fraction of it means nothing.
        let get_score = |solution: &EvaluatedSolution| match &*self.config.objective.0 {
            CUSTOM => solution.fitness.into(),
            _ => solution.get_score(self.config).max(0.0),
        };
        let (score, perturbed) = (get_score(&round[0]), &round[1..]);
        let retained_sum: f64 = perturbed.iter().map(|solution| get_score(solution).min(score)).sum();
        // The earlier rounds' surplus over `min_retained_fraction` counts toward this one.
        let required = settings.min_retained_fraction
            - (earlier.retained - settings.min_retained_fraction) * earlier.round_count as f64;
        let (episode_count, round_count) = (perturbed.len() as f64, earlier.round_count + 1);
        let status = match round_count {
            _ if retained_sum < required * score * episode_count => RetrialStatus::Failed,
            count if count < settings.rounds => RetrialStatus::Pending,
            _ => RetrialStatus::Passed,
        };
        let latest = if score > 0.0 { retained_sum / (score * episode_count) } else { 1.0 };
        let retained = earlier.retained + (latest - earlier.retained) / round_count as f64;
        let retrials =
            (settings.rounds.max(settings.tie_rounds) > 1).then_some(RetrialRecord { round_count, retained });
        (Arc::new(EvaluatedSolution { retrials, ..EvaluatedSolution::clone(&round[0]) }), status)
    }

    /// The next iteration's candidates: for each cell, the best pending solution that would win it. Those that have passed
    /// the most rounds come first, then those for empty cells, and then those that would gain the most.
    pub fn select_candidates(
        &self,
        archives: &Archives,
        donors: &[Lineage],
        solutions: &[Arc<EvaluatedSolution>],
        statuses: &[RetrialStatus],
        cells: &[Cell],
    ) -> Vec<Arc<EvaluatedSolution>> {
        let (map, mut best) = (&archives.map, BTreeMap::<Cell, &Arc<EvaluatedSolution>>::new());
        let count_rounds = |solution: &EvaluatedSolution| solution.retrials.map_or(0, |record| record.round_count);
        let rank = |solution: &EvaluatedSolution| (count_rounds(solution), solution.objective);
        for ((solution, &status), &cell) in solutions.iter().zip(statuses).zip(cells) {
            let is_best = best.get(&cell).is_none_or(|rival| rank(solution) > rank(rival));
            let is_pending = status == RetrialStatus::Pending
                || status == RetrialStatus::Passed && needs_tie_rounds(solution, &self.config.retrials);
            if is_pending && is_best && could_add(archives, cell, solution, donors, self.config) {
                best.insert(cell, solution);
            }
        }
        let prioritized = best.into_iter().map(|(cell, solution)| {
            let elite = map.get(cell);
            (
                (count_rounds(solution), elite.is_none()),
                solution.objective - elite.map_or(0.0, |elite| elite.objective),
                solution,
            )
        });
        let mut prioritized: Vec<_> = prioritized.collect();
        prioritized.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        prioritized.into_iter().take(self.capacity).map(|(.., solution)| solution.clone()).collect()
    }
}
