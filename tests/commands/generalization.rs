//! `ambler test`.

use serde_json::json;

use super::*;

fn run_test(env: &TestEnvironment, flags: &str) -> Value {
    serde_json::from_str(&env.run(&format!("test run --json {flags}")).assert_ok()).unwrap()
}

fn get_names(report: &Value) -> Vec<&str> {
    report["courses"].as_array().unwrap().iter().map(|course| course["name"].as_str().unwrap()).collect()
}

#[test]
fn best_and_median_match_eval_in_world_of_run() {
    let env = TestEnvironment::new();
    env.run(&format!("run --out run --iterations 12 {SMALL} --map modules,turns --set world.gravity=7")).assert_ok();
    let terrains = [0.0, 0.05].map(|rise| (0..200).map(|point| rise * f64::from(point)).collect::<Vec<_>>());
    env.write(
        "courses.jsonl",
        format!("{}\n\n{}\n", json!({"name": "level", "heights": terrains[0]}), json!({"heights": terrains[1]})),
    );
    let (report, elites) = (run_test(&env, "--terrains courses.jsonl"), env.export_table("elites"));
    assert_eq!(get_names(&report), ["level", "line 3"]);
    env.write(
        "list.json",
        format!("{:#}", json!([{"name": "level", "heights": terrains[0]}, {"name": "line 3", "heights": terrains[1]}])),
    );
    assert_eq!(run_test(&env, "--terrains list.json"), report);
    assert!(elites.len() > 5 && report["num_elites"] == elites.len());

    let mut sum_of_best = 0.0;
    for (course, heights) in report["courses"].as_array().unwrap().iter().zip(terrains) {
        let to_case = |elite: &Value| {
            format!("{}\n", json!({"genome": elite["genome"], "world": elite["world"], "heights": heights}))
        };
        let results = parse_jsonl(&env.eval(elites.iter().map(to_case).collect::<String>()).assert_ok());
        let mut fitness: Vec<_> = results.iter().map(|result| to_f64(&result["fitness"])).collect();
        let best_index = elites.iter().position(|elite| elite["cell"] == course["cell"]).unwrap();
        assert_eq!((fitness[best_index], &elites[best_index]["genome"]), (to_f64(&course["best"]), &course["genome"]));
        fitness.sort_by(f64::total_cmp);
        let count = fitness.len();
        assert_eq!(to_f64(&course["best"]), fitness[count - 1]);
        assert_eq!(to_f64(&course["median"]), fitness[(count - 1) / 2].midpoint(fitness[count / 2]));
        sum_of_best += fitness[count - 1];
    }
    assert_eq!(to_f64(&report["mean_best"]), sum_of_best / 2.0);
}

#[test]
fn built_in_courses_get_harder_by_level() {
    let env = TestEnvironment::new();
    env.write("cases.jsonl", json!({"genome": FINISHER_GENOME, "heights": vec![0.0; 200]}).to_string());
    env.run("run --out run --from cases.jsonl --iterations 1").assert_ok();
    let report = run_test(&env, "");
    let kinds = ["ramp", "hills", "stairs", "rubble", "hurdles", "gaps"];
    assert_eq!(
        get_names(&report),
        kinds.map(|kind| [1, 2, 3, 4, 5].map(|level| format!("{kind}-{level}"))).as_flattened()
    );
    for levels in report["courses"].as_array().unwrap().chunks(5) {
        let [easiest, hardest] = [0, 4].map(|level| to_f64(&levels[level]["best"]));
        assert!(easiest > hardest && hardest < 220.0, "{levels:?}");
        assert!(levels.iter().all(|course| course["finished"] == u64::from(course["best"] == 220.0)));
    }
    assert_eq!(report, run_test(&env, "--threads 3 --simd scalar"));
    let text = env.run("test run").assert_ok();
    assert!(
        text.starts_with("Course") && text.contains(&format!("Mean of the best {:.1}", to_f64(&report["mean_best"])))
    );
}

#[test]
fn terrain_file_is_resampled_as_in_adapt_and_invalid_line_is_reported() {
    let env = TestEnvironment::with_run(2);
    env.write("hill.csv", "height\n0\n1\n0\n");
    env.write("hill.json", r#"[{"height": 0}, {"height": 1}, {"height": 0}]"#);
    let reports = ["hill.csv", "hill.json"].map(|name| run_test(&env, &format!("--terrains {name}")));
    assert_eq!(reports.each_ref().map(get_names), [["hill.csv"], ["hill.json"]]);
    assert_eq!(reports[0]["mean_best"], reports[1]["mean_best"]);
    assert!(env.run("test run --terrains hill.csv").stderr.contains("The 3 heights are spread evenly"));

    for (contents, message) in [
        (
            "{\"heights\": [0, 1]}\n{\"heights\": [0, \"high\"]}\n".to_owned(),
            "bad.jsonl: line 2: item 2: expected a number",
        ),
        ("{\"heights\": [0, 1]}\n{\"heights\": [0,\n".to_owned(), "expected a JSON list or object for each terrain"),
        ("{\"heights\": [0, 1]}\n".repeat(10_001), "line 10001: expected at most 10000 terrains"),
        (String::new(), "expected at least 2 heights"),
    ] {
        env.write("bad.jsonl", contents);
        assert_eq!(env.run("test run --terrains bad.jsonl").assert_error(2, message), "");
    }
}
