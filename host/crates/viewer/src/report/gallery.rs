//! Replays from easy terrains to hard ones: the counterpart of the paper's Figure 7.

use std::collections::{BTreeMap, BTreeSet};

use ambler_kernel::physics::STEPS_PER_SECOND;
use ambler_search::EvaluatedSolution;
use maud::{Markup, html};
use rayon::prelude::*;

use super::data::{Group, ReportData, RunSummary};
use crate::replay::{Replay, ReplayJson};
use crate::text::format_distance;

/// The limit per report, because a replay takes about 150 KB.
const MAX_REPLAYS: usize = 24;
const MAX_REPLAYS_PER_GROUP: usize = 6;
/// Five times the default episode length.
const MAX_REPLAY_SECONDS: f64 = 200.0;

struct GalleryItem<'a> {
    run: &'a RunSummary,
    difficulty: i32,
    solution: &'a EvaluatedSolution,
}

impl Group {
    fn has_solved(&self) -> bool {
        self.runs.iter().any(|run| !run.solved.is_empty())
    }

    /// The best elite of each of the `count` best numbers of modules, so that the bodies differ.
    fn select_elites(&self, count: usize) -> Vec<GalleryItem<'_>> {
        let items = self.runs.iter().flat_map(|run| {
            run.fallback_elites.iter().map(move |(difficulty, solution)| GalleryItem {
                run,
                difficulty: *difficulty,
                solution,
            })
        });
        let mut items: Vec<_> = items.collect();
        let get_score = |item: &GalleryItem| item.solution.get_score(&item.run.config);
        items.sort_by(|a, b| get_score(b).total_cmp(&get_score(a)));
        let mut module_counts = BTreeSet::new();
        items.into_iter().filter(|item| module_counts.insert(item.solution.modules)).take(count).collect()
    }

    /// The fittest solution in each of `count` equal ranges of difficulty.
    fn select_items(&self, count: usize) -> Vec<GalleryItem<'_>> {
        if self.runs[0].is_task() {
            return self.select_elites(count);
        }
        let has_solved = self.has_solved();
        let iter_items = || {
            self.runs.iter().flat_map(move |run| {
                let solutions = if has_solved { &run.solved } else { &run.fallback_elites };
                solutions.iter().map(move |(difficulty, solution)| GalleryItem {
                    run,
                    difficulty: *difficulty,
                    solution,
                })
            })
        };
        let min = iter_items().map(|item| item.difficulty).min().unwrap_or(0);
        let range = iter_items().map(|item| item.difficulty - min + 1).max().unwrap_or(1);
        let mut ranked: Vec<_> = iter_items().collect();
        ranked.sort_by_key(|item| (item.solution.fitness, item.difficulty));
        let best: BTreeMap<_, _> =
            ranked.into_iter().map(|item| ((item.difficulty - min) * count as i32 / range, item)).collect();
        best.into_values().collect()
    }
}

impl ReportData {
    pub(super) fn render_gallery(&self) -> Markup {
        let count = (MAX_REPLAYS / self.groups.len().max(1)).clamp(1, MAX_REPLAYS_PER_GROUP);
        let render_figure = |&GalleryItem { run, difficulty, solution }: &GalleryItem| {
            let mut replay = Replay::record(&solution.to_spec(run.config.world.to_world()));
            let is_reproduced = replay.trajectory.outcome.fitness == solution.fitness;
            replay.trajectory.truncate(MAX_REPLAY_SECONDS);
            html! {
                figure {
                    ambler-player data-replay=(serde_json::to_string(&ReplayJson::from(replay)).unwrap_or_default()) {}
                    figcaption {
                        @if run.is_task() {
                            b { (run.objective.title) (format!(" {:.2} {}", solution.get_score(&run.config), run.objective.unit)) }
                        } @else {
                            b { "Difficulty " (difficulty) }
                        }
                        @if run.config.reports_objective() || !run.is_task() { " · fitness " (format_distance(solution.fitness.into())) }
                        " · " (solution.modules) @if solution.modules == 1 { " module" } @else { " modules" }
                        @if self.status.is_some() { " · seed " (run.config.seed) }
                        @if f64::from(solution.steps) > MAX_REPLAY_SECONDS * f64::from(STEPS_PER_SECOND) {
                            " · only its first " (MAX_REPLAY_SECONDS) " s are shown"
                        }
                        @if !is_reproduced { " · replayed under another version of the physics" }
                    }
                }
            }
        };
        html! {
            section #gallery {
                h2 { "Gallery" }
                @if self.groups.iter().all(|group| group.runs[0].is_task()) {
                    p { "The best elites that differ in their number of modules. Of several fixed terrains, each plays on its worst." }
                } @else {
                    p { "The fittest pair in each range of difficulty, among the solved terrains. (Figure 7.)" }
                }
                @for group in self.groups.iter().take(MAX_REPLAYS) {
                    @if self.has_named_groups() { h3 { (group.label) } }
                    @if !group.has_solved() && !group.runs[0].is_task() { p { "No terrain is solved, so these are elites." } }
                    .charts { @for figure in group.select_items(count).par_iter().map(render_figure).collect::<Vec<_>>() { (figure) } }
                }
            }
        }
    }
}
