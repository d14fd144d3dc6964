//! Runs the same cases through Ambler, Box2D 3 and Rapier on one core, and prints the ratios.

use std::path::PathBuf;

use ambler::kernel::Simd;
use ambler::search::episode::{CreatureSpec, EpisodeSpec};
use ambler_benches::engines::{Engine, Timing};
use ambler_benches::workloads;
use clap::Parser;

/// Benchmarks Ambler against Box2D 3 and Rapier. Ratios are relative to Box2D at its default settings.
#[derive(Parser)]
struct Arguments {
    /// Files of cases [default: the pairs of a short run]
    files: Vec<PathBuf>,
    /// Also time `eval` of this `ambler` program, on 4,000 cases
    #[arg(long, value_name = "PROGRAM")]
    command: Option<PathBuf>,
    /// Time other batch sizes, creatures and ground instead
    #[arg(long)]
    sizes: bool,
    /// Time feedback controllers against sine controllers instead
    #[arg(long, conflicts_with = "sizes")]
    feedback: bool,
    /// Number of interleaved rounds; each engine's minimum time is reported
    #[arg(long, default_value_t = 3)]
    rounds: u32,
}

const BASELINE: Engine = Engine::Box2d { substeps: 4 };

fn main() -> Result<(), String> {
    let arguments = Arguments::parse();
    let read_workload = |file: &PathBuf| Ok((file.display().to_string(), workloads::read_specs(file)?));
    let mut named_workloads = arguments.files.iter().map(read_workload).collect::<Result<Vec<_>, String>>()?;
    if named_workloads.is_empty() {
        named_workloads.push(("a short run".to_owned(), workloads::evolve_specs()));
    }
    for (name, specs) in &named_workloads {
        println!("\n{name}, {} cases", specs.len());
        match arguments {
            Arguments { sizes: true, .. } => compare_sizes(specs, &arguments),
            Arguments { feedback: true, .. } => compare_controllers(specs, &arguments),
            _ => compare_engines(specs, &arguments),
        }
    }
    Ok(())
}

fn measure_best_timings(trials: &[(Engine, &[EpisodeSpec])], rounds: u32) -> Vec<Timing> {
    let run_round = || trials.iter().map(|(engine, specs)| engine.measure(specs)).collect::<Vec<_>>();
    (1..rounds).fold(run_round(), |best, _| {
        best.into_iter().zip(run_round()).map(|(a, b)| if a.time < b.time { a } else { b }).collect()
    })
}

fn compare_engines(specs: &[EpisodeSpec], arguments: &Arguments) {
    let large_batch = workloads::resample(specs, 4000);
    let mut trials = vec![(BASELINE, specs), (Engine::Box2d { substeps: 16 }, specs), (Engine::Rapier, specs)];
    trials.extend(Simd::available().map(|simd| (Engine::Library(Some(simd)), specs)));
    if let Some(program) = &arguments.command {
        trials.extend(Simd::available().map(|simd| (Engine::Command(program.clone(), simd), &large_batch[..])));
    }
    let timings = measure_best_timings(&trials, arguments.rounds);
    println!("{:<24}{:>12}{:>10}{:>15}", "engine", "µs a step", "ratio", "mean fitness");
    for ((engine, specs), timing) in trials.iter().zip(&timings) {
        let (cost, fitness) = (timing.microseconds_per_step(), timing.total_fitness / specs.len() as f64);
        println!("{engine:<24}{cost:>12.3}{:>9.1}×{fitness:>15.1}", timings[0].microseconds_per_step() / cost);
    }
}

/// The cost of feedback does not depend on the weights. So one minimal weight enables it, and leaves the gaits, and
/// with them the cost of the physics, almost as they are.
fn compare_controllers(specs: &[EpisodeSpec], arguments: &Arguments) {
    let [sine, feedback] = [0, 1].map(|weight| {
        let mut specs = specs.to_vec();
        specs.iter_mut().for_each(|spec| {
            if let CreatureSpec::Genome(genome) = &mut spec.creature {
                genome.weights = [[weight, 0, 0, 0, 0, 0, 0, 0, 0, 0]; _];
            }
        });
        specs
    });
    println!("{:<16}{:>12}{:>12}{:>10}", "µs a step", "sine", "feedback", "ratio");
    for simd in Simd::available() {
        let trials = [&sine, &feedback].map(|specs| (Engine::Library(Some(simd)), &specs[..]));
        let costs: Vec<_> =
            measure_best_timings(&trials, arguments.rounds).iter().map(Timing::microseconds_per_step).collect();
        println!("{:<16}{:>12.3}{:>12.3}{:>9.2}×", simd.name(), costs[0], costs[1], costs[1] / costs[0]);
    }
}

fn compare_sizes(specs: &[EpisodeSpec], arguments: &Arguments) {
    let default_batch = workloads::resample(specs, 500);
    let mut variants =
        Vec::from([1, 50, 500, 100_000].map(|count| (format!("{count} cases"), workloads::resample(specs, count))));
    variants.extend([2, 16].map(|module_count| {
        (format!("{module_count} modules"), workloads::with_module_count(&default_batch, module_count))
    }));
    variants.push(("rough ground".to_owned(), workloads::with_rough_terrain(&default_batch)));
    println!("{:<16}{:>12}{:>12}{:>10}", "µs a step", "Box2D 3", "Ambler", "ratio");
    for (name, specs) in &variants {
        // Box2D simulates one episode at a time, so its cost per step does not depend on the batch size.
        let trials = [(BASELINE, &specs[..specs.len().min(1000)]), (Engine::Library(None), specs)];
        let costs: Vec<_> =
            measure_best_timings(&trials, arguments.rounds).iter().map(Timing::microseconds_per_step).collect();
        println!("{name:<16}{:>12.3}{:>12.3}{:>9.1}×", costs[0], costs[1], costs[0] / costs[1]);
    }
}
