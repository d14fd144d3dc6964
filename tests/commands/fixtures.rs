//! Backward compatibility: every build must open the runs that earlier builds stored. Never regenerate the fixtures.

use super::*;

fn load_fixture(fixture: &str) -> TestEnvironment {
    let (env, source) =
        (TestEnvironment::new(), PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(fixture));
    std::fs::create_dir(env.path("run")).unwrap();
    for file in source.read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), env.path("run").join(file.file_name())).unwrap();
    }
    env
}

/// `resumed_digest` is the digest after 30 iterations, as computed by the build that stored the fixture.
#[test]
fn stored_runs_open_and_resume_to_expected_digest() {
    for (fixture, stored_digest, resumed_digest) in [
        ("paper", "c554d2b4d8b9ea372e7fcaa80cd8501e", "1579789d1b9d0afa8c26ba986501bb57"),
        ("default", "118aae19ab4d4f6951bb74dd978f03aa", "d77ed159966eaaf7bfb0f6150e74d94d"),
        ("lineages", "a01ed857673d5c48a8b87a04cd57224c", "cb4ee4aacdbd416ac0b93a36f243da56"),
    ] {
        let env = load_fixture(fixture);
        assert_eq!(env.get_digest("run"), stored_digest);
        env.run("verify run").assert_ok();
        env.run("resume run --iterations 7").assert_ok();
        env.run("resume run --iterations 30").assert_ok();
        assert_eq!(env.get_digest("run"), resumed_digest);
        assert_eq!(env.get_status("run")["format_version"], ambler::store::FORMAT_VERSION);
    }
}

#[test]
fn migrated_run_is_checked_by_its_map_alone() {
    let env = load_fixture("default");
    env.run("resume run --iterations 7").assert_ok();
    let expected = env.get_status("run");
    env.open_database().execute_batch("DROP TABLE insertions").unwrap();
    assert_eq!(env.get_status("run"), expected);
}

#[test]
fn format_1_run_keeps_its_measures_and_is_unmodified_by_reading() {
    let env = load_fixture("default");
    let stored_bytes = std::fs::read(env.path("run/run.sqlite")).unwrap();
    let insertions = env.export_table("insertions");
    for row in &insertions {
        let max_height = row["heights"].as_array().unwrap().iter().map(to_f64).fold(0.0, f64::max);
        assert!((24.0 * to_f64(&row["measures"][0]) - max_height).abs() < 1e-6);
    }
    assert!(insertions.iter().any(|row| to_f64(&row["measures"][0]) > 0.0 && to_f64(&row["fitness"]) < 20.0));
    let status = env.get_status("run");
    assert!(status["format_version"] == 1 && to_f64(&status["surviving_founders"]) >= 1.0);
    assert!(std::fs::read(env.path("run/run.sqlite")).unwrap() == stored_bytes);
}

#[test]
fn stored_breeding_run_opens() {
    let env = load_fixture("breeding");
    assert_eq!(env.get_digest("run"), "e655443d8613f0b8710032d0a67e7126");
    assert_eq!(env.export_table("population").len(), 12);
    env.run("verify run").assert_ok();

    // Resuming migrates it, and `verify` then replays the old generations and the new ones alike.
    let total = to_f64(&env.get_status("run")["generations"]) + 3.0;
    let mut command = env.build_command(&format!("resume run --generations {total}"));
    CommandOutput::from(command.args(["--judge", "while read page; do echo [0]; done"]).output().unwrap()).assert_ok();
    assert_eq!(to_f64(&env.get_status("run")["generations"]), total);
    env.run("verify run").assert_ok();
}
