//! The definition of a tree of bodies, validated against the ranges of the fixed-point formats.

use core::fmt;

use heapless::Vec;

use super::MAX_BODIES;
use super::units::{Lanes, Offset};
use crate::Real;

/// A 2D position in metres, or a velocity in m/s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    /// The horizontal component, positive to the right.
    pub x: Real,
    /// The vertical component, positive upward.
    pub y: Real,
}

impl Point {
    pub(crate) fn length(self) -> Real {
        Real::from_bits(Lanes::hypot(self.x.to_bits(), self.y.to_bits()))
    }
}

impl From<Point> for Offset<i32> {
    fn from(point: Point) -> Self {
        Self::new(point.x.into(), point.y.into())
    }
}

impl From<Offset<i32>> for Point {
    fn from(offset: Offset<i32>) -> Self {
        Self { x: offset.x.into(), y: offset.y.into() }
    }
}

/// A body's collision shape, with a density of 1 kg/m². Each half extent or radius is from 0.1 to 0.5 m.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A rectangle about the body's centre.
    Box {
        /// Half its extent along the body's x axis.
        half_width: Real,
        /// Half its extent along the body's y axis.
        half_height: Real,
    },
    /// A disc about the body's centre.
    Circle {
        /// The radius, in metres.
        radius: Real,
    },
}

impl Shape {
    /// The radius of the smallest circle that contains the shape, in metres.
    pub(crate) fn bounding_radius(self) -> Real {
        match self {
            Self::Box { half_width, half_height } => Point { x: half_width, y: half_height }.length(),
            Self::Circle { radius } => radius,
        }
    }

    /// The mass, in kg.
    pub fn mass(self) -> Real {
        match self {
            Self::Box { half_width, half_height } => half_width * 4 * half_height,
            Self::Circle { radius } => Real::PI * radius * radius,
        }
    }

    /// The moment of inertia about the centre divided by the mass, in m².
    pub(super) fn gyration_radius_squared(self) -> Real {
        match self {
            Self::Box { half_width, half_height } => (half_width * half_width + half_height * half_height) / 3,
            Self::Circle { radius } => radius * radius / 2,
        }
    }

    fn validate(self) -> Result<(), AssemblyError> {
        let allowed = const { Real::lit("0.1") }..=const { Real::lit("0.5") };
        let fits = match self {
            Self::Box { half_width, half_height } => allowed.contains(&half_width) && allowed.contains(&half_height),
            Self::Circle { radius } => allowed.contains(&radius),
        };
        fits.ok_or(AssemblyError::Size)
    }
}

/// A revolute joint with a motor and limits, between a body and its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hinge {
    /// The hinge's position in the parent's frame: within 0.5 m of its centre along each axis.
    pub parent_anchor: Point,
    /// The hinge's position in the child's frame: within 0.5 m of its centre along each axis.
    pub child_anchor: Point,
    /// The child's angle to the parent when the joint angle is 0, within ±π rad.
    pub rest_angle: Real,
    /// The minimum joint angle, from −π to 0 rad.
    pub lower_limit: Real,
    /// The maximum joint angle, from 0 to π rad.
    pub upper_limit: Real,
    /// The maximum motor torque, from 0 to 500 N·m. With 0 the hinge swings freely.
    pub max_torque: Real,
}

impl Hinge {
    /// The upper bound of `max_torque`, in N·m.
    pub const MAX_TORQUE: Real = Real::const_from_int(500);

    fn validate(&self) -> Result<(), AssemblyError> {
        let is_within = |value: Real, limit: Real| (-limit..=limit).contains(&value);
        let anchors = [self.parent_anchor, self.child_anchor];
        if !anchors.iter().all(|anchor| {
            is_within(anchor.x, const { Real::lit("0.5") }) && is_within(anchor.y, const { Real::lit("0.5") })
        }) {
            return Err(AssemblyError::Anchor);
        }
        let angles = [self.rest_angle, self.lower_limit, self.upper_limit];
        if !angles.iter().all(|&angle| is_within(angle, Real::PI)) || self.lower_limit > 0 || self.upper_limit < 0 {
            return Err(AssemblyError::Angle);
        }
        if self.max_torque < 0 || self.max_torque > Self::MAX_TORQUE {
            return Err(AssemblyError::Torque);
        }
        Ok(())
    }
}

/// The definition of one body of an [`Assembly`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyDef {
    /// The collision shape.
    pub shape: Shape,
    /// The index of the parent body. The root is its own parent.
    pub parent: usize,
    /// The joint to the parent. All zero for the root.
    pub hinge: Hinge,
}

/// The reason that a body cannot be added to an [`Assembly`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum AssemblyError {
    Size,
    Position,
    Anchor,
    Angle,
    Torque,
    NoSuchParent,
    Full,
    TooLong,
    TooLight,
}

