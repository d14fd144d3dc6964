//! Lane compaction of the bodies near the ground, and their contacts.
//!
//! Only about a quarter of the bodies are near the ground at a time, and which ones differs between lanes. So they
//! are gathered from their creatures' lanes into a few full batches, one body per lane. Results are gathered back.

use super::batch::{ContactBatch, GatheredBody};
use super::broad_phase::BroadPhase;
use super::gather::{GatherIndices, GatherPlan};
use super::narrow_phase::{Candidates, Collider, MAX_CONTACTS};
use crate::physics::dynamics::body::Body;
use crate::physics::dynamics::contact::{Contact, ContactCache};
use crate::physics::dynamics::pose::Pose;
use crate::physics::dynamics::tree::Tree;
use crate::physics::units::*;
use crate::physics::{Ground, MAX_BODIES};

/// The inputs of collision detection.
pub(crate) struct CollisionScene<'a, L: Lanes> {
    pub tree: &'a Tree<L>,
    pub bodies: &'a PerBody<Body<L>>,
    pub pose: &'a Pose<L>,
    pub velocities: &'a PerBody<SpatialVelocity<L>>,
    pub predicted_velocities: &'a PerBody<SpatialVelocity<L>>,
    pub grounds: &'a [Ground],
    pub friction: Factor<L>,
}

pub(crate) struct ContactBatches<L: Lanes> {
    broad_phase: BroadPhase<L>,
    batches: PerBody<ContactBatch<L>>,
    batch_count: usize,
    /// Each body's index in `batches`.
    plans: PerBody<GatherPlan<L>>,
    /// The previous round's indices and contact caches, kept while `batches` is refilled.
    previous_indices: PerBody<GatherIndices<L>>,
    previous_caches: PerBody<[ContactCache<L>; MAX_CONTACTS]>,
    candidates: Candidates<L>,
}

/// Not inlined, so that the array is filled in place, without a copy on the stack.
#[inline(never)]
fn repeat_per_body<T: Copy>(value: T) -> PerBody<T> {
    [value; MAX_BODIES]
}

impl<L: Lanes> ContactBatches<L> {
    /// Not inlined, so that the result is constructed in place. A copy would double a board's stack usage.
    #[inline(never)]
    pub fn new() -> Self {
        L::vectorize(
            #[inline(always)]
            || Self {
                broad_phase: BroadPhase::new(),
                batches: repeat_per_body(ContactBatch::new()),
                batch_count: 0,
                plans: [GatherPlan::null(); MAX_BODIES],
                previous_indices: [GatherIndices::null(); MAX_BODIES],
                previous_caches: [[ContactCache::zero(); MAX_CONTACTS]; MAX_BODIES],
                candidates: Candidates::new(),
            },
        )
    }

    /// Invalidates the cached contacts and ground cells of `lane`.
    #[inline(always)]
    pub fn reset_lane(&mut self, lane: usize) {
        self.broad_phase.reset_lane(lane);
        for plan in &mut self.plans {
            plan.indices.set_lane(lane, GatherIndices::null());
        }
    }

    #[inline(always)]
    pub fn batches(&self) -> &[ContactBatch<L>] {
        &self.batches[..self.batch_count.min(MAX_BODIES)]
    }

    #[inline(always)]
    pub fn batches_mut(&mut self) -> &mut [ContactBatch<L>] {
        &mut self.batches[..self.batch_count.min(MAX_BODIES)]
    }

    /// Recomputes the contacts. Lanes outside `new_step` have not moved, and keep their contact caches unchanged.
    #[inline(always)]
    pub fn update(&mut self, scene: &CollisionScene<L>, new_step: L::Mask) {
        let (previous_batch_count, mut previous_slot_count) = (self.batch_count.min(MAX_BODIES), 0);
        for batch in &self.batches[..previous_batch_count] {
            previous_slot_count = previous_slot_count.max(batch.active_contacts().len());
        }
        for (batch, previous) in self.batches[..previous_batch_count].iter().zip(&mut self.previous_caches) {
            previous
                .iter_mut()
                .enumerate()
                .take(previous_slot_count)
                .for_each(|(slot, cache)| *cache = batch.cache(slot));
        }
        L::vectorize(
            #[inline(always)]
            || self.compact(scene),
        );
        for batch in &mut self.batches[..self.batch_count.min(MAX_BODIES)] {
            L::vectorize(
                #[inline(always)]
                || {
                    let gathered = batch.source.gather(
                        #[inline(always)]
                        |body| GatheredBody {
                            collider: Collider {
                                extents: scene.bodies[body].extents,
                                rotation: scene.pose.frames[body].rotation,
                                centre: scene.pose.centres[body],
                            },
                            com_offset: scene.pose.com_offsets[body],
                            predicted: scene.predicted_velocities[body],
                            velocity: scene.velocities[body],
                            previous_index: self.previous_indices[body],
                        },
                    );
                    let mut caches = [ContactCache::zero(); MAX_CONTACTS];
                    for (slot, cache) in caches.iter_mut().enumerate().take(previous_slot_count) {
                        *cache = gathered
                            .previous_index
                            .gather((1 << previous_batch_count) - 1, |previous| self.previous_caches[previous][slot]);
                    }
                    batch.find_contacts(&gathered, &caches, scene, new_step, &mut self.candidates);
                },
            );
        }
    }

