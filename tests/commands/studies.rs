//! `ambler run_study`.

use super::*;

impl TestEnvironment {
    fn run_study(&self, flags: &str) -> CommandOutput {
        self.run(&format!("study --out run {SMALL} {QUICK_TRAINING} {flags}"))
    }

    fn run_study_file(&self, toml: &str, flags: &str) -> CommandOutput {
        self.write("study.toml", toml);
        self.run(&format!("study --out run --config study.toml {flags}"))
    }
}

const TINY: &str = "--batch-size 8 --iterations 2 --set world.episode_steps=50";

#[test]
fn default_study_compares_two_maps_and_matches_standalone_runs() {
    let env = TestEnvironment::new();
    let text = env.run_study("--runs 3 --iterations 4").assert_ok();
    assert!(text.contains("6 of 6 runs are finished") && text.contains("Holm"), "{text}");
    let runs = env.export_table("runs");
    for (row, (map, seed)) in
        runs.iter().zip(["static", "dynamic"].iter().flat_map(|map| [1, 2, 3].map(|seed| (map, seed))))
    {
        let standalone = format!("{map}-{seed}");
        env.run(&format!("run --out {standalone} --map {map} --seed {seed} --iterations 4 {SMALL} {QUICK_TRAINING}"))
            .assert_ok();
        assert_eq!(env.get_status(&format!("run/{map}-seed-{seed}")), env.get_status(&standalone));
        assert_eq!(row["digest"], env.get_digest(&standalone));

        let reference = parse_jsonl(&env.run(&format!("export {standalone} --what reference")).assert_ok());
        let sum: f64 = reference.iter().map(|row| to_f64(&row["fitness"])).sum();
        assert_eq!(row["reference_mean_fitness"], sum / reference.len() as f64);
        assert_eq!(row["reference_fitness_per_cell"], sum / 10_000.0);
    }

    for summary in env.export_table("summary") {
        let variant_runs = runs.iter().filter(|row| row["variant"] == summary["variant"]);
        let mut values: Vec<_> = variant_runs.map(|row| to_f64(&row[summary["measure"].as_str().unwrap()])).collect();
        values.sort_by(f64::total_cmp);
        assert_eq!(values, ["min", "median", "max"].map(|key| to_f64(&summary[key])));
    }
    let tests = env.export_table("tests");
    let find_min = |key: &str| tests.iter().map(|test| to_f64(&test[key])).fold(1.0, f64::min);
    assert_eq!((tests.len(), find_min("p_holm")), (12, (12.0 * find_min("p")).min(1.0)));
}

#[test]
fn tables_are_independent_of_sharding_resuming_and_threads() {
    let (baseline, sharded) = (TestEnvironment::new(), TestEnvironment::new());
    baseline.run_study("--runs 3 --iterations 4 --threads 7").assert_ok();
    let build_shard_command = |index| {
        sharded.build_command(&format!(
            "study --out run {SMALL} {QUICK_TRAINING} --runs 2 --iterations 2 --shard {index}/3"
        ))
    };
    for child in [1, 2].map(|index| build_shard_command(index).spawn().unwrap()) {
        CommandOutput::from(child.wait_with_output().unwrap()).assert_ok();
    }
    assert_eq!(sharded.get_status("run")["finished"], 3);
    assert!(CommandOutput::from(build_shard_command(0).output().unwrap()).assert_ok().contains("4 of 4 runs"));
    sharded.run("study --out run --runs 3 --threads 1").assert_ok();
    sharded.run("resume run --iterations 4").assert_ok();
    assert_eq!(
        [sharded.export_table("runs"), sharded.export_table("tests")],
        [baseline.export_table("runs"), baseline.export_table("tests")]
    );

    // A run with more iterations than the study is reported at the study's iteration count.
    sharded.run("resume run/static-seed-1 --iterations 9").assert_ok();
    assert_eq!(sharded.run("resume run").assert_ok(), baseline.run("status run").assert_ok());
    assert!(sharded.export_table("runs")[0]["digest"].is_null());
    assert!(sharded.run("study --out run --runs 1").stderr.contains("the study had --runs 3 --iterations 4"));
}

