//! The API of a run's page.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ambler_search::config::Config;
use ambler_search::episode::{EpisodeSpec, heights_to_f64, parse_case, to_case_json};
use ambler_search::{Axis, Cell, EvaluatedSolution, MeasureSpace, describe_objective};
use ambler_store::files::is_being_written;
use ambler_store::run::{StoredRun, read_run};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::atlas::{Atlas, Colouring, Drawing, Layer, Shading};
use crate::charts::{ColourKey, Frame, colour_scale};
use crate::courses::{CourseRow, CourseTable, select_colours};
use crate::error::{Result, ViewerError};
use crate::lineage::LineageChart;
use crate::replay::{GaitJson, Replay, ReplayJson};
use crate::report::get_directory_name;
use crate::series::list_series;

/// The most creatures that the page's table of obstacle courses has.
const MAX_COURSE_ROWS: usize = 200;

/// How to show the map.
#[derive(Deserialize)]
pub(super) struct MapQuery {
    iteration: u64,
    /// The dimensions along the two axes.
    x: usize,
    y: usize,
    colouring: String,
    drawing: Drawing,
}

/// An elite's position, cell, solution ID, index into the palette and coloured value.
type EliteJson = ([u32; 2], Cell, u64, usize, Option<String>);

#[derive(Serialize)]
pub(super) struct MapJson {
    bins: [u32; 2],
    axes: [Axis; 2],
    key: ColourKey,
    palette: Vec<String>,
    elites: Vec<EliteJson>,
    /// It includes the elites that the two axes hide.
    elite_count: usize,
    layer: Option<Layer>,
}

impl MapJson {
    fn new(atlas: Atlas, shading: Shading, elite_count: usize, layer: Option<Layer>) -> Self {
        let (Atlas { bins, axes, entries }, Shading { key, palette, shades, values }) = (atlas, shading);
        let elites = entries.iter().zip(shades).zip(values);
        let elites = elites.map(|((entry, shade), value)| (entry.position, entry.cell, entry.elite.id, shade, value));
        Self { bins, axes, key, palette, elites: elites.collect(), elite_count, layer }
    }
}

#[derive(Serialize)]
pub(super) struct EpisodeJson {
    replay: ReplayJson,
    gait: GaitJson,
    /// The episode as an input line for `ambler eval`.
    case: String,
}

pub(super) struct LoadedRun {
    directory: PathBuf,
    title: String,
    run: StoredRun,
    /// Changes whenever the page's contents do.
    etag: String,
    solutions: HashMap<u64, Arc<EvaluatedSolution>>,
}

impl LoadedRun {
    /// In a study, `variant` is the name of the run's variant.
    pub fn read(directory: &Path, variant: Option<&str>) -> Result<Self> {
        let run = read_run(directory)?;
        let lineages = run.state.to_checkpoint().lineages;
        let solutions = run
            .iter_insertions()
            .map(|(insertion, _)| &insertion.solution)
            .chain(run.archives().reference.elites().map(|(_, solution)| solution))
            .chain(lineages.iter().map(|lineage| &lineage.founder));
        let solutions = solutions.map(|solution| (solution.id, solution.clone())).collect();
        let etag = format!("{}-{}", run.digest, run.config.iterations);
        let title =
            variant.map_or_else(|| get_directory_name(directory), |name| format!("{name}, seed {}", run.config.seed));
        Ok(Self { directory: directory.to_owned(), title, run, etag, solutions })
    }

    /// The run's status. The maps and the metrics are omitted if `client_etag` is current.
    pub fn get_state(&self, client_etag: Option<&str>) -> impl Serialize + use<> {
        #[derive(Serialize)]
        struct State {
            state: &'static str,
            contents: Option<(Value, MapJson)>,
        }
        let (run @ StoredRun { config, versions, .. }, archives) = (&self.run, self.run.archives());
        let contents = (client_etag != Some(&self.etag)).then(|| {
            let has_fixed_terrains = !archives.init.terrains.is_empty();
            let series = list_series(has_fixed_terrains)
                .map(|series| [series.key, series.get_title(config.reports_objective())]);
            let (axes, objective) = (run.describe_axes(), describe_objective(config, archives));
            let atlas = Atlas::project(&archives.map, config, &axes, [0, 1]);
            let colourings = Colouring::list_available(&atlas, false)
                .map(|colouring| [colouring.key, colouring.get_title(&objective)]);
            let metadata = json!({
                "stamp": self.etag,
                "name": self.title,
                "seed": config.seed.to_string(),
                "planned": config.iterations,
                "figures": archives.stats(),
                "other_physics": versions.physics != ambler_kernel::PHYSICS_VERSION,
                "has_fixed_terrains": has_fixed_terrains,
                "axes": axes,
                "colourings": colourings.collect::<Vec<_>>(),
                "best": archives.find_best_elite(config).map(|(_, elite)| elite.id),
                "series": series.collect::<Vec<_>>(),
            });
            let (by_fitness, axes) = (Config::default(), MeasureSpace::for_reference(config).describe_axes(&[]));
            let reference = Atlas::project(&archives.reference, &by_fitness, &axes, [0, 1]);
            let shading = Colouring::find("score").apply(&reference, &describe_objective(&by_fitness, archives));
            (metadata, MapJson::new(reference, shading, archives.reference.elites().len(), None))
        });
        State { state: run.describe_state(is_being_written(&self.directory)), contents }
    }

