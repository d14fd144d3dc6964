//! Metrics that reveal physics exploits, computed in floating point independently of the solver.

use ambler::kernel::Real;
use ambler::kernel::physics::{BodyState, Shape, Simulation};
use ambler::search::episode::EpisodeSpec;

const STEPS: u32 = 600;
const DT: f64 = 0.02;
pub const POINT_SPACING: f64 = 14.0 / 30.0;

/// Maxima over a creature's first 12 s, without the chasing line.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExploitMetrics {
    /// Speed of the centre of mass along x, in m/s.
    pub speed: f64,
    /// Height of the lowest module's centre after the first ground contact, in m.
    pub jump: f64,
    /// Energy gained beyond the motors' work over any interval of steps, in J/kg.
    pub energy: f64,
    /// Penetration depth of any module into the ground, in m.
    pub depth: f64,
    /// The x coordinate of any module's centre, in m.
    pub max_x: f64,
}

impl ExploitMetrics {
    pub fn get_score(&self, name: &str) -> f64 {
        match name {
            "speed" => self.speed,
            "jump" => self.jump,
            "energy" => self.energy,
            "depth" => self.depth,
            "wall" | "spike" => self.max_x,
            _ => panic!("unknown attack {name:?}"),
        }
    }

    pub fn measure(spec: &EpisodeSpec) -> Self {
        let creature = spec.build_creature();
        let (body_defs, heights) = (creature.assembly().body_defs(), spec.terrain.heights().map(f64::from));
        let inertias: Vec<_> = body_defs.iter().map(|body_def| compute_inertia(body_def.shape)).collect();
        let (mass, gravity): (f64, f64) = (creature.assembly().mass().into(), spec.world.environment.gravity.into());
        let compute_energy = |bodies: &[BodyState]| -> f64 {
            let square = |value: Real| f64::from(value).powi(2);
            let compute_body_energy = |(body, &(mass, moment)): (&BodyState, &(f64, f64))| {
                mass * (gravity * f64::from(body.position.y)
                    + (square(body.velocity.x) + square(body.velocity.y)) / 2.0)
                    + moment * square(body.angular_velocity) / 2.0
            };
            bodies.iter().zip(&inertias).map(compute_body_energy).sum()
        };

        let mut simulation = Simulation::new(creature.assembly(), &spec.terrain.to_ground(), spec.world.environment);
        let (mut metrics, mut energy_gain, mut has_landed) = (Self::default(), 0.0_f64, false);
        let mut previous: Vec<_> = simulation.bodies().collect();
        for step in 0..STEPS {
            for (body, controller) in creature.controllers().iter().enumerate() {
                let target_angle = f64::from(controller.amplitude)
                    * libm::sin(
                        f64::from(step) * f64::from(controller.angular_frequency) + f64::from(controller.phase),
                    );
                simulation.set_motor_speed(
                    body,
                    (Real::from_num(target_angle) - previous[body].joint_angle) * spec.world.motor_gain,
                );
            }
            simulation.step();
            let current: Vec<_> = simulation.bodies().collect();

            let compute_power = |body: usize| {
                let joint_speed = f64::from(current[body].joint_angle - previous[body].joint_angle) / DT;
                (f64::from(simulation.motor_torque(body).unwrap()) * joint_speed).max(0.0)
            };
            let work = DT * (1..body_defs.len()).map(compute_power).sum::<f64>();
            energy_gain = (energy_gain + (compute_energy(&current) - compute_energy(&previous) - work) / mass).max(0.0);
            has_landed |= simulation.is_grounded();
            let momentum: f64 =
                current.iter().zip(&inertias).map(|(body, (mass, _))| mass * f64::from(body.velocity.x)).sum();
            let min_y = current.iter().map(|body| body.position.y).min().unwrap();
            let depths = body_defs
                .iter()
                .zip(&current)
                .map(|(body_def, body)| compute_penetration(body_def.shape, body, &heights));
            metrics = Self {
                speed: metrics.speed.max(momentum.abs() / mass),
                jump: metrics.jump.max(if has_landed { min_y.into() } else { 0.0 }),
                energy: metrics.energy.max(energy_gain),
                depth: depths.fold(metrics.depth, f64::max),
                max_x: current.iter().map(|body| body.position.x.into()).fold(metrics.max_x, f64::max),
            };
            previous = current;
        }
        metrics
    }
}

/// The mass, and the moment of inertia about the centre.
fn compute_inertia(shape: Shape) -> (f64, f64) {
    match shape {
        Shape::Box { half_width, half_height } => {
            let (a, b) = (f64::from(half_width), f64::from(half_height));
            (4.0 * a * b, 4.0 * a * b * (a * a + b * b) / 3.0)
        }
        Shape::Circle { radius } => {
            let (area, radius_squared) = (std::f64::consts::PI * f64::from(radius).powi(2), f64::from(radius).powi(2));
            (area, area * radius_squared / 2.0)
        }
    }
}

fn get_ground_point(heights: &[f64; 200], index: i32) -> (f64, f64) {
    (f64::from(index) * POINT_SPACING, if index < 20 { 0.0 } else { heights[(index as usize - 20).min(199)] })
}

/// The distance from a point to the ground's surface, negative below it.
fn compute_signed_distance(heights: &[f64; 200], (x, y): (f64, f64)) -> f64 {
    let segment = (x / POINT_SPACING).floor() as i32;
    let squared_distance = |index| {
        let (start, end) = (get_ground_point(heights, index), get_ground_point(heights, index + 1));
        let (rise, dx, dy) = (end.1 - start.1, x - start.0, y - start.1);
        let fraction =
            ((dx * POINT_SPACING + dy * rise) / (POINT_SPACING * POINT_SPACING + rise * rise)).clamp(0.0, 1.0);
        (dx - fraction * POINT_SPACING).powi(2) + (dy - fraction * rise).powi(2)
    };
    let distance = (segment - 2..=segment + 2).map(squared_distance).fold(f64::MAX, f64::min).sqrt();
    let (start, end) = (get_ground_point(heights, segment), get_ground_point(heights, segment + 1));
    if y < start.1 + (end.1 - start.1) * (x - start.0) / POINT_SPACING { -distance } else { distance }
}

fn compute_penetration(shape: Shape, body: &BodyState, heights: &[f64; 200]) -> f64 {
    let (x, y) = (f64::from(body.position.x), f64::from(body.position.y));
    let segment = (x / POINT_SPACING).floor() as i32;
    if (segment - 2..=segment + 3).all(|index| get_ground_point(heights, index).1 < y - 0.71) {
        return 0.0;
    }
    let centre_distance = compute_signed_distance(heights, (x, y));
    match shape {
        Shape::Circle { radius } => f64::from(radius) - centre_distance,
        Shape::Box { .. } if centre_distance > 0.71 => 0.0,
        Shape::Box { half_width, half_height } => {
            let (a, b, (sin, cos)) = (f64::from(half_width), f64::from(half_height), libm::sincos(body.angle.into()));
            let corner_depth =
                |(u, v): (f64, f64)| -compute_signed_distance(heights, (x + cos * u - sin * v, y + sin * u + cos * v));
            let vertex_depth = |index| {
                let (px, py) = get_ground_point(heights, index);
                (a - (cos * (px - x) + sin * (py - y)).abs()).min(b - (cos * (py - y) - sin * (px - x)).abs())
            };
            [(a, b), (a, -b), (-a, b), (-a, -b)]
                .map(corner_depth)
                .into_iter()
                .chain((segment - 2..=segment + 3).map(vertex_depth))
                .fold(0.0, f64::max)
        }
    }
}
