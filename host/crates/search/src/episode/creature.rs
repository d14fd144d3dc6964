//! A creature as a genome, or as data with continuous values.

use std::sync::Arc;

use ambler_kernel::physics::Shape;
use ambler_kernel::{Controller, Creature, CreatureError, Genome, ModuleDef, ModuleField, Real};
use serde::{Deserialize, Serialize};

/// A value this close to its range is clamped into it, because a bound such as π has no exact decimal form.
const RANGE_TOLERANCE: f64 = 1e-6;

/// The creature of an episode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CreatureSpec {
    /// A genome, which a search can vary.
    Genome(Genome),
    /// Modules with continuous values.
    Modules(CreatureDef),
}

impl From<Genome> for CreatureSpec {
    fn from(genome: Genome) -> Self {
        Self::Genome(genome)
    }
}

impl From<CreatureDef> for CreatureSpec {
    fn from(definition: CreatureDef) -> Self {
        Self::Modules(definition)
    }
}

impl CreatureSpec {
    /// Returns `None` for a creature that is given as modules.
    pub fn as_genome(&self) -> Option<&Genome> {
        if let Self::Genome(genome) = self { Some(genome) } else { None }
    }

    /// The bodies and controllers, with motors of `motor_torque` N·m.
    pub fn build(&self, motor_torque: Real) -> Creature {
        match self {
            Self::Genome(genome) => Creature::decode(genome, motor_torque),
            Self::Modules(CreatureDef(modules)) => {
                Creature::from_modules(modules, motor_torque).expect("`CreatureDef::new` has validated the modules")
            }
        }
    }

    /// The modules. For a genome, they give exactly its episodes.
    pub fn to_definition(&self) -> CreatureDef {
        CreatureDef(self.build(Real::ZERO).list_modules()[..].into())
    }

    /// The key and the value of this creature in a case's JSON object.
    pub fn to_json_entry(&self) -> (&'static str, serde_json::Value) {
        match self {
            Self::Genome(genome) => ("genome", genome.to_string().into()),
            Self::Modules(definition) => ("creature", serde_json::json!(definition.to_json())),
        }
    }
}

/// Modules that form a valid creature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreatureDef(Arc<[ModuleDef]>);

impl CreatureDef {
    /// Fails if a value is out of range, or if a module would start in the ground.
    pub fn new(modules: impl Into<Arc<[ModuleDef]>>) -> Result<Self, CreatureError> {
        let modules = modules.into();
        Creature::from_modules(&modules, Real::ZERO).map(|_| Self(modules))
    }

    /// The modules, from the root.
    pub fn modules(&self) -> &[ModuleDef] {
        &self.0
    }

    /// The module index, the field and the value in SI units of every continuous parameter.
    pub fn list_parameters(&self) -> Vec<(usize, ModuleField, f64)> {
        let mut parameters = Vec::new();
        for (index, mut module) in self.0.iter().copied().enumerate() {
            module.visit_fields(index == 0, |field, value| parameters.push((index, field, to_si(field, *value))));
        }
        parameters
    }

    /// The least and the greatest value of `field`, in SI units.
    pub fn get_bounds(field: ModuleField) -> [f64; 2] {
        <[_; 2]>::from(field.get_range().into_inner()).map(|bound| to_si(field, bound))
    }

    /// The same tree of shapes with other `values`, in the order of [`list_parameters`](Self::list_parameters). A missing
    /// value is out of range.
    pub fn with_parameters(&self, values: &[f64]) -> Result<Self, CreatureError> {
        let (mut modules, mut values) = (self.0.to_vec(), values.iter().copied());
        for (index, module) in modules.iter_mut().enumerate() {
            module.visit_fields(index == 0, |field, value| *value = from_si(field, values.next().unwrap_or(f64::NAN)));
        }
        Self::new(modules)
    }

    /// The JSON form, from which [`CreatureJson::to_definition`] builds exactly this creature.
    pub fn to_json(&self) -> CreatureJson {
        CreatureJson { modules: self.0.iter().enumerate().map(ModuleJson::from_module).collect() }
    }
}

/// Rounds to seven decimals, the fewest that always read back to the same bits.
fn to_si(field: ModuleField, value: Real) -> f64 {
    (f64::from(value) * f64::from(field.get_si_factor()) * 1e7).round() / 1e7
}

/// Returns [`Real::MAX`], which no field allows, for a `value` that is out of range.
fn from_si(field: ModuleField, value: f64) -> Real {
    let ((min, max), value) = (field.get_range().into_inner(), value / f64::from(field.get_si_factor()));
    let clamped = value.clamp(min.into(), max.into());
    if (clamped - value).abs() <= RANGE_TOLERANCE { Real::from_num(clamped) } else { Real::MAX }
}

