//! `adapt`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use ambler_eval::cluster::Coordinator;
use ambler_kernel::Real;
use ambler_search::episode::{EpisodeSpec, to_case_json};
use ambler_search::format_cell;
use ambler_store::files::{RunLock, create_numbered_directory};
use ambler_store::input::Profile;
use ambler_store::run::read_run;
use ambler_viewer::text::format_count;
use clap::{Args, value_parser};
use log::info;
use serde_json::{Value, json};

use super::run::drive_run;
use crate::adapt::{Trial, adapt};
use crate::cli::console::read_input;
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::terrain_args::ColumnArgs;

#[derive(Args)]
pub struct AdaptArgs {
    /// The run whose elites are tried
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Heights, or points of x and height, as CSV or JSON; - for standard input
    #[arg(long, value_name = "FILE")]
    terrain: PathBuf,
    #[command(flatten)]
    columns: ColumnArgs,
    /// How many elites to try on it
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u16).range(1..=1000))]
    trials: u16,
    /// Keep the points' x values, and with them the slopes, in place of stretching them over the course
    #[arg(long)]
    true_scale: bool,
    /// Go on to evolve the tried creatures on this terrain, in a run of this many iterations of 500 episodes
    #[arg(long, value_name = "ITERATIONS", value_parser = value_parser!(u64).range(1..=1_000_000))]
    evolve: Option<u64>,
    /// That run's directory [default: the first free one of runs/1, runs/2, …]
    #[arg(long, value_name = "DIR", requires = "evolve")]
    out: Option<PathBuf>,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn adapt_run(args: AdaptArgs, output: &mut (dyn Write + Send)) -> Result<()> {
    let AdaptArgs { directory, terrain: file, columns, trials, true_scale, evolve, out, evaluator_args } = args;
    let profile = read_input(&file, |input, name| Profile::read(input, name, &columns.to_choice()))?;
    info!("{profile}");
    let (terrain, fit) = profile.resample(true_scale);
    drop(profile);
    if true_scale && fit.length.is_none() {
        return Err(Error::usage(file.display(), "--true-scale needs points with x values, and this has only heights"));
    }
    let run = read_run(&directory)?;
    if run.archives().map.elites().len() == 0 {
        return Err(Error::usage(directory.display(), "the run has no elites yet"));
    }
    // An unusable directory is refused before the trials.
    out.as_deref().map(RunLock::acquire_unused).transpose()?;
    info!("{fit}");
    let (terrain, world) = (Arc::new(terrain), run.config.world.to_world());
    evaluator_args.run(|evaluator| {
        let adaptation = adapt(&run, &terrain, trials.into(), evaluator)?;
        let (candidate_count, probe_count) = (format_count(adaptation.candidate_count() as u64), adaptation.probe_count());
        info!("{candidate_count} creatures have run on {probe_count} fixed terrains, which measures their similarity.");
        for (number, &Trial { cell, fitness, .. }) in (1..).zip(adaptation.trials()) {
            info!("Trial {number:>2}: {fitness:5.1} by the elite of cell {}", format_cell(cell));
        }

        let best = adaptation.best().expect("adapt runs at least one trial");
        info!("The best is {:.1}, by the elite of cell {}.", best.fitness, format_cell(best.cell));
        let (mut best_elite, mut fitness, mut source) = (best.elite.clone(), best.fitness, ("cell", json!(best.cell)));
        if let Some(iterations) = evolve {
            let (builder, directory) = (adaptation.to_run_builder(&terrain, &run.config, iterations + 1), out.map_or_else(create_numbered_directory, Ok)?);
            let evolved = drive_run(&directory, || builder.create(&directory), evaluator, &Coordinator::standalone(), &mut io::stderr())?;
            let search = evolved.search();
            best_elite = search.archives().find_best_elite(search.config()).expect("the map is never emptied").1.clone();
            (fitness, source) = (best_elite.fitness.into(), ("run", directory.to_string_lossy().into()));
        }

        let trial_to_json = |Trial { cell, elite, fitness }: &Trial| json!({"cell": cell, "genome": elite.genome.to_string(), "fitness": fitness});
        let spec = EpisodeSpec::new(best_elite.genome, terrain.clone(), world);
        let mut line = to_case_json(&spec, &run.config.world, Real::from_num(fitness), best_elite.modules);
        let extras = [source, ("fit", json!(fit)), ("trials", adaptation.trials().iter().map(trial_to_json).collect())];
        line.extend(extras.map(|(key, value)| (key.to_owned(), value)));
        Ok(writeln!(output, "{}", Value::from(line))?)
    })
}
