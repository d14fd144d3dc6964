//! Many environments that step together.

use ambler_kernel::physics::BodyState;
use ambler_kernel::{PHYSICS_VERSION, Simd};
use ambler_search::episode::EpisodeSpec;
use rayon::ThreadPool;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::shard::{LaneState, Shard, Task};
use super::{EnvironmentError, EnvironmentSpec, Transition};
use crate::cpu::{build_thread_pool, select_simd};

/// An environment takes up to 30 KB.
const MAX_ENVIRONMENTS: usize = 100_000;

/// Copies of one environment, which step together. After the step that ends an episode, the next step ignores its action
/// and starts a new episode, as Gymnasium's default autoreset does.
///
/// An **action** has a number from −1 to 1 for each joint, which is its target angle divided by π/2. An **observation** has,
/// in this order: the root's height above the ground, the cosine and the sine of its angle, its x, y and angular velocities,
/// each joint's angle, each joint's velocity, 1 or 0 for each module's contact, and the ground's rise 0.5 m, 1 m, … 5 m ahead.
pub struct VectorEnv {
    task: Task,
    shards: Vec<Shard>,
    count: usize,
    lane_count: usize,
    /// The threads, with the ID of their process. A forked process has none of them, and steps on the calling thread.
    pool: Option<(ThreadPool, u32)>,
}

impl VectorEnv {
    /// Creates `count` environments with the seeds 0, 1, …. With a `thread_count` of 1, they step on the calling thread.
    pub fn new(spec: EnvironmentSpec, count: usize, thread_count: usize) -> Result<Self, EnvironmentError> {
        Self::with_simd(spec, count, thread_count, select_simd(count))
    }

    /// Like [`new`](Self::new), with the instruction set `simd`.
    pub fn with_simd(
        spec: EnvironmentSpec,
        count: usize,
        thread_count: usize,
        simd: Simd,
    ) -> Result<Self, EnvironmentError> {
        spec.check()?;
        simd.is_available().ok_or(crate::EvaluationError::UnavailableSimd(simd))?;
        if !(1..=MAX_ENVIRONMENTS).contains(&count) {
            let expected = format!("1 to {MAX_ENVIRONMENTS}, found {count}");
            return Err(EnvironmentError::InvalidParameter { parameter: "num_envs", expected });
        }
        let (task, lane_count) =
            (Task { creature: spec.creature.build(spec.world.motor_torque), spec }, simd.lane_count());
        let create_shard = |first: usize| Shard::new(&task, simd, first as u64..count.min(first + lane_count) as u64);
        // The caller's stack may be too small to construct a group.
        let pool = build_thread_pool(thread_count.clamp(1, count.div_ceil(lane_count)))?;
        let shards = pool.install(|| (0..count).into_par_iter().step_by(lane_count).map(create_shard).collect());
        let pool = (pool.current_num_threads() > 1).then(|| (pool, std::process::id()));
        Ok(Self { task, shards, count, lane_count, pool })
    }

    /// The number of environments.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of values in one environment's action.
    pub fn action_size(&self) -> usize {
        self.task.action_size()
    }

    /// The number of values in one environment's observation.
    pub fn observation_size(&self) -> usize {
        self.task.observation_size()
    }

    /// Calls `work` with each shard and its item of `inputs`.
    fn for_each_shard<T: Send>(&mut self, inputs: impl Iterator<Item = T>, work: impl Fn(&mut Shard, &Task, T) + Sync) {
        let (items, work) = (self.shards.iter_mut().zip(inputs), |(shard, input)| work(shard, &self.task, input));
        match &self.pool {
            Some((pool, process_id)) if *process_id == std::process::id() => {
                let items: Vec<_> = items.collect();
                pool.install(|| items.into_par_iter().for_each(work));
            }
            _ => items.for_each(work),
        }
    }

