//! Interactive evolution with FEFFuL, after Brandizzi, Fanti, Gallotta and Napoli (SYSTEM 2021). A person labels pages
//! of candidates, and an estimator trained on those labels scores the generations in between.
//!
//! [`Breeding`] is the loop for all domains, and does no I/O. It depends only on [`Candidate`], not on the genome type.

mod candidate;
mod creature;
mod creature_phenotype;
mod estimator;
mod fefful;
mod neat;
mod page;
mod population;
mod reproduction;
mod schedule;
mod selection;
pub mod structure;

pub use candidate::{Artifact, Candidate};
pub use creature::{CreatureGenotype, Evaluate};
pub use creature_phenotype::CreaturePhenotype;
pub use estimator::ValidationMetrics;
pub use fefful::{Breeding, Generation, Judge};
pub use selection::Selection;

/// The version of breeding. It increases whenever the same settings, picks and physics would give other results.
pub const BREEDING_VERSION: u32 = 1;
