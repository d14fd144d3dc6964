//! Units of length, as headers write them.

/// The spellings of each unit that is converted, and its length in metres.
const UNITS: [(&[&str], f64); 5] = [
    (&["m", "metres", "meters", "metre", "meter", "masl"], 1.0),
    (&["cm", "centimetres", "centimeters"], 0.01),
    (&["mm", "millimetres", "millimeters"], 0.001),
    (&["km", "kilometres", "kilometers"], 1000.0),
    (&["ft", "feet"], 0.3048),
];
pub(super) const UNIT_SYMBOLS: &str = "m, cm, mm, km and ft";
const UNSUPPORTED_UNITS: [&str; 7] = ["dm", "inch", "inches", "mi", "miles", "yards", "yd"];

/// The symbol and the length in metres of the unit that `text` starts with, as in `(m a.s.l.)`.
pub(super) fn find_unit(text: &str) -> Option<(&'static str, f64)> {
    let word = text.trim_matches(['(', ')', '[', ']', ' ']).split(' ').next()?;
    let unit = UNITS.iter().find(|(spellings, _)| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(word)));
    unit.map(|(spellings, metres)| (spellings[0], *metres))
}

/// Refuses `text`, such as a title, if it states a unit that is neither metres nor one of those that are `applied`.
pub(super) fn check_no_other_unit(text: &str, applied: &[Option<&str>]) -> Result<(), String> {
    let text = format!(" {text:.1000}").to_lowercase();
    let words: Vec<_> = text.split(|character: char| !character.is_alphanumeric()).collect();
    let is_other = |word: &str| match find_unit(word) {
        Some((unit, _)) => unit != "m" && !applied.contains(&Some(unit)),
        None => UNSUPPORTED_UNITS.contains(&word),
    };
    // After a number, as in `5 km`, a unit describes only that number.
    let stated = words.array_windows().find(|[before, word]| is_other(word) && before.parse::<u64>().is_err());
    match stated.map(|[_, word]| word).or(words.iter().rfind(|word| !word.is_empty()).filter(|word| **word == "in")) {
        Some(unit) => Err(format!(
            "{:?} states the unit {unit:?}, which is not applied from there; name a column with one of {UNIT_SYMBOLS}, \
             as in `height (cm)`",
            text.trim()
        )),
        None => Ok(()),
    }
}

/// A header's cell in lower case, as its name and its unit: anything in brackets, or a known unit as in `x_cm` or `x in cm`.
pub(super) fn split_unit(cell: &str) -> (String, String) {
    let cell = cell.trim_start_matches(['#', ' ']).to_lowercase();
    let in_brackets = cell.strip_suffix([')', ']']).and_then(|cell| cell.split_once(['(', '[']));
    let suffixed = cell.rsplit_once(['_', '-', ' ', '/']).filter(|(_, unit)| find_unit(unit).is_some());
    let (name, unit) =
        in_brackets.or(suffixed.map(|(name, unit)| (name.trim_suffix(" in"), unit))).unwrap_or((&cell, ""));
    (name.trim_end_matches([' ', '_', '/']).to_owned(), unit.to_owned())
}
