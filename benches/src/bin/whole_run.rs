//! Times complete runs, including checkpoints: the fraction spent in simulation, thread scaling and peak memory.

use std::cell::Cell;
use std::error::Error;
use std::time::{Duration, Instant};

use ambler::config::{Config, Preset, Settings, Value};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::run::{Event, RunBuilder};
use ambler::search::SearchStats;
use ambler::search::episode::{EpisodeSpec, Outcome};
use clap::Parser;
use nix::sys::resource::{Usage, UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// Runs the experiment with each map on each number of threads.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "default")]
    preset: Preset,
    #[arg(long, default_value_t = Config::default().iterations)]
    iterations: u64,
    #[arg(long, default_value_t = Config::default().seed)]
    seed: u64,
    #[arg(long, value_delimiter = ',', default_value = "static")]
    maps: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "1,2")]
    threads: Vec<usize>,
    /// Also report after every N iterations
    #[arg(long, value_name = "N")]
    every: Option<u64>,
}

fn get_usage() -> Usage {
    getrusage(UsageWho::RUSAGE_SELF).expect("getrusage(RUSAGE_SELF) cannot fail")
}

/// Returns the user and system time of all threads of the process.
fn get_cpu_time() -> Duration {
    Duration::from_micros((get_usage().user_time() + get_usage().system_time()).num_microseconds() as u64)
}

/// Assumes that `max_rss` is in KiB, as on Linux.
fn get_peak_megabytes() -> i64 {
    get_usage().max_rss() * 1024 / 1_000_000
}

struct TimedEvaluator<'a> {
    inner: CpuEvaluator,
    simulation_time: &'a Cell<Duration>,
}

impl Evaluator for TimedEvaluator<'_> {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, ambler::evaluate::EvaluationError> {
        let start = Instant::now();
        let outcomes = self.inner.evaluate(specs);
        self.simulation_time.update(|elapsed| elapsed + start.elapsed());
        outcomes
    }
}

/// Returns the wall time in seconds.
fn time_run(config: Config, every: Option<u64>) -> Result<f64, Box<dyn std::error::Error + Send + Sync>> {
    let (directory, simulation_time) = (tempfile::tempdir()?, Cell::new(Duration::ZERO));
    let mut evaluator = TimedEvaluator { inner: CpuEvaluator::default(), simulation_time: &simulation_time };
    let (start, start_cpu_time) = (Instant::now(), get_cpu_time());
    let mut last = (Duration::ZERO, Duration::ZERO);
    let mut report = |event: Event| {
        if let (Event::Iterated(SearchStats { iterations, found, solved, .. }), Some(every)) = (event, every)
            && iterations.is_multiple_of(every)
        {
            let previous = std::mem::replace(&mut last, (start.elapsed(), simulation_time.get()));
            let [total, simulation] = [last.0 - previous.0, last.1 - previous.1].map(|time| time / every as u32);
            let (overhead, memory) = (total - simulation, get_peak_megabytes());
            println!(
                "  to {iterations}: {total:.1?} an iteration, {overhead:.1?} not simulating; {found} found, {solved} solved, {memory} MB"
            );
        }
    };
    RunBuilder::new(config).create(directory.path())?.run(&mut evaluator, &mut report)?;
    let seconds = start.elapsed().as_secs_f64();
    println!(
        "  {seconds:.1} s, lanes {:.1}% full, peak memory {} MB",
        100.0 * evaluator.inner.occupancy(),
        get_peak_megabytes()
    );
    if rayon::current_num_threads() == 1 {
        // With one thread, the evaluator's wall time equals its CPU time. The remainder includes checkpoints.
        let fraction = simulation_time.get().div_duration_f64(get_cpu_time() - start_cpu_time);
        println!("  simulation takes {:.1}% of the processor time", 100.0 * fraction);
    }
    Ok(seconds)
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let Arguments { preset, iterations, seed, maps, threads, every } = Arguments::parse();
    let mut baseline_seconds = None;
    for (map, &threads) in maps.iter().flat_map(|map| threads.iter().map(move |threads| (map, threads))) {
        let mut config = Config { iterations, seed, ..preset.into() };
        config.set("map", &Value::from_argument(map))?;
        println!("{map}, {threads} threads");
        let seconds =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| time_run(config, every))?;
        println!("  {:.2} times as long as the first", seconds / *baseline_seconds.get_or_insert(seconds));
    }
    Ok(())
}
