//! Early stopping, with the real physics.

use ambler::config::{Config, Settings};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::episode::End;
use ambler::search::Search;
use ambler::search::episode::{EpisodeSpec, Outcome};

/// Without retrials and with no threshold, nothing but early stopping keeps a truncated episode out of the map.
fn build_config(toml: &str) -> Config {
    let mut config = Config { batch_size: 60, ..Config::default() };
    (config.archive.threshold, config.archive.bins, config.retrials.count) = (0.0, 500, 0);
    (config.lineages.count, config.world.episode_steps, config.world.chase_speed) = (2, 600, 0.0);
    config.apply_toml(toml).unwrap();
    config
}

/// Returns the search after `iteration_count` iterations, and all its episodes in the order of their IDs.
fn run_search(config: Config, iteration_count: usize) -> (Search, Vec<(EpisodeSpec, Outcome)>) {
    let (mut search, mut episodes) = (Search::new(config).unwrap(), Vec::new());
    for _ in 0..iteration_count {
        let batch = search.ask().unwrap();
        let outcomes = CpuEvaluator::default().evaluate(batch.specs()).unwrap();
        search.tell(&batch, &outcomes).unwrap();
        episodes.extend(batch.specs().iter().cloned().zip(outcomes));
    }
    (search, episodes)
}

#[test]
fn archives_hold_only_outcomes_of_the_runs_own_world() {
    let (search, episodes) = run_search(build_config(""), 8);
    let (archives, world) = (search.archives(), search.config().world.to_world());
    let is_truncated = |(spec, outcome): &&(EpisodeSpec, Outcome)| {
        spec.world.steps == world.steps && spec.world.chase_speed > world.chase_speed && outcome.end == End::Caught
    };
    assert!(episodes.iter().filter(is_truncated).count() > 20);

    let elites = archives.map.elites().chain(archives.reference.elites()).map(|(_, elite)| elite);
    let solutions: Vec<_> = elites.chain(archives.found.solutions()).collect();
    assert!(solutions.iter().any(|solution| episodes[solution.id as usize - 1].0.world != world));
    for solution in solutions {
        assert_eq!(solution.to_spec(world).evaluate(), episodes[solution.id as usize - 1].1);
    }
}

#[test]
fn chasing_line_ends_at_the_set_fraction_of_the_median_fitness() {
    let (search, _) = run_search(build_config("emitters.min_pace = 0.5"), 8);
    let median = f64::from(search.ask().unwrap().specs()[0].world.chase_speed) * 600.0 / 0.5;
    let fitnesses: Vec<_> = search.archives().map.elites().map(|(_, elite)| f64::from(elite.fitness)).collect();
    let count_below = |limit: f64| fitnesses.iter().filter(|&&fitness| fitness < limit).count();
    assert!(fitnesses.len() > 4 && median > 1.0);
    assert!((count_below(median - 0.001)..count_below(median + 0.001)).contains(&(fitnesses.len() / 2)));
}

#[test]
fn other_maps_and_objectives_are_not_stopped_early() {
    for toml in ["map = 'body'", "ground = 'whole'", "objective = 'jump'"] {
        let disabled = build_config(&format!("{toml}\nemitters.min_pace = 0"));
        assert_eq!(run_search(build_config(toml), 2).1, run_search(disabled, 2).1, "{toml}");
    }
}
