//! Standard input, output and error, and text that the user types.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::error::{Error, Result};

/// Writes Ambler's log to standard error, with warnings as notes.
pub struct StderrLogger;

impl log::Log for StderrLogger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("ambler")
    }

    fn log(&self, record: &log::Record) {
        let prefix = match record.level() {
            log::Level::Error => "error: ",
            log::Level::Warn => "note: ",
            _ => "",
        };
        // A full or closed standard error must not end a run, as `eprintln!` would.
        if self.enabled(record.metadata()) {
            writeln!(io::stderr(), "{prefix}{}", record.args()).ok();
        }
    }

    fn flush(&self) {}
}

/// Passes `read` the file at `path`, or standard input for `-`, and its name for messages.
pub fn read_input<T, E>(path: &Path, read: impl FnOnce(Box<dyn Read + Send>, &str) -> Result<T, E>) -> Result<T>
where
    Error: From<E>,
{
    if path == Path::new("-") {
        return Ok(read(Box::new(io::stdin()), "standard input")?);
    }
    match File::open(path) {
        Ok(file) => Ok(read(Box::new(file), &path.display().to_string())?),
        Err(error) => Err(Error::usage(path.display(), error)),
    }
}

pub fn parse_number(text: &str, min: f64, max: f64) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (min..=max).contains(number))
        .ok_or(format!("expected a number from {min} to {max}"))
}

/// Parses a library's enum by the names of its variants, and shows their documentation in the help.
pub fn build_enum_parser<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + strum::VariantNames + strum::EnumMessage + Clone + Send + Sync + 'static,
{
    let describe = |name: &'static str| {
        let documentation = name.parse::<T>().ok().and_then(|variant| variant.get_documentation());
        PossibleValue::new(name).help(documentation.unwrap_or_default().trim_end_matches('.'))
    };
    PossibleValuesParser::new(T::VARIANTS.iter().copied().map(describe)).try_map(|name| name.parse::<T>())
}

/// A path as it must be typed in a command.
pub fn escape_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}").into() } else { text };
    shell_escape::escape(text).into_owned()
}

/// Writes and flushes a line. A closed pipe is ignored, as a check must still run to its end for its exit status.
pub fn print_line(output: &mut dyn Write, line: impl std::fmt::Display) -> Result<()> {
    match writeln!(output, "{line}").and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
