//! Fixed terrains, objectives, maps of more dimensions, and the records of each solution.

use serde_json::{Value, json};

use crate::{FINISHER_GENOME, SMALL, TestEnvironment, parse_jsonl, to_f64};

const SHORT: &str = "--batch-size 40 --set world.episode_steps=400";

/// Level ground, a step of 3 m that no creature climbs, and a ramp. Returns their heights.
fn write_terrains(env: &TestEnvironment) -> [Vec<f64>; 3] {
    let terrains = [vec![0.0; 200], vec![3.0; 200], (0..200).map(|point| f64::from(point) / 16.0).collect()];
    let lines = ["flat", "=wall", "ramp"]
        .iter()
        .zip(&terrains)
        .map(|(name, heights)| format!("{}\n", json!({"name": name, "heights": heights})));
    env.write("terrains.jsonl", lines.collect::<String>());
    terrains
}

/// The outcome of `elite` on each of the `terrains`.
fn evaluate_on(env: &TestEnvironment, elite: &Value, terrains: &[Vec<f64>]) -> Vec<Value> {
    let to_case =
        |heights| format!("{}\n", json!({"genome": elite["genome"], "world": elite["world"], "heights": heights}));
    parse_jsonl(&env.eval(terrains.iter().map(to_case).collect::<String>()).assert_ok())
}

#[test]
fn creature_is_scored_by_its_worst_or_its_mean_on_fixed_terrains() {
    for aggregate in ["min", "mean"] {
        let env = TestEnvironment::new();
        let terrains = write_terrains(&env);
        let flags = format!("--terrains terrains.jsonl --aggregate {aggregate} {SHORT}");
        env.run(&format!("run --out run --iterations 3 {flags}")).assert_ok();
        env.run("resume run --iterations 6").assert_ok();
        env.run(&format!("run --out whole --iterations 6 --threads 1 {flags}")).assert_ok();
        assert_eq!(env.get_digest("run"), env.get_digest("whole"));

        let (mut elites, mut differing_count) = (env.export_table("elites"), 0);
        elites.sort_by(|a, b| to_f64(&b["fitness"]).total_cmp(&to_f64(&a["fitness"])));
        for elite in &elites[..6] {
            let fitness: Vec<_> =
                evaluate_on(&env, elite, &terrains).iter().map(|outcome| to_f64(&outcome["fitness"])).collect();
            let worst = (0..3).min_by(|&a, &b| fitness[a].total_cmp(&fitness[b])).unwrap();
            assert_eq!((to_f64(&elite["fitness"]), &elite["heights"]), (fitness[worst], &json!(terrains[worst])));
            assert_eq!(elite["terrain_name"], ["flat", "=wall", "ramp"][worst]);
            assert_eq!(to_f64(&elite["cell"][0]) + 1.0, to_f64(&elite["modules"]));
            if aggregate == "mean" {
                assert!((to_f64(&elite["objective"]) - fitness.iter().sum::<f64>() / 3.0).abs() < 1e-9);
            }
            differing_count += usize::from(fitness[0] != fitness[1]);
        }
        assert!(differing_count > 0, "no elite reached the terrains");
        env.run("verify run").assert_ok();
    }
}

#[test]
fn directory_of_terrains_equals_a_file_of_them() {
    let env = TestEnvironment::new();
    std::fs::create_dir(env.path("set")).unwrap();
    for (name, heights) in ["a.json", "b.CSV", "c.jsonl"].into_iter().zip(write_terrains(&env)) {
        let csv = format!("height\n{}", heights.iter().map(|height| format!("{height}\n")).collect::<String>());
        env.write(&format!("set/{name}"), if name == "b.CSV" { csv } else { json!(heights).to_string() });
    }
    ["set/.DS_Store", "set/._a.json", "set/README.md"].into_iter().for_each(|name| env.write(name, "no terrain"));
    for (out, terrains) in [("file", "terrains.jsonl"), ("directory", "set")] {
        env.run(&format!("run --out {out} --terrains {terrains} --iterations 1 {SHORT}")).assert_ok();
    }
    assert_eq!(env.get_digest("file"), env.get_digest("directory"));
    env.run("run --terrains set --method poet").assert_error(2, "takes no fixed ones");
    env.run("run --terrains file").assert_error(2, "expected terrain files");
    assert!(!env.path("runs").exists());
}

