//! Reading a run or a study, and retaining only the data that a report needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ambler_search::config::Config;
use ambler_search::statistics::quantile;
use ambler_search::{
    Axis, Cell, EvaluatedSolution, MapStatistics, MeasureSpace, ProximityArchive, SearchStats, describe_objective,
};
use ambler_store::StoreError;
use ambler_store::files::DirectoryKind;
use ambler_store::run::{StoredRun, Versions, read_run};
use ambler_store::study::{StudyStatus, read_plan};
use parking_lot::Mutex;

use crate::atlas::Atlas;
use crate::charts::HeatMap;
use crate::error::{Result, ViewerError};
use crate::lineage::LineageChart;
use crate::text::{TextTable, format_number};

/// With more groups or longer names than these, a chart shortens the names, so they get numbers.
const MAX_UNNUMBERED_GROUPS: usize = 5;
const MAX_UNNUMBERED_NAME_LENGTH: usize = 16;

/// A run's metrics and maps, with only the solutions that the gallery may show.
pub(super) struct RunSummary {
    pub config: Config,
    pub versions: Versions,
    pub digest: String,
    /// Whether the run has more iterations than its study plans.
    pub exceeds_plan: bool,
    pub history: Vec<SearchStats>,
    pub statistics: MapStatistics,
    /// The map along each pair of its dimensions.
    pub maps: Vec<HeatMap>,
    /// The map along its first two dimensions.
    pub atlas: Atlas,
    pub elites: Vec<(Cell, Arc<EvaluatedSolution>)>,
    pub lineage: Vec<LineageChart>,
    /// The quantity that the metrics and the maps show.
    pub objective: Axis,
    pub has_fixed_terrains: bool,
    pub reference: HeatMap,
    /// The difficulty of each found terrain.
    pub found: Vec<i32>,
    /// The difficulty and the solution of each solved terrain.
    pub solved: Vec<(i32, Arc<EvaluatedSolution>)>,
    /// The difficulty and the solution of each elite. Empty if the gallery shows the solved terrains.
    pub fallback_elites: Vec<(i32, Arc<EvaluatedSolution>)>,
}

impl RunSummary {
    /// Summarises `run` as it was after `iterations`, except for the reference map, whose history is not stored.
    fn from_run(run: &StoredRun, iterations: u64) -> Self {
        let (archives, config, map) = (run.archives(), &run.config, run.rebuild_map(iterations));
        let with_difficulty =
            |solution: &Arc<EvaluatedSolution>| (solution.ground.compute_difficulty(), solution.clone());
        let list_solutions = |archive: &ProximityArchive| {
            archive
                .solutions()
                .iter()
                .filter(|solution| solution.iteration <= iterations)
                .map(with_difficulty)
                .collect::<Vec<_>>()
        };
        let (solved, axes, objective) =
            (list_solutions(&archives.solved), run.describe_axes(), describe_objective(config, archives));
        let pairs = (0..axes.len()).flat_map(|x| (x + 1..axes.len()).map(move |y| [x, y]));
        let (by_fitness, reference_axes) = (Config::default(), MeasureSpace::for_reference(config).describe_axes(&[]));
        let is_task = config.reports_objective() || !archives.init.terrains.is_empty();
        Self {
            config: config.clone(),
            versions: run.versions,
            digest: run.digest.clone(),
            exceeds_plan: archives.stats().iterations > iterations,
            history: run.history.iter().take(iterations as usize).map(|iteration| iteration.stats).collect(),
            statistics: MapStatistics::from_map(&map),
            maps: pairs
                .map(|dimensions| HeatMap::project(&map, config, &axes, dimensions, objective.clone()))
                .collect(),
            atlas: Atlas::project(&map, config, &axes, [0, 1]),
            elites: map.elites().map(|(cell, elite)| (cell, elite.clone())).collect(),
            lineage: LineageChart::compute_all(run, iterations),
            objective,
            has_fixed_terrains: !archives.init.terrains.is_empty(),
            reference: HeatMap::project(
                &archives.reference,
                &by_fitness,
                &reference_axes,
                [0, 1],
                describe_objective(&by_fitness, archives),
            ),
            found: list_solutions(&archives.found).into_iter().map(|(difficulty, _)| difficulty).collect(),
            fallback_elites: map
                .elites()
                .filter(|_| solved.is_empty() || is_task)
                .map(|(_, solution)| with_difficulty(solution))
                .collect(),
            solved,
        }
    }

    /// Whether it has fixed terrains or reports another objective, so that its elites matter and not its terrains.
    pub fn is_task(&self) -> bool {
        self.has_fixed_terrains || self.config.reports_objective()
    }

    pub fn stats(&self) -> SearchStats {
        self.history.last().copied().unwrap_or_default()
    }
}

/// A variant's finished runs, or a single run outside a study. `runs` is never empty.
pub(super) struct Group {
    pub name: String,
    /// The name in charts. It begins with the group's number if charts could not tell the names apart.
    pub label: String,
    pub runs: Vec<RunSummary>,
}

impl Group {
    /// The run with the median mean fitness of the reference map, which the paper shows as its example. For a
    /// task, it is the one with the median QD score.
    pub fn find_median_run(&self) -> &RunSummary {
        let mut runs: Vec<_> = self.runs.iter().collect();
        let get_rank =
            |run: &RunSummary| if run.is_task() { run.stats().qd_score } else { run.stats().reference_qd_score };
        runs.sort_by(|a, b| get_rank(a).total_cmp(&get_rank(b)));
        runs[runs.len() / 2]
    }
}

