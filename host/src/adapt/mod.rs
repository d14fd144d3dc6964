//! Finding a creature for a terrain that a run never saw, in few trials.
//!
//! Bayesian optimisation over the run's elites selects each trial. First every elite runs on fixed probe terrains,
//! which are independent of the new one. Creatures with similar probe scores are assumed to score similarly on any
//! terrain, so each trial also predicts the fitness of untried ones.

mod gaussian_process;
mod probes;

use std::collections::HashSet;
use std::sync::Arc;

use ambler_eval::Evaluator;
use ambler_kernel::Terrain;
use ambler_kernel::episode::World;
use ambler_search::config::{Config, EmitterWeights};
use ambler_search::episode::{Course, EpisodeSpec};
use ambler_search::{Cell, EvaluatedSolution, GridArchive, InitialSolution};
use ambler_store::input::InitialPopulation;
use ambler_store::run::StoredRun;
use gaussian_process::GaussianProcess;

use crate::run::RunBuilder;
use crate::{Error, Result};

/// A map with more distinct creatures is subsampled at even intervals.
const MAX_CANDIDATES: usize = 5000;

/// An elite's result on the new terrain.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The elite's cell in its run's map.
    pub cell: Cell,
    /// The elite, with its own terrain.
    pub elite: Arc<EvaluatedSolution>,
    /// Its fitness on the new terrain.
    pub fitness: f64,
}

/// The state of one adaptation: the candidate elites, the model of their fitness, and the trials so far.
pub struct Adaptation {
    candidates: Vec<(Cell, Arc<EvaluatedSolution>)>,
    probe_count: usize,
    model: GaussianProcess,
    trials: Vec<Trial>,
}

/// Tries up to `trial_count` elites of `run` on `terrain`, and at least one.
pub fn adapt(
    run: &StoredRun,
    terrain: &Arc<Terrain>,
    trial_count: usize,
    evaluator: &mut dyn Evaluator,
) -> Result<Adaptation> {
    let world = run.config.world.to_world();
    let mut adaptation = Adaptation::prepare(&run.archives().map, world, evaluator)?;
    let mut run_trial = |elite: &EvaluatedSolution| {
        Ok(evaluator.evaluate(&[EpisodeSpec::new(elite.genome, terrain.clone(), world)])?[0].fitness.into())
    };
    while adaptation.trials.len() < trial_count.max(1) && adaptation.try_next(&mut run_trial)?.is_some() {}
    Ok(adaptation)
}

impl Adaptation {
    /// Runs the distinct creatures of `map` on the probe terrains, which gives the model its covariances.
    pub fn prepare(map: &GridArchive, world: World, evaluator: &mut dyn Evaluator) -> Result<Self> {
        let mut genomes = HashSet::new();
        let distinct: Vec<_> = map.elites().filter(|(_, elite)| genomes.insert(elite.genome)).collect();
        let count = Some(distinct.len().min(MAX_CANDIDATES)).filter(|&count| count > 0).ok_or(Error::NoElites)?;
        let select = |index: usize| distinct[(index as u64 * distinct.len() as u64 / count as u64) as usize];
        let candidates: Vec<_> = (0..count).map(select).map(|(cell, elite)| (cell, elite.clone())).collect();

        let to_specs = |probe: Arc<Terrain>| {
            candidates.iter().map(move |(_, elite)| EpisodeSpec::new(elite.genome, probe.clone(), world))
        };
        let specs: Vec<_> = probes::generate_probes().map(Arc::new).flat_map(to_specs).collect();
        let scores: Vec<_> = evaluator.evaluate(&specs)?.iter().map(|outcome| outcome.fitness.into()).collect();
        let model = GaussianProcess::new(&scores, count);
        Ok(Self { candidates, probe_count: scores.len() / count, model, trials: Vec::new() })
    }

    /// Selects the next elite, and gets its fitness from `run_trial`, which may use any source, such as a physical
    /// robot. Returns `None` when every candidate has been tried.
    pub fn try_next(&mut self, run_trial: impl FnOnce(&EvaluatedSolution) -> Result<f64>) -> Result<Option<&Trial>> {
        let Some(index) = self.model.argmax_ucb() else { return Ok(None) };
        let (cell, elite) = self.candidates[index].clone();
        let fitness = run_trial(&elite)?;
        self.model.observe(index, fitness);
        self.trials.push(Trial { cell, elite, fitness });
        Ok(self.trials.last())
    }

    /// The number of distinct creatures that can be tried.
    pub fn candidate_count(&self) -> usize {
        self.candidates.len()
    }

    /// The number of probe terrains that each candidate ran on.
    pub fn probe_count(&self) -> usize {
        self.probe_count
    }

    /// The trials so far, in order.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The first of the trials with the highest fitness.
    pub fn best(&self) -> Option<&Trial> {
        self.trials.iter().rev().max_by(|a, b| a.fitness.total_cmp(&b.fitness))
    }

    /// A run that evolves the tried creatures on `terrain` alone, in the world of `source`. Its first iteration repeats
    /// the trials, and its map is one of bodies and gaits.
    pub fn to_run_builder(&self, terrain: &Arc<Terrain>, source: &Config, iterations: u64) -> RunBuilder {
        let Config { seed, controller, .. } = *source;
        let mut base = Config { seed, iterations, world: source.world.clone(), controller, ..Config::default() };
        // The trials are good creatures already, so the episodes go to the map and not to training new lineages.
        base.emitters.weights = EmitterWeights::from_pairs(&[("creature", 0.6), ("transfer", 0.4)]);
        let retrials = &mut base.retrials;
        (retrials.rounds, retrials.tie_rounds, retrials.min_retained_fraction, base.lineages.count) = (1, 1, 0.92, 0);
        let terrains = vec![Course { name: "terrain".into(), terrain: terrain.clone() }];
        let solutions =
            self.trials.iter().map(|trial| InitialSolution::new(trial.elite.genome, terrain.clone())).collect();
        RunBuilder {
            initial_population: InitialPopulation { solutions, world: None },
            terrains,
            ..RunBuilder::new(base)
        }
    }
}
