//! A solution, which is a creature on a terrain, before and after its evaluation. The user docs call it a *pair*.

mod difficulty;
mod evaluated;
mod ground;
mod measure_value;
mod terrain_genotype;

use std::sync::Arc;

use ambler_kernel::Genome;
pub use difficulty::compute_difficulty;
pub use evaluated::{EpisodeRecord, EvaluatedSolution, Provenance, RetrialRecord};
pub use ground::MeasuredGround;
pub(crate) use ground::compute_ascent;
pub(crate) use measure_value::MAX_HEIGHT_BITS;
pub use measure_value::{MeasureValue, compute_static_measures};
pub use terrain_genotype::TerrainGenotype;

/// A solution that has not been evaluated yet.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The ID of the solution that its creature comes from.
    pub(crate) parent: Option<u64>,
    pub(crate) genome: Genome,
    pub(crate) terrain: Arc<TerrainGenotype>,
    pub(crate) provenance: Provenance,
}

impl Solution {
    pub(crate) fn new(parent: Option<u64>, genome: Genome, terrain: Arc<TerrainGenotype>) -> Self {
        Self { parent, genome, terrain, provenance: Provenance::default() }
    }

    /// An offspring of `parent` with a new `genome`, on the parent's terrain.
    pub fn from_parent(parent: &EvaluatedSolution, genome: Genome) -> Self {
        Self::new(Some(parent.id), genome, parent.terrain.clone())
    }

    /// Replaces the terrain by an elite's, or by one that the [`EmitterContext`](crate::EmitterContext) has created.
    pub fn with_terrain(self, terrain: Arc<TerrainGenotype>) -> Self {
        Self { terrain, ..self }
    }

    /// Moves the creature to the terrain of `source`, and records that as its second parent.
    pub fn with_terrain_of(mut self, source: &EvaluatedSolution) -> Self {
        self.provenance.terrain_parent = Some(source.id);
        self.with_terrain(source.terrain.clone())
    }
}