impl fmt::Display for AssemblyError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Size => "half widths, half heights and radii must be from 0.1 to 0.5 m",
            Self::Position => "the root must start within 300 m of the origin along each axis",
            Self::Anchor => "an anchor must be within 0.5 m of its body's centre along each axis",
            Self::Angle => "angles must be within ±π rad, with lower_limit ≤ 0 ≤ upper_limit",
            Self::Torque => "max_torque must be from 0 to 500 N·m",
            Self::NoSuchParent => "the parent index is not that of a body in the assembly",
            Self::Full => "an assembly holds at most 16 bodies",
            Self::TooLong => "the chain of bodies is too long: its moment of inertia could overflow",
            Self::TooLight => "a body's moment of inertia is too small relative to the assembly's mass",
        })
    }
}

impl core::error::Error for AssemblyError {}

/// A tree of up to 16 bodies joined by hinges. Bodies are indexed in the order of attachment, from 0 for the root, and
/// a hinge has the index of its child. Every joint angle starts at 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    body_defs: Vec<BodyDef, MAX_BODIES>,
    pub(super) root_position: Point,
    pub(super) root_angle: Real,
}

impl Assembly {
    /// An assembly of one body, whose centre is at `position`, rotated by `angle` within ±π rad.
    pub fn new(root: Shape, position: Point, angle: Real) -> Result<Self, AssemblyError> {
        root.validate()?;
        if position.x.unsigned_abs() > 300 || position.y.unsigned_abs() > 300 {
            return Err(AssemblyError::Position);
        }
        if angle.unsigned_abs() > Real::PI {
            return Err(AssemblyError::Angle);
        }
        Ok(Self::new_unchecked(root, position, angle))
    }

    pub(crate) fn new_unchecked(shape: Shape, root_position: Point, root_angle: Real) -> Self {
        Self {
            body_defs: Vec::from_array([BodyDef { shape, parent: 0, hinge: Hinge::default() }]),
            root_position,
            root_angle,
        }
    }

    /// Attaches a body to `parent` and returns its index. On an error the assembly is unchanged.
    pub fn attach(&mut self, parent: usize, shape: Shape, hinge: Hinge) -> Result<usize, AssemblyError> {
        shape.validate()?;
        hinge.validate()?;
        if parent >= self.body_defs.len() {
            return Err(AssemblyError::NoSuchParent);
        }
        self.body_defs.push(BodyDef { shape, parent, hinge }).map_err(|_| AssemblyError::Full)?;
        if let Err(error) = self.validate_inertia_range() {
            self.body_defs.pop();
            return Err(error);
        }
        Ok(self.body_defs.len() - 1)
    }

    /// Skips validation, which would take longer than decoding. Every creature's bodies are valid by construction.
    pub(crate) fn attach_unchecked(&mut self, def: BodyDef) -> Option<usize> {
        debug_assert_eq!(self.clone().attach(def.parent, def.shape, def.hinge), Ok(self.body_defs.len()));
        self.body_defs.push(def).ok().map(|()| self.body_defs.len() - 1)
    }

    /// The definitions of the bodies, each after its parent.
    pub fn body_defs(&self) -> &[BodyDef] {
        &self.body_defs
    }

    /// The mass of all the bodies, in kg.
    pub fn mass(&self) -> Real {
        self.body_defs.iter().map(|def| def.shape.mass()).sum()
    }

    /// Checks both ends of the `AngularInertia` format: the inertia of three contacts on every body of the fully
    /// extended tree must fit, and every body's own inertia must be at least 16 ULPs.
    fn validate_inertia_range(&self) -> Result<(), AssemblyError> {
        let min_inertia = self.mass() * 8 * Real::from_bits(16 << 3);
        let mut pivot_distances = [Real::ZERO; MAX_BODIES];
        let mut sum_of_squares = fixed::types::I20F44::ZERO;
        for (body, def) in self.body_defs.iter().enumerate() {
            let (anchor, parent_pivot) = (def.hinge.parent_anchor, self.body_defs[def.parent].hinge.child_anchor);
            let (joint_offset, com_distance) =
                (Point { x: anchor.x - parent_pivot.x, y: anchor.y - parent_pivot.y }, def.hinge.child_anchor.length());
            pivot_distances[body] = pivot_distances[def.parent] + joint_offset.length();
            // A contact may lie slightly outside the shape.
            let max_distance =
                pivot_distances[body] + com_distance + def.shape.bounding_radius() + const { Real::lit("0.05") };
            sum_of_squares += max_distance.wide_mul(max_distance);
            if def.shape.mass() * (def.shape.gyration_radius_squared() + com_distance * com_distance) < min_inertia {
                return Err(AssemblyError::TooLight);
            }
        }
        if sum_of_squares > 1320 { Err(AssemblyError::TooLong) } else { Ok(()) }
    }
}
