//! Training the [`Lineage`]s, which evolve beside the map.
//!
//! The map alone exerts little selection pressure: most cells tie at the best fitness, and the first good body takes
//! them all. So each lineage is trained by a genetic algorithm that changes the terrain and perturbs the world in every
//! generation, which prevents overfitting. Successive halving gives more episodes to the better lineages. The best
//! few, the *donors*, supply the lineage emitter and share the tied cells.

use std::sync::Arc;

use ambler_kernel::Genome;

use super::Trial;
use crate::archive::Archives;
use crate::config::Config;
use crate::episode::World;
use crate::lineage::Lineage;
use crate::lineage::frontier::select_from_reference;
use crate::random::{Random, StreamId};
use crate::solution::{EvaluatedSolution, Solution, TerrainGenotype};
use crate::variation::cppn_features::{generate_cppn, scale_heights};
use crate::variation::genome::{cross_creatures, mutate_creature};
use crate::variation::perturbation::perturb_episode;

/// A generation has at least this many episodes, if the batch allows.
const MIN_GENERATION_EPISODES: usize = 48;
/// Every child of a generation runs on the same terrains, in the same worlds.
const EPISODES_PER_CHILD: usize = 2;
/// The best child of this many becomes a parent.
const CHILDREN_PER_PARENT: usize = 4;
/// The number of best parents that are evaluated again unchanged.
const UNCHANGED_PARENTS: usize = 2;
const CROSSOVER_PROBABILITY: f64 = 0.5;
/// The probability that a child of a crossover is mutated too.
const MUTATION_AFTER_CROSSOVER_PROBABILITY: f64 = 0.5;
/// The weight of the latest generation in a lineage's score.
const SCORE_SMOOTHING: f64 = 0.1;

/// For each of a generation's terrains, the probability that it comes from the frontier. The others are random, and
/// keep the creatures general.
const FRONTIER_PROBABILITIES: [f64; EPISODES_PER_CHILD] = [1.0, 0.5];
/// A terrain from the frontier is made up to this many times as high.
const MAX_FRONTIER_SCALE: f64 = 1.25;

/// The scale of the random terrains' features rises from the first value to the second over [`CURRICULUM_GENERATIONS`].
const TERRAIN_SCALES: [f64; 2] = [0.3, 0.8];
const CURRICULUM_GENERATIONS: u64 = 60;
/// A training episode has the run's steps divided by this, and a line that chases this many times as fast. Most
/// creatures then neither finish, which would be a tie, nor spend long stuck at an obstacle.
const STEP_DIVISOR: u32 = 2;
const CHASE_SPEED_FACTOR: i32 = 3;

fn make_child(lineage: &Lineage, index: usize, config: &Config, random: &mut Random) -> Genome {
    if let Some(&parent) = lineage.parents.get(index).filter(|_| index < UNCHANGED_PARENTS) {
        return parent;
    }
    let mut genome = lineage.select_parent(random);
    if lineage.parents.len() > 1 && random.draw_bool(CROSSOVER_PROBABILITY) {
        genome = cross_creatures(genome, &lineage.parents[random.draw_index(lineage.parents.len())], random);
        if !random.draw_bool(MUTATION_AFTER_CROSSOVER_PROBABILITY) {
            return genome;
        }
    }
    mutate_creature(genome, config.controller, random)
}

/// A lineage for each of the best solutions of the first iteration. There are none if a batch is too small to train them.
pub(super) fn start_lineages(founders: &[Arc<EvaluatedSolution>], config: &Config) -> Vec<Lineage> {
    let mut founders = founders.to_vec();
    founders.sort_by(|a, b| b.objective.total_cmp(&a.objective));
    founders.truncate(if count_training_episodes(config) > 0 { config.lineages.count as usize } else { 0 });
    let start = |founder: Arc<EvaluatedSolution>| Lineage {
        parents: [founder.genome].into(),
        founder,
        generation_count: 0,
        score: 0.0,
        is_training: true,
    };
    founders.into_iter().map(start).collect()
}

/// The episodes that each batch after the first may spend on training.
fn count_training_episodes(config: &Config) -> usize {
    let episode_count = (config.lineages.training_fraction * config.batch_size as f64) as usize;
    let has_room = episode_count > UNCHANGED_PARENTS * EPISODES_PER_CHILD;
    if config.lineages.count > 0 && has_room { episode_count } else { 0 }
}

/// The training of one iteration: a generation for each of the lineages that have had the fewest.
pub(super) struct LineageTraining<'a> {
    config: &'a Config,
    lineages: &'a [Lineage],
    /// The indices of those that train in this iteration.
    scheduled: Vec<usize>,
    /// In each of their generations.
    child_count: usize,
}

impl<'a> LineageTraining<'a> {
    pub fn new(config: &'a Config, lineages: &'a [Lineage]) -> Self {
        let episode_count = count_training_episodes(config);
        let mut scheduled: Vec<_> = (0..lineages.len()).filter(|&index| lineages[index].is_training).collect();
        scheduled.sort_by_key(|&index| lineages[index].generation_count);
        scheduled.truncate((episode_count / MIN_GENERATION_EPISODES).max(1));
        let child_count = episode_count.checked_div(scheduled.len() * EPISODES_PER_CHILD).unwrap_or(0);
        Self { config, lineages, scheduled, child_count }
    }

