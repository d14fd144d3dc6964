//! Evaluating on this machine's cores and on boards together, without having to trust the boards.
//!
//! When threads evaluate too, the boards speculatively run the episodes that the threads would reach last. A thread
//! that reaches such an episode before the board's result runs it itself, so the host never waits for a board.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ambler_search::Batch;
use ambler_search::episode::{EpisodeSpec, Outcome};

use super::BoardTask;
use super::pool::{BoardPool, SpeculativeTask};
use crate::cpu::{CHUNK_SIZE, CpuEvaluator};
use crate::evaluator::{EvaluationError, Evaluator, Result};

/// The default fraction of a board's results that the host recomputes.
pub const DEFAULT_VERIFICATION_RATE: f64 = 0.125;

/// The speculative tasks queued per board when threads evaluate too. This exceeds what a board completes in one batch.
const SPECULATIVE_TASKS_PER_BOARD: usize = 32;

/// The maximum number of unverified results retained per board, which is hours of its work.
const MAX_UNVERIFIED_RESULTS: usize = 20_000;

/// The state that all clones of a [`HybridEvaluator`] share.
struct Shared {
    pool: Arc<BoardPool>,
    /// The number of accepted results of each board, then of the host.
    accepted_counts: Vec<AtomicU64>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.pool.close();
    }
}

/// The verification state of one board.
#[derive(Clone, Default)]
struct VerificationState {
    /// Grows by the verification rate with each result. A result is verified when this reaches 1.
    credit: f64,
    /// The most recent results that were returned without verification.
    unverified: VecDeque<(EpisodeSpec, Outcome)>,
}

/// Evaluates on the threads of the current `rayon` pool and on any number of boards. Clones share the boards.
#[derive(Clone)]
pub struct HybridEvaluator {
    cpu: CpuEvaluator,
    uses_threads: bool,
    verification_rate: f64,
    shared: Arc<Shared>,
    verification: Vec<VerificationState>,
}

impl HybridEvaluator {
    /// Connects to the boards at `ports` in the background. `cpu` verifies the fraction `verification_rate` of each
    /// board's results, and its last result in each batch. If `uses_threads` is false, `cpu` does nothing else.
    pub fn start(cpu: CpuEvaluator, uses_threads: bool, ports: &[String], verification_rate: f64) -> Result<Self> {
        let mut seen = BTreeSet::new();
        if let Some(port) =
            ports.iter().find(|port| !seen.insert(std::fs::canonicalize(port).unwrap_or_else(|_| port.into())))
        {
            return Err(EvaluationError::DuplicatePort(port.clone()));
        }
        let accepted_counts = (0..=ports.len()).map(|_| AtomicU64::new(0)).collect();
        let shared = Arc::new(Shared { pool: BoardPool::start(ports)?, accepted_counts });
        Ok(Self {
            cpu,
            uses_threads,
            verification_rate,
            shared,
            verification: vec![VerificationState::default(); ports.len()],
        })
    }

    /// The instruction set of the CPU evaluator.
    pub fn simd(&self) -> ambler_kernel::Simd {
        self.cpu.simd()
    }

    /// The CPU evaluator, or `None` if it only verifies.
    pub fn cpu(&self) -> Option<&CpuEvaluator> {
        self.uses_threads.then_some(&self.cpu)
    }

    /// Describes the hardware, as in "2 threads with avx2, and 1 node".
    pub fn describe(&self) -> String {
        let format_count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let threads = self.uses_threads.then(|| {
            format!("{} with {}", format_count(rayon::current_num_threads(), "thread"), self.cpu.simd().name())
        });
        let boards = (!self.verification.is_empty()).then(|| format_count(self.verification.len(), "node"));
        threads.into_iter().chain(boards).collect::<Vec<_>>().join(", and ")
    }

    /// Returns the name and the number of accepted results of each board, then of the host.
    pub fn list_accepted_counts(&self) -> Vec<(String, u64)> {
        let names = (0..self.verification.len())
            .map(|board| self.shared.pool.describe(board))
            .chain(["this machine".to_owned()]);
        names.zip(self.shared.accepted_counts.iter().map(|count| count.load(Relaxed))).collect()
    }

    /// Returns each episode's outcome with the index of the board that computed it. The host's index is the board
    /// count.
    fn dispatch(
        &mut self,
        specs: &[EpisodeSpec],
        get_task: impl Fn(usize) -> BoardTask,
    ) -> Result<Vec<(usize, Outcome)>> {
        let (pool, host) = (&self.shared.pool, self.verification.len());
        if !self.uses_threads {
            let tasks = pool.submit((0..specs.len()).map(get_task));
            let status = pool.wait_for(&tasks);
            let results = tasks.iter().filter_map(|task| task.cancel()).collect();
            return status.map(|()| results);
        }
        let mut tasks = BTreeMap::<usize, Arc<SpeculativeTask>>::new();
        let outcomes = self.cpu.evaluate_chunk(specs, |reverse_order| {
            let offloaded: Vec<_> = reverse_order.take(SPECULATIVE_TASKS_PER_BOARD * host).collect();
            tasks.extend(offloaded.iter().copied().zip(pool.submit(offloaded.iter().copied().map(get_task))));
            let tasks = tasks.clone();
            move |index| tasks.get(&index).is_none_or(|task| task.cancel().is_none())
        });
        let merge = |(index, local): (usize, Option<Outcome>)| {
            local.map(|local| (host, local)).or_else(|| tasks[&index].cancel())
        };
        Ok(outcomes.into_iter().enumerate().filter_map(merge).collect())
    }

