//! The tables of runs, studies and breeding runs, as JSON lines, CSV or Parquet.

mod breeding;
mod column;
mod name;
#[cfg(feature = "parquet")]
mod parquet;
mod run;
mod study;
mod table;

pub(crate) use breeding::export_breeding;
pub use breeding::list_candidate_rows;
pub use name::TableName;
pub(crate) use run::export_run;
pub(crate) use study::export_study;
pub use table::TableFormat;
