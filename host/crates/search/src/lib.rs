//! Quality-diversity search over solutions that consist of a creature and a terrain, and interactive breeding.
//!
//! This crate does no I/O and runs no episodes. [`Search::ask`] returns a batch of episodes, and [`Search::tell`] takes
//! their outcomes and updates the [`Archives`]. Parallel work uses the current `rayon` pool, and no result depends on
//! its size.
//!
//! ```
//! use ambler_search::{Search, config::Config};
//!
//! let mut search = Search::new(Config { batch_size: 20, ..Config::default() })?;
//! let batch = search.ask()?;
//! let outcomes: Vec<_> = batch.specs().iter().map(|spec| spec.evaluate()).collect();
//! assert_eq!(search.tell(&batch, &outcomes)?.stats.evaluations, 20);
//! # Ok::<(), ambler_search::SearchError>(())
//! ```
//!
//! A [`Measure`] places a solution in the map, an [`Objective`] ranks the solutions of a cell, and an [`Emitter`]
//! creates new solutions. The built-in ones implement the same traits as a program's own [`Extensions`].

mod algorithm;
mod archive;
pub mod breed;
pub mod config;
mod emitter;
mod encoder;
pub mod episode;
mod error;
pub mod learn;
mod lineage;
mod measure;
mod objective;
mod preference;
mod random;
mod search;
mod solution;
pub mod statistics;
mod variation;

pub use algorithm::AlgorithmCheckpoint;
pub use archive::{
    AddStatus, Archives, Cell, EncoderUpdate, ExtensionInfo, GridArchive, InitialSolution, Insertion, Iteration,
    MAX_INITIAL_SOLUTIONS, MapStatistics, ProximityArchive, SearchInit, SearchStats, format_cell,
};
pub use emitter::{Emitter, EmitterContext, EmitterResult};
pub use encoder::DescriptorEncoder;
pub use error::{ComponentError, SearchError};
pub use lineage::Lineage;
pub use measure::{Axis, EvaluatedEpisode, Measure, MeasureSpace};
pub use objective::{Objective, apply_preference, compute_objective, describe_objective};
pub use preference::PreferenceModel;
pub use random::{Random, StreamId};
pub use search::{Batch, Extensions, Search, SearchState, Snapshot, check_fixed_terrains, generate_bootstrap_terrains};
pub use solution::{
    EpisodeRecord, EvaluatedSolution, MeasureValue, MeasuredGround, Provenance, RetrialRecord, Solution,
    TerrainGenotype, compute_difficulty, compute_static_measures,
};

/// The version of the search. It increases whenever the same settings and physics would give other results.
pub const SEARCH_VERSION: u32 = 1;
