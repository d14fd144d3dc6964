//! Environments for reinforcement learning, in which the caller sets the joints' targets at every step.
//!
//! A [`VectorEnv`] steps many copies of one creature, one in each SIMD lane. Each copy's results depend only on its seed
//! and its actions, and not on the number of copies, the instruction set or the threads.
//!
//! ```
//! use ambler_eval::environment::{EnvironmentSpec, VectorEnv};
//! use ambler_kernel::Genome;
//!
//! let genome: Genome = "c".repeat(72).parse()?;
//! let mut env = VectorEnv::new(EnvironmentSpec::new(genome), 64, 1)?;
//! let mut observations = vec![0.0; 64 * env.observation_size()];
//! env.reset(&(0..64).map(Some).collect::<Vec<_>>(), &mut observations);
//! let actions = vec![0.5; 64 * env.action_size()];
//! let transitions = env.step(&actions, &mut observations)?;
//! assert!(transitions.iter().all(|transition| transition.outcome.is_none()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod shard;
mod spec;
mod vector_env;

pub use error::EnvironmentError;
pub use shard::Transition;
pub use spec::{EnvironmentSpec, TerrainSource};
pub use vector_env::VectorEnv;
