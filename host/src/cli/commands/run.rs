//! `run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use ambler_eval::EvaluationError;
use ambler_eval::boards::HybridEvaluator;
use ambler_eval::cluster::Coordinator;
use ambler_search::Search;
use ambler_store::files::create_numbered_directory;
use ambler_store::input::InitialPopulation;
use ambler_viewer::text::{draw_map, format_count, format_run_summary};
use clap::Args;
use log::{info, warn};

use crate::cli::console::{escape_path, read_input};
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::progress::{Progress, describe_workers};
use crate::cli::settings::SettingsArgs;
use crate::cli::signals::stop_on_signals;
use crate::run::{Event, Run, RunBuilder};

#[derive(Args)]
pub struct RunArgs {
    /// The run's directory [default: the first free one of runs/1, runs/2, …]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Start from another run's elites, or from a file of cases, in place of random pairs, and in their world
    #[arg(long, value_name = "DIR|FILE")]
    pub from: Option<PathBuf>,
    /// Steer the search by the taste that this run of `ambler breed creatures` has learned
    #[arg(long, value_name = "DIR")]
    pub taste: Option<PathBuf>,
    #[command(flatten)]
    pub settings: SettingsArgs,
    #[command(flatten)]
    pub evaluator_args: EvaluatorArgs,
}

pub fn start_run(args: RunArgs, coordinator: &Coordinator, output: &mut (dyn Write + Send)) -> Result<()> {
    let initial_population = match args.from.as_deref() {
        Some(source) if source == Path::new("-") => read_input(source, InitialPopulation::from_cases)?,
        source => source.map(InitialPopulation::read).transpose()?.unwrap_or_default(),
    };
    initial_population.get_warning().inspect(|warning| warn!("{warning}"));
    let search =
        RunBuilder { initial_population, preference_directory: args.taste, ..args.settings.to_builder()? }.build()?;
    args.evaluator_args.run(|evaluator| {
        let directory = args.out.map_or_else(create_numbered_directory, Ok)?;
        drive_run(&directory, || Run::create(&directory, search), evaluator, coordinator, output).map(drop)
    })
}

/// Runs what `open_run` returns to its end or to a signal, with a progress bar, and prints its summary.
pub fn drive_run(
    directory: &Path,
    open_run: impl FnOnce() -> crate::Result<Run>,
    evaluator: &mut HybridEvaluator,
    coordinator: &Coordinator,
    output: &mut dyn Write,
) -> Result<Run> {
    let (stop, simd) = (stop_on_signals()?, evaluator.simd());
    let mut run = open_run()?.with_runtime(stop, simd);
    let (config, mut done_count) = (run.search().config().clone(), run.search().stats().evaluations);
    if run.is_finished() {
        info!("This run has all its iterations already.");
    } else {
        print_plan(directory, run.search(), evaluator, coordinator);
    }
    let mut progress = Progress::start(done_count, run.search().count_planned_evaluations());
    let local_lanes = rayon::current_num_threads() * simd.lane_count();
    let result = run.run(&mut coordinator.distribute(evaluator, local_lanes), &mut |event| match event {
        Event::Iterated(stats) => {
            // After a restart the count begins again.
            let previous_count =
                std::mem::replace(&mut done_count, stats.evaluations) * u64::from(stats.iterations > 1);
            progress.advance(stats.evaluations - previous_count, || {
                let [done, planned, elites] = [stats.iterations, config.iterations, stats.num_elites].map(format_count);
                format!("iteration {done}/{planned}, {elites} elites")
            });
        }
        other => progress.handle_event(other),
    });
    progress.finish();

    let (search, done, escaped_path) = (run.search(), run.search().stats().iterations, escape_path(directory));
    let advice = format!(
        "The run is saved after iteration {} of {}. Continue with: ambler resume {escaped_path}",
        format_count(done),
        format_count(config.iterations)
    );
    match result {
        Err(error @ crate::Error::Evaluation(EvaluationError::NoEvaluator(_))) => {
            return Err(Error::Failed(format!("{error}. {advice}")));
        }
        Ok(()) if !run.is_finished() => return Err(Error::Interrupted(format!("The search has stopped. {advice}"))),
        result => result?,
    }
    let summary = format_run_summary(&config, search.archives(), &search.state().compute_digest());
    write!(output, "{summary}\n{}", draw_map(&config, search.archives()))?;
    output.flush()?;
    info!(
        "\nThe run is in {}. What to try next:\n  \
         ambler view {escaped_path}\n  \
         ambler report {escaped_path}\n  \
         ambler test {escaped_path}\n  \
         ambler audit {escaped_path}\n  \
         ambler export {escaped_path} --to elites.jsonl\n  \
         ambler eval elites.jsonl\n  \
         ambler export {escaped_path} --what history --to history.csv\n  \
         ambler adapt {escaped_path} --terrain heights.csv\n  \
         ambler resume {escaped_path} --iterations {}\n  \
         ambler run --seed {} --set world.gravity=3.7",
        directory.display(),
        2 * done,
        config.seed + 1,
    );
    Ok(run)
}

fn print_plan(directory: &Path, search: &Search, evaluator: &HybridEvaluator, coordinator: &Coordinator) {
    let config = search.config();
    let [first, last, batch_size] =
        [search.stats().iterations + 1, config.iterations, config.batch_size].map(format_count);
    let machines = evaluator.describe() + &describe_workers(coordinator);
    let noun = match search.archives().init.terrains.len() {
        0 => "pairs each".to_owned(),
        1 => "creatures each, on 1 fixed terrain".to_owned(),
        count => format!("creatures each, on {count} fixed terrains"),
    };
    info!(
        "{}: iterations {first} to {last} of {batch_size} {noun}, seed {}, on {machines}",
        directory.display(),
        config.seed
    );
    search.get_warning().inspect(|warning| warn!("{warning}"));
    let local_lanes = rayon::current_num_threads() * evaluator.simd().lane_count();
    let lanes = local_lanes + coordinator.count_lanes();
    let saturating_size =
        evaluator.cpu().map_or(0, |cpu| (cpu.get_saturating_batch_size() / local_lanes * lanes) as u64);
    if config.batch_size * (search.archives().init.terrains.len().max(1) as u64) < saturating_size {
        warn!(
            "a batch of {} is too small to keep {lanes} lanes busy. A run with --batch-size {saturating_size} or more evaluates faster, \
             but is a different search; several runs side by side, with fewer --threads each, fill the machine too.",
            config.batch_size,
        );
    }
}
