//! Which metrics and variants a study tests statistically.

use std::collections::BTreeSet;

use super::*;

const TINY: &str = "runs = 2\niterations = 2\nbatch_size = 8\nworld.episode_steps = 50\nautoencoder.epochs = 1\n";

fn run_study(env: &TestEnvironment, variants: &str, flags: &str) -> CommandOutput {
    env.write("study.toml", format!("{TINY}{variants}"));
    env.run(&format!("study --out run --config study.toml {flags}"))
}

fn list_metrics(env: &TestEnvironment, table: &str) -> BTreeSet<String> {
    env.export_table(table).iter().map(|row| row["measure"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn metric_is_tested_only_between_variants_with_same_definition() {
    let reference = "reference_coverage reference_fitness_per_cell reference_mean_fitness";
    for (setting, expected) in [
        ("world.gravity = 3", String::new()),
        ("map = 'dynamic'", "qd_score".into()),
        ("dimensions.second = 'modules'", "qd_score".into()),
        ("archive.bins = 10\nworld.gravity = 3", "qd_score".into()),
        ("records.solved_fitness = 5", "solved solved_difficult".into()),
        ("records.reference_bins = 7", reference.into()),
        ("preset = 'paper'", format!("found qd_score {reference} solved solved_difficult")),
    ] {
        let env = TestEnvironment::new();
        let text = run_study(&env, &format!("[variants.a]\n[variants.b]\n{setting}"), "").assert_ok();
        let untested: Vec<_> =
            list_metrics(&env, "summary").difference(&list_metrics(&env, "tests")).cloned().collect();
        assert_eq!(untested.join(" "), expected, "{setting}");
        assert_eq!(text.contains("Not comparable, and so not tested"), !expected.is_empty(), "{text}");
    }
}

#[test]
fn metric_is_not_tested_if_its_definition_is_sampled() {
    let env = TestEnvironment::new();
    run_study(&env, "archive.bins = [5, 50]\n[variants.a]\n[variants.b]\nworld.gravity = 3", "").assert_ok();
    let metrics = list_metrics(&env, "tests");
    assert!(metrics.contains("solved") && !metrics.contains("qd_score"));
}

#[test]
fn identical_variants_are_not_compared() {
    let env = TestEnvironment::new();
    for (variants, flags, message) in [
        ("", "--map modules,difficulty", "map: this is what the study varies"),
        ("", "--set dimensions.first=modules --set dimensions.second=turns", "map: this is what the study varies"),
        ("[variants.a]\nmap = ['static', 'aurora']", "--map modules,turns", "map: this is what the study varies"),
        (
            "dimensions = { first = 'modules', second = 'turns' }",
            "",
            "\"static\" and \"dynamic\" have the same settings",
        ),
        (
            "[variants.a]\nworld.gravity = [1, 2]\n[variants.b]\nworld.gravity = [2, 1]",
            "",
            "would compare one with itself",
        ),
        ("[variants.a]\n[variants.b]\nworld.gravity = 10.0", "", "would compare one with itself"),
        ("[variants.a]\n[variants.b]\ndimensions.first = 'height'", "", "would compare one with itself"),
    ] {
        run_study(&env, variants, flags).assert_error(2, message);
        assert!(!env.path("run").exists());
    }
    let text = run_study(&env, "[variants.a]\n[variants.b]\npoet.niches = 3", "").assert_ok();
    assert!(text.contains("Variants that give identical runs") && env.export_table("tests").is_empty(), "{text}");
}

#[test]
fn stored_study_with_identical_variants_resumes() {
    let env = TestEnvironment::new();
    std::fs::create_dir(env.path("run")).unwrap();
    env.write("run/ambler-study.toml", format!("{TINY}[variants.a]\n[variants.b]"));
    assert!(env.run("resume run").assert_ok().contains("4 of 4 runs are finished"));
    assert!(env.export_table("tests").is_empty());
}

#[test]
fn flags_cannot_override_varied_iterations() {
    let env = TestEnvironment::new();
    run_study(&env, "[variants.short]\niterations = 1\n[variants.long]\niterations = 3", "").assert_ok();
    let plan = env.read("run/ambler-study.toml");
    for command in ["resume run --iterations 20", "study --out run --set iterations=20"] {
        env.run(command).assert_error(2, "iterations: this is what the study varies");
    }
    assert_eq!(env.read("run/ambler-study.toml"), plan);
}

#[test]
fn samples_are_not_ranked_by_metric_whose_definition_they_vary() {
    for (distribution, expected) in
        [("world.gravity = [3, 9]", "Seed  QD score"), ("archive.bins = [3, 90]", "Seed  Mean fitness per")]
    {
        let text = run_study(&TestEnvironment::new(), &format!("[variants.a]\n{distribution}"), "").assert_ok();
        assert!(text.contains(expected), "{text}");
    }
}

/// Five runs that all beat five others have the exact p-value 2 / 252.
#[cfg(feature = "viewer")]
#[test]
fn box_plot_shows_same_p_value_as_table() {
    let env = TestEnvironment::new();
    let text =
        run_study(&env, "ground = 'whole'\n[variants.a]\n[variants.b]\nbatch_size = 200", "--runs 5").assert_ok();
    let row = text.lines().rfind(|line| line.starts_with("QD score  ")).unwrap();
    let [.., p, holm_p] = row.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{row}") };
    assert_eq!(p, "0.00794");
    assert!(env.run("report run --to -").assert_ok().contains(&format!("s p = {holm_p}\n")), "{row}");
}
