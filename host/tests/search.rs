//! MAP-Elites against a reference model, with a mock evaluator instead of the physics.

use std::collections::{BTreeMap, BTreeSet};

use ambler::config::{Config, Method, Preset};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::episode::{self, End};
use ambler::kernel::{Genome, Real, Terrain};
use ambler::search::episode::{EpisodeSpec, Outcome};
use ambler::search::{GridArchive, Search};

/// Derives a multiple of 20 from the genome as the fitness, so ties and exact threshold values are common.
#[derive(Default)]
struct MockEvaluator {
    evaluated: Vec<(EpisodeSpec, f64)>,
}

impl Evaluator for MockEvaluator {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, ambler::evaluate::EvaluationError> {
        let to_outcome = |spec: &EpisodeSpec| {
            let fitness = Real::from_num(
                spec.creature.as_genome().unwrap().bits.iter().map(|&byte| u32::from(byte)).sum::<u32>() % 12 * 20,
            );
            self.evaluated.push((spec.clone(), fitness.into()));
            Outcome { fitness, steps: 1, end: End::Timeout, modules: 1, behaviour: Default::default(), digest: 0 }
        };
        Ok(specs.iter().map(to_outcome).collect())
    }
}

fn normalize_heights(terrain: &Terrain) -> Vec<f64> {
    terrain.heights().iter().map(|&height| f64::from(height) / 24.0).collect()
}

fn compute_cell(terrain: &Terrain, bins: f64) -> [u32; 2] {
    let heights = normalize_heights(terrain);
    let steepness = 50.0 * heights.windows(2).map(|solution| (solution[1] - solution[0]).abs()).sum::<f64>() / 199.0;
    [heights.iter().copied().fold(0.0, f64::max), steepness]
        .map(|measure| ((measure * bins).ceil() - 1.0).clamp(0.0, bins - 1.0) as u32)
}

fn get_elite_indices(grid: &GridArchive) -> BTreeMap<[u32; 2], usize> {
    grid.elites().map(|(cell, solution)| ([cell[0], cell[1]], solution.id as usize - 1)).collect()
}

fn run_mock_search() -> (Search, Vec<(EpisodeSpec, f64)>) {
    let mut config = Config { batch_size: 100, ..Preset::Paper.into() };
    (config.cppn.perturb_deviation, config.mutation.terrain_probability) = (0.7, 0.6);
    let (mut search, mut evaluator) = (Search::new(config).unwrap(), MockEvaluator::default());
    for _ in 0..60 {
        ambler::run::run_iteration(&mut search, &mut evaluator).unwrap();
    }
    (search, evaluator.evaluated)
}

#[test]
fn archives_match_reference_model_of_paper() {
    let (search, evaluated) = run_mock_search();
    let (mut maps, mut lists) =
        ([BTreeMap::<_, usize>::new(), BTreeMap::new()], [Vec::<(usize, Vec<f64>)>::new(), Vec::new()]);
    for (index, (spec, fitness)) in evaluated.iter().enumerate() {
        for (map, (bins, threshold)) in
            maps.iter_mut().zip([(25.0, if index < 100 { -1.0 } else { 100.0 }), (100.0, -1.0)])
        {
            let cell = compute_cell(&spec.terrain, bins);
            if *fitness > map.get(&cell).map_or(threshold, |&elite| evaluated[elite].1) {
                map.insert(cell, index);
            }
        }
        let heights = normalize_heights(&spec.terrain);
        for (list, (threshold, min_distance)) in lists.iter_mut().zip([(0.0, 25.0), (200.0, 2.5)]) {
            if *fitness > threshold
                && list
                    .iter()
                    .all(|(_, other)| heights.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>() > min_distance)
            {
                list.push((index, heights.clone()));
            }
        }
    }
    let archives = search.archives();
    assert_eq!([get_elite_indices(&archives.map), get_elite_indices(&archives.reference)], maps);
    for (list, expected) in [&archives.found, &archives.solved].into_iter().zip(lists) {
        assert!(
            expected.len() > 20
                && list
                    .solutions()
                    .iter()
                    .map(|solution| solution.id as usize - 1)
                    .eq(expected.iter().map(|entry| entry.0))
        );
    }
}

#[test]
fn elites_cover_every_bin_of_each_axis() {
    let (search, _) = run_mock_search();
    for axis in 0..2 {
        let bins: BTreeSet<_> = search.archives().map.elites().map(|(cell, _)| cell[axis]).collect();
        assert_eq!(bins.len(), 25, "axis {axis} has only {bins:?}");
    }
}

