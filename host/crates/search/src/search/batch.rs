//! The episodes of one iteration.

use std::sync::Arc;

use crate::archive::EncoderUpdate;
use crate::config::Config;
use crate::encoder::DescriptorEncoder;
use crate::episode::EpisodeSpec;
use crate::learn::Autoencoder;
use crate::solution::Solution;

/// The episodes of one iteration, from [`Search::ask`](super::Search::ask). Dropping it leaves the search unchanged.
#[derive(Debug)]
pub struct Batch {
    pub(super) specs: Vec<EpisodeSpec>,
    /// One for each episode. Those of one evaluation are consecutive, and differ only in their terrains.
    pub(super) solutions: Vec<Solution>,
    /// 1, or the number of fixed terrains.
    pub(super) episodes_per_evaluation: usize,
    pub(super) encoder: Option<DescriptorEncoder>,
    /// The training that precedes the first iteration of a learned map.
    pub(super) initial_update: Option<EncoderUpdate>,
    /// The settings and the history hash of the search that it belongs to.
    pub(super) search_key: (Config, u128),
}

impl Batch {
    /// The episodes to evaluate, by any means.
    pub fn specs(&self) -> &[EpisodeSpec] {
        &self.specs
    }

    /// For each episode, the CPPN that generates its terrain, in postcard, or no bytes if there is none.
    pub fn iter_cppns(&self) -> impl Iterator<Item = &Arc<[u8]>> {
        self.solutions.iter().map(|solution| solution.terrain.cppn_bytes())
    }

    /// The autoencoder of a learned map.
    pub fn autoencoder(&self) -> Option<&Autoencoder> {
        self.encoder.as_ref().map(|encoder| &encoder.autoencoder)
    }
}
