//! Maps, methods and initial populations other than the paper's.

use std::collections::BTreeSet;

use ambler::config::{Config, Settings};
use ambler::evaluate::CpuEvaluator;
use ambler::kernel::Real;
use ambler::kernel::episode::End;
use ambler::search::Search;
use ambler::search::episode::{EpisodeSpec, Outcome, World};

use super::*;

/// Lets a child enter the map in the iteration after its own, and spends the whole batch on the map.
const ONE_ROUND: &str = "--set retrials.rounds=1 --set lineages.count=0";
const POET: &str = "--method poet --set poet.interval=2 --set poet.reproduction_fitness=12 --set poet.least_fitness=11";
const NSLC: &str = "--method nslc --set nslc.population=30 --set nslc.archive=25 --set nslc.archive_probability=0.2";

/// Runs 9 iterations with `flags`, uninterrupted into `run` and with resumes and varying thread counts into `parts`,
/// and asserts that the results are equal.
pub fn assert_resume_is_deterministic(env: &TestEnvironment, flags: &str) {
    env.run(&format!("run --out run --iterations 9 {SMALL} {flags}")).assert_ok();
    env.run(&format!("run --out parts --iterations 1 {SMALL} {flags} --threads 7 --simd scalar")).assert_ok();
    for iterations in [2, 3, 6, 9] {
        env.run(&format!("resume parts --iterations {iterations} --threads {iterations}")).assert_ok();
    }
    assert_eq!(env.get_status("parts"), env.get_status("run"), "{flags}");
    env.run("verify parts").assert_ok();
}

#[test]
fn all_methods_and_maps_resume_and_use_same_budget() {
    let learned = [format!("--map aurora {QUICK_TRAINING}"), format!("--map novelty,turns {QUICK_TRAINING}")];
    let mut digests = BTreeSet::new();
    for flags in [POET, NSLC, "", "--preset paper", "--map motor_work,clearance", &learned[0], &learned[1]] {
        let env = TestEnvironment::new();
        assert_resume_is_deterministic(&env, flags);
        assert_eq!(to_f64(&env.get_status("run")["evaluations"]), 9.0 * 40.0);
        assert!(digests.insert(env.get_digest("run")));
    }
}

#[test]
fn cells_match_measures_from_eval() {
    let to_bin = |fraction: f64| (fraction * 25.0 - 1e-9).ceil().clamp(1.0, 25.0) - 1.0;
    let compute_expected_bin = |measure: &str, row: &Value, result: &Value| match measure {
        "modules" => to_f64(&result["modules"]) - 1.0,
        "difficulty" => to_bin((to_f64(&row["difficulty"]) + 20.0) / 100.0),
        "ground_share" => to_bin(to_f64(&result["ground_share"])),
        "motor_work" => to_bin(to_f64(&result["motor_work"]) / 1000.0),
        "turns" => to_bin((to_f64(&result["turns"]) + 1.0) / 2.0),
        _ => to_bin(to_f64(&result["clearance"]) / 2.25),
    };
    for measures in [["modules", "difficulty"], ["ground_share", "motor_work"], ["turns", "clearance"]] {
        // Quick motors make some creatures jump higher than they start.
        let (env, ranges) = (
            TestEnvironment::new(),
            "--set dimensions.most_motor_work=1000 --set dimensions.most_turns=1 --set dimensions.most_clearance=2.25 \
            --set world.motor_gain=6",
        );
        env.run(&format!("run --out run --iterations 12 {SMALL} {ONE_ROUND} {ranges} --map {}", measures.join(",")))
            .assert_ok();
        let (elites, results) =
            (env.export_table("elites"), parse_jsonl(&env.eval(env.run("export run").assert_ok()).assert_ok()));
        for (axis, measure) in measures.into_iter().enumerate() {
            let cells: Vec<_> = elites.iter().map(|row| to_f64(&row["cell"][axis])).collect();
            let measured = elites.iter().zip(&results).map(|(row, result)| compute_expected_bin(measure, row, result));
            assert_eq!(cells, measured.collect::<Vec<_>>(), "{measure}");
            assert!(cells.iter().map(|&bin| bin as u32).collect::<BTreeSet<_>>().len() >= 3, "{measure}: {cells:?}");
        }
    }
}

#[test]
fn latent_dimensions_span_training_terrains() {
    let env = TestEnvironment::new();
    env.run(&format!("run --out run --iterations 6 {SMALL} --map aurora {QUICK_TRAINING}")).assert_ok();
    for axis in 0..2 {
        // The margin is a twelfth of the map on each side.
        let bins: BTreeSet<_> =
            env.export_table("elites").iter().map(|row| to_f64(&row["cell"][axis]) as u32).collect();
        assert!(bins.first() == Some(&2) && bins.last() == Some(&22) && bins.len() > 5, "{bins:?}");
    }
    env.open_database().execute("DELETE FROM projections WHERE after_iteration = 3", []).unwrap();
    env.run("verify run").assert_error(2, "the database is damaged");
}

