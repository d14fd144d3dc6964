//! Checking that this machine reproduces golden traces and stored runs bit for bit.

use std::collections::BTreeSet;

use ambler_eval::Evaluator;
use ambler_kernel::Simd;
use ambler_search::breed::Breeding;
use ambler_search::config::{
    AutoencoderSettings, BreedConfig, Config, EmitterWeights, Initialization, Kind, MapKind, Method, Preset,
    StructureSettings,
};
use ambler_search::{Cell, Search};
use ambler_store::breeding::StoredBreeding;
use ambler_store::run::StoredRun;

use crate::{Error, Result};

/// The golden traces of the short runs. Each line has a run's name, then its digest after each iteration.
pub const RUN_TRACES: &str = include_str!("golden_run.txt");

/// The names and settings of the MAP-Elites runs in [`RUN_TRACES`]. The first fills and improves cells, and finds and
/// solves terrains. The second trains its autoencoder three times, once on more than one shard. The next four add the
/// emitters and re-evaluation, the latent and behavioural dimensions, and the two baselines, all with sine controllers
/// on whole terrains. The last three have the default preset's feedback, lineages and crossed ground, and the last one
/// its early stopping too.
pub fn list_golden_runs() -> [(&'static str, Config); 9] {
    let paper = Config { seed: 1, iterations: 8, ..Preset::Paper.into() };
    let mut dynamic = Config { map: MapKind::Dynamic, iterations: 4, batch_size: 100, ..paper.clone() };
    dynamic.autoencoder = AutoencoderSettings { interval: 2, initial_terrains: 205, epochs: 25, ..dynamic.autoencoder };
    (dynamic.archive.threshold, dynamic.cppn.perturb_deviation, dynamic.world.episode_steps) = (11.0, 0.7, 200);

    let mut default = Config { iterations: 4, batch_size: 60, initialization: Initialization::Primed, ..paper.clone() };
    default.emitters.weights =
        EmitterWeights::from_pairs(&[("mutation", 0.05), ("creature", 0.3), ("transfer", 0.2), ("terrain", 0.45)]);
    default.retrials.count = 4;
    (default.archive.threshold, default.world.episode_steps) = (11.0, 200);
    let aurora = Config { map: MapKind::Aurora, autoencoder: dynamic.autoencoder.clone(), ..default.clone() };
    let [mut poet, mut nslc] = [Method::Poet, Method::Nslc].map(|method| Config { method, ..default.clone() });
    (poet.poet.interval, poet.poet.reproduction_fitness, poet.poet.min_fitness) = (2, 12.0, 11.0);
    (nslc.nslc.population, nslc.nslc.archive_probability) = (40, 0.2);
    (nslc.dimensions.first, nslc.dimensions.second) = ("difficulty".into(), "turns".into());

    let mut crossed = Config { seed: 1, iterations: 8, batch_size: 80, ..Config::default() };
    (crossed.archive.threshold, crossed.archive.bins, crossed.world.episode_steps) = (20.0, 500, 800);
    (crossed.lineages.count, crossed.lineages.halving_generation, crossed.retrials.rounds) = (4, 1, 2);
    crossed.retrials.tie_rounds = 2;
    let stopped = crossed.clone();
    crossed.emitters.min_pace = 0.0;
    let crossed_aurora =
        Config { iterations: 3, map: MapKind::Aurora, autoencoder: dynamic.autoencoder.clone(), ..crossed.clone() };
    [
        ("run-paper", paper),
        ("run-dynamic", dynamic),
        ("run-default", default),
        ("run-aurora", aurora),
        ("run-poet", poet),
        ("run-nslc", nslc),
        ("run-crossed", crossed),
        ("run-crossed-aurora", crossed_aurora),
        ("run-early-stopping", stopped),
    ]
}

/// The names and settings of the breeding runs in [`RUN_TRACES`]: one for each estimator with the paper's encoding, one
/// of creatures, and one with the default encoding.
pub fn list_golden_breeding_runs() -> [(&'static str, Kind, BreedConfig); 4] {
    let small_config =
        |preset, kind| BreedConfig { generations: 6, population: 24, page: 12, ..BreedConfig::new(preset, kind) };
    let (mut paper, mut creatures) =
        (small_config(Preset::Paper, Kind::Structures), small_config(Preset::Default, Kind::Creatures));
    (paper.population, paper.schedule.buffer, paper.schedule.min_accuracy, paper.schedule.interval) = (48, 30, 0.0, 0);
    (paper.estimator.epochs, paper.structure.height) = (1, 2);
    (creatures.world.episode_steps, creatures.creature.min_distance) = (60, 10.0);
    let shapes = small_config(Preset::Default, Kind::Structures);
    let features = BreedConfig {
        structure: StructureSettings::from_paper(),
        species: Default::default(),
        schedule: Default::default(),
        ..shapes.clone()
    };
    [
        ("breed-structures", Kind::Structures, features),
        ("breed-paper", Kind::Structures, paper),
        ("breed-creatures", Kind::Creatures, creatures),
        ("breed-shapes", Kind::Structures, shapes),
    ]
}

/// Computes the traces of the short runs, in the format of [`RUN_TRACES`].
pub fn trace_runs(evaluator: &mut dyn Evaluator, simd: Simd) -> Result<String> {
    let mut traces = String::new();
    for (name, config) in list_golden_runs() {
        let mut search = Search::new(config)?;
        search.set_simd(simd);
        traces += name;
        for _ in 0..search.config().iterations {
            crate::run::run_iteration(&mut search, evaluator)?;
            traces += &format!(" {}", search.state().compute_digest());
        }
        traces += "\n";
    }
    for (name, kind, config) in list_golden_breeding_runs() {
        let mut breeding = Breeding::new(kind, &config, Vec::new());
        traces += name;
        for _ in 0..config.generations {
            if breeding.step(&config, false, simd, &mut |specs| evaluator.evaluate(specs))?.is_none() {
                breeding.submit_picks(&BTreeSet::from([0, 2, 3, 5]).into(), &config, simd);
            }
            traces += &format!(" {}", breeding.digest());
        }
        traces += "\n";
    }
    Ok(traces)
}

/// Repeats the short runs, and fails at the first iteration whose digest is not the stored one.
pub fn check_runs(evaluator: &mut dyn Evaluator, simd: Simd) -> Result<()> {
    let mut expected = RUN_TRACES.split_whitespace();
    for trace in trace_runs(evaluator, simd)?.lines() {
        let name = trace.split(' ').next().unwrap_or_default();
        if let Some(iteration) = trace.split(' ').position(|word| Some(word) != expected.next()) {
            return Err(Error::NotReproduced(format!("trace {name} first differs at iteration {iteration}")));
        }
    }
    Ok(())
}

/// An elite whose re-evaluation differs from its stored result.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    /// Its cell in the map.
    pub cell: Cell,
    /// Its stored fitness and step count.
    pub expected: (f64, u32),
    /// Its fitness and step count on this machine.
    pub actual: (f64, u32),
}

/// Evaluates a run's elites again, and returns those that differ in any bit of their fitness or steps.
pub fn check_elites(run: &StoredRun, evaluator: &mut dyn Evaluator) -> Result<Vec<Mismatch>> {
    let (map, world) = (&run.archives().map, run.config.world.to_world());
    let specs: Vec<_> = map.elites().map(|(_, elite)| elite.to_spec(world)).collect();
    let outcomes = evaluator.evaluate(&specs)?;
    let compared = map.elites().zip(outcomes).map(|((cell, elite), outcome)| Mismatch {
        cell,
        expected: (elite.fitness.into(), elite.steps),
        actual: (outcome.fitness.into(), outcome.steps),
    });
    Ok(compared.filter(|elite| elite.expected != elite.actual).collect())
}

/// Replays `run` from its seed and its picks, and fails unless the digests match.
pub fn check_breeding(run: &StoredBreeding, evaluator: &mut dyn Evaluator, simd: Simd) -> Result<()> {
    let (mut breeding, config) = (run.read_initial_state()?, &run.header.config);
    while breeding.generation_count() < run.generations.len() as u64 {
        let (generation, picks) = (
            breeding.generation_count(),
            run.verdicts.get(&breeding.generation_count()).map(|verdict| &verdict.selection),
        );
        if breeding.step(config, picks.is_some(), simd, &mut |specs| evaluator.evaluate(specs))?.is_none() {
            let message = format!("the seed and the picks lead to a page in generation {generation}, which had none");
            breeding.submit_picks(picks.ok_or(Error::NotReproduced(message))?, config, simd);
        }
    }
    let (actual, expected) = (breeding.digest(), &run.digest);
    let message = format!("the seed and the picks give the digest {actual}, and the run has {expected}");
    if actual == *expected { Ok(()) } else { Err(Error::NotReproduced(message)) }
}
