//! Settings that are drawn at random for each run.

use std::fmt;

use ambler_search::config::{Config, ConfigError, Settings, Value};
use ambler_search::{Random, StreamId};
use toml::Spanned;
use toml::de::DeValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::input::text;

const MAX_CHOICES: usize = 100;
const RANGE_FORM: &str = "a range such as { from = 0.01, to = 0.1 }, optionally with `log = true`";

/// The distribution from which a setting is sampled.
#[derive(Clone, Debug, PartialEq)]
pub enum ParameterDistribution {
    /// Uniform over these values.
    Choice(Vec<Value>),
    /// Uniform or log-uniform over a range. For an integer setting, both bounds are inclusive.
    Range {
        /// The lower bound.
        from: f64,
        /// The upper bound.
        to: f64,
        /// Whether the distribution is log-uniform.
        log: bool,
    },
}

/// Formats a list's integers, with a space after a comma only where the source has one.
fn format_with_spacing(items: &[Spanned<DeValue>]) -> String {
    let format_item = |(index, item): (usize, &Spanned<DeValue>)| {
        let gap = items.get(index + 1).map_or(0, |next| next.span().start - item.span().end);
        [item.get_ref().as_integer().map_or("other", |number| number.as_str()), &", "[..gap.min(2)]].concat()
    };
    items.iter().enumerate().map(format_item).collect()
}

impl ParameterDistribution {
    /// Parses a list or a range table, and validates its values for the setting `key`. Returns `None` for a scalar.
    pub(super) fn from_toml(key: &str, toml: &DeValue) -> Result<Option<Self>, ConfigError> {
        let validate = |value: Value| Config::default().set(key, &value).map(|()| value);
        let reject = |expected: &str| Err(ConfigError::invalid_value(key, format!("expected {expected}")));
        match toml {
            DeValue::Array(_) | DeValue::Table(_) if key == "seed" => reject("the first seed; `runs` says how many"),
            DeValue::Array(items) if text::has_decimal_commas(&format_with_spacing(items)) => {
                Err(ConfigError::invalid_value(key, text::DECIMAL_COMMA_ERROR))
            }
            DeValue::Array(items) if (1..=MAX_CHOICES).contains(&items.len()) => {
                let values = items.iter().map(|item| validate(item.get_ref().into()));
                Ok(Some(Self::Choice(values.collect::<Result<_, _>>()?)))
            }
            DeValue::Array(_) => reject(&format!("a list of 1 to {MAX_CHOICES} values")),
            DeValue::Table(table) => {
                let get_field = |name: &str| table.get(name).map(|value| value.get_ref());
                let log = get_field("log").and_then(DeValue::as_bool);
                let (Some(from), Some(to), 2) =
                    (get_field("from"), get_field("to"), table.len() - usize::from(log.is_some()))
                else {
                    return reject(RANGE_FORM);
                };
                match (validate(from.into())?.to_f64(), validate(to.into())?.to_f64(), log.unwrap_or(false)) {
                    (Some(0.0), _, true) => reject("`from` above 0 with `log = true`"),
                    (Some(from), Some(to), log) if from <= to => Ok(Some(Self::Range { from, to, log })),
                    _ => reject("two numbers, with `from` at most `to`"),
                }
            }
            _ => Ok(None),
        }
    }

    /// Samples a value and sets `key` in `config`. The sample depends only on the seed and the key, so variants with
    /// the same range get the same values, and adding a distribution does not affect the others.
    pub(super) fn apply(&self, key: &str, config: &mut Config) -> Result<(), ConfigError> {
        let mut random = Random::new([config.seed, xxh3_64(key.as_bytes()), 0], StreamId::Setting);
        let value = match *self {
            Self::Choice(ref values) => values[random.draw_index(values.len())].clone(),
            Self::Range { from, to, log } => {
                let is_integer = matches!(config.get(key), Some(Value::Integer(_)));
                let (end, fraction) = (to + f64::from(is_integer), random.draw_fraction());
                let sample = if log { from * libm::pow(end / from, fraction) } else { from + (end - from) * fraction };
                Value::Float(if is_integer { libm::floor(sample) } else { sample }.clamp(from, to))
            }
        };
        config.set(key, &value)
    }
}

/// Formats the distribution as TOML.
impl fmt::Display for ParameterDistribution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(values) => {
                write!(formatter, "[{}]", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Range { from, to, log } => write!(formatter, "{{ from = {from:?}, to = {to:?}, log = {log} }}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw_samples(key: &str, distribution: &ParameterDistribution) -> Vec<f64> {
        let draw_sample = |seed| {
            let mut config = Config { seed, ..Config::default() };
            distribution.apply(key, &mut config).unwrap();
            config.get(key).unwrap().to_f64().unwrap()
        };
        (0..3000).map(draw_sample).collect()
    }

    #[track_caller]
    fn assert_uniform_bins(values: &[f64], edges: [f64; 4]) {
        let counts = edges
            .array_windows()
            .map(|&[low, high]| values.iter().filter(|&value| (low..high).contains(value)).count());
        let counts: Vec<_> = counts.collect();
        assert!(
            counts.iter().all(|count| (900..1100).contains(count)) && counts.iter().sum::<usize>() == 3000,
            "{counts:?}"
        );
    }

    #[test]
    fn samples_are_uniform_over_their_range() {
        let range = |from, to, log| ParameterDistribution::Range { from, to, log };
        assert_uniform_bins(&draw_samples("world.gravity", &range(3.0, 12.0, false)), [3.0, 6.0, 9.0, 12.0]);
        assert_uniform_bins(&draw_samples("world.gravity", &range(0.01, 10.0, true)), [0.01, 0.1, 1.0, 10.0]);
        assert_uniform_bins(&draw_samples("batch_size", &range(4.0, 6.0, false)), [4.0, 5.0, 6.0, 7.0]);
        let choice = ParameterDistribution::Choice([1, 20, 300].map(Value::Integer).into());
        assert_uniform_bins(&draw_samples("batch_size", &choice), [1.0, 20.0, 300.0, 301.0]);
        let unit = range(0.0, 1.0, false);
        assert_ne!(draw_samples("world.friction", &unit), draw_samples("world.gravity", &unit));
    }
}
