//! `ambler replay` and `ambler report`.

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;

use super::*;

fn format_cell(row: &Value) -> String {
    format!("{},{}", row["cell"][0], row["cell"][1])
}

#[test]
fn trajectory_matches_elite_and_exported_case() {
    let env = TestEnvironment::with_run(5);
    let elite = env.export_table("elites").into_iter().rfind(|row| to_f64(&row["modules"]) > 2.0).unwrap();
    let text = env.run(&format!("replay run --cell {}", format_cell(&elite))).assert_ok();
    let steps = parse_jsonl(&text);
    let (first, last) = (&steps[0], &steps[steps.len() - 1]);
    assert_eq!((&last["step"], &last["fitness"]), (&elite["steps"], &elite["fitness"]));
    assert!(steps.iter().zip(0..).all(|(line, step)| line["step"] == step));
    assert_eq!([&first["bodies"][0]["x"], &first["bodies"][0]["y"]], [5.0, 2.0]);
    assert!((to_f64(&last["bodies"][0]["x"]) * 30.0 / 14.0 - to_f64(&elite["fitness"])).abs() < 1e-4);
    assert_eq!(first["shapes"].as_array().unwrap().len() as f64, to_f64(&elite["modules"]));

    env.write("cases.jsonl", format!("\u{feff}\r\n{}\r\n{elite}\r\n", env.export_table("elites")[0]));
    env.run("replay cases.jsonl --line 3 --to walk.JSONL").assert_ok();
    assert_eq!(env.read("walk.JSONL"), text);
    assert_eq!(parse_jsonl(&env.run("replay cases.jsonl --seconds 0.1").assert_ok()).len(), 6);
}

#[test]
fn gif_decodes_and_shows_moving_creature() {
    let env = TestEnvironment::with_run(3);
    env.run("replay run --to walk.gif --seconds 2 --speed 4").assert_ok();
    let file = std::io::BufReader::new(std::fs::File::open(env.path("walk.gif")).unwrap());
    let frames = GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap();
    // Every eighth of 100 steps, and the last.
    assert_eq!(frames.len(), 14);
    for [before, after] in frames.array_windows() {
        assert!(before.buffer() != after.buffer() && after.delay().numer_denom_ms() == (40, 1));
        let is_root = |pixel: &&image::Rgba<u8>| matches!(pixel.0, [200..=240, 150..=180, ..=60, 255]);
        assert!(after.buffer().pixels().filter(is_root).count() > 200);
    }
}

#[test]
fn svg_strip_has_every_module_in_eight_poses() {
    let env = TestEnvironment::with_run(3);
    let elite = &env.export_table("elites")[0];
    env.run(&format!("replay run --cell {} --to walk.svg", format_cell(elite))).assert_ok();
    let text = env.read("walk.svg");
    let module_count =
        roxmltree::Document::parse(&text).unwrap().descendants().filter(|node| node.has_tag_name("g")).count();
    assert_eq!(module_count as f64, 8.0 * to_f64(&elite["modules"]));
    env.run(&format!("replay run --cell {} --to walk.png", format_cell(elite))).assert_ok();
    let image = image::open(env.path("walk.png")).unwrap().into_rgb8();
    assert_eq!(image.dimensions(), (3 * 972, 3 * 412));
    assert!(image.pixels().any(|pixel| pixel.0 == [0xd5, 0xcd, 0xbd]), "expected the ground's colour");
}

#[test]
fn invalid_replay_reports_error_and_writes_nothing() {
    let env = TestEnvironment::with_run(1);
    env.write("bad.jsonl", "\n{\"genome\": 3}");
    for (arguments, message) in [
        ("run --cell 0,24 --to x.gif", "cell 0,24 is empty; the nearest elite is in"),
        ("run --cell 0,25 --to x.gif", "beyond the last bin, 24"),
        ("run --cell 3 --to x.gif", "expected two bins"),
        ("run --to x.mp4", "expected a .gif, a .svg, a .png or a .jsonl file"),
        ("run --speed 0 --to x.gif", "expected a number from 0.25"),
        ("bad.jsonl --to x.gif", "bad.jsonl, line 2: genome"),
        ("bad.jsonl --line 7 --to x.gif", "no case on line 7"),
        ("bad.jsonl --to bad.jsonl", "must not replace"),
    ] {
        env.run(&format!("replay {arguments}")).assert_error(2, message);
    }
    assert_eq!(std::fs::read_dir(&env.0).unwrap().count(), 2);
}

#[test]
fn heatmap_pixels_match_fitness_of_each_cell() {
    let env = TestEnvironment::with_run(12);
    env.run("report run --charts charts").assert_ok();
    let svg = env.read("charts/map.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let transform = document
        .descendants()
        .find_map(|node| node.attribute("transform").filter(|text| text.contains("scale")))
        .unwrap();
    let coefficients: Vec<f64> = transform.split(['(', ')', ' ']).filter_map(|token| token.parse().ok()).collect();
    let heatmap = image::open(env.path("charts/map.png")).unwrap().into_rgb8();
    for elite in env.export_table("elites") {
        let [x, y] = [0, 1].map(|axis| {
            let fraction = (to_f64(&elite["cell"][axis]) + 0.5) / 25.0;
            (3.0 * (coefficients[axis] + [fraction, 1.0 - fraction][axis] * coefficients[axis + 2])) as u32
        });
        let expected = colorous::VIRIDIS.eval_continuous(to_f64(&elite["fitness"]) / 220.0).as_array();
        assert!(
            heatmap.get_pixel(x, y).0.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) <= 3)
        );
    }
}

