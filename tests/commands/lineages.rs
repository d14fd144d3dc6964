//! Lineages, ties and retrial rounds, with a mock evaluator instead of the physics.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ambler::config::{Config, Settings};
use ambler::evaluate::Evaluator;
use ambler::kernel::episode::End;
use ambler::kernel::{Genome, Real};
use ambler::search::episode::{EpisodeSpec, Outcome, World};
use ambler::search::{MapStatistics, Search};

use super::*;

/// Computes each fitness with the closure `F`.
struct MockEvaluator<F>(F);

impl<F: FnMut(&EpisodeSpec) -> f64> Evaluator for MockEvaluator<F> {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>, ambler::evaluate::EvaluationError> {
        let to_outcome = |spec| {
            let fitness = Real::from_num(self.0(spec));
            Outcome { fitness, steps: 1, end: End::Timeout, modules: 1, behaviour: Default::default(), digest: 0 }
        };
        Ok(specs.iter().map(to_outcome).collect())
    }
}

fn run_mock_search(settings: &str, iterations: u64, compute_fitness: impl FnMut(&EpisodeSpec) -> f64) -> Search {
    let mut config = Config { batch_size: 200, ..Config::default() };
    config.apply_toml(settings).unwrap();
    let (mut search, mut evaluator) = (Search::new(config).unwrap(), MockEvaluator(compute_fitness));
    (0..iterations).for_each(|_| drop(ambler::run::run_iteration(&mut search, &mut evaluator).unwrap()));
    assert_eq!(search.stats().evaluations, 200 * iterations);
    search
}

/// Early stopping changes only the chasing line, which does not perturb an episode.
fn is_perturbed(spec: &EpisodeSpec) -> bool {
    spec.world != World { chase_speed: spec.world.chase_speed, ..World::default() }
}

/// Returns 100 if all weights are 0, and increases with their mean.
fn score_weights(genome: &Genome) -> f64 {
    100.0 + genome.weights.as_flattened().iter().map(|&weight| f64::from(weight)).sum::<f64>() / 128.0
}

#[test]
fn training_improves_lineages_and_halving_keeps_best() {
    let search = run_mock_search("lineages.count = 8\nlineages.halving_generation = 3", 60, |spec| {
        score_weights(spec.creature.as_genome().unwrap())
    });
    let lineages = search.state().to_checkpoint().lineages;
    let generation_counts: Vec<_> = lineages.iter().map(|lineage| lineage.generation_count).collect();
    // Two lineages train in each iteration after the first: 8 for 3 generations, 4 for 3 more, and 2 for the other 41.
    assert_eq!(generation_counts, [47, 47, 6, 6, 3, 3, 3, 3]);
    assert!(lineages.iter().enumerate().all(|(rank, lineage)| lineage.is_training == (rank < 2)));
    assert!(lineages[2].score >= lineages[3].score && lineages[4..].is_sorted_by(|a, b| a.score >= b.score));
    for lineage in &lineages[..2] {
        assert!(score_weights(&lineage.parents[0]) > score_weights(&lineage.founder.genome) + 10.0);
    }
}

#[test]
fn episodes_in_perturbed_worlds_enter_no_archive() {
    let search = run_mock_search("", 12, |spec| if is_perturbed(spec) { 220.0 } else { 150.0 });
    let archives = search.archives();
    let elites = archives.map.elites().chain(archives.reference.elites()).map(|(_, solution)| solution);
    assert!(
        elites.chain(archives.found.solutions()).all(|solution| solution.fitness == 150)
            && archives.solved.solutions().is_empty()
    );
}

#[test]
fn tied_cells_are_distributed_among_donors() {
    let search = run_mock_search("lineages.count = 12\nlineages.donor_count = 4\narchive.bins = 8", 150, |_| 220.0);
    let (archives, mut expected_counts) = (search.archives(), BTreeMap::new());
    archives.map.elites().for_each(|(_, elite)| *expected_counts.entry(elite.founder.unwrap()).or_default() += 1);
    assert_eq!(archives.map.get_descendant_counts(), &expected_counts);
    let counts: Vec<u64> =
        search.state().to_checkpoint().lineages[..4].iter().map(|donor| expected_counts[&donor.founder.id]).collect();
    let elite_count = search.stats().num_elites;
    assert!(elite_count > 30 && counts.iter().all(|count| 5 * count > elite_count), "{counts:?} of {elite_count}");
    assert_eq!(MapStatistics::from_map(&archives.map).major_founders, Some(4));
}

