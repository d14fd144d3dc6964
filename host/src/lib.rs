//! Ambler: artificial evolution that gives the same bits on every machine.
//!
//! This crate joins four layers, and re-exports them. [`search`] proposes episodes, [`evaluate`] runs them, [`store`]
//! saves the results, and [`viewer`] presents them. Each job has one entry point here, which the command and the Python
//! package share: [`run`], [`study`], [`adapt`], [`breeding`], [`generalization`], [`audit`] and [`verify`].
//! Parallel work uses the current `rayon` pool, and no result depends on its size.
//!
//! ```
//! use ambler::config::Config;
//! use ambler::evaluate::CpuEvaluator;
//! use ambler::run::RunBuilder;
//!
//! let directory = tempfile::tempdir()?;
//! let config = Config { batch_size: 50, iterations: 3, ..Config::default() };
//! let mut run = RunBuilder::new(config).create(directory.path())?;
//! run.run(&mut CpuEvaluator::default(), &mut |_| {})?;
//! assert_eq!(run.search().stats().evaluations, 150);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod adapt;
pub mod audit;
pub mod breeding;
pub mod cli;
mod error;
pub mod generalization;
pub mod run;
pub mod study;
pub mod verify;

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide/library.md")]
struct LibraryGuide;

pub use ambler_eval as evaluate;
pub use ambler_kernel as kernel;
pub use ambler_search as search;
pub use ambler_search::config;
pub use ambler_store as store;
pub use ambler_viewer as viewer;
pub use error::{Error, Result};