    pub fn rebuild_map(&self, query: &MapQuery) -> Result<MapJson> {
        let (run @ StoredRun { config, .. }, axes) = (&self.run, self.run.describe_axes());
        if query.x.max(query.y) >= axes.len() {
            return Err(ViewerError::BadRequest(format!("expected dimensions below {}", axes.len())));
        }
        let map = run.rebuild_map(query.iteration);
        let atlas = Atlas::project(&map, config, &axes, [query.x, query.y]);
        let shading = Colouring::find(&query.colouring).apply(&atlas, &describe_objective(config, run.archives()));
        let layer = (query.drawing != Drawing::Colours)
            .then(|| atlas.draw_layer(query.drawing, &shading, config.world.to_world()));
        Ok(MapJson::new(atlas, shading, map.elites().len(), layer))
    }

    /// The key, the title and the SVG of each lineage chart.
    pub fn draw_lineage(&self) -> Vec<(&'static str, &'static str, String)> {
        let charts = LineageChart::compute_all(&self.run, u64::MAX);
        charts.iter().map(|chart| (chart.key, chart.title, chart.draw(chart.title, (380, 230)))).collect()
    }

    pub fn run_courses(&self) -> Value {
        let table =
            CourseTable::compute(self.run.archives().map.elites(), self.run.config.world.to_world(), MAX_COURSE_ROWS);
        let palette = colour_scale();
        let to_row = |CourseRow { cell, elite, fitness }: &CourseRow| {
            let entries = fitness.iter().map(|&fitness| (fitness, select_colours(fitness, &palette)));
            json!({"cell": cell, "id": elite.id, "entries": entries.collect::<Vec<_>>()})
        };
        let courses =
            table.courses.iter().map(|course| json!({"name": course.name, "heights": heights_to_f64(&course.terrain)}));
        json!({
            "courses": courses.collect::<Vec<_>>(),
            "rows": table.rows.iter().map(to_row).collect::<Vec<_>>(),
            "creature_count": table.creature_count,
        })
    }

    /// Returns `None` if solution `id` has left the reference map since the page loaded it.
    pub fn describe_solution(&self, id: u64) -> Option<Value> {
        let solution = self.solutions.get(&id)?;
        let find_parent = |solution: &&Arc<EvaluatedSolution>| self.solutions.get(&solution.parent?);
        let ancestry = std::iter::successors(Some(solution), find_parent)
            .map(|solution| (solution.id, solution.iteration, f64::from(solution.fitness)));
        let missing_ancestor = std::iter::successors(Some(solution), find_parent).last()?.parent;
        let initial_pose = Replay::record_initial_pose(&solution.to_spec(self.run.config.world.to_world()));
        Some(json!({
            "id": id,
            "genome": solution.genome.to_string(),
            "heights": heights_to_f64(solution.terrain.phenotype()),
            "fitness": f64::from(solution.fitness),
            "objective": self.run.config.reports_objective().then_some(solution.objective),
            "modules": solution.modules,
            "difficulty": solution.ground.compute_difficulty(),
            "iteration": solution.iteration,
            "line": ancestry.collect::<Vec<_>>(),
            "missing_ancestor": missing_ancestor,
            "portrait": ReplayJson::from(initial_pose),
        }))
    }

    pub fn draw_curve(&self, key: Option<&str>) -> String {
        let series = list_series(false).min_by_key(|series| Some(series.key) != key).expect("there are series");
        let history: Vec<_> = self.run.history.iter().map(|iteration| iteration.stats).collect();
        series.draw_chart(&[("", vec![&history])], Some(self.run.config.iterations), Frame::new((380, 270), ""))
    }

    /// Simulates the creature and the terrain of the JSON `case` in the run's world.
    pub fn record_episode(&self, case: &[u8]) -> Result<EpisodeJson> {
        let world = &self.run.config.world;
        let (spec, _) = parse_case(case).map_err(|error| ViewerError::BadRequest(error.to_string()))?;
        let spec = EpisodeSpec { world: world.to_world(), ..spec };
        let replay = Replay::record(&spec);
        let outcome = replay.trajectory.outcome;
        let json = Value::from(to_case_json(&spec, world, outcome.fitness, outcome.modules));
        Ok(EpisodeJson { gait: (&replay.trajectory).into(), replay: replay.into(), case: format!("{json}\n") })
    }
}
