//! One episode, recorded step by step.

use std::io::{self, Write};

use ambler_kernel::episode::{Job, LaneGroup, Observation, Outcome};
use ambler_kernel::physics::{BodyDef, BodyState, STEPS_PER_SECOND, Shape};
use ambler_kernel::{Real, Simd};
use ambler_search::episode::{EpisodeSpec, OutcomeJson};
use serde::Serialize;

use crate::lane_group::create_boxed_group;

/// A module in its own frame, in metres.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ModuleGeometry {
    /// The collision shape.
    #[serde(flatten)]
    pub shape: ModuleShape,
    /// The index of the parent module, or `None` for the root.
    pub parent: Option<usize>,
    /// The position of the joint with the parent.
    pub hinge: [f64; 2],
}

/// The shape of a module, in metres.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "shape", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are the geometry")]
pub enum ModuleShape {
    Box { half_width: f64, half_height: f64 },
    Circle { radius: f64 },
}

impl ModuleGeometry {
    fn new((index, body): (usize, &BodyDef)) -> Self {
        let shape = match body.shape {
            Shape::Box { half_width, half_height } => {
                ModuleShape::Box { half_width: half_width.into(), half_height: half_height.into() }
            }
            Shape::Circle { radius } => ModuleShape::Circle { radius: radius.into() },
        };
        let hinge = body.hinge.child_anchor;
        Self { shape, parent: (index > 0).then_some(body.parent), hinge: [hinge.x.into(), hinge.y.into()] }
    }
}

/// The state of every body at every step of an episode.
#[derive(Clone, Debug)]
pub struct Trajectory {
    /// The outcome of the whole episode.
    pub outcome: Outcome,
    /// The creature's modules, from the root.
    pub modules: Vec<ModuleGeometry>,
    /// Each body's state at each step. Frame 0 is the initial state.
    pub frames: Vec<Vec<BodyState>>,
    /// For each frame, bit `i` is set if module `i` touched the ground in the step that led to it.
    pub contacts: Vec<u32>,
    /// For each frame, the torque of each module's motor in the step that led to it, in N·m. The root's is 0.
    pub torques: Vec<Vec<Real>>,
}

impl Trajectory {
    /// Runs the episode on the calling thread.
    pub fn record(spec: &EpisodeSpec) -> Self {
        let (creature, mut group) = (spec.build_creature(), create_boxed_group(Simd::Scalar));
        group.load(0, Job { job_id: 0, creature: &creature, terrain: &spec.terrain, world: &spec.world });
        let mut trajectory = Self {
            outcome: group.get_outcome(0),
            modules: creature.assembly().body_defs().iter().enumerate().map(ModuleGeometry::new).collect(),
            frames: Vec::new(),
            contacts: Vec::new(),
            torques: Vec::new(),
        };
        trajectory.push_frame(&*group);
        let mut has_ended = false;
        while !has_ended {
            has_ended = group.step(None) != 0;
            trajectory.push_frame(&*group);
        }
        Self { outcome: group.get_outcome(0), ..trajectory }
    }

    fn push_frame(&mut self, group: &dyn LaneGroup) {
        let mut observations = [Observation::default()];
        group.observe(&mut observations);
        self.frames.push(group.get_body_states(0).to_vec());
        self.contacts.push(observations[0].contacts);
        self.torques.push((0..self.modules.len()).map(|module| group.get_motor_torque(0, module)).collect());
    }

    /// Keeps only the frames of the first `seconds`.
    pub fn truncate(&mut self, seconds: f64) {
        let count = ((seconds * f64::from(STEPS_PER_SECOND)) as usize).saturating_add(1);
        self.frames.truncate(count);
        self.contacts.truncate(count);
        self.torques.truncate(count);
    }

    /// Writes a JSON line for each frame. The first also has the modules, and the episode's last has its outcome.
    pub fn write_jsonl(&self, output: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Body {
            x: f64,
            y: f64,
            angle: f64,
            vx: f64,
            vy: f64,
            spin: f64,
            joint_angle: f64,
            contact: bool,
            torque: f64,
        }
        #[derive(Serialize)]
        struct Line<'a> {
            step: usize,
            seconds: f64,
            bodies: Vec<Body>,
            #[serde(skip_serializing_if = "Option::is_none")]
            shapes: Option<&'a [ModuleGeometry]>,
            #[serde(flatten)]
            outcome: Option<OutcomeJson>,
        }
        let to_body = |step: usize, module: usize| {
            let BodyState { position, angle, velocity, angular_velocity, joint_angle } = self.frames[step][module];
            let [x, y, angle, vx, vy, spin, joint_angle] =
                [position.x, position.y, angle, velocity.x, velocity.y, angular_velocity, joint_angle].map(f64::from);
            let (contact, torque) = (self.contacts[step] >> module & 1 == 1, self.torques[step][module].into());
            Body { x, y, angle, vx, vy, spin, joint_angle, contact, torque }
        };
        (0..self.frames.len()).try_for_each(|step| {
            let line = Line {
                step,
                seconds: step as f64 / f64::from(STEPS_PER_SECOND),
                bodies: (0..self.modules.len()).map(|module| to_body(step, module)).collect(),
                shapes: (step == 0).then_some(&self.modules),
                outcome: (step == self.outcome.steps as usize).then(|| OutcomeJson::from(&self.outcome)),
            };
            serde_json::to_writer(&mut *output, &line)?;
            output.write_all(b"\n")
        })
    }
}
