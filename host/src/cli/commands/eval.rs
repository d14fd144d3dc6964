//! `eval`, which evaluates a stream of cases in batches without waiting for input that may never come.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use ambler_eval::Evaluator;
use ambler_search::episode::OutcomeJson;
use ambler_store::input::{CaseLine, iter_case_lines};
use clap::Args;
use rayon::prelude::*;

use crate::cli::console::read_input;
use crate::cli::error::Result;
use crate::cli::evaluator_args::EvaluatorArgs;

/// A batch ends at this size, at this number of lines for each thread, or when the input is idle for `IDLE_TIMEOUT`.
const MAX_BATCH_BYTES: usize = 64 << 20;
const MAX_LINES_PER_THREAD: usize = 4096;
const IDLE_TIMEOUT: Duration = Duration::from_micros(500);

/// The number of lines that are read ahead of the batch.
const READ_AHEAD_LINES: usize = 64;

#[derive(Args)]
pub struct EvalArgs {
    /// Lines of {"genome": "<72 or 232 hex digits>", "heights": [<200 numbers>]}, or with "creature" in place of "genome"; - for standard input
    file: PathBuf,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn evaluate_file(args: EvalArgs, output: &mut (dyn Write + Send)) -> Result<()> {
    args.evaluator_args
        .run(|evaluator| read_input(&args.file, |input, name| evaluate_stream(input, name, evaluator, output)))
}

/// Writes one line for each case in `input`, in order. It stops at an invalid line, after the results of those before it.
fn evaluate_stream(
    input: impl Read + Send + 'static,
    name: &str,
    evaluator: &mut dyn Evaluator,
    output: &mut dyn Write,
) -> Result<()> {
    let (sender, lines) = sync_channel(READ_AHEAD_LINES);
    // The thread is not joined: after an error it may be waiting for input that never comes.
    std::thread::Builder::new()
        .spawn(move || iter_case_lines(input).try_for_each(|line| sender.send(line)))
        .map_err(crate::Error::Spawn)?;

    while let Some(batch) = receive_batch(&lines) {
        let parsed: Vec<_> = batch.into_par_iter().map(|line| line.parse(name)).collect();
        let mut specs = Vec::with_capacity(parsed.len());
        let parse_result = parsed.into_iter().try_for_each(|case| case.map(|(spec, _)| specs.push(spec)));
        for outcome in evaluator.evaluate(&specs)? {
            serde_json::to_writer(&mut *output, &OutcomeJson::from(&outcome)).map_err(io::Error::from)?;
            output.write_all(b"\n")?;
        }
        output.flush()?;
        parse_result?;
    }
    Ok(())
}

fn receive_batch(lines: &Receiver<CaseLine>) -> Option<Vec<CaseLine>> {
    let (mut batch, mut byte_count) = (vec![lines.recv().ok()?], 0);
    while batch.len() < MAX_LINES_PER_THREAD * rayon::current_num_threads() && byte_count < MAX_BATCH_BYTES {
        let Ok(line) = lines.recv_timeout(IDLE_TIMEOUT) else { break };
        byte_count += line.count_bytes();
        batch.push(line);
    }
    Some(batch)
}
