//! Terrains in JSON. Values stay text until they are needed, as a tree of values takes up to 50 times the file's size.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::Profile;
use super::columns::{ColumnChoice, Columns, is_unit_name, is_x_name};
use super::points::parse_number;
use super::units::check_no_other_unit;

const MAX_TERRAINS: usize = 10_000;
const EXPECTED_FORMS: &str = r#"expected a list of heights, of [x, height] or of {"x": …, "height": …}, or an object with "heights" or "points""#;

fn parse_object(json: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    json.get().starts_with('{').then(|| serde_json::from_str(json.get()).ok())?
}

fn check_unit_keys(object: &IndexMap<String, &RawValue>) -> Result<(), String> {
    object.iter().filter(|(key, _)| is_unit_name(key)).try_for_each(|(_, unit)| check_no_other_unit(unit.get(), &[]))
}

fn is_list(json: &RawValue) -> bool {
    json.get().starts_with('[')
}

fn read_number(json: &RawValue) -> Result<f64, String> {
    // A string with a comma has the same two meanings as in CSV, and no dialect to decide them.
    parse_number(Some(json.get().trim_matches(['"', ' '])).filter(|text| !text.contains(',')).unwrap_or(json.get()))
}

/// Calls `visit` with each item's index and text, and returns their count. An error starts with the item's number.
fn visit_items(
    list: &RawValue,
    mut visit: impl FnMut(usize, &RawValue) -> Result<(), String>,
) -> Result<usize, String> {
    let items: Vec<&RawValue> = serde_json::from_str(list.get()).map_err(|_| EXPECTED_FORMS)?;
    for (index, item) in items.iter().enumerate() {
        visit(index, item).map_err(|message| format!("item {}: {message}", index + 1))?;
    }
    Ok(items.len())
}

/// A terrain and its name for each JSON value of `text`, or for each item of a list of terrains. A single terrain
/// without a name of its own gets `file_name`.
pub(super) fn read_profiles(
    text: &str,
    file_name: &str,
    choice: &ColumnChoice,
) -> Result<Vec<(String, Profile)>, String> {
    let (mut terrains, mut line, mut counted_bytes) = (Vec::new(), 1, 0);
    let mut add_terrain = |location: String, json: &RawValue| {
        let name = parse_object(json)
            .and_then(|object| object.get("name").map(|name| name.get()))
            .filter(|name| *name != "null");
        let name = name.map(|name| serde_json::from_str(name).unwrap_or_else(|_| name.to_owned()));
        terrains.push((name, location, read_profile(json, choice)?));
        if terrains.len() > MAX_TERRAINS { Err(format!("expected at most {MAX_TERRAINS} terrains")) } else { Ok(()) }
    };
    for json in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let json = json.map_err(|error| format!("expected a JSON list or object for each terrain: {error}"))?;
        let start = json.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted_bytes, start)..start].matches('\n').count();
        // A first item that contains a list is a terrain, as a point contains none.
        let items = json.get().strip_prefix('[').unwrap_or_default().trim_start();
        match items.starts_with('{') && items.split('}').next().is_some_and(|first| first.contains('[')) {
            true => visit_items(json, |index, item| add_terrain(format!("item {}", index + 1), item)).map(drop)?,
            false => add_terrain(format!("line {line}"), json).map_err(|message| format!("line {line}: {message}"))?,
        }
    }
    let is_single = terrains.len() == 1;
    let get_name =
        |name: Option<String>, location| name.unwrap_or(if is_single { file_name.to_owned() } else { location });
    Ok(terrains.into_iter().map(|(name, location, profile)| (get_name(name, location), profile)).collect())
}

fn read_profile(json: &RawValue, choice: &ColumnChoice) -> Result<Profile, String> {
    let Some(mut object) = parse_object(json) else { return read_points(json, choice) };
    check_unit_keys(&object)?;
    object.retain(|_, value| is_list(value));
    let (keys, lists): (Vec<_>, Vec<_>) = object.iter().map(|(key, list)| (&**key, *list)).unzip();
    let points = keys.iter().position(|key| ["points", "terrain"].contains(&&*key.to_lowercase()));
    if let Some(index) = points.filter(|_| !keys.iter().any(|key| choice.is_height_name(key) || is_x_name(key))) {
        return read_points(lists[index], choice);
    }
    if keys.is_empty() {
        return Err(EXPECTED_FORMS.into());
    }
    let count_numbers = |index: usize| visit_items(lists[index], |_, item| read_number(item).map(drop));
    let columns = choice.select(&keys, |index, height| count_numbers(index) == count_numbers(height))?;
    let (mut xs, mut profile) = (Vec::new(), Profile::empty());
    if let Some(x) = &columns.x {
        let x_count = visit_items(lists[x.index], |_, item| read_number(item).map(|x| xs.push(x)))?;
        let height_count = count_numbers(columns.height.index)?;
        if x_count != height_count {
            return Err(format!("expected as many x values as heights, found {x_count} and {height_count}"));
        }
    }
    visit_items(lists[columns.height.index], |index, item| {
        profile.push(xs.get(index).copied(), read_number(item)?, &columns)
    })?;
    profile.validate()
}

/// Reads a list of heights, of `[x, height]` pairs or of objects.
fn read_points(list: &RawValue, choice: &ColumnChoice) -> Result<Profile, String> {
    let (mut profile, mut cached) = (Profile::empty(), None::<(Vec<String>, Columns)>);
    visit_items(list, |_, item| {
        let (keys, values): (Vec<_>, Vec<_>) = match parse_object(item) {
            Some(object) => check_unit_keys(&object).map(|()| object.into_iter().unzip())?,
            None if is_list(item) => {
                (vec![String::new(); 2], serde_json::from_str::<[_; 2]>(item.get()).map_err(|_| EXPECTED_FORMS)?.into())
            }
            None => (vec![String::new()], vec![item]),
        };
        let columns = match cached.take() {
            Some((cached_keys, columns)) if cached_keys == keys => columns,
            _ => choice.select(&keys.iter().map(String::as_str).collect::<Vec<_>>(), |index, _| {
                read_number(values[index]).is_ok()
            })?,
        };
        let x = columns.x.as_ref().map(|x| read_number(values[x.index])).transpose()?;
        profile.push(x, read_number(values[columns.height.index])?, &columns).map(|()| cached = Some((keys, columns)))
    })?;
    profile.validate()
}
