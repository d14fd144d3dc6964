//! The phenotype of a bred creature.

use ambler_kernel::{Genome, Real, Terrain};
use serde::{Deserialize, Serialize};

use crate::config::WorldSettings;
use crate::episode::{EpisodeSpec, to_case_json};

/// A creature, its terrain and the result of their episode.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct CreaturePhenotype {
    pub(super) genome: Vec<u8>,
    pub(super) heights: Vec<Real>,
    /// The distance reached, from 0 to 220.
    pub fitness: Real,
    /// How many modules the creature has.
    pub modules: u8,
}

impl CreaturePhenotype {
    /// The episode that replays this phenotype.
    pub fn to_spec(&self, world: &WorldSettings) -> EpisodeSpec {
        let genome = Genome::from_bytes(&self.genome).unwrap_or(Genome::from_bits([0; _]));
        EpisodeSpec::new(genome, Terrain::new(&self.heights).unwrap_or(Terrain::FLAT), world.to_world())
    }

    pub(super) fn to_json(&self, world: &WorldSettings) -> serde_json::Map<String, serde_json::Value> {
        to_case_json(&self.to_spec(world), world, self.fitness, self.modules)
    }
}
