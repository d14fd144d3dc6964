//! The whole state of a search, and the digest that identifies it.

use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use crate::algorithm::{Algorithm, AlgorithmCheckpoint, restore_algorithm};
use crate::archive::{Archives, Insertion, Iteration, SearchInit};
use crate::config::Config;
use crate::solution::EvaluatedSolution;

/// With the settings and the extensions, this determines all later iterations. Cloning it copies no solution.
#[derive(Clone, Debug)]
pub struct SearchState {
    /// The map and the result archives.
    pub archives: Archives,
    pub(super) algorithm: Arc<dyn Algorithm>,
}

/// The stored contents of a search, from which [`SearchState::restore`] rebuilds it. The default is an empty search.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the fields are those of `Archives`")]
pub struct Snapshot {
    pub map: Vec<Insertion>,
    pub reference: Vec<Insertion>,
    pub found: Vec<Arc<EvaluatedSolution>>,
    pub solved: Vec<Arc<EvaluatedSolution>>,
    pub checkpoint: AlgorithmCheckpoint,
}

impl SearchState {
    /// The state that has the contents of `snapshot` after the iterations of `history`.
    pub fn restore(config: &Config, init: Arc<SearchInit>, snapshot: Snapshot, history: &[Iteration]) -> Self {
        let mut archives = Archives::new(config, init);
        for (grid, elites) in [(&mut archives.map, snapshot.map), (&mut archives.reference, snapshot.reference)] {
            elites.iter().for_each(|Insertion { cell, solution }| grid.add(*cell, solution, None));
        }
        for (list, solutions) in [(&mut archives.found, snapshot.found), (&mut archives.solved, snapshot.solved)] {
            solutions.into_iter().for_each(|solution| list.push(solution));
        }
        history.iter().for_each(|iteration| archives.record_iteration(iteration));
        Self { archives, algorithm: restore_algorithm(config.method, snapshot.checkpoint) }
    }

    /// The algorithm's own state.
    pub fn to_checkpoint(&self) -> AlgorithmCheckpoint {
        self.algorithm.to_checkpoint()
    }

    /// A hash of the state and of every iteration that led to it, as 32 hex digits.
    pub fn compute_digest(&self) -> String {
        let (mut hash, checkpoint) = (Xxh3Default::new(), self.to_checkpoint());
        self.archives.hash_into(&mut hash);
        if !checkpoint.active.is_empty() {
            hash.update(&(checkpoint.active.len() as u64).to_le_bytes());
            checkpoint.iter_solutions().for_each(|solution| solution.hash_into(&mut hash));
        }
        checkpoint.lineages.iter().for_each(|lineage| lineage.hash_into(&mut hash));
        for entry in &checkpoint.emitter_states {
            hash.update(&postcard::to_vec(&entry).expect("an entry is a string and bytes"));
        }
        format!("{:032x}", hash.digest128())
    }
}
