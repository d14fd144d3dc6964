//! The charts of a report: the counterparts of the paper's Figures 2 to 6, and 8.

use std::collections::BTreeMap;

use ambler_store::study::{METRICS, StudyStatus, Summary, to_file_name};

use super::data::{Group, ReportData, RunSummary};
use crate::charts::{Bracket, Frame, HeatMap, draw_box_plot, draw_heat_map, draw_histogram};
use crate::raster;
use crate::series::list_series;
use crate::text::describe_metrics;

/// With more variants than this, box plots have no significance brackets, and the tests appear only in the table.
const MAX_BRACKETED_VARIANTS: usize = 3;

pub(super) const CHART_SIZE: (u32, u32) = (400, 260);

/// A rendered chart.
#[derive(Clone, Debug)]
pub struct Chart {
    /// Its file name, without the extension.
    pub name: String,
    /// Its title.
    pub title: String,
    /// The SVG document.
    pub svg: String,
}

impl Chart {
    pub(super) fn new(name: String, title: &str, svg: String) -> Self {
        Self { name, title: title.to_owned(), svg }
    }

    /// Renders the chart as a PNG, at three times the SVG's size.
    pub fn to_png(&self) -> Vec<u8> {
        raster::render_png(&self.svg)
    }
}

/// A section of a report: related charts under one heading.
pub(super) struct Figure {
    pub key: &'static str,
    pub heading: &'static str,
    pub caption: String,
    pub charts: Vec<Chart>,
}

impl ReportData {
    pub(super) fn build_figures(&self, summary: Option<&Summary>) -> Vec<Figure> {
        let Some(first) = self.groups.first().map(|group| &group.runs[0]) else { return Vec::new() };
        // Charts of terrains say nothing about a search on fixed ones.
        let has_evolved_terrains = self.groups.iter().all(|group| !group.runs[0].has_fixed_terrains);
        let mut figures = vec![self.build_map_figure(first)];
        match has_evolved_terrains.then(|| self.build_reference_figure()) {
            Some(references) if !self.has_named_groups() => {
                figures[0].caption += &format!(" {}", references.caption);
                figures[0].charts.extend(references.charts);
            }
            references => figures.extend(references),
        }
        figures.insert(0, self.build_atlas_figure());
        figures.extend(
            self.status.as_ref().zip(summary).map(|(status, summary)| self.build_comparison_figure(status, summary)),
        );
        figures.push(self.build_curve_figure(!has_evolved_terrains));
        figures.push(self.build_lineage_figure());
        figures.extend(has_evolved_terrains.then(|| self.build_difficulty_figure()));
        figures.extend([self.build_gait_figure(), self.build_course_figure()]);
        figures.retain(|figure| !figure.charts.is_empty());
        figures
    }

