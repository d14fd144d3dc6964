use ambler_kernel::physics::{AssemblyError, GroundError};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::*;

#[test]
fn out_of_range_definitions_are_rejected() {
    assert_eq!(Assembly::new(circle(0.51), point(0.0, 0.0), Real::ZERO), Err(AssemblyError::Size));
    assert_eq!(
        Assembly::new(circle(0.5), Point { x: Real::MIN, y: Real::ZERO }, Real::ZERO),
        Err(AssemblyError::Position)
    );
    assert_eq!(Assembly::new(circle(0.5), point(0.0, 0.0), Real::MIN), Err(AssemblyError::Angle));

    let (mut assembly, valid) = (box_chain(15, 0.0, 50.0), hinge(point(0.0, 0.5), point(0.0, -0.5), 50.0));
    let before = assembly.clone();
    for (parent, shape, hinge, error) in [
        (15, circle(0.5), valid, AssemblyError::NoSuchParent),
        (14, rectangle(0.5, 0.5), hinge(point(0.5, 0.5), point(-0.5, -0.5), 50.0), AssemblyError::TooLong),
        (0, circle(0.1), Hinge { child_anchor: Point::default(), ..valid }, AssemblyError::TooLight),
        (0, rectangle(0.5, -0.5), valid, AssemblyError::Size),
        (0, circle(0.5), Hinge { parent_anchor: point(0.6, 0.0), ..valid }, AssemblyError::Anchor),
        (0, circle(0.5), Hinge { lower_limit: real(0.1), ..valid }, AssemblyError::Angle),
        (0, circle(0.5), Hinge { max_torque: real(501.0), ..valid }, AssemblyError::Torque),
    ] {
        assert_eq!(assembly.attach(parent, shape, hinge), Err(error));
        assert_eq!(assembly, before);
    }
    assert_eq!([(); 2].map(|()| assembly.attach(0, circle(0.5), valid)), [Ok(15), Err(AssemblyError::Full)]);

    assert_eq!(Ground::new(&[]), Err(GroundError::Count));
    assert_eq!(Ground::new(&[Real::ZERO; 221]), Err(GroundError::Count));
    assert_eq!(Ground::new(&[Real::ONE, -Real::DELTA]), Err(GroundError::Height(1)));
}

#[test]
fn ground_interpolates_linearly_and_extends_flat() {
    let ground = Ground::new(&[1.0, 3.0, 2.0].map(real)).unwrap();
    for (x, height) in [
        (-500.0, 1.0),
        (0.0, 1.0),
        (0.25 * POINT_SPACING, 1.5),
        (1.5 * POINT_SPACING, 2.5),
        (2.0 * POINT_SPACING, 2.0),
        (500.0, 2.0),
    ] {
        assert_near(ground.height_at(real(x)).into(), height, 1e-5);
    }
}

/// Overflow checks are on in tests, so this panics if any value overflows its fixed-point format.
#[test]
fn no_assembly_speed_or_ground_overflows() {
    let case_count = std::env::var("AMBLER_RANDOM_CASES").map_or(1500, |count| count.parse().unwrap());
    for seed in 0..case_count {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        // Returns `min` or `max` with a probability of 1/4 each, and otherwise a uniform sample between them.
        let mut sample_range = |min: f64, max: f64| match rng.next_u32() {
            bits if bits % 4 == 0 => min,
            bits if bits % 4 == 1 => max,
            bits => min + (max - min) * f64::from(bits) / f64::from(u32::MAX),
        };
        let shape = |sample_range: &mut dyn FnMut(f64, f64) -> f64| {
            if sample_range(0.0, 1.0) < 0.4 {
                circle(sample_range(0.100_001, 0.5))
            } else {
                rectangle(sample_range(0.100_001, 0.5), sample_range(0.100_001, 0.5))
            }
        };
        let roughness = sample_range(0.0, 24.0);
        let heights: Vec<_> = (0..220).map(|_| real(sample_range(0.0, roughness))).collect();
        let (x, y) = if seed % 16 == 0 {
            (sample_range(-300.0, 300.0), sample_range(-300.0, 300.0))
        } else {
            (sample_range(0.0, 100.0), sample_range(0.0, 26.0))
        };
        let mut assembly = single_body(shape(&mut sample_range), x, y, sample_range(-3.1, 3.1));
        for _ in 0..sample_range(0.0, 20.0) as usize {
            let [parent_anchor, child_anchor] =
                [(); 2].map(|()| point(sample_range(-0.5, 0.5), sample_range(-0.5, 0.5)));
            let [rest_angle, lower_limit, upper_limit, max_torque] =
                [sample_range(-3.1, 3.1), sample_range(-3.1, 0.0), sample_range(0.0, 3.1), sample_range(0.0, 500.0)]
                    .map(real);
            let hinge = Hinge { parent_anchor, child_anchor, rest_angle, lower_limit, upper_limit, max_torque };
            let parent = sample_range(0.0, assembly.body_defs().len() as f64 - 0.5) as usize;
            assembly.attach(parent, shape(&mut sample_range), hinge).ok();
        }

        let mut simulation = Simulation::new(
            &assembly,
            &Ground::new(&heights).unwrap(),
            environment(sample_range(-1.0, 40.0), sample_range(-1.0, 3.0)),
        );
        for _ in 0..3 {
            simulation.set_velocity(
                point(sample_range(-60.0, 60.0), sample_range(-60.0, 60.0)),
                real(sample_range(-60.0, 60.0)),
            );
            (0..17).for_each(|body| simulation.set_motor_speed(body, real(sample_range(-60.0, 60.0))));
            advance(&mut simulation, 25);
            assert!(
                simulation.bodies().all(|body| body.velocity.x.abs() <= 50 && body.angular_velocity.abs() <= 50),
                "seed {seed}"
            );
        }
    }
}
