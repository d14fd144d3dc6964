//! Which founders, body plans and emitters hold the map over time.

use std::collections::HashMap;
use std::sync::Arc;

use ambler_search::EvaluatedSolution;
use ambler_store::run::StoredRun;

use crate::atlas::{Category, rank_categories};
use crate::charts::{Frame, OTHERS, draw_stacked_areas};

const MAX_SAMPLES: usize = 100;

/// The number of solutions in each category, at each of some iterations.
pub(crate) struct LineageChart {
    pub key: &'static str,
    pub title: &'static str,
    y_label: &'static str,
    names: Vec<String>,
    rows: Vec<(f64, Vec<f64>)>,
}

/// An iteration, with some solutions or with their categories.
type Snapshot = (u64, Vec<Arc<EvaluatedSolution>>);
type Sample<'a> = (u64, Vec<&'a str>);

impl LineageChart {
    /// The charts of the first `iterations` of `run`. Those whose category it has not recorded are left out.
    pub fn compute_all(run: &StoredRun, iterations: u64) -> Vec<Self> {
        let history = &run.history[..run.history.len().min(iterations as usize)];
        let (mut map, mut holders, mut entrants) = (run.archives().map.to_empty(), Vec::new(), Vec::new());
        for chunk in history.chunks(history.len().div_ceil(MAX_SAMPLES).max(1)) {
            chunk.iter().for_each(|iteration| iteration.apply_to(&mut map));
            let (end, insertions) =
                (chunk[chunk.len() - 1].stats.iterations, chunk.iter().flat_map(|iteration| &iteration.insertions));
            holders.push((end, map.elites().map(|(_, elite)| elite.clone()).collect::<Vec<_>>()));
            entrants.push((end, insertions.map(|insertion| insertion.solution.clone()).collect()));
        }
        let charts = [
            ("founders", "Elites by founder", Category::Founder, &holders),
            ("body-plans", "Elites by body plan", Category::BodyPlan, &holders),
            ("emitters", "Elites by emitter", Category::Emitter, &holders),
            ("insertions", "All insertions by emitter", Category::Emitter, &entrants),
        ];
        let compute_chart = |(key, title, category, samples): (_, _, Category, &Vec<Snapshot>)| {
            let mut names = HashMap::new();
            for solution in samples.iter().flat_map(|(_, solutions)| solutions) {
                names.entry(solution.id).or_insert_with(|| category.get_name(solution));
            }
            let to_sample = |(iteration, solutions): &Snapshot| {
                (
                    *iteration,
                    solutions.iter().map(|solution| names[&solution.id].as_deref().unwrap_or(OTHERS)).collect(),
                )
            };
            let samples: Vec<_> = samples.iter().map(to_sample).collect();
            names.values().any(Option::is_some).then(|| Self::from_samples(key, title, &samples, key == "insertions"))
        };
        charts.into_iter().filter_map(compute_chart).collect()
    }

    fn from_samples(key: &'static str, title: &'static str, samples: &[Sample], is_cumulative: bool) -> Self {
        let names = rank_categories(samples.iter().flat_map(|(_, names)| names).copied());
        let mut rows = vec![(0.0, vec![0.0; names.len()])];
        for (iteration, sample) in samples {
            let mut counts = rows[if is_cumulative { rows.len() - 1 } else { 0 }].1.clone();
            sample.iter().for_each(|name| {
                counts[names.iter().position(|other| other == name).unwrap_or(names.len() - 1)] += 1.0
            });
            rows.push((*iteration as f64, counts));
        }
        Self { key, title, y_label: if is_cumulative { "Insertions so far" } else { "Elites" }, names, rows }
    }

    pub fn draw(&self, title: &str, size: (u32, u32)) -> String {
        draw_stacked_areas(Frame { size, title, x_label: "Iteration", y_label: self.y_label }, &self.names, &self.rows)
    }
}
