//! The messages between the coordinator and a worker. All ranks run the same build, so the protocol is unversioned.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use ambler_kernel::{Genome, Real, Terrain};
use ambler_search::episode::{CreatureJson, CreatureSpec, EpisodeSpec, Outcome, World};
use serde::{Deserialize, Serialize};

use crate::evaluator::EvaluationError::UnexpectedMessage;
use crate::evaluator::{Evaluator, Result};

/// A message from the coordinator.
#[derive(Deserialize, Serialize)]
pub enum CoordinatorMessage<T = ()> {
    /// Evaluate these episodes.
    Evaluate(BatchPartition),
    /// Exit.
    Shutdown,
    /// A message of a higher layer's protocol.
    Custom(T),
}

#[derive(Deserialize, Serialize)]
pub(super) enum WorkerMessage {
    Hello { identity: JobIdentity, capacity: Result<Capacity, String> },
    Evaluated { outcomes: Vec<Outcome>, seconds: f64 },
}

/// The values that must be equal on all ranks.
#[derive(Clone, Deserialize, Serialize)]
pub struct JobIdentity {
    /// The program's versions.
    pub build: String,
    /// The arguments that determine the work.
    pub arguments: String,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Capacity {
    pub thread_count: usize,
    /// The total over all threads.
    pub lane_count: usize,
}

#[derive(Deserialize, Serialize)]
enum CreatureMessage {
    Genome(Vec<u8>),
    /// In JSON.
    Modules(String),
}

impl CreatureMessage {
    fn from_spec(creature: &CreatureSpec) -> Self {
        match creature {
            CreatureSpec::Genome(genome) => Self::Genome(genome.to_bytes().to_vec()),
            CreatureSpec::Modules(_) => Self::Modules(creature.to_json_entry().1.to_string()),
        }
    }

    fn to_spec(&self) -> Option<CreatureSpec> {
        Some(match self {
            Self::Genome(bytes) => Genome::from_bytes(bytes)?.into(),
            Self::Modules(json) => serde_json::from_str::<CreatureJson>(json).ok()?.to_definition().ok()?.into(),
        })
    }
}

/// One rank's episodes. Most offspring keep their parent's terrain, so each distinct terrain is sent once.
#[derive(Default, Deserialize, Serialize)]
pub struct BatchPartition {
    terrains: Vec<Vec<Real>>,
    /// Each episode's creature, index into `terrains`, and world.
    episodes: Vec<(CreatureMessage, usize, World)>,
}

impl BatchPartition {
    pub(super) fn from_specs<'a>(specs: impl Iterator<Item = &'a EpisodeSpec>) -> Self {
        let (mut partition, mut terrain_indices) = (Self::default(), HashMap::new());
        for EpisodeSpec { creature, terrain, world } in specs {
            let terrain_index = *terrain_indices.entry(Arc::as_ptr(terrain)).or_insert_with(|| {
                partition.terrains.push(terrain.heights().to_vec());
                partition.terrains.len() - 1
            });
            partition.episodes.push((CreatureMessage::from_spec(creature), terrain_index, *world));
        }
        partition
    }

    fn to_specs(&self) -> Option<Vec<EpisodeSpec>> {
        let terrains = self.terrains.iter().map(|heights| Terrain::new(heights).ok().map(Arc::new));
        let terrains: Vec<_> = terrains.collect::<Option<_>>()?;
        let to_spec = |(creature, terrain_index, world): &(CreatureMessage, usize, World)| {
            Some(EpisodeSpec::new(creature.to_spec()?, terrains.get(*terrain_index)?.clone(), *world))
        };
        self.episodes.iter().map(to_spec).collect()
    }

    pub(super) fn evaluate(&self, evaluator: &mut dyn Evaluator) -> Result<WorkerMessage> {
        let start = Instant::now();
        let outcomes = evaluator.evaluate(&self.to_specs().ok_or(UnexpectedMessage(0))?)?;
        Ok(WorkerMessage::Evaluated { outcomes, seconds: start.elapsed().as_secs_f64() })
    }
}