#[test]
fn task_changes_only_the_defaults_that_the_user_has_not_set() {
    let env = TestEnvironment::new();
    write_terrains(&env);
    env.write("settings.toml", "archive.threshold = 100");
    let has_lines = |flags: &str, lines: &[&str]| {
        let config = env.run(&format!("config {flags}")).assert_ok();
        lines.iter().all(|line| config.lines().any(|actual| actual == *line))
    };
    assert!(has_lines("--objective speed", &["threshold = 0.0", "map = \"static\""]));
    assert!(has_lines("--terrains terrains.jsonl", &["threshold = 0.0", "map = \"body\""]));
    assert!(has_lines(
        "--terrains terrains.jsonl --config settings.toml --map static",
        &["threshold = 100.0", "map = \"static\""]
    ));
}

#[test]
fn objectives_have_their_documented_values() {
    for objective in ["speed", "efficiency", "climb", "jump"] {
        let env = TestEnvironment::new();
        let [.., ramp] = write_terrains(&env);
        env.write("ramp.json", json!({"genome": FINISHER_GENOME, "heights": ramp}).to_string());
        env.run(&format!(
            "run --out run --from ramp.json --terrains ramp.json --objective {objective} --iterations 5 {SHORT}"
        ))
        .assert_ok();
        let elites = env.export_table("elites");
        let outcomes = parse_jsonl(&env.eval(env.run("export run").assert_ok()).assert_ok());
        for (elite, outcome) in elites.iter().zip(&outcomes) {
            let (metres, seconds) = (to_f64(&outcome["fitness"]) * 14.0 / 30.0 - 5.0, 8.0);
            let expected = match objective {
                "speed" => metres / seconds,
                "efficiency" => metres / ((to_f64(&outcome["motor_work"]) + 10.0 * seconds) / 1000.0),
                "climb" => to_f64(&outcome["elevation"]),
                _ => to_f64(&outcome["jump_height"]),
            };
            assert!(
                (to_f64(&elite["objective"]) - expected).abs() < 1e-3,
                "{objective}: expected {expected}, found {}",
                elite["objective"]
            );
        }
        let best = elites.iter().map(|elite| to_f64(&elite["objective"])).fold(f64::MIN, f64::max);
        assert!(best > 0.0 && env.get_status("run")["obj_max"] == best, "{objective}: {best}");
    }
}

