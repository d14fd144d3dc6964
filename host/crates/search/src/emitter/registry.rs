//! The built-in emitters.
//!
//! None of them copies a creature unchanged. A creature whose gait succeeded by chance would otherwise take over the
//! whole map, whereas a slightly mutated copy spreads only if its neighbourhood in genotype space is robust.

mod creature;
mod lineage;
mod terrain;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::DynEmitter;
use crate::config::EmitterWeights;

/// The name, the default weight, the emitter, and what it does. The order is part of the search version.
pub const EMITTERS: &[(&str, f64, &dyn DynEmitter, &str)] = &[
    ("mutation", 0.02, &creature::mutate_elite, "applies the paper's mutation, as `[mutation]` defines it"),
    ("creature", 0.08, &creature::vary_good_elite, "mutates a creature's tree, or the genes that it uses"),
    ("transfer", 0.1, &creature::transfer_creature, "moves a good creature to a nearby cell's terrain"),
    ("terrain", 0.2, &terrain::vary_terrain, "applies a large mutation to a terrain"),
    (
        "lineage",
        0.6,
        &lineage::emit_from_lineage,
        "tries a trained lineage's creature on a terrain whose cell it could win",
    ),
];

pub fn is_built_in(name: &str) -> bool {
    EMITTERS.iter().any(|entry| entry.0 == name)
}

impl Default for EmitterWeights {
    fn default() -> Self {
        Self(EMITTERS.iter().map(|&(name, weight, ..)| (name.to_owned(), weight)).collect())
    }
}

impl JsonSchema for EmitterWeights {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "EmitterWeights".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let properties = EMITTERS.iter().map(|&(name, .., action)| {
            let description = format!("The sampling weight of the emitter that {action}.");
            (name, json_schema!({"type": "number", "minimum": 0.0, "maximum": 1000.0, "description": description}))
        });
        json_schema!({"type": "object", "properties": (properties.collect::<indexmap::IndexMap<_, _>>())})
    }
}
