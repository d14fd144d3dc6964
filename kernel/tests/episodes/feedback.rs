//! Feedback controllers against their definition in floating point, and their genomes as text and bytes.

use std::f64::consts::FRAC_PI_2;

use ambler_kernel::GenomeError;
use ambler_kernel::physics::BodyState;

use super::*;

fn random_feedback_genome(rng: &mut ChaCha8Rng) -> Genome {
    let mut genome = random_genome(rng);
    genome.weights.as_flattened_mut().fill_with(|| rng.next_u32() as i8 / 4);
    genome
}

fn record_frames(genome: &Genome, terrain: &Terrain, world: &World) -> Vec<Vec<BodyState>> {
    let mut frames = Vec::new();
    episode::trace(genome, terrain, world, &mut |_, bodies| frames.push(bodies.to_vec()));
    frames
}

/// The ten inputs of body `index` before `step`.
fn compute_inputs(creature: &Creature, terrain: &Terrain, bodies: &[BodyState], index: usize, step: f64) -> [f64; 10] {
    let (ground, assembly, controller) = (terrain.to_ground(), creature.assembly(), creature.controllers()[index]);
    let height_at = |x: f64| f64::from(ground.height_at(Real::from_num(x)));
    let compute_mean = |value: fn(&BodyState) -> Real| {
        let weighted = assembly
            .body_defs()
            .iter()
            .zip(bodies)
            .map(|(def, body)| f64::from(def.shape.mass()) * f64::from(value(body)));
        weighted.sum::<f64>() / f64::from(assembly.mass())
    };
    let (x, body) = (compute_mean(|body| body.position.x), bodies[index]);
    let [amplitude, angular_frequency, phase, angle] =
        [controller.amplitude, controller.angular_frequency, controller.phase, body.angle].map(f64::from);
    [
        amplitude * (step * angular_frequency + phase).sin(),
        amplitude * ((step + 0.5) * angular_frequency + phase).cos(),
        1.0,
        angle.sin(),
        angle.cos(),
        f64::from(body.position.y) - height_at(body.position.x.into()) - 1.0,
        height_at(x + 1.5) - height_at(x),
        (height_at(x + 3.0) - height_at(x)) / 2.0,
        compute_mean(|body| body.velocity.x) / 5.0,
        f64::from(bodies[0].angular_velocity) / 5.0,
    ]
    .map(|input| input.clamp(-1.0, 1.0))
}

/// An unsaturated motor rotates its hinge by `gain · (target − angle) · 0.02 s` in a step, which reveals the target.
#[test]
fn target_angles_match_the_weighted_sum_of_the_documented_inputs() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let terrain = terrain(|point| 0.3 * point as f64 * (1.0 + 0.2 * (point as f64).sin()));
    let world = World {
        motor_torque: Real::from_num(500),
        steps: 300,
        chase_speed: Real::ZERO,
        nudge: Real::ONE,
        ..World::default()
    };
    let (mut errors, mut max_inputs) = (Vec::new(), [0.0f64; 10]);
    for _ in 0..60 {
        let genome = random_feedback_genome(rng);
        let creature = Creature::decode(&genome, world.motor_torque);
        for (step, [before, after]) in record_frames(&genome, &terrain, &world).array_windows().enumerate() {
            for (index, controller) in creature.controllers().iter().enumerate().skip(1) {
                let inputs = compute_inputs(&creature, &terrain, before, index, step as f64);
                let sum: f64 =
                    inputs.iter().zip(controller.weights).map(|(input, weight)| input * f64::from(weight)).sum();
                let [angle, next_angle] = [before, after].map(|bodies| f64::from(bodies[index].joint_angle));
                let target = angle + (next_angle - angle) / (1.9 * 0.02);
                errors.push((target - (inputs[0] + sum).clamp(-FRAC_PI_2, FRAC_PI_2)).abs());
                max_inputs.iter_mut().zip(inputs).for_each(|(max, input)| *max = max.max(input.abs()));
            }
        }
    }
    assert!(max_inputs.iter().all(|&input| input > 0.5), "an input never exceeds 0.5: {max_inputs:?}");
    // In a hard landing, position correction also rotates the hinges.
    let mismatch_count = errors.iter().filter(|&&error| error > 1e-3).count();
    assert!(errors.len() > 50_000 && mismatch_count < errors.len() / 50, "{mismatch_count} of {}", errors.len());
}

#[test]
fn weights_decode_as_signed_bytes_divided_by_32_in_controller_order() {
    // The root has one box on top, with controller 1.
    let bits = with_bits(Genome::from_bits([0; _]), 182, "00 1000001").to_string();
    let text = format!("{bits}{}2080ff7f{}10{}", "11".repeat(10), "00".repeat(5), "22".repeat(60));
    let genome: Genome = text.to_uppercase().parse().unwrap();
    let weights = Creature::decode(&genome, Real::ONE).controllers()[1].weights.map(f64::from);
    assert_eq!(weights, [1.0, -4.0, -1.0 / 32.0, 127.0 / 32.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5]);
    assert_eq!(genome.to_string(), text);
    assert_eq!(Genome::from_bytes(&genome.to_bytes()), Some(genome));

    assert_eq!(format!("{bits}{}", "0".repeat(160)).parse::<Genome>().unwrap().to_string(), bits);
    for length in [0, 74, 230, 231, 233, 234] {
        assert_eq!("1".repeat(length).parse::<Genome>(), Err(GenomeError::Length(length)));
    }
}

#[test]
fn lift_and_tilt_transform_the_initial_pose_rigidly() {
    let genome = with_bits(Genome::from_bits([0; _]), 182, "00 1000000");
    let world = World { steps: 1, lift: Real::lit("0.5"), tilt: Real::lit("0.2"), ..World::default() };
    let start = &record_frames(&genome, &Terrain::FLAT, &world)[0];
    // Both modules are squares of 0.5 m.
    let expected = [[5.0, 2.5, 0.2], [5.0 - 0.5 * 0.2f64.sin(), 2.5 + 0.5 * 0.2f64.cos(), 0.2]];
    for (body, expected) in start.iter().zip(expected) {
        let actual = [body.position.x, body.position.y, body.angle].map(f64::from);
        assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-5), "{actual:?}");
    }
}