#[test]
fn map_of_four_dimensions_is_stored_resumed_and_drawn() {
    let env = TestEnvironment::new();
    let flags = format!(
        "{SMALL} --map modules:16,ground_share:5,jump_height:7,turns:3 --set dimensions.max_jump_height=0.2 --set dimensions.most_turns=0.5"
    );
    env.run(&format!("run --out run --iterations 2 {flags}")).assert_ok();
    env.run("resume run --iterations 8").assert_ok();
    env.run(&format!("run --out whole --iterations 8 {flags}")).assert_ok();
    assert_eq!(env.get_digest("run"), env.get_digest("whole"));

    let elites = env.export_table("elites");
    for elite in &elites {
        let to_bin = |fraction: f64, bins: f64| ((fraction * bins).ceil() - 1.0).clamp(0.0, bins - 1.0);
        let [modules, ground, jump, turns] =
            ["modules", "ground_share", "jump_height", "turns"].map(|key| to_f64(&elite[key]));
        let expected = [modules - 1.0, to_bin(ground, 5.0), to_bin(jump / 0.2, 7.0), to_bin(turns + 0.5, 3.0)];
        assert_eq!([0, 1, 2, 3].map(|axis| to_f64(&elite["cell"][axis])), expected);
        assert_eq!(
            to_f64(&elite["index"]),
            ((expected[0] * 5.0 + expected[1]) * 7.0 + expected[2]) * 3.0 + expected[3]
        );
    }
    assert!(elites.array_windows().any(|[a, b]| (0..2).all(|axis| a["cell"][axis] == b["cell"][axis])));
    assert_eq!(to_f64(&env.get_status("run")["coverage"]), elites.len() as f64 / (16.0 * 5.0 * 7.0 * 3.0));
    assert!(
        env.run("export run --format csv")
            .assert_ok()
            .starts_with("index,objective,measures_0,measures_1,measures_2,measures_3,cell_0")
    );
    if cfg!(feature = "viewer") {
        let cell = elites[0]["cell"].to_string();
        env.run(&format!("replay run --cell {}", cell.trim_matches(['[', ']']))).assert_ok();
        env.run("replay run --cell 1,1").assert_error(2, "expected 4 bins");
        let html = env.run("report run --to -").assert_ok();
        let last_map = html.split_once(r#"data-name="map6""#).unwrap().1.split("</svg>").next().unwrap();
        assert!(last_map.contains("Jump height (m)") && !html.contains(r#"data-name="map7""#));
    }
    env.run("run --map modules,turns,height,clearance,steepness").assert_error(2, "expected 2 to 4 measures, found 5");
    env.run("run --map modules,turns,modules").assert_error(2, "found \"modules\" twice");
    env.run("run --objective custom").assert_error(2, "runs only in a program that supplies it");
}

#[test]
fn exports_have_the_behaviour_the_emitter_and_both_parents() {
    let env = TestEnvironment::new();
    env.run(&format!("run --out run --iterations 12 {SMALL} --map body --set lineages.count=0 --set emitters.transfer=1 --set retrials.rounds=1")).assert_ok();
    let rows = env.export_table("insertions");
    let outcomes = parse_jsonl(&env.eval(env.run("export run --what insertions").assert_ok()).assert_ok());
    let mut transfer_count = 0;
    for (row, outcome) in rows.iter().zip(&outcomes) {
        for key in ["end", "motor_work", "ground_share", "turns", "clearance", "jump_height", "elevation"] {
            assert_eq!(row[key], outcome[key], "{key}");
        }
        assert_eq!(row["emitter"].is_null(), row["iteration"] == 1);
        if let Some(source) = rows.iter().find(|source| source["id"] == row["terrain_parent"]) {
            assert!(
                row["emitter"] == "transfer" && source["heights"] == row["heights"] && source["id"] != row["parent"]
            );
            transfer_count += 1;
        }
    }
    assert!(transfer_count > 0);
    env.open_database()
        .execute("UPDATE outcomes SET turns = turns + 1 WHERE pair = (SELECT max(pair) FROM outcomes)", [])
        .unwrap();
    env.run("verify run").assert_error(2, "the outcome of pair");
}

#[test]
fn study_keeps_its_terrains_and_compares_only_creatures() {
    let env = TestEnvironment::new();
    write_terrains(&env);
    env.write("study.toml", "terrains = 'terrains.jsonl'\n[variants.sine]\ncontroller = 'sine'\n[variants.feedback]");
    env.run(&format!("study --out study --config study.toml --runs 1 --iterations 2 {SHORT}")).assert_ok();
    env.run(&format!("run --out single --terrains terrains.jsonl --seed 2 --iterations 2 {SHORT}")).assert_ok();
    std::fs::remove_file(env.path("terrains.jsonl")).unwrap();
    let summary = env.run("study --out study --runs 2").assert_ok();
    assert!(summary.contains("Best objective") && !summary.contains("errains"), "{summary}");
    assert_eq!(env.get_digest("study/feedback-seed-2"), env.get_digest("single"));
    env.write("other.csv", "height\n0\n1\n");
    env.run("study --out study --terrains other.csv")
        .assert_error(2, "its 3 fixed terrains are not those that are given now");
    if cfg!(feature = "viewer") {
        env.run("report study --to report.html").assert_ok();
        assert!(!env.read("report.html").contains("Reference map"));
    }
}
