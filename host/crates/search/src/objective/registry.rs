//! The built-in objectives.

mod locomotion;

use ambler_kernel::episode::COURSE_UNITS;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::archive::{Archives, ExtensionInfo};
use crate::config::{CUSTOM, Config, FITNESS_OBJECTIVE, ObjectiveName};
use crate::episode::{Outcome, World};
use crate::measure::Axis;

/// The name, the title, the unit and the function.
type Entry = (&'static str, &'static str, &'static str, fn(&Outcome, &World) -> f64);

const OBJECTIVES: &[Entry] = &[
    (FITNESS_OBJECTIVE, "Fitness", "", |outcome, _| outcome.fitness.into()),
    ("speed", "Speed", "m/s", locomotion::compute_speed),
    ("efficiency", "Efficiency", "m/kJ", locomotion::compute_efficiency),
    ("climb", "Climb", "m", |outcome, _| outcome.behaviour.elevation.into()),
    ("jump", "Jump height", "m", |outcome, _| outcome.behaviour.jump_height.into()),
];

fn find_objective(name: &ObjectiveName) -> Option<&'static Entry> {
    OBJECTIVES.iter().find(|entry| entry.0 == name.0)
}

/// The value of the built-in objective `name` for one episode. Returns `None` for `custom`.
pub fn compute_objective(name: &ObjectiveName, outcome: &Outcome, world: &World) -> Option<f64> {
    find_objective(name).map(|entry| entry.3(outcome, world))
}

/// The title and the unit of the elites' [scores](crate::EvaluatedSolution::get_score), and a range that holds them all.
pub fn describe_objective(config: &Config, archives: &Archives) -> Axis {
    let custom_name = archives.init.extensions.iter().rev().find_map(|extension| match extension {
        ExtensionInfo::Objective { name } => Some(&**name),
        _ => None,
    });
    let (title, unit) =
        find_objective(&config.objective).map_or((custom_name.unwrap_or(CUSTOM), ""), |entry| (entry.1, entry.2));
    let scores =
        archives.map.elites().map(|(_, elite)| elite.get_score(config).clamp(f32::MIN.into(), f32::MAX.into()));
    let [start, end] = scores.fold([0.0; 2], |[min, max], score| [score.min(min), score.max(max)]);
    match &*config.objective.0 {
        FITNESS_OBJECTIVE => Axis::new(title, unit, [0.0, COURSE_UNITS.into()]),
        _ => Axis::new(title, unit, [start, if end > start { end } else { 1.0 }]),
    }
}

impl JsonSchema for ObjectiveName {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ObjectiveName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": (OBJECTIVES.iter().map(|entry| entry.0).chain([CUSTOM]).collect::<Vec<_>>())})
    }
}
