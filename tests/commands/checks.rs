//! `ambler verify` and `ambler audit`.

use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::Real;
use ambler::search::episode::{EpisodeSpec, Outcome};

use super::*;

#[test]
fn verify_passes_on_golden_traces_and_stored_run() {
    let env = TestEnvironment::with_run(5);
    assert!(env.run("verify").assert_ok().contains("scalar: all"));
    assert!(env.run("verify run").assert_ok().contains(&format!("all {} elites", env.get_status("run")["num_elites"])));
}

/// Adds 100 to every fitness.
struct InflatingEvaluator;

impl Evaluator for InflatingEvaluator {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, ambler::evaluate::EvaluationError> {
        let outcomes = CpuEvaluator::default().evaluate(specs)?;
        Ok(outcomes
            .into_iter()
            .map(|outcome| Outcome { fitness: outcome.fitness + Real::from_num(100), ..outcome })
            .collect())
    }
}

#[test]
fn verify_and_audit_detect_inflated_fitness() {
    let (env, config) =
        (TestEnvironment::new(), ambler::config::Config { iterations: 1, batch_size: 50, ..Default::default() });
    ambler::run::RunBuilder::new(config)
        .create(&env.path("run"))
        .unwrap()
        .run(&mut InflatingEvaluator, &mut |_| {})
        .unwrap();
    assert!(env.run("verify run").assert_error(1, "elites differ").contains("cell 0,0: stored"));
    assert!(
        env.run("audit run").assert_error(1, "audit `nudge` failed: retained fitness").contains("cell 0,0 falls from")
    );
    assert_eq!(
        ambler::verify::check_runs(&mut InflatingEvaluator, ambler::kernel::Simd::detect()).unwrap_err().to_string(),
        "trace run-paper first differs at iteration 1"
    );
}

#[test]
fn audit_reports_every_elite_after_spawn_offset() {
    let env = TestEnvironment::with_run(10);
    let audits: Value = serde_json::from_str(&env.run("audit run --json").stdout).unwrap();
    let elites = audits["nudge"]["elites"].as_array().unwrap();
    assert_eq!(elites.len(), env.export_table("elites").len());
    // On the level pad, a creature that starts 1 mm further on ends 1 mm further on.
    let is_shifted =
        |elite: &Value| (to_f64(&elite["kept"]) - to_f64(&elite["claimed"]) - 0.001 * 30.0 / 14.0).abs() < 1e-5;
    assert!(elites.iter().any(is_shifted) && to_f64(&audits["nudge"]["kept"]) > 0.93);
    assert_eq!(audits["box2d"]["kept"].as_f64().is_some_and(|retained| retained > 0.8), cfg!(feature = "box2d"));
}

#[test]
#[cfg(feature = "box2d")]
fn feedback_controller_has_same_effect_in_box2d() {
    use ambler::audit::BOX2D_SUBSTEPS;
    use ambler::audit::box2d::Box2d;
    use ambler::audit::reference::Scene;
    let world = ambler::search::episode::World { steps: 600, ..Default::default() };
    let heights: Vec<_> = (0..200).map(|point| Real::from_num(point) / 20).collect();
    let terrain = ambler::kernel::Terrain::new(&heights).unwrap();
    let [feedback, sine] = [FINISHER_GENOME, &FINISHER_GENOME[..72]].map(|genome| {
        let spec = EpisodeSpec::new(genome.parse::<ambler::kernel::Genome>().unwrap(), terrain.clone(), world);
        let layout = Scene::from_spec(&spec);
        let fitness = f64::from(spec.evaluate().fitness);
        (fitness, layout.run_episode(&mut Box2d::new(&layout, BOX2D_SUBSTEPS)).0)
    });
    assert!((feedback.1 / feedback.0 - 1.0).abs() < 0.1 && sine.1 < 0.7 * feedback.1, "{feedback:?}, {sine:?}");
}
