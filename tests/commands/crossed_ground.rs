//! The measures of crossed ground, recomputed in floating point from exported rows.

use std::collections::{BTreeMap, BTreeSet};

use ambler::kernel::{Real, Terrain};

use super::*;

/// Formats a case of [`FINISHER_GENOME`] on a ramp that is blocked by a wall at point `wall_index`.
fn format_ramp_case(rise_per_point: f64, wall_index: usize) -> String {
    let compute_height =
        |point: usize| if point < wall_index { rise_per_point * point as f64 } else { 24.0 - wall_index as f64 / 20.0 };
    format!(
        "{}\n",
        serde_json::json!({"genome": FINISHER_GENOME, "heights": (0..200).map(compute_height).collect::<Vec<_>>()})
    )
}

fn extract_crossed_heights(row: &Value) -> Vec<f64> {
    let heights: Vec<_> = row["heights"].as_array().unwrap().iter().map(to_f64).collect();
    let last_crossed = (to_f64(&row["fitness"]) as usize).checked_sub(20);
    (0..200).map(|point| last_crossed.map_or(0.0, |last| heights[point.min(last)])).collect()
}

fn close_pits(heights: &[f64]) -> Vec<f64> {
    let filter = |heights: &[f64], combine: fn(f64, f64) -> f64| -> Vec<f64> {
        let get_window = |point: usize| &heights[point.saturating_sub(1)..(point + 2).min(200)];
        (0..200).map(|point| get_window(point).iter().copied().reduce(combine).unwrap()).collect()
    };
    filter(&filter(heights, f64::max), f64::min)
}

fn compute_measures(row: &Value) -> [f64; 2] {
    let heights = extract_crossed_heights(row);
    let ascent: f64 = close_pits(&heights).windows(2).map(|pair| (pair[1] - pair[0]).clamp(0.0, 1.0)).sum();
    [heights.into_iter().fold(0.0, f64::max) / 24.0, 2.0 * ascent / 199.0 * 50.0 / 24.0]
}

fn compute_cell(row: &Value, bins: f64) -> [u32; 2] {
    compute_measures(row).map(|measure| ((measure * bins).ceil() - 1.0).clamp(0.0, bins - 1.0) as u32)
}

#[test]
fn all_archives_measure_crossed_ground() {
    let env = TestEnvironment::new();
    env.write(
        "cases.jsonl",
        [(0.0, 200), (0.02, 110), (0.08, 60), (0.1, 100)]
            .map(|(rise_per_point, wall_index)| format_ramp_case(rise_per_point, wall_index))
            .concat(),
    );
    let settings =
        "--from cases.jsonl --set ground=crossed --set world.episode_steps=2000 --set records.found_distance=1";
    super::searches::assert_resume_is_deterministic(&env, settings);
    for (table, bins) in [("elites", 25.0), ("insertions", 25.0), ("reference", 100.0), ("found", 25.0)] {
        let rows = env.export_table(table);
        assert!(rows.len() >= 4 && rows.iter().any(|row| (25.0..200.0).contains(&to_f64(&row["fitness"]))), "{table}");
        for row in &rows {
            for (axis, expected) in compute_measures(row).into_iter().enumerate() {
                assert!((to_f64(&row["measures"][axis]) - expected).abs() < 1e-6, "{table}: {row}");
            }
            assert_eq!(row["cell"], serde_json::json!(compute_cell(row, bins)));
            let heights: Vec<_> = extract_crossed_heights(row).into_iter().map(Real::from_num).collect();
            assert_eq!(row["difficulty"], ambler::search::compute_difficulty(&Terrain::new(&heights).unwrap()));
        }
    }
    let found: Vec<_> = env.export_table("found").iter().map(|row| close_pits(&extract_crossed_heights(row))).collect();
    for (index, first) in found.iter().enumerate() {
        let compute_distance = |second: &Vec<f64>| first.iter().zip(second).map(|(a, b)| (a - b).abs()).sum::<f64>();
        assert!(found[..index].iter().all(|second| compute_distance(second) > 24.0));
    }
}

#[test]
fn only_finished_course_counts_as_solved() {
    let count_solved = |flags: &str| {
        let (env, case) =
            (TestEnvironment::new(), serde_json::json!({"genome": FINISHER_GENOME, "heights": vec![0.0; 200]}));
        let steps = to_f64(&parse_jsonl(&env.eval(case.to_string()).assert_ok())[0]["steps"]);
        [steps - 1.0, steps].map(|steps| {
            let output = format!("run-{steps}");
            let settings = format!("--iterations 1 --set world.episode_steps={steps} {flags}");
            env.run(&format!("run --out {output} --from cases.jsonl {settings}")).assert_ok();
            to_f64(&env.get_status(&output)["solved"])
        })
    };
    assert_eq!(["", "--preset paper"].map(count_solved), [[0.0, 1.0], [1.0, 1.0]]);
}

#[test]
fn all_presets_report_crossed_ground_stats() {
    // The same creature on a ramp that it finishes, on one with a wall halfway, and on one with a wall at the start.
    for preset in ["default", "paper"] {
        let env = TestEnvironment::new();
        env.write("cases.jsonl", [200, 110, 5].map(|wall_index| format_ramp_case(0.01, wall_index)).concat());
        env.run(&format!("run --out run --preset {preset} --from cases.jsonl --iterations 1")).assert_ok();
        let mut best = BTreeMap::new();
        for row in env.export_table("elites").iter().filter(|row| to_f64(&row["fitness"]) > 100.0) {
            best.insert(compute_cell(row, 25.0), to_f64(&row["fitness"]));
        }
        let status = env.get_status("run");
        let keys = ["num_elites", "crossed_cells", "crossed_finished", "body_plans", "surviving_founders"];
        assert_eq!(keys.map(|key| to_f64(&status[key])), [3.0, 2.0, 1.0, 1.0, 3.0], "{preset}");
        assert_eq!(to_f64(&status["crossed_qd_score"]), best.values().sum::<f64>());
    }
}

#[test]
fn body_plans_ignore_sizes_and_sibling_order() {
    use ambler::kernel::{Genome, Module};
    let to_case = |(index, (first_gene, shapes)): (usize, (u8, [u8; 2]))| {
        let [left, right] = shapes.map(|shape| Module { shape, ..Module::default() });
        let mut genome = Genome::from_bits([0; _]);
        genome.set_gene(0, first_gene);
        genome.set_tree(&[Module { sites: [Some(1), Some(2), None], ..Module::default() }, left, right]);
        format!("{}\n", serde_json::json!({"genome": genome.to_string(), "heights": vec![2.0 * index as f64; 200]}))
    };
    // Shapes 0 to 3 are boxes, and 4 to 7 circles.
    let bodies = [(0, [0, 4]), (9, [0, 4]), (0, [5, 1]), (0, [4, 4]), (0, [0, 0])];
    let env = TestEnvironment::new();
    env.write("cases.jsonl", bodies.into_iter().enumerate().map(to_case).collect::<String>());
    env.run("run --out run --preset paper --from cases.jsonl --iterations 1").assert_ok();
    let modules: BTreeSet<_> = env.export_table("elites").iter().map(|row| row["modules"].as_u64()).collect();
    assert_eq!(modules, [Some(3)].into());
    assert_eq!(["num_elites", "body_plans"].map(|key| to_f64(&env.get_status("run")[key])), [5.0, 3.0]);
}
