//! `decode`.

use std::io::Write;
use std::path::PathBuf;

use ambler_store::input::iter_case_lines;
use clap::Args;

use crate::cli::console::read_input;
use crate::cli::error::Result;

#[derive(Args)]
pub struct DecodeArgs {
    /// Cases as `eval` takes them, though they need no heights; - for standard input
    file: PathBuf,
}

/// Flushes each line, so that a script may wait for it.
pub fn decode_file(args: DecodeArgs, output: &mut dyn Write) -> Result<()> {
    read_input(&args.file, |input, name| {
        iter_case_lines(input).try_for_each(|line| -> Result<()> {
            writeln!(output, "{}", line.decode(name)?)?;
            Ok(output.flush()?)
        })
    })
}
