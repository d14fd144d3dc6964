//! How commands treat their output paths.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn get_mode(env: &TestEnvironment, name: &str) -> u32 {
    env.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn files_owned_by_run_or_study_are_never_replaced() {
    let env = TestEnvironment::with_run(1);
    env.run("study --out study --runs 1 --iterations 1 --batch-size 2 --set autoencoder.epochs=1").assert_ok();
    symlink("study/ambler-study.toml", env.path("link.csv")).unwrap();
    symlink("run/run.sqlite-journal", env.path("dangling.csv")).unwrap();
    let (plan, status) = (env.read("study/ambler-study.toml"), env.get_status("run"));
    for path in [
        "study/ambler-study.toml",
        "study/../study/study.lock",
        "study/static-seed-1/run.sqlite",
        "run/run.lock",
        "run/run.sqlite-journal",
        "run/breeding.sqlite",
        "run/AMBLER-STUDY.toml",
        "link.csv",
        "dangling.csv",
    ] {
        env.run(&format!("export study --format csv --to {path}")).assert_error(2, "a run or a study owns");
    }
    env.run("export study --to study/static-seed-2").assert_error(2, "the study needs this name");
    env.run("run --out run/run.sqlite-journal/a").assert_error(2, "a run or a study owns");
    fs::copy(env.path("run/run.sqlite"), env.path("backup.csv")).unwrap();
    env.run("export run --to backup.csv").assert_error(2, "this is a database");
    assert_eq!((env.read("study/ambler-study.toml"), env.get_status("run")), (plan, status));
    env.run("export study --to study/summary.csv").assert_ok();
}

#[test]
fn overwrite_preserves_mode_and_symlink_and_rejects_read_only_file() {
    let (env, export) = (TestEnvironment::with_run(1), "export run --what history");
    let expected = env.run(export).assert_ok();
    for (name, mode) in [("private.jsonl", 0o600), ("shared.jsonl", 0o666), ("frozen.jsonl", 0o444)] {
        env.write(name, "old");
        fs::set_permissions(env.path(name), Permissions::from_mode(mode)).unwrap();
        symlink(name, env.path(&format!("link-{name}"))).unwrap();
        let output = env.run(&format!("{export} --to link-{name}"));
        assert_eq!(output.stderr.contains("this file is read-only"), mode == 0o444, "{}", output.stderr);
        assert_eq!(env.read(name), if mode == 0o444 { "old" } else { &expected });
        assert!(get_mode(&env, name) == mode && env.path(&format!("link-{name}")).is_symlink());
    }
    let long_name = "n".repeat(255);
    env.run_script(&format!("umask 027; ambler {export} --to {long_name}")).assert_ok();
    assert_eq!((get_mode(&env, &long_name), env.read(&long_name)), (0o640, expected));
    env.run(&format!("{export} --to missing/a.csv")).assert_error(2, "expected a path in an existing directory");
}

#[test]
fn descriptors_and_pipes_are_written_in_place() {
    let (env, export) = (TestEnvironment::with_run(1), "ambler export run --what history");
    let table = env.run_script(export).assert_ok();
    for script in [
        format!("echo a > log; {export} --to /dev/stdout >> log; echo b >> log"),
        format!("echo a > log; {export} --to log >> log; echo b >> log"),
        format!("{{ echo a; {export} --to /dev/stdout; echo b; }} > log"),
        format!("{{ echo a >&2; {export} --to /dev/stderr; echo b >&2; }} 2> log"),
        format!("echo a > log; {export} --to /dev/fd/3 3>> log; echo b >> log"),
        format!("mkfifo pipe; {export} --to pipe & {{ echo a; cat pipe; echo b; }} > log; wait $! && test -p pipe"),
    ] {
        env.run_script(&script).assert_ok();
        assert_eq!(env.read("log"), format!("a\n{table}b\n"), "{script}");
    }
    env.run_script(&format!("{export} --to /dev/null && test -c /dev/null")).assert_ok();
}

#[test]
fn extension_of_unsupported_format_is_rejected() {
    let env = TestEnvironment::with_run(1);
    for (arguments, message) in [
        ("export run --to a.csv.gz", "no compressed tables"),
        ("export run --format csv --to a.csv.ZST", "no compressed tables"),
        ("export run --to a.npy", "expected a --format"),
        ("export run --to a.xlsx", "expected a --format"),
        #[cfg(feature = "viewer")]
        ("report run --to a.pdf", "a report is HTML"),
    ] {
        env.run(arguments).assert_error(2, message);
    }
    assert_eq!(fs::read_dir(&env.0).unwrap().count(), 1);
    env.run("export run --to gravity-3.7").assert_ok();
    assert_eq!(parse_jsonl(&env.read("gravity-3.7")), env.export_table("elites"));
}

#[cfg(feature = "viewer")]
#[test]
fn replay_never_overwrites_its_input() {
    let env = TestEnvironment::with_run(1);
    env.run_script("ambler export run --to c.jsonl && ln c.jsonl hard.jsonl && ln -s c.jsonl soft.jsonl").assert_ok();
    let cases = env.read("c.jsonl");
    for arguments in ["- --to c.jsonl < c.jsonl", "/dev/stdin --to c.jsonl < c.jsonl", "hard.jsonl --to soft.jsonl"] {
        env.run_script(&format!("ambler replay {arguments}")).assert_error(2, "is an input of the command");
        assert_eq!(env.read("c.jsonl"), cases);
    }
    assert_eq!(env.run("replay c.jsonl --to /dev/stdout").assert_ok(), env.run("replay c.jsonl").assert_ok());
}

#[cfg(feature = "viewer")]
#[test]
fn signal_keeps_old_file_and_removes_temporary_file() {
    let env = TestEnvironment::new();
    env.write("c.jsonl", serde_json::json!({"genome": FINISHER_GENOME, "heights": vec![0; 200]}).to_string());
    env.write("walk.gif", "old");
    let count_files = || fs::read_dir(&env.0).unwrap().count();
    for signal in ["INT", "TERM"] {
        let mut process = env.spawn("replay c.jsonl --to walk.gif --speed 0.25");
        wait_until(|| count_files() == 3);
        process.send_signal(signal);
        assert_eq!(process.0.take().unwrap().wait().unwrap().code(), None);
        assert_eq!((count_files(), &*env.read("walk.gif")), (2, "old"));
    }
}
