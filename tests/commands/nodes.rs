//! Evaluation on boards (`--node`), with mock boards.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ambler::kernel::Real;
use ambler::kernel::autoencoder::NETWORK_BYTES;
use ambler::kernel::protocol::Response;

use super::mock_board::{Action, HEALTHY, MockBehavior};
use super::*;

/// Slow enough that other boards join before the work is done.
const SLOW: MockBehavior = MockBehavior { before_task: |_| Action::Delay(Duration::from_millis(20)), ..HEALTHY };

impl TestEnvironment {
    /// Runs 4 iterations of 40 episodes with `flags`, asserts that the digest equals that of a CPU-only run, and
    /// returns stderr.
    #[track_caller]
    fn run_and_check_digest(&self, flags: &str) -> String {
        let output = self.run(&format!("run --out run --iterations 4 {SMALL} --map dynamic {QUICK_TRAINING} {flags}"));
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        assert_eq!(self.get_digest("run"), TestEnvironment::with_dynamic_run(4).get_digest("run"), "{}", output.stderr);
        output.stderr
    }
}

fn corrupt_fitness_if(condition: bool, response: &mut Response) {
    if condition && let Response::Result(result) = response {
        result.outcome.fitness += Real::ONE * 50;
    }
}

#[test]
fn boards_alone_match_host_digest_and_receive_each_setting_once() {
    let env = TestEnvironment::new();
    let (full, small) =
        (env.connect_board("a", SLOW), env.connect_board("b", MockBehavior { has_autoencoder: false, ..SLOW }));
    // Retrials and lineages are disabled because each retrial and each lineage generation sends another world.
    let run = format!(
        "run --iterations 4 {SMALL} --map dynamic {QUICK_TRAINING} --set retrials.count=0 --set lineages.count=0"
    );
    let stderr = env.run(&format!("{run} --out run --threads 0 --node ./a --node ./b")).stderr;
    env.run(&format!("{run} --out alone")).assert_ok();
    assert_eq!(env.get_digest("run"), env.get_digest("alone"));
    let counts = ["./a", "./b", "this machine"].map(|evaluator| parse_accepted_count(&stderr, evaluator));
    assert!(counts[1] > 0 && counts[0] + counts[1] == 160 && counts[2] == 0, "{stderr}");
    // One world for the golden case and one for the run.
    assert_eq!([&full, &small].map(|board| board.0.world_count.load(Relaxed)), [2, 2]);
    let sent_bytes = [&full, &small].map(|board| board.0.weight_bytes.load(Relaxed) as usize);
    assert!([[NETWORK_BYTES, 0], [2 * NETWORK_BYTES, 0]].contains(&sent_bytes), "{sent_bytes:?}");
}

#[test]
fn all_evaluating_commands_accept_nodes() {
    let (env, flags) = (TestEnvironment::with_run(2), "--threads 0 --node ./a");
    let _board = env.connect_board("a", HEALTHY);
    env.run("export run --to cases.jsonl").assert_ok();
    for command in ["eval cases.jsonl", "verify run", "audit run --json", "resume run --iterations 3"] {
        let with_node = env.run(&format!("{command} {flags}"));
        assert!(
            parse_accepted_count(&with_node.stderr, "./a") > 0 && with_node.stdout == env.run(command).stdout,
            "{command}"
        );
    }
    let run_study =
        |arguments| env.run(&format!("study --runs 1 --iterations 2 {SMALL} {QUICK_TRAINING} --out {arguments}"));
    let with_node = run_study(format!("boards {flags}"));
    assert_eq!(
        (parse_accepted_count(&with_node.stderr, "./a"), with_node.assert_ok()),
        (160, run_study("alone".into()).assert_ok())
    );

    assert!(env.run("verify --node ./a").assert_ok().contains("48 golden traces"));
    assert!(env.run("node list --node ./a").assert_ok().contains("./a: mock"));
    env.run("eval cases.jsonl --threads 0").assert_error(2, "needs a --node");
    env.run("eval cases.jsonl --node ./a --node a").assert_error(2, "named twice");
}

#[test]
fn node_list_fails_if_named_port_has_no_node() {
    let env = TestEnvironment::new();
    let _board = env.connect_board("a", HEALTHY);
    let text = env.run("node list --node ./missing --node ./a").assert_error(1, "no usable node is at ./missing\n");
    assert!(text.contains("./a: mock"), "{text}");
}

#[cfg(target_os = "linux")]
#[test]
fn opening_port_sets_dtr_once_and_never_clears_it() {
    let env = TestEnvironment::new();
    let _board = env.connect_board("a", HEALTHY);
    let output = env.build_command("node list --node ./a").env("LD_PRELOAD", env.build_preload_library()).output();
    assert_eq!(CommandOutput::from(output.unwrap()).stderr, "DTR set\n");
}

