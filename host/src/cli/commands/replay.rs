//! `replay`.

use std::io::Write;
use std::path::{Path, PathBuf};

use ambler_kernel::PHYSICS_VERSION;
use ambler_search::config::MAX_DIMENSIONS;
use ambler_search::episode::EpisodeSpec;
use ambler_search::{Cell, format_cell};
use ambler_store::input::read_case;
use ambler_store::run::read_map;
use ambler_viewer::Replay;
use ambler_viewer::text::format_distance;
use clap::Args;
use log::{info, warn};

use crate::cli::console::{parse_number, read_input};
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::output::{check_output, get_extension, is_stream, write_output};

#[derive(Args)]
pub struct ReplayArgs {
    /// A run's directory, or a file of cases
    #[arg(value_name = "DIR|FILE")]
    source: PathBuf,
    /// The run's cell, by its bin along each dimension, from 0 [default: the best]
    #[arg(long, value_name = "A,B", value_parser = parse_cell, conflicts_with = "line")]
    cell: Option<Cell>,
    /// The file's line, from 1 [default: its first case]
    #[arg(long, value_name = "N")]
    line: Option<u64>,
    /// A .gif, .svg, .png or .jsonl file [default: JSON lines on standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Keep only the episode's first seconds
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_number(text, 0.0, 2000.0))]
    seconds: Option<f64>,
    /// How many times as fast as real time a GIF plays
    #[arg(long, value_name = "X", default_value = "1", value_parser = |text: &str| parse_number(text, 0.25, 100.0))]
    speed: f64,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

fn parse_cell(text: &str) -> Result<Cell, &'static str> {
    let bins = text.split(',').map(|bin| bin.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let bins = bins.filter(|bins| (2..=MAX_DIMENSIONS).contains(&bins.len()));
    bins.map(Cell::from_iter).ok_or("expected two bins from 0, as in 3,12, or one for each dimension of a larger map")
}

pub fn create_replay(args: ReplayArgs, output: &mut (dyn Write + Send)) -> Result<()> {
    args.evaluator_args.run(|_| write_replay(&args, output))
}

fn find_elite(directory: &Path, cell: Option<Cell>) -> Result<EpisodeSpec> {
    let run = read_map(directory)?;
    let map = &run.archives().map;
    let to_error = |message| Error::usage(directory.display(), message);
    let chosen = match cell {
        Some(cell) if cell.len() != map.bins().len() => {
            return Err(to_error(format!("--cell: expected {} bins, one for each dimension", map.bins().len())));
        }
        Some(cell) => map
            .elites()
            .min_by_key(|(other, _)| other.iter().zip(cell).map(|(a, b)| u64::from(a.abs_diff(b))).sum::<u64>()),
        None => run.archives().find_best_elite(&run.config),
    };
    let (found, elite) = chosen.ok_or_else(|| to_error("the run has no elites yet".into()))?;
    match cell {
        Some(cell) if cell != found => {
            let exceeded = cell.iter().zip(map.bins()).find(|&(&bin, bins)| bin >= bins);
            let reason =
                exceeded.map_or("is empty".into(), |(_, bins)| format!("is beyond the last bin, {}", bins - 1));
            return Err(to_error(format!(
                "cell {} {reason}; the nearest elite is in {}",
                format_cell(cell),
                format_cell(found)
            )));
        }
        Some(_) => {}
        None => info!("The best elite is in cell {}.", format_cell(found)),
    }
    if run.versions.physics != PHYSICS_VERSION {
        warn!("the run was made with another version of the physics, so the episode may go differently");
    }
    Ok(elite.to_spec(run.config.world.to_world()))
}

fn write_replay(
    &ReplayArgs { ref source, cell, line, ref to, seconds, speed, .. }: &ReplayArgs,
    output: &mut dyn Write,
) -> Result<()> {
    check_output(to.as_deref(), &[source])?;
    let extension = to.as_deref().map_or_default(get_extension);
    if !(["gif", "svg", "png", "jsonl"].contains(&&*extension)
        || extension.is_empty() && to.as_deref().is_none_or(is_stream))
    {
        return Err(Error::usage("--to", "expected a .gif, a .svg, a .png or a .jsonl file"));
    }
    let spec = match (source.is_dir() || cell.is_some(), line) {
        (true, None) => find_elite(source, cell)?,
        (true, Some(_)) => return Err(Error::usage("--line", "this is for a file of cases; a run takes --cell")),
        (false, _) => read_input(source, |input, name| read_case(input, name, line))?,
    };
    let mut replay = Replay::record(&spec);
    replay.trajectory.truncate(seconds.unwrap_or(f64::INFINITY));
    write_output(to.as_deref(), &[source], output, |file| match &*extension {
        "gif" => replay.write_gif(speed, file),
        "svg" => file.write_all(replay.to_svg_strip().as_bytes()),
        "png" => file.write_all(&replay.to_png_strip()),
        _ => replay.trajectory.write_jsonl(file),
    })?;
    let outcome = replay.trajectory.outcome;
    info!("Fitness {}: {} after {} steps.", format_distance(outcome.fitness.into()), outcome.end.name(), outcome.steps);
    Ok(())
}