    /// Assigns a batch lane to each body that passes the broad phase. Boxes go first, so most batches hold one shape.
    #[inline(always)]
    fn compact(&mut self, scene: &CollisionScene<L>) {
        for body in 0..scene.tree.body_count() {
            self.previous_indices[body] = core::mem::replace(&mut self.plans[body], GatherPlan::null()).indices;
        }
        // With one lane, `set_target` overwrites the whole plan.
        if L::COUNT > 1 {
            self.batches_mut().iter_mut().for_each(|batch| batch.source = GatherPlan::null());
        }
        let mut packed_count = 0;
        for shapes in self.broad_phase.find_candidates(scene) {
            shapes.for_each(
                #[inline(always)]
                |body, lane| {
                    let (index, batch_lane) = (packed_count / L::COUNT % MAX_BODIES, packed_count % L::COUNT);
                    self.plans[body].set_target(lane, index, batch_lane);
                    self.batches[index].source.set_target(batch_lane, body, lane);
                    let cell = self.broad_phase.cells[body].index.lane(lane).0;
                    scene.grounds[lane].copy_patch(cell, &mut self.batches[index].ground, batch_lane);
                    packed_count += 1;
                },
            );
        }
        self.batch_count = packed_count.div_ceil(L::COUNT);
    }

    /// The sum of the contacts' contributions to the equation of `body`. Call `sum_systems` on every batch first.
    #[inline(always)]
    pub fn body_system(&self, body: usize) -> LinearSystem<L> {
        self.plans[body].gather(|batch| self.batches[batch].system)
    }

    /// For each of the first `body_count` bodies, sets its bit in the creature lanes where `predicate` holds for its batch.
    #[inline(always)]
    pub fn find_bodies_with(&self, body_count: usize, predicate: impl Fn(&ContactBatch<L>) -> L::Mask) -> Integer<L> {
        let (mut flags, mut bodies) = ([Integer::<L>::zero(); MAX_BODIES], Integer::zero());
        for (flag, batch) in flags.iter_mut().zip(self.batches()) {
            *flag = Integer::from_bits(1).masked(predicate(batch));
        }
        for (body, plan) in self.plans.iter().enumerate().take(body_count) {
            bodies += Fx(plan.gather(|batch| flags[batch]).0.wrapping_shl(body as u32));
        }
        bodies
    }

    /// Passes `edit` each body's contact caches in its creature's lane, and keeps the result for the next step.
    pub fn edit_caches(&mut self, edit: impl FnOnce(&mut PerBody<[ContactCache<L>; MAX_CONTACTS]>)) {
        for (plan, caches) in self.plans.iter().zip(&mut self.previous_caches) {
            for (slot, cache) in caches.iter_mut().enumerate() {
                *cache = plan.gather(|batch| self.batches[batch].cache(slot));
                // Only a touching contact is ever matched.
                *cache = cache.masked(cache.is_touching());
            }
        }
        edit(&mut self.previous_caches);
        self.batch_count = MAX_BODIES;
        for (body, (plan, batch)) in self.plans.iter_mut().zip(&mut self.batches).enumerate() {
            (0..L::COUNT).for_each(|lane| plan.set_target(lane, body, lane));
            batch.set_caches(self.previous_caches[body]);
        }
    }

    /// The creature lanes that have an active contact which satisfies `predicate`.
    #[inline(always)]
    pub fn find_lanes_with(&self, predicate: impl Fn(&Contact<L>) -> L::Mask) -> L::Mask {
        let mut owner_bits = Integer::zero();
        for batch in self.batches() {
            for contact in batch.active_contacts() {
                owner_bits = batch.accumulate_owners(owner_bits, predicate(contact));
            }
        }
        ContactBatch::<L>::owner_mask(owner_bits)
    }
}