#[test]
fn unresponsive_board_does_not_block_cpu_threads() {
    let env = TestEnvironment::new();
    let before_task = |task| if task > 1 { Action::Delay(Duration::from_secs(3600)) } else { Action::Evaluate };
    let _board = env.connect_board("a", MockBehavior { before_task, ..HEALTHY });
    let stderr = env.run_and_check_digest("--node ./a --node ./missing");
    // If the host had waited for the board, it would have reported a timeout.
    assert!(parse_accepted_count(&stderr, "this machine") == 160 && !stderr.contains("does not answer"), "{stderr}");
    assert!(stderr.contains("./missing cannot be opened"), "{stderr}");
}

#[test]
fn timely_result_is_accepted_and_late_result_is_verified() {
    let env = TestEnvironment::new();
    let before_task = |task| if task > 20 { Action::Delay(Duration::from_millis(700)) } else { Action::Evaluate };
    let _board = env.connect_board(
        "a",
        MockBehavior {
            before_task,
            modify_response: |task, response| corrupt_fitness_if(task > 20, response),
            ..HEALTHY
        },
    );
    let command = format!("run --out run --iterations 1000000 {SMALL} --threads 1 --simd scalar --node ./a");
    let mut process = env.spawn(&command);
    let mut stderr = process.stderr_lines();
    assert!(stderr.any(|line| line.contains("./a gave a wrong answer")));
    process.send_signal("INT");
    assert!(parse_accepted_count(&stderr.collect::<Vec<_>>().join("\n"), "./a") > 0);
    assert_eq!(
        env.get_digest("run"),
        TestEnvironment::with_run(to_f64(&env.get_status("run")["iterations"]) as u32).get_digest("run")
    );
}

#[test]
fn board_with_three_second_boot_delay_connects() {
    let env = TestEnvironment::new();
    let _board = env.connect_board("a", MockBehavior { boot_delay: Duration::from_secs(3), ..HEALTHY });
    assert!(!env.run_and_check_digest("--threads 0 --node ./a").contains("does not answer"));
}

#[test]
fn reset_board_receives_weights_again() {
    let env = TestEnvironment::new();
    let board = env.connect_board(
        "a",
        MockBehavior { before_task: |task| if task == 20 { Action::Reset } else { Action::Evaluate }, ..HEALTHY },
    );
    let stderr = env.run_and_check_digest("--threads 0 --node ./a");
    assert!(stderr.contains("./a was reset") && parse_accepted_count(&stderr, "./a") == 160, "{stderr}");
    assert_eq!(board.0.weight_bytes.load(Relaxed) as usize, 3 * NETWORK_BYTES);
}

#[test]
fn corrupt_frames_lose_no_result() {
    let env = TestEnvironment::new();
    let modify_frame = |task: u32, frame: &mut Vec<u8>| match task {
        10 => frame[3] ^= 0x10,
        20 => _ = frame.remove(4),
        30 => frame.insert(5, 0),
        _ => drop(frame.splice(..0, [&[0, 0, 1, 0][..], &[0x55; 400]].concat())),
    };
    let _board = env.connect_board("a", MockBehavior { modify_frame, ..HEALTHY });
    assert!(env.run_and_check_digest("--threads 0 --node ./a").contains("noisy line"));
}

#[test]
fn tasks_of_disconnected_or_unresponsive_board_are_reassigned() {
    let env = TestEnvironment::new();
    let _boards = [
        env.connect_board("a", SLOW),
        env.connect_board(
            "b",
            MockBehavior {
                before_task: |task| if task == 5 { Action::Disconnect } else { Action::Evaluate },
                ..HEALTHY
            },
        ),
        env.connect_board("c", MockBehavior { modify_frame: |task, frame| frame.retain(|_| task < 5), ..HEALTHY }),
    ];
    let stderr = env.run_and_check_digest("--threads 0 --node ./a --node ./b --node ./c");
    assert!(stderr.contains("./b cannot be opened") && stderr.contains("./c does not answer"), "{stderr}");
    assert_eq!(["./a", "./b", "./c"].map(|evaluator| parse_accepted_count(&stderr, evaluator)), [154, 3, 3]);
}

#[test]
fn board_rejoins_after_reconnect() {
    let env = TestEnvironment::new();
    let _first = env.connect_board(
        "a",
        MockBehavior { before_task: |task| if task == 50 { Action::Disconnect } else { Action::Evaluate }, ..HEALTHY },
    );
    let mut process = env.spawn(&format!("run --out run --iterations 3 {SMALL} --threads 0 --node ./a"));
    let mut stderr = process.stderr_lines();
    assert!(stderr.any(|line| line.contains("cannot be opened")));
    let _second = env.connect_board("a", HEALTHY);
    assert_eq!(parse_accepted_count(&stderr.collect::<Vec<_>>().join("\n"), "./a"), 120);
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(3).get_digest("run"));
}

