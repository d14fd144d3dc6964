//! Tests of the physics library against closed-form solutions, and against known defects of other engines.

mod assemblies;
mod closed_form;
mod contacts;
mod joints;

use ambler_kernel::Real;
use ambler_kernel::physics::{Assembly, BodyState, Environment, Ground, Hinge, Point, Shape, Simulation};

const DT: f64 = 0.02;
const POINT_SPACING: f64 = 14.0 / 30.0;

fn real(value: f64) -> Real {
    Real::from_num(value)
}

fn point(x: f64, y: f64) -> Point {
    Point { x: real(x), y: real(y) }
}

fn rectangle(half_width: f64, half_height: f64) -> Shape {
    Shape::Box { half_width: real(half_width), half_height: real(half_height) }
}

fn circle(radius: f64) -> Shape {
    Shape::Circle { radius: real(radius) }
}

fn environment(gravity: f64, friction: f64) -> Environment {
    Environment { gravity: real(gravity), friction: real(friction) }
}

fn ground(height_at: impl Fn(f64) -> f64) -> Ground {
    let heights: Vec<_> =
        (0..220).map(|point| real(height_at(f64::from(point) * POINT_SPACING).clamp(0.0, 24.0))).collect();
    Ground::new(&heights).unwrap()
}

fn single_body(shape: Shape, x: f64, y: f64, angle: f64) -> Assembly {
    Assembly::new(shape, point(x, y), real(angle)).unwrap()
}

fn hinge(parent_anchor: Point, child_anchor: Point, max_torque: f64) -> Hinge {
    let (lower_limit, upper_limit) = (-Real::FRAC_PI_2, Real::FRAC_PI_2);
    Hinge {
        parent_anchor,
        child_anchor,
        rest_angle: Real::ZERO,
        lower_limit,
        upper_limit,
        max_torque: real(max_torque),
    }
}

/// A vertical chain of 0.5 × 1 m boxes, with the root at height `y`.
fn box_chain(boxes: usize, y: f64, max_torque: f64) -> Assembly {
    let mut assembly = single_body(rectangle(0.25, 0.5), 0.0, y, 0.0);
    for parent in 0..boxes - 1 {
        assembly.attach(parent, rectangle(0.25, 0.5), hinge(point(0.0, 0.5), point(0.0, -0.5), max_torque)).unwrap();
    }
    assembly
}

/// A body's state in floating point.
#[derive(Clone, Copy, Debug)]
struct State {
    x: f64,
    y: f64,
    angle: f64,
    vx: f64,
    vy: f64,
    angular_velocity: f64,
    joint_angle: f64,
}

fn read_state(simulation: &Simulation, body: usize) -> State {
    let BodyState { position, angle, velocity, angular_velocity, joint_angle } = simulation.body(body).unwrap();
    let [x, y, angle, vx, vy, angular_velocity, joint_angle] =
        [position.x, position.y, angle, velocity.x, velocity.y, angular_velocity, joint_angle].map(f64::from);
    State { x, y, angle, vx, vy, angular_velocity, joint_angle }
}

/// Runs `steps` steps, and returns the root's state.
fn advance(simulation: &mut Simulation, steps: usize) -> State {
    (0..steps).for_each(|_| simulation.step());
    read_state(simulation, 0)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "expected {expected} ± {tolerance}, found {actual}");
}
