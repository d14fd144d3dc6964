//! The settings of the search algorithms.

use ambler_kernel::episode::World;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::section;

/// The search algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// MAP-Elites, whose emitters mutate the map's elites.
    MapElites,
    /// Co-evolution in the manner of Enhanced POET.
    Poet,
    /// Novelty search with local competition.
    Nslc,
}

/// The distribution of the first iteration's solutions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Initialization {
    /// Uniformly random genomes on nearly flat terrains, as in the paper.
    Random,
    /// Random bodies whose oscillators have high amplitudes and one frequency, on more varied terrains.
    Primed,
}

/// The controllers that a search evolves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ControllerKind {
    /// An oscillator plus a weighted sum of sensor inputs.
    Feedback,
    /// The paper's oscillator. The search neither initialises nor mutates weights.
    Sine,
}

/// The large mutation of a terrain's CPPN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TerrainMutation {
    /// Adds, removes and rescales links and subnetworks that draw waves, steps, bumps and gaps.
    Features,
    /// The paper's mutation, with up to 20 times its standard deviation.
    Perturbation,
}

/// How a creature's results on several fixed terrains combine into its objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Aggregate {
    /// The worst result.
    Min,
    /// The mean of the results.
    Mean,
}

/// The name of the objective that equals the fitness.
pub const FITNESS_OBJECTIVE: &str = "distance";

/// The name of a built-in [`Objective`](crate::Objective).
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct ObjectiveName(pub String);

/// The sampling weight of each built-in [`Emitter`](crate::Emitter), by name.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct EmitterWeights(pub IndexMap<String, f64>);

impl EmitterWeights {
    /// Gives the named emitters these `weights`, and all others 0.
    pub fn from_pairs(weights: &[(&str, f64)]) -> Self {
        let zeros = Self::default().0.into_keys().map(|name| (name, 0.0));
        Self(zeros.chain(weights.iter().map(|&(name, weight)| (name.to_owned(), weight))).collect())
    }
}

section! {
    /// How MAP-Elites creates solutions.
    pub struct EmitterSettings {
        /// Each solution comes from one emitter, which is sampled by these weights.
        #[serde(flatten)]
        weights: EmitterWeights = EmitterWeights::default();
        /// The number of random elites from which the creature emitter selects the best as its parent.
        tournament: u64 = 3, 1..=1000;
        /// The number of mutated terrains from which the terrain and lineage emitters select one that could win its cell.
        #[serde(rename = "terrain_drafts")]
        terrain_candidate_count: u64 = 4, 1..=100;
        /// A new solution is discarded once it falls behind a line that reaches this fraction of the elites' median fitness in the last step. 0 disables that. It applies only to the objective "distance" on the static map of crossed ground, with evolving terrains and no learned taste.
        min_pace: f64 = 0.85, 0.0..=1.0;
    }
}

section! {
    /// The lineages that MAP-Elites trains beside its map. Each is a population that descends from one founder.
    pub struct LineageSettings {
        /// The number of lineages, which start from the best solutions of the first iteration. 0 disables them.
        count: u64 = 64, 0..=10_000;
        /// The fraction of each batch that trains the lineages, on random terrains and on the steepest finished ones, in perturbed worlds.
        training_fraction: f64 = 0.65, 0.0..=0.9;
        /// The worse half of the lineages stops training after this many generations, and again at each doubling of that number.
        halving_generation: u64 = 24, 1..=10_000_000;
        /// Halving stops at this number of training lineages.
        min_training_count: u64 = 2, 1..=10_000;
        /// The number of best lineages that supply the lineage emitter. Only their creatures can take a cell in a tie.
        donor_count: u64 = 8, 1..=10_000;
    }
}

section! {
    /// Re-evaluation under perturbation, which keeps solutions that succeeded by chance out of the map.
    pub struct RetrialSettings {
        /// Perturbed episodes in each round of re-evaluation before a solution enters the map. Disabled if 0, or if the part of a batch that trains no lineage is under 2 * (count + 1).
        count: u64 = 4, 0..=100;
        /// The number of rounds that a solution must pass, one in each iteration.
        rounds: u64 = 3, 1..=100;
        /// The number of rounds that a solution must pass to replace an elite of equal fitness. If it exceeds `rounds`, such a solution also replaces an elite that retained less.
        tie_rounds: u64 = 8, 1..=100;
        /// The greatest relative change of gravity, friction and motor gain in a perturbed episode.
        #[serde(rename = "jolt")]
        perturbation_scale: f64 = 0.05, 0.0..=0.5;
        /// The greatest initial rotation of the creature in a perturbed episode, in radians. The start also moves up and sideways in proportion.
        tilt: f64 = 0.05, 0.0..=World::MAX_TILT.to_num();
        /// The greatest relative change of the terrain's length and height in a perturbed episode, which keeps a gait from depending on one wavelength.
        stretch: f64 = 0.05, 0.0..=0.5;
        /// The fraction of its fitness that a solution must retain on average, over the rounds so far.
        #[serde(rename = "least_kept")]
        min_retained_fraction: f64 = 0.85, 0.0..=1.0;
    }
}

section! {
    /// Co-evolution in the manner of Enhanced POET.
    pub struct PoetSettings {
        /// The maximum number of niches, each a terrain with its best creature; the oldest is removed first. It is capped at sqrt(batch_size / 2).
        niches: u64 = 15, 1..=200;
        /// The iterations between transfer phases, which evaluate every creature on every niche's terrain and on new ones.
        interval: u64 = 5, 1..=10_000_000;
        /// A niche's terrain reproduces once its creature's fitness is above this.
        reproduction_fitness: f64 = 150.0, 0.0..=220.0;
        /// The number of new terrains in a transfer phase, limited by `batch_size`.
        candidates: u64 = 18, 1..=1000;
        /// The number of new terrains that become niches, the most novel first.
        admitted: u64 = 2, 1..=200;
        /// A new terrain is rejected as too hard if no creature reaches this fitness on it.
        #[serde(rename = "least_fitness")]
        min_fitness: f64 = 50.0, 0.0..=220.0;
        /// A new terrain is rejected as too easy if a creature exceeds this fitness on it.
        #[serde(rename = "most_fitness")]
        max_fitness: f64 = 200.0, 0.0..=220.0;
    }
}

section! {
    /// Novelty search with local competition.
    pub struct NslcSettings {
        /// The number of solutions that survive each iteration.
        population: u64 = 500, 1..=100_000;
        /// The number of nearest neighbours in measure space that give a solution's novelty and local competition.
        neighbours: u64 = 15, 1..=1000;
        /// The probability that a new solution is added to the novelty archive.
        archive_probability: f64 = 0.005, 0.0..=1.0;
        /// The capacity of the novelty archive; the oldest solution is removed first.
        archive: u64 = 2000, 0..=100_000;
    }
}
