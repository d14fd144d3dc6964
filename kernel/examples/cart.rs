//! Builds a two-legged cart by hand and walks it up a slope: `cargo run --example cart`.

use ambler_kernel::Real;
use ambler_kernel::physics::{Assembly, Environment, Ground, Hinge, Point, STEPS_PER_SECOND, Shape, Simulation};

fn point(x: f64, y: f64) -> Point {
    Point { x: Real::from_num(x), y: Real::from_num(y) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chassis = Shape::Box { half_width: Real::lit("0.5"), half_height: Real::lit("0.15") };
    let mut cart = Assembly::new(chassis, point(1.0, 1.0), Real::ZERO)?;
    let mut attach_leg = |x: f64, shape: Shape| {
        let hinge = Hinge {
            parent_anchor: point(x, 0.0),
            child_anchor: point(0.0, 0.25),
            rest_angle: Real::ZERO,
            lower_limit: -Real::ONE,
            upper_limit: Real::ONE,
            max_torque: Real::from_num(20),
        };
        cart.attach(0, shape, hinge)
    };
    let back_leg = attach_leg(-0.5, Shape::Box { half_width: Real::lit("0.1"), half_height: Real::lit("0.25") })?;
    let front_leg = attach_leg(0.5, Shape::Circle { radius: Real::lit("0.25") })?;

    // One height per 14/30 m.
    let heights: Vec<Real> = (0..100).map(|point| Real::from_num(point) / 100).collect();
    let mut simulation = Simulation::new(&cart, &Ground::new(&heights)?, Environment::default());

    for second in 1..=10 {
        for step in 0..STEPS_PER_SECOND {
            // Each leg swings back and forth once per second, a quarter of a period out of phase with the other.
            let leg_speed =
                |phase_steps: i32| Real::from_num(if (step + phase_steps) % STEPS_PER_SECOND < 25 { 3 } else { -3 });
            simulation.set_motor_speed(back_leg, leg_speed(12));
            simulation.set_motor_speed(front_leg, leg_speed(0));
            simulation.step();
        }
        let chassis = simulation.body(0).ok_or("every assembly has a root")?;
        println!("{second:>2} s: x = {:.3} m, y = {:.3} m", chassis.position.x, chassis.position.y);
    }
    Ok(())
}
