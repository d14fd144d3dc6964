//! Episodes that advance one step at a time.

use ambler_kernel::episode::{LaneGroup, LaneGroupSink, Observation, create_lane_group};
use ambler_kernel::physics::MAX_BODIES;

use super::*;

struct BoxSink<'a>(&'a mut Option<Box<dyn LaneGroup>>);

impl LaneGroupSink for BoxSink<'_> {
    fn accept(self, group: impl LaneGroup + 'static) {
        *self.0 = Some(Box::new(group));
    }
}

fn load_group(simd: Simd, cases: &[Case]) -> Box<dyn LaneGroup> {
    let mut group = None;
    create_lane_group(simd, BoxSink(&mut group));
    let mut group = group.unwrap();
    for (lane, (genome, terrain, world)) in cases.iter().enumerate() {
        group.load(lane, Job { job_id: 0, creature: &Creature::decode(genome, world.motor_torque), terrain, world });
    }
    group
}

fn generate_cases(count: usize, steps: u32) -> Vec<Case> {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let world = World { steps, motor_gain: World::MAX_MOTOR_GAIN, ..World::default() };
    let generate = |_| {
        let mut genome = random_genome(&mut rng);
        genome.weights.as_flattened_mut().iter_mut().for_each(|weight| *weight = rng.next_u32() as i8 / 4);
        (genome, terrain(|point| (point % 5) as f64 * 0.1), world)
    };
    (0..count).map(generate).collect()
}

/// Targets that depend only on the step, the module and the index of the case.
fn compute_targets(step: usize, cases: std::ops::Range<usize>) -> Vec<[Real; MAX_BODIES]> {
    cases
        .map(|case| std::array::from_fn(|module| Real::from_num(2.0 * ((step / 20 * (module + case)) as f64).sin())))
        .collect()
}

fn observe(group: &dyn LaneGroup, lane_count: usize) -> Vec<Observation> {
    let mut observations = vec![Observation::default(); lane_count];
    group.observe(&mut observations);
    observations
}

#[test]
fn with_their_own_controllers_the_outcomes_are_those_of_evaluate() {
    let cases = generate_cases(32, 250);
    for simd in Simd::available() {
        for cases in cases.chunks(simd.lane_count()) {
            let mut group = load_group(simd, cases);
            let mut outcomes = vec![None; cases.len()];
            for _ in 0..250 {
                let ended = group.step(None);
                for lane in (0..cases.len()).filter(|lane| ended >> lane & 1 == 1) {
                    outcomes[lane].get_or_insert(group.get_outcome(lane));
                }
            }
            assert!(
                outcomes
                    .into_iter()
                    .eq(cases.iter().map(|(genome, terrain, world)| Some(episode::evaluate(genome, terrain, world))))
            );
        }
    }
}

#[test]
fn a_saved_lane_continues_with_the_same_bits_at_another_width() {
    let (simd, cases) = (Simd::detect(), generate_cases(Simd::detect().lane_count(), 1000));
    let mut group = load_group(simd, &cases);
    for step in 0..300 {
        let mut copies: Vec<_> = cases.chunks(1).map(|case| load_group(Simd::Scalar, case)).collect();
        for (lane, copy) in copies.iter_mut().enumerate() {
            let mut words = Vec::new();
            group.visit_state(lane, &mut |word| words.push(*word));
            let mut words = words.into_iter();
            copy.visit_state(0, &mut |word| *word = words.next().unwrap());
            assert_eq!(observe(&**copy, 1)[0], observe(&*group, cases.len())[lane]);
        }
        group.step(Some(&compute_targets(step, 0..cases.len())));
        for (lane, copy) in copies.iter_mut().enumerate() {
            copy.step(Some(&compute_targets(step, lane..lane + 1)));
            assert_eq!(observe(&**copy, 1)[0], observe(&*group, cases.len())[lane], "step {step}");
            assert_eq!(copy.get_outcome(0), group.get_outcome(lane));
        }
    }
    // Saving has not disturbed the group either.
    let mut undisturbed = load_group(simd, &cases);
    (0..300).for_each(|step| _ = undisturbed.step(Some(&compute_targets(step, 0..cases.len()))));
    assert_eq!(observe(&*undisturbed, cases.len()), observe(&*group, cases.len()));
}

#[test]
fn observations_contacts_and_jumps_agree_with_the_bodies_states() {
    let (mut contact_count, mut max_jump) = (0, 0.0f64);
    for case in generate_cases(24, 400) {
        let (mut group, ground) = (load_group(Simd::Scalar, std::slice::from_ref(&case)), case.1.to_ground());
        let creature = Creature::decode(&case.0, case.2.motor_torque);
        let (definitions, mass) = (creature.assembly().body_defs(), f64::from(creature.assembly().mass()));
        let (mut takeoff_height, mut jump_height, mut grounded_steps) = (f64::MAX, 0.0f64, 0);
        for _ in 0..400 {
            group.step(None);
            let (observation, states) = (observe(&*group, 1)[0], group.get_body_states(0));
            let assert_near =
                |found: Real, expected: Real| assert!(found.dist(expected) < 0.002, "{found} for {expected}");
            let get_rise = |offset: i32| {
                ground.height_at(states[0].position.x + Real::from_num(offset)) - ground.height_at(states[0].position.x)
            };
            assert_near(observation.velocity.x, states[0].velocity.x);
            assert_near(observation.rotation.y, Real::from_num(f64::from(states[0].angle).sin()));
            assert_near(observation.ground_ahead[9], get_rise(5));
            for (module, (state, definition)) in states.iter().zip(definitions).enumerate() {
                assert_near(observation.joint_angles[module], state.joint_angle);
                assert_near(
                    observation.joint_velocities[module],
                    state.angular_velocity - states[definition.parent].angular_velocity,
                );
                assert!(group.get_motor_torque(0, module).abs() < 50.01);
                let is_touching = observation.contacts >> module & 1 == 1;
                assert!(!is_touching || state.position.y - ground.height_at(state.position.x) < 1.2);
            }
            let height = states
                .iter()
                .zip(definitions)
                .map(|(state, definition)| f64::from(state.position.y * definition.shape.mass()) / mass)
                .sum::<f64>();
            takeoff_height = if observation.contacts != 0 { height } else { takeoff_height };
            jump_height = jump_height.max(height - takeoff_height);
            grounded_steps += u32::from(observation.contacts != 0);
        }
        let behaviour = group.get_outcome(0).behaviour;
        assert!(
            behaviour.grounded_steps.abs_diff(grounded_steps) <= 1,
            "{} for {grounded_steps}",
            behaviour.grounded_steps
        );
        assert!(
            (f64::from(behaviour.jump_height) - jump_height).abs() < 0.002,
            "{} for {jump_height}",
            behaviour.jump_height
        );
        (contact_count, max_jump) = (contact_count + grounded_steps, max_jump.max(jump_height));
    }
    assert!(contact_count > 5000 && max_jump > 0.05, "{contact_count} contacts, jumps up to {max_jump} m");
}

#[test]
fn a_lone_box_drops_without_jumping() {
    let behaviour = episode::evaluate(&Genome::from_bits([0; _]), &Terrain::FLAT, &World::default()).behaviour;
    assert!(behaviour.clearance > 1.9 && behaviour.jump_height < 0.001 && behaviour.elevation == 0);
}
