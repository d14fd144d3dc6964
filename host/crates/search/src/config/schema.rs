//! Declaring settings, and listing them from their JSON Schema.

use std::fmt;
use std::ops::RangeInclusive;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::Value as Json;

use super::{ConfigError, Value};

pub(super) const COMMA_IN_NUMBER: &str =
    "a comma in a number may be a decimal mark or divide thousands; expected a decimal point and no separator";

/// A structure stores each name as a one-byte index into its list.
const MAX_NAMES: usize = 256;

/// Declares a struct of settings, each as `name: type = default, range;`. Only numbers have a range.
macro_rules! section {
    // The derive macro cannot parse a range expression, but passes this macro call through.
    (@restrict $type:ty, $range:expr) => { super::schema::restrict_range::<$type>($range) };
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr $(, $range:expr)?;)* }) => {
        #[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* $(#[schemars(transform = section!(@restrict $type, $range))])? pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}
pub(super) use section;

pub(super) fn restrict_range<T: Copy + Into<Json>>(range: RangeInclusive<T>) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.insert("minimum".into(), (*range.start()).into());
        schema.insert("maximum".into(), (*range.end()).into());
    }
}

/// The values that a setting allows. It displays as a phrase.
enum Domain {
    Integer(RangeInclusive<u64>),
    Float(RangeInclusive<f64>),
    Choice(Vec<String>),
    /// A list of these names or, if there are none, of block names.
    Names(Vec<String>),
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = |names: &[String]| names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" or ");
        match self {
            Self::Integer(range) => write!(formatter, "a whole number from {} to {}", range.start(), range.end()),
            Self::Float(range) => write!(formatter, "a number from {} to {}", range.start(), range.end()),
            Self::Choice(names) => formatter.write_str(&quote(names)),
            Self::Names(names) if names.is_empty() => {
                write!(
                    formatter,
                    "a list of 1 to {MAX_NAMES} names of blocks, such as \"air\", \"oak_stairs\" and \"oak_log[axis=x]\""
                )
            }
            Self::Names(names) => write!(formatter, "a list of 1 to {MAX_NAMES} of {}", quote(names)),
        }
    }
}

/// One declared setting.
pub struct Setting {
    /// With its section, as in `world.gravity`.
    pub(super) key: String,
    /// The key as a JSON pointer.
    pub(super) pointer: String,
    description: String,
    domain: Domain,
}

impl Setting {
    /// The settings of `T`, in the order of their declaration.
    pub(super) fn list<T: JsonSchema>() -> Vec<Self> {
        let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        Self::from_schema("", generator.into_root_schema_for::<T>().as_value())
    }

    fn from_schema(pointer: &str, schema: &Json) -> Vec<Self> {
        let list_names = |schema: &Json| {
            let variants = schema["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["const"]);
            let names = schema["enum"].as_array().into_iter().flatten().chain(variants);
            names.filter_map(Json::as_str).map(String::from).collect()
        };
        let bounds = [&schema["minimum"], &schema["maximum"]];
        let domain = match (schema["type"].as_str(), bounds.map(Json::as_u64), bounds.map(Json::as_f64)) {
            (Some("object"), ..) => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                return fields
                    .flat_map(|(name, field)| Self::from_schema(&format!("{pointer}/{name}"), field))
                    .collect();
            }
            (Some("integer"), [Some(min), Some(max)], _) => Domain::Integer(min..=max),
            (Some("number"), _, [Some(min), Some(max)]) => Domain::Float(min..=max),
            (Some("array"), ..) => Domain::Names(list_names(&schema["items"])),
            _ => Domain::Choice(list_names(schema)),
        };
        let description = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        vec![Self { key: pointer[1..].replace('/', "."), pointer: pointer.to_owned(), description, domain }]
    }

    /// The description and the allowed values, as TOML comments.
    pub(super) fn to_comment(&self) -> String {
        format!("# {}\n# Allowed: {}.\n", self.description, self.domain)
    }

    /// Converts `value` to the setting's type, and checks its range.
    pub(super) fn convert(&self, value: &Value) -> Result<Json, ConfigError> {
        let converted = match (&self.domain, value) {
            (Domain::Integer(range), &Value::Integer(number)) => {
                u64::try_from(number).ok().filter(|number| range.contains(number)).map(Json::from)
            }
            // Programs often write 2000 as 2000.0. Beyond 2⁵³ such a number may have been rounded.
            (Domain::Integer(range), &Value::Float(number))
                if number.fract() == 0.0 && (0.0..9e15).contains(&number) =>
            {
                range.contains(&(number as u64)).then(|| (number as u64).into())
            }
            (Domain::Float(range), _) => value.to_f64().filter(|number| range.contains(number)).map(Json::from),
            (Domain::Choice(names), Value::Text(text)) => {
                names.iter().find(|name| name.eq_ignore_ascii_case(text)).map(|name| name.as_str().into())
            }
            (Domain::Names(allowed), _) => {
                let is_allowed =
                    |name: &String| if allowed.is_empty() { is_block_name(name) } else { allowed.contains(name) };
                let names = value.to_names();
                ((1..=MAX_NAMES).contains(&names.len()) && names.iter().all(is_allowed)).then(|| names.into())
            }
            _ => None,
        };
        converted.ok_or_else(|| ConfigError::invalid_value(&self.key, self.describe_rejection(value)))
    }

    fn describe_rejection(&self, value: &Value) -> String {
        match (&self.domain, value) {
            (Domain::Integer(_), Value::AmbiguousFloat(number)) => {
                format!("{number}.000 could be {number} or {number}000; write it with no point")
            }
            (Domain::Integer(_) | Domain::Float(_), Value::Text(text)) if text.contains(',') => {
                format!("{COMMA_IN_NUMBER}, found {value}")
            }
            (domain @ (Domain::Integer(_) | Domain::Float(_)), Value::Text(text)) if text.parse::<f64>().is_ok() => {
                format!("expected {domain} with no quotes, found {value}")
            }
            (domain, _) => format!("expected {domain}, found {value}"),
        }
    }
}

/// Whether `text` is a block's ID, alone or with states as in `oak_log[axis=x]`.
fn is_block_name(text: &str) -> bool {
    let is_word = |word: &str| {
        (1..=64).contains(&word.len()) && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    };
    let is_state = |state: &str| state.split_once('=').is_some_and(|(key, value)| is_word(key) && is_word(value));
    match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        Some((id, states)) => is_word(id) && states.len() <= 256 && states.split(',').all(is_state),
        None => is_word(text),
    }
}