#[test]
fn poet_enforces_minimal_criterion_and_niche_fitness_never_decreases() {
    let mut config = Config { batch_size: 60, method: ambler::config::Method::Poet, ..Config::default() };
    config.apply_toml("world.episode_steps = 300\n[poet]\ninterval = 2\nreproduction_fitness = 15\nleast_fitness = 15\nmost_fitness = 30").unwrap();
    let (mut search, mut fitness_by_terrain, mut admitted_count) =
        (Search::new(config).unwrap(), std::collections::HashMap::new(), 0);
    for iteration in 1..=16 {
        ambler::run::run_iteration(&mut search, &mut CpuEvaluator::default()).unwrap();
        let niches = search.state().to_checkpoint().active;
        assert_eq!(niches.len(), 5, "the square root of half a batch");
        for niche in niches {
            match fitness_by_terrain.insert(niche.terrain.id(), niche.fitness) {
                Some(previous) => assert!(niche.fitness >= previous),
                None if iteration == 1 => {}
                None => {
                    assert!(iteration % 2 == 0 && (15.0..=30.0).contains(&f64::from(niche.fitness)));
                    admitted_count += 1;
                }
            }
        }
    }
    assert!(admitted_count >= 4, "{admitted_count}");
}

#[test]
fn nslc_population_is_stored_completely() {
    let env = TestEnvironment::new();
    assert_resume_is_deterministic(&env, NSLC);
    let population = ambler::store::run::read_run(&env.path("parts")).unwrap().state.to_checkpoint();
    assert_eq!((population.active.len(), population.retired.len()), (30, 25));
    env.open_database().execute("UPDATE population SET is_active = 1 WHERE position = 30", []).unwrap();
    env.run("verify run").assert_error(2, "the database is damaged");
}

#[test]
fn run_starts_from_elites_or_cases_and_adds_elites() {
    let source = TestEnvironment::with_run(8);
    let (elites, cases) = (source.export_table("elites"), source.run("export run").assert_ok());
    let format_keys =
        |rows: &[Value]| rows.iter().map(|row| format!("{} {}", row["genome"], row["fitness"])).collect::<Vec<_>>();
    for is_file in [false, true] {
        let env = TestEnvironment::new();
        env.write("cases.jsonl", &cases);
        std::fs::create_dir(env.path("old")).unwrap();
        std::fs::copy(source.path("run/run.sqlite"), env.path("old/run.sqlite")).unwrap();
        assert_resume_is_deterministic(
            &env,
            &format!("--from {} {ONE_ROUND}", if is_file { "cases.jsonl" } else { "old" }),
        );

        assert_eq!(format_keys(&env.export_table("insertions")[..elites.len()]), format_keys(&elites));
        assert_eq!(to_f64(&env.get_status("run")["evaluations"]), elites.len() as f64 + 8.0 * 40.0);
        assert!(env.export_table("elites").len() > elites.len() + 5);
    }
    source.write("empty.jsonl", "\n");
    source.run("run --out new --from empty.jsonl").assert_error(2, "empty.jsonl: found no case");
    assert!(!source.path("new").exists());
}

/// A thirtieth of the paper's budget, which leaves the paper's search in a few cells with most seeds.
#[test]
fn default_preset_does_not_stall_where_paper_preset_does() {
    let env = TestEnvironment::new();
    let count_cells = |preset: &str| {
        env.run(&format!("run --out {preset} --preset {preset} --seed 1 --iterations 40")).assert_ok();
        to_f64(&env.get_status(preset)["crossed_cells"])
    };
    let counts = ["paper", "default"].map(count_cells);
    assert!(counts[1] >= 10.0 && counts[1] >= 4.0 * counts[0], "{counts:?}");
}

/// Gives creatures with an odd first gene a high fitness only in the unperturbed world.
struct FragileEvaluator;

impl ambler::evaluate::Evaluator for FragileEvaluator {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, ambler::evaluate::EvaluationError> {
        let to_outcome = |EpisodeSpec { creature, world, .. }: &EpisodeSpec| {
            let (is_fragile, is_unperturbed) =
                (creature.as_genome().unwrap().gene(0) % 2 == 1, *world == World::default());
            assert!((9.5..=10.5).contains(&f64::from(world.environment.gravity)));
            let fitness = Real::from_num(if is_fragile && !is_unperturbed {
                20
            } else {
                120 + creature.as_genome().unwrap().gene(1) + 60 * u8::from(is_fragile)
            });
            Outcome { fitness, steps: 1, end: End::Timeout, modules: 1, behaviour: Default::default(), digest: 0 }
        };
        Ok(specs.iter().map(to_outcome).collect())
    }
}

#[test]
fn retrials_exclude_fragile_solutions_and_are_not_archived() {
    let count_insertions = |retrial_count: u64| {
        let mut config = Config { batch_size: 100, ..Config::default() };
        // Sine controllers are mutated in the genes, which `FragileEvaluator` reads.
        config.apply_toml("controller = 'sine'\nground = 'whole'\nlineages.count = 0\nretrials.rounds = 1").unwrap();
        config.retrials.count = retrial_count;
        let mut search = Search::new(config).unwrap();
        let iterations: Vec<_> =
            (0..30).map(|_| ambler::run::run_iteration(&mut search, &mut FragileEvaluator).unwrap()).skip(1).collect();
        assert!(search.archives().reference.elites().all(|(_, elite)| elite.fitness > 100));
        assert_eq!(search.stats().evaluations, 3000);
        let insertions = iterations.iter().flat_map(|iteration| &iteration.insertions);
        [0, 1].map(|parity| {
            insertions.clone().filter(|insertion| insertion.solution.genome.gene(0) % 2 == parity).count()
        })
    };
    let ([robust, fragile], [_, fragile_without_retrials]) = (count_insertions(4), count_insertions(0));
    assert!(
        robust > 10 && fragile == 0 && fragile_without_retrials > 50,
        "{robust} {fragile} {fragile_without_retrials}"
    );
}
