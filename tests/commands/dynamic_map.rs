//! Maps with a learned measure (`--map dynamic`).

use std::collections::BTreeMap;

use ambler::kernel::Simd;

use super::*;

#[test]
fn digest_is_independent_of_simd_threads_and_resume_around_training() {
    let env = TestEnvironment::with_dynamic_run(7);
    for simd in Simd::available().map(Simd::name) {
        env.run(&format!(
            "run --out {simd} --iterations 1 {SMALL} --map dynamic {QUICK_TRAINING} --simd {simd} --threads 7"
        ))
        .assert_ok();
        for iterations in [2, 3, 4, 7] {
            env.run(&format!("resume {simd} --iterations {iterations} --simd {simd} --threads {}", iterations - 1))
                .assert_ok();
        }
        assert_eq!(env.get_status(simd), env.get_status("run"));
    }
    assert_ne!(env.get_digest("run"), TestEnvironment::with_run(7).get_digest("run"));
    env.run("verify run").assert_ok();
}

#[test]
fn training_rebins_map_and_keeps_best_above_threshold() {
    let env = TestEnvironment::with_dynamic_run(12);
    let run = ambler::store::run::read_run(&env.path("run")).unwrap();
    let (mut map, mut autoencoder, mut dropped_count) =
        (BTreeMap::new(), &run.history[0].encoder_updates[0].encoder.autoencoder, 0);
    let compute_cell = |autoencoder: &ambler::search::learn::Autoencoder,
                        solution: &ambler::search::EvaluatedSolution| {
        let error = f64::from(autoencoder.network().reconstruction_error(solution.terrain.phenotype()));
        [solution.terrain.count_cppn_nodes() as f64, (5.0 * 25.0 * error).ceil()]
            .into_iter()
            .map(|bin| bin.clamp(1.0, 25.0) as u32 - 1)
            .collect::<ambler::search::Cell>()
    };
    for iteration in &run.history {
        for insertion in &iteration.insertions {
            assert_eq!(insertion.cell, compute_cell(autoencoder, &insertion.solution));
            map.insert(insertion.cell, &insertion.solution);
        }
        if iteration.stats.iterations % 3 == 0 {
            let (update, previous_map) = (iteration.encoder_updates.last().unwrap(), std::mem::take(&mut map));
            assert!(update.terrain_count == previous_map.len() as u64 && update.encoder.autoencoder != *autoencoder);
            autoencoder = &update.encoder.autoencoder;
            for &solution in previous_map.values().filter(|solution| solution.fitness > 5) {
                let elite = map.entry(compute_cell(autoencoder, solution)).or_insert(solution);
                *elite = if solution.fitness > elite.fitness { solution } else { elite };
            }
            assert!(
                update
                    .map
                    .iter()
                    .map(|entry| (entry.cell, entry.solution.id))
                    .eq(map.iter().map(|(&cell, solution)| (cell, solution.id)))
            );
            dropped_count += previous_map.len() - map.len();
        }
        assert_eq!(iteration.stats.num_elites, map.len() as u64);
        let rebuilt = run.rebuild_map(iteration.stats.iterations);
        assert!(
            rebuilt
                .elites()
                .map(|(cell, solution)| (cell, solution.id))
                .eq(map.iter().map(|(&cell, solution)| (cell, solution.id)))
        );
    }
    assert!(
        dropped_count > 0
            && run
                .archives()
                .map
                .elites()
                .map(|(_, solution)| solution.id)
                .eq(map.values().map(|solution| solution.id))
    );
    let trainings: Vec<_> = env.export_table("trainings").iter().map(|row| to_f64(&row["after_iteration"])).collect();
    assert_eq!(trainings, [0.0, 3.0, 6.0, 9.0, 12.0]);
}

#[test]
fn exported_measures_lie_in_their_cells() {
    let env = TestEnvironment::with_dynamic_run(8);
    for (table, bins) in [("elites", 25.0), ("insertions", 25.0), ("found", 25.0), ("reference", 100.0)] {
        for (row, axis) in env.export_table(table).iter().flat_map(|row| [(row, 0), (row, 1)]) {
            let bin = (to_f64(&row["measures"][axis]) * bins - 1e-9).ceil().clamp(1.0, bins) - 1.0;
            assert_eq!(bin, to_f64(&row["cell"][axis]), "{table}");
        }
    }
    assert!(env.run("status run").assert_ok().contains("CPPN nodes"));
}

#[test]
fn threshold_that_would_empty_map_is_ignored() {
    let env = TestEnvironment::new();
    env.run(&format!(
        "run --out run --iterations 4 {SMALL} --map dynamic {QUICK_TRAINING} --set archive.threshold=220"
    ))
    .assert_ok();
    assert!(to_f64(&env.get_status("run")["num_elites"]) > 1.0);
}

#[test]
fn modified_weights_or_rebinned_rows_are_detected() {
    for statement in [
        "UPDATE trainings SET weights = (SELECT weights FROM trainings WHERE after_iteration = 0)",
        "UPDATE trainings SET weights = x'01'",
        "DELETE FROM rebinned WHERE pair = (SELECT max(pair) FROM rebinned)",
        "INSERT INTO trainings SELECT 9, terrains, loss, weights FROM trainings LIMIT 1",
    ] {
        let env = TestEnvironment::with_dynamic_run(4);
        env.open_database().execute(statement, []).unwrap();
        env.run("resume run --iterations 9").assert_error(2, "the database is damaged");
    }
}
