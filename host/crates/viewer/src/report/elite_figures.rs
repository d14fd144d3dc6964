//! The figures of a report that show what evolved: the atlas, the lineage, a gait and the obstacle courses.

use std::sync::Arc;

use ambler_search::{EvaluatedSolution, format_cell};

use super::data::{Group, ReportData, RunSummary};
use super::figures::{CHART_SIZE, Chart, Figure};
use crate::atlas::{Colouring, Drawing};
use crate::charts::MapFrame;
use crate::courses::CourseTable;
use crate::replay::Replay;

const ATLAS_HEIGHT: u32 = 620;
/// The number of creatures on the obstacle courses, for one group and for each of several.
const COURSE_ROW_COUNTS: [usize; 2] = [24, 8];

impl ReportData {
    /// The charts that `draw` returns for each group's median run.
    fn draw_for_each_group(&self, draw: impl Fn(&Group, &RunSummary) -> Vec<Chart>) -> Vec<Chart> {
        let runs = self.groups.iter().map(|group| (group, group.find_median_run()));
        runs.filter(|(_, run)| !run.elites.is_empty()).flat_map(|(group, run)| draw(group, run)).collect()
    }

    fn create_figure(&self, key: &'static str, heading: &'static str, caption: &str, charts: Vec<Chart>) -> Figure {
        let study_note = self.select_text(" Each is from the same run as its variant's map.", "");
        Figure { key, heading, caption: format!("{caption}{study_note}"), charts }
    }

    pub(super) fn build_atlas_figure(&self) -> Figure {
        let charts = self.draw_for_each_group(|group, run| {
            let shading = Colouring::find("score").apply(&run.atlas, &run.objective);
            let draw_chart = |(drawing, title): (Drawing, &str)| {
                let (layer, detail) =
                    (run.atlas.draw_layer(drawing, &shading, run.config.world.to_world()), title.to_lowercase());
                self.create_chart(&format!("atlas-{detail}"), group, [title, &detail], |title| {
                    MapFrame {
                        title,
                        axes: &run.atlas.axes,
                        key: &shading.key,
                        height: ATLAS_HEIGHT,
                        note: &layer.note,
                    }
                    .draw(&layer.svg)
                })
            };
            [(Drawing::Terrains, "Terrains"), (Drawing::Bodies, "Bodies")].map(draw_chart).into()
        });
        self.create_figure("atlas", "Atlas", "The map, with each elite's terrain and its body.", charts)
    }

    /// A single run's map in the colours of values other than its score.
    pub(super) fn draw_coloured_maps(&self) -> Vec<Chart> {
        self.draw_for_each_group(|group, run| {
            let draw_chart = |colouring: &Colouring| {
                let (shading, title) =
                    (colouring.apply(&run.atlas, &run.objective), colouring.get_title(&run.objective));
                let layer = run.atlas.draw_layer(Drawing::Colours, &shading, run.config.world.to_world());
                let note = if shading.values.contains(&None) { "A grey elite has no value." } else { "" };
                self.create_chart(
                    &format!("map-by-{}", colouring.key),
                    group,
                    [title, &title.to_lowercase()],
                    |title| {
                        MapFrame { title, axes: &run.atlas.axes, key: &shading.key, height: 300, note }.draw(&layer.svg)
                    },
                )
            };
            Colouring::list_available(&run.atlas, true)
                .skip(1)
                .filter(|_| self.groups.len() == 1)
                .map(draw_chart)
                .collect()
        })
    }

    pub(super) fn build_lineage_figure(&self) -> Figure {
        let charts = self.draw_for_each_group(|group, run| {
            let charts = run.lineage.iter().map(|chart| {
                let (kind, detail) = (format!("lineage-{}", chart.key), chart.title.to_lowercase());
                self.create_chart(&kind, group, [chart.title, &detail], |title| chart.draw(title, CHART_SIZE))
            });
            charts.collect()
        });
        let caption = "A founder is a pair of the first iteration, and an emitter is a way of making children. In a body plan, [ ] is a box \
            that holds its limbs, and o is a circle.";
        self.create_figure("lineage", "Lineage", caption, charts)
    }

    pub(super) fn build_gait_figure(&self) -> Figure {
        let charts = self.draw_for_each_group(|group, run| {
            let best = run.elites.iter().min_by(|(_, a), (_, b)| a.compare_rank(b, &run.config));
            let draw_chart = |(cell, elite): &(_, Arc<EvaluatedSolution>)| {
                let (replay, detail) = (
                    Replay::record(&elite.to_spec(run.config.world.to_world())),
                    format!("cell {}", format_cell(*cell)),
                );
                self.create_chart("gait", group, [&format!("The elite of {detail}"), &detail], |title| {
                    replay.draw_gait(title)
                })
            };
            best.map(draw_chart).into_iter().collect()
        });
        let caption = "The best elite's first seconds. A module's row is shaded while it touches the ground, and its line is the joint's \
            angle, from −90° to 90°.";
        self.create_figure("gait", "Gait", caption, charts)
    }

    pub(super) fn build_course_figure(&self) -> Figure {
        let charts = self.draw_for_each_group(|group, run| {
            let (elites, max_rows) = (
                run.elites.iter().map(|(cell, elite)| (*cell, elite)),
                COURSE_ROW_COUNTS[usize::from(self.groups.len() > 1)],
            );
            let table = CourseTable::compute(elites, run.config.world.to_world(), max_rows);
            let detail = format!("{} of {} distinct creatures", table.rows.len(), table.creature_count);
            vec![self.create_chart("courses", group, [&detail; 2].map(String::as_str), |title| table.to_svg(title))]
        });
        let caption = "The fitness of an evenly spaced sample of the elites on the courses of ambler test, which no search uses. A course \
            ends at 220, which is 102.7 m.";
        self.create_figure("courses", "Obstacle courses", caption, charts)
    }
}
