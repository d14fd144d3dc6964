//! Lineages, and the best few of them, the *donors*, which supply MAP-Elites with creatures.

pub mod frontier;
pub mod ties;

use std::sync::Arc;

use ambler_kernel::Genome;
use xxhash_rust::xxh3::Xxh3Default;

use crate::config::Config;
use crate::random::Random;
use crate::solution::EvaluatedSolution;

/// The probability that a donor is drawn from all of them, and not only from those that still train.
const ANY_DONOR_PROBABILITY: f64 = 0.3;

/// A population that descends from one founder.
#[derive(Clone, Debug)]
pub struct Lineage {
    /// A solution of the first iteration.
    pub founder: Arc<EvaluatedSolution>,
    /// The parents of its next generation, from the best. There is at least one.
    pub parents: Arc<[Genome]>,
    /// The generations so far.
    pub generation_count: u64,
    /// An exponential moving average of its parents' objective in training.
    pub score: f64,
    /// Whether it still gets generations.
    pub is_training: bool,
}

impl Lineage {
    /// The better of two random parents.
    pub(crate) fn select_parent(&self, random: &mut Random) -> Genome {
        self.parents[random.draw_index(self.parents.len()).min(random.draw_index(self.parents.len()))]
    }

    pub(crate) fn hash_into(&self, hash: &mut Xxh3Default) {
        self.founder.hash_into(hash);
        let numbers = [self.generation_count, self.score.to_bits(), self.is_training.into(), self.parents.len() as u64];
        hash.update(numbers.map(u64::to_le_bytes).as_flattened());
        self.parents.iter().for_each(|parent| hash.update(&parent.to_bytes()));
    }
}

/// The first `lineages.donor_count` of `lineages`.
pub(crate) fn get_donors<'a>(lineages: &'a [Lineage], config: &Config) -> &'a [Lineage] {
    &lineages[..lineages.len().min(config.lineages.donor_count as usize)]
}

/// Usually a donor that is still training, as those are the best.
pub(crate) fn select_donor<'a>(donors: &'a [Lineage], random: &mut Random) -> Option<&'a Lineage> {
    let count = if random.draw_bool(ANY_DONOR_PROBABILITY) {
        donors.len()
    } else {
        donors.partition_point(|donor| donor.is_training)
    };
    donors.get(random.draw_index(count))
}
