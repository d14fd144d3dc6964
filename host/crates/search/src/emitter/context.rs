//! The inputs from which one solution is created.

use std::sync::Arc;

use ambler_kernel::Terrain;
use ambler_kernel::cppn::Cppn;

use crate::archive::{Archives, Cell};
use crate::config::{Config, TerrainMutation};
use crate::lineage::Lineage;
use crate::measure::MeasureSpace;
use crate::random::Random;
use crate::solution::{EvaluatedSolution, TerrainGenotype};
use crate::variation::cppn::{add_random_hill, mutate_cppn, mutate_cppn_large_step};
use crate::variation::cppn_features::mutate_features;

/// What an [`Emitter`](super::Emitter) creates one solution from.
pub struct EmitterContext<'a> {
    /// The run's settings.
    pub config: &'a Config,
    /// The archives as the last iteration left them. An emitter never sees an empty map.
    pub archives: &'a Archives,
    /// The map's measures.
    pub space: &'a MeasureSpace<'a>,
    /// A stream that depends only on the seed, the iteration and the solution's position in the batch.
    pub random: Random,
    pub(crate) elites: &'a [(Cell, &'a Arc<EvaluatedSolution>)],
    /// The lineages that supply creatures, which only MAP-Elites has.
    pub(crate) donors: &'a [Lineage],
    /// The ID that the solution will have.
    pub(crate) id: u64,
}

impl<'a> EmitterContext<'a> {
    /// Samples an elite of the map uniformly.
    pub fn sample_elite(&mut self) -> (Cell, &'a EvaluatedSolution) {
        let (cell, elite) = self.elites[self.random.draw_index(self.elites.len())];
        (cell, elite)
    }

    /// The terrain that `cppn` generates, for this solution.
    pub fn terrain_from_cppn(&self, cppn: &Cppn) -> Arc<TerrainGenotype> {
        Arc::new(TerrainGenotype::from_cppn(self.id, cppn))
    }

    /// A terrain that has no CPPN, for this solution.
    pub fn terrain_from_heights(&self, terrain: Terrain) -> Arc<TerrainGenotype> {
        Arc::new(TerrainGenotype::new(self.id, Arc::default(), terrain.into()))
    }

    /// Applies the paper's mutation to `terrain` or, if `is_large_step`, the one that `terrain_mutation` names.
    pub fn mutate_terrain(&mut self, terrain: &TerrainGenotype, is_large_step: bool) -> Arc<TerrainGenotype> {
        let Some(mut cppn) = terrain.decode_cppn() else {
            let heights = add_random_hill(terrain.phenotype(), &mut self.random);
            return self.terrain_from_heights(heights);
        };
        match self.config.terrain_mutation {
            _ if !is_large_step => mutate_cppn(&mut cppn, &self.config.cppn, &mut self.random),
            TerrainMutation::Features => mutate_features(&mut cppn, terrain.phenotype(), &mut self.random),
            TerrainMutation::Perturbation => mutate_cppn_large_step(&mut cppn, &self.config.cppn, &mut self.random),
        }
        self.terrain_from_cppn(&cppn)
    }
}
