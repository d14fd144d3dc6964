//! Reading and changing settings by their keys.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::schema::Setting;
use super::{ConfigError, Value, toml};

/// A struct of settings that are addressed by keys such as `world.gravity`.
pub trait Settings: Serialize + DeserializeOwned {
    #[doc(hidden)]
    fn get_schema() -> &'static [Setting];

    /// Every key with its value, in the order of their declaration.
    fn list_values(&self) -> Vec<(String, Value)> {
        let json = to_json(self);
        Self::get_schema().iter().map(|setting| (setting.key.clone(), read_value(&json, setting))).collect()
    }

    /// Returns `None` if `key` is unknown.
    fn get(&self, key: &str) -> Option<Value> {
        Some(read_value(&to_json(self), find_setting::<Self>(key).ok()?))
    }

    /// Changes one setting. The error for an unknown `key` suggests a similar one.
    fn set(&mut self, key: &str, value: &Value) -> Result<(), ConfigError> {
        edit_json(self, |json| write_value::<Self>(json, key, value))
    }

    /// Changes the settings that the TOML `text` names.
    fn apply_toml(&mut self, text: &str) -> Result<(), ConfigError> {
        edit_json(self, |json| {
            toml::parse(text, |table| {
                toml::visit_values::<Self>(&table, &mut |key, value| match key.split('.').next() {
                    Some(key @ ("variants" | "runs")) => {
                        Err(ConfigError::Syntax(format!("`{key}` belongs in the file of a study")))
                    }
                    _ => write_value::<Self>(json, key, &value.into()),
                })
            })
        })
    }

    /// Every setting as TOML that parses back to the same values. `with_comments` adds descriptions and ranges.
    fn to_toml(&self, with_comments: bool) -> String {
        let (mut text, mut current_section) = (String::new(), "");
        for (setting, (_, value)) in Self::get_schema().iter().zip(self.list_values()) {
            let (section, name) = setting.key.split_once('.').unwrap_or(("", &setting.key));
            if std::mem::replace(&mut current_section, section) != section {
                text += &format!("\n[{section}]\n");
            }
            if with_comments {
                text += &format!("\n{}", setting.to_comment());
            }
            text += &format!("{name} = {value}\n");
        }
        text.trim_start().to_owned()
    }
}

/// Implements [`Settings`] for a struct that `section!` has declared.
macro_rules! impl_settings {
    ($name:ident) => {
        impl super::Settings for $name {
            fn get_schema() -> &'static [super::schema::Setting] {
                static SCHEMA: std::sync::OnceLock<Vec<super::schema::Setting>> = std::sync::OnceLock::new();
                SCHEMA.get_or_init(super::schema::Setting::list::<Self>)
            }
        }
    };
}
pub(super) use impl_settings;

pub(super) fn check_ranges<T: Settings>(settings: &T) -> Result<(), ConfigError> {
    let json = to_json(settings);
    T::get_schema().iter().try_for_each(|setting| setting.convert(&read_value(&json, setting)).map(drop))
}

pub(super) fn to_json(settings: &impl Serialize) -> Json {
    serde_json::to_value(settings).expect("settings are numbers and strings")
}

/// Leaves `settings` unchanged if `edit` fails.
fn edit_json<T: Settings>(
    settings: &mut T,
    edit: impl FnOnce(&mut Json) -> Result<(), ConfigError>,
) -> Result<(), ConfigError> {
    let mut json = to_json(settings);
    edit(&mut json)?;
    // JSON has no NaN, so a field that a program has set to NaN fails here.
    *settings = T::deserialize(json)
        .map_err(|error| check_ranges(settings).err().unwrap_or(ConfigError::Syntax(error.to_string())))?;
    Ok(())
}

fn read_value(json: &Json, setting: &Setting) -> Value {
    json.pointer(&setting.pointer).unwrap_or(&Json::Null).into()
}

fn write_value<T: Settings>(json: &mut Json, key: &str, value: &Value) -> Result<(), ConfigError> {
    *key.split('.').fold(json, |parent, name| &mut parent[name]) = find_setting::<T>(key)?.convert(value)?;
    Ok(())
}

fn find_setting<T: Settings>(key: &str) -> Result<&'static Setting, ConfigError> {
    T::get_schema().iter().find(|setting| setting.key == key).ok_or_else(|| {
        let suggestion = find_similar_key(key, T::get_schema().iter().map(|setting| &*setting.key));
        ConfigError::UnknownKey { key: key.to_owned(), suggestion: suggestion.map(String::from) }
    })
}

/// The known key that `key` most likely misspells, abbreviates or puts in the wrong section, if any is similar.
fn find_similar_key<'a>(key: &str, known_keys: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.7;
    const MIN_SUBSTRING_LENGTH: usize = 3;
    let key = key.to_lowercase();
    let get_name = |key: &str| key.rsplit('.').next().unwrap_or(key).to_owned();
    let name = get_name(&key);
    let compute_similarity = |known: &str| {
        let (known_name, section) = (get_name(known), known.split_once('.').map_or("", |(section, _)| section));
        let is_substring = (known_name.contains(&name) || name.contains(&known_name))
            && name.len().min(known_name.len()) >= MIN_SUBSTRING_LENGTH;
        let name_similarity = strsim::normalized_damerau_levenshtein(&name, &known_name);
        let section_similarity = strsim::normalized_damerau_levenshtein(&key, section);
        name_similarity.max(section_similarity).max(if is_substring { MIN_SIMILARITY } else { 0.0 })
    };
    // Among names that are equally similar, the section decides.
    let scored = known_keys.map(|known| (compute_similarity(known), strsim::jaro(&key, known), known));
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.filter(|(similarity, ..)| *similarity >= MIN_SIMILARITY).map(|(.., known)| known)
}
