//! `status`.

use std::io::Write;
use std::path::PathBuf;

use ambler_store::Contents;
use ambler_viewer::text::{draw_map, format_breeding_summary, format_run_summary, format_study_summary};
use clap::Args;

use crate::cli::console::escape_path;
use crate::cli::error::Result;

#[derive(Args)]
pub struct StatusArgs {
    /// The directory of a run, a study or a breeding run
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn print_status(StatusArgs { directory, json }: StatusArgs, output: &mut dyn Write) -> Result<()> {
    let (contents, state) = Contents::read(&directory)?;
    match &contents {
        _ if json => writeln!(output, "{}", contents.to_status_json(state))?,
        Contents::Study(status) => write!(output, "{}", format_study_summary(status))?,
        Contents::Breeding(run) => write!(output, "State          {state}\n{}", format_breeding_summary(run))?,
        Contents::Run(run) => {
            let advice =
                (state == "stopped").then(|| format!("; continue with: ambler resume {}", escape_path(&directory)));
            writeln!(output, "State          {state}{}", advice.unwrap_or_default())?;
            write!(output, "{}", format_run_summary(&run.config, run.archives(), &run.digest))?;
            write!(output, "Versions       {}\n\n{}", run.versions, draw_map(&run.config, run.archives()))?;
        }
    }
    Ok(())
}
