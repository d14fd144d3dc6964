//! `test`.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use ambler_search::episode::generate_courses;
use ambler_search::{MAX_INITIAL_SOLUTIONS, format_cell};
use ambler_store::input::{CaseLine, iter_case_lines};
use ambler_store::run::read_run;
use ambler_viewer::text::{TextTable, format_count};
use clap::Args;

use crate::cli::console::read_input;
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;
use crate::cli::terrain_args::ColumnArgs;
use crate::generalization::{CourseResult, CreatureSource, TestReport, TestSubject, test_creatures};

#[derive(Args)]
pub struct TestArgs {
    /// The run whose elites are tested, or a file of cases, which need no heights
    #[arg(value_name = "DIR|FILE")]
    source: PathBuf,
    /// One terrain as CSV or JSON, or JSON lines with "heights" and perhaps "name", or a directory of such files; - for standard input [default: the built-in obstacle courses]
    #[arg(long, value_name = "FILE|DIR")]
    terrains: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnArgs,
    /// Print one JSON object, with each course's best genome
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn test_run(
    TestArgs { source, terrains, columns, json, evaluator_args }: TestArgs,
    output: &mut dyn Write,
) -> Result<()> {
    let courses = terrains.map_or_else(|| Ok(generate_courses()), |path| columns.read_courses(&path))?;
    let subjects = if source.is_dir() || !source.exists() && source != *"-" {
        let run = read_run(&source)?;
        TestSubject::list_elites(&run.archives().map, run.config.world.to_world())
    } else {
        read_input(&source, read_subjects)?
    };
    let report = evaluator_args.run(|evaluator| Ok(test_creatures(&subjects, &courses, evaluator)?))?;
    match json {
        true => writeln!(output, "{}", serde_json::to_string(&report).map_err(io::Error::from)?)?,
        false => write!(output, "{}", format_test_report(&report))?,
    }
    Ok(())
}

fn read_subjects(input: impl Read, name: &str) -> Result<Vec<TestSubject>> {
    let to_subject = |line: CaseLine| {
        let (creature, world) = line.parse_creature(name)?;
        Ok(TestSubject { source: CreatureSource::Line(line.number), creature, world: world.to_world() })
    };
    let subjects =
        iter_case_lines(input).take(MAX_INITIAL_SOLUTIONS + 1).map(to_subject).collect::<Result<Vec<_>>>()?;
    match subjects.len() {
        1..=MAX_INITIAL_SOLUTIONS => Ok(subjects),
        _ => Err(Error::usage(name, format!("expected 1 to {MAX_INITIAL_SOLUTIONS} cases"))),
    }
}

/// A table with a row for each course, and the means beneath it.
fn format_test_report(report: &TestReport) -> String {
    let format_row = |CourseResult { name, best, median, finished, source, .. }: &CourseResult| {
        // A name comes from the user's file, and must not send control sequences to the terminal.
        let name = name.replace(char::is_control, " ");
        let source = match *source {
            CreatureSource::Cell(cell) => format_cell(cell),
            CreatureSource::Line(line) => line.to_string(),
        };
        vec![name, format!("{best:.1}"), format!("{median:.1}"), format_count(*finished), source]
    };
    let (source_header, noun) = match report.courses.first().map(|course| course.source) {
        Some(CreatureSource::Line(_)) => {
            ("Best creature's line", if report.num_elites == 1 { "creature" } else { "creatures" })
        }
        _ => ("Best elite's cell", "elites"),
    };
    let table = TextTable {
        header: ["Course", "Best", "Median", "Finishers", source_header].map(String::from).into(),
        text_columns: 1,
        rows: report.courses.iter().map(format_row).collect(),
        caption: format!(
            "Fitness of {} {noun}, where 220 is the finish. Mean of the best {:.1}, mean of the medians {:.1}.",
            format_count(report.num_elites),
            report.mean_best,
            report.mean_median
        ),
    };
    table.to_text().trim_start().to_owned()
}
