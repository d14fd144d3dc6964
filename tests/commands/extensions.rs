//! User-defined measures, objectives and emitters.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ambler::config::Config;
use ambler::evaluate::CpuEvaluator;
use ambler::kernel::Genome;
use ambler::run::{Run, RunBuilder, run_iteration};
use ambler::search::{
    AddStatus, Axis, ComponentError, Emitter, EmitterContext, EmitterResult, EvaluatedEpisode, Extensions, Measure,
    MeasureValue, Objective, Search, SearchError, SearchInit, Solution,
};

use super::*;

struct FirstGene;

impl Measure for FirstGene {
    fn describe(&self, _: &Config) -> Axis {
        Axis::new("First <gene>", "", [-0.5, 24.5])
    }

    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError> {
        Ok(episodes
            .iter()
            .map(|episode| MeasureValue::from_range(episode.genome.gene(0).into(), [-0.5, 24.5]))
            .collect())
    }
}

/// Emits the genome whose first gene is the number of `tell` calls so far, and whose other genes are 0.
struct CountingEmitter;

impl Emitter for CountingEmitter {
    type State = u8;

    fn ask(&self, &count: &u8, context: &mut EmitterContext) -> Solution {
        let mut genome = Genome::from_bits([0; _]);
        genome.set_gene(0, count);
        Solution::from_parent(context.sample_elite().1, genome)
    }

    fn tell(&self, count: &mut u8, results: &[EmitterResult]) {
        assert!(!results.is_empty());
        for EmitterResult { solution, status, improvement } in results {
            assert_eq!(
                (solution.genome.gene(0), solution.genome.gene(1), solution.iteration),
                (*count, 0, u64::from(*count) + 2)
            );
            assert!(*status != AddStatus::Improved || *improvement > 0.0);
        }
        *count += 1;
    }
}

fn build_extensions() -> Extensions {
    Extensions::default()
        .with_measure(1, FirstGene)
        .with_objective("Smallness", |episode: &EvaluatedEpisode| -f64::from(episode.outcome.modules))
        .with_emitter("Counting", 3.0, CountingEmitter)
}

fn build_config(iterations: u64) -> Config {
    let mut config = Config { batch_size: 40, iterations, ..Config::default() };
    (config.world.episode_steps, config.archive.threshold, config.retrials.rounds) = (50, 0.0, 1);
    config
}

#[test]
fn extensions_affect_map_and_resume_to_same_digest() {
    let (env, evaluator) = (TestEnvironment::new(), &mut CpuEvaluator::default());
    let mut baseline = Search::start(build_config(6), SearchInit::default(), build_extensions()).unwrap();
    (0..6).for_each(|_| drop(run_iteration(&mut baseline, evaluator).unwrap()));
    assert_eq!(baseline.state().to_checkpoint().emitter_states["Counting"], [5]);

    let builder = RunBuilder { extensions: build_extensions(), ..RunBuilder::new(build_config(3)) };
    builder.create(&env.path("run")).unwrap().run(evaluator, &mut |_| {}).unwrap();
    env.run("resume run --iterations 6")
        .assert_error(2, "the objective \"Smallness\", the emitter \"Counting\" with the weight 3");
    Run::resume(&env.path("run"), build_extensions(), Some(6)).unwrap().run(evaluator, &mut |_| {}).unwrap();
    assert_eq!(env.get_digest("run"), baseline.state().compute_digest());

    let mut modules_by_cell = std::collections::HashMap::new();
    for row in env.export_table("insertions") {
        let genome = row["genome"].as_str().unwrap();
        assert_eq!(row["cell"][1], u8::from_str_radix(&genome[..1], 16).unwrap());
        assert_eq!(to_f64(&row["objective"]), -to_f64(&row["modules"]));
        assert!(
            modules_by_cell
                .insert(row["index"].as_u64(), to_f64(&row["modules"]))
                .is_none_or(|previous| previous > to_f64(&row["modules"]))
        );
    }
    assert!(env.export_table("elites").iter().any(|row| row["genome"].as_str().unwrap()[1..] == "0".repeat(71)));
    assert!(env.run("status run").assert_ok().contains("First <gene>"));
    env.open_database().execute("UPDATE emitter_states SET state = x'0104'", []).unwrap();
    env.run("verify run").assert_error(2, "the database is damaged");
}

/// Returns the fitness, or an error while the flag is set.
struct FailingObjective(Arc<AtomicBool>);

impl Objective for FailingObjective {
    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<f64>, ComponentError> {
        if self.0.load(Relaxed) {
            Err("unavailable".into())
        } else {
            Ok(episodes.iter().map(|episode| episode.outcome.fitness.into()).collect())
        }
    }
}

#[test]
fn failed_objective_leaves_search_unchanged() {
    let (is_failing, evaluator) = (Arc::new(AtomicBool::new(false)), &mut CpuEvaluator::default());
    let extensions = Extensions::default().with_objective("Failing", FailingObjective(is_failing.clone()));
    let mut search = Search::start(build_config(3), SearchInit::default(), extensions).unwrap();
    run_iteration(&mut search, evaluator).unwrap();
    let mut expected = search.clone();
    is_failing.store(true, Relaxed);
    assert_eq!(run_iteration(&mut search, evaluator).unwrap_err().to_string(), "objective: unavailable");
    is_failing.store(false, Relaxed);
    for search in [&mut search, &mut expected] {
        run_iteration(search, evaluator).unwrap();
    }
    assert_eq!(search.state().compute_digest(), expected.state().compute_digest());
}

#[test]
fn invalid_extensions_are_rejected() {
    for extensions in [
        Extensions::default().with_measure(9, FirstGene),
        Extensions::default().with_emitter("Counting", f64::NAN, CountingEmitter),
        Extensions::default().with_emitter("terrain", 1.0, CountingEmitter),
        build_extensions().with_emitter("Counting", 1.0, CountingEmitter),
    ] {
        let error = Search::start(build_config(1), SearchInit::default(), extensions).unwrap_err();
        assert!(matches!(error, SearchError::InvalidExtension { .. }), "{error}");
    }
}
