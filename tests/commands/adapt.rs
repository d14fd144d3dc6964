//! `ambler run_adapt`.

use super::*;

fn run_adapt(env: &TestEnvironment, terrain: impl AsRef<[u8]>, flags: &str) -> CommandOutput {
    env.write("terrain", terrain);
    env.run(&format!("adapt run --terrain terrain {flags}"))
}

#[test]
fn result_is_best_trial_and_reevaluates_to_same_fitness() {
    let env = TestEnvironment::with_run(8);
    let output = run_adapt(&env, "0\n1.5\n0.5\n", "--trials 6");
    assert!(output.stderr.contains("The 3 heights are spread evenly over the course's 92.9 m"), "{}", output.stderr);
    let line = output.assert_ok();
    let (result, elites) = (&parse_jsonl(&line)[0], env.export_table("elites"));
    let trials = result["trials"].as_array().unwrap();
    assert!(trials.len() == 6 && trials.iter().all(|trial| elites.iter().any(|row| row["genome"] == trial["genome"])));
    assert_eq!(to_f64(&result["fitness"]), trials.iter().map(|trial| to_f64(&trial["fitness"])).fold(0.0, f64::max));
    assert_eq!(parse_jsonl(&env.eval(&line).assert_ok())[0]["fitness"], result["fitness"]);
    assert_eq!(run_adapt(&env, "0\n1.5\n0.5\n", "--trials 6 --threads 7 --simd scalar").assert_ok(), line);
    // A case is also a valid terrain file, and its heights are not resampled.
    assert_eq!(parse_jsonl(&run_adapt(&env, &line, "--trials 1000").assert_ok())[0]["heights"], result["heights"]);
}

#[test]
fn evolve_continues_from_trials_on_given_terrain_only() {
    let env = TestEnvironment::with_run(4);
    let result = &parse_jsonl(&run_adapt(&env, "[0, 3]", "--evolve 2 --out more").assert_ok())[0];
    let mut trial_fitnesses = result["trials"].as_array().unwrap().iter().map(|trial| to_f64(&trial["fitness"]));
    assert!(trial_fitnesses.all(|fitness| fitness < to_f64(&result["fitness"])));
    assert_eq!(env.get_status("more")["obj_max"], result["fitness"]);
    env.run("resume more --iterations 4").assert_ok();
    let insertions = parse_jsonl(&env.run("export more --what insertions").assert_ok());
    assert!(insertions.iter().all(|row| row["heights"] == result["heights"]));
}

#[test]
fn used_output_directory_is_rejected_before_trials() {
    let env = TestEnvironment::with_run(1);
    for (directory, message) in [("run", "a run is here already"), ("terrain", "cannot create the directory")] {
        let output = run_adapt(&env, "[0, 3]", &format!("--evolve 2 --out {directory}"));
        assert!(!output.stderr.contains("Trial"), "{}", output.stderr);
        output.assert_error(2, message);
    }
}

#[test]
fn columns_units_ranges_and_slopes_are_reported() {
    let env = TestEnvironment::with_run(1);
    for (file, flags, expected) in [
        (
            "x (cm),Height (ft)\n0,0\n3000,10\n",
            "",
            r#"Read 2 points: heights of 0 to 3.048 m, from column "Height (ft)" in ft, and x of 0 to 30 m, from column "x (cm)" in cm."#,
        ),
        (
            "a,b,c\n1,5,0\n2,6,7\n",
            "--x-column 3 --height-column B",
            r#"5 to 6 m, from column "b" in m, and x of 0 to 7 m"#,
        ),
        // The slope of 0.24 becomes 24 m in 92.87 m.
        ("distance,elevation\n0,0\n1000,240\n", "", "Slopes are 1.08 times as steep"),
        ("distance,elevation\n0,0\n50,48\n", "--true-scale", "Slopes are 0.50 times as steep"),
    ] {
        let output = run_adapt(&env, file, &format!("--trials 1 {flags}"));
        assert!(output.code == Some(0) && output.stderr.contains(expected), "{}", output.stderr);
    }
}
