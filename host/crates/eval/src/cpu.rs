//! Evaluating on this machine's cores.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ambler_kernel::episode::{self, Job, LaneOccupancy, Queue};
use ambler_kernel::physics::MAX_BODIES;
use ambler_kernel::{Creature, Simd};
use ambler_search::episode::{EpisodeSpec, Outcome};
use rayon::prelude::*;

use crate::evaluator::{EvaluationError, Evaluator, Result};

/// Episodes are decoded and sorted in chunks of this size, so that memory does not grow with the batch.
pub(crate) const CHUNK_SIZE: usize = 16_384;

/// With fewer episodes per lane, lanes idle for over 10% of a batch while the last episodes finish.
const MIN_EPISODES_PER_LANE: usize = 4;

/// The maximum thread count that a user may request.
pub const MAX_THREADS: usize = 4096;

/// Returns the available parallelism, or 1 if it is unknown.
pub fn get_default_thread_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Builds a pool whose threads have enough stack for the kernel in any build profile.
pub fn build_thread_pool(thread_count: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).stack_size(8 << 20).build();
    pool.map_err(|error| std::io::Error::other(error).into())
}

/// The fastest instruction set for a thread with `episode_count` episodes. A vector step costs about as much as three
/// scalar steps, however few of its lanes are used.
pub(crate) fn select_simd(episode_count: usize) -> Simd {
    if episode_count <= 3 { Simd::Scalar } else { Simd::detect() }
}

/// Evaluates on the threads of the current `rayon` pool, with a creature in every vector lane.
#[derive(Clone, Debug, Default)]
pub struct CpuEvaluator {
    simd: Option<Simd>,
    occupancy: LaneOccupancy,
}

impl CpuEvaluator {
    /// Uses `simd` for every batch. The default evaluator selects the fastest instruction set per batch.
    pub fn with_simd(simd: Simd) -> Result<Self> {
        simd.is_available()
            .then(|| Self { simd: Some(simd), ..Self::default() })
            .ok_or(EvaluationError::UnavailableSimd(simd))
    }

    /// The instruction set used for large batches.
    pub fn simd(&self) -> Simd {
        self.simd.unwrap_or_else(Simd::detect)
    }

    /// The smallest batch that keeps the lanes of all the current pool's threads busy.
    pub fn get_saturating_batch_size(&self) -> usize {
        rayon::current_num_threads() * self.simd().lane_count() * MIN_EPISODES_PER_LANE
    }

    /// The fraction of lane rounds so far in which the lane held a creature.
    pub fn occupancy(&self) -> f64 {
        self.occupancy.busy_lane_rounds as f64 / self.occupancy.lane_rounds.max(1) as f64
    }

    /// Like [`Evaluator::evaluate`], but starts no episode once `stop` is set. Returns `None` if any was skipped.
    pub fn evaluate_until(&mut self, specs: &[EpisodeSpec], stop: &AtomicBool) -> Option<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(specs.len());
        for chunk in specs.chunks(CHUNK_SIZE) {
            for outcome in self.evaluate_chunk(chunk, |_| |_| !stop.load(Ordering::Relaxed)) {
                outcomes.push(outcome?);
            }
        }
        Some(outcomes)
    }

    /// `offload` receives the episode indices in reverse scheduling order, and returns a predicate that is called just
    /// before each episode starts. If the predicate returns `false`, the episode is skipped and its outcome is `None`.
    pub(crate) fn evaluate_chunk<F: Fn(usize) -> bool + Sync>(
        &mut self,
        specs: &[EpisodeSpec],
        offload: impl FnOnce(&mut dyn Iterator<Item = usize>) -> F,
    ) -> Vec<Option<Outcome>> {
        let creatures: Vec<_> = specs.par_iter().map(EpisodeSpec::build_creature).collect();
        // Lanes run fastest on trees of the same shape. Small trees go last, when lanes begin to idle.
        let mut order: Vec<_> = creatures.iter().map(compute_shape_key).zip(0..).collect();
        order.sort_unstable_by(|a, b| b.cmp(a));
        let is_needed = &offload(&mut order.iter().rev().map(|&(_, index)| index));

        let thread_count = rayon::current_num_threads().min(specs.len());
        let simd = self.simd.unwrap_or_else(|| select_simd(specs.len().div_ceil(thread_count)));
        let cursor = AtomicUsize::new(0);
        let run_thread = |_| {
            let mut queue = WorkQueue {
                specs,
                creatures: &creatures,
                order: &order,
                cursor: &cursor,
                is_needed,
                outcomes: Vec::new(),
            };
            (episode::run(simd, &mut queue), queue.outcomes)
        };
        let results: Vec<_> = (0..thread_count).into_par_iter().with_max_len(1).map(run_thread).collect();

        let mut outcomes = vec![None; specs.len()];
        for (occupancy, finished) in results {
            self.occupancy.lane_rounds += occupancy.lane_rounds;
            self.occupancy.busy_lane_rounds += occupancy.busy_lane_rounds;
            finished.into_iter().for_each(|(index, outcome)| outcomes[index] = Some(outcome));
        }
        outcomes
    }
}

impl Evaluator for CpuEvaluator {
    fn evaluate(&mut self, specs: &[EpisodeSpec]) -> Result<Vec<Outcome>> {
        Ok(self.evaluate_until(specs, &AtomicBool::new(false)).expect("`stop` is never set"))
    }

    /// A study gives each run one thread, whose lanes a small batch leaves idle.
    fn prefers_joined_batches(&self, batch_size: usize) -> bool {
        self.simd().lane_count() > 1 && batch_size < self.simd().lane_count() * MIN_EPISODES_PER_LANE
    }
}

/// Returns a sort key: the body count, then the bodies' parent indices.
fn compute_shape_key(creature: &Creature) -> (usize, u64) {
    let bodies = creature.assembly().body_defs();
    (bodies.len(), bodies.iter().fold(0, |key, body| key * MAX_BODIES as u64 + body.parent as u64))
}

/// One thread's handle on the episode queue that all threads share.
struct WorkQueue<'a> {
    specs: &'a [EpisodeSpec],
    creatures: &'a [Creature],
    order: &'a [((usize, u64), usize)],
    cursor: &'a AtomicUsize,
    is_needed: &'a dyn Fn(usize) -> bool,
    outcomes: Vec<(usize, Outcome)>,
}

impl Queue for WorkQueue<'_> {
    fn next_job(&mut self) -> Option<Job<'_>> {
        let entries = std::iter::from_fn(|| self.order.get(self.cursor.fetch_add(1, Ordering::Relaxed)));
        let job_id = entries.map(|&(_, job_id)| job_id).find(|&job_id| (self.is_needed)(job_id))?;
        let EpisodeSpec { terrain, world, .. } = &self.specs[job_id];
        Some(Job { job_id, creature: &self.creatures[job_id], terrain, world })
    }

    fn on_finish(&mut self, job_id: usize, outcome: Outcome) {
        self.outcomes.push((job_id, outcome));
    }
}
