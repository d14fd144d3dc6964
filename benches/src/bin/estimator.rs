//! Trains FEFFuL's estimator in Ambler and in PyTorch on the same structures, and compares the time and the loss.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use ambler::config::{BreedConfig, Kind, Preset};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::Simd;
use ambler::search::breed::Breeding;
use ambler::search::learn::{ResNet3d, Score};
use ambler_benches::pytorch;
use clap::Parser;

const SAMPLE_COUNT: usize = 400;

/// Times the paper's training on 400 first-generation structures. Bottom-heavy ones are labelled positive.
#[derive(Parser)]
struct Arguments {
    /// A Python interpreter with PyTorch installed
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    #[arg(long, default_value_t = 2)]
    threads: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { python, threads } = Arguments::parse();
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let config = BreedConfig { population: 4096, ..BreedConfig::new(Preset::Paper, Kind::Structures) };
    let mut breeding = Breeding::new(Kind::Structures, &config, Vec::new());
    breeding.step(&config, true, Simd::detect(), &mut |specs| CpuEvaluator::default().evaluate(specs))?;
    let candidates = breeding.submit_picks(&Default::default(), &config, Simd::detect()).candidates;
    let voxels: Vec<_> = candidates
        .iter()
        .filter(|candidate| candidate.is_viable())
        .take(SAMPLE_COUNT)
        .map(|candidate| &candidate.voxels[..])
        .collect();
    let sum_first_channel = |cells: &[[f32; 2]]| cells.iter().map(|cell| cell[0]).sum::<f32>();
    let labels: Vec<_> =
        voxels.iter().map(|cells| sum_first_channel(&cells[..75]) > sum_first_channel(&cells[100..])).collect();

    let job =
        serde_json::json!({"voxels": voxels, "labels": labels, "epochs": config.estimator.epochs, "threads": threads});
    let [pytorch_seconds, loss] = pytorch::train(&python, include_str!("../../pytorch_estimator.py"), &job)?;
    println!("PyTorch {pytorch_seconds:.2} s, loss {loss:.3}");
    let samples: Vec<_> = voxels.iter().copied().zip(labels.iter().copied()).collect();
    for simd in Simd::available().filter(|&simd| simd != Simd::Scalar) {
        let (start, mut network) = (Instant::now(), ResNet3d::new([5, 5, 7], &config.estimator, 1));
        network.train(&samples, &config.estimator, [1, 0], simd);
        let seconds = start.elapsed().as_secs_f64();
        let score = Score::from_predictions(
            network.predict_probabilities(&voxels, simd).into_iter().zip(labels.iter().copied()),
        )
        .ok_or("all labels are of one class")?;
        println!("{:<7} {seconds:.2} s ({:.2}×), loss {:.3}", simd.name(), pytorch_seconds / seconds, score.loss);
    }
    Ok(())
}
