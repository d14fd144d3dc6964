//! Trains the autoencoder in Ambler and in PyTorch on the same terrains, and compares the time and the loss.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use ambler::config::Config;
use ambler::kernel::{Simd, Terrain};
use ambler::search::generate_bootstrap_terrains;
use ambler::search::learn::train_autoencoder;
use ambler_benches::pytorch;
use clap::Parser;

/// Times the paper's training on a dynamic run's first terrains, or on the elites of a run.
#[derive(Parser)]
struct Arguments {
    /// A run directory
    run: Option<PathBuf>,
    /// A Python interpreter with PyTorch installed
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    #[arg(long, default_value_t = 3)]
    seeds: u64,
}

fn train_in_pytorch(
    arguments: &Arguments,
    terrains: &[&Terrain],
    epochs: u64,
    seed: u64,
) -> Result<[f64; 2], Box<dyn Error>> {
    let normalize = |terrain: &&Terrain| terrain.heights().map(|height| f64::from(height) / 24.0).to_vec();
    let heights: Vec<_> = terrains.iter().map(normalize).collect();
    let job = serde_json::json!({"shares": heights, "epochs": epochs, "threads": arguments.threads, "seed": seed});
    pytorch::train(&arguments.python, include_str!("../../pytorch_autoencoder.py"), &job)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, config) = (Arguments::parse(), Config::default());
    rayon::ThreadPoolBuilder::new().num_threads(arguments.threads).build_global()?;
    let terrains: Vec<Terrain> = match &arguments.run {
        Some(directory) => {
            let run = ambler::store::run::read_run(directory)?;
            run.archives().map.elites().map(|(_, elite)| Terrain::clone(elite.terrain.phenotype())).collect()
        }
        None => generate_bootstrap_terrains(&config),
    };
    let terrains: Vec<_> = terrains.iter().collect();
    println!("{} terrains, {} epochs, {} threads", terrains.len(), config.autoencoder.epochs, arguments.threads);

    for seed in 1..=arguments.seeds {
        let [pytorch_seconds, loss] = train_in_pytorch(&arguments, &terrains, config.autoencoder.epochs, seed)?;
        println!("seed {seed}: PyTorch {pytorch_seconds:.2} s, loss {loss:.2e}");
        // All SIMD levels give the same weights, so one seed is enough for the narrower ones.
        for simd in Simd::available().filter(|&simd| seed == 1 || simd == Simd::detect()) {
            let start = Instant::now();
            let trained = train_autoencoder(&terrains, &config.autoencoder, [seed, 0], simd);
            let seconds = start.elapsed().as_secs_f64();
            let errors = terrains.iter().zip(trained.compute_unquantized_errors(&terrains));
            let rounding_errors = errors
                .map(|(terrain, exact)| f64::from(trained.autoencoder.network().reconstruction_error(terrain)) - exact);
            let bins_per_unit_error = (config.archive.bins * config.autoencoder.error_scale) as f64;
            println!(
                "  {:<7}{seconds:.2} s ({:.2}×), loss {:.2e}; rounding moves an error by at most {:.4} bins",
                simd.name(),
                pytorch_seconds / seconds,
                trained.loss,
                bins_per_unit_error * rounding_errors.map(f64::abs).fold(0.0, f64::max),
            );
        }
    }
    Ok(())
}
