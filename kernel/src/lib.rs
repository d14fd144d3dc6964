//! Ambler's kernel: fixed-point physics and creature episodes that give the same bits on every
//! machine. It needs neither `std` nor an allocator, and no input makes it panic.
//!
//! - [`physics`] is a standalone rigid-body library with no dependency on genomes.
//! - A [`Genome`] decodes to a [`Creature`], and a [`cppn::Cppn`] generates a [`Terrain`].
//! - [`autoencoder`] measures a terrain's novelty as its reconstruction error.
//! - [`episode`] simulates creatures on terrains, one per SIMD lane.
//! - [`protocol`] defines the serial messages between a host and a board.
//!
//! ```
//! use ambler_kernel::episode::{End, World, evaluate};
//! use ambler_kernel::{Genome, Terrain};
//!
//! let lone_box: Genome = "0".repeat(72).parse()?;
//! let outcome = evaluate(&lone_box, &Terrain::FLAT, &World::default());
//! assert_eq!((outcome.end, outcome.modules), (End::Caught, 1));
//! # Ok::<(), ambler_kernel::GenomeError>(())
//! ```
#![cfg_attr(not(test), no_std)]

pub mod autoencoder;
mod control;
pub mod cppn;
mod creature;
pub mod episode;
mod genome;
pub mod golden;
mod math;
pub mod physics;
pub mod protocol;
mod terrain;

pub use control::Controller;
pub use creature::{Creature, CreatureError, ModuleDef, ModuleField};
pub use genome::{Genome, GenomeError, Module};
pub use math::Real;
pub use math::lanes::Simd;
pub use terrain::{Terrain, TerrainError, TerrainStats};

/// The version of the bit-exact results of episodes, CPPNs and autoencoders. Incremented when any of them changes.
pub const PHYSICS_VERSION: u32 = 1;
