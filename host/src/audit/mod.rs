//! Measuring how robust a run's fitness is, because evolution exploits solver artefacts and chaotic contacts.

#[cfg(feature = "box2d")]
pub mod box2d;
pub mod reference;

use ambler_eval::Evaluator;
use ambler_kernel::Real;
use ambler_search::config::{CUSTOM, FITNESS_OBJECTIVE};
use ambler_search::episode::{EpisodeSpec, Outcome, World};
use ambler_search::{Cell, compute_objective};
use ambler_store::run::StoredRun;

use crate::Result;

/// The minimum [`Audit::retained_fraction`] that passes.
pub(crate) const MIN_RETAINED_FRACTION: f64 = 0.93;
/// The maximum [`Audit::failure_rate`] that passes.
pub(crate) const MAX_FAILURE_RATE: f64 = 0.05;

/// The re-evaluation of one elite.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Reevaluation {
    /// Its cell in the map.
    pub cell: Cell,
    /// Its fitness in the run.
    #[serde(rename = "claimed")]
    pub original_fitness: f64,
    /// Its fitness in the re-evaluation.
    #[serde(rename = "kept")]
    pub fitness: f64,
}

/// The re-evaluation of all elites.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Audit {
    /// What is compared: `fitness`, or `objective` if the run has another built-in one.
    pub quantity: &'static str,
    /// The fraction of their total fitness that they retain.
    #[serde(rename = "kept")]
    pub retained_fraction: f64,
    /// The fraction of elites that retain less than half of their fitness.
    #[serde(rename = "collapsed")]
    pub failure_rate: f64,
    /// Whether `retained_fraction` is at least 0.93 and `failure_rate` at most 0.05.
    pub passed: bool,
    /// Sorted by lost fitness, in descending order.
    pub elites: Vec<Reevaluation>,
}

impl Audit {
    /// `values` has the original and the new value of each elite of `run`, in the map's order.
    fn new(run: &StoredRun, values: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let mut elites = Vec::new();
        for ((cell, _), [original_fitness, fitness]) in run.archives().map.elites().zip(values) {
            elites.push(Reevaluation { cell, original_fitness, fitness });
        }
        elites.sort_by(|a, b| (a.fitness - a.original_fitness).total_cmp(&(b.fitness - b.original_fitness)));
        let original_total: f64 = elites.iter().map(|elite| elite.original_fitness).sum();
        let total: f64 = elites.iter().map(|elite| elite.fitness).sum();
        let retained_fraction = if original_total > 0.0 { total / original_total } else { 1.0 };
        let failure_count = elites.iter().filter(|elite| elite.fitness < elite.original_fitness / 2.0).count();
        let failure_rate = failure_count as f64 / elites.len().max(1) as f64;
        let passed = retained_fraction >= MIN_RETAINED_FRACTION && failure_rate <= MAX_FAILURE_RATE;
        Self { quantity: "fitness", retained_fraction, failure_rate, passed, elites }
    }
}

fn list_elite_specs(run: &StoredRun, nudge: Real) -> Vec<EpisodeSpec> {
    let world = World { nudge, ..run.config.world.to_world() };
    run.archives().map.elites().map(|(_, elite)| elite.to_spec(world)).collect()
}

/// Re-evaluates the elites with their start shifted 1 mm to the right, which measures sensitivity to initial
/// conditions. A run with another built-in objective is audited by that, in place of the fitness.
pub fn audit_nudge(run: &StoredRun, evaluator: &mut dyn Evaluator) -> Result<Audit> {
    let mut compute_values = |nudge| -> Result<Vec<f64>> {
        let specs = list_elite_specs(run, nudge);
        let compute_value = |(outcome, spec): (Outcome, &EpisodeSpec)| {
            compute_objective(&run.config.objective, &outcome, &spec.world).unwrap_or(outcome.fitness.into()).max(0.0)
        };
        Ok(evaluator.evaluate(&specs)?.into_iter().zip(&specs).map(compute_value).collect())
    };
    let (quantity, originals) = match &*run.config.objective.0 {
        FITNESS_OBJECTIVE | CUSTOM => ("fitness", list_fitness(run).collect()),
        _ => ("objective", compute_values(Real::ZERO)?),
    };
    let values = originals.into_iter().zip(compute_values(Real::lit("0.001"))?).map(Into::into);
    Ok(Audit { quantity, ..Audit::new(run, values) })
}

fn list_fitness(run: &StoredRun) -> impl Iterator<Item = f64> {
    run.archives().map.elites().map(|(_, elite)| elite.fitness.into())
}

/// Box2D 3's joints are soft constraints, and at its default of 4 substeps too soft to evaluate a gait.
#[cfg(feature = "box2d")]
pub const BOX2D_SUBSTEPS: i32 = 16;

/// Re-evaluates the elites in Box2D 3. Any loss beyond that of [`audit_nudge`] is a difference between the engines.
#[cfg(feature = "box2d")]
pub fn audit_box2d(run: &StoredRun) -> Audit {
    use rayon::prelude::*;
    let specs = list_elite_specs(run, Real::ZERO);
    let evaluate = |spec| {
        let scene = reference::Scene::from_spec(spec);
        scene.run_episode(&mut box2d::Box2d::new(&scene, BOX2D_SUBSTEPS)).0
    };
    // Each chunk has one world at a time, so the chunks bound the worlds however many threads there are.
    let chunks = specs.par_chunks(specs.len().div_ceil(box2d::MAX_WORLDS / 2).max(1));
    let fitness: Vec<_> = chunks.flat_map_iter(|chunk| chunk.iter().map(evaluate)).collect();
    Audit::new(run, list_fitness(run).zip(fitness).map(Into::into))
}
