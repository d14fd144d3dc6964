//! One file for each command.

pub mod adapt;
pub mod audit;
pub mod breed;
pub mod decode;
pub mod eval;
pub mod export;
pub mod node;
#[cfg(feature = "viewer")]
pub mod replay;
#[cfg(feature = "viewer")]
pub mod report;
pub mod resume;
pub mod run;
pub mod status;
pub mod study;
pub mod test;
pub mod verify;
#[cfg(feature = "viewer")]
pub mod view;
