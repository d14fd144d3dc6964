use ambler_kernel::GenomeError;
use ambler_kernel::physics::{Environment, Ground, Shape, Simulation};

use super::*;

fn decode(genome: &Genome) -> Creature {
    Creature::decode(genome, Real::from_num(50))
}

/// Each body's initial x and y in millimetres, and its angle in milliradians.
fn initial_poses(genome: &Genome) -> Vec<[i32; 3]> {
    let simulation = Simulation::new(decode(genome).assembly(), &Ground::flat(), Environment::default());
    let thousandths = |value: Real| (f64::from(value) * 1000.0).round() as i32;
    simulation.bodies().map(|body| [body.position.x, body.position.y, body.angle].map(thousandths)).collect()
}

#[test]
fn genomes_are_72_hex_digits_in_either_case() {
    let genome = random_genome(&mut ChaCha8Rng::seed_from_u64(1));
    assert_eq!(genome.to_string().parse(), Ok(genome));
    assert_eq!(genome.to_string().to_uppercase().parse(), Ok(genome));
    assert_eq!("a".repeat(71).parse::<Genome>(), Err(GenomeError::Length(71)));
    assert_eq!("a".repeat(73).parse::<Genome>(), Err(GenomeError::Length(73)));
    assert_eq!(format!("aé{}", "a".repeat(69)).parse::<Genome>(), Err(GenomeError::Digit('é', 2)));
}

#[test]
fn modules_attach_where_their_mount_rays_cross_the_parent_boundary() {
    // The root is 1 × 0.5 m. Circle 4 has a radius of 0.25 m and a mount angle of 60°, so its ray
    // leaves through the top at x = ∓0.25·tan 60°.
    let shapes = with_bits(with_bits(Genome::from_bits([0; _]), 0, "1111 0000 0000"), 48, "0000 0101");
    let genome = with_bits(with_bits(shapes, 92, "1111 0101 0011"), 182, "1100001 1100000 1000000");
    assert_eq!(initial_poses(&genome), [[5000, 2000, 0], [4350, 2375, 1047], [5650, 2375, -1047], [5000, 2500, 0]]);

    let creature = decode(&genome);
    assert_eq!(creature.assembly().body_defs()[1].shape, Shape::Circle { radius: Real::lit("0.25") });
    let controller = creature.controllers()[1];
    let expected = [1.0, 1.0 / 24.0, 0.4 * std::f64::consts::PI];
    assert!(
        [controller.amplitude, controller.angular_frequency, controller.phase]
            .iter()
            .zip(expected)
            .all(|(&actual, expected)| (f64::from(actual) - expected).abs() < 1e-6)
    );
}

#[test]
fn a_module_below_the_start_pad_is_omitted_with_its_subtree() {
    // Rectangle 0 is 1 × 1 m and mounted at 180°, so a chain of them grows downward: the second child
    // would be centred on the ground. Its own child is read and dropped, and a later site still counts.
    let shapes = with_bits(Genome::from_bits([0; _]), 0, "1111 1111 1111");
    let genome = with_bits(shapes, 182, "1000000 0 1001000  0 0 1000000  0 0 1001000  1000000 0 0  0 0 1001000");
    let heights: Vec<_> = initial_poses(&genome).iter().map(|pose| pose[1]).collect();
    assert_eq!(heights, [2000, 1000, 2750, 3250, 3750]);
}

#[test]
fn creatures_have_1_to_16_modules_with_parents_first() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let mut module_counts = std::collections::BTreeSet::new();
    for trial in 0..5000 {
        let genome =
            (182..287).step_by(7).take(trial % 16).fold(random_genome(rng), |genome, bit| with_bits(genome, bit, "1"));
        let creature = decode(&genome);
        assert!(creature.assembly().body_defs().iter().enumerate().skip(1).all(|(body, def)| def.parent < body));
        module_counts.insert(creature.controllers().len());
    }
    assert!(module_counts.into_iter().eq(1..=16));
}
