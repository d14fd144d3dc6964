//! Cases and outcomes as JSON objects.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ambler_kernel::episode::Outcome;
use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain, TerrainError};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{CreatureJson, CreatureSpec, EpisodeSpec};
use crate::config::{ConfigError, Settings, Value, WorldSettings};

const EXPECTED_OBJECT: &str = r#"expected one whole JSON object for each case, as in {"genome": "…", "heights": […]}"#;

/// Why a case is rejected.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum CaseError {
    #[error("{0}")]
    Syntax(String),
    #[error("{field}: {message}")]
    InvalidField { field: String, message: String },
    #[error("unknown key {key:?}; did you mean {expected}?")]
    MisplacedKey { key: String, expected: String },
    #[error("world: {0}")]
    World(#[from] ConfigError),
}

impl CaseError {
    fn invalid_field(field: impl ToString, message: impl ToString) -> Self {
        Self::InvalidField { field: field.to_string(), message: message.to_string() }
    }
}

#[derive(Deserialize)]
struct CaseJson {
    genome: Option<String>,
    creature: Option<CreatureJson>,
    heights: Option<Vec<f64>>,
    /// The values stay unparsed, as an integer setting accepts 2.0 and rejects the ambiguous 2.000.
    world: Option<BTreeMap<String, Box<RawValue>>>,
}

/// Parses one JSON object. Also returns the settings that the episode's world comes from.
pub fn parse_case(line: &[u8]) -> Result<(EpisodeSpec, WorldSettings), CaseError> {
    let (creature, heights, world) = parse_fields(line)?;
    let heights = heights.ok_or_else(|| CaseError::Syntax("missing field `heights`".into()))?;
    Ok((EpisodeSpec::new(creature, terrain_from_f64(&heights)?, world.to_world()), world))
}

/// Parses the creature and the world of a case, which needs no `heights`.
pub fn parse_creature(line: &[u8]) -> Result<(CreatureSpec, WorldSettings), CaseError> {
    parse_fields(line).map(|(creature, _, world)| (creature, world))
}

fn parse_fields(line: &[u8]) -> Result<(CreatureSpec, Option<Vec<f64>>, WorldSettings), CaseError> {
    // Each of several concatenated files may begin with a byte-order mark.
    let line = line.trim_prefix("\u{feff}".as_bytes());
    // serde would also accept an array of the fields' values.
    if !line.trim_ascii().starts_with(b"{") {
        let found = String::from_utf8_lossy(line.trim_ascii()).chars().take(30).collect::<String>();
        return Err(CaseError::Syntax(format!("{EXPECTED_OBJECT}, with no title, header or CSV; found {found:?}")));
    }
    let (mut deserializer, mut ignored_keys) = (serde_json::Deserializer::from_slice(line), Vec::new());
    let parsed = serde_ignored::deserialize(&mut deserializer, |path| ignored_keys.push(path.to_string()));
    let CaseJson { genome, creature, heights, world } =
        parsed.and_then(|parsed| deserializer.end().map(|()| parsed)).map_err(|error| diagnose_json(line, &error))?;
    let creature = match (genome, creature) {
        (Some(genome), None) => {
            CreatureSpec::Genome(genome.trim().parse().map_err(|error| CaseError::invalid_field("genome", error))?)
        }
        (None, Some(creature)) => {
            creature.to_definition().map_err(|message| CaseError::Syntax(format!("creature.{message}")))?.into()
        }
        (Some(_), Some(_)) => return Err(CaseError::Syntax("expected `genome` or `creature`, found both".into())),
        (None, None) => {
            let message = r#"missing field `genome`, or `creature` as in {"creature": {"modules": […]}}"#;
            return Err(CaseError::Syntax(message.into()));
        }
    };
    let (world, mut settings) = (world.unwrap_or_default(), WorldSettings::default());
    ignored_keys.iter().try_for_each(|key| check_not_meant_for_world(key, &world))?;
    for (key, raw) in &world {
        let is_number = raw.get().parse::<f64>().is_ok();
        settings.set(
            key,
            &if is_number { Value::from_argument(raw.get()) } else { Value::Other(format!("{:.80}", raw.get())) },
        )?;
    }
    Ok((creature, heights, settings))
}

/// Other top-level keys are ignored, but ignoring a misspelled `world`, or a setting outside it, would change the result.
fn check_not_meant_for_world(key: &str, world: &BTreeMap<String, Box<RawValue>>) -> Result<(), CaseError> {
    static SETTING_KEYS: LazyLock<Vec<String>> =
        LazyLock::new(|| WorldSettings::default().list_values().into_iter().map(|(key, _)| key).collect());
    fn normalize(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|character| character.is_alphanumeric()).map(|character| character.to_ascii_lowercase())
    }
    let name: String = normalize(key).collect();
    let setting = SETTING_KEYS.iter().find(|setting| normalize(setting).eq(name.trim_prefix("world").chars()));
    let expected = match setting {
        Some(setting) if !world.contains_key(setting) => format!(r#""world": {{"{setting}": …}}"#),
        None if name.contains('w') && strsim::osa_distance(&name, "world") <= 1 => r#""world""#.to_owned(),
        _ => return Ok(()),
    };
    Err(CaseError::MisplacedKey { key: key.to_owned(), expected })
}