    pub(super) fn select_text(&self, study_text: &'static str, run_text: &'static str) -> &'static str {
        if self.status.is_some() || self.groups.iter().any(|group| group.runs.len() > 1) {
            study_text
        } else {
            run_text
        }
    }

    /// Calls `draw` with the chart's title. If groups are named, that is the group's label and the `detail`.
    pub(super) fn create_chart(
        &self,
        kind: &str,
        group: &Group,
        [title, detail]: [&str; 2],
        draw: impl FnOnce(&str) -> String,
    ) -> Chart {
        // A comparison may have one name twice.
        let file_label = if self.is_comparison { &group.label } else { &group.name };
        let (name, title) = match self.has_named_groups() {
            true => (format!("{kind}-{}", to_file_name(file_label)), format!("{}, {detail}", group.label)),
            false => (kind.to_owned(), title.to_owned()),
        };
        Chart::new(name, &title, draw(&title))
    }

    fn draw_map_chart(&self, kind: &str, group: &Group, detail: &str, heat_map: &HeatMap) -> Chart {
        let title = if kind.starts_with("map") { "Map" } else { "Reference map" };
        self.create_chart(kind, group, [title, detail], |title| draw_heat_map(title, heat_map))
    }

    fn build_map_figure(&self, first: &RunSummary) -> Figure {
        let mut charts = Vec::new();
        for group in &self.groups {
            let run = group.find_median_run();
            for (index, heat_map) in run.maps.iter().enumerate() {
                let kind = if index == 0 { "map".to_owned() } else { format!("map{}", index + 1) };
                charts.push(self.draw_map_chart(&kind, group, &format!("seed {}", run.config.seed), heat_map));
            }
        }
        let study_note = match first.is_task() {
            true => self.select_text(" Each is from its variant's run with the median QD score.", ""),
            false => self
                .select_text(" Each is from its variant's run with the median mean fitness of the reference map.", ""),
        };
        let projection_note = match charts.len() > self.groups.len() {
            true => {
                " A map of more than two dimensions is drawn along each pair of them, with the best elite of the others."
            }
            false => "",
        };
        charts.extend(self.draw_coloured_maps());
        let caption = format!(
            "A map holds the elites that the search breeds from. A pale cell is empty.{projection_note}{study_note} (The paper's Figure 2.)"
        );
        Figure { key: "maps", heading: "Maps", caption, charts }
    }

    fn build_reference_figure(&self) -> Figure {
        let mut charts = Vec::new();
        for group in &self.groups {
            let RunSummary { config, reference, .. } = group.find_median_run();
            charts.push(self.draw_map_chart("reference", group, &format!("seed {}", config.seed), reference));
            // Runs whose sampled settings give other bins or axes cannot be aggregated.
            let references = group.runs.iter().map(|run| &run.reference);
            let compatible = references.filter(|other| other.bins == reference.bins && other.axes == reference.axes);
            let (run_count, mut cells) = (compatible.clone().count(), BTreeMap::<_, [f32; 2]>::new());
            for &(cell, fitness) in compatible.flat_map(|heat_map| &heat_map.cells) {
                let [mean, max] = cells.entry(cell).or_default();
                (*mean, *max) = (*mean + fitness / run_count as f32, max.max(fitness));
            }
            for (index, statistic) in ["mean", "maximum"].into_iter().enumerate().filter(|_| run_count > 1) {
                let cells = cells.iter().map(|(&cell, values)| (cell, values[index])).collect();
                let heat_map = HeatMap { cells, ..reference.clone() };
                let (kind, detail) = (format!("reference-{statistic}"), format!("{statistic} of {run_count} runs"));
                charts.push(self.draw_map_chart(&kind, group, &detail, &heat_map));
            }
        }
        let any_exceeds_plan = self.groups.iter().flat_map(|group| &group.runs).any(|run| run.exceeds_plan);
        let length_note = if any_exceeds_plan {
            " Some runs have gone beyond the study's length, and these maps alone show all of that."
        } else {
            ""
        };
        let study_note = self.select_text(" In a mean, a run that left a cell empty counts as 0.", "");
        let caption = format!(
            "A reference map holds the best of all evaluated pairs, by the terrain's height and steepness.{study_note}{length_note} (Figure 3.)"
        );
        Figure { key: "references", heading: "Reference maps", caption, charts }
    }

    fn build_curve_figure(&self, has_fixed_terrains: bool) -> Figure {
        let groups = self.groups.iter();
        let groups: Vec<_> =
            groups.map(|group| (&*group.label, group.runs.iter().map(|run| &*run.history).collect())).collect();
        let reports_objective = self.groups.iter().any(|group| group.runs[0].config.reports_objective());
        let charts = list_series(has_fixed_terrains).map(|series| {
            let title = series.get_title(reports_objective);
            Chart::new(
                format!("curve-{}", series.key),
                title,
                series.draw_chart(&groups, (!self.is_comparison).then_some(0), Frame::new(CHART_SIZE, title)),
            )
        });
        let study_note =
            self.select_text(" A line is the median of a variant's runs, and its band their quartiles.", "");
        let objectives = self.groups.iter().map(|group| &group.runs[0].objective.title);
        let is_mixed = objectives.clone().min() != objectives.max();
        let objective_note =
            if is_mixed { " The runs have different objectives, so their scores are not comparable." } else { "" };
        let caption = format!(
            "The map and the records after each iteration. QD score is the sum of the elites' {}.{study_note}{objective_note} (Figure 5.)",
            if reports_objective { "objectives" } else { "fitness" }
        );
        Figure { key: "curves", heading: "Over time", caption, charts: charts.collect() }
    }

    fn build_difficulty_figure(&self) -> Figure {
        let draw_chart = |key: &str, title, values: fn(&RunSummary) -> Vec<i32>| {
            let series: Vec<_> = self
                .groups
                .iter()
                .map(|group| (&*group.label, group.runs.iter().flat_map(values).collect(), group.runs.len()))
                .collect();
            let y_label = self.select_text("Mean count in a run", "Count");
            let frame = Frame { size: CHART_SIZE, title, x_label: "Difficulty", y_label };
            Chart::new(format!("difficulty-{key}"), title, draw_histogram(frame, &series))
        };
        let charts = vec![
            draw_chart("solved", "Solved terrains", |run| {
                run.solved.iter().map(|(difficulty, _)| *difficulty).collect()
            }),
            draw_chart("found", "Found terrains", |run| run.found.clone()),
        ];
        let caption = "Difficulty adds up a terrain's hills, by their length and steepness. Descents count against it. (Figures 6 and 8.)";
        Figure { key: "difficulty", heading: "Difficulty", caption: caption.to_owned(), charts }
    }

    fn build_comparison_figure(&self, status: &StudyStatus, summary: &Summary) -> Figure {
        let variants = status.plan.variants.iter().enumerate();
        let find_label =
            |name: &str| self.groups.iter().find(|group| group.name == name).map_or("", |group| &*group.label);
        let draw_chart = |metric| {
            let samples = variants.clone().map(|(index, variant)| {
                (&*variant.name, summary.collect_sample(metric, status.get_variant_runs(index)))
            });
            let samples: Vec<_> = samples.filter(|(_, sample)| !sample.is_empty()).collect();
            let find_index = |name: &String| samples.iter().position(|(other, _)| other == name).unwrap_or(0);
            let tests = summary
                .tests
                .iter()
                .filter(|test| test.measure == metric.key && samples.len() <= MAX_BRACKETED_VARIANTS);
            let brackets: Vec<_> = tests
                .map(|test| Bracket { boxes: [&test.first, &test.second].map(find_index), p: test.p_holm })
                .collect();
            // The curves show coverage as a percentage too.
            let (factor, unit) = if metric.key.ends_with("coverage") { (100.0, " (%)") } else { (1.0, "") };
            let rescale = |(name, sample): &(&str, Vec<f64>)| {
                (find_label(name), sample.iter().map(|value| factor * value).collect())
            };
            let (samples, title): (Vec<_>, _) =
                (samples.iter().map(rescale).collect(), format!("{}{unit}", metric.title));
            Chart::new(
                format!("box-{}", metric.key),
                &title,
                draw_box_plot(Frame::new(CHART_SIZE, &title), &samples, &brackets),
            )
        };
        let caption = format!(
            "A point is a run, and a box spans the quartiles. The p-values are Mann–Whitney's, with Holm's correction over all {} tests. (Figure 4.) {}",
            summary.tests.len(),
            describe_metrics(status, summary),
        );
        Figure {
            key: "comparison",
            heading: "Comparison",
            caption,
            charts: METRICS.iter().filter(|metric| metric.applies_to_any(&status.runs)).map(draw_chart).collect(),
        }
    }
}
