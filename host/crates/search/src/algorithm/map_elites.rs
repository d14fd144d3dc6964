//! MAP-Elites (Mouret and Clune, 2015), with re-evaluation, lineages and early stopping.
//!
//! A batch has three parts, in this order: the rounds of re-evaluation, the emitters' solutions, and the lineages' training.

use std::sync::Arc;

use rayon::prelude::*;

use super::early_stopping::EarlyStopping;
use super::lineage_training::{LineageTraining, start_lineages};
use super::reevaluation::{Reevaluation, RetrialStatus};
use super::{Algorithm, AlgorithmCheckpoint, IterationContext, Trial};
use crate::archive::{AddStatus, Archives, Cell, Insertion};
use crate::config::Config;
use crate::emitter::{EmitterResult, EmitterStates, Mixture};
use crate::error::SearchError;
use crate::lineage::ties::{could_add, needs_tie_rounds};
use crate::lineage::{Lineage, get_donors};
use crate::solution::EvaluatedSolution;

#[derive(Debug)]
pub struct MapElites {
    /// The solutions that wait for their next round of re-evaluation.
    pub candidates: Vec<Arc<EvaluatedSolution>>,
    /// From the best.
    pub lineages: Vec<Lineage>,
    pub emitter_states: EmitterStates,
}

impl MapElites {
    fn plan_batch<'a>(&'a self, config: &'a Config) -> (Reevaluation<'a>, LineageTraining<'a>) {
        let training = LineageTraining::new(config, &self.lineages);
        let map_episode_count = config.batch_size as usize - training.count_episodes();
        (Reevaluation::new(config, &self.candidates, map_episode_count), training)
    }

    /// Returns the emitters' states after they have been told about their new `solutions`.
    fn tell_emitters(
        &self,
        context: &IterationContext,
        archives: &Archives,
        solutions: &[Arc<EvaluatedSolution>],
        cells: &[Cell],
        early_stopping: &EarlyStopping,
    ) -> Result<EmitterStates, SearchError> {
        let (map, threshold) = (&archives.map, archives.get_threshold(context.config));
        let results = solutions.iter().zip(cells).map(|(solution, &cell)| EmitterResult {
            solution,
            status: match early_stopping.is_truncated(solution) {
                true => AddStatus::Rejected,
                false => map.get_add_status(cell, solution, threshold),
            },
            improvement: solution.objective - map.get(cell).map_or(0.0, |elite| elite.objective),
        });
        Mixture::new(context.config, context.added_emitters, &self.emitter_states)?.tell(context.config.seed, results)
    }
}

impl Algorithm for MapElites {
    fn ask(&self, context: &IterationContext, archives: &Archives) -> Result<Vec<Trial>, SearchError> {
        let (config, world) = (context.config, EarlyStopping::new(context.config, archives).world);
        let (reevaluation, training) = self.plan_batch(config);
        let mixture = Mixture::new(config, context.added_emitters, &self.emitter_states)?;
        let positions = (0..config.batch_size as usize - training.count_episodes()).into_par_iter();
        let mut trials: Vec<_> =
            context.with_emitter_contexts(archives, get_donors(&self.lineages, config), |create_context| {
                let propose_trial = |position| {
                    let mut context = create_context(position);
                    reevaluation.get_trial(position, context.id).unwrap_or_else(|| (mixture.ask(&mut context), world))
                };
                positions.map(propose_trial).collect()
            });
        trials.extend(training.propose_trials(context.iteration, archives));
        Ok(trials)
    }

    fn tell(
        &self,
        context: &IterationContext,
        archives: &mut Archives,
        results: &[Arc<EvaluatedSolution>],
    ) -> Result<(Arc<dyn Algorithm>, Vec<Insertion>), SearchError> {
        let (config, donors) = (context.config, get_donors(&self.lineages, context.config));
        let (reevaluation, training) = self.plan_batch(config);
        let (map_results, training_results) = results.split_at(results.len() - training.count_episodes());
        let (solutions, statuses) = reevaluation.assess_batch(map_results);
        let (cells, first_new) = (context.find_cells(archives, &solutions), reevaluation.count_candidates());
        let early_stopping = EarlyStopping::new(config, archives);
        let emitter_states = match context.iteration {
            1 => EmitterStates::new(),
            _ => {
                self.tell_emitters(context, archives, &solutions[first_new..], &cells[first_new..], &early_stopping)?
            }
        };
        let (solutions, statuses, cells): (Vec<_>, Vec<_>, Vec<_>) = (0..solutions.len())
            .filter(|&index| index < first_new || !early_stopping.is_truncated(&solutions[index]))
            .map(|index| (solutions[index].clone(), statuses[index], cells[index]))
            .collect();
        let insertions = archives.add_batch(&solutions, &cells, config, |archives, index| {
            match (statuses[index], &solutions[index]) {
                (RetrialStatus::Passed, solution) if needs_tie_rounds(solution, &config.retrials) => {
                    archives.would_improve(cells[index], solution, config)
                }
                (RetrialStatus::Passed, solution) => could_add(archives, cells[index], solution, donors, config),
                (RetrialStatus::Pending | RetrialStatus::Failed, _) => false,
            }
        });
        let candidates = reevaluation.select_candidates(archives, donors, &solutions, &statuses, &cells);
        let lineages = match context.iteration {
            1 => start_lineages(&solutions, config),
            _ => training.select_parents(training_results),
        };
        Ok((Arc::new(Self { candidates, lineages, emitter_states }), insertions))
    }

    fn to_checkpoint(&self) -> AlgorithmCheckpoint {
        let (active, lineages, emitter_states) =
            (self.candidates.clone(), self.lineages.clone(), self.emitter_states.clone());
        AlgorithmCheckpoint { active, retired: Vec::new(), lineages, emitter_states }
    }
}
