//! The genotype of a bred creature, and its expression.

use ambler_kernel::cppn::Cppn;
use ambler_kernel::{Genome as KernelGenome, Terrain};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::candidate::compute_hash;
use super::population::Genome;
use super::{Artifact, Candidate, CreaturePhenotype};
use crate::config::BreedConfig;
use crate::episode::{EpisodeSpec, Outcome};
use crate::preference::compute_features;
use crate::random::Random;
use crate::solution::EvaluatedSolution;
use crate::variation::cppn::{generate_initial_cppn, mutate_cppn};
use crate::variation::genome::flip_bits;

/// A function that returns one outcome for each episode, in order.
pub type Evaluate<'a, E> = dyn FnMut(&[EpisodeSpec]) -> Result<Vec<Outcome>, E> + 'a;

/// A creature's genome, and the CPPN that generates its terrain.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CreatureGenotype {
    /// The genome's bytes. Feedback weights, which only a run's elite has, are inherited unchanged.
    bits: Vec<u8>,
    /// Serialised with postcard, which takes a tenth of the memory.
    cppn: Vec<u8>,
}

impl CreatureGenotype {
    fn new(bits: KernelGenome, cppn: &Cppn) -> Self {
        Self { bits: bits.to_bytes().to_vec(), cppn: postcard::to_vec(cppn).expect("serialising a CPPN cannot fail") }
    }

    /// Converts a solution of a search. Returns `None` if its terrain has no CPPN.
    pub fn from_solution(solution: &EvaluatedSolution) -> Option<Self> {
        Some(Self::new(solution.genome, &solution.terrain.decode_cppn()?))
    }

    pub(super) fn generate(config: &BreedConfig, random: &mut Random) -> Self {
        Self::new(
            KernelGenome::from_bits(random.draw_bytes()),
            &generate_initial_cppn(&config.mutation, &config.cppn, random),
        )
    }

    fn decode_genome(&self) -> KernelGenome {
        KernelGenome::from_bytes(&self.bits).expect("`bits` is a serialised genome")
    }

    fn decode_cppn(&self) -> Cppn {
        postcard::from_bytes(&self.cppn).expect("`cppn` is a serialised CPPN")
    }
}

impl Genome for CreatureGenotype {
    fn create_child(&self, mate: &Self, _birth: u64, config: &BreedConfig, random: &mut Random) -> Self {
        // Two-point crossover. Mates belong to one species, so their bits mostly have the same meaning.
        let (mut bits, mut cppn, [first, second]) =
            (self.decode_genome(), self.decode_cppn(), [(); 2].map(|()| random.draw_index(KernelGenome::BYTES + 1)));
        let segment = first.min(second)..first.max(second);
        bits.bits[segment.clone()].copy_from_slice(&mate.bits[segment]);
        if random.draw_bool(config.mutation.terrain_probability) {
            mutate_cppn(&mut cppn, &config.cppn, random);
        }
        Self::new(flip_bits(bits, config.mutation.bit_flip_probability, random), &cppn)
    }

    fn distance(&self, other: &Self, config: &BreedConfig) -> f64 {
        let hamming_distance: u32 =
            self.bits.iter().zip(&other.bits).take(KernelGenome::BYTES).map(|(a, b)| (a ^ b).count_ones()).sum();
        f64::from(hamming_distance) / config.creature.bits_per_unit_distance as f64
    }
}

pub(super) fn express<E>(
    genotypes: &[CreatureGenotype],
    config: &BreedConfig,
    evaluate: &mut Evaluate<E>,
) -> Result<Vec<Candidate>, E> {
    let to_spec = |genotype: &CreatureGenotype| {
        EpisodeSpec::new(genotype.decode_genome(), Terrain::from_cppn(&genotype.decode_cppn()), config.world.to_world())
    };
    let specs: Vec<_> = genotypes.par_iter().map(to_spec).collect();
    let candidate = |((genotype, spec), outcome): ((&CreatureGenotype, &EpisodeSpec), Outcome)| {
        let Outcome { fitness, modules, digest, .. } = outcome;
        let (genome, heights) = (genotype.decode_genome().to_bytes().to_vec(), spec.terrain.heights().into());
        let phenotype = CreaturePhenotype { genome, heights, fitness, modules };
        // Many bits are not expressed, so creatures count as identical if their final states have the same digest.
        let phenotype_hash = compute_hash(&digest);
        let min_distance = config.creature.min_distance;
        let viability = if fitness >= min_distance { 1.0 } else { f64::from(fitness) / min_distance };
        Candidate {
            artifact: Artifact::Creature(phenotype),
            phenotype_hash,
            canonical_hash: phenotype_hash,
            material_hash: phenotype_hash,
            viability,
            features: compute_features(spec, &outcome),
            voxels: Vec::new(),
            shape: Default::default(),
        }
    };
    Ok(genotypes.par_iter().zip(&specs).zip(evaluate(&specs)?).map(candidate).collect())
}
