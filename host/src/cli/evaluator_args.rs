//! The flags that choose what evaluates.

use ambler_eval::boards::{DEFAULT_VERIFICATION_RATE, HybridEvaluator};
use ambler_eval::{CpuEvaluator, MAX_THREADS, build_thread_pool, get_default_thread_count};
use ambler_kernel::Simd;
use ambler_viewer::text::format_count;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use log::info;

use super::console::parse_number;
use super::error::{Error, Result};

#[derive(Args, Clone)]
#[command(next_help_heading = "Machine (no result depends on these)")]
pub struct EvaluatorArgs {
    /// Threads that evaluate; 0 leaves it to the nodes [default: the cores allowed to the process]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=MAX_THREADS as i64))]
    threads: Option<u16>,
    /// The vector instructions to use
    #[arg(long, default_value = "auto", value_parser = build_simd_parser())]
    simd: SimdChoice,
    /// A board's serial port; may be repeated
    #[arg(long = "node", value_name = "PORT")]
    pub nodes: Vec<String>,
    /// The fraction of a board's results that this machine recomputes to verify them
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_VERIFICATION_RATE, value_parser = |text: &str| parse_number(text, 0.01, 1.0))]
    recheck: f64,
}

#[derive(Clone, Copy)]
struct SimdChoice(Option<Simd>);

fn build_simd_parser() -> impl TypedValueParser<Value = SimdChoice> {
    PossibleValuesParser::new(["auto"].into_iter().chain(Simd::ALL.map(Simd::name)))
        .map(|name| SimdChoice(Simd::ALL.into_iter().find(|simd| simd.name() == name)))
}

impl EvaluatorArgs {
    /// The instruction set that was requested, if any.
    pub fn requested_simd(&self) -> Option<Simd> {
        self.simd.0
    }

    pub fn build_cpu_evaluator(&self) -> Result<CpuEvaluator> {
        Ok(self.simd.0.map_or(Ok(CpuEvaluator::default()), CpuEvaluator::with_simd)?)
    }

    pub fn thread_count(&self) -> usize {
        self.threads.map_or_else(get_default_thread_count, usize::from)
    }

    /// Runs `work` on a thread pool of the chosen size. With boards, it then logs each device's number of results.
    pub fn run<T: Send>(&self, work: impl FnOnce(&mut HybridEvaluator) -> Result<T> + Send) -> Result<T> {
        let (cpu, threads) = (self.build_cpu_evaluator()?, self.thread_count());
        if threads == 0 && self.nodes.is_empty() {
            return Err(Error::usage("--threads", "0 leaves the work to the boards, so it needs a --node"));
        }
        let mut evaluator = HybridEvaluator::start(cpu, threads > 0, &self.nodes, self.recheck)?;
        let result = build_thread_pool(threads.max(1))?.install(|| work(&mut evaluator));
        if !self.nodes.is_empty() {
            let lines = evaluator
                .list_accepted_counts()
                .into_iter()
                .map(|(device, count)| format!("\n{:>11}  {device}", format_count(count)));
            info!("\nAccepted results:{}", lines.collect::<String>());
        }
        result
    }
}
