//! Breeding the next generation. No other module depends on the genome type.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::estimator::Estimator;
use super::neat::Network;
use super::population::{Genome, OffspringSlot, Population};
use super::structure::{Design, DesignDecoder};
use super::{Candidate, CreatureGenotype, Evaluate, creature, structure};
use crate::config::{BreedConfig, Encoding, Kind};
use crate::random::{Random, StreamId};

/// No more children are tried for a slot once one has this predicted probability of being liked.
const ACCEPTANCE_PROBABILITY: f64 = 0.8;

/// The factor on the fitness of a duplicate or a crowded candidate, so that one favourite cannot fill the population.
pub(super) const CROWDING_PENALTY: f64 = 0.5;

/// Where shapes are compared, a candidate needs more than this fraction of the best fitness to survive or reproduce.
const MIN_RELATIVE_FITNESS: f64 = 0.4;
/// And at most this fraction of the population survives, so that a small one still changes.
const MAX_ELITE_FRACTION: f64 = 0.625;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) enum DomainPopulation {
    /// Structures in the paper's encoding.
    Structures(Population<Network>),
    /// Also holds the founders to sample, until the first generation is bred.
    Creatures(Population<CreatureGenotype>, Vec<CreatureGenotype>),
    Designs(Population<Design>),
}

/// The inputs for breeding one generation.
pub(super) struct ReproductionContext<'a> {
    pub generation: u64,
    /// The previous generation. Empty for generation 0.
    pub parents: &'a [Arc<Candidate>],
    pub fitness: &'a [f64],
    pub estimator: Option<&'a Estimator>,
    /// Whether two children in three are new founders. A population that was bred for one preference may have no good
    /// candidates for another.
    pub needs_immigrants: bool,
    /// The index of the only parent of all children, if the judge has asked for variations of it.
    pub focus: Option<usize>,
    /// A child whose shape is nearer than this to another's counts as crowded. It is 0 if shapes are not compared.
    pub min_distance: f64,
}

type Offspring<T, E> = Result<(T, Vec<Arc<Candidate>>), E>;

impl DomainPopulation {
    pub fn new(kind: Kind, config: &BreedConfig, founders: Vec<CreatureGenotype>) -> Self {
        match kind {
            Kind::Structures if config.structure.encoding == Encoding::Shape => Self::Designs(Population::empty()),
            Kind::Structures => Self::Structures(Population::empty()),
            Kind::Creatures => Self::Creatures(Population::empty(), founders),
        }
    }

    pub fn species_count(&self) -> usize {
        match self {
            Self::Structures(population) => population.species_count(),
            Self::Creatures(population, _) => population.species_count(),
            Self::Designs(population) => population.species_count(),
        }
    }

    pub fn breed<E>(
        &self,
        context: &ReproductionContext,
        config: &BreedConfig,
        simd: ambler_kernel::Simd,
        evaluate: &mut Evaluate<E>,
    ) -> Offspring<Self, E> {
        match self {
            Self::Structures(population) => {
                let create_founder = |random: &mut Random| Network::generate(3, 2, &config.neat, random);
                let express = |networks: &[Network]| {
                    Ok(networks.par_iter().map(|network| structure::express(&network.to_cppn(), config)).collect())
                };
                context
                    .breed(population, config, simd, create_founder, express)
                    .map(|(next, candidates)| (Self::Structures(next), candidates))
            }
            Self::Creatures(population, founders) => {
                let create_founder = |random: &mut Random| match founders.len() {
                    0 => CreatureGenotype::generate(config, random),
                    count => founders[random.draw_index(count)].clone(),
                };
                let express = |genotypes: &[CreatureGenotype]| creature::express(genotypes, config, evaluate);
                context
                    .breed(population, config, simd, create_founder, express)
                    .map(|(next, candidates)| (Self::Creatures(next, Vec::new()), candidates))
            }
            Self::Designs(population) => {
                let decoder = DesignDecoder::new(config);
                let express =
                    |designs: &[Design]| Ok(designs.par_iter().map(|design| decoder.express(design)).collect());
                context
                    .breed(population, config, simd, |random| Design::generate(config, random), express)
                    .map(|(next, candidates)| (Self::Designs(next), candidates))
            }
        }
    }
}

