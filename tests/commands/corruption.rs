//! Corrupt and incompatible run databases.

use super::*;

const READING_COMMANDS: [&str; 4] =
    ["verify run", "export run --what history", "resume run --iterations 9", "audit run"];
const MAP_READING_COMMANDS: [&str; 3] = ["status run", "export run", "replay run --seconds 1"];

#[track_caller]
fn assert_rejected(env: &TestEnvironment, message: &str) {
    let before = std::fs::read(env.path("run/run.sqlite")).unwrap();
    for command in READING_COMMANDS {
        assert_eq!(env.run(command).assert_error(2, message), "");
    }
    assert!(std::fs::read(env.path("run/run.sqlite")).unwrap() == before, "the database was changed");
}

#[test]
fn modified_rows_are_detected() {
    let env = TestEnvironment::with_run(4);
    let original = std::fs::read(env.path("run/run.sqlite")).unwrap();
    let expected_outputs = MAP_READING_COMMANDS.map(|command| env.run(command).assert_ok());
    for statement in [
        "UPDATE pairs SET fitness = fitness + 1 WHERE id = (SELECT max(pair) FROM reference)",
        "UPDATE pairs SET fitness = 1e300",
        "UPDATE pairs SET genome = 'ab'",
        "UPDATE pairs SET parent = 1 WHERE id = (SELECT max(pair) FROM insertions)",
        "UPDATE terrains SET heights = substr(heights, 1, 100)",
        "UPDATE terrains SET cppn = x'01ffffff'",
        "DELETE FROM terrains WHERE id = (SELECT max(id) FROM terrains)",
        "INSERT INTO pairs SELECT 999, parent, 5, genome, terrain, fitness, steps, modules, founder FROM pairs LIMIT 1",
        "UPDATE pairs SET founder = founder + 1",
        "UPDATE lineages SET score = score + 1",
        "UPDATE lineages SET parents = 'ab'",
        "DELETE FROM lineages WHERE position = 1",
        "INSERT INTO retrials SELECT min(id), 1, 1.0 FROM pairs",
        "INSERT INTO terrains SELECT 999, 0.0, 0.0, 0, 1, cppn, heights FROM terrains LIMIT 1",
        "DELETE FROM solved",
        "DELETE FROM history WHERE iterations = 4",
        "UPDATE history SET qd_score = 0 WHERE iterations = 2",
        "UPDATE elites SET bin_0 = bin_0 + 4000000000",
        "UPDATE elites SET bin_1 = -1 - bin_1",
        "UPDATE run SET config = replace(config, 'seed = ', 'seed = 1')",
        "DELETE FROM run",
        "DROP TABLE found",
    ] {
        env.write("run/run.sqlite", &original);
        env.open_database().execute_batch(&format!("PRAGMA foreign_keys = OFF; {statement}")).unwrap();
        assert_rejected(&env, "damaged");
        for (command, expected) in MAP_READING_COMMANDS.iter().zip(&expected_outputs) {
            let output = env.run(command);
            assert!(output.code == Some(2) || output.stdout == *expected, "{command} after {statement}");
        }
    }
}

#[test]
fn commands_that_need_only_the_map_read_and_check_only_that() {
    let env = TestEnvironment::with_run(4);
    let expected_outputs = MAP_READING_COMMANDS.map(|command| env.run(command).assert_ok());
    env.open_database().execute_batch("DROP TABLE insertions; DELETE FROM history WHERE iterations < 4").unwrap();
    assert_eq!(MAP_READING_COMMANDS.map(|command| env.run(command).assert_ok()), expected_outputs);

    let env = TestEnvironment::with_run(4);
    env.open_database()
        .execute("UPDATE pairs SET steps = steps + 1 WHERE id = (SELECT max(pair) FROM elites)", [])
        .unwrap();
    for command in MAP_READING_COMMANDS {
        env.run(command).assert_error(2, "damaged");
    }
}

#[test]
fn truncated_empty_or_non_database_file_is_rejected() {
    let env = TestEnvironment::with_run(4);
    let original = std::fs::read(env.path("run/run.sqlite")).unwrap();
    for (bytes, message) in [
        (&original[..original.len() / 2], "damaged"),
        (&original[100..], "damaged"),
        (&[], "not the database of an Ambler run"),
    ] {
        env.write("run/run.sqlite", bytes);
        assert_rejected(&env, message);
    }
    env.run("status nowhere").assert_error(2, "no run here");
    env.run("resume nowhere").assert_error(2, "no run here");
    env.run("status run/run.sqlite").assert_error(2, "expected a run's directory");
}

#[test]
fn bit_flip_is_rejected_or_harmless() {
    let env = TestEnvironment::with_run(4);
    let original = std::fs::read(env.path("run/run.sqlite")).unwrap();
    let read_contents = || ambler::store::run::read_run(&env.path("run")).map(|run| (run.digest, run.config));
    let (expected, mut rejected_count) = (read_contents().unwrap(), 0);
    for offset in (0..original.len()).step_by(61) {
        let mut bytes = original.clone();
        bytes[offset] ^= 1 << (offset % 8);
        env.write("run/run.sqlite", bytes);
        match read_contents() {
            Ok(actual) => assert_eq!(actual, expected, "offset {offset}"),
            Err(_) => rejected_count += 1,
        }
    }
    assert!(rejected_count > 200, "only {rejected_count} bit flips were rejected");
}

#[test]
fn newer_format_version_is_rejected() {
    for statement in ["PRAGMA user_version = 99", "UPDATE run SET format_version = 99"] {
        let env = TestEnvironment::with_run(1);
        env.open_database().execute_batch(statement).unwrap();
        assert_rejected(&env, "written by a newer Ambler");
    }
}

#[test]
fn run_with_other_physics_version_opens_but_does_not_resume() {
    let env = TestEnvironment::with_run(2);
    let (digest, elites) = (env.get_digest("run"), env.export_table("elites"));
    env.set_physics_version(900);
    assert_eq!((env.get_digest("run"), env.export_table("elites")), (digest, elites));
    env.run("resume run --iterations 3").assert_error(2, "made with physics version 900");
    env.run("verify run").assert_error(2, "made with physics version 900");
}
