//! The defaults that depend on a run's task, which is its objective and its terrains.

use super::{Config, FITNESS_OBJECTIVE, Settings, Value};

/// A threshold of 100 would keep every creature that does not travel far out of the map.
const FOR_ANY_TASK: &[(&str, &str)] = &[("archive.threshold", "0")];

/// A map of crossed ground stays almost empty if the terrains are fixed, or if the creatures need not travel.
const FOR_BODY_MAP: &[(&str, &str)] = &[("map", "body"), ("archive.bins", "16")];

/// With fixed terrains, only creatures vary.
const FOR_FIXED_TERRAINS: &[(&str, &str)] = &[
    ("emitters.terrain", "0"),
    ("emitters.creature", "0.4"),
    ("emitters.transfer", "0.2"),
    ("emitters.lineage", "0.4"),
    ("emitters.tournament", "10"),
    ("lineages.count", "24"),
    ("lineages.halving_generation", "8"),
];

/// The settings that suit the task of `config`, for each key at which `base` has Ambler's default. A caller applies
/// those that the user has not set.
pub fn list_task_defaults(config: &Config, base: &Config, has_fixed_terrains: bool) -> Vec<(String, Value)> {
    let tables: &[_] = match (has_fixed_terrains, &*config.objective.0) {
        (true, _) => &[FOR_ANY_TASK, FOR_BODY_MAP, FOR_FIXED_TERRAINS],
        (false, "jump") => &[FOR_ANY_TASK, FOR_BODY_MAP],
        (false, FITNESS_OBJECTIVE) => &[],
        (false, _) => &[FOR_ANY_TASK],
    };
    let defaults = Config::default();
    let entries = tables.iter().copied().flatten().filter(|(key, _)| base.get(key) == defaults.get(key));
    entries.map(|&(key, value)| (key.to_owned(), Value::from_argument(value))).collect()
}
