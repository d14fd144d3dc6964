//! `study`.

use std::io::Write;
use std::path::{Path, PathBuf};

use ambler_eval::cluster::Coordinator;
use ambler_store::study::{Plan, RunState, StudyRequest, StudyRun, StudyStatus, prepare_study, read_plan};
use ambler_viewer::text::{format_count, format_study_summary};
use clap::Args;
use log::{info, warn};
use parking_lot::Mutex;

use crate::cli::console::{escape_path, print_line};
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::progress::{Progress, describe_workers};
use crate::cli::settings::SettingsArgs;
use crate::cli::signals::stop_on_signals;
use crate::run;
use crate::study::{Event, Shard, StudyRuntime, run_study};

pub const STUDY_HELP: &str = "\
A study's file is a file of settings, with variants. A list or a range is drawn anew for each run:

  runs = 10
  [variants.earth]
  [variants.moon]
  world.gravity = 1.62
  [variants.anywhere]
  world.gravity = { from = 1, to = 25, log = true }
  world.friction = [0.2, 0.5, 1]";

#[derive(Args)]
pub struct StudyArgs {
    /// The study's directory. A study that is there already goes on
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Seeds for each variant [default: 29]
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Do only part K of N, as one job of an array; K may count from 0 or from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub settings: SettingsArgs,
    #[command(flatten)]
    pub evaluator_args: EvaluatorArgs,
}

struct StudyProgress {
    progress: Progress,
    finished: usize,
    failed: usize,
    run_count: usize,
}

impl StudyProgress {
    fn start(runs: &[&StudyRun]) -> Self {
        let count_planned = |run: &StudyRun| run.config.iterations * run.config.batch_size;
        let count_done = |run: &StudyRun| match run.state {
            RunState::Waiting(iterations) | RunState::Running(iterations) => iterations * run.config.batch_size,
            RunState::Finished(_) | RunState::Failed(_) => count_planned(run),
        };
        let (evaluations, total) =
            (runs.iter().copied().map(count_done).sum(), runs.iter().copied().map(count_planned).sum());
        let count = |name| runs.iter().filter(|run| run.state.name() == name).count();
        let progress = Progress::start(evaluations, total);
        Self { progress, finished: count("finished"), failed: count("failed"), run_count: runs.len() }
    }

    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Run(run, run::Event::Iterated(_)) => {
                self.progress.advance(run.config.batch_size, || {
                    format!("{} of {} runs finished", self.finished, self.run_count)
                });
            }
            Event::Run(_, event) => self.progress.handle_event(event),
            Event::Finished(_) => self.finished += 1,
            Event::Locked(run) => {
                self.progress.warn(&format!("another process is running {}", run.directory.display()))
            }
            Event::Failed(_, error) => {
                self.failed += 1;
                self.progress.warn(&format!("a run cannot continue, and the others do. {error}"));
            }
        }
    }
}

pub fn start_study(args: StudyArgs, coordinator: &Coordinator, output: &mut (dyn Write + Send)) -> Result<()> {
    let (request, shard) = (args.settings.to_request(args.runs)?, args.shard.unwrap_or(Shard::WHOLE));
    drive_study(&args.out, &request, shard, &args.evaluator_args, coordinator, output)
}

pub fn drive_study(
    directory: &Path,
    request: &StudyRequest,
    shard: Shard,
    evaluator_args: &EvaluatorArgs,
    coordinator: &Coordinator,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    evaluator_args.run(|evaluator| {
        let (previous_plan, status) = (read_plan(directory).ok(), StudyStatus::scan(directory, prepare_study(directory, request)?)?);
        let get_size = |plan: &Plan| [plan.run_count, plan.variants.iter().map(|variant| variant.config.iterations).max().unwrap_or(0)];
        if let Some([runs, iterations]) = previous_plan.as_ref().map(get_size).filter(|old| old.iter().zip(get_size(&status.plan)).any(|(&old, new)| new < old)) {
            warn!("the study had --runs {runs} --iterations {iterations}. Nothing is deleted, but only what is asked for now counts");
        }
        let (runs, thread_count) = (shard.list_runs(&status), rayon::current_num_threads());
        let tracker = StudyProgress::start(&runs);
        let names: Vec<_> = status.plan.variants.iter().map(|variant| &*variant.name).collect();
        info!(
            "{}: {} seeds of {}; {} runs to do here, on {}{}",
            directory.display(),
            format_count(status.plan.run_count),
            names.join(", "),
            tracker.run_count - tracker.finished - tracker.failed,
            evaluator.describe(),
            describe_workers(coordinator),
        );

        // Until here and after the runs, nothing is unsaved and a large study takes long, so a signal ends the process at once.
        let (stop, tracker) = (stop_on_signals()?, Mutex::new(tracker));
        let notify = |event: Event| tracker.lock().handle_event(event);
        let (simd, extensions) = (evaluator.simd(), &Default::default());
        run_study(&status, shard, coordinator, StudyRuntime { thread_count, evaluator, simd, extensions, stop: &stop, notify: &notify })?;
        let StudyProgress { progress, finished, failed, run_count } = tracker.into_inner();
        progress.finish();

        let escaped_path = escape_path(directory);
        let shard_flag = if shard == Shard::WHOLE { String::new() } else { format!(" --shard {shard}") };
        let command = format!("ambler study --out {escaped_path}{shard_flag}");
        if stop.swap(true, std::sync::atomic::Ordering::Relaxed) && finished + failed < run_count {
            return Err(Error::Interrupted(format!(
                "The study has stopped, and saved, with {finished} of {run_count} runs finished. Continue with: {command}"
            )));
        }
        let status = if runs.iter().all(|run| run.results().is_some()) {
            status.clone()
        } else {
            StudyStatus::scan(directory, status.plan.clone())?
        };
        print_line(output, format_study_summary(&status).trim_end())?;
        if failed > 0 {
            let message = format!("{failed} of {run_count} runs could not be finished, for the reasons above");
            return Err(Error::Failed(format!("{message}. Once those are resolved, continue with: {command}")));
        }
        info!(
            "\nThe study is in {}. What to try next:\n  \
             ambler view {escaped_path}\n  \
             ambler report {escaped_path}\n  \
             ambler export {escaped_path} --what summary --to summary.csv\n  \
             ambler export {escaped_path} --what runs --to runs.csv\n  \
             ambler study --out {escaped_path} --runs {}",
            directory.display(),
            2 * status.plan.run_count,
        );
        Ok(())
    })
}