    /// The episodes that it takes, at the end of the batch.
    pub fn count_episodes(&self) -> usize {
        self.scheduled.len() * self.child_count * EPISODES_PER_CHILD
    }

    /// Its episodes, child by child.
    pub fn propose_trials(&self, iteration: u64, archives: &Archives) -> Vec<Trial> {
        let (config, mut episodes) = (self.config, Vec::with_capacity(self.count_episodes()));
        let first_position = config.batch_size as usize - self.count_episodes();
        for lineage in self.scheduled.iter().map(|&index| &self.lineages[index]) {
            let environments: [_; EPISODES_PER_CHILD] =
                std::array::from_fn(|index| self.generate_environment(lineage.generation_count, index, archives));
            for index in 0..self.child_count {
                let mut random = Random::for_child(config.seed, iteration, (first_position + episodes.len()) as u64);
                let (parent, genome) = (Some(lineage.founder.id), make_child(lineage, index, config, &mut random));
                episodes.extend(
                    environments.clone().map(|(terrain, world)| (Solution::new(parent, genome, terrain), world)),
                );
            }
        }
        episodes
    }

    /// All lineages get the same random draws in the same generation. Their terrains differ only if the frontier has moved.
    fn generate_environment(
        &self,
        generation: u64,
        index: usize,
        archives: &Archives,
    ) -> (Arc<TerrainGenotype>, World) {
        let random = &mut Random::new([self.config.seed, generation, index as u64], StreamId::TrainingEnvironment);
        let progress = generation.min(CURRICULUM_GENERATIONS) as f64 / CURRICULUM_GENERATIONS as f64;
        let scale = TERRAIN_SCALES[0] + (TERRAIN_SCALES[1] - TERRAIN_SCALES[0]) * progress;
        let frontier = random.draw_bool(FRONTIER_PROBABILITIES[index]).then(|| select_from_reference(archives, random));
        let cppn = match frontier.flatten().and_then(|solution| solution.terrain.decode_cppn()) {
            Some(mut cppn) => {
                scale_heights(&mut cppn, random.draw_uniform(1.0, MAX_FRONTIER_SCALE));
                cppn
            }
            None => generate_cppn(scale, random),
        };
        // No training terrain is stored, so none needs an ID.
        let (terrain, mut world) = perturb_episode(&TerrainGenotype::from_cppn(0, &cppn), self.config, random);
        world.steps = world.steps.div_ceil(STEP_DIVISOR);
        world.chase_speed *= CHASE_SPEED_FACTOR;
        (terrain, world)
    }

    /// The lineages after the proposed episodes have given `results`.
    pub fn select_parents(&self, results: &[Arc<EvaluatedSolution>]) -> Vec<Lineage> {
        let mut lineages = self.lineages.to_vec();
        let mut children = results.chunks(EPISODES_PER_CHILD).map(|episodes| {
            // Dividing first keeps the sum of extreme objectives finite.
            (
                episodes.iter().map(|solution| solution.objective / EPISODES_PER_CHILD as f64).sum::<f64>(),
                episodes[0].genome,
            )
        });
        for &index in &self.scheduled {
            let mut parents: Vec<_> = children.by_ref().take(self.child_count).collect();
            parents.sort_by(|a, b| b.0.total_cmp(&a.0));
            parents.truncate(self.child_count.div_ceil(CHILDREN_PER_PARENT));
            let gain: f64 =
                parents.iter().map(|(objective, _)| SCORE_SMOOTHING * objective / parents.len() as f64).sum();
            let lineage = &mut lineages[index];
            lineage.score = ((1.0 - SCORE_SMOOTHING) * lineage.score + gain).clamp(f64::MIN, f64::MAX) + 0.0;
            lineage.parents = parents.into_iter().map(|(_, genome)| genome).collect();
            lineage.generation_count += 1;
        }
        self.rank_and_halve(&mut lineages);
        lineages
    }

    /// Sorts the training lineages, which come first, by score. Stops the worse half if a halving is due.
    fn rank_and_halve(&self, lineages: &mut [Lineage]) {
        let (settings, total_count) = (&self.config.lineages, lineages.len());
        let training_count = lineages.partition_point(|lineage| lineage.is_training);
        let training = &mut lineages[..training_count];
        training.sort_by(|a, b| b.score.total_cmp(&a.score));
        let generation_count = training.iter().map(|lineage| lineage.generation_count).min().unwrap_or(0);
        let halving_count = (generation_count / settings.halving_generation).checked_ilog2().map_or(0, |log| log + 1);
        let remaining_count = total_count.unbounded_shr(halving_count).max(settings.min_training_count as usize);
        training.iter_mut().skip(remaining_count).for_each(|lineage| lineage.is_training = false);
    }
}
