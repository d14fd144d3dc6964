use ambler_kernel::episode::End;
use ambler_kernel::physics::{BodyState, Environment, Point};

use super::*;

/// An elite of a run. It finishes the flat course.
const FINISHING_GENOME: &str = "9b12c258b046d985e5162b0fecf02d2d91afeba4e80db8b5a937ed5174eb656fd5927db6";
/// An elite that rolls.
const ROLLING_GENOME: &str = "41a02391aa15ea04de1bda2d825e055c02d7830d5f8112eabb527fa491a2cdf0a3bbfaf8";

fn finishing_genome() -> Genome {
    FINISHING_GENOME.parse().unwrap()
}

#[test]
fn a_single_box_is_caught_where_it_landed() {
    let outcome = episode::evaluate(&Genome::from_bits([0; _]), &Terrain::FLAT, &World::default());
    // It stays at 5 m, which is 10.714 units, and the line passes that in step 536.
    assert_eq!((outcome.end, outcome.steps, outcome.modules), (End::Caught, 536, 1));
    assert!((f64::from(outcome.fitness) - 5.0 * 30.0 / 14.0).abs() < 0.01);
    // It falls from 2 m to 0.265 m, which takes just over 29 steps, and has no motor.
    let behaviour = outcome.behaviour;
    assert_eq!((behaviour.grounded_steps, behaviour.motor_work), (536 - 29, 0.into()));
    assert!((f64::from(behaviour.clearance) - 1.996).abs() < 1e-5 && behaviour.turns.abs() < 0.001);
}

#[test]
fn an_episode_ends_at_the_finish_or_at_its_step_limit() {
    let finished = episode::evaluate(&finishing_genome(), &Terrain::FLAT, &World::default());
    assert_eq!((finished.end, finished.fitness), (End::Finished, Real::from_num(220)));
    let timed_out = episode::evaluate(
        &finishing_genome(),
        &Terrain::FLAT,
        &World { steps: finished.steps - 1, ..World::default() },
    );
    assert_eq!((timed_out.end, timed_out.steps), (End::Timeout, finished.steps - 1));
    assert!(timed_out.fitness > 219 && timed_out.fitness < 220);
}

#[test]
fn a_stuck_creature_times_out() {
    let pit = terrain(|point| match point {
        0..100 => point as f64 * 0.04,
        100..108 => (point as f64 - 104.0).abs(),
        _ => 24.0,
    });
    let outcome = episode::evaluate(&finishing_genome(), &pit, &World { chase_speed: Real::ZERO, ..World::default() });
    assert_eq!((outcome.end, outcome.steps), (End::Timeout, 2000));
    assert!(outcome.fitness > 119 && outcome.fitness < 128, "it should be stuck in the pit: {}", outcome.fitness);
}

#[test]
fn a_lane_keeps_no_state_between_episodes() {
    let a = (finishing_genome(), terrain(|point| (point % 2) as f64 * 0.2), World { steps: 400, ..World::default() });
    let expected = episode::evaluate(&a.0, &a.1, &a.2);
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    for simd in Simd::available() {
        let environment = Environment { gravity: Real::from_num(25), friction: Real::ONE };
        let b = (0..simd.lane_count()).map(|_| (random_genome(rng), terrain(|_| 24.0), World { environment, ..a.2 }));
        let cases: Vec<_> =
            [vec![a.clone(); simd.lane_count()], b.collect(), vec![a.clone(); simd.lane_count()]].concat();
        let outcomes = run_all(simd, &cases);
        assert!(
            outcomes[..simd.lane_count()]
                .iter()
                .chain(&outcomes[2 * simd.lane_count()..])
                .all(|outcome| *outcome == expected)
        );
    }
}

#[test]
fn hinge_anchors_coincide_and_behaviour_matches_the_trajectory() {
    let (hills, world) = (terrain(|point| 0.5 - 0.5 * (point as f64 / 5.0).cos()), World::default());
    let genome = ROLLING_GENOME.parse().unwrap();
    let (creature, ground) = (Creature::decode(&genome, world.motor_torque), hills.to_ground());
    let to_world = |body: &BodyState, anchor: Point| {
        let ((sin, cos), x, y) = (f64::from(body.angle).sin_cos(), f64::from(anchor.x), f64::from(anchor.y));
        (f64::from(body.position.x) + cos * x - sin * y, f64::from(body.position.y) + sin * x + cos * y)
    };
    let (mut turns, mut angle, mut clearance, mut last) = (0.0, 0.0, 0.0_f64, Vec::new());
    let outcome = episode::trace(&genome, &hills, &world, &mut |step, bodies| {
        for (def, body) in creature.assembly().body_defs().iter().zip(bodies).skip(1) {
            let (a, b) =
                (to_world(&bodies[def.parent], def.hinge.parent_anchor), to_world(body, def.hinge.child_anchor));
            assert!((a.0 - b.0).hypot(a.1 - b.1) < 1e-5, "a hinge's anchors are 10 µm or more apart in step {step}");
        }
        let root = bodies[0];
        turns += ((f64::from(root.angle) - angle) / std::f64::consts::TAU + 0.5).rem_euclid(1.0) - 0.5;
        angle = root.angle.into();
        if step > 0 {
            clearance = clearance.max((root.position.y - ground.height_at(root.position.x)).into());
        }
        last = bodies.to_vec();
    });
    assert!(turns.abs() > 0.5, "expected over half a turn, found {turns}");
    assert!((outcome.behaviour.turns.to_num::<f64>() - turns).abs() < 1e-4);
    assert!((f64::from(outcome.behaviour.clearance) - clearance).abs() < 1e-4);
    assert_eq!(outcome.digest, BodyState::digest(last));
}

#[test]
fn motor_work_equals_kinetic_energy_gain_without_gravity() {
    // Both are 0.5 m square.
    let two_boxes = with_bits(with_bits(Genome::from_bits([0; _]), 80, "1111 1111 0000"), 182, "00 1000000");
    let environment = Environment { gravity: Real::ZERO, ..Environment::default() };
    let (mut gained, mut last) = (0.0, 0.0);
    let outcome =
        episode::trace(&two_boxes, &Terrain::FLAT, &World { environment, ..World::default() }, &mut |_, bodies| {
            let square = |value: Real| f64::from(value).powi(2);
            let energy = bodies
                .iter()
                .map(|body| {
                    0.125 * (square(body.velocity.x) + square(body.velocity.y) + square(body.angular_velocity) / 24.0)
                })
                .sum();
            gained += f64::max(energy - last, 0.0);
            last = energy;
        });
    // Work is torque times the angle at the step's final velocity, which slightly exceeds the angle at its mean
    // velocity.
    let work: f64 = outcome.behaviour.motor_work.to_num();
    assert!((1.0..1.15).contains(&(work / gained)), "{work} J of work for {gained} J of energy");
}
