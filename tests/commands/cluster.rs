//! Runs and studies under Open MPI's `mpirun`, on this machine alone.

use super::*;

const STUDY: &str = "--runs 3 --set autoencoder.epochs=20 --set autoencoder.initial_terrains=10";

impl TestEnvironment {
    /// Builds a job with one single-threaded rank for each argument string in `ranks`.
    fn build_mpirun(&self, ranks: &[&str]) -> Command {
        let mut command = Command::new("mpirun");
        command.args("--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader".split(' '));
        for (rank, arguments) in ranks.iter().enumerate() {
            command.args((rank > 0).then_some(":")).args(["-n", "1", env!("CARGO_BIN_EXE_ambler")]);
            command.args(arguments.split_whitespace()).args(["--threads", "1"]);
        }
        command.current_dir(&self.0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run_on_ranks(&self, rank_count: usize, arguments: &str) -> CommandOutput {
        self.build_mpirun(&vec![arguments; rank_count]).output().unwrap().into()
    }

    /// Starts three ranks, waits until the run in `directory` has saved an iteration, and sends `signal` to `ranks`.
    fn run_and_signal(
        &self,
        arguments: &str,
        directory: &str,
        signal: &str,
        ranks: std::ops::Range<usize>,
    ) -> CommandOutput {
        let job = ChildGuard(Some(self.build_mpirun(&[arguments; 3]).spawn().unwrap()));
        wait_until(|| {
            self.path(directory).join("run.sqlite").exists() && to_f64(&self.get_status(directory)["iterations"]) > 0.0
        });
        let launcher_pid = job.0.as_ref().unwrap().id().to_string();
        let child_pids =
            CommandOutput::from(Command::new("pgrep").args(["-P", &launcher_pid]).output().unwrap()).assert_ok();
        let target_pids = &child_pids.lines().collect::<Vec<_>>()[ranks];
        assert!(Command::new("kill").args(["-s", signal]).args(target_pids).status().unwrap().success());
        job.wait()
    }

    fn get_digests(&self) -> Vec<String> {
        self.export_table("runs").iter().map(|run| run["digest"].as_str().unwrap().to_owned()).collect()
    }
}

#[test]
fn run_digest_matches_single_process() {
    let baseline = TestEnvironment::with_dynamic_run(7).get_digest("run");
    for ranks in [1, 2, 3] {
        let env = TestEnvironment::new();
        let output =
            env.run_on_ranks(ranks, &format!("run --out run --iterations 7 {SMALL} --map dynamic {QUICK_TRAINING}"));
        assert_eq!(output.stderr.contains(&format!("and {} more rank", ranks - 1)), ranks > 1, "{}", output.stderr);
        assert_eq!(output.assert_ok().matches(&baseline).count(), 1);
    }
}

#[test]
fn ranks_may_outnumber_episodes_and_differ_in_simd_level() {
    let (env, run) = (TestEnvironment::new(), "run --iterations 9 --batch-size 2 --set world.episode_steps=200");
    let ranks = ["auto", "scalar", "auto"].map(|simd| format!("{run} --simd {simd}"));
    CommandOutput::from(env.build_mpirun(&ranks.each_ref().map(String::as_str)).output().unwrap()).assert_ok();
    env.run(run).assert_ok();
    assert_eq!(env.get_digest("runs/1"), env.get_digest("runs/2"));
    assert!(!env.path("runs/3").exists());
}

#[test]
fn study_digests_match_single_process() {
    let (baseline, study) = (TestEnvironment::new(), format!("study --out run {SMALL} {STUDY} --iterations 4"));
    let tables = baseline.run(&study).assert_ok();
    for ranks in [2, 3] {
        let env = TestEnvironment::new();
        assert_eq!(env.run_on_ranks(ranks, &study).assert_ok().replace('\r', ""), tables);
        assert_eq!(env.get_digests(), baseline.get_digests());
        assert!(env.run_on_ranks(ranks, &study).stderr.contains("0 runs to do here"));
    }
}

/// Slurm signals every rank at a time limit.
#[test]
fn run_resumes_with_other_rank_count_after_sigterm_or_killed_rank() {
    for (signal, signaled_ranks, resume_rank_count) in [("TERM", 0..3, 2), ("KILL", 2..3, 1), ("KILL", 0..1, 3)] {
        let env = TestEnvironment::new();
        let output =
            env.run_and_signal(&format!("run --out run {SMALL} --iterations 1000000"), "run", signal, signaled_ranks);
        assert_ne!(output.code, Some(0));
        assert!(signal == "KILL" || output.stderr.contains("Continue with: ambler resume run"), "{}", output.stderr);
        let iterations = to_f64(&env.get_status("run")["iterations"]) as u32 + 3;
        env.run_on_ranks(resume_rank_count, &format!("resume run --iterations {iterations}")).assert_ok();
        assert_eq!(env.get_digest("run"), TestEnvironment::with_run(iterations).get_digest("run"));
    }
}

#[test]
fn study_resumes_with_other_rank_count_after_one_rank_is_signaled() {
    let study = format!("study --out run {SMALL} --runs 4 --config one.toml");
    for signal in ["TERM", "KILL"] {
        let (env, baseline) = (TestEnvironment::new(), TestEnvironment::new());
        [&env, &baseline].iter().for_each(|env| env.write("one.toml", "[variants.only]"));
        // No run ever ends, so a third one starts only if every rank has taken one.
        let output = env.run_and_signal(&format!("{study} --iterations 1000000"), "run/only-seed-3", signal, 1..2);
        assert!(signal == "KILL" || output.stderr.contains("stopped, and saved, with 0 of 4"), "{}", output.stderr);
        assert!(!env.path("run/only-seed-4").exists());
        let completed =
            (1..=3).map(|seed| to_f64(&env.get_status(&format!("run/only-seed-{seed}"))["iterations"]) as u32);
        let iterations = completed.max().unwrap() + 1;
        env.run_on_ranks(2, &format!("resume run --iterations {iterations}")).assert_ok();
        baseline.run(&format!("{study} --iterations {iterations}")).assert_ok();
        assert_eq!(env.get_digests(), baseline.get_digests());
    }
}

/// Open MPI 5 does not support PMI-2, so each process that `srun --mpi=pmi2` starts becomes a separate job.
#[test]
fn rank_not_connected_by_mpi_is_rejected() {
    let env = TestEnvironment::new();
    let variables = [("PMI_RANK", "1"), ("PMI_SIZE", "2"), ("OMPI_MCA_ess_singleton_isolated", "1")];
    let output = env.build_command("run --iterations 1").envs(variables).output().unwrap();
    CommandOutput::from(output).assert_error(2, "the launcher started 2 processes, but MPI has connected only 1");
    assert!(!env.path("runs").exists());
}

#[test]
fn invalid_input_on_any_rank_aborts_job_with_one_error() {
    let (env, unsupported_simd) = (TestEnvironment::new(), if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" });
    for (ranks, message) in [
        (["run --set seed=-1"; 2], "seed: expected a whole number"),
        (["run --seed 1", "run --seed 2"], "rank 1: it was given another directory or other settings"),
        (["run", &format!("run --simd {unsupported_simd}")], "rank 1: this processor has no"),
    ] {
        let output = CommandOutput::from(env.build_mpirun(&ranks).output().unwrap());
        assert_eq!(output.stderr.matches("error: ").count(), 1, "{}", output.stderr);
        output.assert_error(2, message);
    }
    assert!(!env.path("runs").exists());
}
