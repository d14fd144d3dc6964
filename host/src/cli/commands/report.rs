//! `report`.

use std::io::{self, Write};
use std::path::PathBuf;

use ambler_viewer::Report;
use clap::Args;
use log::info;
use rayon::prelude::*;

use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::output::{check_output, create_output_directory, get_extension, is_stream, write_output};

#[derive(Args)]
pub struct ReportArgs {
    /// The directory of a run, a study or a breeding run; or several runs or studies, to compare them
    #[arg(value_name = "DIR", required = true)]
    directories: Vec<PathBuf>,
    /// The file to write [default: report.html in that directory, or comparison.html here for several]
    #[arg(long, value_name = "FILE.html")]
    to: Option<PathBuf>,
    /// Also write each chart into this directory, as SVG and as PNG
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn create_report(args: ReportArgs, output: &mut (dyn Write + Send)) -> Result<()> {
    args.evaluator_args.run(|_| write_report(&args.directories, args.to, args.charts, output))
}

fn write_report(
    directories: &[PathBuf],
    to: Option<PathBuf>,
    charts: Option<PathBuf>,
    output: &mut dyn Write,
) -> Result<()> {
    let to = to.unwrap_or_else(|| match directories {
        [directory] => directory.join("report.html"),
        _ => "comparison.html".into(),
    });
    check_output(Some(&to), &[])?;
    if !["", "htm", "html", "tmp"].contains(&&*get_extension(&to)) {
        return Err(Error::usage("--to", "a report is HTML, so expected a .html file; --charts writes SVG and PNG"));
    }
    let report = match directories {
        [directory] => Report::read(directory),
        _ => Report::compare(directories),
    }?;
    write_output(Some(&to), &[], output, |file| file.write_all(report.to_html().as_bytes()))?;
    if !is_stream(&to) {
        writeln!(output, "{}", to.display())?;
    }
    if let Some(charts) = charts {
        create_output_directory(&charts)?;
        report.charts().par_bridge().try_for_each(|chart| {
            [("svg", chart.svg.clone().into_bytes()), ("png", chart.to_png())].iter().try_for_each(
                |(extension, bytes)| {
                    let path = charts.join(&chart.name).with_added_extension(extension);
                    write_output(Some(&path), &[], &mut io::stdout(), |file| file.write_all(bytes))
                },
            )
        })?;
        info!("{} charts are in {}, as SVG and as PNG.", report.charts().count(), charts.display());
    }
    Ok(())
}
