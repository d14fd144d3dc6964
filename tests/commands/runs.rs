//! `ambler run` and `ambler resume`.

use ambler::kernel::Simd;

use super::*;

#[test]
fn digest_depends_on_seed_but_not_on_threads_or_simd() {
    let env = TestEnvironment::with_run(6);
    let thread_flags = ["--threads 1", "--threads 2", "--threads 7"].map(String::from).into_iter();
    for (index, flags) in
        thread_flags.chain(Simd::available().map(|simd| format!("--simd {}", simd.name()))).enumerate()
    {
        env.run(&format!("run --out {index} --iterations 6 {SMALL} {flags}")).assert_ok();
        assert_eq!(env.get_digest(&index.to_string()), env.get_digest("run"), "{flags}");
    }
    env.run(&format!("run --out other --seed 3 --iterations 6 {SMALL}")).assert_ok();
    assert_ne!(env.get_digest("other"), env.get_digest("run"));
}

#[test]
fn resumed_run_equals_uninterrupted_run() {
    let (baseline, resumed) = (TestEnvironment::with_run(10), TestEnvironment::with_run(4));
    resumed.run("resume run --iterations 10 --threads 1").assert_ok();
    assert_eq!(resumed.get_status("run"), baseline.get_status("run"));
    for table in ["elites", "reference", "found", "solved", "insertions", "history"] {
        assert!(
            !baseline.export_table(table).is_empty() && resumed.export_table(table) == baseline.export_table(table),
            "{table}"
        );
    }
    // Neither command may repeat or lose an iteration.
    resumed.run("resume run").assert_ok();
    resumed.run("resume run --iterations 9").assert_error(2, "at least the 10 iterations");
    assert_eq!(resumed.get_status("run"), baseline.get_status("run"));
}

#[test]
fn solution_ids_stay_unique_and_parents_exist_after_resume() {
    let env = TestEnvironment::with_run(3);
    env.run("resume run --iterations 12").assert_ok();
    let (mut iterations, mut map) = (std::collections::HashMap::new(), std::collections::BTreeMap::new());
    for row in env.export_table("insertions") {
        let iteration = to_f64(&row["iteration"]);
        assert!(row["parent"].as_u64().map_or(iteration == 1.0, |parent| iterations[&parent] < iteration));
        assert!(iterations.insert(row["id"].as_u64().unwrap(), iteration).is_none());
        map.insert(row["index"].as_u64(), row);
    }
    assert_eq!(map.into_values().collect::<Vec<_>>(), env.export_table("elites"));
}

#[test]
fn run_is_never_overwritten() {
    let env = TestEnvironment::with_run(2);
    let before = std::fs::read(env.path("run/run.sqlite")).unwrap();
    env.run("run --out run --iterations 1").assert_error(2, "a run is here already");
    #[cfg(not(feature = "parquet"))]
    env.run("export run --to elites.parquet").assert_error(2, "this build lacks the feature `parquet`");
    env.run("export run --to elites.xlsx").assert_error(2, "one of the endings jsonl, csv");
    env.run("export run --to run/run.sqlite").assert_error(2, "must not replace");
    assert_eq!(std::fs::read(env.path("run/run.sqlite")).unwrap(), before);

    for seed in 1..=2 {
        env.run(&format!("run --iterations 1 --seed {seed} {SMALL}")).assert_ok();
    }
    assert_eq!([env.get_status("runs/1"), env.get_status("runs/2")].map(|status| to_f64(&status["seed"])), [1.0, 2.0]);
}

#[test]
fn run_prints_summary_map_and_shell_quoted_commands() {
    let env = TestEnvironment::new();
    let output = CommandOutput::from(
        env.build_command(&format!("run --iterations 2 --threads 16 {SMALL} --out")).arg("ma côte").output().unwrap(),
    );
    assert!(
        output.stdout.contains("Evaluations    80")
            && output.stdout.contains("░░")
            && output.stdout.contains("Greatest height")
    );
    assert!(output.stderr.contains("too small to keep"), "{}", output.stderr);
    assert!(cfg!(windows) || output.stderr.contains("ambler resume 'ma côte' --iterations 4"), "{}", output.stderr);
}

#[test]
fn database_uses_rollback_journal_and_has_no_orphan_rows() {
    let env = TestEnvironment::with_run(5);
    env.run("resume run --iterations 20").assert_ok();
    let query_text = |query: &str| env.open_database().query_one(query, [], |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(query_text("PRAGMA journal_mode"), "delete");
    let referenced = "SELECT pair FROM insertions UNION SELECT pair FROM reference UNION SELECT pair FROM found UNION SELECT pair FROM solved \
        UNION SELECT pair FROM population UNION SELECT pair FROM lineages";
    assert_eq!(query_text(&format!("SELECT count(*) || '' FROM pairs WHERE id NOT IN ({referenced})")), "0");
    assert_eq!(query_text("SELECT count(*) || '' FROM terrains WHERE id NOT IN (SELECT terrain FROM pairs)"), "0");
}

#[test]
fn unconnected_slurm_tasks_print_warning() {
    let env = TestEnvironment::new();
    for (task, expects_warning) in [("0", false), ("1", true)] {
        let mut command = env.build_command("run --iterations 1 --batch-size 1");
        let output = CommandOutput::from(
            command.envs([("SLURM_STEP_NUM_TASKS", "2"), ("SLURM_PROCID", task)]).output().unwrap(),
        );
        assert_eq!(output.stderr.contains("each process works by itself"), expects_warning);
        output.assert_ok();
    }
}
