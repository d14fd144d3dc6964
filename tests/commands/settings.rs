//! Settings from flags and TOML files.

use super::*;

#[test]
fn printed_defaults_round_trip_and_paper_preset_matches_paper() {
    let env = TestEnvironment::new();
    let defaults = env.run("config").assert_ok();
    env.write("all.toml", format!("\u{feff}{}", defaults.replace('\n', "\r\n")));
    assert_eq!(env.run("config --config all.toml").assert_ok(), defaults);

    let paper = env.run("config --preset paper").assert_ok();
    for line in [
        "iterations = 1364",
        "batch_size = 500",
        "bins = 25",
        "threshold = 100.0",
        "bit_flip_probability = 0.025",
        "motor_gain = 1.9",
    ] {
        assert!(paper.lines().any(|actual| actual == line), "{line}");
    }
    assert!(paper.contains("# Allowed: a number from 0 to 30.\ngravity = 10.0"));
}

#[test]
fn flags_override_file_and_run_stores_result() {
    let env = TestEnvironment::new();
    env.write(
        "moon.toml",
        "seed = 0x10\niterations = 1_000\nbatch_size = 4\n[world]\ngravity = 1.62\nfriction = 1\n[cppn]\n",
    );
    env.run("run --out run --config moon.toml --iterations 2 --set world.friction=0.25").assert_ok();
    let config = ambler::store::run::read_run(&env.path("run")).unwrap().config;
    assert_eq!((config.seed, config.iterations, config.world.gravity, config.world.friction), (16, 2, 1.62, 0.25));
}

#[test]
fn invalid_setting_is_reported_with_line_and_creates_nothing() {
    let env = TestEnvironment::new();
    for (toml, message) in [
        ("seed = 1\n[world]\ngravty = 3", "line 3: unknown key `world.gravty`; did you mean `world.gravity`?"),
        ("[wrold]\nfriction = 1", "line 2: unknown key `wrold.friction`; did you mean `world.friction`?"),
        ("gravity = 3", "line 1: unknown key `gravity`; did you mean `world.gravity`?"),
        ("[world]\nsteps = 3", "line 2: unknown key `world.steps`; did you mean `world.episode_steps`?"),
        ("[wrold]", "line 1: unknown key `wrold`; did you mean `world."),
        ("threads = 2", "line 1: unknown key `threads`; did you mean the flag --threads?"),
        ("\nbatch = 3", "line 2: unknown key `batch`; did you mean `batch_size`?"),
        ("[world]\ngravity = -10", "line 2: world.gravity: expected a number from 0 to 30, found -10"),
        ("world.gravity = nan", "line 1: world.gravity: expected a number from 0 to 30, found NaN"),
        ("iterations = 2.5", "line 1: iterations: expected a whole number from 1 to 10000000, found 2.5"),
        ("seed = \"7\"", "line 1: seed: expected a whole number"),
        (
            "map = 'polar'",
            "line 1: map: expected \"static\" or \"dynamic\" or \"aurora\" or \"taste\" or \"body\", found \"polar\"",
        ),
        ("seed = 1\nworld.gravity = 9,8", "line 2: "),
        ("seed = 1\nseed = 2", "line 2: duplicate key"),
    ] {
        env.write("bad.toml", toml);
        env.run("run --out run --config bad.toml").assert_error(2, &format!("bad.toml, {message}"));
    }
    for (flags, message) in [
        ("--batch-size 0", "batch_size: expected a whole number from 1 to 1000000, found 0"),
        ("--seed -1", "seed: expected a whole number"),
        ("--set gravity", "expected KEY=VALUE"),
        ("--set cppn.add_node_probability=0.95", "a sum of at most 1"),
        ("--map modules,modules", "expected different measures"),
        ("--map height,size", "dimensions.second: expected \"auto\" or \"height\""),
        ("--set dimensions.least_difficulty=80", "expected at least 1 below `dimensions.most_difficulty`"),
        ("--preset paper --set emitters.mutation=0", "expected a weight above 0"),
        ("--config missing.toml", "missing.toml"),
        ("--threads 0", "--threads"),
        (if cfg!(target_arch = "aarch64") { "--simd avx2" } else { "--simd neon" }, "this processor has no"),
    ] {
        env.run(&format!("run --out run {flags}")).assert_error(2, message);
    }
    assert!(!env.path("run").exists());
}

