//! The entries of the archives.

use std::sync::Arc;

use ambler_kernel::episode::{Behaviour, End, World};
use ambler_kernel::{Genome, Real};
use xxhash_rust::xxh3::Xxh3Default;

use super::{MeasureValue, MeasuredGround, TerrainGenotype};
use crate::config::{Config, MAX_DIMENSIONS};
use crate::episode::EpisodeSpec;

/// A solution's results in its rounds of re-evaluation so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RetrialRecord {
    /// The number of rounds.
    pub round_count: u64,
    /// The mean fraction of its fitness that it retained in their perturbed episodes.
    pub retained: f64,
}

/// How a solution was created.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The name of its emitter. The first iteration and the baselines have none.
    pub emitter: Option<Arc<str>>,
    /// The ID of the solution that its terrain comes from, if that is not its parent.
    pub terrain_parent: Option<u64>,
}

/// What a run records about a solution for its users. No later iteration depends on it, and the digest does not cover it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EpisodeRecord {
    /// Why its episode ended.
    pub end: End,
    /// How the creature moved.
    pub behaviour: Behaviour,
    /// How it was created.
    pub provenance: Provenance,
}

/// A creature and a terrain, with the results of their episode.
#[derive(Clone, Debug)]
pub struct EvaluatedSolution {
    /// The sequence number of its evaluation in the run, from 1.
    pub id: u64,
    /// The ID of the solution that its creature comes from, or of the founder of the [`Lineage`](crate::Lineage) that
    /// trained it. Solutions of the first iteration have none.
    pub parent: Option<u64>,
    /// The ID of its first ancestor, which is its own ID if it has no parent. Format 1 of a run does not store it, so
    /// there it is `None` where an ancestor's row is missing.
    pub founder: Option<u64>,
    /// The iteration that evaluated it, from 1.
    pub iteration: u64,
    /// The creature.
    pub genome: Genome,
    /// The terrain. Of several fixed terrains, it is the one with the worst result.
    pub terrain: Arc<TerrainGenotype>,
    /// The part of the terrain that the run measures.
    pub ground: MeasuredGround,
    /// The root's final position, from 0 to 220.
    pub fitness: Real,
    /// The length of its episode.
    pub steps: u32,
    /// The number of the creature's modules.
    pub modules: u8,
    /// In a run with a preference model, the predicted probability that it is liked.
    pub liking: Option<Real>,
    /// Its value along each dimension whose measure cannot be recomputed from the other fields.
    pub recorded_measures: [Option<MeasureValue>; MAX_DIMENSIONS],
    /// The value that it competes by. Greater is better.
    pub objective: f64,
    /// Whether `objective` is stored and hashed. Otherwise it is the fitness after [`apply_preference`](crate::apply_preference).
    pub is_objective_recorded: bool,
    /// Its results in re-evaluation of several rounds, if it has had any.
    pub retrials: Option<RetrialRecord>,
    /// `None` for a solution that was stored in format 1 or 2.
    pub record: Option<EpisodeRecord>,
}

impl EvaluatedSolution {
    /// The value that metrics and charts show: the objective if `config` [reports it](Config::reports_objective), and
    /// otherwise the fitness.
    pub fn get_score(&self, config: &Config) -> f64 {
        if config.reports_objective() { self.objective } else { self.fitness.into() }
    }

    /// Orders solutions from the best [score](Self::get_score), and among equal scores from the fewest steps.
    pub fn compare_rank(&self, other: &Self, config: &Config) -> std::cmp::Ordering {
        other.get_score(config).total_cmp(&self.get_score(config)).then(self.steps.cmp(&other.steps))
    }

    /// The episode that evaluates it again in `world`.
    pub fn to_spec(&self, world: World) -> EpisodeSpec {
        EpisodeSpec::new(self.genome, self.terrain.phenotype().clone(), world)
    }

    pub(crate) fn hash_into(&self, hash: &mut Xxh3Default) {
        let (parent, fitness) = (self.parent.unwrap_or(0), self.fitness.to_bits() as u64);
        let numbers = [self.id, parent, self.iteration, fitness, self.steps.into(), self.modules.into()];
        hash.update(numbers.map(u64::to_le_bytes).as_flattened());
        self.liking.inspect(|liking| hash.update(&liking.to_le_bytes()));
        for MeasureValue { numerator, denominator } in self.recorded_measures.into_iter().flatten() {
            hash.update([numerator, denominator].map(u64::to_le_bytes).as_flattened());
        }
        if self.is_objective_recorded {
            hash.update(&self.objective.to_le_bytes());
        }
        if let Some(RetrialRecord { round_count, retained }) = self.retrials {
            hash.update([round_count, retained.to_bits()].map(u64::to_le_bytes).as_flattened());
        }
        hash.update(&self.genome.to_bytes());
        hash.update(&self.terrain.hash.to_le_bytes());
    }
}
