//! A replay in the form that `player.js` reads.

use ambler_eval::{ModuleGeometry, Trajectory};
use ambler_kernel::physics::STEPS_PER_SECOND;
use serde::Serialize;

use super::{COLOURS, Colours, Replay, get_position, spacing};

/// Lengths are in metres.
#[derive(Serialize)]
pub(crate) struct ReplayJson {
    fitness: f64,
    steps: u32,
    end: &'static str,
    steps_per_second: i32,
    modules: Vec<ModuleGeometry>,
    ground: Vec<f64>,
    spacing: f64,
    chase_speed: f64,
    #[serde(rename = "view")]
    view_height: f64,
    colours: Colours,
    /// For each step: the camera's x and y, then each body's x, y and angle. Values are in thousandths and
    /// delta-encoded against the previous step, which reduces the size to a third.
    changes: Vec<i32>,
    has_feedback: bool,
}

/// The contacts and the joint angles of an episode, in the form that `gait.js` reads.
#[derive(Serialize)]
pub(crate) struct GaitJson {
    /// For each step, bit `i` is set if module `i` touches the ground.
    contacts: Vec<u32>,
    /// For each module, its joint's angle at each step, in hundredths of a radian.
    joint_angles: Vec<Vec<i32>>,
}

impl From<&Trajectory> for GaitJson {
    fn from(Trajectory { modules, frames, contacts, .. }: &Trajectory) -> Self {
        let list_angles = |module: usize| {
            frames.iter().map(|bodies| (100.0 * f64::from(bodies[module].joint_angle)).round() as i32).collect()
        };
        Self { contacts: contacts.clone(), joint_angles: (0..modules.len()).map(list_angles).collect() }
    }
}

impl From<Replay> for ReplayJson {
    fn from(replay: Replay) -> Self {
        let (mut changes, mut previous) = (Vec::new(), vec![0; 2 + 3 * replay.trajectory.modules.len()]);
        for (step, bodies) in replay.trajectory.frames.iter().enumerate() {
            let poses = bodies.iter().flat_map(|body| get_position(body).into_iter().chain([body.angle.into()]));
            for (value, previous) in replay.camera(step).into_iter().chain(poses).zip(&mut previous) {
                let thousandths = (value * 1000.0).round() as i32;
                changes.push(thousandths - std::mem::replace(previous, thousandths));
            }
        }
        let Replay {
            trajectory: Trajectory { outcome, modules, .. },
            ground,
            chase_speed,
            view_height,
            has_feedback,
            ..
        } = replay;
        Self {
            fitness: outcome.fitness.into(),
            steps: outcome.steps,
            end: outcome.end.name(),
            steps_per_second: STEPS_PER_SECOND,
            modules,
            ground,
            spacing: spacing(),
            chase_speed,
            view_height,
            colours: COLOURS,
            changes,
            has_feedback,
        }
    }
}
