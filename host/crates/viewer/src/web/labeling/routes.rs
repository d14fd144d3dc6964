//! The HTTP routes of the labelling page.

use std::io::{self, Cursor, Write};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use ambler_search::breed::Artifact;
use ambler_search::breed::structure::FileFormat;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Request;
use super::view::{ConfiguredArtifact, View};
use crate::error::{Result, ViewerError};
use crate::pages::get_page;
use crate::report::CandidateView;
use crate::web::server::respond_blocking;

#[derive(Deserialize)]
struct StateQuery {
    serial: Option<u64>,
}

#[derive(Deserialize)]
struct CandidateQuery {
    #[serde(default)]
    whole: bool,
}

/// Writes a structure in the format of `extension` if that is one, and anything else as a line of JSON.
fn write_artifact((artifact, config): &ConfiguredArtifact, extension: &str, output: &mut dyn Write) -> io::Result<()> {
    match (artifact, extension.parse::<FileFormat>()) {
        (Artifact::Structure(structure), Ok(format)) => structure.write(&config.structure, format, output),
        _ => writeln!(output, "{}", Value::from(artifact.to_json(config))),
    }
}

/// A ZIP archive of the page's candidates or of all favourites, in each format.
fn build_archive(view: &View, is_page: bool) -> Result<Vec<u8>> {
    let (stem, ids) = if is_page { ("best", &view.page_ids) } else { ("favourite", &view.favourite_ids) };
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (number, id) in (1..).zip(ids) {
        let configured = view.find_artifact(id)?;
        let formats: &[_] = match configured.0 {
            Artifact::Structure(_) => &[("worldedit/", "schem"), ("structure-block/", "nbt")],
            Artifact::Creature(_) => &[("", "jsonl")],
        };
        for (directory, extension) in formats {
            let name = format!("{directory}{stem}-{number:02}.{extension}");
            archive.start_file(name, SimpleFileOptions::default()).map_err(io::Error::from)?;
            write_artifact(&configured, extension, &mut archive)?;
        }
    }
    Ok(archive.finish().map_err(io::Error::from)?.into_inner())
}

fn to_download(bytes: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")], bytes)
}

pub fn build_router(view: Arc<Mutex<View>>, requests: Sender<Request>) -> Router {
    type SharedView = State<Arc<Mutex<View>>>;
    let get_state = |State(view): SharedView, Query(StateQuery { serial }): Query<StateQuery>| {
        respond_blocking(move || {
            let state = &view.lock().state;
            let is_current = state["serial"].as_u64() == serial;
            Ok(Json(if is_current { json!({"generation": state["generation"]}) } else { state.clone() }))
        })
    };
    let post_command = move |body: axum::body::Bytes| {
        respond_blocking(move || {
            let command = serde_json::from_slice(&body).map_err(|error| ViewerError::BadRequest(error.to_string()))?;
            let (reply_sender, reply_receiver) = channel();
            requests.send((command, reply_sender)).ok();
            reply_receiver.recv().unwrap_or_else(|_| Err(io::Error::other("the run has stopped").into())).map(Json)
        })
    };
    let get_candidate = |State(view): SharedView, Path(id): Path<String>, Query(CandidateQuery { whole })| {
        respond_blocking(move || {
            let (artifact, config) = view.lock().find_artifact(&id)?;
            Ok(Json(CandidateView::new(&artifact, &config, whole)))
        })
    };
    let get_file = |State(view): SharedView, Path(name): Path<String>| {
        respond_blocking(move || match name.split_once('.').unwrap_or_default() {
            (stem @ ("best" | "favourites"), "zip") => build_archive(&view.lock(), stem == "best").map(to_download),
            (id, extension) => {
                let (configured, mut bytes) = (view.lock().find_artifact(id)?, Vec::new());
                write_artifact(&configured, extension, &mut bytes)?;
                Ok(to_download(bytes))
            }
        })
    };
    Router::new()
        .route("/", get(Html(get_page("breed.html"))))
        .route("/api/state", get(get_state))
        .route("/api/order", post(post_command))
        .route("/api/candidate/{id}", get(get_candidate))
        .route("/files/{name}", get(get_file))
        .with_state(view)
}