    /// Recomputes the `results` at `indices`, and disables any board whose result differs.
    fn recompute(&mut self, specs: &[EpisodeSpec], results: &mut [(usize, Outcome)], indices: &[usize]) -> Result<()> {
        let outcomes = self.cpu.evaluate(&indices.iter().map(|&index| specs[index].clone()).collect::<Vec<_>>())?;
        for (&index, expected) in indices.iter().zip(outcomes) {
            let (board, actual) = &mut results[index];
            self.shared.pool.verify(*board, actual, &expected);
            *actual = expected;
        }
        Ok(())
    }

    /// Verifies a sample of each board's results, and all results of a faulty board.
    fn verify_sample(&mut self, specs: &[EpisodeSpec], results: &mut [(usize, Outcome)]) -> Result<()> {
        for board in 0..self.verification.len() {
            let indices: Vec<_> = (0..results.len()).filter(|&index| results[index].0 == board).collect();
            let state = &mut self.verification[board];
            let (sampled, unverified): (Vec<_>, Vec<_>) = indices.iter().partition(|&index| {
                state.credit += self.verification_rate;
                let is_due = state.credit >= 1.0 || Some(index) == indices.last();
                state.credit = (state.credit - f64::from(is_due)).max(0.0);
                is_due
            });
            self.recompute(specs, results, &sampled)?;
            if self.shared.pool.is_faulty(board) {
                self.recompute(specs, results, &unverified)?;
                indices.iter().for_each(|&index| results[index].0 = self.verification.len());
            } else {
                let retained = &mut self.verification[board].unverified;
                retained.extend(unverified.iter().map(|&index| (specs[index].clone(), results[index].1)));
                retained.drain(..retained.len().saturating_sub(MAX_UNVERIFIED_RESULTS));
            }
        }
        Ok(())
    }

    /// Recomputes the unverified results that faulty boards returned in earlier batches, and fails if any differs.
    fn verify_history(&mut self) -> Result<()> {
        let faulty = self.verification.iter_mut().enumerate().filter(|(board, _)| self.shared.pool.is_faulty(*board));
        let (specs, returned): (Vec<_>, Vec<_>) =
            faulty.flat_map(|(_, state)| std::mem::take(&mut state.unverified)).unzip();
        if self.cpu.evaluate(&specs)? == returned { Ok(()) } else { Err(EvaluationError::ResultsInvalidated) }
    }

    fn evaluate_tasks(&mut self, specs: &[EpisodeSpec], get_task: impl Fn(usize) -> BoardTask) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(specs.len());
        for chunk in specs.chunks(CHUNK_SIZE) {
            let results = self.dispatch(chunk, |index| get_task(outcomes.len() + index));
            let results = results.and_then(|mut results| self.verify_sample(chunk, &mut results).map(|()| results));
            self.verify_history()?;
            for (evaluator, outcome) in results? {
                self.shared.accepted_counts[evaluator].fetch_add(1, Relaxed);
                outcomes.push(outcome);
            }
        }
        Ok(outcomes)
    }
}

impl Evaluator for HybridEvaluator {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>> {
        let has_genome = |spec: &EpisodeSpec| spec.creature.as_genome().is_some();
        if specs.iter().all(has_genome) {
            return self.evaluate_tasks(specs, |index| specs[index].clone().into());
        }
        // The serial protocol carries only genomes, so this machine evaluates the other creatures.
        let (remote, local): (Vec<_>, Vec<_>) = specs.iter().cloned().partition(has_genome);
        let mut outcomes = [self.cpu.evaluate(&local)?.into_iter(), self.evaluate(&remote)?.into_iter()];
        self.shared.accepted_counts[self.verification.len()].fetch_add(local.len() as u64, Relaxed);
        Ok(specs.iter().filter_map(|spec| outcomes[usize::from(has_genome(spec))].next()).collect())
    }

    fn evaluate_batch(&mut self, batch: &Batch) -> Result<Vec<Outcome>> {
        let cppns: Vec<_> = batch.iter_cppns().collect();
        self.evaluate_tasks(batch.specs(), |index| BoardTask {
            spec: batch.specs()[index].clone(),
            cppn: Some(cppns[index].clone()).filter(|bytes| !bytes.is_empty()),
            autoencoder: batch.autoencoder().cloned(),
        })
    }

    fn prefers_joined_batches(&self, batch_size: usize) -> bool {
        self.verification.is_empty() && self.cpu.prefers_joined_batches(batch_size)
    }
}
