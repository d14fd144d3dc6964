//! An episode's initial state and rules, for running it in a reference physics engine.

use std::f64::consts::FRAC_PI_2;

use ambler_kernel::episode::{COURSE_UNITS, World};
use ambler_kernel::physics::{BodyState, Ground, STEPS_PER_SECOND, Simulation};
use ambler_kernel::{Controller, Creature, Terrain};
use ambler_search::episode::EpisodeSpec;

/// The duration of a step.
pub const STEP_SECONDS: f32 = 1.0 / STEPS_PER_SECOND as f32;

/// An episode's initial state, in metres and floating point.
pub struct Scene {
    /// Its bodies, hinges and controllers.
    pub creature: Creature,
    /// Each body's x, y and angle.
    pub poses: Vec<[f64; 3]>,
    /// The ground's vertices from left to right, with two distant ones at each end.
    pub ground: Vec<[f64; 2]>,
    /// Downward, in m/s².
    pub gravity: f64,
    /// The friction coefficient between the creature and the ground.
    pub friction: f64,
    world: World,
}

/// What a feedback controller senses of a body.
pub struct BodyReading {
    /// The position of its centre, in metres.
    pub position: [f32; 2],
    /// The cosine and the sine of its angle.
    pub rotation: [f32; 2],
    /// The horizontal velocity of its centre, in m/s.
    pub velocity_x: f32,
    /// In rad/s.
    pub angular_velocity: f32,
}

/// A physics engine that simulates a [`Scene`].
pub trait Engine {
    /// The state of a body.
    fn read_body(&self, body: usize) -> BodyReading;
    /// The angle of a body's hinge.
    fn joint_angle(&self, body: usize) -> f32;
    /// Sets the target `speed`, in rad/s, of the motor between `body` and its parent.
    fn set_motor_speed(&mut self, body: usize, speed: f32);
    /// Advances by [`STEP_SECONDS`], and returns the root's x.
    fn step(&mut self) -> f32;
}

impl Scene {
    /// The initial state of the episode of `spec`.
    pub fn from_spec(spec: &EpisodeSpec) -> Self {
        let (creature, environment) = (spec.build_creature(), spec.world.environment);
        let start = Simulation::new(creature.assembly(), &Ground::flat(), environment);
        let World { nudge, lift, tilt, .. } = spec.world;
        let (root, (sine, cosine)) = (start.body(0).unwrap_or_default().position, f64::from(tilt).sin_cos());
        let to_pose = |body: BodyState| {
            let [x, y] = [body.position.x - root.x, body.position.y - root.y].map(f64::from);
            let [root_x, root_y, angle] = [root.x + nudge, root.y + lift, body.angle + tilt].map(f64::from);
            [root_x + cosine * x - sine * y, root_y + sine * x + cosine * y, angle]
        };
        let poses = start.bodies().map(to_pose).collect();

        let (heights, pad) = (spec.terrain.heights().map(f64::from), Terrain::PAD_POINTS as i32);
        let last = heights[Terrain::POINTS - 1];
        let points = [(-61, 0.0), (-60, 0.0), (pad - 1, 0.0)]
            .into_iter()
            .chain((pad..).zip(heights))
            .chain([(260, last), (261, last)]);
        let ground = points.map(|(point, height)| [f64::from(point) * f64::from(Ground::SPACING), height]).collect();
        let (gravity, friction) = (environment.gravity.into(), environment.friction.into());
        Self { creature, poses, ground, gravity, friction, world: spec.world }
    }

    /// Runs the episode in `engine`, and returns the fitness and the number of steps.
    pub fn run_episode(&self, engine: &mut impl Engine) -> (f64, u32) {
        let to_oscillator = |controller: &Controller| -> [f32; 3] {
            [controller.amplitude, controller.angular_frequency, controller.phase].map(|value| value.to_num())
        };
        let oscillators: Vec<_> = self.creature.controllers().iter().map(to_oscillator).collect();
        let (gain, end): (f32, f64) = (self.world.motor_gain.to_num(), COURSE_UNITS.into());
        let has_feedback = self.creature.controllers().iter().any(Controller::has_feedback);
        let mut step = 0;
        loop {
            let feedback = has_feedback.then(|| self.compute_target_angles(engine, step));
            for (body, [amplitude, frequency, phase]) in oscillators.iter().enumerate().skip(1) {
                let sine = || amplitude * (step as f32 * frequency + phase).sin();
                let target = feedback.as_ref().map_or_else(sine, |targets| targets[body]);
                engine.set_motor_speed(body, gain * (target - engine.joint_angle(body)));
            }
            let units = f64::from(engine.step()) / f64::from(Ground::SPACING);
            step += 1;
            if units < f64::from(self.world.chase_speed) * f64::from(step) || units >= end || step >= self.world.steps {
                return (units.clamp(0.0, end), step);
            }
        }
    }

    /// The target angle of each body's [`Controller`] before `step`, in floating point and from `engine`'s state.
    fn compute_target_angles(&self, engine: &impl Engine, step: u32) -> Vec<f32> {
        let assembly = self.creature.assembly();
        let bodies: Vec<_> = (0..assembly.body_defs().len()).map(|body| engine.read_body(body)).collect();
        let compute_mass_mean = |value: fn(&BodyReading) -> f32| {
            let pairs = assembly.body_defs().iter().zip(&bodies);
            let weighted = pairs.map(|(body_def, body)| f64::from(body_def.shape.mass()) * f64::from(value(body)));
            weighted.sum::<f64>() / f64::from(assembly.mass())
        };
        let x = compute_mass_mean(|body| body.position[0]);
        let compute_rise = |distance| self.interpolate_height(x + distance) - self.interpolate_height(x);
        let (velocity, angular_velocity) =
            (compute_mass_mean(|body| body.velocity_x), f64::from(bodies[0].angular_velocity));
        let shared = [compute_rise(1.5), compute_rise(3.0) / 2.0, velocity / 5.0, angular_velocity / 5.0];

        let compute_target = |(controller, body): (&Controller, &BodyReading)| {
            let [amplitude, frequency, phase] =
                [controller.amplitude, controller.angular_frequency, controller.phase].map(f64::from);
            let angle = f64::from(step) * frequency + phase;
            let ([x, y], [cosine, sine]) = (body.position.map(f64::from), body.rotation.map(f64::from));
            let (wave, clearance) = (amplitude * angle.sin(), y - self.interpolate_height(x) - 1.0);
            let inputs = [wave, amplitude * (angle + frequency / 2.0).cos(), 1.0, sine, cosine, clearance]
                .into_iter()
                .chain(shared);
            let terms =
                inputs.zip(controller.weights).map(|(input, weight)| input.clamp(-1.0, 1.0) * f64::from(weight));
            (wave + terms.sum::<f64>()).clamp(-FRAC_PI_2, FRAC_PI_2) as f32
        };
        self.creature.controllers().iter().zip(&bodies).map(compute_target).collect()
    }

    fn interpolate_height(&self, x: f64) -> f64 {
        let next = self.ground.partition_point(|point| point[0] <= x).clamp(1, self.ground.len() - 1);
        let ([start_x, start_y], [end_x, end_y]) = (self.ground[next - 1], self.ground[next]);
        start_y + (end_y - start_y) * (x - start_x) / (end_x - start_x)
    }
}
