use super::*;

#[test]
fn free_fall_follows_the_semi_implicit_parabola() {
    for gravity in [1.62, 10.0, 30.0] {
        let mut simulation = Simulation::new(&box_chain(3, 100.0, 50.0), &Ground::flat(), environment(gravity, 0.5));
        let root = advance(&mut simulation, 75);
        assert_near(root.vy, -gravity * 75.0 * DT, 1e-4);
        assert_near(root.y, 100.0 - gravity * DT * DT * 75.0 * 76.0 / 2.0, 1e-4);
        assert_near(root.x, 0.0, 1e-5);
    }
}

/// The mean velocity and the angular momentum about the centre of mass, for a [`box_chain`] of three.
fn compute_momenta(simulation: &Simulation) -> (f64, f64, f64) {
    let bodies = [0, 1, 2].map(|body| read_state(simulation, body));
    let mean = |value: fn(&State) -> f64| bodies.iter().map(value).sum::<f64>() / 3.0;
    let (x, y) = (mean(|body| body.x), mean(|body| body.y));
    let angular =
        |body: &State| 0.5 * (1.25 / 12.0 * body.angular_velocity + (body.x - x) * body.vy - (body.y - y) * body.vx);
    (mean(|body| body.vx), mean(|body| body.vy), bodies.iter().map(angular).sum())
}

#[test]
fn flight_conserves_momentum_at_least_as_well_as_box2d() {
    // On the same five seconds, Box2D 2.3 with 180 and 60 iterations drifts by at least 3·10⁻⁶ m/s
    // sideways, and loses 14% and 17% of the angular momentum.
    for amplitude in [0.0, 2.0] {
        let mut simulation = Simulation::new(&box_chain(3, 290.0, 50.0), &Ground::flat(), Environment::default());
        simulation.set_velocity(point(3.0, 20.0), real(2.0));
        let before = compute_momenta(&simulation);
        for step in 0..250 {
            for body in 1..3 {
                simulation.set_motor_speed(body, real(amplitude * (f64::from(step) * 0.1 + body as f64).cos()));
            }
            simulation.step();
        }
        let after = compute_momenta(&simulation);
        assert_near(after.0, before.0, 3e-6);
        // Gravity itself is rounded, by 2 parts in a million.
        assert_near(after.1, before.1 - 50.0, 1e-4);
        assert_near(after.2 / before.2, 1.0, 0.002);
    }
}

#[test]
fn motors_do_not_move_the_centre_of_mass_without_gravity() {
    let mut simulation = Simulation::new(&box_chain(3, 100.0, 50.0), &Ground::flat(), environment(0.0, 0.5));
    for step in 0..5000 {
        for body in 1..3 {
            simulation.set_motor_speed(body, real(6.0 * (f64::from(step) * 0.12 + body as f64).cos()));
        }
        simulation.step();
    }
    let bodies = [0, 1, 2].map(|body| read_state(&simulation, body));
    assert_near(bodies.iter().map(|body| body.x).sum::<f64>() / 3.0, 0.0, 1e-5);
    assert_near(bodies.iter().map(|body| body.y).sum::<f64>() / 3.0, 101.0, 1e-5);
}

/// Releases `shape` on ground that descends to the right at `slope` rad. Returns its acceleration and its final state.
fn acceleration_on_slope(shape: Shape, clearance: f64, slope: f64, friction: f64) -> (f64, State) {
    let ground = ground(|x| 22.0 - (x - 4.0) * slope.tan());
    let assembly = single_body(shape, 4.0 + clearance * slope.sin(), 22.0 + clearance * slope.cos(), -slope);
    let mut simulation = Simulation::new(&assembly, &ground, environment(10.0, friction));
    let (early, late) = (advance(&mut simulation, 25), advance(&mut simulation, 50));
    ((late.vx.hypot(late.vy) - early.vx.hypot(early.vy)) / (50.0 * DT), late)
}

#[test]
fn a_box_sticks_below_the_friction_angle_and_slides_above_it() {
    for friction in [0.1, 0.5, 1.0_f64] {
        let (_, static_state) = acceleration_on_slope(rectangle(0.5, 0.25), 0.265, friction.atan() - 0.01, friction);
        assert_near(static_state.vx.hypot(static_state.vy), 0.0, 1e-5);
        for excess_angle in [0.01, 0.1] {
            let slope = friction.atan() + excess_angle;
            let (acceleration, _) = acceleration_on_slope(rectangle(0.5, 0.25), 0.265, slope, friction);
            assert_near(acceleration, 10.0 * (slope.sin() - friction * slope.cos()), 0.005);
        }
    }
}

#[test]
fn a_disc_rolls_with_two_thirds_of_the_sliding_acceleration() {
    for radius in [0.25, 0.5] {
        let (acceleration, rolling) = acceleration_on_slope(circle(radius), radius + 0.005, 0.3, 0.5);
        assert_near(acceleration, 2.0 / 3.0 * 10.0 * 0.3_f64.sin(), 0.005);
        assert_near(-rolling.angular_velocity * radius, rolling.vx.hypot(rolling.vy), 0.005);
    }
}

#[test]
fn a_skidding_disc_ends_up_rolling_at_two_thirds_of_its_speed() {
    let mut simulation =
        Simulation::new(&single_body(circle(0.5), 0.0, 0.505, 0.0), &Ground::flat(), Environment::default());
    simulation.set_velocity(point(6.0, 0.0), Real::ZERO);
    assert_near(advance(&mut simulation, 100).vx, 4.0, 0.005);
}

#[test]
fn a_sliding_box_stops_at_the_closed_form_distance() {
    let mut simulation =
        Simulation::new(&single_body(rectangle(0.5, 0.25), 0.0, 0.265, 0.0), &Ground::flat(), Environment::default());
    simulation.set_velocity(point(5.0, 0.0), Real::ZERO);
    // v²/2μg, minus half a step's distance, because the semi-implicit integrator decelerates before it moves.
    assert_near(advance(&mut simulation, 100).x, 25.0 / 10.0 - 5.0 * DT / 2.0, 0.01);
}

/// Lifts a horizontal arm of 0.2 kg whose centre is 0.5 m from a hinge on a heavy base. Gravity's torque is 1 N·m.
fn simulate_arm_lift(max_torque: f64) -> Simulation {
    let mut assembly = single_body(rectangle(0.5, 0.5), 0.0, 0.515, 0.0);
    assembly.attach(0, rectangle(0.5, 0.1), hinge(point(0.0, 0.5), point(-0.5, 0.0), max_torque)).unwrap();
    let mut simulation = Simulation::new(&assembly, &Ground::flat(), environment(10.0, 2.0));
    simulation.set_motor_speed(1, real(0.1));
    advance(&mut simulation, 25);
    simulation
}

#[test]
fn a_motor_stalls_at_its_maximum_torque() {
    let strong = simulate_arm_lift(1.1);
    assert_near(read_state(&strong, 1).angular_velocity, 0.1, 1e-3);
    assert_near(strong.motor_torque(1).unwrap().into(), 1.0, 0.01);

    // The torque deficit of 0.1 N·m rotates the arm, whose inertia about the hinge is m·((1 + 0.2²)/12 + 0.5²).
    let weak = simulate_arm_lift(0.9);
    assert_near(weak.motor_torque(1).unwrap().into(), 0.9, 0.005);
    assert_near(read_state(&weak, 1).angular_velocity, -0.1 / (0.2 * (1.04 / 12.0 + 0.25)) * 25.0 * DT, 0.04);
}
