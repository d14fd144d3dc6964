//! The `ambler` command: flags in, one library call, text out. Results go to standard output, and all else to standard error.

mod arguments;
mod commands;
mod console;
mod error;
mod evaluator_args;
pub mod firmware;
mod help;
mod output;
mod progress;
mod ranks;
mod settings;
mod signals;
mod terrain_args;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use ambler_eval::cluster::Coordinator;
use ambler_search::config::Settings;
use arguments::{Arguments, Command};
use clap::FromArgMatches;
use commands::*;
pub use error::Error;
use error::Result;

/// Runs the command with these `arguments`, of which the first is its name, and returns the exit status. For `--help`
/// and for an invalid flag, it exits the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    log::set_logger(&console::StderrLogger).ok();
    log::set_max_level(log::LevelFilter::Info);
    let matches = help::build_command().get_matches_from(arguments);
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let Err(error) = ranks::run_on_rank(arguments.command, dispatch) else { return 0 };
    match error {
        Error::Interrupted(_) => log::info!("{error}"),
        _ if error.get_exit_status() != 0 => log::error!("{error}"),
        _ => {}
    }
    error.get_exit_status()
}

fn dispatch(coordinator: &Coordinator, command: Command) -> Result<()> {
    let output = &mut BufWriter::new(io::stdout());
    if command.writes_outputs() {
        signals::remove_temporary_files_on_signal()?;
    }
    match command {
        Command::Run(args) => run::start_run(args, coordinator, output),
        Command::Study(args) => study::start_study(args, coordinator, output),
        Command::Test(args) => test::test_run(args, output),
        Command::Adapt(args) => adapt::adapt_run(args, output),
        Command::Breed(args) => breed::start_breeding(args, output),
        Command::Resume(args) => resume::resume_directory(args, coordinator, output),
        Command::Status(args) => status::print_status(args, output),
        #[cfg(feature = "viewer")]
        Command::View(args) => view::serve_viewer(args, output),
        #[cfg(feature = "viewer")]
        Command::Report(args) => report::create_report(args, output),
        #[cfg(feature = "viewer")]
        Command::Replay(args) => replay::create_replay(args, output),
        Command::Eval(args) => eval::evaluate_file(args, output),
        Command::Decode(args) => decode::decode_file(args, output),
        Command::Export(args) => export::export_table(args, output),
        Command::Verify(args) => verify::run_verification(args, output),
        Command::Audit(args) => audit::audit_run(args, output),
        Command::Node(command) => node::run_node_command(command, output),
        Command::Config(settings) => {
            Ok(output.write_all(settings.to_builder()?.build_config()?.to_toml(true).as_bytes())?)
        }
        Command::Completions { shell } => Ok(help::write_completions(shell, output)?),
    }?;
    Ok(output.flush()?)
}
