//! Breeding runs with scripted judges: this test binary, or shell commands.

use std::collections::BTreeSet;
use std::io::BufRead;

use super::*;

const QUICK: &str = "--set population=48 --set page=12 --size 5x7x5";
const QUICK_PAPER: &str = "--preset paper --set population=48 --set page=8 --set schedule.buffer=48 --set estimator.epochs=2 \
    --set estimator.channels=4 --set structure.height=3 --set schedule.interval=1 --set schedule.least_accuracy=0";
const QUICK_CREATURES: &str =
    "--set population=40 --set page=12 --set world.episode_steps=400 --set creature.least_distance=13";

/// The number of solid blocks in the `layers` of a structure that is 7 blocks high.
fn count_solid(candidate: &Value, layers: std::ops::Range<usize>) -> usize {
    let blocks = candidate["blocks"].as_array().unwrap();
    blocks[layers.start * blocks.len() / 7..layers.end * blocks.len() / 7]
        .iter()
        .filter(|block| *block != "air")
        .count()
}

fn is_liked(taste: &str, generation: u64, index: usize, candidate: &Value) -> bool {
    let count = |name: &str| candidate["blocks"].as_array().unwrap().iter().filter(|block| *block == name).count();
    match taste {
        "quartz" => count("quartz_block") > 2 * count("stone"),
        "drifting" => (count("quartz_block") > 2 * count("stone")) == (generation < 30),
        "overhang" => count_solid(candidate, 6..7) > 2 * count_solid(candidate, 0..1),
        "small" => to_f64(&candidate["modules"]) <= 5.0,
        "random" => xxhash_rust::xxh3::xxh3_64(format!("{generation} {index}").as_bytes()).is_multiple_of(5),
        _ => false,
    }
}

/// Not a test: `ambler` starts it as a judge. It writes to file descriptor 3, because the test harness uses stdout.
#[test]
#[ignore = "subprocess of the other tests"]
fn scripted_judge() {
    let Ok(taste) = std::env::var("TASTE") else { return };
    let mut output = std::fs::File::options().append(true).open("/dev/fd/3").unwrap();
    for page in std::io::stdin().lock().lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()) {
        let candidates = page["candidates"].as_array().unwrap().iter().enumerate();
        let liked = candidates
            .filter(|&(index, candidate)| is_liked(&taste, page["generation"].as_u64().unwrap(), index, candidate));
        let mut picks: Vec<_> = liked.map(|(index, _)| index).collect();
        if taste == "lightest-four" {
            picks = (0..page["candidates"].as_array().unwrap().len()).collect();
            picks.sort_by_key(|&index| count_solid(&page["candidates"][index], 0..3));
            picks.truncate(4);
        }
        writeln!(output, "{picks:?}").unwrap();
    }
}

fn format_judge_command(taste: &str) -> String {
    format!(
        "TASTE={taste} {:?} --ignored --exact breeding::scripted_judge 3>&1 >/dev/null",
        std::env::current_exe().unwrap()
    )
}

impl TestEnvironment {
    fn run_with_judge(&self, arguments: &str, judge: &str) -> CommandOutput {
        self.build_command(arguments).args(["--judge", judge]).output().unwrap().into()
    }

    fn get_judged_generations(&self) -> Vec<u64> {
        self.export_table("history")
            .iter()
            .filter(|row| row["judge"] == "program")
            .map(|row| row["generation"].as_u64().unwrap())
            .collect()
    }

    fn compute_liked_fraction(&self, taste: &str) -> f64 {
        let passing: Vec<_> = self.export_table("population").into_iter().filter(|row| row["passes"] == true).collect();
        passing.iter().filter(|row| is_liked(taste, 99, 0, row)).count() as f64 / passing.len() as f64
    }
}

#[test]
fn constant_taste_is_learned_in_ten_pages_and_keeps_diversity() {
    let env = TestEnvironment::new();
    env.run_with_judge("breed structures --out run --size 5x7x5 --set population=64", &format_judge_command("quartz"))
        .assert_ok();
    let (status, population) = (env.get_status("run"), env.export_table("population"));
    assert!(
        env.get_judged_generations().len() <= 10 && status["judged_generations"] == env.get_judged_generations().len(),
        "{:?}",
        env.get_judged_generations()
    );
    assert_eq!((&status["generations"], &status["labels"]), (&100.into(), &env.export_table("labels").len().into()));
    let distinct: BTreeSet<_> = population.iter().map(|row| row["blocks"].to_string()).collect();
    assert!(population.len() == 64 && distinct.len() > 40 && env.compute_liked_fraction("quartz") > 0.7);

    let labels = env.export_table("labels");
    for page in labels.chunk_by(|a, b| a["generation"] == b["generation"]) {
        let compute_air_fraction = |row: &Value| {
            row["blocks"].as_array().unwrap().iter().filter(|block| *block == "air").count() as f64 / 175.0
        };
        assert!(
            page.iter().all(|row| (0.22..=0.68).contains(&compute_air_fraction(row))
                && row["liked"] == is_liked("quartz", 0, 0, row))
        );
        assert_eq!(
            page.iter().map(|row| format!("{}{}", row["blocks"], row["facings"])).collect::<BTreeSet<_>>().len(),
            page.len()
        );
    }
}

