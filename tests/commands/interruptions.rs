//! Signals, kills, full disks and concurrent readers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::*;

const ENDLESS: &str = "--iterations 1000000 --threads 1";

fn count_saved_iterations(env: &TestEnvironment) -> f64 {
    to_f64(&env.get_status("run")["iterations"])
}

impl ChildGuard {
    /// Starts an `ENDLESS` run, and returns once it has saved an iteration.
    fn start_run(env: &TestEnvironment) -> Self {
        let process = Self(Some(env.build_command(&format!("run --out run {SMALL} {ENDLESS}")).spawn().unwrap()));
        wait_until(|| env.path("run/run.sqlite").exists() && count_saved_iterations(env) > 0.0);
        process
    }

    fn signal_and_wait(self, name: &str) -> CommandOutput {
        self.send_signal(name);
        self.wait()
    }
}

#[track_caller]
fn assert_resumes_to_same_digest(env: &TestEnvironment) {
    let iterations = count_saved_iterations(env) as u32 + 3;
    env.run(&format!("resume run --iterations {iterations}")).assert_ok();
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(iterations).get_digest("run"));
}

#[test]
fn sigint_and_sigterm_save_all_iterations() {
    for signal in ["INT", "TERM"] {
        let env = TestEnvironment::new();
        let output = ChildGuard::start_run(&env).signal_and_wait(signal);
        let completed = ambler::viewer::text::format_count(count_saved_iterations(&env) as u64);
        assert!(!output.stderr.contains("error"), "{}", output.stderr);
        output.assert_error(1, &format!("after iteration {completed} of 1,000,000. Continue with: ambler resume run"));
        assert_eq!(env.get_status("run")["state"], "stopped");
        assert_resumes_to_same_digest(&env);
    }
}

/// `mpirun` kills its ranks soon after SIGTERM.
#[test]
fn signal_saves_finished_iterations_before_current_one_ends() {
    let mut config = ambler::config::Config { batch_size: 4, iterations: 3, ..Default::default() };
    config.world.episode_steps = 1;
    let (env, stop_flag) = (TestEnvironment::new(), std::sync::Arc::new(AtomicBool::new(false)));
    let run = ambler::run::RunBuilder::new(config).create(&env.path("run")).unwrap();
    let mut on_event = |event: ambler::run::Event| match event {
        // Iterations are passed to the saving thread after 50 ms.
        ambler::run::Event::Iterated(stats) if stats.iterations == 1 => std::thread::sleep(Duration::from_millis(60)),
        _ => {
            stop_flag.store(true, Ordering::Relaxed);
            wait_until(|| count_saved_iterations(&env) == 2.0);
        }
    };
    let mut run = run.with_runtime(stop_flag.clone(), ambler::kernel::Simd::detect());
    run.run(&mut ambler::evaluate::CpuEvaluator::default(), &mut on_event).unwrap();
    assert_eq!(count_saved_iterations(&env), 2.0);
}

#[test]
fn run_killed_during_training_resumes_to_same_digest() {
    // With one single-step episode per iteration, training takes 99.9% of the time.
    let settings = "--map dynamic --batch-size 1 --set world.episode_steps=1 --set autoencoder.interval=1 \
        --set autoencoder.initial_terrains=2 --set autoencoder.epochs=300";
    let env = TestEnvironment::new();
    let process = env.spawn(&format!("run --out run {settings} {ENDLESS}"));
    wait_until(|| env.path("run/run.sqlite").exists() && count_saved_iterations(&env) > 0.0);
    process.signal_and_wait("KILL");
    let iterations = count_saved_iterations(&env) + 2.0;
    env.run(&format!("resume run --iterations {iterations}")).assert_ok();
    env.run(&format!("run --out whole {settings} --iterations {iterations}")).assert_ok();
    assert_eq!(env.get_digest("run"), env.get_digest("whole"));
}

