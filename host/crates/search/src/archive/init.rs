//! The inputs of a run other than its settings.

use std::sync::Arc;

use ambler_kernel::{Genome, Real, Terrain};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::episode::Course;
use crate::preference::PreferenceModel;
use crate::solution::EvaluatedSolution;

/// The maximum number of initial solutions, which is also the maximum batch size.
pub const MAX_INITIAL_SOLUTIONS: usize = 100_000;

/// A solution for the first iteration.
#[derive(Clone, Debug)]
pub struct InitialSolution {
    /// The creature.
    pub genome: Genome,
    /// The terrain.
    pub terrain: Arc<Terrain>,
    /// The CPPN that generated the terrain, in postcard, or no bytes.
    pub cppn: Arc<[u8]>,
}

impl InitialSolution {
    /// A solution whose terrain has no CPPN.
    pub fn new(genome: Genome, terrain: Arc<Terrain>) -> Self {
        Self { genome, terrain, cppn: Arc::default() }
    }
}

impl From<&EvaluatedSolution> for InitialSolution {
    fn from(EvaluatedSolution { genome, terrain, .. }: &EvaluatedSolution) -> Self {
        Self { genome: *genome, terrain: terrain.phenotype().clone(), cppn: terrain.cppn_bytes().clone() }
    }
}

/// What a stored run records of one of its [`Extensions`](crate::Extensions). The code stays in the program.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the fields are the arguments of the methods of `Extensions`")]
pub enum ExtensionInfo {
    Measure { axis: u8, name: String, from: f64, to: f64 },
    Objective { name: String },
    Emitter { name: String, weight: f64 },
}

impl ExtensionInfo {
    pub(crate) fn name(&self) -> &str {
        let (Self::Measure { name, .. } | Self::Objective { name } | Self::Emitter { name, .. }) = self;
        name
    }
}

impl std::fmt::Display for ExtensionInfo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Measure { axis, name, from, to } => {
                write!(formatter, "the measure {name:?} from {from} to {to} on axis {axis}")
            }
            Self::Objective { name } => write!(formatter, "the objective {name:?}"),
            Self::Emitter { name, weight } => write!(formatter, "the emitter {name:?} with the weight {weight}"),
        }
    }
}

/// The inputs of a run other than its settings. They are stored with the run, and the digest covers them.
#[derive(Clone, Debug, Default)]
pub struct SearchInit {
    /// The model that predicts each solution's `liking`.
    pub preference: Option<PreferenceModel>,
    /// The first iteration. If this is empty, the first iteration is a batch of random solutions.
    pub initial_solutions: Vec<InitialSolution>,
    /// Fixed terrains, on all of which every creature is evaluated. If this is empty, the terrains evolve.
    pub terrains: Vec<Course>,
    /// The descriptions of the run's extensions. [`Search::start`](crate::Search::start) sets them.
    pub extensions: Vec<ExtensionInfo>,
}

impl SearchInit {
    /// The initial value of the history hash, which is 0 without initial solutions, fixed terrains and extensions.
    pub(super) fn compute_hash(&self) -> u128 {
        if self.initial_solutions.is_empty() && self.terrains.is_empty() && self.extensions.is_empty() {
            return 0;
        }
        let mut hash = Xxh3Default::new();
        hash.update(&postcard::to_vec(&self.extensions).expect("the descriptions are strings and numbers"));
        for InitialSolution { genome, terrain, cppn } in &self.initial_solutions {
            for part in [&genome.to_bytes()[..], terrain.heights().map(Real::to_le_bytes).as_flattened(), cppn] {
                hash.update(part);
            }
        }
        for Course { terrain, .. } in &self.terrains {
            hash.update(terrain.heights().map(Real::to_le_bytes).as_flattened());
        }
        hash.digest128()
    }
}
