//! Several processes on one run or study, and directories that move or cannot be written.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

use super::*;

const TINY_STUDY: &str = "study --out run --config study.toml --threads 1";

fn write_study(env: &TestEnvironment, iterations: u64) {
    let settings =
        format!("runs = 10\niterations = {iterations}\nbatch_size = 8\nworld.episode_steps = 10\n[variants.a]");
    env.write("study.toml", settings);
}

/// The preloaded library makes `flock` a no-op, as it is between machines on some cluster file systems.
#[test]
fn eight_concurrent_study_processes_match_single_process() {
    let baseline = TestEnvironment::new();
    write_study(&baseline, 5);
    baseline.run(TINY_STUDY).assert_ok();
    let library = baseline.build_preload_library();
    for repetition in 0..4 {
        let env = TestEnvironment::new();
        write_study(&env, 5);
        let spawn = |index| {
            let shard = if repetition % 2 == 0 { String::new() } else { format!("--shard {}/2", index % 2) };
            env.build_command(&format!("{TINY_STUDY} {shard}")).env("LD_PRELOAD", &library).spawn().unwrap()
        };
        for child in std::array::from_fn::<_, 8, _>(spawn) {
            assert!(!CommandOutput::from(child.wait_with_output().unwrap()).assert_ok().contains("failed"));
        }
        assert_eq!(env.export_table("runs"), baseline.export_table("runs"));
    }
}

#[test]
fn second_writer_is_rejected_without_flock() {
    let env = TestEnvironment::with_run(1);
    let (library, resume) = (env.build_preload_library(), "resume run --iterations 1000000 --threads 1");
    let _running = ChildGuard(Some(env.build_command(resume).env("LD_PRELOAD", &library).spawn().unwrap()));
    wait_until(|| env.get_status("run")["state"] == "running");
    let second = env.build_command("resume run --iterations 2").env("LD_PRELOAD", &library).output().unwrap();
    CommandOutput::from(second).assert_error(2, "another process is writing");
}

/// The test's connection uses SQLite's default POSIX locks, as Python's `sqlite3` does.
#[test]
fn reading_run_preserves_locks_of_other_connection_in_process() {
    let env = TestEnvironment::with_run(2);
    let reader = env.open_database();
    reader.execute_batch("BEGIN; SELECT count(*) FROM history").unwrap();
    let count_descriptors = || {
        let links = fs::read_dir("/proc/self/fd").unwrap().filter_map(|entry| entry.ok()?.path().read_link().ok());
        links.filter(|target| target.starts_with(&env.0)).count()
    };
    (0..20).for_each(|_| drop(ambler::store::run::read_run(&env.path("run")).unwrap()));
    assert_eq!(count_descriptors(), 3);

    let mut process = env.spawn("resume run --iterations 3");
    let mut stderr = process.stderr_lines();
    assert!(stderr.any(|line| line.contains("waiting to save")));
    drop(reader);
    assert!(process.0.take().unwrap().wait().unwrap().success());
    assert_eq!(ambler::store::run::read_run(&env.path("run")).unwrap().history.len(), 3);
    assert_eq!(count_descriptors(), 0);
}

#[test]
fn moving_directory_stops_run_or_study_with_error() {
    for (command, database) in
        [(TINY_STUDY, "run/a-seed-1/run.sqlite"), ("run --out run --batch-size 8", "run/run.sqlite")]
    {
        let env = TestEnvironment::new();
        write_study(&env, 1);
        let process = env.spawn(&format!("{command} --iterations 1000000"));
        wait_until(|| env.path(database).exists());
        fs::rename(env.path("run"), env.path("moved")).unwrap();
        let output = process.wait();
        assert!(!env.path("run").exists(), "{}", output.stderr);
        output.assert_error(1, "has been moved or deleted");
        assert_eq!(env.get_status("moved")["state"], "stopped");
    }
}

/// A file size limit simulates a full disk.
#[test]
fn study_on_full_disk_suggests_only_resuming() {
    let (env, expected) = (TestEnvironment::new(), TestEnvironment::new());
    [&env, &expected].iter().for_each(|env| write_study(env, 5));
    let output = env.run_script(&format!("trap '' XFSZ; ulimit -f 240; ambler {TINY_STUDY}"));
    assert!(
        !output.stderr.contains("delete") && !output.stdout.contains("failed"),
        "{}{}",
        output.stderr,
        output.stdout
    );
    output.assert_error(1, "continue with: ambler study --out run");
    env.run("resume run").assert_ok();
    expected.run(TINY_STUDY).assert_ok();
    assert_eq!(env.export_table("runs"), expected.export_table("runs"));
}

#[test]
fn interrupted_save_is_rolled_back_or_reported() {
    let env = TestEnvironment::with_run(2);
    let (expected, writer) = (env.get_digest("run"), env.open_database());
    // With a one-page cache, SQLite writes to the database file before the commit.
    writer.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE terrains SET heights = zeroblob(9000)").unwrap();
    // In `a` only the directory is read-only. In `b` the files are too.
    env.run_script(
        "cp \"$0\" ambler; chmod 755 .; cp -r run a; cp -r run b; chmod 666 a/*; chmod 444 b/*; chmod 555 a b",
    )
    .assert_ok();
    let get_status_without_root = |directory: &str| {
        let mut command = Command::new(env.path("ambler"));
        // Root may write anywhere.
        if env.path("ambler").metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        CommandOutput::from(command.args(["status", directory]).current_dir(&env.0).output().unwrap())
    };
    assert!(get_status_without_root("a").assert_ok().contains(&expected));
    get_status_without_root("b")
        .assert_error(1, "an interrupted save must first be rolled back, which needs write access");
    env.run_script("chmod -R u+w a b").assert_ok();
    assert_eq!([env.get_digest("a"), env.get_digest("b")], [&*expected; 2]);
}

#[test]
fn database_in_wal_mode_opens() {
    let env = TestEnvironment::with_run(2);
    env.open_database().pragma_update(None, "journal_mode", "WAL").unwrap();
    env.run("resume run --iterations 3").assert_ok();
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(3).get_digest("run"));
}

#[test]
fn uri_like_directory_name_is_treated_as_path() {
    let (env, name) = (TestEnvironment::new(), "file:x?mode=memory");
    env.run(&format!("run --out {name} --iterations 2 {SMALL}")).assert_ok();
    assert!(env.path(name).join("run.sqlite").exists());
    assert_eq!(env.get_digest(name), TestEnvironment::with_run(2).get_digest("run"));
}
