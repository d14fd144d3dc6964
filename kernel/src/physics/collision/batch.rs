//! One SIMD batch of bodies near the ground. Each lane holds one body, from any of the creatures.

use super::compaction::CollisionScene;
use super::gather::{GatherIndices, GatherPlan};
use super::narrow_phase::{Candidates, Collider, MAX_CONTACTS, collide};
use crate::physics::dynamics::contact::{Contact, ContactCache};
use crate::physics::ground::GroundPatch;
use crate::physics::units::*;

/// Contacts of a body in successive steps match if their feature keys differ by less than this, in metres.
const MATCH_DISTANCE: f64 = 0.15;

simd_struct! {
    /// The inputs of the narrow phase for one body, gathered from its creature's lane.
    struct GatheredBody<L> {
        collider: Collider<L>,
        com_offset: LeverArm<L>,
        predicted: SpatialVelocity<L>,
        /// The centre's velocity in the last step. It is a better estimate than `predicted` when motors are saturated.
        velocity: SpatialVelocity<L>,
        /// The body's index in the previous round's batches.
        previous_index: GatherIndices<L>,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ContactBatch<L: Lanes> {
    /// For each lane, the body index and the creature lane that it was gathered from.
    pub source: GatherPlan<L>,
    pub ground: GroundPatch<L>,
    /// `1 << creature_lane`, or 0 in an unused lane.
    owner_bit: Integer<L>,
    friction: Factor<L>,
    /// The number of slots that hold a contact in any lane, and the number that hold one within contact distance.
    manifold_point_count: usize,
    active_contact_count: usize,
    /// Sorted by ascending separation.
    contacts: [Contact<L>; MAX_CONTACTS],
    /// The sum of the contacts' contributions to each body's equation.
    pub system: LinearSystem<L>,
}

impl<L: Lanes> ContactBatch<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            source: GatherPlan::null(),
            ground: GroundPatch::new(),
            owner_bit: Fx::zero(),
            friction: Fx::zero(),
            manifold_point_count: 0,
            active_contact_count: 0,
            contacts: [Contact::zero(); MAX_CONTACTS],
            system: LinearSystem::zero(),
        }
    }

    #[inline(always)]
    pub fn manifold_contacts(&self) -> &[Contact<L>] {
        &self.contacts[..self.manifold_point_count.min(MAX_CONTACTS)]
    }

    #[inline(always)]
    pub fn active_contacts(&self) -> &[Contact<L>] {
        &self.contacts[..self.active_contact_count.min(MAX_CONTACTS)]
    }

    #[inline(always)]
    pub fn cache(&self, slot: usize) -> ContactCache<L> {
        self.contacts[slot].cache
    }

    /// Makes every slot active, with these `caches`.
    pub fn set_caches(&mut self, caches: [ContactCache<L>; MAX_CONTACTS]) {
        self.contacts.iter_mut().zip(caches).for_each(|(contact, cache)| contact.cache = cache);
        self.active_contact_count = MAX_CONTACTS;
    }

    /// The lanes whose bodies belong to `creatures`.
    #[inline(always)]
    pub fn lanes_owned_by(&self, creatures: L::Mask) -> L::Mask {
        !self.owner_bit.0.and(L::splat(creatures.bits() as i32)).simd_eq(L::splat(0))
    }

    /// Adds the `owner_bit` of each of `lanes` to `owner_bits`, which [`ContactBatch::owner_mask`] reduces.
    #[inline(always)]
    pub fn accumulate_owners(&self, owner_bits: Integer<L>, lanes: L::Mask) -> Integer<L> {
        Fx(owner_bits.0.or(self.owner_bit.masked(lanes).0))
    }

    #[inline(always)]
    pub fn owner_mask(owner_bits: Integer<L>) -> L::Mask {
        L::Mask::from_bits(owner_bits.0.as_slice().iter().fold(0, |all, &bits| all | bits as u32))
    }

    /// Runs the narrow phase. Each contact is warm-started from its matching cache in `previous`.
    #[inline(always)]
    pub fn find_contacts(
        &mut self,
        gathered: &GatheredBody<L>,
        previous: &[ContactCache<L>; MAX_CONTACTS],
        scene: &CollisionScene<L>,
        new_step_creatures: L::Mask,
        candidates: &mut Candidates<L>,
    ) {
        let mut lane_bits = Integer::<L>::zero();
        (0..L::COUNT).for_each(|lane| lane_bits.set_lane(lane, Fx(1 << lane)));
        self.owner_bit = lane_bits.permute(self.source.indices.index.0).masked(self.source.indices.is_valid());
        self.friction = scene.friction.permute(self.source.indices.index.0);

        let collider = Collider {
            centre: scene.pose.root.permute(self.source.indices.index.0) + gathered.collider.centre,
            ..gathered.collider
        };
        let manifold = collide(
            &collider,
            gathered.velocity,
            &self.ground,
            self.source.indices.is_valid().assume_any(),
            candidates,
        );
        let new_step = self.lanes_owned_by(new_step_creatures);
        let mut unmatched = [previous[0].is_touching(), previous[1].is_touching(), previous[2].is_touching()];
        (self.manifold_point_count, self.active_contact_count) = (0, 0);
        for (slot, contact) in self.contacts.iter_mut().enumerate() {
            contact.cache.mode = Fx::zero();
            if !manifold.has_point(slot).any() {
                continue;
            }
            self.manifold_point_count += 1;
            let manifold_point = manifold.point(slot);
            contact.set_geometry(&manifold_point, gathered.collider.extents.radius, gathered.com_offset);
            if !contact.is_in_range().any() {
                continue;
            }
            self.active_contact_count += 1;

            let feature_key = manifold_point.point.x - manifold_point.normal.x.truncate::<22>().shr(1);
            let (mut cache, mut searching) =
                (previous[slot].masked(!new_step & unmatched[slot]), new_step & contact.is_in_range());
            for (previous, unmatched) in previous.iter().zip(&mut unmatched) {
                let matches =
                    searching & *unmatched & (previous.feature_key - feature_key).abs().lt(constant!(MATCH_DISTANCE));
                cache.set_where(matches, *previous);
                (searching, *unmatched) = (searching & !matches, *unmatched & !matches);
            }
            contact.prepare(ContactCache { feature_key, ..cache }, gathered.predicted, new_step);
        }
    }

    /// Sums the contributions of each body's contacts into `system`, for `unconverged_creatures`.
    #[inline(always)]
    pub fn sum_systems(&mut self, unconverged_creatures: L::Mask) {
        let (unconverged, mut sum) = (self.lanes_owned_by(unconverged_creatures), LinearSystem::zero());
        for contact in self.active_contacts() {
            if (unconverged & contact.is_touching()).any() {
                sum = sum.add(contact.linear_system());
            }
        }
        self.system = sum;
    }

    /// Replaces the sliding friction in `system` by viscous dampers, for `creatures`.
    #[inline(always)]
    pub fn add_friction_dampers(&mut self, creatures: L::Mask, last_delta_v: SpatialVelocity<L>) {
        for slot in 0..self.active_contacts().len() {
            self.system =
                self.system.add(self.contacts[slot].friction_damper(self.lanes_owned_by(creatures), last_delta_v));
        }
    }

    /// Updates the contacts from a solve's `delta_v`, and returns the lanes in which one violated its mode.
    #[inline(always)]
    pub fn update_active_set(&mut self, unconverged_creatures: L::Mask, delta_v: SpatialVelocity<L>) -> L::Mask {
        let (unconverged, mut violated) = (self.lanes_owned_by(unconverged_creatures), L::Mask::none());
        for contact in &mut self.contacts[..self.active_contact_count.min(MAX_CONTACTS)] {
            let lanes = unconverged & contact.is_in_range();
            if lanes.any() {
                violated = violated | contact.update_active_set(delta_v, self.friction, lanes.assume_any());
            }
        }
        violated
    }
}
