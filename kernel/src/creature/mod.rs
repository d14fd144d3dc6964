//! A creature's bodies, hinges and controllers, decoded from a genome or built from definitions of its modules.

mod definition;

pub use definition::{CreatureError, ModuleDef, ModuleField};
use heapless::Vec;

use crate::math::mul_div;
use crate::physics::units::*;
use crate::physics::{Assembly, BodyDef, Ground, Hinge, MAX_BODIES, Point, Shape};
use crate::{Controller, Genome, Module, Real, Terrain};

/// How far a module may extend below the start pad or beyond its end, in metres, and still be built.
const SPAWN_TOLERANCE: Real = Real::lit("0.001");

/// 1 to 16 modules, positioned above the flat start pad.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Creature {
    assembly: Assembly,
    controllers: Vec<Controller, MAX_BODIES>,
}

/// The body index, the shape and the initial pose of a module that has been built.
#[derive(Clone, Copy)]
struct SpawnedModule {
    index: usize,
    shape: Shape,
    centre: Offset<i32>,
    angle: Angle<i32>,
}

impl Creature {
    /// The initial position of the root's centre, in metres.
    pub const START: Point = Point { x: Real::const_from_int(5), y: Real::const_from_int(2) };

    /// Decodes `genome`, which never fails. Each motor's maximum torque is `motor_torque`, clamped to 0 to 500 N·m.
    pub fn decode(genome: &Genome, motor_torque: Real) -> Self {
        let max_torque = motor_torque.clamp(Real::ZERO, Hinge::MAX_TORQUE);
        let modules = genome.tree();
        let (mut creature, root) = Self::from_root(decode_shape_and_mount_angle(genome, modules[0]).0);

        // `None` for a module that was omitted, or has not been decoded yet.
        let mut spawned = [None; MAX_BODIES];
        spawned[0] = Some(root);
        for (index, module) in modules.iter().enumerate() {
            let Some(parent) = spawned[index] else { continue };
            // The mount angle is positive at the left site, negative at the right one, and unused at the top.
            for (site, sign) in module.sites.into_iter().zip([1, -1, 0]) {
                let Some(child) = site.map(usize::from) else { continue };
                let (shape, mount_angle) = decode_shape_and_mount_angle(genome, modules[child]);
                let (module, hinge) =
                    parent.mount_child(creature.controllers.len(), shape, mount_angle * sign, max_torque);
                let radius = shape.bounding_radius();
                if module.is_above_pad(Point { x: radius, y: radius }) {
                    spawned[child] = creature
                        .assembly
                        .attach_unchecked(BodyDef { shape, parent: parent.index, hinge })
                        .map(|_| module);
                    creature.controllers.push(decode_controller(genome, modules[child])).ok();
                }
            }
        }
        creature
    }

    /// Builds a creature from `modules`, of which the first is the root and each other comes after its parent.
    pub fn from_modules(modules: &[ModuleDef], motor_torque: Real) -> Result<Self, CreatureError> {
        if !(1..=MAX_BODIES).contains(&modules.len()) {
            return Err(CreatureError::ModuleCount(modules.len()));
        }
        (0..modules.len()).try_for_each(|index| ModuleDef::validate(modules, index))?;
        let (mut creature, root) = Self::from_root(modules[0].shape);
        let mut spawned = [root; MAX_BODIES];
        for (index, &ModuleDef { shape, parent, mount_angle, controller }) in modules.iter().enumerate().skip(1) {
            let (module, hinge) = spawned[parent].mount_child(
                index,
                shape,
                mount_angle,
                motor_torque.clamp(Real::ZERO, Hinge::MAX_TORQUE),
            );
            if !module.is_above_pad(module.compute_extents()) {
                return Err(CreatureError::OutsidePad { module: index, centre: module.centre.into() });
            }
            creature
                .assembly
                .attach(parent, shape, hinge)
                .map_err(|error| CreatureError::Assembly { module: index, error })?;
            creature.controllers.push(controller).ok();
            spawned[index] = module;
        }
        Ok(creature)
    }

    fn from_root(shape: Shape) -> (Self, SpawnedModule) {
        let (assembly, controllers) =
            (Assembly::new_unchecked(shape, Self::START, Real::ZERO), Vec::from_array([Controller::default()]));
        (
            Self { assembly, controllers },
            SpawnedModule { index: 0, shape, centre: Self::START.into(), angle: Angle::zero() },
        )
    }