#[test]
fn study_report_contains_all_charts_as_well_formed_svg() {
    let env = TestEnvironment::new();
    env.write("study.toml", "[variants.plain]\n[variants.'</svg><b>&']\nmap = 'dynamic'\nbatch_size = [20, 30]");
    let flags = "--iterations 4 --runs 2 --set world.episode_steps=200";
    env.run(&format!("study --out run --config study.toml {flags} {QUICK_TRAINING}")).assert_ok();
    env.run("report run --to page.html --charts charts").assert_ok();
    let html = env.read("page.html");
    assert!(html.contains("&lt;/svg&gt;&lt;b&gt;&amp;") && !html.contains("<b>&"));

    let files: Vec<_> = std::fs::read_dir(env.path("charts")).unwrap().map(|entry| entry.unwrap().path()).collect();
    // Maps, reference maps, box plots, curves and histograms, and then each variant's atlases, lineage, gait and courses.
    assert_eq!(files.len(), 2 * (2 + 6 + 13 + 7 + 2 + 2 * (2 + 4 + 1 + 1)));
    for file in files.iter().filter(|file| file.extension().unwrap() == "svg") {
        let svg = std::fs::read_to_string(file).unwrap();
        assert!(roxmltree::Document::parse(&svg).is_ok() && !svg.contains("NaN") && html.contains(&svg), "{file:?}");
    }
    assert!(env.read("charts/curve-found.svg").contains("Evaluations"));
    assert!(env.read("charts/box-reference_coverage.svg").contains("(%)"));
}

/// The texts of the chart `name` in a report's `html`.
fn list_texts(html: &str, name: &str) -> Vec<String> {
    let chart = html.split_once(&format!("data-name=\"{name}\"")).expect(name).1;
    let svg = &chart[chart.find("<svg").unwrap()..chart.find("</div>").unwrap()];
    let document = roxmltree::Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(|node| node.text().unwrap().trim().into())
        .collect()
}

#[test]
fn comparison_overlays_curves_and_shares_one_colour_scale() {
    let env = TestEnvironment::new();
    let flags = "--iterations 3 --objective speed --set archive.threshold=0 --set world.episode_steps=200";
    env.run(&format!("run --out a/run --batch-size 20 {flags} --set world.motor_torque=1")).assert_ok();
    env.write("study.toml", "[variants.plain]");
    env.run(&format!("study --out b/run --runs 2 --config study.toml --batch-size 20 {flags}")).assert_ok();
    assert_eq!(env.run("report a/run b/run").assert_ok(), "comparison.html\n");
    let html = env.read("comparison.html");
    let curve = list_texts(&html, "curve-qd_score");
    assert!(["a/run", "b/run", "Evaluations"].iter().all(|text| curve.contains(&text.to_string())), "{curve:?}");
    let read_ticks = |name: &str| {
        let chart = format!("map-{}", ambler::store::study::to_file_name(name));
        list_texts(&html, &chart).into_iter().skip(1).collect::<Vec<_>>()
    };
    assert_eq!(read_ticks("a/run"), read_ticks("b/run"));
    env.run("report a/run nowhere").assert_error(2, "no run here");
}

#[test]
fn course_table_agrees_with_test_command() {
    let env = TestEnvironment::with_run(2);
    let html = env.run("report run --to -").assert_ok();
    let (texts, elites) = (list_texts(&html, "courses"), env.export_table("elites"));
    let row = &texts[texts.len() - 31..];
    env.write("one.jsonl", elites.iter().find(|elite| format_cell(elite) == row[0]).unwrap().to_string());
    let report = &parse_jsonl(&env.run("test one.jsonl --json").assert_ok())[0];
    let expected = report["courses"].as_array().unwrap().iter().map(|course| format!("{:.0}", to_f64(&course["best"])));
    assert_eq!(row[1..], expected.collect::<Vec<_>>());
}

#[test]
fn characters_outside_the_font_differ_in_png() {
    let render = |title: &str| {
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="200" height="20"><text y="15">{title}</text></svg>"#
        );
        ambler::viewer::Chart { name: String::new(), title: String::new(), svg }.to_png()
    };
    assert_ne!(render("地球"), render("火星"));
}

#[test]
fn empty_run_and_study_produce_reports() {
    let env = TestEnvironment::new();
    drop(ambler::run::RunBuilder::default().create(&env.path("run")).unwrap());
    ambler::store::study::prepare_study(&env.path("study"), &Default::default()).unwrap();
    for (directory, text) in [("run", "0 of 625 cells"), ("study", "0 of 58 runs are finished")] {
        assert!(env.run(&format!("report {directory} --to - --charts charts")).assert_ok().contains(text));
    }
    env.run("replay run").assert_error(2, "no elites yet");
    env.run("report nowhere").assert_error(2, "no run here");
    env.run("view nowhere").assert_error(2, "no run here");
}