pub(super) struct ReportData {
    pub name: String,
    /// `None` for a run outside a study.
    pub status: Option<StudyStatus>,
    /// Whether the groups come from several directories.
    pub is_comparison: bool,
    pub groups: Vec<Group>,
}

/// The last component of the canonical path of `directory`.
pub(crate) fn get_directory_name(directory: &Path) -> String {
    let path = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl ReportData {
    /// Whether charts must name their groups.
    pub fn has_named_groups(&self) -> bool {
        self.status.is_some() || self.is_comparison
    }

    pub fn read(directory: &Path) -> Result<Self> {
        Self::read_groups(directory).map(Self::align_groups)
    }

    /// A group for each run among `directories`, and for each variant of each study.
    pub fn read_comparison(directories: &[PathBuf]) -> Result<Self> {
        let mut names: Vec<_> = directories.iter().map(|directory| get_directory_name(directory)).collect();
        if (1..names.len()).any(|index| names[..index].contains(&names[index])) {
            names = directories.iter().map(|directory| directory.display().to_string()).collect();
        }
        let mut groups = Vec::new();
        for (directory, name) in directories.iter().zip(&names) {
            let reject = |message| ViewerError::from(StoreError::invalid_input(directory.display(), message));
            if DirectoryKind::Breeding.is_in(directory) {
                return Err(reject("expected a run or a study, as a breeding run cannot be compared"));
            }
            let data = Self::read_groups(directory)?;
            let group_count = data.groups.len();
            if group_count == 0 {
                return Err(reject("the study has no finished run to compare"));
            }
            for group in data.groups {
                groups.push(Group {
                    name: if group_count == 1 { name.clone() } else { format!("{name}/{}", group.name) },
                    ..group
                });
            }
        }
        Ok(Self { name: names.join(" and "), status: None, is_comparison: true, groups }.align_groups())
    }

    /// Labels the groups, and gives all maps of one objective the same colour scale.
    fn align_groups(mut self) -> Self {
        let names = || self.groups.iter().map(|group| &group.name);
        let needs_numbers = self.groups.len() > MAX_UNNUMBERED_GROUPS
            || names().any(|name| !name.is_ascii() || name.len() > MAX_UNNUMBERED_NAME_LENGTH)
            || names().collect::<BTreeSet<_>>().len() < self.groups.len();
        let scales: Vec<_> =
            self.groups.iter().flat_map(|group| &group.runs).map(|run| run.objective.clone()).collect();
        for (number, group) in (1..).zip(&mut self.groups) {
            group.label = if needs_numbers { format!("{number}. {}", group.name) } else { group.name.clone() };
            for RunSummary { objective, maps, .. } in &mut group.runs {
                for other in scales.iter().filter(|other| other.title == objective.title) {
                    (objective.start, objective.end) = (objective.start.min(other.start), objective.end.max(other.end));
                }
                maps.iter_mut().for_each(|map| map.scale = objective.clone());
            }
        }
        self
    }

    fn read_groups(directory: &Path) -> Result<Self> {
        let name = get_directory_name(directory);
        if !DirectoryKind::Study.is_in(directory) {
            let run = read_run(directory)?;
            let runs = vec![RunSummary::from_run(&run, run.archives().stats().iterations)];
            return Ok(Self {
                groups: vec![Group { name: name.clone(), label: String::new(), runs }],
                name,
                status: None,
                is_comparison: false,
            });
        }
        let summaries = Mutex::new(Vec::new());
        let status = StudyStatus::scan_with(directory, read_plan(directory)?, |run, stored| {
            let summary =
                run.results().map(|_| ((run.variant, run.index), RunSummary::from_run(&stored, run.config.iterations)));
            summaries.lock().extend(summary);
        })?;
        let mut summaries = summaries.into_inner();
        summaries.sort_by_key(|(key, _)| *key);
        let mut groups: Vec<_> = status
            .plan
            .variants
            .iter()
            .map(|variant| Group { name: variant.name.clone(), label: String::new(), runs: Vec::new() })
            .collect();
        summaries.into_iter().for_each(|((variant, _), summary)| groups[variant].runs.push(summary));
        groups.retain(|group| !group.runs.is_empty());
        Ok(Self { name, status: Some(status), is_comparison: false, groups })
    }
}

impl ReportData {
    /// The median of each group's final metrics.
    pub fn build_overview_table(&self) -> TextTable {
        let metrics: [fn(SearchStats) -> f64; 5] = [
            |stats| stats.evaluations as f64,
            |stats| stats.num_elites as f64,
            |stats| 100.0 * stats.coverage,
            |stats| stats.qd_score,
            |stats| stats.obj_max,
        ];
        let to_row = |Group { label, runs, .. }: &Group| {
            let compute_median = |metric: fn(SearchStats) -> f64| {
                format_number(
                    quantile(&runs.iter().map(|run| metric(run.stats())).collect::<Vec<_>>(), 0.5).unwrap_or(0.0),
                )
            };
            [label.clone(), runs[0].objective.format_label(), runs.len().to_string()]
                .into_iter()
                .chain(metrics.map(compute_median))
                .collect()
        };
        TextTable {
            header: ["Name", "Objective", "Runs", "Evaluations", "Elites", "Coverage (%)", "QD score", "Best"]
                .map(String::from)
                .into(),
            text_columns: 2,
            rows: self.groups.iter().map(to_row).collect(),
            caption: "The final values. Of several runs, each is the median.".to_owned(),
        }
    }
}
