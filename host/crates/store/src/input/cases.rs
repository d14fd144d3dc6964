//! Reading cases, each a JSON object that begins on a new line.

use std::io::{BufRead, BufReader, Read};

use ambler_search::config::WorldSettings;
use ambler_search::episode::{CaseError, CreatureSpec, EpisodeSpec, parse_case, parse_creature};
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};

use super::decode_text;
use crate::error::{Result, StoreError};

/// A case with every digit of its heights has about 4 KB.
const MAX_CASE_BYTES: usize = 1 << 20;

/// The text of one case, which may have several lines. Parsing is a separate step, so that it can run in parallel.
pub struct CaseLine {
    /// The number of its first line, from 1.
    pub number: u64,
    /// The text, or why it cannot be read.
    text: Result<Vec<u8>, String>,
}

impl CaseLine {
    /// The length of the text in bytes.
    pub fn count_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, Vec::len)
    }

    /// The episode, and the settings of its world. `input_name` is for error messages.
    pub fn parse(&self, input_name: &str) -> Result<(EpisodeSpec, WorldSettings)> {
        self.parse_with(input_name, parse_case)
    }

    /// The creature, and the settings of its world. The case needs no heights.
    pub fn parse_creature(&self, input_name: &str) -> Result<(CreatureSpec, WorldSettings)> {
        self.parse_with(input_name, parse_creature)
    }

    /// The case as one line of JSON, with `creature` in place of `genome` and every other field as it is.
    pub fn decode(&self, input_name: &str) -> Result<String> {
        self.parse_with(input_name, |text| {
            let (_, creature) = CreatureSpec::from(parse_creature(text)?.0.to_definition()).to_json_entry();
            let to_error = |error: serde_json::Error| CaseError::Syntax(error.to_string());
            let (creature, text) =
                (to_raw_value(&creature).map_err(to_error)?, text.trim_prefix("\u{feff}".as_bytes()));
            let fields: IndexMap<String, &RawValue> = serde_json::from_slice(text).map_err(to_error)?;
            let fields = fields.iter().map(|(key, &value)| match &**key {
                "genome" | "creature" => ("creature", &*creature),
                key => (key, value),
            });
            let json = serde_json::to_string(&fields.collect::<IndexMap<_, _>>()).map_err(to_error)?;
            Ok(json.lines().map(str::trim).collect())
        })
    }

    fn parse_with<T>(&self, input_name: &str, parse: impl FnOnce(&[u8]) -> Result<T, CaseError>) -> Result<T> {
        let format_location = || format!("{input_name}, line {}", self.number);
        let text = self.text.as_ref().map_err(|message| StoreError::invalid_input(format_location(), message))?;
        parse(text).map_err(|source| StoreError::InvalidCase { location: format_location(), source })
    }
}

/// The number of braces that `line` opens, less those that it closes. A JSON string does not span lines.
fn count_open_braces(line: &[u8]) -> i64 {
    let (mut depth, mut is_in_string, mut bytes) = (0, false, line.iter());
    while let Some(byte) = bytes.find(|byte| matches!(byte, b'{' | b'}' | b'"' | b'\\')) {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'{' => depth += 1,
            _ => depth -= 1,
        }
    }
    depth
}

/// The lines of `input` that are not blank, up to and including the first that cannot be read.
fn iter_lines(input: impl Read) -> impl Iterator<Item = CaseLine> {
    let (mut input, mut has_failed) = (BufReader::with_capacity(1 << 16, decode_text(input)), false);
    let read_line = move |number| {
        let mut line = Vec::new();
        let text =
            match (!has_failed).then(|| input.by_ref().take(MAX_CASE_BYTES as u64 + 1).read_until(b'\n', &mut line))? {
                Ok(0) => return None,
                Ok(length) if length > MAX_CASE_BYTES => Err("expected a line of at most 1 MB".to_owned()),
                Ok(_) => Ok(line),
                Err(error) => Err(error.to_string()),
            };
        has_failed = text.is_err();
        Some(CaseLine { number, text })
    };
    (1..).map_while(read_line).filter(|line| !line.text.as_ref().is_ok_and(|text| text.trim_ascii().is_empty()))
}

/// The cases of `input`, up to and including the first that cannot be read. A case continues until its braces close, or
/// until a line is a whole case by itself, which shows that the one before it is truncated.
pub fn iter_case_lines(input: impl Read) -> impl Iterator<Item = CaseLine> {
    let mut lines = iter_lines(input).peekable();
    let is_continuation = |line: &CaseLine| line.text.as_ref().is_ok_and(|text| parse_creature(text).is_err());
    std::iter::from_fn(move || {
        let mut case = lines.next()?;
        let Ok(text) = &mut case.text else { return Some(case) };
        let (mut depth, mut last_number) = (count_open_braces(text), case.number);
        while depth > 0
            && text.len() <= MAX_CASE_BYTES
            && let Some(CaseLine { text: Ok(line), number }) = lines.next_if(is_continuation)
        {
            depth += count_open_braces(&line);
            // Blank lines are restored, so that an error has the right line number.
            let blank_count = (number - std::mem::replace(&mut last_number, number) - 1).min(MAX_CASE_BYTES as u64);
            text.extend(std::iter::repeat_n(b'\n', blank_count as usize).chain(line));
        }
        Some(case)
    })
}

/// The case on the line of `input` with `line_number`, counted from 1, or else its first case.
pub fn read_case(input: impl Read, input_name: &str, line_number: Option<u64>) -> Result<EpisodeSpec> {
    let line = iter_case_lines(input)
        .find(|line| line_number.is_none_or(|number| number == line.number) || line.text.is_err());
    let suffix = line_number.map_or_default(|number| format!(" on line {number}"));
    let line = line.ok_or_else(|| StoreError::invalid_input(input_name, format!("found no case{suffix}")))?;
    line.parse(input_name).map(|(spec, _)| spec)
}