/// Converts `heights` in metres to a terrain.
pub fn terrain_from_f64(heights: &[f64]) -> Result<Terrain, CaseError> {
    // Rounding must not bring a height that is just out of range into it.
    let allowed = 0.0..=Ground::MAX_HEIGHT.to_num();
    let exact: Vec<_> = heights
        .iter()
        .map(|height| if allowed.contains(height) { Real::from_num(*height) } else { Real::MAX })
        .collect();
    Terrain::new(&exact).map_err(|error| match error {
        TerrainError::Count(count) if count > Terrain::POINTS && count != Terrain::POINTS + Terrain::PAD_POINTS => {
            CaseError::invalid_field("heights", format!("{error}; do some have a decimal comma?"))
        }
        TerrainError::Count(_) => CaseError::invalid_field("heights", error),
        TerrainError::Height(index) => CaseError::invalid_field(
            format!("heights[{index}]"),
            format!("expected 0 to {} m, found {}", allowed.end(), heights[index]),
        ),
    })
}

/// Parses `line` again to find the field that failed. Tracking the path is too slow for lines that parse.
fn diagnose_json(line: &[u8], error: &serde_json::Error) -> CaseError {
    let (column, mut deserializer) = (error.column(), serde_json::Deserializer::from_slice(line));
    let path =
        serde_path_to_error::deserialize::<_, CaseJson>(&mut deserializer).err().map(|error| error.path().to_string());
    let position = if error.line() > 1 {
        format!("column {column} of the case's line {}", error.line())
    } else {
        format!("column {column}")
    };
    let line = line.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let message = format!(
        "{:.200} at {position}",
        error.to_string().trim_suffix(&format!(" at line {} column {column}", error.line()))
    );
    CaseError::Syntax(match (line.get(..column).unwrap_or_default(), path) {
        // Without a path, the object is valid and other text follows it.
        (_, path) if error.is_eof() || path.is_none() => EXPECTED_OBJECT.to_owned(),
        ([.., b';'], _) => {
            format!("expected commas between values and decimal points in them, found a semicolon at {position}")
        }
        ([.., b'0'..=b'9', b',', b'0'..=b'9'], _) if error.is_syntax() => {
            format!("expected a decimal point, found a comma at column {}", column - 1)
        }
        (_, Some(path)) if path != "." && path != "?" => {
            return CaseError::invalid_field(path.trim_suffix(".?"), message);
        }
        _ => message,
    })
}

/// Heights with seven decimals, the fewest that always read back to the same bits.
pub fn heights_to_f64(terrain: &Terrain) -> Vec<f64> {
    terrain.heights().iter().map(|height| (height.to_num::<f64>() * 1e7).round() / 1e7).collect()
}

/// The JSON object of a case, with its `fitness` and its number of `modules`.
pub fn to_case_json(
    spec: &EpisodeSpec,
    world: &WorldSettings,
    fitness: Real,
    modules: u8,
) -> serde_json::Map<String, serde_json::Value> {
    let world = Some(world.to_json()).filter(|changes| !changes.is_empty()).map(|changes| ("world", changes.into()));
    let fields = [spec.creature.to_json_entry(), ("fitness", f64::from(fitness).into()), ("modules", modules.into())];
    let fields = fields.into_iter().chain(world).chain([("heights", heights_to_f64(&spec.terrain).into())]);
    fields.map(|(key, value)| (key.to_owned(), value)).collect()
}

/// An outcome as users see it.
#[derive(Clone, Debug, Serialize)]
pub struct OutcomeJson {
    /// The root's last position, from 0 to 220.
    pub fitness: f64,
    /// The episode's length.
    pub steps: u32,
    /// `caught`, `finished` or `timeout`.
    pub end: &'static str,
    /// The creature's size.
    pub modules: u8,
    /// A hash of every body's final state, in hex.
    pub digest: String,
    /// In joules.
    pub motor_work: f64,
    /// The fraction of steps in which a module touched the ground.
    pub ground_share: f64,
    /// The root's net rotation, counter-clockwise.
    pub turns: f64,
    /// The greatest height of the root's centre above the ground, in metres.
    pub clearance: f64,
    /// The greatest rise of the centre of mass in one flight, in metres.
    pub jump_height: f64,
    /// The height of the lowest ground beneath the creature at the end, in metres.
    pub elevation: f64,
}

impl From<&Outcome> for OutcomeJson {
    fn from(outcome: &Outcome) -> Self {
        Self {
            fitness: outcome.fitness.to_num(),
            steps: outcome.steps,
            end: outcome.end.name(),
            modules: outcome.modules,
            digest: format!("{:016x}", outcome.digest),
            motor_work: outcome.behaviour.motor_work.to_num(),
            ground_share: f64::from(outcome.behaviour.grounded_steps) / f64::from(outcome.steps),
            turns: outcome.behaviour.turns.to_num(),
            clearance: outcome.behaviour.clearance.to_num(),
            jump_height: outcome.behaviour.jump_height.to_num(),
            elevation: outcome.behaviour.elevation.to_num(),
        }
    }
}
