//! A self-contained HTML page with all figures of a run, a study or a breeding run.

mod breeding;
mod data;
mod elite_figures;
mod figures;
mod gallery;

use std::path::{Path, PathBuf};

use ambler_search::config::Settings;
use ambler_store::breeding::{CandidateFilter, read_breeding};
use ambler_store::files::DirectoryKind;
use ambler_store::study::{RunState, Summary};
pub(super) use breeding::{CandidateView, draw_breeding_charts};
use data::ReportData;
pub(super) use data::get_directory_name;
pub use figures::Chart;
use figures::Figure;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::error::Result;
use crate::pages::get_page;
use crate::text::{TextTable, build_study_tables, describe_progress, list_breeding_fields, list_run_fields};

/// Blocks all network access, in case user text is ever injected as markup.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:";

/// The charts of these figures are too detailed to shrink, so they scroll on a narrow screen.
const WIDE_FIGURES: [&str; 3] = ["atlas", "gait", "courses"];

/// The figures of a run, a study or a breeding run.
pub struct Report {
    name: String,
    overview: Markup,
    /// The full labels of a study's variants, if charts number them.
    numbered_labels: Vec<String>,
    /// The directory name of each failed run of a study, with the reason.
    pub(super) failures: Vec<(String, String)>,
    figures: Vec<Figure>,
    /// The tables of a study's comparison.
    tables: Vec<TextTable>,
    galleries: Markup,
    settings: String,
    footer: Markup,
}

impl Report {
    /// Reads the run, study or breeding run in `directory`. A study's unfinished runs are omitted.
    pub fn read(directory: &Path) -> Result<Self> {
        if DirectoryKind::Breeding.is_in(directory) {
            Self::read_breeding_run(directory)
        } else {
            ReportData::read(directory).map(Self::from_data)
        }
    }

    /// Compares the runs and the studies in `directories`.
    pub fn compare(directories: &[PathBuf]) -> Result<Self> {
        ReportData::read_comparison(directories).map(Self::from_data)
    }

    fn from_data(data: ReportData) -> Self {
        let (summary, first) =
            (data.status.as_ref().map(Summary::compute), data.groups.first().map(|group| &group.runs[0]));
        let (overview, settings) = match (&data.status, first) {
            (Some(status), _) => (html! { p .reasons { (describe_progress(status)) } }, status.plan.to_toml()),
            (None, _) if data.is_comparison => {
                let settings = data
                    .groups
                    .iter()
                    .map(|group| format!("# {:?}\n{}\n", group.name, group.runs[0].config.to_toml(false)));
                (render_table(&data.build_overview_table()), settings.collect())
            }
            (None, run) => run.map_or_default(|run| {
                let fields = list_run_fields(
                    &run.config,
                    &run.stats(),
                    &run.statistics,
                    &run.objective,
                    run.has_fixed_terrains,
                    &run.digest,
                );
                (render_fields(&fields), run.config.to_toml(false))
            }),
        };
        let study = data.status.as_ref().zip(summary.as_ref());
        Self {
            name: data.name.clone(),
            numbered_labels: data
                .groups
                .iter()
                .filter(|group| data.status.is_some() && group.label != group.name)
                .map(|group| group.label.clone())
                .collect(),
            failures: data
                .status
                .iter()
                .flat_map(|status| &status.runs)
                .filter_map(|run| match &run.state {
                    RunState::Failed(reason) => Some((get_directory_name(&run.directory), reason.clone())),
                    _ => None,
                })
                .collect(),
            overview,
            figures: data.build_figures(summary.as_ref()),
            tables: study.map_or_default(|(status, summary)| build_study_tables(status, summary)),
            galleries: html! { @if first.is_some() { (data.render_gallery()) } },
            settings,
            footer: html! {
                @if let Some(run) = first { "Physics version " (run.versions.physics) ", search version " (run.versions.search) ". " }
                "The paper is Norstein, Ellefsen and Glette, " i { "Open-ended search for environments and adapted agents using MAP-Elites" } " (2022)."
            },
        }
    }

    fn read_breeding_run(directory: &Path) -> Result<Self> {
        let run = read_breeding(directory, CandidateFilter::Overview)?;
        Ok(Self {
            name: get_directory_name(directory),
            numbered_labels: Vec::new(),
            failures: Vec::new(),
            overview: render_fields(&list_breeding_fields(&run)),
            figures: vec![breeding::build_figure(&run)],
            tables: Vec::new(),
            galleries: breeding::render_galleries(&run),
            settings: run.header.config.to_toml(false),
            footer: html! { "Breeding version " (run.header.versions[1]) ". FEFFuL is by Brandizzi, Fanti, Gallotta and Napoli (2021)." },
        })
    }

    /// Every chart, in the page's order.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.figures.iter().flat_map(|figure| &figure.charts)
    }

    /// The complete HTML document.
    pub fn to_html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                    link rel="icon" href="data:,";
                    title { (self.name) " · Ambler" }
                    style { (PreEscaped(get_page("style.css"))) }
                }
                body {
                    header { h1 { (self.name) } }
                    main .report {
                        section { (self.overview) }
                        (self.render_sections())
                        section { details { summary { "Settings, for --config" } pre { (self.settings) } } p { (self.footer) } }
                    }
                    @for script in ["player.js", "candidate-view.js", "charts.js"].map(get_page) { script type="module" { (PreEscaped(script)) } }
                }
            }
        };
        page.into_string()
    }

    /// The figures and the galleries, which a study's live page also shows.
    pub(super) fn render_sections(&self) -> Markup {
        html! {
            @if !self.numbered_labels.is_empty() {
                section #variants { h2 { "Variants" } ul { @for label in &self.numbered_labels { li { (label) } } } }
            }
            @for Figure { key, heading, caption, charts } in &self.figures {
                section #(key) {
                    h2 { (heading) }
                    p { (caption) }
                    .charts.wide[WIDE_FIGURES.contains(key)] {
                        @for Chart { name, title, svg } in charts {
                            ambler-chart data-name=(name) role="figure" aria-label=(title) { div tabindex=[WIDE_FIGURES.contains(key).then_some("0")] { (PreEscaped(svg)) } }
                        }
                    }
                    @if *key == "comparison" { .sheets { @for table in &self.tables { (render_table(table)) } } }
                }
            }
            (self.galleries)
        }
    }
}

fn render_fields(fields: &[(&str, String)]) -> Markup {
    html! { dl { @for (label, value) in fields { dt { (label) } dd { (value) } } } }
}

fn render_table(TextTable { header, text_columns, rows, caption }: &TextTable) -> Markup {
    html! {
        .sheet tabindex="0" {
            table {
                caption { (caption) }
                thead { tr { @for (column, name) in header.iter().enumerate() { th .number[column >= *text_columns] { (name) } } } }
                tbody { @for row in rows { tr { @for (column, cell) in row.iter().enumerate() { td .number[column >= *text_columns] { (cell) } } } } }
            }
        }
    }
}
