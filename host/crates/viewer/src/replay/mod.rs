//! Rendering an episode as a GIF, as SVG, or as JSON for the pages' player.

mod gait;
mod gif;
mod json;
mod svg;

use ambler_eval::Trajectory;
use ambler_kernel::physics::{BodyState, Ground};
use ambler_kernel::{Controller, Terrain};
use ambler_search::episode::{EpisodeSpec, World, heights_to_f64};
pub(super) use json::{GaitJson, ReplayJson};
use serde::Serialize;

use crate::raster::{rasterize, render_png};

/// The camera follows a moving average of the creature's centroid, over this many steps before and after.
const CAMERA_STEPS: usize = 15;
/// The minimum height of the viewport, and its margin around the creature, in metres.
const MIN_VIEW_HEIGHT: f64 = 7.0;
const VIEW_MARGIN: f64 = 2.0;

#[derive(Clone, Copy, Serialize)]
struct Colours {
    sky: &'static str,
    ground: &'static str,
    ink: &'static str,
    root: &'static str,
    limb: &'static str,
    chaser: &'static str,
}

/// The creature's and the chaser's colours are from the Okabe–Ito palette, which is safe for colour-blind readers.
const COLOURS: Colours =
    Colours { sky: "#f3f7fa", ground: "#d5cdbd", ink: "#2b3238", root: "#e69f00", limb: "#56b4e9", chaser: "#d55e00" };

/// A recorded episode, with its terrain and camera settings.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The state of each body at each step.
    pub trajectory: Trajectory,
    /// The height of each terrain point, including the starting pad, in metres.
    ground: Vec<f64>,
    /// In metres per step.
    chase_speed: f64,
    /// In metres.
    view_height: f64,
    /// The step of the first frame.
    first_step: usize,
    /// Whether any controller reads its sensors.
    has_feedback: bool,
}

fn spacing() -> f64 {
    Ground::SPACING.into()
}

fn get_position(body: &BodyState) -> [f64; 2] {
    [body.position.x.into(), body.position.y.into()]
}

fn mean(points: impl ExactSizeIterator<Item = [f64; 2]>) -> [f64; 2] {
    let count = points.len() as f64;
    points.fold([0.0; 2], |sum, point| [sum[0] + point[0] / count, sum[1] + point[1] / count])
}

impl Replay {
    /// Simulates the episode of `spec`, and records every step.
    pub fn record(spec: &EpisodeSpec) -> Self {
        let (trajectory, EpisodeSpec { terrain, world, .. }) = (Trajectory::record(spec), spec);
        let vertical_extent = |bodies: &Vec<BodyState>| {
            let centroid = mean(bodies.iter().map(get_position));
            bodies.iter().map(|body| (get_position(body)[1] - centroid[1]).abs()).fold(0.0, f64::max)
        };
        Self {
            view_height: (2.0 * (trajectory.frames.iter().map(vertical_extent).fold(0.0, f64::max) + VIEW_MARGIN))
                .max(MIN_VIEW_HEIGHT),
            trajectory,
            ground: [0.0; Terrain::PAD_POINTS].into_iter().chain(heights_to_f64(terrain)).collect(),
            chase_speed: f64::from(world.chase_speed) * spacing(),
            first_step: 0,
            has_feedback: spec.build_creature().controllers().iter().any(Controller::has_feedback),
        }
    }

    /// A replay of only the first frame of the episode of `spec`.
    pub(crate) fn record_initial_pose(spec: &EpisodeSpec) -> Self {
        let mut replay = Self::record(&EpisodeSpec { world: World { steps: 1, ..spec.world }, ..spec.clone() });
        replay.trajectory.truncate(0.0);
        replay
    }

    /// The [strip of poses](Replay::to_svg_strip) as a PNG, at three times its size.
    pub fn to_png_strip(&self) -> Vec<u8> {
        render_png(&self.to_svg_strip())
    }

    /// The width and the height of a rendered frame, in pixels.
    pub const FRAME_SIZE: [u16; 2] = [560, 300];

    /// Renders the `bodies` of the episode of `spec` after `step` steps, as RGB pixels in rows from the top.
    pub fn render_state(spec: &EpisodeSpec, step: u32, bodies: Vec<BodyState>) -> Vec<[u8; 3]> {
        let mut replay = Self::record_initial_pose(spec);
        (replay.trajectory.frames, replay.first_step) = (vec![bodies], step as usize);
        replay.render_pixels(0)
    }

    fn render_pixels(&self, frame: usize) -> Vec<[u8; 3]> {
        let pixmap = rasterize(&self.draw_frame(frame, Self::FRAME_SIZE.map(f64::from)), 1.0);
        pixmap.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect()
    }

    fn last_step(&self) -> usize {
        self.trajectory.frames.len() - 1
    }

    fn camera(&self, step: usize) -> [f64; 2] {
        let window =
            &self.trajectory.frames[step.saturating_sub(CAMERA_STEPS)..=(step + CAMERA_STEPS).min(self.last_step())];
        mean(window.iter().map(|bodies| mean(bodies.iter().map(get_position))))
    }
}
