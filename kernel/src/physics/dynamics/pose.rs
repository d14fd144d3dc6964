//! Body poses in reduced coordinates. The state is the centre of mass, the root's angle and the joint angles, so a
//! hinge cannot separate and only external impulses can move the centre of mass.

use super::body::{Body, MassWeightedMean};
use super::motor::Motor;
use super::tree::Tree;
use crate::physics::MAX_BODIES;
use crate::physics::units::*;

simd_struct! {
    struct Frame<L> {
        angle: Angle<L>,
        /// The cosine and sine of the angle.
        rotation: Direction<L>,
        /// The position of the pivot, relative to the root's centre.
        pivot: Vector<L, 26>,
    }
}

pub(crate) struct Pose<L: Lanes> {
    pub centre_of_mass: Offset<L>,
    pub root_angle: Angle<L>,
    /// The position of the root's centre. This field and those below are outputs of `forward_kinematics`.
    pub root: Offset<L>,
    pub frames: PerBody<Frame<L>>,
    /// From the parent's pivot to the body's, in world axes.
    pub joint_offsets: PerBody<LeverArm<L>>,
    /// From the body's pivot to its centre, in world axes.
    pub com_offsets: PerBody<LeverArm<L>>,
    /// The position of each body's centre, relative to the root's.
    pub centres: PerBody<Offset<L>>,
}

impl<L: Lanes> Pose<L> {
    #[inline(always)]
    pub fn new() -> Self {
        let (zero, zeros) = (Offset::zero(), [LeverArm::zero(); MAX_BODIES]);
        let frames = [Frame::zero(); MAX_BODIES];
        Self {
            centre_of_mass: zero,
            root_angle: Angle::zero(),
            root: zero,
            frames,
            joint_offsets: zeros,
            com_offsets: zeros,
            centres: [zero; MAX_BODIES],
        }
    }

    /// Computes every body's pose from the centre of mass, the root's angle and the joint angles.
    #[inline(always)]
    pub fn forward_kinematics(&mut self, tree: &Tree<L>, bodies: &PerBody<Body<L>>, motors: &PerBody<Motor<L>>) {
        self.frames[0] = Frame { angle: self.root_angle, rotation: self.root_angle.rotation(), pivot: Vector::zero() };
        let mut com_from_root = MassWeightedMean::new();
        for index in 1..tree.body_count() {
            let (body, parent) = (&bodies[index], tree.select_parent(index, &self.frames));
            let angle = parent.angle.wrapping_add(Angle::from_radians(body.rest_angle + motors[index].angle));
            let rotation = angle.rotation();
            let (joint_offset, com_offset): (LeverArm<L>, LeverArm<L>) =
                (body.joint_offset.rotate(parent.rotation), body.com_offset.rotate(rotation));
            let pivot = parent.pivot + joint_offset.truncate();
            self.centres[index] = (pivot + com_offset.truncate()).truncate();
            com_from_root.add(body, self.centres[index]);
            self.frames[index] = Frame { angle, rotation, pivot };
            self.joint_offsets[index] = joint_offset;
            self.com_offsets[index] = com_offset;
        }
        self.root = self.centre_of_mass - com_from_root.mean();
    }

    #[inline(always)]
    pub fn centre(&self, body: usize) -> Offset<L> {
        self.root + self.centres[body]
    }

    /// In `lanes`, translates the centre of mass and rotates the root. The derived fields are not updated.
    #[inline(always)]
    pub fn displace(&mut self, lanes: L::Mask, translation: Velocity<L>, root_rotation: AngularVelocity<L>) {
        self.centre_of_mass = (self.centre_of_mass + translation.masked(lanes).rescale()).clamp_abs(constant!(400.0));
        self.root_angle = self.root_angle.wrapping_add(Angle::from_radians(root_rotation.masked(lanes).rescale()));
    }
}
