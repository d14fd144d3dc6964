//! Articulated-body dynamics: kinematics, joint and contact constraints, the solver, and the corrections after it.

pub(super) mod angular_momentum;
pub(super) mod body;
pub(super) mod contact;
mod depenetration;
mod energy_clamp;
pub(super) mod motor;
pub(super) mod pose;
pub(super) mod solver;
pub(super) mod tree;
