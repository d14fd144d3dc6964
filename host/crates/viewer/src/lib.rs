//! Presenting stored runs: as text and, with the feature `graphics`, as charts, replays, reports and live pages.

pub mod text;

cfg_select! {
    feature = "graphics" => {
        mod atlas;
        mod charts;
        mod courses;
        mod error;
        mod lineage;
        mod pages;
        mod raster;
        mod replay;
        mod report;
        mod series;
        mod web;

        pub use error::ViewerError;
        pub use replay::Replay;
        pub use report::{Chart, Report};
        pub use web::{LabelingPage, Server, build_viewer_router};
    }
    _ => {}
}
