//! Creatures as data: `decode`, and cases with `creature`.

use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::{FINISHER_GENOME, TestEnvironment, parse_jsonl};

fn build_case() -> Value {
    let controller =
        json!({"amplitude": 1.0, "angular_frequency": 6.25, "phase": 0.0, "weights": [0, 0, 0, 0.5, 0, 0, 0, 0, 0, 0]});
    let modules = json!([
        {"shape": "box", "half_width": 0.4, "half_height": 0.25},
        {"shape": "circle", "radius": 0.3, "parent": 0, "mount_angle": -2.5, "controller": controller},
    ]);
    json!({"creature": {"modules": modules}, "heights": vec![0; 200]})
}

#[test]
fn decoded_genome_gives_the_outcome_of_the_genome() {
    let (env, mut rng) = (TestEnvironment::new(), ChaCha8Rng::seed_from_u64(18));
    let heights: Vec<_> = (0..200).map(|point| f64::from(point % 7) / 20.0).collect();
    let generate_case = |index: usize| {
        let genome: String = (0..[72, 232][index % 2]).map(|_| format!("{:x}", rng.next_u32() % 16)).collect();
        format!("{}\n", json!({"name": index, "genome": genome, "world": {"episode_steps": 150}, "heights": heights}))
    };
    let expected = env.eval((0..200).map(generate_case).collect::<String>()).assert_ok();
    let decoded = env.run("decode cases.jsonl").assert_ok();
    for (index, case) in parse_jsonl(&decoded).iter().enumerate() {
        assert!(case.as_object().unwrap().keys().eq(["name", "creature", "world", "heights"]));
        assert_eq!(case["name"], index);
    }
    assert_eq!(env.eval(&decoded).assert_ok(), expected);
    assert_eq!(env.run("decode cases.jsonl").assert_ok(), decoded);
}

#[test]
fn indented_case_equals_the_same_on_one_line() {
    let (env, case) = (TestEnvironment::new(), build_case());
    let expected = env.eval(format!("{case}\n{case}\n")).assert_ok();
    assert_eq!(env.eval(format!("\u{feff}{case:#}\n\n{case:#}").replace('\n', "\r\n")).assert_ok(), expected);
    let misplaced_comma = format!("{case:#}").replace("0.4,", "0.4,,");
    env.eval(misplaced_comma)
        .assert_error(2, "creature.modules[0]: key must be a string at column 27 of the case's line 6");
    let truncated = &case.to_string()[..300];
    env.eval(format!("{case:#}\n{truncated}\n{case}\n")).assert_error(2, "expected one whole JSON object");
}

#[test]
fn invalid_creature_is_rejected_with_its_module_and_field() {
    let env = TestEnvironment::new();
    let limb =
        |parent| json!({"shape": "box", "half_width": 0.1, "half_height": 0.5, "parent": parent, "mount_angle": 0});
    let mut leg = limb(0);
    leg["mount_angle"] = std::f64::consts::PI.into();
    let changes = [
        ("/0/half_width", json!(0.6), "modules[0].half_width: expected a number from 0.1 to 0.5"),
        ("/1/mount_angle", json!(90), "modules[1].mount_angle: expected a number from -3.14"),
        (
            "/1/controller/angular_frequency",
            json!(7),
            "modules[1].controller.angular_frequency: expected a number from 0 to 6.25",
        ),
        ("/1/controller/weights/3", json!(5), "modules[1].controller.weights[3]: expected a number from -4 to 4"),
        ("/1/controller/weights", json!([1, 2]), "modules[1].controller.weights: expected 10 numbers, found 2"),
        ("/1/controller", json!({"frequency": 1}), "modules[1].controller.frequency: unknown field"),
        ("/1/parent", json!(1), "modules[1].parent: expected the index of an earlier module"),
        ("/1/parent", json!(-1), "modules[1].parent: expected the index of an earlier module"),
        ("/1/parent", json!(null), "modules[1].parent: this field is missing"),
        ("/1/shape", json!("box"), "modules[1].half_width: this field is missing"),
        ("", json!([]), "modules: expected 1 to 16 modules, found 0"),
        (
            "",
            json!([build_case()["creature"]["modules"][0], leg, limb(1)]),
            "modules[2].mount_angle: the module starts in the ground",
        ),
    ];
    for (pointer, value, message) in changes {
        let mut case = build_case();
        *case.pointer_mut(&format!("/creature/modules{pointer}")).unwrap() = value;
        env.eval(case.to_string()).assert_error(2, &format!("line 1: creature.{message}"));
    }
    env.eval(build_case().to_string()).assert_ok();
    env.run("run --from cases.jsonl").assert_error(2, "line 1: a search varies genomes");
}

#[test]
fn file_of_creatures_is_tested_on_courses() {
    let env = TestEnvironment::new();
    env.write("genome.jsonl", json!({"genome": FINISHER_GENOME}).to_string());
    env.write("creatures.jsonl", format!("{}\n{}", build_case(), env.run("decode genome.jsonl").assert_ok()));
    env.write("flat.csv", "height\n0\n0\n");
    let report = &parse_jsonl(&env.run("test creatures.jsonl --terrains flat.csv --json").assert_ok())[0];
    let course = &report["courses"][0];
    assert_eq!([&course["best"], &course["line"], &course["finished"]], [&json!(220.0), &json!(2), &json!(1)]);
}

#[cfg(feature = "viewer")]
#[test]
fn trajectory_has_the_contacts_and_the_torques_of_the_outcome() {
    use crate::to_f64;

    let env = TestEnvironment::new();
    let outcome = &parse_jsonl(&env.eval(build_case().to_string()).assert_ok())[0];
    let frames = parse_jsonl(&env.run("replay cases.jsonl").assert_ok());
    let is_grounded = |frame: &&Value| frame["bodies"].as_array().unwrap().iter().any(|body| body["contact"] == true);
    let grounded_share = frames.iter().filter(is_grounded).count() as f64 / to_f64(&outcome["steps"]);
    assert_eq!(grounded_share, to_f64(&outcome["ground_share"]));

    // Work is the torque times the joint's rotation, where that is positive.
    let compute_work = |[before, after]: &[Value; 2]| {
        let [before, after] = [before, after].map(|frame| &frame["bodies"][1]);
        (to_f64(&after["torque"]) * (to_f64(&after["joint_angle"]) - to_f64(&before["joint_angle"]))).max(0.0)
    };
    let (work, expected) = (frames.array_windows().map(compute_work).sum::<f64>(), to_f64(&outcome["motor_work"]));
    assert!((work / expected - 1.0).abs() < 0.03, "expected {expected} J, found {work} J");
}
