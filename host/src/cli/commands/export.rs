//! `export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use ambler_search::breed::Artifact;
use ambler_search::breed::structure::FileFormat;
use ambler_search::config::Kind;
use ambler_store::breeding::StoredBreeding;
use ambler_store::tables::{TableName, list_candidate_rows};
use ambler_store::{Contents, TableExport};
use clap::Args;
use log::info;

use crate::cli::console::{build_enum_parser, print_line};
use crate::cli::error::{Error, Result};
use crate::cli::output::{
    check_not_compressed, check_output, create_output_directory, get_extension, is_stream, write_output,
};

const FORMATS: [&str; 5] = ["jsonl", "csv", "parquet", "schem", "nbt"];

/// Besides `jsonl`, the extensions that get JSON lines without a `--format`.
const JSONL_EXTENSIONS: [&str; 9] = ["", "dat", "json", "jsonlines", "log", "ndjson", "out", "tmp", "txt"];

#[derive(Args)]
pub struct ExportArgs {
    /// The directory of a run, a study or a breeding run
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The table [default: elites for a run, summary for a study, population for a breeding run]
    #[arg(long, value_parser = build_enum_parser::<TableName>())]
    what: Option<TableName>,
    /// The format; the last two are for structures [default: by the file's extension, or jsonl without one]
    #[arg(long, value_parser = FORMATS)]
    format: Option<String>,
    /// The one structure to write, by its row from 0
    #[arg(long, value_name = "N")]
    index: Option<usize>,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

pub fn export_table(args: ExportArgs, output: &mut dyn Write) -> Result<()> {
    let ExportArgs { directory, what, format, index, to } = args;
    let (format, to) = (format.as_deref(), to.as_deref());
    check_output(to, &[])?;
    let extension = to.map(get_extension).unwrap_or_default();
    if format.is_none() && !FORMATS.iter().chain(&JSONL_EXTENSIONS).any(|known| *known == extension) {
        to.map_or(Ok(()), check_not_compressed)?;
        return Err(Error::usage("--to", format!("expected a --format, or one of the endings {}", FORMATS.join(", "))));
    }
    let name = format.or(FORMATS.into_iter().find(|known| *known == extension)).unwrap_or("jsonl");
    if let Ok(format) = name.parse() {
        let TableExport { contents: Contents::Breeding(run), name: table } = TableExport::read(&directory, what)?
        else {
            return Err(Error::usage(directory.display(), "expected the directory of a breeding run"));
        };
        return export_structures(&run, table, (format, name), index, to, output);
    }
    let format =
        name.parse().map_err(|_| Error::usage("--format", format!("this build lacks the feature `{name}`")))?;
    if index.is_some() {
        return Err(Error::usage("--index", "this is for the formats schem and nbt"));
    }
    to.map_or(Ok(()), check_not_compressed)?;
    let table = TableExport::read(&directory, what)?;
    write_output(to, &[], output, |file| table.write(format, file))
}

/// Writes one structure if `to` is a file or a stream, and every structure of the table if it is a directory.
fn export_structures(
    run: &StoredBreeding,
    table: TableName,
    (format, extension): (FileFormat, &str),
    index: Option<usize>,
    to: Option<&Path>,
    output: &mut dyn Write,
) -> Result<()> {
    let rows = list_candidate_rows(run, table).filter(|_| run.header.kind == Kind::Structures);
    let rows = rows.ok_or_else(|| Error::usage("--format", format!("{extension} is for a table of structures")))?;
    let write = |index: usize, to: Option<&Path>, output: &mut dyn Write| match rows.get(index).map(|row| &row.artifact)
    {
        Some(Artifact::Structure(structure)) => {
            write_output(to, &[], output, |file| structure.write(&run.header.config.structure, format, file))
        }
        _ => Err(Error::usage("--index", format!("that table has {} rows, counted from 0", rows.len()))),
    };
    if rows.is_empty() {
        return Err(Error::usage(run.header.directory.display(), "that table has no structure yet"));
    }
    let is_file = |to: &Path| get_extension(to).parse::<FileFormat>().is_ok() || is_stream(to);
    match (to, index) {
        (Some(file), _) if get_extension(file).parse::<FileFormat>().is_ok_and(|implied| implied != format) => {
            Err(Error::usage("--to", format!("expected a file that ends in .{extension}")))
        }
        (_, Some(index)) if to.is_none_or(is_file) || index >= rows.len() => write(index, to, output),
        (Some(file), _) if is_file(file) => {
            let best = (0..rows.len()).rev().max_by_key(|&index| rows[index].sort_key()).unwrap_or(0);
            write(best, to, output)
                .map(|()| info!("This is row {best}. --index chooses another, and a directory for --to gets them all."))
        }
        (Some(directory), _) => {
            create_output_directory(directory)?;
            // File names are content hashes, so an export never overwrites a different structure.
            let file = |index: usize| directory.join(format!("{:016x}.{extension}", rows[index].artifact.id()));
            index.map_or(0..rows.len(), |index| index..index + 1).try_for_each(|index| {
                write(index, Some(&file(index)), output).and_then(|()| print_line(output, file(index).display()))
            })
        }
        (None, _) => Err(Error::usage("--to", "expected a directory for the structures, or a file for one")),
    }
}
