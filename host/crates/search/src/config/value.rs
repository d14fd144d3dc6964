//! The value of a setting as the user wrote it.

use std::fmt;

use toml::de::DeValue;

/// A value whose setting, and therefore whose expected type, is not known yet. It displays as TOML.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number with no decimal point.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// A number such as 1.000, which in many locales is a thousand. An integer setting rejects it.
    AmbiguousFloat(f64),
    /// A string.
    Text(String),
    /// A list of strings.
    Names(Vec<String>),
    /// The description of any other value, for an error message.
    Other(String),
}

impl Value {
    /// Parses a command-line argument, in which strings need no quotes.
    pub fn from_argument(text: &str) -> Self {
        let number = text.trim().replace('_', "");
        let is_ambiguous =
            number.strip_suffix(".000").is_some_and(|thousands| matches!(thousands.parse(), Ok(1..=999)));
        let float = number.parse().map(if is_ambiguous { Self::AmbiguousFloat } else { Self::Float });
        number.parse().map(Self::Integer).or(float).unwrap_or_else(|_| text.trim().trim_matches('"').into())
    }

    /// Returns `None` unless it is a number.
    pub fn to_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) | Self::AmbiguousFloat(number) => Some(number),
            _ => None,
        }
    }

    /// Splits a string at the commas outside block states. Letter case, spaces around punctuation and the namespace
    /// `minecraft:` are dropped.
    pub(super) fn to_names(&self) -> Vec<String> {
        let normalize = |name: &str| {
            let parts = name.trim_matches([' ', '"', '\'']).split_inclusive(['[', ']', ',', '=']);
            let trim_part = |part: &str| match part.strip_suffix(['[', ']', ',', '=']) {
                Some(word) => word.trim().to_owned() + &part[word.len()..],
                None => part.trim().to_owned(),
            };
            parts.map(trim_part).collect::<String>().to_lowercase().replace("minecraft:", "")
        };
        match self {
            Self::Names(names) => names.iter().map(|name| normalize(name)).collect(),
            Self::Text(text) => {
                let list = text.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(text);
                let mut is_in_states = false;
                let is_separator = |character: char| {
                    is_in_states = character == '[' || (is_in_states && character != ']');
                    character == ',' && !is_in_states
                };
                list.split(is_separator).map(normalize).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => write!(formatter, "{number}"),
            // The debug format parses back to the same bits, and always has a decimal point or an exponent.
            Self::Float(number) | Self::AmbiguousFloat(number) => write!(formatter, "{number:?}"),
            Self::Text(text) => write!(formatter, "{text:?}"),
            Self::Names(names) => write!(formatter, "{names:?}"),
            Self::Other(description) => formatter.write_str(description),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&DeValue<'_>> for Value {
    fn from(toml: &DeValue) -> Self {
        match toml {
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or(Self::Other(number.to_string()), Self::Integer),
            DeValue::Float(number) => Self::from_argument(number.as_str()),
            DeValue::String(text) => Self::Text(text.to_string()),
            DeValue::Array(items) if items.iter().all(|item| item.get_ref().is_str()) => {
                Self::Names(items.iter().filter_map(|item| Some(item.get_ref().as_str()?.to_owned())).collect())
            }
            other => Self::Other(format!("a value of type {}", other.type_str())),
        }
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Number(number) => {
                number.as_i128().map_or(Self::Float(number.as_f64().unwrap_or(f64::NAN)), Self::Integer)
            }
            serde_json::Value::String(text) => Self::Text(text.clone()),
            list => serde::Deserialize::deserialize(list).map_or_else(|_| Self::Other(list.to_string()), Self::Names),
        }
    }
}
