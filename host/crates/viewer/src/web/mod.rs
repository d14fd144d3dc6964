//! The server of the live pages, and each page's API.

mod cache;
mod labeling;
mod router;
mod run_api;
mod server;
mod study_api;

pub use labeling::LabelingPage;
pub use router::build_viewer_router;
pub use server::Server;
