//! `ambler eval`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use super::*;

const GENOME: &str = "41a02391aa15ea04de1bda2d825e055c02d7830d5f8112eabb527fa491a2cdf0a3bbfaf8";

fn build_case() -> Value {
    json!({"genome": GENOME, "heights": vec![0.25; 200]})
}

fn format_case_with(pointer: &str, value: Value) -> String {
    let mut case = build_case();
    case["world"] = json!({});
    *case.pointer_mut(pointer).unwrap() = value;
    case.to_string()
}

#[test]
fn invalid_line_is_reported_after_earlier_results() {
    let (env, valid) = (TestEnvironment::new(), build_case().to_string());
    for (line, message) in [
        (format_case_with("/genome", json!(&GENOME[1..])), "genome: expected 72 or 232 hex digits, found 71"),
        (
            format_case_with("/genome", json!(GENOME.replace('d', "g"))),
            "genome: expected hex digits, found 'g' at position 17",
        ),
        (format_case_with("/genome", json!(7)), "genome: invalid type"),
        (format_case_with("/heights", json!(vec![0; 199])), "heights: expected 200 heights, found 199"),
        (format_case_with("/heights/7", json!(24.000_000_01)), "heights[7]: expected 0 to 24 m, found 24.00000001"),
        (format_case_with("/heights/0", json!(-1e-9)), "heights[0]: expected 0 to 24 m"),
        (format_case_with("/heights/199", json!(1e300)), "heights[199]: expected 0 to 24 m"),
        (format_case_with("/heights/3", json!(null)), "heights[3]: invalid type"),
        (valid.replacen("0.25", "NaN", 1), "heights[0]: expected value"),
        (format_case_with("/world", json!({"gravty": 3})), "world: unknown key `gravty`; did you mean `gravity`?"),
        (
            format_case_with("/world", json!({"friction": 2.5})),
            "world: friction: expected a number from 0 to 2, found 2.5",
        ),
        (json!({"genome": GENOME}).to_string(), "missing field `heights`"),
        (valid[..100].to_owned(), "expected one whole JSON object"),
        (format!("[{valid}]"), "expected one whole JSON object"),
        (
            "My cases".to_owned(),
            r#"expected one whole JSON object for each case, as in {"genome": "…", "heights": […]}, with no title, header or CSV; found "My cases""#,
        ),
        (
            valid.replace("0.25,", "0,25;"),
            "expected commas between values and decimal points in them, found a semicolon",
        ),
        (valid.replace("0.25", "0,25"), "heights: expected 200 heights, found 400; do some have a decimal comma?"),
        (valid.replacen("0.25", "0,25", 1), "heights: expected 200 heights, found 201; do some have a decimal comma?"),
        (valid.replace('{', r#"{"world":{"gravity":3,7},"#), "expected a decimal point, found a comma at column 22"),
        (valid.replace('{', r#"{"world":{"episode_steps":2.000},"#), "world: episode_steps: 2.000 could be 2 or 2000"),
        (" ".repeat(2 << 20), "expected a line of at most 1 MB"),
    ] {
        let results = env
            .eval(format!("{valid}\n\n\u{feff}{valid}\n{line}\n{valid}\n"))
            .assert_error(2, &format!("cases.jsonl, line 4: {message}"));
        assert_eq!(parse_jsonl(&results).len(), 2);
    }
    env.run("eval missing.jsonl").assert_error(2, "missing.jsonl");
}

#[test]
fn encoding_whitespace_and_explicit_defaults_do_not_change_results() {
    let (env, line) = (TestEnvironment::new(), build_case().to_string());
    let expected = env.eval(format!("{line}\n{line}\n")).assert_ok();
    let windows = format!("\u{feff}{line}\r\n\r\n  {}", line.replace(GENOME, &GENOME.to_uppercase()));
    assert_eq!(env.eval(&windows).assert_ok(), expected);
    assert_eq!(env.eval(windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).assert_ok(), expected);
    assert_eq!(
        env.eval(format!(
            "{}\n{}",
            format_case_with("/world", json!(null)),
            format_case_with("/world", json!({"gravity": 10}))
        ))
        .assert_ok(),
        expected
    );
    assert_eq!(env.eval("").assert_ok(), "");
}

#[test]
fn every_world_setting_changes_episode() {
    let settings = json!({"gravity": 5, "friction": 1, "motor_torque": 2, "motor_gain": 4, "episode_steps": 100.0, "chase_speed": 0.5});
    let lines =
        settings.as_object().unwrap().iter().map(|(key, value)| format_case_with("/world", json!({key: value})) + "\n");
    let results =
        parse_jsonl(&TestEnvironment::new().eval(lines.collect::<String>() + &build_case().to_string()).assert_ok());
    assert_eq!(
        results.iter().map(|result| result["digest"].as_str()).collect::<std::collections::BTreeSet<_>>().len(),
        7
    );
    assert_eq!(
        (&results[4]["steps"], &results[4]["end"], &results[5]["end"]),
        (&json!(100), &json!("timeout"), &json!("caught"))
    );
}

#[test]
fn results_are_streamed_line_by_line() {
    let env = TestEnvironment::new();
    let mut child = env.build_command("eval -").spawn().unwrap();
    let (mut input, mut results) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for steps in 1..4 {
        writeln!(input, "{}", format_case_with("/world", json!({"episode_steps": steps}))).unwrap();
        assert_eq!(parse_jsonl(&results.next().unwrap().unwrap())[0]["steps"], steps);
    }
    // An invalid line ends the process, although stdin is still open.
    writeln!(input, "nonsense").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn results_keep_input_order_across_batches() {
    let lines: String =
        (0..9000).map(|index| format_case_with("/world", json!({"episode_steps": 1 + index % 13})) + "\n").collect();
    let env = TestEnvironment::new();
    env.write("many.jsonl", lines);
    let results = parse_jsonl(&env.run("eval many.jsonl --threads 1").assert_ok());
    assert!(results.iter().map(|result| to_f64(&result["steps"]) as i32).eq((0..9000).map(|index| 1 + index % 13)));
}

#[test]
fn broken_pipe_exits_silently() {
    let env = TestEnvironment::with_run(3);
    env.write("cases.jsonl", build_case().to_string());
    for command in ["eval cases.jsonl", "export run --format csv", "export run", "status run", "config"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = CommandOutput::from(env.build_command(command).stdout(writer).output().unwrap());
        assert_eq!((output.code, &*output.stderr), (Some(0), ""), "{command}");
    }
}

#[test]
fn misplaced_world_key_is_rejected_and_other_keys_are_ignored() {
    let env = TestEnvironment::new();
    let evaluate =
        |extra: &str| env.eval(format!(r#"{{"genome": "{FINISHER_GENOME}", "heights": {:?}, {extra}}}"#, [0; 200]));
    for (extra, expected) in [
        (r#""World": {"gravity": 3}"#, r#""world"?"#),
        (r#""wrold": {"gravity": 3}"#, r#""world"?"#),
        (r#""gravity": 3"#, r#""world": {"gravity": …}?"#),
        (r#""world.friction": 1"#, r#""world": {"friction": …}?"#),
        (r#""episodeSteps": 9, "world": {"gravity": 3}"#, r#""world": {"episode_steps": …}?"#),
    ] {
        evaluate(extra).assert_error(2, &format!("did you mean {expected}"));
    }
    let world = r#""world": {"gravity": 3, "episode_steps": 9}"#;
    assert_eq!(
        evaluate(&format!(r#"{world}, "gravity": "low", "fraction": 1, "steps": 5"#)).assert_ok(),
        evaluate(world).assert_ok()
    );
}
