//! Reading users' text files.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Decodes `bytes` to UTF-8. A byte-order mark is dropped, and UTF-16 with one is converted.
pub fn decode_text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes)
}

/// Reads `input` through [`decode_text`]. Returns `None` if the text is longer than `max_bytes`.
pub(super) fn read_limited(input: impl Read, max_bytes: u64) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let length = decode_text(input).take(max_bytes + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= max_bytes).then_some(bytes))
}

/// The error message for a list that [`has_decimal_commas`].
pub(crate) const DECIMAL_COMMA_ERROR: &str = "a comma with no space after it may be a decimal mark here; \
    expected decimal points, or a space after every comma";

/// Whether a list is spaced like `1,6, 3,7`.
pub(crate) fn has_decimal_commas(list: &str) -> bool {
    let is_digits = |part: &str| part.trim().parse::<i64>().is_ok();
    let is_number = |item: &str| item.splitn(2, ',').all(is_digits);
    list.contains(", ") && list.split(", ").all(is_number) && list.split(", ").any(|item| item.contains(','))
}

/// The delimiter of a CSV file. Numbers with spaces between them, as NumPy writes them, are returned with tabs instead.
pub(crate) fn detect_delimiter(csv: &str) -> (Cow<'_, str>, u8) {
    const SAMPLE_BYTES: usize = 1 << 16;
    let last_line = csv.trim_end().lines().next_back().unwrap_or_default();
    let word_count = last_line.split_whitespace().count();
    let is_number = |word: &str| word.replacen(',', ".", 1).parse::<f64>().is_ok() && !word.ends_with(',');
    if word_count > 1 && !last_line.contains('\t') && last_line.split_whitespace().all(is_number) {
        // A line with another number of words is a title, or an error.
        let convert = |line: &str| match line.trim_prefix('#').replace(" (", "(").replace(" [", "[") {
            words if words.split_whitespace().count() == word_count => {
                words.split_whitespace().collect::<Vec<_>>().join("\t") + "\n"
            }
            _ => format!("{line}\n"),
        };
        return (csv.lines().map(convert).collect(), b'\t');
    }
    // In a single row, the commas beside semicolons are inside numbers.
    if last_line.trim() == csv.trim() && csv.contains(';') {
        return (csv.into(), b';');
    }
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(&csv.as_bytes()[..csv.len().min(SAMPLE_BYTES)]);
    let delimiter = sniffed.ok().map(|metadata| metadata.dialect.delimiter);
    (csv.into(), delimiter.filter(|delimiter| b";\t|".contains(delimiter)).unwrap_or(b','))
}
