//! Evaluators, which run batches of episodes. Every evaluator returns the same bits for the same episode.
//!
//! ```
//! use ambler_eval::{CpuEvaluator, Evaluator};
//! use ambler_search::{Search, config::Config};
//!
//! let mut search = Search::new(Config { batch_size: 20, ..Config::default() })?;
//! let batch = search.ask()?;
//! search.tell(&batch, &CpuEvaluator::default().evaluate_batch(&batch)?)?;
//! assert_eq!(search.stats().evaluations, 20);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "boards")]
pub mod boards;
pub mod cluster;
mod cpu;
pub mod environment;
mod evaluator;
mod joined;
mod lane_group;
mod trajectory;

pub use cpu::{CpuEvaluator, MAX_THREADS, build_thread_pool, get_default_thread_count};
pub use evaluator::{EvaluationError, Evaluator};
pub use joined::JoinedEvaluator;
pub use trajectory::{ModuleGeometry, ModuleShape, Trajectory};