#[test]
fn concept_drift_is_detected_and_followed() {
    let env = TestEnvironment::new();
    let output = env.run_with_judge(
        "breed structures --out run --size 5x7x5 --set population=64 --generations 70",
        &format_judge_command("drifting"),
    );
    assert!(output.stderr.contains("contradict the earlier ones"), "{}", output.stderr);
    assert!(env.run("status run").assert_ok().contains("generation 42, whose picks contradicted"));
    assert!(
        env.get_judged_generations().len() <= 15 && env.compute_liked_fraction("drifting") > 0.7,
        "{:?}",
        env.get_judged_generations()
    );
}

#[test]
fn only_a_random_judge_is_told_that_it_has_no_taste() {
    for (taste, generation_count) in [("random", 16), ("nothing", 16), ("lightest-four", 70)] {
        let env = TestEnvironment::new();
        let command = format!("breed structures --out run --generations {generation_count} {QUICK}");
        let output = env.run_with_judge(&command, &format_judge_command(taste));
        assert_eq!(output.stderr.contains("no taste was found"), taste == "random", "{}", output.stderr);
        assert!(!output.stderr.contains("contradict"), "{}", output.stderr);
        assert_eq!(env.get_status("run")["estimator_active"], taste == "lightest-four");
    }
}

#[test]
fn taste_in_shape_ends_with_many_distinct_liked_shapes() {
    let env = TestEnvironment::new();
    let command = "breed structures --out run --size 7 --set population=64 --generations 30";
    env.run_with_judge(command, &format_judge_command("overhang")).assert_ok();
    let mut distinct: Vec<Vec<bool>> = Vec::new();
    for row in env.export_table("population").iter().filter(|row| is_liked("overhang", 0, 0, row)) {
        let shape: Vec<_> = row["blocks"].as_array().unwrap().iter().map(|block| block != "air").collect();
        if distinct.iter().all(|other| other.iter().zip(&shape).filter(|(a, b)| a != b).count() * 10 >= shape.len()) {
            distinct.push(shape);
        }
    }
    assert!(env.compute_liked_fraction("overhang") > 0.7 && distinct.len() >= 32, "{}", distinct.len());
}

