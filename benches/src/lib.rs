//! Shared benchmark code: workloads, and the engines that are timed on them.

pub mod engines;
pub mod pytorch;
mod rapier;
pub mod workloads;
