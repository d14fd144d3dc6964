//! The search algorithms: MAP-Elites and two baselines, behind one trait.

mod context;
mod early_stopping;
mod initialization;
mod interface;
mod lineage_training;
mod map_elites;
mod nslc;
mod poet;
mod reevaluation;

use std::sync::Arc;

pub(crate) use context::IterationContext;
pub(crate) use initialization::propose_initial_solutions;
pub use interface::AlgorithmCheckpoint;
pub(crate) use interface::{Algorithm, Trial};

use crate::config::Method;

/// The algorithm that `method` names. An empty `checkpoint` gives its state before the first iteration.
pub(crate) fn restore_algorithm(method: Method, checkpoint: AlgorithmCheckpoint) -> Arc<dyn Algorithm> {
    let AlgorithmCheckpoint { active, retired, lineages, emitter_states } = checkpoint;
    match method {
        Method::MapElites => Arc::new(map_elites::MapElites { candidates: active, lineages, emitter_states }),
        Method::Poet => Arc::new(poet::Poet { niches: active }),
        Method::Nslc => Arc::new(nslc::Nslc { population: active, archive: retired }),
    }
}
