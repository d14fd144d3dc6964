//! Training the autoencoder of a learned map.

use ambler_kernel::{Simd, Terrain};
use rayon::prelude::*;

use crate::archive::{EncoderUpdate, GridArchive, Insertion};
use crate::config::{Config, TerrainMutation};
use crate::encoder::{DescriptorEncoder, Projection};
use crate::learn::train_autoencoder;
use crate::measure::{MeasureInput, MeasureSpace, list_measures};
use crate::random::{Random, StreamId};
use crate::variation::cppn::{generate_minimal_cppn, mutate_cppn_large_step};
use crate::variation::cppn_features::generate_cppn;

fn has_input(config: &Config, input: MeasureInput) -> bool {
    list_measures(config).any(|entry| entry.1 == input)
}

/// The training on random terrains before the first iteration. Returns `None` if no measure is learned.
pub fn train_initial_encoder(config: &Config, simd: Simd) -> Option<EncoderUpdate> {
    let is_learned = has_input(config, MeasureInput::Reconstruction) || has_input(config, MeasureInput::Latent);
    is_learned.then(|| train_encoder(&generate_bootstrap_terrains(config).iter().collect::<Vec<_>>(), config, 0, simd))
}

/// Trains on the terrains of `map`, and rebins its elites.
pub fn retrain_encoder(map: &mut GridArchive, config: &Config, after_iteration: u64, simd: Simd) -> EncoderUpdate {
    let elites: Vec<_> = map.elites().map(|(_, elite)| elite.clone()).collect();
    let terrains: Vec<&Terrain> = elites.iter().map(|elite| &*elite.ground.terrain).collect();
    let update = train_encoder(&terrains, config, after_iteration, simd);

    let space = MeasureSpace::new(config, Some(&update.encoder));
    let cells: Vec<_> = elites.par_iter().map(|elite| space.find_cell(elite)).collect();
    // The threshold applies unless it would empty the map.
    let threshold =
        Some(config.archive.threshold).filter(|&threshold| elites.iter().any(|elite| elite.fitness > threshold));
    *map = map.to_empty();
    cells.into_iter().zip(&elites).for_each(|(cell, elite)| map.add(cell, elite, threshold));
    EncoderUpdate {
        map: map.elites().map(|(cell, elite)| Insertion { cell, solution: elite.clone() }).collect(),
        ..update
    }
}

fn train_encoder(terrains: &[&Terrain], config: &Config, after_iteration: u64, simd: Simd) -> EncoderUpdate {
    let trained = train_autoencoder(terrains, &config.autoencoder, [config.seed, after_iteration], simd);
    let network = trained.autoencoder.network();
    let projection = has_input(config, MeasureInput::Latent)
        .then(|| Projection::fit(&terrains.par_iter().map(|terrain| network.encode(terrain)).collect::<Vec<_>>()));
    let encoder = DescriptorEncoder { autoencoder: trained.autoencoder, projection };
    EncoderUpdate {
        after_iteration,
        terrain_count: terrains.len() as u64,
        loss: trained.loss,
        encoder,
        map: Vec::new(),
    }
}

/// The random terrains of the autoencoder's first training.
///
/// A minimal CPPN generates an almost flat terrain. Latent measures span only the training data, so for them the CPPNs
/// have features or are mutated.
pub fn generate_bootstrap_terrains(config: &Config) -> Vec<Terrain> {
    let is_latent = has_input(config, MeasureInput::Latent);
    let mutation_count = if is_latent { config.mutation.initial_terrain_mutations } else { 0 };
    let generate_terrain = |position| {
        let mut random = Random::new([config.seed, 0, position], StreamId::BootstrapTerrain);
        if is_latent && config.terrain_mutation == TerrainMutation::Features {
            return Terrain::from_cppn(&generate_cppn(1.0, &mut random));
        }
        let mut cppn = generate_minimal_cppn(&config.cppn, &mut random);
        (0..mutation_count).for_each(|_| mutate_cppn_large_step(&mut cppn, &config.cppn, &mut random));
        Terrain::from_cppn(&cppn)
    };
    (0..config.autoencoder.initial_terrains).map(generate_terrain).collect()
}
