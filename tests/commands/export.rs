//! `ambler export`.

use super::*;

#[test]
fn exported_solutions_reevaluate_to_same_fitness() {
    let env = TestEnvironment::with_run(10);
    for table in ["elites", "reference", "found", "solved"] {
        env.run(&format!("export run --what {table} --to pairs.jsonl")).assert_ok();
        let (solutions, results) = (env.export_table(table), parse_jsonl(&env.run("eval pairs.jsonl").assert_ok()));
        assert_eq!(solutions[0]["world"], serde_json::json!({"episode_steps": 300}));
        assert!(
            solutions.iter().map(|row| &row["fitness"]).eq(results.iter().map(|result| &result["fitness"])),
            "{table}"
        );
    }
    let default_env = TestEnvironment::new();
    default_env.run("run --out run --iterations 1 --batch-size 5").assert_ok();
    assert!(default_env.export_table("elites")[0].get("world").is_none());
}

#[test]
fn status_agrees_with_tables() {
    let env = TestEnvironment::with_run(10);
    let status = env.get_status("run");
    let export_fitness = |table| env.export_table(table).iter().map(|row| to_f64(&row["fitness"])).collect::<Vec<_>>();
    let (elites, reference) = (export_fitness("elites"), export_fitness("reference"));
    let (count, sum) = (elites.len() as f64, elites.iter().sum::<f64>());
    for (key, expected) in [
        ("iterations", 10.0),
        ("evaluations", 400.0),
        ("num_elites", count),
        ("coverage", count / 625.0),
        ("qd_score", sum),
        ("obj_max", elites.iter().copied().fold(0.0, f64::max)),
        ("obj_mean", sum / count),
        ("reference_coverage", reference.len() as f64 / 10_000.0),
        ("reference_qd_score", reference.iter().sum()),
        ("found", export_fitness("found").len() as f64),
        ("solved", export_fitness("solved").len() as f64),
    ] {
        assert_eq!((to_f64(&status[key]), to_f64(&env.export_table("history")[9][key])), (expected, expected), "{key}");
    }
}

#[test]
fn csv_has_pyribs_columns_and_matches_jsonl() {
    let env = TestEnvironment::with_run(10);
    env.run("export run --to elites.CSV").assert_ok();
    let mut reader = csv::Reader::from_path(env.path("elites.CSV")).unwrap();
    let records: Vec<std::collections::HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(records.len(), env.export_table("elites").len());
    for (record, row) in records.iter().zip(env.export_table("elites")) {
        let parse_column = |column: &str| record[column].parse::<f64>().unwrap();
        assert_eq!(parse_column("index"), 25.0 * to_f64(&row["cell"][0]) + to_f64(&row["cell"][1]));
        let expected = [&row["fitness"], &row["measures"][0], &row["measures"][1], &row["heights"][199]].map(to_f64);
        assert_eq!(["objective", "measures_0", "measures_1", "heights_199"].map(parse_column), expected);
        assert_eq!(row["genome"], record["genome"]);
    }
    let history = env.run("export run --what history --format csv").assert_ok();
    assert!(
        history.starts_with("iterations,evaluations,num_elites,")
            && history.lines().last().unwrap().starts_with("10,400,")
    );

    let unsolved_env = TestEnvironment::new();
    unsolved_env.run("run --out run --iterations 1 --batch-size 5").assert_ok();
    assert_eq!(unsolved_env.run("export run --what solved --format csv").assert_ok().lines().count(), 1);
}
