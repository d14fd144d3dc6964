//! The list of commands.

use clap::{Parser, Subcommand};

use super::commands::*;
use super::settings::SettingsArgs;

/// Co-evolves terrains and modular creatures, with the same bits on every machine.
#[derive(Parser)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a run; with no arguments, the paper's experiment with Ambler's own search
    Run(run::RunArgs),
    /// Run several variants over many seeds, and compare them; with no file, the paper's two maps
    #[command(after_help = study::STUDY_HELP)]
    Study(study::StudyArgs),
    /// Run a run's elites, or your creatures, on obstacle courses, or on your terrains, and print the best and the median fitness on each
    Test(test::TestArgs),
    /// Find a creature for a terrain that a run never saw, in few trials, and print it as a case
    Adapt(adapt::AdaptArgs),
    /// Breed Minecraft structures or creatures by picking what you like
    Breed(breed::BreedArgs),
    /// Continue or extend a run, a study or a breeding run
    Resume(resume::ResumeArgs),
    /// Show the metrics of a run, a study or a breeding run, finished or still going
    Status(status::StatusArgs),
    /// Open a live page for a run or a study, with its map and replays
    #[cfg(feature = "viewer")]
    View(view::ViewArgs),
    /// Write one HTML file with the figures and replays of a run, a study or a breeding run
    #[cfg(feature = "viewer")]
    Report(report::ReportArgs),
    /// Write one episode as a GIF, an SVG strip of poses, or a trajectory in JSON lines
    #[cfg(feature = "viewer")]
    Replay(replay::ReplayArgs),
    /// Evaluate cases: one JSON line out for each line in
    Eval(eval::EvalArgs),
    /// Print each case again, with its creature as data in place of its genome
    Decode(decode::DecodeArgs),
    /// Write a table of a run, a study or a breeding run
    Export(export::ExportArgs),
    /// Check this machine or a node against the built-in golden traces, or evaluate a run's elites again
    Verify(verify::VerifyArgs),
    /// Show how much fitness a run's elites retain after a 1 mm nudge and, if built with it, in Box2D
    Audit(audit::AuditArgs),
    /// Find, flash and check the boards that evaluate for this machine
    #[command(subcommand)]
    Node(node::NodeCommand),
    /// Print the settings as TOML, each with its meaning and range
    Config(SettingsArgs),
    /// Print a script that lets a shell complete Ambler's commands and flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it writes files other than those of a run or a study, and so has no graceful stop of its own.
    pub fn writes_outputs(&self) -> bool {
        match self {
            #[cfg(feature = "viewer")]
            Self::Report(_) | Self::Replay(_) => true,
            command => matches!(command, Self::Export(_) | Self::Node(node::NodeCommand::Flash(_))),
        }
    }
}
