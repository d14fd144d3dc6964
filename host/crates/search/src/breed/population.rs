//! NEAT's speciation and offspring allocation, for any genome type.

use serde::{Deserialize, Serialize};

use crate::config::BreedConfig;
use crate::random::Random;

pub(super) trait Genome: Clone + Send + Sync {
    /// Crosses `self` with a `mate` that is no fitter, and mutates the result. `innovation_id` is unique within a run.
    fn create_child(&self, mate: &Self, innovation_id: u64, config: &BreedConfig, random: &mut Random) -> Self;

    /// The compatibility distance, which defines the species.
    fn distance(&self, other: &Self, config: &BreedConfig) -> f64;

    /// Lets speciation skip most distances when a low threshold gives many species. The default skips none.
    fn compute_signature(&self, _config: &BreedConfig) -> Signature {
        Signature::default()
    }
}

/// A summary of a genome that gives a lower bound on its distance from another.
#[derive(Clone, Copy, Default)]
pub(super) struct Signature {
    pub values: [f64; 4],
    /// The distance is at least the L1 distance of the `values` times the smaller `weight`.
    pub weight: f64,
}

impl Signature {
    pub fn bound_distance(&self, other: &Self) -> f64 {
        self.values.iter().zip(other.values).map(|(a, b)| (a - b).abs()).sum::<f64>() * self.weight.min(other.weight)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Species<G> {
    representative: G,
    members: Vec<u32>,
    /// The species' best fitness so far, and the generations since it improved.
    best_fitness: f64,
    stagnation: u64,
}

/// The source of one member of the next generation, as indices into the current generation.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum OffspringSlot {
    Elite(usize),
    /// A child of two of these parents, which are sorted by descending fitness.
    Child(Vec<usize>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Population<G> {
    pub genomes: Vec<G>,
    species: Vec<Species<G>>,
}

impl<G: Genome> Population<G> {
    pub fn empty() -> Self {
        Self { genomes: Vec::new(), species: Vec::new() }
    }

    pub fn species_count(&self) -> usize {
        self.species.len()
    }

    /// Replaces the genomes. Each joins the nearest species within the threshold, or starts a new species.
    pub fn replace(&mut self, genomes: Vec<G>, config: &BreedConfig) {
        self.species.iter_mut().for_each(|species| species.members.clear());
        let mut nearest_members: Vec<(f64, usize)> = vec![(f64::INFINITY, 0); self.species.len()];
        let mut signatures: Vec<_> =
            self.species.iter().map(|species| species.representative.compute_signature(config)).collect();
        for (index, genome) in genomes.iter().enumerate() {
            let signature = genome.compute_signature(config);
            let candidates = (0..signatures.len())
                .filter(|&index| signature.bound_distance(&signatures[index]) < config.species.threshold);
            let distances =
                candidates.map(|index| (index, self.species[index].representative.distance(genome, config)));
            let nearest = distances.min_by(|a, b| a.1.total_cmp(&b.1));
            match nearest.filter(|&(_, distance)| distance < config.species.threshold) {
                Some((species, distance)) => {
                    self.species[species].members.push(index as u32);
                    if distance < nearest_members[species].0 {
                        nearest_members[species] = (distance, index);
                    }
                }
                None => {
                    let (representative, members) = (genome.clone(), vec![index as u32]);
                    self.species.push(Species { representative, members, best_fitness: f64::MIN, stagnation: 0 });
                    nearest_members.push((0.0, index));
                    signatures.push(signature);
                }
            }
        }
        for (species, (_, index)) in self.species.iter_mut().zip(nearest_members) {
            species.representative = genomes[index].clone();
        }
        self.species.retain(|species| !species.members.is_empty());
        self.genomes = genomes;
    }

    /// Removes stagnant species, and allocates the next generation among the others. Fitness ties are broken at random.
    pub fn allocate_slots(&mut self, fitness: &[f64], config: &BreedConfig, random: &mut Random) -> Vec<OffspringSlot> {
        let (settings, fitness_of) = (&config.species, |member: &u32| fitness[*member as usize]);
        for species in &mut self.species {
            random.shuffle(&mut species.members);
            species.members.sort_by(|a, b| fitness_of(b).total_cmp(&fitness_of(a)));
            let best = fitness_of(&species.members[0]);
            species.stagnation = if best > species.best_fitness { 0 } else { species.stagnation + 1 };
            species.best_fitness = species.best_fitness.max(best);
        }
        let mean =
            |species: &Species<G>| species.members.iter().map(fitness_of).sum::<f64>() / species.members.len() as f64;
        let best = |species: &Species<G>| fitness_of(&species.members[0]);
        self.species.sort_by(|a, b| best(b).total_cmp(&best(a)).then(mean(b).total_cmp(&mean(a))));
        let mut ranks = 0..;
        self.species.retain(|species| ranks.next() == Some(0) || species.stagnation < settings.stagnation);

        // A species' quota is the mean of its fractions of the current population and of the summed mean fitness.
        let min_fitness = fitness.iter().copied().fold(f64::INFINITY, f64::min);
        let fitness_fractions = normalize(self.species.iter().map(|species| mean(species) - min_fitness + 1e-9));
        let size_fractions = normalize(self.species.iter().map(|species| species.members.len() as f64));
        let (mut slots, mut quota_sum) = (Vec::new(), 0.0);
        for ((species, by_fitness), by_size) in self.species.iter().zip(fitness_fractions).zip(size_fractions) {
            quota_sum += (by_fitness + by_size) / 2.0 * config.population as f64;
            let count =
                (libm::ceil(quota_sum - 1e-6) as usize).min(config.population as usize).saturating_sub(slots.len());
            let ranked = species.members.iter().map(|&member| member as usize);
            // Every species gets a child, or a population of small species would never change.
            let elites = (settings.elites as usize).min(count.saturating_sub(1)).min(ranked.len());
            let parents = (libm::ceil(settings.survival * ranked.len() as f64) as usize).max(2);
            slots.extend(ranked.clone().take(elites).map(OffspringSlot::Elite));
            slots.extend(std::iter::repeat_n(OffspringSlot::Child(ranked.take(parents).collect()), count - elites));
        }
        slots
    }

    pub fn create_child(&self, parents: &[usize], innovation_id: u64, config: &BreedConfig, random: &mut Random) -> G {
        let [first, second] = [(); 2].map(|()| random.draw_index(parents.len()));
        let [parent, mate] = [first.min(second), first.max(second)].map(|rank| &self.genomes[parents[rank]]);
        parent.create_child(mate, innovation_id, config, random)
    }
}

fn normalize(weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let sum: f64 = weights.clone().sum();
    weights.map(|weight| weight / sum).collect()
}
