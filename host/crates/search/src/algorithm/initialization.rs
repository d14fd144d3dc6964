//! The first iteration, which is the same for every algorithm.

use std::sync::Arc;

use ambler_kernel::Genome;
use rayon::prelude::*;

use super::{IterationContext, Trial};
use crate::archive::{InitialSolution, SearchInit};
use crate::config::{Config, ControllerKind, Initialization, TerrainMutation};
use crate::random::Random;
use crate::solution::{Solution, TerrainGenotype};
use crate::variation::cppn::{generate_initial_cppn, mutate_cppn_large_step};
use crate::variation::cppn_features::generate_cppn;
use crate::variation::genome::synchronize_oscillators;
use crate::variation::weights::initialize_weights;

/// This many large mutations spread the first terrains over the whole map.
const LARGE_MUTATION_COUNT: usize = 6;

/// The scale of the first terrains' features. It is small, so that the fitness of their creatures is comparable.
const FEATURE_SCALE: f64 = 0.2;

/// The initial solutions of `init`, or a batch of random ones if it has none.
pub fn propose_initial_solutions(context: &IterationContext, init: &SearchInit) -> Vec<Trial> {
    let to_solution = |(id, InitialSolution { genome, terrain, cppn }): (u64, &InitialSolution)| {
        Solution::new(None, *genome, Arc::new(TerrainGenotype::new(id, cppn.clone(), terrain.clone())))
    };
    context.to_trials(match &init.initial_solutions[..] {
        [] => (0..context.config.batch_size)
            .into_par_iter()
            .map(|position| generate_solution(context.config, position))
            .collect(),
        solutions => (1..).zip(solutions).map(to_solution).collect(),
    })
}

fn generate_solution(config: &Config, position: u64) -> Solution {
    let random = &mut Random::for_child(config.seed, 1, position);
    let mut genome = Genome::from_bits(random.draw_bytes());
    let mut cppn = generate_initial_cppn(&config.mutation, &config.cppn, random);
    if config.initialization == Initialization::Primed {
        genome = synchronize_oscillators(genome, random);
        match config.terrain_mutation {
            TerrainMutation::Features => cppn = generate_cppn(FEATURE_SCALE, random),
            TerrainMutation::Perturbation => {
                (0..LARGE_MUTATION_COUNT).for_each(|_| mutate_cppn_large_step(&mut cppn, &config.cppn, random));
            }
        }
    }
    if config.controller == ControllerKind::Feedback {
        initialize_weights(&mut genome, random);
    }
    Solution::new(None, genome, Arc::new(TerrainGenotype::from_cppn(position + 1, &cppn)))
}
