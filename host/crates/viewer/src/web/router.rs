//! The routes of the live pages of a run or a study.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ambler_store::files::{DirectoryKind, is_being_written};
use ambler_store::run::read_progress;
use ambler_store::study::read_plan;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::Deserialize;

use super::cache::ThrottledCache;
use super::run_api::{LoadedRun, MapQuery};
use super::server::respond_blocking;
use super::study_api::{ReportSections, get_sections, read_study_progress};
use crate::error::{Result, ViewerError};
use crate::pages::get_page;

/// The capacity of the LRU cache of a study's runs.
const MAX_CACHED_RUNS: usize = 4;

#[derive(Default, Deserialize)]
struct QueryParams {
    /// In a study, the name of a run's directory.
    run: Option<String>,
    /// The ETag of the data that the page already has.
    seen: Option<String>,
    /// A solution ID.
    number: Option<u64>,
    series: Option<String>,
}

struct Viewer {
    directory: PathBuf,
    is_study: bool,
    runs: Mutex<VecDeque<(PathBuf, Arc<ThrottledCache<LoadedRun>>)>>,
    sections: ThrottledCache<ReportSections>,
}

impl Viewer {
    /// The directory of `run` and, in a study, the name of its variant. To prevent path traversal, the untrusted name is
    /// only looked up in the study's plan.
    fn find_run(&self, run: Option<&str>) -> Result<(PathBuf, Option<String>)> {
        if !self.is_study {
            return Ok((self.directory.clone(), None));
        }
        let plan = read_plan(&self.directory)?;
        let found = plan.list_runs().find(|(.., name)| Some(&**name) == run);
        let (variant, _, name) = found.ok_or_else(|| ViewerError::BadRequest("the study has no such run".into()))?;
        Ok((self.directory.join(name), Some(plan.variants[variant].name.clone())))
    }

    /// Returns the cached run. It checks the directory for changes only if `refresh` is set.
    fn load_run(&self, query: &QueryParams, refresh: bool) -> Result<Arc<LoadedRun>> {
        let (directory, variant) = self.find_run(query.run.as_deref())?;
        let mut runs = self.runs.lock();
        let index = runs.iter().position(|(path, _)| *path == directory);
        let cache = index.and_then(|index| runs.remove(index)).map_or_else(Arc::default, |(_, cache)| cache);
        runs.truncate(MAX_CACHED_RUNS - 1);
        runs.push_front((directory.clone(), cache.clone()));
        drop(runs);
        match cache.latest() {
            Some(run) if !refresh => Ok(run),
            _ => cache.refresh(read_progress(&directory)?.etag, is_being_written(&directory), || {
                LoadedRun::read(&directory, variant.as_deref())
            }),
        }
    }
}

type Shared = Arc<Viewer>;

fn route_get<T: IntoResponse + 'static>(handler: fn(&Viewer, &QueryParams) -> Result<T>) -> MethodRouter<Shared> {
    get(move |State(viewer): State<Shared>, Query(query): Query<QueryParams>| {
        respond_blocking(move || handler(&viewer, &query))
    })
}

/// The routes that show the run or the study in `directory`. It is read immediately, so that errors are reported early.
pub fn build_viewer_router(directory: &Path) -> Result<Router> {
    let is_study = DirectoryKind::Study.is_in(directory);
    let (runs, sections) = Default::default();
    let viewer = Viewer { directory: directory.to_owned(), is_study, runs, sections };
    if is_study {
        read_plan(directory)?;
    } else {
        viewer.load_run(&QueryParams::default(), true)?;
    }

    let post_episode = |State(viewer): State<Shared>, Query(query): Query<QueryParams>, case: Bytes| {
        respond_blocking(move || viewer.load_run(&query, false)?.record_episode(&case).map(Json))
    };
    let get_index = route_get(|viewer, query| {
        Ok(Html(get_page(if viewer.is_study && query.run.is_none() { "study.html" } else { "run.html" })))
    });
    let get_run = route_get(|viewer, query| Ok(Json(viewer.load_run(query, true)?.get_state(query.seen.as_deref()))));
    let get_map =
        |State(viewer): State<Shared>, Query(query): Query<QueryParams>, Query(map_query): Query<MapQuery>| {
            respond_blocking(move || viewer.load_run(&query, false)?.rebuild_map(&map_query).map(Json))
        };
    let get_solution = route_get(|viewer, query| {
        Ok(Json(viewer.load_run(query, false)?.describe_solution(query.number.unwrap_or(0))))
    });
    let get_curve = route_get(|viewer, query| {
        Ok(([(CONTENT_TYPE, "image/svg+xml")], viewer.load_run(query, false)?.draw_curve(query.series.as_deref())))
    });
    let get_figures =
        route_get(|viewer, query| get_sections(&viewer.directory, &viewer.sections, query.seen.as_deref()).map(Json));
    let routes = Router::new()
        .route("/", get_index)
        .route("/api/run", get_run)
        .route("/api/map", get(get_map))
        .route("/api/lineage", route_get(|viewer, query| Ok(Json(viewer.load_run(query, false)?.draw_lineage()))))
        .route("/api/courses", route_get(|viewer, query| Ok(Json(viewer.load_run(query, false)?.run_courses()))))
        .route("/api/pair", get_solution)
        .route("/api/curve", get_curve)
        .route("/api/episode", post(post_episode))
        .route("/api/study", route_get(|viewer, _| read_study_progress(&viewer.directory).map(Json)))
        .route("/api/figures", get_figures);
    // A page reloads when this changes, because another process may serve another run at the same address.
    let instance_id = getrandom::u64().map_err(|error| std::io::Error::other(error.to_string()))?;
    let add_instance_id =
        move |response: Response| async move { ([("ambler-instance", instance_id.to_string())], response) };
    Ok(routes.layer(map_response(add_instance_id)).with_state(Arc::new(viewer)))
}