#[test]
fn parents_are_sampled_uniformly_and_one_fifth_of_terrains_are_mutated() {
    let (search, _) = run_mock_search();
    let mut config = Config { batch_size: 50_000, ..Preset::Paper.into() };
    config.mutation.bit_flip_probability = 0.0;
    let mut evaluator = MockEvaluator::default();
    let mut resumed = Search::resume(search.state().clone(), config, Default::default()).unwrap();
    ambler::run::run_iteration(&mut resumed, &mut evaluator).unwrap();

    let mut sample_counts: BTreeMap<_, f64> =
        search.archives().map.elites().map(|(_, solution)| (solution.genome.bits, 0.0)).collect();
    evaluator
        .evaluated
        .iter()
        .for_each(|(spec, _)| *sample_counts.get_mut(&spec.creature.as_genome().unwrap().bits).unwrap() += 1.0);
    let mean = 50_000.0 / sample_counts.len() as f64;
    assert!(
        sample_counts.values().all(|count| (count - mean).abs() < 5.0 * mean.sqrt()),
        "{:?}",
        sample_counts.values()
    );

    let inherited: BTreeSet<_> = search
        .archives()
        .map
        .elites()
        .map(|(_, solution)| std::sync::Arc::as_ptr(solution.terrain.phenotype()))
        .collect();
    let mutated_count = evaluator
        .evaluated
        .iter()
        .filter(|(spec, _)| !inherited.contains(&std::sync::Arc::as_ptr(&spec.terrain)))
        .count();
    assert!((9600..10_400).contains(&mutated_count), "{mutated_count}");
}

/// Episodes of very different lengths end out of order, on whichever thread took them.
#[test]
fn outcomes_keep_input_order_for_any_thread_count() {
    let build_spec = |index: u32| {
        let genome = Genome::from_bits(std::array::from_fn(|byte| (index * 131 + byte as u32 * (index + 29)) as u8));
        EpisodeSpec::new(genome, Terrain::FLAT, episode::World { steps: 1 + index * 37 % 200, ..Default::default() })
    };
    let specs: Vec<_> = (0..150).map(build_spec).collect();
    let expected: Vec<_> = specs.iter().map(|spec| spec.evaluate()).collect();
    for thread_count in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        for count in [0, 1, 5, 150] {
            assert_eq!(pool.install(|| CpuEvaluator::default().evaluate(&specs[..count])).unwrap(), expected[..count]);
        }
    }
}

#[test]
fn jointly_evaluated_searches_match_separate_runs() {
    let create_search = |method| Search::new(Config { method, batch_size: 40, ..Config::default() }).unwrap();
    let mut searches = [Method::MapElites, Method::Poet, Method::Nslc].map(create_search);
    let mut expected = searches.clone();
    for _ in 0..6 {
        let batches = searches.each_ref().map(|search| search.ask().unwrap());
        let specs: Vec<_> = batches.iter().flat_map(|batch| batch.specs().to_vec()).collect();
        let outcomes = MockEvaluator::default().evaluate(&specs).unwrap();
        for ((search, batch), outcomes) in searches.iter_mut().zip(batches).zip(outcomes.chunks(40)) {
            search.tell(&batch, outcomes).unwrap();
        }
        expected
            .iter_mut()
            .for_each(|search| drop(ambler::run::run_iteration(search, &mut MockEvaluator::default()).unwrap()));
    }
    let compute_digests = |searches: [Search; 3]| searches.map(|search| search.state().compute_digest());
    assert_eq!(compute_digests(searches), compute_digests(expected));
}

#[test]
fn stale_or_foreign_batch_and_wrong_outcome_count_are_rejected() {
    let [mut search, other] =
        [1, 2].map(|seed| Search::new(Config { seed, batch_size: 10, ..Config::default() }).unwrap());
    let ask = |search: &Search| search.ask().unwrap();
    let (stale, outcomes) = (ask(&search), MockEvaluator::default().evaluate(ask(&search).specs()).unwrap());
    assert!(search.tell(&ask(&other), &outcomes).is_err());
    search.tell(&ask(&search), &outcomes).unwrap();
    let expected = search.state().compute_digest();
    assert!(search.tell(&stale, &outcomes).is_err());
    assert!(search.tell(&ask(&search), &outcomes[1..]).is_err());
    assert_eq!(search.state().compute_digest(), expected);
}