#[test]
fn insertion_requires_all_retrial_rounds_with_varied_starts_and_terrains() {
    let (mut perturbed_counts, mut starts, mut terrains) = (HashMap::<_, u64>::new(), BTreeSet::new(), BTreeSet::new());
    let search = run_mock_search("lineages.count = 0\nretrials.least_kept = 0.95", 30, |spec| {
        let count = perturbed_counts.entry(*spec.creature.as_genome().unwrap()).or_default();
        if is_perturbed(spec) {
            *count += 1;
            starts.insert((spec.world.tilt, spec.world.lift, spec.world.nudge));
            terrains.insert(*spec.terrain.heights());
        }
        // A creature with an odd first weight fails in the last episode of its third round.
        if *count == 12 && spec.creature.as_genome().unwrap().weights[0][0] % 2 != 0 { 0.0 } else { 220.0 }
    });
    assert!(starts.len() > 100 && terrains.len() > starts.len() * 9 / 10);
    let later_elites: Vec<_> = search.archives().map.elites().filter(|(_, elite)| elite.iteration > 1).collect();
    assert!(later_elites.len() > 10);
    for (_, elite) in later_elites {
        assert_eq!(perturbed_counts[&elite.genome], 12);
        assert_eq!(elite.genome.weights[0][0] % 2, 0);
    }
}

#[test]
fn tie_break_takes_eight_rounds_and_prefers_higher_retained_fitness() {
    // Every solution finishes. In a perturbed world it retains 86% to 96% of its fitness, depending on its first
    // weight, so none is robust.
    let compute_retained = |genome: &Genome| 0.86 + 0.02 * f64::from(genome.weights[0][0].rem_euclid(6));
    let mut config = Config { batch_size: 200, ..Config::default() };
    config.apply_toml("lineages.count = 4\narchive.bins = 6").unwrap();
    let mut evaluator = MockEvaluator(|spec: &EpisodeSpec| {
        220.0 * if is_perturbed(spec) { compute_retained(spec.creature.as_genome().unwrap()) } else { 1.0 }
    });
    let (mut search, mut elites, mut tie_count) = (Search::new(config).unwrap(), HashMap::new(), 0);
    for insertion in (0..150).flat_map(|_| ambler::run::run_iteration(&mut search, &mut evaluator).unwrap().insertions)
    {
        let round_count = insertion.solution.retrials.map(|record| record.round_count);
        match elites.insert(insertion.cell, insertion.solution.clone()) {
            None => assert!(matches!(round_count, None | Some(3))),
            Some(replaced) => {
                assert_eq!(round_count, Some(8));
                assert!(compute_retained(&insertion.solution.genome) >= compute_retained(&replaced.genome));
                tie_count += 1;
            }
        }
    }
    assert!(tie_count > 10, "{tie_count}");
}

#[test]
fn stored_founder_matches_root_of_parent_chain() {
    let env = TestEnvironment::with_run(25);
    let query = "WITH RECURSIVE line(id, founder) AS (
        SELECT id, id FROM pairs WHERE parent IS NULL
        UNION ALL SELECT pairs.id, line.founder FROM pairs JOIN line ON pairs.parent = line.id
    ) SELECT count(*), count(DISTINCT line.founder) FROM elites JOIN line ON line.id = pair JOIN pairs USING (id, founder)";
    let counts: (u64, u64) = env.open_database().query_one(query, [], |row| row.try_into()).unwrap();
    let status = env.get_status("run");
    assert_eq!(
        [counts.0, counts.1].map(Value::from),
        ["num_elites", "surviving_founders"].map(|key| status[key].clone())
    );
    assert!(env.export_table("elites").iter().any(|row| row["parent"].is_u64()));
}

#[test]
fn controller_setting_determines_genome_length() {
    for (flags, expected_length) in
        [("", 232), ("--set controller=sine", 72), ("--preset paper --set controller=feedback", 232)]
    {
        let env = TestEnvironment::new();
        env.run(&format!("run --out run --iterations 8 {SMALL} {flags}")).assert_ok();
        let mut offspring = env.export_table("reference");
        offspring.retain(|row| row["parent"].is_u64());
        let lengths: BTreeSet<_> = offspring.iter().map(|row| row["genome"].as_str().unwrap().len()).collect();
        assert_eq!(lengths, [expected_length].into(), "{flags}");
    }
}
