//! `resume`.

use std::io::Write;
use std::path::PathBuf;

use ambler_eval::cluster::Coordinator;
use ambler_search::config::Value;
use ambler_store::files::DirectoryKind;
use ambler_store::study::StudyRequest;
use clap::Args;

use super::breed::{JudgeArgs, resume_breeding};
use super::run::drive_run;
use super::study::drive_study;
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::run::Run;
use crate::study::Shard;

#[derive(Args)]
pub struct ResumeArgs {
    /// The directory of a run, a study or a breeding run
    #[arg(value_name = "DIR")]
    pub directory: PathBuf,
    /// The run's new length, with the iterations or generations that are done
    #[arg(long, visible_alias = "generations", value_name = "TOTAL")]
    pub iterations: Option<u64>,
    #[command(flatten)]
    pub judge_args: JudgeArgs,
    #[command(flatten)]
    pub evaluator_args: EvaluatorArgs,
}

pub fn resume_directory(
    ResumeArgs { directory, iterations, judge_args, evaluator_args }: ResumeArgs,
    coordinator: &Coordinator,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    match DirectoryKind::detect(&directory) {
        Some(DirectoryKind::Breeding) => resume_breeding(&directory, iterations, &judge_args, &evaluator_args, output),
        _ if judge_args.has_any_flag() => Err(Error::usage(directory.display(), "only a breeding run has a judge")),
        Some(DirectoryKind::Study) => {
            let changes = iterations.map(|total| ("iterations".to_owned(), Value::Integer(total.into())));
            let request = StudyRequest { changes: changes.into_iter().collect(), ..StudyRequest::default() };
            drive_study(&directory, &request, Shard::WHOLE, &evaluator_args, coordinator, output)
        }
        _ => evaluator_args.run(|evaluator| {
            let open_run = || Run::resume(&directory, Default::default(), iterations);
            drive_run(&directory, open_run, evaluator, coordinator, output).map(drop)
        }),
    }
}
