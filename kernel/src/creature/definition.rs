//! A module as data with continuous values, and the ranges of its fields.

use core::fmt;
use core::ops::RangeInclusive;

use crate::physics::{AssemblyError, MAX_BODIES, Point, STEPS_PER_SECOND, Shape};
use crate::{Controller, Real};

/// One module of a creature. The root uses only `shape`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleDef {
    /// The shape, with half extents or a radius from 0.1 to 0.5 m.
    pub shape: Shape,
    /// The index of the parent, which is an earlier module and a box.
    pub parent: usize,
    /// The direction from the parent's centre in which the module is mounted and points, within ±π rad. 0 is the
    /// parent's top, and positive is counter-clockwise.
    pub mount_angle: Real,
    /// The controller of its joint.
    pub controller: Controller,
}

/// A continuous field of a [`ModuleDef`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the field of the same name")]
pub enum ModuleField {
    HalfWidth,
    HalfHeight,
    Radius,
    MountAngle,
    Amplitude,
    AngularFrequency,
    Phase,
    Weight(usize),
}

impl ModuleField {
    /// The allowed values, in the unit of the field.
    pub fn get_range(self) -> RangeInclusive<Real> {
        match self {
            Self::HalfWidth | Self::HalfHeight | Self::Radius => (const { Real::lit("0.1") })..=Real::ONE / 2,
            Self::MountAngle => -Real::PI..=Real::PI,
            Self::Amplitude => Real::ZERO..=Real::ONE,
            Self::AngularFrequency => Real::ZERO..=Real::ONE / 8,
            Self::Phase => -Real::TAU..=Real::TAU,
            Self::Weight(_) => Real::const_from_int(-4)..=Real::const_from_int(4),
        }
    }

    /// The factor from the unit of the field to the SI unit. It is 1 except for the frequency, which is per step.
    pub fn get_si_factor(self) -> i32 {
        if self == Self::AngularFrequency { STEPS_PER_SECOND } else { 1 }
    }
}

/// The path of the field in a module's JSON object.
impl fmt::Display for ModuleField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::HalfWidth => "half_width",
            Self::HalfHeight => "half_height",
            Self::Radius => "radius",
            Self::MountAngle => "mount_angle",
            Self::Amplitude => "controller.amplitude",
            Self::AngularFrequency => "controller.angular_frequency",
            Self::Phase => "controller.phase",
            Self::Weight(index) => return write!(formatter, "controller.weights[{index}]"),
        })
    }
}

/// The reason that modules do not form a creature. `module` is an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum CreatureError {
    ModuleCount(usize),
    OutOfRange { module: usize, field: ModuleField },
    InvalidParent { module: usize },
    OutsidePad { module: usize, centre: Point },
    Assembly { module: usize, error: AssemblyError },
}

impl fmt::Display for CreatureError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ModuleCount(count) => write!(formatter, "modules: expected 1 to {MAX_BODIES} modules, found {count}"),
            Self::OutOfRange { module, field } => {
                let (min, max) = field.get_range().into_inner();
                let [min, max] = [min, max].map(|bound| bound * field.get_si_factor());
                write!(formatter, "modules[{module}].{field}: expected a number from {min} to {max}")
            }
            Self::InvalidParent { module } => {
                write!(formatter, "modules[{module}].parent: expected the index of an earlier module that is a box")
            }
            Self::OutsidePad { module, centre: Point { x, y } } => {
                let fault = if y < 1 { "in the ground" } else { "beyond the start pad, where the ground may rise" };
                write!(
                    formatter,
                    "modules[{module}].mount_angle: the module starts {fault}, with its centre at x = {x:.2} m, y = {y:.2} m; the root starts at x = 5 m, y = 2 m"
                )
            }
            Self::Assembly { module, error } => write!(formatter, "modules[{module}]: {error}"),
        }
    }
}

impl core::error::Error for CreatureError {}

impl ModuleDef {
    /// Passes `visit` each continuous field, to read or to overwrite. The root has only those of its shape.
    pub fn visit_fields(&mut self, is_root: bool, mut visit: impl FnMut(ModuleField, &mut Real)) {
        match &mut self.shape {
            Shape::Box { half_width, half_height } => {
                visit(ModuleField::HalfWidth, half_width);
                visit(ModuleField::HalfHeight, half_height);
            }
            Shape::Circle { radius } => visit(ModuleField::Radius, radius),
        }
        if !is_root {
            let Controller { amplitude, angular_frequency, phase, weights } = &mut self.controller;
            visit(ModuleField::MountAngle, &mut self.mount_angle);
            visit(ModuleField::Amplitude, amplitude);
            visit(ModuleField::AngularFrequency, angular_frequency);
            visit(ModuleField::Phase, phase);
            weights.iter_mut().enumerate().for_each(|(index, weight)| visit(ModuleField::Weight(index), weight));
        }
    }

    pub(super) fn validate(modules: &[Self], module: usize) -> Result<(), CreatureError> {
        let (mut definition, mut result) = (modules[module], Ok(()));
        definition.visit_fields(module == 0, |field, value| {
            result = result.and(field.get_range().contains(value).ok_or(CreatureError::OutOfRange { module, field }));
        });
        let has_parent =
            matches!(modules[..module].get(definition.parent), Some(Self { shape: Shape::Box { .. }, .. }));
        result.and((module == 0 || has_parent).ok_or(CreatureError::InvalidParent { module }))
    }
}