/// The `creature` object of a case.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"modules": […]}"#)]
pub struct CreatureJson {
    modules: Vec<ModuleJson>,
}

impl CreatureJson {
    /// Validates the creature. The error names the module and the field.
    pub fn to_definition(&self) -> Result<CreatureDef, String> {
        let to_module = |(index, json): (usize, &ModuleJson)| {
            json.to_module(index == 0).map_err(|message| format!("modules[{index}].{message}"))
        };
        let modules = self.modules.iter().enumerate().map(to_module).collect::<Result<Vec<_>, _>>()?;
        CreatureDef::new(modules).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum ShapeName {
    Box,
    Circle,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = r#"a module such as {"shape": "circle", "radius": 0.3, …}"#)]
struct ModuleJson {
    shape: ShapeName,
    #[serde(skip_serializing_if = "Option::is_none")]
    half_width: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    half_height: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    radius: Option<f64>,
    /// A float, as many programs write the index 1 as 1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mount_angle: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    controller: Option<ControllerJson>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = r#"an object such as {"amplitude": 1, …}"#)]
struct ControllerJson {
    amplitude: f64,
    angular_frequency: f64,
    phase: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<Vec<f64>>,
}

impl ModuleJson {
    fn from_module((index, module): (usize, &ModuleDef)) -> Self {
        use ModuleField::*;
        let (shape, half_width, half_height, radius) = match module.shape {
            Shape::Box { half_width, half_height } => {
                (ShapeName::Box, Some(to_si(HalfWidth, half_width)), Some(to_si(HalfHeight, half_height)), None)
            }
            Shape::Circle { radius } => (ShapeName::Circle, None, None, Some(to_si(Radius, radius))),
        };
        let Controller { amplitude, angular_frequency, phase, weights } = module.controller;
        let controller = ControllerJson {
            amplitude: to_si(Amplitude, amplitude),
            angular_frequency: to_si(AngularFrequency, angular_frequency),
            phase: to_si(Phase, phase),
            weights: module.controller.has_feedback().then(|| weights.map(|weight| to_si(Weight(0), weight)).into()),
        };
        let has_joint = index > 0;
        Self {
            shape,
            half_width,
            half_height,
            radius,
            parent: has_joint.then(|| module.parent.into()),
            mount_angle: has_joint.then(|| to_si(MountAngle, module.mount_angle)),
            controller: has_joint.then_some(controller),
        }
    }

    /// Checks which fields are present. [`CreatureDef::new`] checks their values.
    fn to_module(&self, is_root: bool) -> Result<ModuleDef, String> {
        use ModuleField::*;
        let is_box = self.shape == ShapeName::Box;
        let (shape_name, role) =
            (if is_box { "a box" } else { "a circle" }, if is_root { "the root" } else { "a joint" });
        let fields = [
            ("half_width", self.half_width.is_some(), is_box, shape_name),
            ("half_height", self.half_height.is_some(), is_box, shape_name),
            ("radius", self.radius.is_some(), !is_box, shape_name),
            ("parent", self.parent.is_some(), !is_root, role),
            ("mount_angle", self.mount_angle.is_some(), !is_root, role),
            ("controller", self.controller.is_some() || !is_root, !is_root, role),
        ];
        if let Some((name, is_present, _, owner)) = fields.into_iter().find(|field| field.1 != field.2) {
            return Err(match is_present {
                true => format!("{name}: {owner} does not have this field"),
                false => format!("{name}: this field is missing, and {owner} needs it"),
            });
        }
        let ControllerJson { amplitude, angular_frequency, phase, weights } =
            self.controller.clone().unwrap_or_default();
        let weights: [f64; Genome::INPUT_COUNT] =
            weights.map_or(Ok([0.0; _]), Vec::try_into).map_err(|weights: Vec<_>| {
                format!("controller.weights: expected {} numbers, found {}", Genome::INPUT_COUNT, weights.len())
            })?;
        let convert = |field, value: Option<f64>| value.map_or(Real::ZERO, |value| from_si(field, value));
        let parent = self.parent.as_ref().and_then(serde_json::Number::as_f64).unwrap_or(0.0);
        Ok(ModuleDef {
            shape: match self.shape {
                ShapeName::Box => Shape::Box {
                    half_width: convert(HalfWidth, self.half_width),
                    half_height: convert(HalfHeight, self.half_height),
                },
                ShapeName::Circle => Shape::Circle { radius: convert(Radius, self.radius) },
            },
            parent: if parent as usize as f64 == parent { parent as usize } else { usize::MAX },
            mount_angle: convert(MountAngle, self.mount_angle),
            controller: Controller {
                amplitude: from_si(Amplitude, amplitude),
                angular_frequency: from_si(AngularFrequency, angular_frequency),
                phase: from_si(Phase, phase),
                weights: weights.map(|weight| from_si(Weight(0), weight)),
            },
        })
    }
}
