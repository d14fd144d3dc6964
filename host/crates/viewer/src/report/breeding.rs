//! The report of a breeding run: the counterparts of FEFFuL's Figures 2 to 5.

use ambler_search::breed::{Artifact, Judge};
use ambler_search::config::BreedConfig;
use ambler_store::breeding::{GenerationRow, StoredBreeding};
use maud::{Markup, html};
use rayon::prelude::*;
use serde::Serialize;

use super::Chart;
use super::figures::Figure;
use crate::charts::{Curve, Frame, Point, draw_line_chart, draw_timeline};
use crate::replay::{Replay, ReplayJson};

/// The duration of a creature's looping replay.
const LOOP_SECONDS: f64 = 15.0;
const GALLERY_SIZE: usize = 16;

/// An artifact in the JSON form that `candidate-view.js` reads.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CandidateView {
    /// `blocks` has each solid block's position, its index in `names` and, for stairs, the direction that it faces.
    Structure {
        size: [u8; 3],
        names: Vec<String>,
        blocks: Vec<([usize; 3], u8, Option<u8>)>,
    },
    Creature(Box<ReplayJson>),
}

impl CandidateView {
    /// A creature's replay is truncated to a loop unless `is_whole` is set.
    pub fn new(artifact: &Artifact, config: &BreedConfig, is_whole: bool) -> Self {
        match artifact {
            Artifact::Structure(structure) => {
                let cells = structure.positions().zip(&structure.blocks).zip(structure.to_blocks(&config.structure));
                let solid = cells.filter(|(_, block)| block.is_solid());
                let blocks =
                    solid.map(|((position, &name_index), block)| (position, name_index, block.facing)).collect();
                Self::Structure { size: structure.size, names: config.structure.blocks.clone(), blocks }
            }
            Artifact::Creature(phenotype) => {
                let mut replay = Replay::record(&phenotype.to_spec(&config.world));
                if !is_whole {
                    replay.trajectory.truncate(LOOP_SECONDS);
                }
                Self::Creature(Box::new(replay.into()))
            }
        }
    }
}

/// The charts of the estimator's accuracy, of its loss, and of each generation's judge.
pub(crate) fn draw_breeding_charts(generations: &[GenerationRow], size: (u32, u32)) -> Vec<Chart> {
    let frame = |title| Frame { x_label: "Generation", ..Frame::new(size, title) };
    let draw_chart = |name: &str, title, values: fn(&GenerationRow) -> [Option<f64>; 2]| {
        let to_curve = |(split, name)| {
            let to_point =
                |row: &GenerationRow| Some(Point { x: row.generation as f64, values: [values(row)[split]?; 3] });
            Curve { name, points: generations.iter().filter_map(to_point).collect() }
        };
        let curves = [(1, "unseen labels"), (0, "training labels")].map(to_curve);
        let svg = draw_line_chart(frame(title), &curves, generations.len().max(4) as f64, usize::MAX);
        Chart::new(name.to_owned(), title, svg)
    };
    let mut judges = vec![
        ("person", Judge::Person),
        ("program", Judge::Program),
        ("estimator", Judge::Estimator),
        ("criterion", Judge::Criterion),
    ];
    judges.retain(|&(_, judge)| judge == Judge::Estimator || generations.iter().any(|row| row.judge == judge));
    let rows: Vec<_> = judges
        .iter()
        .map(|&(name, judge)| (name, generations.iter().map(|row| row.judge == judge).collect()))
        .collect();
    vec![
        draw_chart("accuracy", "Balanced accuracy (%)", |row| {
            [row.train_accuracy, row.test_accuracy].map(|fraction| Some(100.0 * fraction?))
        }),
        draw_chart("loss", "Loss (cross-entropy)", |row| [row.train_loss, row.test_loss]),
        Chart::new("judges".to_owned(), "Who judged", draw_timeline(frame("Who judged"), &rows)),
    ]
}

pub(super) fn build_figure(run: &StoredBreeding) -> Figure {
    let caption = "A judge picks candidates from pages, and an estimator learns to predict those picks. It then judges the \
        generations between pages. Accuracy is 50% by chance and 100% if it is never wrong, and a lower loss is better. \
        The unseen labels were held out of its training, so they show how well it has learned the taste."
        .to_owned();
    Figure { key: "learning", heading: "Learning", caption, charts: draw_breeding_charts(&run.generations, (400, 260)) }
}

pub(super) fn render_galleries(run: &StoredBreeding) -> Markup {
    let last = run.generations.len().saturating_sub(1) as u64;
    let first_page = run.generations.iter().find(|row| row.shown > 0).map_or(0, |row| row.generation);
    let shown = run.candidates.iter().filter(|row| row.generation == first_page && row.position.is_some());
    let first = shown.map(|row| &row.artifact).take(GALLERY_SIZE).collect();
    let favourites = run.favourites().map(|row| &row.artifact).take(GALLERY_SIZE).collect();
    let last_caption = "The best distinct candidates of the last generation, by the picks and the estimator.";
    let galleries = [
        ("first", format!("Generation {first_page}"), "Candidates from the first page, before any pick.", first),
        ("last", format!("Generation {last}"), last_caption, run.select_best(last, GALLERY_SIZE)),
        ("favourites", "Favourites".to_owned(), "The latest picks.", favourites),
    ];
    let to_json = |artifact: &&Artifact| {
        serde_json::to_string(&CandidateView::new(artifact, &run.header.config, false)).unwrap_or_default()
    };
    html! {
        @for (key, heading, caption, artifacts) in galleries.iter().filter(|gallery| !gallery.3.is_empty()) {
            section #(key) {
                h2 { (heading) }
                p { (caption) }
                .candidate-grid { @for json in artifacts.par_iter().map(to_json).collect::<Vec<_>>() { ambler-candidate data-candidate=(json) {} } }
            }
        }
    }
}
