//! `verify`.

use std::io::Write;
use std::path::{Path, PathBuf};

use ambler_eval::boards::HybridEvaluator;
use ambler_kernel::{PHYSICS_VERSION, Simd, golden};
use ambler_search::format_cell;
use ambler_store::breeding::{CandidateFilter, read_breeding};
use ambler_store::files::DirectoryKind;
use ambler_store::run::{StoredRun, read_run};
use clap::Args;

use super::node::check_boards;
use crate::cli::console::print_line;
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::verify::{Mismatch, check_breeding, check_elites, check_runs};

/// The number of differing elites that are listed.
const MAX_LISTED: usize = 5;

#[derive(Args)]
pub struct VerifyArgs {
    /// A run's directory
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn run_verification(
    VerifyArgs { directory, evaluator_args }: VerifyArgs,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    if directory.is_none() && !evaluator_args.nodes.is_empty() {
        return check_boards(&evaluator_args.nodes, output);
    }
    evaluator_args.run(|evaluator| match directory {
        None => verify_machine(evaluator_args.requested_simd(), evaluator, output),
        Some(directory) if DirectoryKind::Breeding.is_in(&directory) => {
            let (run, simd) = (read_breeding(&directory, CandidateFilter::Overview)?, evaluator.simd());
            check_breeding(&run, evaluator, simd)?;
            let (count, digest) = (run.generations.len(), &run.digest);
            let message =
                format!("the seed and the picks give all {count} generations again, with the digest {digest}");
            print_line(output, message)
        }
        Some(directory) => verify_run(&directory, evaluator, output),
    })
}

/// Checks the `requested` instruction set, or else every one that the processor has.
fn verify_machine(requested: Option<Simd>, evaluator: &mut HybridEvaluator, output: &mut dyn Write) -> Result<()> {
    for simd in Simd::available().filter(|&simd| requested.is_none_or(|requested| requested == simd)) {
        let (name, count) = (simd.name(), golden::TRACE_COUNT);
        golden::check(simd).map_err(|mismatch| Error::Failed(format!("{name}: {mismatch}")))?;
        print_line(output, format_args!("{name}: all {count} traces of physics version {PHYSICS_VERSION} match"))?;
    }
    let simd = evaluator.simd();
    check_runs(evaluator, simd)?;
    print_line(output, format_args!("{}: the short runs match", simd.name()))
}

pub fn describe_physics_mismatch(run: &StoredRun) -> Option<String> {
    let version = run.versions.physics;
    (version != PHYSICS_VERSION)
        .then(|| format!("made with physics version {version}, and this Ambler has version {PHYSICS_VERSION}"))
}

fn verify_run(directory: &Path, evaluator: &mut HybridEvaluator, output: &mut dyn Write) -> Result<()> {
    let run = read_run(directory)?;
    if let Some(reason) = describe_physics_mismatch(&run) {
        let message = format!("{reason}, so its bits cannot be repeated; `ambler audit` compares its fitness");
        return Err(Error::usage(directory.display(), message));
    }
    let (mismatches, elite_count) = (check_elites(&run, evaluator)?, run.archives().map.elites().len());
    for &Mismatch { cell, expected, actual } in mismatches.iter().take(MAX_LISTED) {
        let [expected, actual] = [expected, actual].map(|(fitness, steps)| format!("{fitness} in {steps} steps"));
        print_line(output, format_args!("cell {}: stored {expected}, found {actual}", format_cell(cell)))?;
    }
    match mismatches.len() {
        0 => print_line(output, format_args!("all {elite_count} elites evaluate to exactly their stored fitness")),
        differing => Err(Error::Failed(format!(
            "{differing} of {elite_count} elites differ; `ambler verify` checks this machine"
        ))),
    }
}