#[test]
fn sigint_saves_study_and_prints_resume_command() {
    let env = TestEnvironment::new();
    let process = env.spawn(&format!("study --out run {SMALL} {ENDLESS} --shard 1/2"));
    wait_until(|| env.path("run/static-seed-1/run.sqlite").exists());
    process
        .signal_and_wait("INT")
        .assert_error(1, "0 of 29 runs finished. Continue with: ambler study --out run --shard 1/2");
    assert_eq!(env.get_status("run/static-seed-1")["state"], "stopped");
}

#[test]
fn active_run_allows_readers_but_no_second_writer() {
    let env = TestEnvironment::new();
    let process = ChildGuard::start_run(&env);
    assert_eq!(env.get_status("run")["state"], "running");
    assert!(!env.export_table("elites").is_empty());
    env.run("resume run").assert_error(2, "another process is writing");
    process.signal_and_wait("KILL");
    assert_resumes_to_same_digest(&env);
}

#[test]
fn reader_lock_only_delays_saving() {
    let env = TestEnvironment::new();
    let (process, reader) = (ChildGuard::start_run(&env), env.open_database());
    reader.execute_batch("BEGIN").unwrap();
    let initial_count: f64 = reader.query_one("SELECT count(*) FROM history", [], |row| row.get(0)).unwrap();
    // Longer than the busy timeout of one save attempt.
    std::thread::sleep(Duration::from_secs(4));
    assert_eq!(count_saved_iterations(&env), initial_count, "other readers must not be blocked");
    drop(reader);
    wait_until(|| count_saved_iterations(&env) > initial_count);
    process.signal_and_wait("INT").assert_error(1, "stopped. The run is saved");
    assert_resumes_to_same_digest(&env);
}

#[test]
fn kill_at_any_time_leaves_valid_run_or_none() {
    let expected = TestEnvironment::with_run(3).get_digest("run");
    for delay in 0..40 {
        let (env, command) = (TestEnvironment::new(), format!("run --out run --iterations 3 {SMALL}"));
        let process = env.spawn(&command);
        std::thread::sleep(Duration::from_micros(50 * delay * delay));
        drop(process);
        env.run(if env.path("run/run.sqlite").exists() { "resume run" } else { &command }).assert_ok();
        assert_eq!(env.get_digest("run"), expected);
    }
}

/// A file size limit simulates a full disk. Exceeding it kills the process with SIGXFSZ during a save or, if that
/// signal is ignored, makes the write fail.
#[test]
fn full_disk_or_kill_during_save_keeps_last_checkpoint() {
    for trap in ["trap '' XFSZ", ":"] {
        let env = TestEnvironment::with_run(2);
        let blocks = env.path("run/run.sqlite").metadata().unwrap().len() / 512 + 16;
        let output =
            env.run_script(&format!("{trap}; ulimit -c 0; ulimit -f {blocks}; exec \"$0\" resume run {ENDLESS}"));
        if trap == ":" {
            assert!(output.code.is_none() && env.path("run/run.sqlite-journal").exists());
        } else {
            output.assert_error(1, &format!("The run is whole up to iteration {}", count_saved_iterations(&env)));
        }
        assert_resumes_to_same_digest(&env);
    }
}

#[test]
fn run_can_be_extended_while_reader_holds_lock() {
    let env = TestEnvironment::with_run(2);
    let reader = env.open_database();
    reader.execute_batch("BEGIN").unwrap();
    assert_eq!(reader.query_one("SELECT count(*) FROM history", [], |row| row.get(0)), Ok(2));
    let mut process = env.spawn("resume run --iterations 4");
    let mut stderr = process.stderr_lines();
    assert!(stderr.any(|line| line.contains("waiting to save")));
    drop(reader);
    assert!(process.0.take().unwrap().wait().unwrap().success());
    assert_eq!(env.get_status("run"), TestEnvironment::with_run(4).get_status("run"));
}

#[test]
fn failed_export_keeps_old_file() {
    let env = TestEnvironment::with_run(2);
    env.write("old.jsonl", "keep");
    env.run_script("trap '' XFSZ; ulimit -f 1; ambler export run --to old.jsonl")
        .assert_error(1, "old.jsonl: cannot write");
    assert_eq!(env.read("old.jsonl"), "keep");
    assert_eq!(std::fs::read_dir(&env.0).unwrap().count(), 2);
}