#[test]
fn block_states_and_other_kinds_of_air_are_parsed() {
    let env = TestEnvironment::new();
    let mut command = env.build_command("breed structures --print-config --set");
    command.arg("structure.blocks=[minecraft:cave_air, Oak_Leaves[distance = 1, waterlogged=false], void_air]");
    let text = CommandOutput::from(command.output().unwrap()).assert_ok();
    assert!(text.contains(r#"blocks = ["air", "oak_leaves[distance=1,waterlogged=false]", "air"]"#), "{text}");
}

#[test]
fn paper_schedule_fills_buffer_then_increases_interval() {
    let env = TestEnvironment::new();
    env.run_with_judge(
        &format!("breed structures --out run --generations 30 {QUICK_PAPER}"),
        "while read page; do echo [0,1,2,3]; done",
    )
    .assert_ok();
    let (history, judged_generations) = (env.export_table("history"), env.get_judged_generations());
    let first_trained = history.iter().position(|row| !row["test_accuracy"].is_null()).unwrap();
    let count_labels = |count: usize| history[..count].iter().map(|row| to_f64(&row["shown"])).sum::<f64>();
    assert!(count_labels(first_trained) < 48.0 && count_labels(first_trained + 1) >= 48.0);
    let intervals: Vec<_> = judged_generations.array_windows().map(|[a, b]| b - a).skip(first_trained).collect();
    assert_eq!(intervals[..4], [3, 4, 5, 6]);
}

#[test]
fn digest_is_independent_of_threads_simd_resume_and_replay() {
    for (settings, taste) in [
        (format!("structures {QUICK}"), "quartz"),
        (format!("structures {QUICK_PAPER}"), "random"),
        (format!("creatures {QUICK_CREATURES}"), "small"),
    ] {
        let (env, judge) = (TestEnvironment::new(), format_judge_command(taste));
        env.run_with_judge(&format!("breed {settings} --out run --generations 14 --threads 7"), &judge).assert_ok();
        env.run_with_judge(&format!("breed {settings} --out parts --generations 1 --simd scalar --threads 1"), &judge)
            .assert_ok();
        for iterations in [3, 7, 14] {
            env.run_with_judge(&format!("resume parts --iterations {iterations} --simd scalar"), &judge).assert_ok();
        }
        assert_eq!(env.get_status("parts"), env.get_status("run"));
        assert_eq!(
            env.run("export parts --what candidates").assert_ok(),
            env.run("export run --what candidates").assert_ok()
        );
        assert!(env.run("verify run").assert_ok().contains(&env.get_digest("run")));

        let database = rusqlite::Connection::open(env.path("run/breeding.sqlite")).unwrap();
        database.execute("UPDATE verdicts SET picks = iif(picks = '[0]', '[]', '[0]') WHERE generation = (SELECT max(generation) FROM verdicts)", []).unwrap();
        env.run("verify run").assert_error(1, "the seed and the picks");
        database.execute("UPDATE states SET state = x'0100'", []).unwrap();
        env.run_with_judge("resume run --iterations 15", &judge).assert_error(2, "the database is damaged");
    }
}

#[test]
fn only_program_name_of_judge_is_stored() {
    let (env, command) = (TestEnvironment::new(), "TOKEN='hunter2 x' /bin/sh judge.sh --key hunter2 '$5'");
    env.write("judge.sh", "for page in 1 2; do read page; echo [1]; done");
    let output = env.run_with_judge(&format!("breed structures --out run --generations 4 {QUICK}"), command);
    let hint = output.stderr.split_once("Continue with: ambler ").expect(&output.stderr).1;
    assert_eq!(
        env.run_script(&format!("printf '%s\\n' {hint}")).assert_ok(),
        format!("resume\nrun\n--judge\n{command}\n")
    );
    assert!(!String::from_utf8_lossy(&std::fs::read(env.path("run/breeding.sqlite")).unwrap()).contains("hunter2"));
    assert_eq!(env.export_table("history")[0]["name"], "sh");

    // Format version 1 stored the full command line.
    let database = rusqlite::Connection::open(env.path("run/breeding.sqlite")).unwrap();
    database.execute("UPDATE verdicts SET name = ?", [command]).unwrap();
    assert_eq!(env.export_table("history")[0]["name"], "sh");
    env.run("resume run").assert_error(2, "the program \"sh\" has judged");
}

#[test]
fn judge_exit_timeout_or_invalid_output_loses_no_label() {
    let (baseline, command) =
        (TestEnvironment::new(), format!("breed structures --out run --generations 4 {QUICK} --judge-timeout 2"));
    baseline.run_with_judge(&command, "while read page; do printf '\\n[2, 1, 2]\\r\\n'; done").assert_ok();
    for (failure, message) in [
        ("exit 3", "at generation 2 the judge ended (exit status: 3) without an answer"),
        ("sleep 1000 | cat", "gave no answer in 2 s"),
        ("read page; echo yes", "answered `yes`; expected a JSON list of positions from 0 to 11"),
        ("read page; echo [12]", "answered `[12]`"),
        ("read page; echo [-1]", "answered `[-1]`"),
    ] {
        let env = TestEnvironment::new();
        env.run_with_judge(&command, &format!("for page in 1 2; do read page; echo [1,2]; done; {failure}"))
            .assert_error(1, message);
        assert_eq!(env.get_status("run")["labels"], 24);
        env.run("resume run").assert_error(2, "Give its command again with --judge");
        env.run_with_judge("resume run", "while read page; do echo [1,2]; done").assert_ok();
        assert_eq!(env.get_digest("run"), baseline.get_digest("run"));
    }
}

#[test]
fn kill_at_any_time_preserves_picks_and_result() {
    let (baseline, env, judge) = (TestEnvironment::new(), TestEnvironment::new(), format_judge_command("quartz"));
    let start = format!("breed structures --out run --generations 20 {QUICK}");
    baseline.run_with_judge(&start, &judge).assert_ok();
    let command = || if env.path("run/breeding.sqlite").exists() { "resume run" } else { &start };
    for delay in [10, 40, 80, 120, 160, 200, 250, 300] {
        let _running = ChildGuard(Some(env.build_command(command()).args(["--judge", &judge]).spawn().unwrap()));
        std::thread::sleep(std::time::Duration::from_millis(delay));
    }
    env.run_with_judge(command(), &judge).assert_ok();
    assert_eq!(env.get_status("run"), baseline.get_status("run"));
}

#[test]
fn ask_flag_queries_judge_immediately_and_is_replayed() {
    let (env, judge) = (TestEnvironment::new(), format_judge_command("quartz"));
    env.run_with_judge("breed structures --out run --size 5x7x5 --set population=64 --generations 17", &judge)
        .assert_ok();
    env.run_with_judge("resume run --generations 19 --ask", &judge).assert_ok();
    assert!(env.get_judged_generations().ends_with(&[17]), "{:?}", env.get_judged_generations());
    env.run("verify run").assert_ok();
}

#[test]
fn taste_steers_search_to_small_creatures_that_still_move() {
    // In episodes this short, the default search keeps small creatures without being steered.
    let (env, settings) = (TestEnvironment::new(), format!("{SMALL} --preset paper"));
    env.run(&format!("run --out run --iterations 10 {settings}")).assert_ok();
    env.run_with_judge(
        &format!(
            "breed creatures --out taste --from run --generations 8 {QUICK_CREATURES} --set creature.least_distance=11"
        ),
        &format_judge_command("small"),
    )
    .assert_ok();
    env.run("export taste --to bred.jsonl").assert_ok();
    let (bred, reevaluated) =
        (parse_jsonl(&env.run("export taste").assert_ok()), parse_jsonl(&env.run("eval bred.jsonl").assert_ok()));
    assert!(
        bred.iter().zip(&reevaluated).all(|(bred, reevaluated)| bred["fitness"] == reevaluated["fitness"]
            && bred["modules"] == reevaluated["modules"])
    );

    env.run(&format!("run --out steered --iterations 4 {settings} --taste taste")).assert_ok();
    env.run(&format!("run --out whole --iterations 10 {settings} --taste taste")).assert_ok();
    env.run(&format!("run --out mapped --iterations 10 {SMALL} --taste taste --map taste")).assert_ok();
    std::fs::remove_dir_all(env.path("taste")).unwrap();
    env.run("resume steered --iterations 10").assert_ok();
    assert_eq!(env.get_digest("steered"), env.get_digest("whole"));
    env.run("verify steered").assert_ok();

    let export_elites = |directory: &str| parse_jsonl(&env.run(&format!("export {directory}")).assert_ok());
    let compute_small_fraction = |directory| {
        export_elites(directory).iter().filter(|row| is_liked("small", 0, 0, row)).count() as f64
            / export_elites(directory).len() as f64
    };
    assert!(
        compute_small_fraction("steered") > compute_small_fraction("run") + 0.2
            && to_f64(&env.get_status("steered")["obj_max"]) > 12.0,
        "{} {}",
        compute_small_fraction("steered"),
        compute_small_fraction("run")
    );
    assert!(export_elites("mapped").iter().all(|row| row["measures"][1] == row["liking"]));
    env.run("run --map taste --out other").assert_error(2, "with `ambler run --taste`");
    env.run("run --taste run --out other").assert_error(2, "expected the directory of a breeding run");
}

#[test]
fn invalid_settings_are_rejected_and_unsatisfiable_criterion_skips_judge() {
    let env = TestEnvironment::new();
    for (flags, message) in [
        ("structures --set structure.blocks=stone", "expected \"air\" among them"),
        ("structures --set structure.facings=north,sideways", "structure.facings: expected a list"),
        ("structures --set structure.width=33", "from 1 to 32"),
        ("structures --set structure.blocks=air,cave_air", "expected a block other than \"air\""),
        ("structures --set structure.blocks=air,oak_log[axis]", "structure.blocks: expected a list"),
        ("structures --size 9x9", "expected one number or three"),
        ("structures --size 5x5x7 --symmetry quarter-turn", "needs an equal width and depth"),
        ("structures --preset paper --symmetry mirror", "as structure.encoding is \"paper\""),
        ("creatures --palette ocean", "are for structures"),
        ("structures --set width=3", "did you mean `structure.width`?"),
        ("structures --from run", "this is for creatures"),
        ("creatures --set estimator.kind=network", "for structures only"),
    ] {
        env.run_with_judge(&format!("breed {flags} --out run"), "true").assert_error(2, message);
        assert!(!env.path("run").exists());
    }
    let flags = "--set structure.width=1 --set structure.height=1 --set structure.depth=1 --generations 3";
    let output = env.run_with_judge(&format!("breed structures --out run {flags}"), "true");
    assert!(
        output.stderr.contains("too few candidates") && env.get_judged_generations().is_empty(),
        "{}",
        output.stderr
    );
    env.run_with_judge("breed structures --out run", "true").assert_error(2, "a run is here already");
    env.run("run --out run").assert_error(2, "a run is here already");
}
