//! Episodes to benchmark.

use std::path::Path;
use std::sync::Arc;

use ambler::config::{Config, Preset};
use ambler::evaluate::CpuEvaluator;
use ambler::kernel::{Creature, Genome, Real, Terrain};
use ambler::search::Search;
use ambler::search::episode::{EpisodeSpec, World};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

pub fn read_specs(path: &Path) -> Result<Vec<EpisodeSpec>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let parse = |(index, line): (usize, &str)| {
        ambler::search::episode::parse_case(line.as_bytes())
            .map(|(spec, _)| spec)
            .map_err(|error| format!("{}, line {}: {error}", path.display(), index + 1))
    };
    text.lines().enumerate().map(parse).collect()
}

/// Returns the reference archive of a short run: a few hundred walking creatures and their less fit offspring.
pub fn evolve_specs() -> Vec<EpisodeSpec> {
    let mut search = Search::new(Config { seed: 4, ..Preset::Paper.into() }).unwrap();
    for _ in 0..100 {
        ambler::run::run_iteration(&mut search, &mut CpuEvaluator::default()).expect("CPU evaluation cannot fail");
    }
    search.archives().reference.elites().map(|(_, elite)| elite.to_spec(World::default())).take(1000).collect()
}

pub fn read_or_evolve_specs(path: Option<&Path>) -> Result<Vec<EpisodeSpec>, String> {
    path.map_or_else(|| Ok(evolve_specs()), read_specs)
}

/// Returns `count` of `specs`, taken with a prime stride so that a small sample is also representative.
pub fn resample(specs: &[EpisodeSpec], count: usize) -> Vec<EpisodeSpec> {
    (1..=count).map(|index| specs[index * 7919 % specs.len()].clone()).collect()
}

/// Replaces each creature of `specs` with a random one of `module_count` modules.
pub fn with_module_count(specs: &[EpisodeSpec], module_count: usize) -> Vec<EpisodeSpec> {
    let mut rng = ChaCha8Rng::seed_from_u64(module_count as u64);
    let mut sample_genome = |world: &World| loop {
        let mut genome = Genome::from_bits([0; _]);
        rng.fill_bytes(&mut genome.bits);
        if module_count == 16 {
            // Every attachment site must be occupied. The tree starts at bit 182, with seven bits per module.
            (182..287).step_by(7).for_each(|bit| genome.bits[bit / 8] |= 0x80 >> (bit % 8));
        }
        if Creature::decode(&genome, world.motor_torque).controllers().len() == module_count {
            return genome;
        }
    };
    specs.iter().map(|spec| EpisodeSpec { creature: sample_genome(&spec.world).into(), ..spec.clone() }).collect()
}

/// Replaces each terrain of `specs` with one whose heights are uniform in 0 to 0.5 m.
pub fn with_rough_terrain(specs: &[EpisodeSpec]) -> Vec<EpisodeSpec> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut sample_terrain = || {
        let heights = [(); Terrain::POINTS].map(|()| Real::from_bits((rng.next_u32() >> 11) as i32));
        Arc::new(Terrain::new(&heights).expect("the heights are in range"))
    };
    specs.iter().map(|spec| EpisodeSpec { terrain: sample_terrain(), ..spec.clone() }).collect()
}
