//! The trait of all algorithms.

use std::sync::Arc;

use super::IterationContext;
use crate::archive::{Archives, Insertion};
use crate::emitter::EmitterStates;
use crate::episode::World;
use crate::error::SearchError;
use crate::lineage::Lineage;
use crate::solution::{EvaluatedSolution, Solution};

/// A solution, and the world to evaluate it in.
pub type Trial = (Solution, World);

/// A search algorithm in one state. It never evaluates anything itself.
pub trait Algorithm: std::fmt::Debug + Send + Sync {
    /// The `batch_size` trials of an iteration after the first.
    fn ask(&self, context: &IterationContext, archives: &Archives) -> Result<Vec<Trial>, SearchError>;

    /// Adds the `results` of an iteration's trials to the `archives`, and returns the next state and the solutions that
    /// entered the map. After an error the `archives` are unchanged.
    fn tell(
        &self,
        context: &IterationContext,
        archives: &mut Archives,
        results: &[Arc<EvaluatedSolution>],
    ) -> Result<(Arc<dyn Algorithm>, Vec<Insertion>), SearchError>;

    fn to_checkpoint(&self) -> AlgorithmCheckpoint;
}

/// The state of any algorithm, in the layout that is stored and hashed. Each leaves empty what it does not use.
#[derive(Clone, Debug, Default)]
pub struct AlgorithmCheckpoint {
    /// The candidates for re-evaluation of MAP-Elites, the niches of POET, or the population of NSLC.
    pub active: Vec<Arc<EvaluatedSolution>>,
    /// The novelty archive of NSLC.
    pub retired: Vec<Arc<EvaluatedSolution>>,
    /// The lineages of MAP-Elites, from the best.
    pub lineages: Vec<Lineage>,
    /// The serialised state of each emitter that has one, by name.
    pub emitter_states: EmitterStates,
}

impl AlgorithmCheckpoint {
    /// The active solutions, and then the retired ones.
    pub fn iter_solutions(&self) -> impl Iterator<Item = &Arc<EvaluatedSolution>> {
        self.active.iter().chain(&self.retired)
    }
}
