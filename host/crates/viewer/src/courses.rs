//! Elites on the obstacle courses of `ambler test`.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ambler_eval::CpuEvaluator;
use ambler_kernel::episode::COURSE_UNITS;
use ambler_search::episode::{Course, EpisodeSpec, World, generate_courses};
use ambler_search::{Axis, Cell, EvaluatedSolution, format_cell};
use maud::html;

use crate::charts::{colour_scale, to_shade};

/// The size of an entry in the chart, and the room for its labels, in pixels.
const ENTRY_SIZE: [usize; 2] = [27, 18];
const LABEL_SIZE: [usize; 2] = [76, 62];

pub(crate) struct CourseRow {
    pub cell: Cell,
    pub elite: Arc<EvaluatedSolution>,
    /// On each course.
    pub fitness: Vec<f64>,
}

pub(crate) struct CourseTable {
    pub courses: Vec<Course>,
    /// By descending mean fitness.
    pub rows: Vec<CourseRow>,
    /// The number of distinct creatures among the elites.
    pub creature_count: usize,
}

/// The CSS colours of the background and the text of an entry.
pub(crate) fn select_colours(fitness: f64, palette: &[String]) -> [&str; 2] {
    let shade = to_shade(fitness, &Axis::new("", "", [0.0, COURSE_UNITS.into()]));
    [&palette[shade], if shade > palette.len() / 2 { "#000" } else { "#fff" }]
}

impl CourseTable {
    /// Evaluates the distinct creatures of `elites`, or an evenly spaced sample if there are more than `max_rows`.
    pub fn compute<'a>(
        elites: impl Iterator<Item = (Cell, &'a Arc<EvaluatedSolution>)>,
        world: World,
        max_rows: usize,
    ) -> Self {
        let (courses, mut genomes) = (generate_courses(), HashSet::new());
        let distinct: Vec<_> = elites.filter(|(_, elite)| genomes.insert(elite.genome)).collect();
        let row_count = distinct.len().min(max_rows);
        let sample = (0..row_count).map(|row| distinct[row * distinct.len() / row_count]);
        let to_specs = |(_, elite): (Cell, &'a Arc<EvaluatedSolution>)| {
            courses.iter().map(move |course| EpisodeSpec::new(elite.genome, course.terrain.clone(), world))
        };
        let specs: Vec<_> = sample.clone().flat_map(to_specs).collect();
        let outcomes = CpuEvaluator::default().evaluate_until(&specs, &AtomicBool::new(false)).unwrap_or_default();
        let mut rows: Vec<_> = (sample.zip(outcomes.chunks(courses.len())))
            .map(|((cell, elite), outcomes)| CourseRow {
                cell,
                elite: elite.clone(),
                fitness: outcomes.iter().map(|outcome| outcome.fitness.into()).collect(),
            })
            .collect();
        rows.sort_by(|a, b| b.fitness.iter().sum::<f64>().total_cmp(&a.fitness.iter().sum()));
        Self { courses, rows, creature_count: distinct.len() }
    }

    pub fn to_svg(&self, title: &str) -> String {
        let ([entry_width, entry_height], [left, top], palette) = (ENTRY_SIZE, LABEL_SIZE, colour_scale());
        let (width, height) = (left + self.courses.len() * entry_width + 4, top + self.rows.len() * entry_height + 4);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}"))
                font-family="sans-serif" font-size="11" text-anchor="middle" fill="#2b3238" {
                rect width=(width) height=(height) fill="#fff" {}
                text x=(width / 2) y="16" font-size="14" font-weight="bold" { (title) }
                text x=(left - 6) y=(top - 6) text-anchor="end" { "Cell" }
                @for (column, course) in self.courses.iter().enumerate() {
                    @let (x, (kind, level)) = (left + column * entry_width + entry_width / 2, course.name.split_once('-').unwrap_or_default());
                    text x=(x) y=(top - 6) { (level) }
                    @if level == "3" { text x=(x) y=(top - 22) font-size="12" { (kind) } }
                }
                @for (index, row) in self.rows.iter().enumerate() {
                    @let y = top + index * entry_height;
                    text x=(left - 6) y=(y + 13) text-anchor="end" { (format_cell(row.cell)) }
                    @for (column, &fitness) in row.fitness.iter().enumerate() {
                        @let (x, [background, foreground]) = (left + column * entry_width, select_colours(fitness, &palette));
                        rect x=(x) y=(y) width=(entry_width - if column % 5 == 4 { 3 } else { 0 }) height=(entry_height) fill=(background) {}
                        text x=(x + entry_width / 2 - 1) y=(y + 13) fill=(foreground) { (format!("{fitness:.0}")) }
                    }
                }
            }
        };
        svg.into_string()
    }
}
