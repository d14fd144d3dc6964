//! A search for efficient walkers, mapped by their mass, with an emitter that learns which gait frequencies succeed.
//!
//! It runs once without a pause, and once with a stop and a resume, and checks that both give the same digest.

use ambler::config::Config;
use ambler::evaluate::CpuEvaluator;
use ambler::kernel::Creature;
use ambler::run::{Run, RunBuilder};
use ambler::search::{
    AddStatus, Axis, ComponentError, Emitter, EmitterContext, EmitterResult, EvaluatedEpisode, Extensions, Measure,
    MeasureValue, Solution,
};

/// A measure: the creature's mass.
struct Mass;

const MASS_RANGE: [f64; 2] = [0.0, 10.0];

impl Measure for Mass {
    fn describe(&self, _: &Config) -> Axis {
        Axis::new("Mass", "kg", MASS_RANGE)
    }

    fn compute(&self, episodes: &[EvaluatedEpisode]) -> Result<Vec<MeasureValue>, ComponentError> {
        let compute_mass =
            |episode: &EvaluatedEpisode| Creature::decode(episode.genome, episode.world.motor_torque).assembly().mass();
        Ok(episodes.iter().map(|episode| MeasureValue::from_range(compute_mass(episode).into(), MASS_RANGE)).collect())
    }
}

/// An objective: the distance for each joule of motor work, with a constant that keeps it finite.
fn compute_efficiency(episode: &EvaluatedEpisode) -> f64 {
    f64::from(episode.outcome.fitness) / (1000.0 + episode.outcome.behaviour.motor_work.to_num::<f64>())
}

/// An emitter that gives all of an elite's oscillators one frequency, and prefers those that have improved the map.
struct FrequencyEmitter;

impl Emitter for FrequencyEmitter {
    /// The number of successes of each of the 16 values of the frequency gene.
    type State = [u64; 16];

    fn ask(&self, success_counts: &Self::State, context: &mut EmitterContext) -> Solution {
        let (_, parent) = context.sample_elite();
        let candidates = [(); 2].map(|()| context.random.draw_index(16));
        let frequency = std::cmp::max_by_key(candidates[0], candidates[1], |&frequency| success_counts[frequency]);
        let mut genome = parent.genome;
        for module in genome.tree() {
            let [_amplitude_gene, frequency_gene, _phase_gene] = module.controller_genes();
            genome.set_gene(frequency_gene, frequency as u8);
        }
        Solution::from_parent(parent, genome)
    }

    fn tell(&self, success_counts: &mut Self::State, results: &[EmitterResult]) {
        for EmitterResult { solution, .. } in results.iter().filter(|result| result.status != AddStatus::Rejected) {
            let [_, frequency_gene, _] = solution.genome.tree()[0].controller_genes();
            success_counts[usize::from(solution.genome.gene(frequency_gene))] += 1;
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let extensions = Extensions::default()
        .with_measure(0, Mass)
        .with_objective("Efficiency", compute_efficiency)
        .with_emitter("Frequency", 0.5, FrequencyEmitter);
    let mut config = Config { batch_size: 100, iterations: 8, ..Config::default() };
    (config.dimensions.second, config.archive.threshold) = ("ground_share".into(), 12.0);
    let (directory, evaluator) = (tempfile::tempdir()?, &mut CpuEvaluator::default());
    let create_run = |name: &str, iterations: u64| {
        let builder = RunBuilder::new(Config { iterations, ..config.clone() });
        RunBuilder { extensions: extensions.clone(), ..builder }.create(&directory.path().join(name))
    };

    let mut uninterrupted = create_run("uninterrupted", 8)?;
    uninterrupted.run(evaluator, &mut |_| {})?;
    for (cell, elite) in uninterrupted.search().archives().map.elites() {
        println!("{cell:?} fitness {:.1}, efficiency {:.4}", elite.fitness, elite.objective);
    }

    create_run("resumed", 4)?.run(evaluator, &mut |_| {})?;
    let mut resumed = Run::resume(&directory.path().join("resumed"), extensions, Some(8))?;
    resumed.run(evaluator, &mut |_| {})?;
    let [expected, found] = [uninterrupted, resumed].map(|run| run.search().state().compute_digest());
    assert_eq!(found, expected);
    println!("Both runs have the digest {found}.");
    Ok(())
}