    /// Starts an episode in every environment: the first of its entry in `seeds`, or without a seed its next one.
    ///
    /// # Panics
    /// If `seeds` or `observations` do not have one entry or row for each environment.
    pub fn reset(&mut self, seeds: &[Option<u64>], observations: &mut [f32]) {
        assert_eq!([seeds.len(), observations.len()], [self.count, self.count * self.observation_size()]);
        let inputs =
            seeds.chunks(self.lane_count).zip(observations.chunks_mut(self.lane_count * self.observation_size()));
        self.for_each_shard(inputs, |shard, task, (seeds, observations)| shard.reset(task, seeds, observations));
    }

    /// Applies a row of `actions` to each environment, and writes its row of `observations`.
    ///
    /// # Panics
    /// If `actions` or `observations` do not have one row for each environment.
    pub fn step(&mut self, actions: &[f32], observations: &mut [f32]) -> Result<Vec<Transition>, EnvironmentError> {
        let (action_size, observation_size, lane_count) =
            (self.action_size(), self.observation_size(), self.lane_count);
        assert_eq!([actions.len(), observations.len()], [self.count * action_size, self.count * observation_size]);
        if let Some(index) = actions.iter().position(|action| action.is_nan()) {
            return Err(EnvironmentError::NanAction { environment: index / action_size, joint: index % action_size });
        }
        let mut transitions = vec![Transition::default(); self.count];
        let inputs = actions
            .chunks(lane_count * action_size)
            .zip(observations.chunks_mut(lane_count * observation_size))
            .zip(transitions.chunks_mut(lane_count));
        self.for_each_shard(inputs, |shard, task, ((actions, observations), transitions)| {
            shard.step(task, actions, observations, transitions);
        });
        Ok(transitions)
    }

    /// The current episode of the environment `index`, its number of physics steps so far, and its bodies' states.
    ///
    /// # Panics
    /// If `index` is not below [`count`](Self::count).
    pub fn get_scene(&self, index: usize) -> (EpisodeSpec, u32, Vec<BodyState>) {
        let (Shard { group, slots, .. }, lane) = (&self.shards[index / self.lane_count], index % self.lane_count);
        let spec = self.task.spec.generate_episode(slots[lane].seed, slots[lane].episode);
        (spec, group.get_outcome(lane).steps, group.get_body_states(lane).to_vec())
    }

    /// Whether the episode of the environment `index` has ended, so that its next step starts another.
    pub fn has_ended(&self, index: usize) -> bool {
        self.shards
            .get(index / self.lane_count)
            .and_then(|shard| shard.slots.get(index % self.lane_count))
            .is_some_and(|slot| slot.has_ended)
    }

    /// A checksum that also covers everything that a saved state depends on.
    fn compute_checksum(&self, payload: &[u8]) -> [u8; 8] {
        let parameters = format!("{} {PHYSICS_VERSION} {} {:?}", env!("CARGO_PKG_VERSION"), self.count, self.task.spec);
        xxh3_64_with_seed(payload, xxh3_64(parameters.as_bytes())).to_le_bytes()
    }

    /// The state of all environments, including their random streams.
    pub fn save_state(&mut self) -> Vec<u8> {
        let states: Vec<_> = self.shards.iter_mut().flat_map(Shard::save_lanes).collect();
        let payload = postcard::to_vec(&states).expect("a state is plain numbers");
        [&self.compute_checksum(&payload)[..], &payload].concat()
    }

    /// Restores a `state` of a vector with the same spec and count, on any machine and with any threads.
    pub fn restore_state(&mut self, state: &[u8]) -> Result<(), EnvironmentError> {
        let (_, payload) = state
            .split_first_chunk()
            .filter(|(checksum, payload)| **checksum == self.compute_checksum(payload))
            .ok_or(EnvironmentError::InvalidState)?;
        let states: Vec<LaneState> = postcard::from_bytes(payload).map_err(|_| EnvironmentError::InvalidState)?;
        self.for_each_shard(states.chunks(self.lane_count), Shard::restore_lanes);
        Ok(())
    }
}