#[test]
fn run_is_saved_with_reasons_when_no_evaluator_remains() {
    let env = TestEnvironment::new();
    let _boards = [
        env.connect_board(
            "a",
            MockBehavior {
                before_task: |task| if task == 100 { Action::Disconnect } else { Action::Evaluate },
                ..HEALTHY
            },
        ),
        env.connect_board(
            "b",
            MockBehavior {
                modify_response: |_, response| {
                    if let Response::Hello(info) = response {
                        info.physics_version = 77
                    }
                },
                ..HEALTHY
            },
        ),
        env.connect_board(
            "c",
            MockBehavior {
                modify_response: |_, response| {
                    if let Response::Hello(info) = response {
                        info.protocol_version = 88
                    }
                },
                ..HEALTHY
            },
        ),
        env.connect_board(
            "d",
            MockBehavior { modify_response: |_, response| corrupt_fitness_if(true, response), ..HEALTHY },
        ),
    ];
    let output = env
        .run(&format!("run --out run --iterations 4 {SMALL} --threads 0 --node ./a --node ./b --node ./c --node ./d"));
    let error = output.stderr.lines().last().unwrap().to_owned();
    for fragment in [
        "no evaluator is left",
        "./b has physics version 77",
        "./c has protocol version 88",
        "./d got the golden case wrong",
    ] {
        assert!(error.contains(fragment), "{error}");
    }
    output.assert_error(1, "saved after iteration 2 of 4. Continue with: ambler resume run");
    env.run("resume run").assert_ok();
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(4).get_digest("run"));
}

#[test]
fn faulty_board_is_dropped_and_unverified_results_are_recomputed() {
    let env = TestEnvironment::new();
    let corrupt_measures = |task, response: &mut Response| match response {
        Response::Result(result) if task > 4 => result.measures.reconstruction_error = None,
        _ => {}
    };
    let _boards = [
        env.connect_board("a", SLOW),
        env.connect_board(
            "b",
            MockBehavior { modify_response: |task, response| corrupt_fitness_if(task > 12, response), ..HEALTHY },
        ),
        env.connect_board("c", MockBehavior { modify_response: corrupt_measures, ..HEALTHY }),
    ];
    let stderr = env.run_and_check_digest("--threads 0 --node ./a --node ./b --node ./c");
    assert!(
        stderr.contains("./b gave a wrong answer") && stderr.contains("./c measured a terrain wrongly"),
        "{stderr}"
    );
    assert!(parse_accepted_count(&stderr, "this machine") > 0 && !stderr.contains("begins again"), "{stderr}");
}

#[test]
fn saved_iteration_with_wrong_result_is_rolled_back() {
    // The first result of the run is not verified. The fault is detected in iteration 3, after a checkpoint.
    let before_task = |task| {
        if task == 30 { Action::Delay(Duration::from_millis(900)) } else { Action::Delay(Duration::from_millis(5)) }
    };
    let behavior = MockBehavior {
        before_task,
        modify_response: |task, response| corrupt_fitness_if(task == 2 || task > 90, response),
        ..HEALTHY
    };
    let (env, command) =
        (TestEnvironment::new(), format!("run --out run --iterations 4 {SMALL} --threads 0 --node ./a"));
    let _board = env.connect_board("a", behavior);
    let output = env.run(&command);
    assert!(output.stderr.contains("begins again"), "{}", output.stderr);
    output.assert_error(1, "saved after iteration 0 of 4");
    env.run("resume run").assert_ok();
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(4).get_digest("run"));

    // With every result verified, the fault is detected immediately.
    let env = TestEnvironment::new();
    let _board = env.connect_board("a", behavior);
    env.run(&format!("{command} --recheck 1")).assert_error(1, "saved after iteration 1 of 4");
    assert_eq!(env.get_digest("run"), TestEnvironment::with_run(1).get_digest("run"));
}

#[test]
fn node_check_reports_first_mismatching_step_and_body() {
    let env = TestEnvironment::new();
    let modify_response = |_, response: &mut Response| {
        if let Response::TraceStep { step: 7, hashes } = response {
            *hashes = &[1, 2];
        }
    };
    let _board = env.connect_board("a", MockBehavior { modify_response, ..HEALTHY });
    env.run("node check --node ./a").assert_error(1, "first differs at step 7, body 0");
    env.write("notes.txt", "keep");
    env.run("node check --node notes.txt").assert_error(1, "cannot be opened");
    assert_eq!(env.read("notes.txt"), "keep");
}
