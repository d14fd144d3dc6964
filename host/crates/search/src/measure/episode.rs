//! The input of measures and objectives.

use std::sync::OnceLock;

use ambler_kernel::episode::{Outcome, World};
use ambler_kernel::{Genome, Real};

use crate::config::Config;
use crate::encoder::DescriptorEncoder;
use crate::solution::{MeasureValue, MeasuredGround, TerrainGenotype};

/// An episode with its outcome.
pub struct EvaluatedEpisode<'a> {
    /// The creature.
    pub genome: &'a Genome,
    /// The terrain.
    pub terrain: &'a TerrainGenotype,
    /// The part of the terrain that the run measures.
    pub ground: &'a MeasuredGround,
    /// The world, which re-evaluation and the training of lineages perturb.
    pub world: World,
    /// The outcome.
    pub outcome: Outcome,
    /// In a run with a preference model, the predicted probability that the episode is liked.
    pub liking: Option<Real>,
    /// The run's settings.
    pub config: &'a Config,
    pub(crate) encoder: Option<&'a DescriptorEncoder>,
    /// Caches the projected latent code, which two measures share.
    pub(crate) latent: OnceLock<[MeasureValue; 2]>,
}
