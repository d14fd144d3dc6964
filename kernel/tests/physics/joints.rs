use std::f64::consts::{FRAC_PI_2, TAU};

use super::*;

#[test]
fn a_joint_limit_holds_while_the_assembly_rotates() {
    for side in [1.0, -1.0] {
        let mut simulation = Simulation::new(&box_chain(2, 100.0, 50.0), &Ground::flat(), environment(0.0, 0.5));
        simulation.set_velocity(Point::default(), real(5.0));
        simulation.set_motor_speed(1, real(3.0 * side));
        let mut last = advance(&mut simulation, 50);
        let mut wraps = 0;
        for _ in 0..500 {
            let (root, child) = (advance(&mut simulation, 1), read_state(&simulation, 1));
            wraps += i32::from(root.angle < last.angle);
            assert_near(child.joint_angle, side * FRAC_PI_2, 1e-5);
            assert_near((child.angle - root.angle - child.joint_angle + 1.0).rem_euclid(TAU), 1.0, 1e-5);
            assert_near(child.angular_velocity, root.angular_velocity, 1e-3);
            last = root;
        }
        assert!(wraps >= 5, "the root crossed ±π only {wraps} times");
    }
}

#[test]
fn a_joint_limit_supports_a_load_above_the_motor_torque() {
    let mut assembly = single_body(rectangle(0.5, 0.5), 0.0, 0.515, 0.0);
    let weak_hinge = Hinge { lower_limit: real(-0.4), ..hinge(point(0.0, 0.5), point(-0.5, 0.0), 0.1) };
    assembly.attach(0, rectangle(0.5, 0.1), weak_hinge).unwrap();
    let mut simulation = Simulation::new(&assembly, &Ground::flat(), Environment::default());
    for _ in 0..200 {
        simulation.step();
        assert!(read_state(&simulation, 1).joint_angle >= -0.400_001);
    }
    assert_near(read_state(&simulation, 1).joint_angle, -0.4, 1e-6);
    assert_near(read_state(&simulation, 1).angular_velocity, 0.0, 1e-3);
}

#[test]
fn a_free_hinge_swings_with_a_pendulums_period() {
    let mut assembly = single_body(rectangle(0.5, 0.5), 0.0, 0.515, 0.0);
    let hanging = Hinge { rest_angle: real(0.1), ..hinge(point(0.0, 0.5), point(0.0, 0.4), 0.0) };
    assembly.attach(0, circle(0.2), hanging).unwrap();
    let mut simulation = Simulation::new(&assembly, &Ground::flat(), Environment::default());
    let mut crossings = Vec::new();
    for step in 0..500 {
        let before = read_state(&simulation, 1).angle;
        simulation.step();
        if before > 0.0 && read_state(&simulation, 1).angle <= 0.0 {
            crossings.push(f64::from(step) * DT);
        }
    }
    let period = TAU * ((0.2_f64.powi(2) / 2.0 + 0.4 * 0.4) / (10.0 * 0.4)).sqrt();
    assert_near((crossings[6] - crossings[0]) / 6.0, period, 0.01);
}

#[test]
fn the_longest_chain_comes_to_rest_after_a_drop_of_24_metres() {
    for torque in [0.0, 50.0, 500.0] {
        let mut simulation = Simulation::new(&box_chain(14, 24.5, torque), &Ground::flat(), environment(30.0, 2.0));
        simulation.set_velocity(Point::default(), real(1.2));
        advance(&mut simulation, 1000);
        for body in 0..14 {
            let rest = read_state(&simulation, body);
            assert!(rest.y > 0.24 && rest.x.abs() < 80.0 && rest.vx.hypot(rest.vy) < 0.01, "torque {torque}: {rest:?}");
        }
    }
}
