//! The environments that share one group of SIMD lanes.

use std::f64::consts::FRAC_PI_2;

use ambler_kernel::episode::{Job, LaneGroup, Observation, Outcome};
use ambler_kernel::physics::MAX_BODIES;
use ambler_kernel::{Creature, Real, Simd};
use serde::{Deserialize, Serialize};

use super::EnvironmentSpec;
use crate::lane_group::create_boxed_group;

/// The observed values of the root: its clearance, the cosine and the sine of its angle, and its three velocities.
const ROOT_VALUE_COUNT: usize = 6;

/// The result of one action.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transition {
    /// The distance that the root moved to the right, in metres.
    pub reward: f64,
    /// The episode's outcome, if this action ended it.
    pub outcome: Option<Outcome>,
}

/// What all environments of a vector share.
pub(super) struct Task {
    pub spec: EnvironmentSpec,
    pub creature: Creature,
}

impl Task {
    pub fn action_size(&self) -> usize {
        self.creature.controllers().len() - 1
    }

    pub fn observation_size(&self) -> usize {
        ROOT_VALUE_COUNT + 3 * self.action_size() + 1 + Observation::GROUND_SAMPLES
    }

    fn write_observation(&self, observation: &Observation, output: &mut [f32]) {
        let &Observation { clearance, rotation, velocity, angular_velocity, contacts, .. } = observation;
        let (root, joint_count) =
            ([clearance, rotation.x, rotation.y, velocity.x, velocity.y, angular_velocity], self.action_size());
        let mut rest = output;
        let mut append = |values: &[Real]| {
            let part = rest.split_off_mut(..values.len()).expect("`output` has `observation_size` values");
            part.iter_mut()
                .zip(values)
                .for_each(|(output, value)| *output = value.to_bits() as f32 / Real::ONE.to_bits() as f32);
        };
        append(&root);
        append(&observation.joint_angles[1..=joint_count]);
        append(&observation.joint_velocities[1..=joint_count]);
        append(
            &std::array::from_fn::<_, MAX_BODIES, _>(|module| Real::ONE * (contacts >> module & 1) as i32)
                [..=joint_count],
        );
        append(&observation.ground_ahead);
    }
}

/// One environment's position in its sequence of episodes.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Slot {
    pub seed: u64,
    /// The index of the current episode.
    pub episode: u64,
    /// Whether that has ended, so that the next step starts another.
    pub has_ended: bool,
    /// The root's x at the last observation.
    x: Real,
}

/// An environment's slot, and the words of its lane.
pub(super) type LaneState = (Slot, Vec<i32>);

pub(super) struct Shard {
    pub group: Box<dyn LaneGroup>,
    /// One for each lane in use.
    pub slots: Vec<Slot>,
    /// Buffers with an entry for each slot.
    observations: Vec<Observation>,
    targets: Vec<[Real; MAX_BODIES]>,
}

impl Shard {
    /// An environment for each of `seeds`, at the start of its first episode.
    pub fn new(task: &Task, simd: Simd, seeds: impl Iterator<Item = u64>) -> Self {
        let slots: Vec<_> = seeds.map(|seed| Slot { seed, x: Creature::START.x, ..Slot::default() }).collect();
        let (observations, targets) =
            (vec![Observation::default(); slots.len()], vec![[Real::ZERO; MAX_BODIES]; slots.len()]);
        let mut shard = Self { group: create_boxed_group(simd), slots, observations, targets };
        (0..shard.slots.len()).for_each(|lane| shard.load_episode(task, lane));
        shard
    }

    fn load_episode(&mut self, task: &Task, lane: usize) {
        let spec = task.spec.generate_episode(self.slots[lane].seed, self.slots[lane].episode);
        self.group
            .load(lane, Job { job_id: lane, creature: &task.creature, terrain: &spec.terrain, world: &spec.world });
    }

    /// Starts the first episode of `seed` in `lane`, or without a seed the lane's next episode.
    fn start_episode(&mut self, task: &Task, lane: usize, seed: Option<u64>) {
        let previous = self.slots[lane];
        let (seed, episode) = seed.map_or((previous.seed, previous.episode + 1), |seed| (seed, 0));
        self.slots[lane] = Slot { seed, episode, has_ended: false, x: previous.x };
        self.load_episode(task, lane);
    }

    /// Writes the observation of each of the `lanes`, and passes `on_move` its index and its root's displacement.
    fn observe(&mut self, task: &Task, lanes: u32, output: &mut [f32], mut on_move: impl FnMut(usize, f64)) {
        self.group.observe(&mut self.observations);
        let rows = output.chunks_exact_mut(task.observation_size()).zip(&self.observations).enumerate();
        for (lane, (row, observation)) in rows.filter(|(lane, _)| lanes >> lane & 1 == 1) {
            task.write_observation(observation, row);
            let x = observation.position.x;
            on_move(lane, (x - std::mem::replace(&mut self.slots[lane].x, x)).into());
        }
    }

    pub fn reset(&mut self, task: &Task, seeds: &[Option<u64>], observations: &mut [f32]) {
        seeds.iter().enumerate().for_each(|(lane, &seed)| self.start_episode(task, lane, seed));
        self.observe(task, u32::MAX, observations, |_, _| {});
    }

    pub fn step(&mut self, task: &Task, actions: &[f32], observations: &mut [f32], transitions: &mut [Transition]) {
        for (targets, actions) in self.targets.iter_mut().zip(actions.chunks_exact(task.action_size())) {
            let scale = FRAC_PI_2 * f64::from(Real::ONE.to_bits());
            let to_target = |action: &f32| Real::from_bits((f64::from(action.clamp(-1.0, 1.0)) * scale) as i32);
            targets[1..].iter_mut().zip(actions).for_each(|(target, action)| *target = to_target(action));
        }
        // A lane cannot pause, so one whose episode has ended runs on, and its results are discarded.
        let restarting = self.slots.iter().rev().fold(0, |lanes, slot| lanes << 1 | u32::from(slot.has_ended));
        let mut finished = restarting;
        for _ in 0..task.spec.frame_skip {
            let ended = self.group.step(Some(&self.targets)) & !finished;
            if ended != 0 {
                self.observe(task, ended, observations, |lane, reward| transitions[lane].reward = reward);
                for lane in (0..self.slots.len()).filter(|lane| ended >> lane & 1 == 1) {
                    (transitions[lane].outcome, self.slots[lane].has_ended) =
                        (Some(self.group.get_outcome(lane)), true);
                }
                finished |= ended;
            }
        }
        for lane in (0..self.slots.len()).filter(|lane| restarting >> lane & 1 == 1) {
            self.start_episode(task, lane, None);
        }
        self.observe(task, !finished | restarting, observations, |lane, reward| {
            transitions[lane].reward = if restarting >> lane & 1 == 1 { 0.0 } else { reward };
        });
    }

    pub fn save_lanes(&mut self) -> impl Iterator<Item = LaneState> {
        self.slots.iter().enumerate().map(|(lane, &slot)| {
            let mut words = Vec::new();
            self.group.visit_state(lane, &mut |word| words.push(*word));
            (slot, words)
        })
    }

    pub fn restore_lanes(&mut self, task: &Task, states: &[LaneState]) {
        for (lane, (slot, words)) in states.iter().enumerate() {
            self.slots[lane] = *slot;
            self.load_episode(task, lane);
            let mut words = words.iter();
            self.group.visit_state(lane, &mut |word| *word = words.next().copied().unwrap_or_default());
        }
    }
}