impl ReproductionContext<'_> {
    /// Applies the focus. Where shapes are compared, a species is large and may have few good members, so only those
    /// survive or reproduce.
    fn restrict_slots(&self, slots: Vec<OffspringSlot>) -> Vec<OffspringSlot> {
        let is_unrestricted = self.min_distance == 0.0;
        let min_fitness = MIN_RELATIVE_FITNESS * self.fitness.iter().copied().fold(0.0, f64::max);
        let is_fit = |index: &usize| is_unrestricted || self.fitness[*index] > min_fitness;
        let mut elite_quota =
            0..if is_unrestricted { slots.len() } else { (MAX_ELITE_FRACTION * slots.len() as f64) as usize };
        let restrict = |slot| {
            OffspringSlot::Child(match (slot, self.focus) {
                (OffspringSlot::Elite(elite), _) if is_fit(&elite) && elite_quota.next().is_some() => {
                    return OffspringSlot::Elite(elite);
                }
                (_, Some(focus)) => vec![focus],
                (OffspringSlot::Child(parents), _) => parents.into_iter().filter(is_fit).collect(),
                (OffspringSlot::Elite(_), _) => (0..self.fitness.len()).filter(is_fit).collect(),
            })
        };
        slots.into_iter().map(restrict).collect()
    }

    /// Tries up to `schedule.tries` children per slot, until one is viable, distinct and accepted by the estimator.
    fn breed<G: Genome, E>(
        &self,
        population: &Population<G>,
        config: &BreedConfig,
        simd: ambler_kernel::Simd,
        create_founder: impl Fn(&mut Random) -> G + Sync,
        mut express: impl FnMut(&[G]) -> Result<Vec<Candidate>, E>,
    ) -> Offspring<Population<G>, E> {
        let (mut next, size, mut random) =
            (population.clone(), config.population, Random::new([config.seed, self.generation, 0], StreamId::Parents));
        let slots = if self.parents.is_empty() {
            vec![OffspringSlot::Child(Vec::new()); size as usize]
        } else {
            self.restrict_slots(next.allocate_slots(self.fitness, config, &mut random))
        };
        let is_screened: Vec<_> = slots.iter().map(|_| !random.draw_bool(config.schedule.unscreened)).collect();
        let copy_elite = |slot: &OffspringSlot| match *slot {
            OffspringSlot::Elite(elite) => {
                Some((f64::INFINITY, population.genomes[elite].clone(), self.parents[elite].clone()))
            }
            OffspringSlot::Child(_) => None,
        };
        // Each slot's best child so far, with its score: below 1 if it is not viable, 1 for a duplicate, and otherwise
        // 2 plus its predicted probability.
        let mut best: Vec<_> = slots.iter().map(copy_elite).collect();
        let mut material_hashes: BTreeSet<_> =
            best.iter().flatten().map(|(.., candidate)| candidate.material_hash).collect();

        for attempt in 0..config.schedule.tries {
            let pending: Vec<_> = (0..slots.len())
                .filter(|&slot| best[slot].as_ref().is_none_or(|(score, ..)| *score < 2.0 + ACCEPTANCE_PROBABILITY))
                .collect();
            let create_child = |&slot: &usize| {
                let position = attempt * size + slot as u64;
                let (innovation_id, mut random) = (
                    self.generation * config.schedule.tries * size + position,
                    Random::for_child(config.seed, self.generation, position),
                );
                match &slots[slot] {
                    OffspringSlot::Child(parents)
                        if !parents.is_empty()
                            && (!self.needs_immigrants || self.focus.is_some() || slot.is_multiple_of(3)) =>
                    {
                        population.create_child(parents, innovation_id, config, &mut random)
                    }
                    _ => create_founder(&mut random),
                }
            };
            let genomes: Vec<_> = pending.par_iter().map(create_child).collect();
            let candidates = express(&genomes)?;
            let probabilities = self
                .estimator
                .filter(|_| config.schedule.tries > 1)
                .map(|estimator| estimator.predict_probabilities(&candidates.iter().collect::<Vec<_>>(), simd));
            for (index, (genome, candidate)) in genomes.into_iter().zip(candidates).enumerate() {
                let (slot, probability) =
                    (pending[index], probabilities.as_ref().and_then(|probabilities| probabilities[index]));
                let is_crowded = || {
                    let others =
                        best.iter().enumerate().filter(|&(other, _)| other != slot).flat_map(|(_, other)| other);
                    let shapes = others.map(|(.., other)| other.get_shape(config));
                    self.min_distance > 0.0 && candidate.get_shape(config).is_near_any(shapes, self.min_distance)
                };
                let score = match candidate.is_viable() {
                    false => candidate.viability,
                    true if material_hashes.contains(&candidate.material_hash) => 1.0,
                    true => {
                        let probability = probability.filter(|_| is_screened[slot]).unwrap_or(1.0);
                        2.0 + probability * if is_crowded() { CROWDING_PENALTY } else { 1.0 }
                    }
                };
                if best[slot].as_ref().is_none_or(|(best_score, ..)| score > *best_score) {
                    material_hashes.insert(candidate.material_hash);
                    best[slot] = Some((score, genome, Arc::new(candidate)));
                }
            }
        }
        let (genomes, candidates) =
            best.into_iter().flatten().map(|(_, genome, candidate)| (genome, candidate)).unzip();
        next.replace(genomes, config);
        Ok((next, candidates))
    }
}