    /// The definitions from which [`Creature::from_modules`] builds exactly this creature.
    pub fn list_modules(&self) -> Vec<ModuleDef, MAX_BODIES> {
        let to_definition = |(body, &controller): (&BodyDef, &Controller)| ModuleDef {
            shape: body.shape,
            parent: body.parent,
            mount_angle: body.hinge.rest_angle,
            controller,
        };
        self.assembly.body_defs().iter().zip(&self.controllers).map(to_definition).collect()
    }

    /// Its bodies and hinges.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// The controller of each body's hinge. The root's is unused.
    pub fn controllers(&self) -> &[Controller] {
        &self.controllers
    }
}

impl SpawnedModule {
    /// The initial pose and the hinge of a child of this module, which must be a box.
    fn mount_child(self, index: usize, shape: Shape, rest_angle: Real, max_torque: Real) -> (Self, Hinge) {
        let relative_angle = Angle::from_radians(Fx::from(rest_angle).rescale());
        let parent_anchor = intersect_boundary(self.shape, relative_angle.rotation().left_perp());
        let child_anchor = Point { x: Real::ZERO, y: -half_extents(shape).y };
        let angle = self.angle.wrapping_add(relative_angle);
        let centre = self.centre + Offset::from(parent_anchor).rotate(self.angle.rotation())
            - Offset::from(child_anchor).rotate(angle.rotation());
        let (lower_limit, upper_limit) = (-Real::FRAC_PI_2, Real::FRAC_PI_2);
        (
            Self { index, shape, centre, angle },
            Hinge { parent_anchor, child_anchor, rest_angle, lower_limit, upper_limit, max_torque },
        )
    }

    /// The half extents of the module's axis-aligned bounding box, in metres.
    fn compute_extents(self) -> Point {
        let (half, Point { x: cosine, y: sine }) =
            (half_extents(self.shape), self.angle.rotation().truncate::<22>().into());
        match self.shape {
            Shape::Box { .. } => {
                Point { x: cosine.abs() * half.x + sine.abs() * half.y, y: sine.abs() * half.x + cosine.abs() * half.y }
            }
            Shape::Circle { .. } => half,
        }
    }

    /// Whether a box with these half `extents` about the module's centre is above the start pad, and before its end.
    fn is_above_pad(self, extents: Point) -> bool {
        let Point { x, y } = self.centre.into();
        y >= extents.y - SPAWN_TOLERANCE
            && x + extents.x - SPAWN_TOLERANCE <= Ground::SPACING * (Terrain::PAD_POINTS as i32 - 1)
    }
}

/// Maps gene `index` linearly from 0..=15 to 0..=`max`.
fn decode_gene(genome: &Genome, index: usize, max: Real) -> Real {
    Real::from_bits(mul_div(max.to_bits(), genome.gene(index).into(), 15))
}

fn decode_shape_and_mount_angle(genome: &Genome, module: Module) -> (Shape, Real) {
    const QUARTER: Real = Real::lit("0.25");
    let (genes, half_size) = (module.shape_genes(), |index| QUARTER + decode_gene(genome, index, QUARTER));
    let shape = match module.is_rectangle() {
        true => Shape::Box { half_width: half_size(genes.start), half_height: half_size(genes.start + 1) },
        false => Shape::Circle { radius: half_size(genes.start) },
    };
    (shape, decode_gene(genome, genes.end - 1, Real::PI))
}

fn decode_controller(genome: &Genome, module: Module) -> Controller {
    let [amplitude, angular_frequency, phase] = module.controller_genes();
    Controller {
        amplitude: decode_gene(genome, amplitude, Real::ONE),
        angular_frequency: decode_gene(genome, angular_frequency, Real::ONE / 8),
        phase: decode_gene(genome, phase, Real::TAU),
        weights: genome.weights[usize::from(module.controller)].map(|weight| Real::ONE / 32 * i32::from(weight)),
    }
}

fn half_extents(shape: Shape) -> Point {
    match shape {
        Shape::Box { half_width, half_height } => Point { x: half_width, y: half_height },
        Shape::Circle { radius } => Point { x: radius, y: radius },
    }
}

/// The point where `ray`, cast from the centre of `rectangle`, crosses its boundary.
fn intersect_boundary(rectangle: Shape, ray: Vector<i32, 30>) -> Point {
    let half = half_extents(rectangle);
    let (x, y) = (i64::from(ray.x.0), i64::from(ray.y.0));
    let through_side = x.abs() * i64::from(half.y.to_bits()) > y.abs() * i64::from(half.x.to_bits());
    let (extent, ray_extent) = if through_side { (half.x, x.abs()) } else { (half.y, y.abs()) };
    let scale_component = |component| Real::from_bits(mul_div(extent.to_bits(), component, ray_extent));
    Point { x: scale_component(x), y: scale_component(y) }
}
