//! Collision detection between bodies and the ground: the broad phase, lane compaction and the narrow phase.

pub(super) mod batch;
mod bit_set;
mod broad_phase;
pub(super) mod compaction;
mod gather;
pub(super) mod narrow_phase;
