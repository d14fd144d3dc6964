//! Parsing TOML, with errors that name the line.

use toml::de::{DeTable, DeValue};

use super::schema::COMMA_IN_NUMBER;
use super::{ConfigError, Settings};

/// An error, after its byte offset in the text.
pub type LocatedError = (usize, ConfigError);

/// Decodes a file as UTF-8. Other encodings are tolerated in comments, where they cannot change a setting.
pub fn decode(bytes: &[u8]) -> Result<String, ConfigError> {
    let is_invalid = |line: &[u8]| {
        line.utf8_chunks()
            .next()
            .is_some_and(|start| !start.invalid().is_empty() && !remove_strings(start.valid()).contains('#'))
    };
    let source = ConfigError::Syntax("expected UTF-8; save the file in that encoding".into()).into();
    match bytes.split(|&byte| byte == b'\n').position(is_invalid) {
        Some(index) => Err(ConfigError::AtLine { line: index + 1, source }),
        None => Ok(String::from_utf8_lossy(bytes).into_owned()),
    }
}

/// Parses `text` and passes its table to `interpret`.
pub fn parse<T>(text: &str, interpret: impl FnOnce(DeTable) -> Result<T, LocatedError>) -> Result<T, ConfigError> {
    let get_line_index = |offset: usize| text[..text.floor_char_boundary(offset)].matches('\n').count();
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.split('\n').nth(get_line_index(offset)).unwrap_or("").trim();
        let message = diagnose_syntax(line).unwrap_or(error.message());
        (offset, ConfigError::Syntax(format!("{message}, in `{:.80}`", line.replace(char::is_control, " "))))
    });
    let result = table.and_then(|table| interpret(table.into_inner()));
    result.map_err(|(offset, error)| ConfigError::AtLine { line: get_line_index(offset) + 1, source: error.into() })
}

fn remove_strings(line: &str) -> String {
    line.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join("\"")
}

/// Recognises the syntax of other file formats in `line`, for which the parser would only name an expected token.
fn diagnose_syntax(line: &str) -> Option<&'static str> {
    let line = remove_strings(line);
    let code = line.split('#').next().unwrap_or_default();
    let is_number_comma =
        |[before, comma, after]: &[u8; 3]| before.is_ascii_digit() && *comma == b',' && after.is_ascii_digit();
    Some(match code {
        _ if code.contains(['\u{a0}', '\u{202f}']) => "expected a plain space, found a non-breaking one",
        _ if code.contains(['“', '”', '„', '‘', '’']) => "expected straight quotes, found typographic ones",
        _ if code.contains(';') => "expected no semicolon: a comment starts with #, and commas divide a list",
        _ if !code.contains('[') && code.as_bytes().array_windows().any(is_number_comma) => COMMA_IN_NUMBER,
        _ if !code.trim().is_empty() && !code.contains(['=', '[', ']', '"']) => {
            "expected `key = value`; a title or a comment starts with #"
        }
        _ => return None,
    })
}

type Visitor<'a> = dyn FnMut(&str, &DeValue) -> Result<(), ConfigError> + 'a;

/// Calls `visit` with each value of `table` and its full key, such as `world.gravity`.
pub fn visit_values<T: Settings>(table: &DeTable, visit: &mut Visitor) -> Result<(), LocatedError> {
    visit_section::<T>(table, "", visit)
}

fn visit_section<T: Settings>(table: &DeTable, prefix: &str, visit: &mut Visitor) -> Result<(), LocatedError> {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref());
        let inner_prefix = format!("{key}.");
        let has_key = |predicate: &dyn Fn(&str) -> bool| T::get_schema().iter().any(|setting| predicate(&setting.key));
        match value.get_ref() {
            // An unknown section is entered too, as its keys give the best suggestion. A table with `from` is a range.
            DeValue::Table(inner)
                if has_key(&|known| known.starts_with(&inner_prefix))
                    || !inner.is_empty() && !inner.contains_key("from") && !has_key(&|known| known == key) =>
            {
                visit_section::<T>(inner, &inner_prefix, visit)?;
            }
            value => visit(&key, value).map_err(|error| (name.span().start, error))?,
        }
    }
    Ok(())
}
