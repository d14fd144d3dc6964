use super::*;

/// A box with a leg on each side. The longer leg is on the right if `side` is 1, and on the left if it is −1.
fn two_legged_assembly(x: f64, y: f64, side: f64) -> Assembly {
    let mut assembly = single_body(rectangle(0.5, 0.25), x, y, 0.1 * side);
    assembly.attach(0, rectangle(0.25, 0.5), hinge(point(0.5 * side, 0.0), point(0.0, 0.5), 50.0)).unwrap();
    assembly.attach(0, circle(0.3), hinge(point(-0.5 * side, 0.0), point(0.0, 0.3), 50.0)).unwrap();
    assembly
}

#[test]
fn a_resting_creature_does_not_drift() {
    for slope in [0.0, 0.2, -0.3] {
        let ground = ground(|x| 12.0 + slope * (x - 30.0));
        let mut simulation = Simulation::new(&two_legged_assembly(30.0, 13.3, 1.0), &ground, Environment::default());
        let (settled, later) = (advance(&mut simulation, 500), advance(&mut simulation, 20_000));
        assert_near((later.x - settled.x).hypot(later.y - settled.y), 0.0, 0.0);
    }
}

/// The sum of the x displacements of an assembly and its mirror image on mirrored ground. It is 0 under exact symmetry.
fn sum_mirrored_displacements(trial: i32, steps: i32) -> f64 {
    let middle = 110.0 * POINT_SPACING;
    let walk = |side: f64| {
        let ground = ground(|x| 2.0 + 0.3 * (side * (x - middle) * 0.9 + f64::from(trial)).sin());
        let mut simulation = Simulation::new(&two_legged_assembly(middle, 3.8, side), &ground, Environment::default());
        for step in 0..steps {
            for body in 1..3 {
                let wave = (f64::from(step) * (0.05 + 0.001 * f64::from(trial % 60)) + body as f64).cos();
                simulation.set_motor_speed(body, real(2.5 * side * wave));
            }
            simulation.step();
        }
        read_state(&simulation, 0).x - middle
    };
    walk(1.0) + walk(-1.0)
}

#[test]
fn mirrored_pairs_have_no_directional_bias() {
    let mirrored = (0..100).filter(|&trial| sum_mirrored_displacements(trial, 100).abs() < 0.001).count();
    assert!(mirrored > 50, "only {mirrored} of 100 pairs are still mirror images after two seconds");
    // Chaos makes a pair diverge eventually. The direction must be unbiased, within three standard deviations.
    let rightward = (0..1000).filter(|&trial| sum_mirrored_displacements(trial, 600) > 0.0).count();
    assert!((453..=547).contains(&rightward), "{rightward} of 1000 pairs have a positive displacement sum");
}

#[test]
fn a_frictionless_box_has_no_ghost_collisions_at_ground_vertices() {
    // Uphill and downhill, so that both concave and convex vertices occur.
    for slope in [0.0, 0.1, -0.1, -0.5] {
        let ground = ground(|x| 12.0 + slope * (x - 20.0 * POINT_SPACING).max(0.0));
        let mut simulation =
            Simulation::new(&single_body(rectangle(0.5, 0.25), 5.0, 12.265, 0.0), &ground, environment(10.0, 0.0));
        simulation.set_velocity(point(5.0, 0.0), Real::ZERO);
        let mut last = advance(&mut simulation, 0);
        for _ in 0..100 {
            let current = advance(&mut simulation, 1);
            assert!(current.vx > last.vx - 0.06 && current.x > last.x, "slope {slope}: {last:?} then {current:?}");
            last = current;
        }
        let energy = (last.vx.powi(2) + last.vy.powi(2)) / 2.0 + 10.0 * (last.y - 12.265);
        assert!((11.5..12.51).contains(&energy) || slope == -0.5 && energy < 12.51, "slope {slope}: {energy} J/kg");
    }
}

#[test]
fn the_smallest_module_does_not_tunnel_at_20_metres_per_second() {
    let wall_x = 40.0 * POINT_SPACING;
    let wall = ground(|x| if x > wall_x + 0.1 { 24.0 } else { 0.0 });
    let spike = ground(|x| if (x - wall_x - POINT_SPACING).abs() < 0.1 { 24.0 } else { 0.0 });
    for shape in [circle(0.25), rectangle(0.25, 0.25)] {
        for trial in 0..40 {
            let (shift, angle) = (0.011 * f64::from(trial), 0.07 * f64::from(trial));
            let mut falling =
                Simulation::new(&single_body(shape, 0.0, 3.0 + shift, angle), &Ground::flat(), Environment::default());
            falling.set_velocity(point(0.0, -20.0), Real::ZERO);
            assert!((0..50).all(|_| advance(&mut falling, 1).y > 0.23), "{shape:?} sank into the floor");

            // A box that rotates by half a radian per step after the impact can penetrate briefly. Its centre must
            // never be in the ground, and it must exit on the side where it entered.
            let assert_no_tunnelling = |ground, x, y, velocity, clearance: &dyn Fn(State) -> f64| {
                let mut simulation = Simulation::new(&single_body(shape, x, y, angle), ground, Environment::default());
                simulation.set_velocity(velocity, Real::ZERO);
                let clearances: Vec<_> = (0..100).map(|_| clearance(advance(&mut simulation, 1))).collect();
                let clear = clearances.iter().all(|&clearance| clearance > 0.05) && clearances[99] > 0.23;
                assert!(clear, "{shape:?} from {y} m, trial {trial}: {clearances:.2?}");
            };
            // Near its top the spike is a few centimetres thick.
            for (ground, y) in [(&wall, 0.4), (&wall, 12.0), (&spike, 0.4), (&spike, 12.0), (&spike, 23.5)] {
                assert_no_tunnelling(ground, wall_x - 2.0 - shift, y, point(20.0, 0.0), &|current| {
                    wall_x + current.y / 24.0 * POINT_SPACING - current.x
                });
            }
            let from_spike = |current: State| (current.x - wall_x - POINT_SPACING).hypot((current.y - 24.0).max(0.0));
            assert_no_tunnelling(
                &spike,
                wall_x + POINT_SPACING + 0.005 * shift,
                27.0 + shift,
                point(0.0, -20.0),
                &from_spike,
            );
        }
    }
}

#[test]
fn a_landing_does_not_bounce() {
    for shape in [circle(0.5), rectangle(0.5, 0.5)] {
        let mut simulation =
            Simulation::new(&single_body(shape, 0.0, 24.0, 0.0), &Ground::flat(), Environment::default());
        while !simulation.is_grounded() {
            simulation.step();
        }
        assert!((0..100).all(|_| advance(&mut simulation, 1).y < 0.55), "{shape:?} bounced");
    }
}
