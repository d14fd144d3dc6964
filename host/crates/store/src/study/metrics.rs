//! The values that a study takes from each finished run.

use super::{RunResults, StudyRun};

/// A scalar metric of a finished run. The user docs call it a *measure*.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// The name in exported tables.
    pub key: &'static str,
    /// The name in reports.
    pub title: &'static str,
    /// The key prefixes of the settings that define the metric. Runs that differ in such a setting are not comparable.
    defined_by: &'static [&'static str],
    /// The runs that it describes.
    scope: Scope,
    /// Takes a run and the threshold above which a terrain is difficult. Returns NaN if the run lacks the metric.
    compute: fn(&RunResults, f64) -> f64,
}

#[derive(Clone, Copy, Debug)]
enum Scope {
    AllRuns,
    EvolvedTerrains,
    /// Runs with fixed terrains or with another objective than the fitness. In the others, the best elite always finishes.
    Tasks,
}

impl Metric {
    /// The value for `run`, or NaN if the metric does not describe it. A terrain is difficult above `difficult_above`.
    pub(super) fn compute_value(&self, run: &RunResults, difficult_above: f64) -> f64 {
        if self.applies(run.has_fixed_terrains, run.reports_objective) {
            (self.compute)(run, difficult_above)
        } else {
            f64::NAN
        }
    }

    /// Whether it describes any of the `runs`.
    pub fn applies_to_any(&self, runs: &[StudyRun]) -> bool {
        runs.iter().any(|run| self.applies(!run.terrains.is_empty(), run.config.reports_objective()))
    }

    fn applies(&self, has_fixed_terrains: bool, reports_objective: bool) -> bool {
        match self.scope {
            Scope::AllRuns => true,
            Scope::EvolvedTerrains => !has_fixed_terrains,
            Scope::Tasks => has_fixed_terrains || reports_objective,
        }
    }

    /// Whether the setting with this `key` is part of the metric's definition.
    pub fn is_defined_by(&self, key: &str) -> bool {
        self.defined_by.iter().any(|prefix| key.starts_with(prefix))
    }
}

const REFERENCE_KEYS: &[&str] = &["ground", "archive.steepness_scale", "records.reference_bins"];
const SOLVED_KEYS: &[&str] = &["ground", "records.solved_"];
const MAP_KEYS: &[&str] =
    &["ground", "map", "archive.", "dimensions.", "autoencoder.error_scale", "objective", "aggregate"];
const OBJECTIVE_KEYS: &[&str] = &["objective", "aggregate"];

/// Two metrics of a task, the four metrics of the paper's Figure 4, the QD score, two that the paper's findings mention, and the
/// [`MapStatistics`](ambler_search::MapStatistics).
pub const METRICS: [Metric; 15] = [
    Metric {
        key: "best_objective",
        scope: Scope::Tasks,
        defined_by: OBJECTIVE_KEYS,
        title: "Best objective",
        compute: |run, _| run.stats.obj_max,
    },
    Metric {
        key: "filled_cells",
        scope: Scope::Tasks,
        defined_by: MAP_KEYS,
        title: "Filled cells",
        compute: |run, _| run.stats.num_elites as f64,
    },
    Metric {
        key: "reference_coverage",
        scope: Scope::EvolvedTerrains,
        defined_by: REFERENCE_KEYS,
        title: "Coverage of the reference map",
        compute: |run, _| run.stats.reference_coverage,
    },
    Metric {
        key: "reference_mean_fitness",
        scope: Scope::EvolvedTerrains,
        defined_by: REFERENCE_KEYS,
        title: "Mean fitness of reference pairs",
        compute: |run, _| {
            run.stats.reference_qd_score / (run.stats.reference_coverage * run.reference_cells as f64).round()
        },
    },
    Metric {
        key: "reference_fitness_per_cell",
        scope: Scope::EvolvedTerrains,
        defined_by: REFERENCE_KEYS,
        title: "Mean fitness per reference cell",
        compute: |run, _| run.stats.reference_qd_score / run.reference_cells as f64,
    },
    Metric {
        key: "solved",
        scope: Scope::EvolvedTerrains,
        defined_by: SOLVED_KEYS,
        title: "Solved terrains",
        compute: |run, _| run.stats.solved as f64,
    },
    Metric {
        key: "qd_score",
        scope: Scope::AllRuns,
        defined_by: MAP_KEYS,
        title: "QD score",
        compute: |run, _| run.stats.qd_score,
    },
    Metric {
        key: "found",
        scope: Scope::EvolvedTerrains,
        defined_by: &["ground", "records.found_"],
        title: "Found terrains",
        compute: |run, _| run.stats.found as f64,
    },
    Metric {
        key: "solved_difficult",
        scope: Scope::EvolvedTerrains,
        defined_by: SOLVED_KEYS,
        title: "Solved difficult terrains",
        compute: |run, threshold| {
            run.difficulties.iter().filter(|&&difficulty| f64::from(difficulty) > threshold).count() as f64
        },
    },
    Metric {
        key: "crossed_cells",
        scope: Scope::EvolvedTerrains,
        defined_by: &[],
        title: "Cells of crossed ground",
        compute: |run, _| run.statistics.crossed_cells as f64,
    },
    Metric {
        key: "crossed_finished",
        scope: Scope::EvolvedTerrains,
        defined_by: &[],
        title: "Finished cells of crossed ground",
        compute: |run, _| run.statistics.crossed_finished as f64,
    },
    Metric {
        key: "crossed_qd_score",
        scope: Scope::EvolvedTerrains,
        defined_by: &[],
        title: "QD score of crossed ground",
        compute: |run, _| run.statistics.crossed_qd_score,
    },
    Metric {
        key: "body_plans",
        scope: Scope::AllRuns,
        defined_by: &[],
        title: "Body plans",
        compute: |run, _| run.statistics.body_plans as f64,
    },
    Metric {
        key: "surviving_founders",
        scope: Scope::AllRuns,
        defined_by: &[],
        title: "Surviving founders",
        compute: |run, _| run.statistics.surviving_founders.map_or(f64::NAN, |count| count as f64),
    },
    Metric {
        key: "major_founders",
        scope: Scope::AllRuns,
        defined_by: &[],
        title: "Founders with 5% of the cells",
        compute: |run, _| run.statistics.major_founders.map_or(f64::NAN, |count| count as f64),
    },
];
