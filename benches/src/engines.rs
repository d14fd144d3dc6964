//! Timing one engine on one core.

use std::fmt;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use ambler::audit::box2d::Box2d;
use ambler::audit::reference::{self, Scene};
use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::Simd;
use ambler::search::episode::{EpisodeSpec, heights_to_f64};

use crate::rapier::Rapier;

#[derive(Clone)]
pub enum Engine {
    Box2d {
        substeps: i32,
    },
    Rapier,
    /// `CpuEvaluator`, at the given SIMD level or at the detected one.
    Library(Option<Simd>),
    /// `ambler eval` on a file, from the start of the process to its end.
    Command(PathBuf, Simd),
}

pub struct Timing {
    pub time: Duration,
    pub steps: u64,
    pub total_fitness: f64,
}

impl Timing {
    fn new(time: Duration, results: impl Iterator<Item = (f64, u32)>) -> Self {
        let (total_fitness, steps) =
            results.fold((0.0, 0), |sums, (fitness, steps)| (sums.0 + fitness, sums.1 + u64::from(steps)));
        Self { time, steps, total_fitness }
    }

    pub fn microseconds_per_step(&self) -> f64 {
        self.time.as_secs_f64() * 1e6 / self.steps as f64
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Box2d { substeps } => format!("Box2D 3, {substeps} substeps"),
            Self::Rapier => "Rapier".to_owned(),
            Self::Library(simd) => format!("Ambler, {}", simd.map_or("auto", Simd::name)),
            Self::Command(_, simd) => format!("ambler eval, {}", simd.name()),
        })
    }
}

impl Engine {
    /// Ambler's time includes genome decoding and set-up. Box2D's and Rapier's times do not.
    pub fn measure(&self, specs: &[EpisodeSpec]) -> Timing {
        match self {
            Self::Box2d { substeps } => time_external_engine(specs, |layout| Box2d::new(layout, *substeps)),
            Self::Rapier => time_external_engine(specs, Rapier::new),
            Self::Library(simd) => time_library(specs, *simd),
            Self::Command(program, simd) => {
                time_command(specs, Command::new(program).args(["eval", "--threads", "1", "--simd", simd.name()]))
            }
        }
    }
}

fn time_external_engine<E: reference::Engine>(specs: &[EpisodeSpec], build: impl Fn(&Scene) -> E) -> Timing {
    let mut time = Duration::ZERO;
    let run = |spec| {
        let layout = Scene::from_spec(spec);
        let (mut engine, start) = (build(&layout), Instant::now());
        let result = layout.run_episode(&mut engine);
        time += start.elapsed();
        result
    };
    let results: Vec<_> = specs.iter().map(run).collect();
    Timing::new(time, results.into_iter())
}

fn time_library(specs: &[EpisodeSpec], simd: Option<Simd>) -> Timing {
    let mut evaluator =
        simd.map_or(Ok(CpuEvaluator::default()), CpuEvaluator::with_simd).expect("the CPU must support the SIMD level");
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("cannot start a thread");
    thread_pool.install(|| {
        let start = Instant::now();
        let outcomes = evaluator.evaluate(specs).expect("CPU evaluation cannot fail");
        Timing::new(start.elapsed(), outcomes.iter().map(|outcome| (outcome.fitness.into(), outcome.steps)))
    })
}

fn time_command(specs: &[EpisodeSpec], command: &mut Command) -> Timing {
    let mut file = tempfile::NamedTempFile::new().expect("cannot create a temporary file");
    for spec in specs {
        let (key, creature) = spec.creature.to_json_entry();
        let line = serde_json::json!({key: creature, "heights": heights_to_f64(&spec.terrain)});
        file.write_all(format!("{line}\n").as_bytes()).expect("cannot write the cases");
    }
    let start = Instant::now();
    let output = command.arg(file.path()).output().expect("cannot start `ambler eval`");
    let time = start.elapsed();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let results = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>().flatten();
    Timing::new(
        time,
        results.filter_map(|result| Some((result["fitness"].as_f64()?, result["steps"].as_u64()? as u32))),
    )
}