#[test]
fn killed_study_resumes_to_same_runs() {
    let (baseline, killed) = (TestEnvironment::new(), TestEnvironment::new());
    baseline.run_study("--runs 2 --iterations 7").assert_ok();
    for delay in [0, 20, 50, 100, 200, 400] {
        let mut child = killed
            .build_command(&format!("study --out run {SMALL} {QUICK_TRAINING} --runs 2 --iterations 7"))
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(delay));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    killed.run_study("--runs 2 --iterations 7").assert_ok();
    assert_eq!(killed.export_table("runs"), baseline.export_table("runs"));
}

#[test]
fn failed_runs_do_not_stop_other_runs() {
    let env = TestEnvironment::new();
    env.run(&format!("run --out run/static-seed-2 {TINY}")).assert_ok();
    std::fs::create_dir(env.path("run/dynamic-seed-1")).unwrap();
    env.write("run/dynamic-seed-1/run.sqlite", "not a database, but long enough to be taken for one");
    env.write("run/static-seed-1", "a file in the way");
    let text = env.run_study("--runs 3 --iterations 2").assert_error(1, "3 of 6 runs could not be finished");
    assert!(text.contains("3 of 6 runs are finished"), "{text}");
    assert!(text.contains("this run has batch_size = 8, and the study 40") && text.contains("damaged"), "{text}");

    std::fs::remove_file(env.path("run/static-seed-1")).unwrap();
    ["run/static-seed-2", "run/dynamic-seed-1"].iter().for_each(|run| std::fs::remove_dir_all(env.path(run)).unwrap());
    assert!(env.run("resume run").assert_ok().contains("6 of 6 runs"));
}

#[test]
fn settings_are_sampled_per_run_and_reproduced_by_stored_plan() {
    let env = TestEnvironment::new();
    let toml = "runs = 6\nseed = 11\nworld.friction = [0.25, 1]\n[variants.drawn.world]\ngravity = { from = 2, to = 4 }\n\
        [variants.fixed]\npreset = 'paper'\nworld.friction = 0.75";
    assert!(env.run_study_file(toml, TINY).assert_ok().contains("The best draws of drawn"));
    let runs = env.export_table("runs");
    let get_column = |key: &str, rows: &[Value]| rows.iter().map(|row| to_f64(&row[key])).collect::<Vec<_>>();
    let (gravity, friction) = (get_column("world.gravity", &runs), get_column("world.friction", &runs));
    assert!(gravity[..6].iter().all(|gravity| (2.0..=4.0).contains(gravity)) && gravity[0] != gravity[1]);
    assert!(friction[..6].contains(&0.25) && friction[..6].contains(&1.0));
    assert_eq!((&gravity[6..], &friction[6..]), (&[10.0; 6][..], &[0.75; 6][..]));

    let sampled_flags = format!("--set world.gravity={} --set world.friction={}", gravity[1], friction[1]);
    env.run(&format!("run --out alone --seed 12 {TINY} {sampled_flags}")).assert_ok();
    assert_eq!(runs[1]["digest"], env.get_digest("alone"));
    env.run("study --out again --config run/ambler-study.toml").assert_ok();
    assert_eq!(parse_jsonl(&env.run("export again --what runs").assert_ok()), runs);
}

