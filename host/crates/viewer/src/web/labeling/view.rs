//! The data that the page displays.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use ambler_search::breed::Artifact;
use ambler_search::config::{BreedConfig, Encoding, Kind, Palette, Symmetry};
use ambler_store::breeding::{BreedingStats, CandidateFilter, Session, StoredBreeding, read_breeding};
use serde_json::{Value, json};
use strum::{VariantArray, VariantNames};
use xxhash_rust::xxh3::xxh3_64;

use super::commands::Controls;
use crate::error::{Result, ViewerError};
use crate::report::{draw_breeding_charts, get_directory_name};
use crate::text::NO_TASTE;

/// The number of favourites that the page draws. Its download has them all.
const MAX_FAVOURITES: usize = 48;

/// An artifact, with the settings that name its blocks.
pub type ConfiguredArtifact = (Artifact, Arc<BreedConfig>);

#[derive(Default)]
pub struct View {
    /// The response of `api/state`. Its `serial` increases whenever any other field except `generation` changes.
    pub state: Value,
    /// It stays the same when the run is resumed, and differs for another run at the same address.
    pub run_id: String,
    /// It changes with the page's candidates, and with each verdict and undo.
    pub page_key: String,
    /// The positions on the current page that any judge has ticked.
    pub ticked_positions: BTreeSet<usize>,
    pub page_ids: Vec<String>,
    pub favourite_ids: Vec<String>,
    /// The name of the last judge before this process started. A browser forgets it if the port changes.
    last_name: Option<String>,
    /// Every artifact that has been offered, because a tab with an earlier page may still request or tick it.
    offered_artifacts: HashMap<String, ConfiguredArtifact>,
    shown: HashSet<(u64, String)>,
}

fn format_id(artifact: &Artifact) -> String {
    format!("{:016x}", artifact.id())
}

fn compute_key(value: Value) -> String {
    format!("{:016x}", xxh3_64(value.to_string().as_bytes()))
}

impl View {
    pub fn new(session: &Session) -> Result<Self> {
        let (header, directory) = (session.header(), session.header().directory.canonicalize()?);
        let run_id = compute_key(json!([directory.to_string_lossy(), header.kind, header.config.seed]));
        // A tab may still hold a serial of an earlier process.
        let serial = getrandom::u32().map_err(|error| std::io::Error::other(error.to_string()))?;
        let run = read_breeding(&directory, CandidateFilter::Favourites)?;
        let last_verdict = run.verdicts.values().next_back().filter(|_| header.program.is_none());
        let last_name = run.ticks.last().map(|tick| &tick.name).or(last_verdict.map(|verdict| &verdict.name)).cloned();
        Ok(Self { run_id, last_name, state: json!({"serial": serial}), ..Self::default() })
    }

    pub fn find_artifact(&self, id: &str) -> Result<ConfiguredArtifact> {
        self.offered_artifacts
            .get(id)
            .cloned()
            .ok_or_else(|| ViewerError::BadRequest("no such candidate has been shown".into()))
    }

    /// The artifact `id`, if it has been on a page of `generation`.
    pub fn find_shown(&self, generation: u64, id: &str) -> Option<&Artifact> {
        self.shown.contains(&(generation, id.to_owned())).then(|| &self.offered_artifacts[id].0)
    }

    pub fn update(&mut self, session: &Session, controls: &Controls) -> Result<()> {
        let (header, generation) = (session.header(), session.breeding().generation_count());
        let filter = if session.is_finished() { CandidateFilter::Overview } else { CandidateFilter::Favourites };
        let (run, config) = (read_breeding(&header.directory, filter)?, Arc::new(header.config.clone()));
        let (phase, page) = match (session.is_awaiting_picks(), session.is_finished()) {
            (true, _) => {
                ("asking", session.breeding().page().into_iter().map(|candidate| &candidate.artifact).collect())
            }
            (_, true) => ("finished", run.select_best(generation - 1, config.page as usize)),
            _ => ("working", Vec::new()),
        };
        let mut register = |artifact: &Artifact| {
            let id = format_id(artifact);
            self.offered_artifacts.insert(id.clone(), (artifact.clone(), config.clone()));
            id
        };
        self.page_ids = page.into_iter().map(&mut register).collect();
        self.favourite_ids = run.favourites().map(|row| register(&row.artifact)).collect();
        self.page_key = compute_key(json!([header.round, phase, self.page_ids]));

        let open_ids = if session.is_awaiting_picks() { &self.page_ids[..] } else { &[] };
        self.shown.extend(open_ids.iter().map(|id| (generation, id.clone())));
        let ticks: Vec<_> = (run.ticks.iter().filter(|tick| tick.candidate.generation == generation))
            .filter_map(|tick| {
                let id = format_id(&tick.candidate.artifact);
                Some((open_ids.iter().position(|other| *other == id)?, &tick.name))
            })
            .collect();
        self.ticked_positions = ticks.iter().map(|&(position, _)| position).collect();

        let chart_count = if run.generations.iter().any(|row| row.test_loss.is_some()) { 2 } else { 0 };
        let charts = draw_breeding_charts(&run.generations, (340, 190)).into_iter().take(chart_count);
        self.state = json!({
            "serial": self.state["serial"].as_u64().unwrap_or(0) + 1,
            "run": self.run_id,
            "page_key": self.page_key,
            "name": get_directory_name(&header.directory),
            "directory": shell_escape::escape(header.directory.to_string_lossy()),
            "last_name": self.last_name,
            "phase": phase,
            "generation": generation,
            "figures": BreedingStats::from_run(&run),
            "notice": run.has_failed_to_learn().then_some(NO_TASTE),
            "can_undo": session.can_undo()?,
            "can_redo": controls.can_redo(session),
            "always_asks": controls.always_asks,
            "last_change": controls.last_change,
            "setup": describe_setup(&run),
            "page": self.page_ids,
            "ticks": ticks,
            "favourites": self.favourite_ids.iter().take(MAX_FAVOURITES).collect::<Vec<_>>(),
            "favourite_count": self.favourite_ids.len(),
            "judges": run.generations.iter().map(|row| json!([row.judge, row.name])).collect::<Vec<_>>(),
            "charts": charts.map(|chart| chart.svg).collect::<Vec<_>>(),
        });
        Ok(())
    }
}

/// The values and the options of the settings that the page can change, or `None` if it cannot change them.
fn describe_setup(run: &StoredBreeding) -> Option<Value> {
    let settings = &run.header.config.structure;
    let is_open = run.header.kind == Kind::Structures && run.verdicts.is_empty() && run.favourites().next().is_none();
    let palettes = <Palette as VariantArray>::VARIANTS;
    let palette = palettes.iter().find(|palette| palette.list_blocks() == settings.blocks);
    (is_open && settings.encoding == Encoding::Shape).then(|| {
        json!({
            "size": [settings.width, settings.height, settings.depth],
            "symmetry": settings.symmetry,
            "symmetries": Symmetry::VARIANTS,
            "palette": palette.map_or("", <&str>::from),
            "palettes": <Palette as VariantNames>::VARIANTS,
        })
    })
}