#[test]
fn version_shows_physics_and_simd_and_completions_list_flags() {
    let (env, simd) = (TestEnvironment::new(), ambler::kernel::Simd::detect().name());
    let version = env.run("--version").assert_ok();
    assert!(version.contains(&format!("physics {},", ambler::kernel::PHYSICS_VERSION)) && version.contains(simd));
    assert!(env.run("completions zsh").assert_ok().contains("--true-scale"));
}

#[test]
fn nonstandard_toml_is_accepted_or_diagnosed() {
    let env = TestEnvironment::new();
    let load_config = |toml: &[u8]| {
        env.write("réglages à moi.toml", toml);
        CommandOutput::from(env.build_command("config --config").arg("réglages à moi.toml").output().unwrap())
    };
    let expected = load_config(b"seed = 7\nworld.gravity = 2").assert_ok();
    assert_eq!(
        load_config(b"# r\xe9glages\r\n\r\nseed = 7.0 # \xe9\r\nworld.gravity = 2.000\r\n").assert_ok(),
        expected
    );
    load_config(b"\nmap = \"#\xe9\"").assert_error(2, "line 2: expected UTF-8");
    for (toml, message) in [
        ("world.gravity = 3,7", "a comma in a number may be a decimal mark or divide thousands"),
        ("world.gravity = '3,7'", "world.gravity: a comma in a number"),
        ("iterations = 5.000", "iterations: 5.000 could be 5 or 5000"),
        ("seed = '7'", "seed: expected a whole number from 0 to 9223372036854775807 with no quotes"),
        ("seed = 7;", "expected no semicolon"),
        ("seed =\u{a0}7", "expected a plain space"),
        ("map = “dynamic”", "expected straight quotes"),
        ("[\"a; b\"", "unclosed table"),
        ("My settings\nseed = 7", "expected `key = value`; a title"),
    ] {
        load_config(toml.as_bytes()).assert_error(2, &format!("à moi.toml, line 1: {message}"));
    }
    for (toml, message) in [("[variants.g1.62]", r#"as in [variants."g1.62"]"#), ("runs = 1.000", "with no point")] {
        env.write("study.toml", toml);
        env.run("study --out study --config study.toml").assert_error(2, message);
    }
}

#[test]
fn map_flag_overrides_dimensions_from_file_but_not_from_flags() {
    let env = TestEnvironment::new();
    env.write("file.toml", "[dimensions]\nfirst = 'modules'\nsecond = 'difficulty'");
    for (flags, expected) in [
        ("--map dynamic", "--map dynamic"),
        ("--set map=dynamic", "--map dynamic"),
        ("--set dimensions.second=turns --map dynamic", "--set map=dynamic --set dimensions.second=turns"),
    ] {
        let text = env.run(&format!("config --config file.toml {flags}")).assert_ok();
        assert_eq!(text, env.run(&format!("config {expected}")).assert_ok());
        assert_eq!(text.contains("second = \"turns\""), flags.contains("turns"));
    }
}

#[test]
fn dissimilar_unknown_key_gets_no_suggestion() {
    for key in ["wind", "x", "gpu", "world.wind"] {
        let output = TestEnvironment::new().run(&format!("config --set {key}=1"));
        assert_eq!((output.code, output.stderr), (Some(2), format!("error: --set: unknown key `{key}`\n")));
    }
}

#[test]
fn run_inherits_world_of_source_unless_overridden() {
    let env = TestEnvironment::new();
    env.run(&format!("run --out moon --iterations 1 {SMALL} --set world.gravity=1.62")).assert_ok();
    env.run("export moon --to moon.jsonl").assert_ok();
    env.write("earth.toml", "world.gravity = 10");
    for (index, (flags, expected)) in [
        ("--from moon", serde_json::json!({"gravity": 1.62, "episode_steps": 300})),
        ("--from moon.jsonl --preset paper", serde_json::json!({"gravity": 1.62, "episode_steps": 300})),
        ("--from moon --set world.episode_steps=2000", serde_json::json!({"gravity": 1.62})),
        ("--from moon --config earth.toml", serde_json::json!({"episode_steps": 300})),
    ]
    .into_iter()
    .enumerate()
    {
        env.run(&format!("run --out {index} --iterations 1 {flags}")).assert_ok();
        assert_eq!(parse_jsonl(&env.run(&format!("export {index}")).assert_ok())[0]["world"], expected, "{flags}");
    }
}