#[test]
fn variants_can_be_added_but_not_changed_or_removed() {
    let env = TestEnvironment::new();
    let (one_variant, flags) = ("[variants.a]\n", format!("--runs 1 {TINY}"));
    env.run_study_file(one_variant, &flags).assert_ok();
    assert!(
        env.run_study_file(&format!("{one_variant}[variants.b]\nworld.gravity = 3"), &flags)
            .assert_ok()
            .contains("2 of 2 runs")
    );
    let before = env.export_table("runs");
    env.run_study_file(one_variant, &flags).assert_error(2, "it has a variant \"b\", which this request lacks");
    env.run("study --out run --batch-size 9").assert_error(2, "has batch_size = 8, not 9");
    env.run("study --out run --set world.gravity=5").assert_error(2, "this is what the study varies");
    env.run("run --out run").assert_error(2, "a study is here");
    env.run("study --out run/a-seed-1").assert_error(2, "a run is here");
    env.run("export run --what elites").assert_error(2, "name one of the runs in it");
    env.run("export run/a-seed-1 --what tests").assert_error(2, "only a study has that table");
    assert_eq!(env.export_table("runs"), before);
}

#[test]
fn variant_names_are_escaped_in_paths_and_csv() {
    let env = TestEnvironment::new();
    let names = ["../up", "=1+1", "Côte \"sud\", 2", "A", "a", "-x"];
    let toml: String = names
        .iter()
        .zip(1..)
        .map(|(name, gravity)| format!("[variants.'{name}']\nworld.gravity = {gravity}\n"))
        .collect();
    env.run_study_file(&toml, &format!("--runs 1 {TINY}")).assert_ok();
    assert_eq!(env.export_table("runs").iter().map(|row| row["variant"].as_str().unwrap()).collect::<Vec<_>>(), names);
    let entries =
        std::fs::read_dir(env.path("run")).unwrap().map(|entry| entry.unwrap().file_name().to_ascii_lowercase());
    assert_eq!(entries.collect::<std::collections::BTreeSet<_>>().len(), names.len() + 2);

    let csv = env.run("export run --what runs --format csv").assert_ok();
    let csv_names: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(csv_names, ["../up", "'=1+1", "Côte \"sud\", 2", "A", "a", "'-x"]);
}

#[test]
fn invalid_study_is_rejected_before_creating_files() {
    let env = TestEnvironment::new();
    for (toml, flags, message) in [
        ("[variants.a]\ngravity = 3", "", "line 2: unknown key `gravity`; did you mean `world.gravity`?"),
        ("world.gravity = { from = 3, to = 99 }", "", "world.gravity: expected a number from 0 to 30, found 99"),
        ("world.gravity = { from = 3, to = 1 }", "", "`from` at most `to`"),
        ("world.gravity = { min = 1, max = 3 }", "", "expected a range such as"),
        ("world.gravity = { from = 0, to = 1, log = true }", "", "`from` above 0"),
        ("world.gravity = [1,6, 3,7]", "", "world.gravity: a comma with no space after it may be a decimal mark"),
        ("map = []", "", "a list of 1 to 100 values"),
        ("seed = [1, 2]", "", "expected the first seed"),
        ("[[variants]]\nname = 'a'", "", "tables such as [variants.NAME]"),
        ("[variant.a]", "", "did you mean [variants.NAME]?"),
        ("[variants.' ']", "", "expected a variant's name"),
        ("cppn.add_node_probability = { from = 0.9, to = 1 }", "", "expected a sum of at most 1"),
        ("[variants.a]\nmap = 'taste'", "", "a study has no taste"),
        ("[variants.a]\nruns = 3", "", "belongs at the top"),
        ("runs = 0", "", "line 1: runs: expected a whole number from 1 to 10000"),
        ("", "--runs 10001", "runs: expected"),
        ("", "--seed 9223372036854775807", "seed: expected"),
        ("", "--map dynamic", "this is what the study varies"),
        ("", "--shard 3/2", "expected K/N"),
    ] {
        env.run_study_file(toml, flags).assert_error(2, message);
        assert!(!env.path("run").exists());
    }
    env.write("study.toml", "[variants.a]\nseed = 1");
    env.run("run --config study.toml").assert_error(2, "belongs in the file of a study");
}
