//! Overflow checks are on in tests, so the scalar level panics here if any value overflows its fixed-point format.

use ambler_kernel::physics::Environment;

use super::*;

/// Returns `min` or `max` with a probability of 1/4 each, and otherwise a uniform sample between them.
fn sample_range(rng: &mut ChaCha8Rng, min: f64, max: f64) -> f64 {
    match rng.next_u32() {
        bits if bits % 4 == 0 => min,
        bits if bits % 4 == 1 => max,
        bits => min + (max - min) * f64::from(bits) / f64::from(u32::MAX),
    }
}

fn extreme_case(seed: u64) -> Case {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut genome = random_genome(rng);
    match rng.next_u32() % 4 {
        0 => genome.bits[..10].fill(0xFF),
        1 => genome.bits[..10].iter_mut().for_each(|byte| *byte = [0x00, 0x0F, 0xF0, 0xFF][usize::from(*byte % 4)]),
        _ => {}
    }
    if rng.next_u32().is_multiple_of(2) {
        genome.bits[10..22].iter_mut().for_each(|byte| *byte |= 0xCC);
    }
    genome = match rng.next_u32() % 6 {
        // The longest chain, the same with the lightest module at its end, and the most modules.
        0 => with_bits(with_bits(genome, 8, "0001"), 182, &"1000101 00".repeat(12)),
        1 => with_bits(with_bits(genome, 48, "0000"), 182, &("00 1000011".repeat(10) + "00 1100000")),
        2 => (182..287).step_by(7).fold(genome, |genome, bit| with_bits(genome, bit, "1")),
        _ => genome,
    };

    let (kind, scale, period) = (rng.next_u32() % 5, sample_range(rng, 0.1, 24.0), 2 + rng.next_u32() as usize % 6);
    let terrain = terrain(|point| match kind {
        0 => sample_range(rng, 0.0, scale),
        1 => scale * f64::from(point % period == 0),
        2 => (point / period) as f64 * scale / 24.0,
        3 => scale - (point / period) as f64,
        _ => (point % period) as f64 * scale / 48.0,
    });

    let mut real = |min, max| Real::from_num(sample_range(rng, min, max));
    let base_world = World { steps: 400, chase_speed: Real::ZERO, ..World::default() };
    let world = World {
        environment: Environment { gravity: real(0.0, 30.0), friction: real(0.0, 2.0) },
        motor_torque: real(0.0, 500.0),
        motor_gain: real(0.0, 10.0),
        nudge: real(-1.0, 1.0),
        lift: real(0.0, 1.0),
        tilt: real(-0.25, 0.25),
        ..base_world
    };
    // A third of the creatures keep sine controllers, so that lanes hold both kinds.
    if !seed.is_multiple_of(3) {
        genome.weights.as_flattened_mut().fill_with(|| sample_range(rng, -128.0, 127.0) as i8);
    }
    (genome, terrain, if seed.is_multiple_of(4) { World { nudge: Real::ONE, ..base_world } } else { world })
}

#[test]
fn extreme_cases_neither_overflow_nor_differ_between_simd_levels() {
    let count = std::env::var("AMBLER_RANDOM_CASES").map_or(3000, |count| count.parse().unwrap());
    for first in (0..count).step_by(500) {
        let cases: Vec<_> = (first..first + 500).map(extreme_case).collect();
        let scalar = run_all(Simd::Scalar, &cases);
        for simd in Simd::available().skip(1) {
            let differing = run_all(simd, &cases).iter().zip(&scalar).position(|(vector, scalar)| vector != scalar);
            assert_eq!(differing, None, "{} against scalar, counting from case {first}", simd.name());
        }
    }
}

#[test]
fn out_of_range_settings_are_clamped() {
    let (genome, terrain, _) = extreme_case(1);
    let world = |gravity, friction, motor_torque, motor_gain, chase_speed, nudge, steps| {
        let environment = Environment { gravity, friction };
        episode::evaluate(
            &genome,
            &terrain,
            &World { environment, motor_torque, motor_gain, steps, chase_speed, nudge, ..World::default() },
        )
    };
    let (min, max, [zero, one, two, ten, thirty, max_torque]) =
        (Real::MIN, Real::MAX, [0, 1, 2, 10, 30, 500].map(Real::from_num));
    assert_eq!(world(min, min, min, min, min, min, 0), world(zero, zero, zero, zero, zero, -one, 1));
    assert_eq!(world(max, max, max, max, max, max, u32::MAX), world(thirty, two, max_torque, ten, one, one, 100_000));
    let evaluate_from = |lift, tilt| episode::evaluate(&genome, &terrain, &World { lift, tilt, ..World::default() });
    assert_eq!(evaluate_from(min, min), evaluate_from(zero, -World::MAX_TILT));
    assert_eq!(evaluate_from(max, max), evaluate_from(one, World::MAX_TILT));
}

#[test]
fn the_longest_episodes_do_not_overflow() {
    for seed in 0..12 {
        let (genome, terrain, world) = extreme_case(seed);
        // Weak gravity lets a creature jump as high as any can.
        let environment = Environment { gravity: Real::from_num([0.01, 30.0][seed as usize % 2]), ..world.environment };
        let world = World {
            steps: World::MAX_STEPS,
            motor_torque: Real::from_num(500),
            motor_gain: World::MAX_MOTOR_GAIN,
            environment,
            ..world
        };
        let outcome = episode::evaluate(&genome, &terrain, &world);
        assert!(outcome.behaviour.motor_work >= 0 && outcome.steps <= World::MAX_STEPS);
    }
}
