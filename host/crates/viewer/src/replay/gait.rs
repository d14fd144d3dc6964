//! A gait diagram as SVG.

use std::f64::consts::PI;

use ambler_kernel::physics::STEPS_PER_SECOND;
use maud::html;

use super::{COLOURS, Replay};

const DURATION_SECONDS: usize = 10;
/// In pixels.
const STEP_WIDTH: f64 = 1.6;
const ROW_HEIGHT: f64 = 26.0;
const LEFT: f64 = 76.0;
const TOP: f64 = 28.0;

impl Replay {
    /// A row for each module over the first seconds, shaded while it touches the ground, with its joint's angle from
    /// −90° to 90°.
    pub(crate) fn draw_gait(&self, title: &str) -> String {
        let (trajectory, steps_per_second) = (&self.trajectory, STEPS_PER_SECOND as usize);
        let steps = 0..=self.last_step().min(DURATION_SECONDS * steps_per_second);
        let to_x = |step: usize| LEFT + step as f64 * STEP_WIDTH;
        let (right, bottom) =
            (to_x(DURATION_SECONDS * steps_per_second), TOP + trajectory.modules.len() as f64 * ROW_HEIGHT);
        let (width, height) = (right + 20.0, bottom + 24.0);
        let draw_contacts = |module: usize, top: f64| -> String {
            let contacts =
                steps.clone().filter(|&step| trajectory.contacts[step] >> module & 1 == 1).collect::<Vec<_>>();
            let draw_run = |run: &[usize]| {
                format!("M{:.1} {top}H{:.1}v{ROW_HEIGHT}H{0:.1}", to_x(run[0] - 1), to_x(run[run.len() - 1]))
            };
            contacts.chunk_by(|a, b| a + 1 == *b).filter(|run| run[0] > 0).map(draw_run).collect()
        };
        let draw_angles = |module: usize, top: f64| -> String {
            let to_y = |step: usize| {
                top + ROW_HEIGHT * (0.5 - 0.9 * f64::from(trajectory.frames[step][module].joint_angle) / PI)
            };
            steps.clone().map(|step| format!("{:.1},{:.1} ", to_x(step), to_y(step))).collect()
        };
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}"))
                font-family="sans-serif" font-size="12" text-anchor="middle" fill=(COLOURS.ink) {
                rect width=(width) height=(height) fill="#fff" {}
                text x=(width / 2.0) y="16" font-size="14" font-weight="bold" { (title) }
                @for module in 0..trajectory.modules.len() {
                    @let top = TOP + module as f64 * ROW_HEIGHT;
                    text x=(LEFT - 6.0) y=(top + 17.0) text-anchor="end" { @if module == 0 { "root" } @else { "module " (module) } }
                    path d=(draw_contacts(module, top)) fill=(if module == 0 { COLOURS.root } else { COLOURS.limb }) fill-opacity=".6" {}
                    path d=(format!("M{LEFT} {}H{right}", top + ROW_HEIGHT)) stroke="#d9dee3" {}
                    @if module > 0 { polyline points=(draw_angles(module, top)) fill="none" stroke=(COLOURS.ink) {} }
                }
                @for second in 0..=DURATION_SECONDS { text x=(to_x(second * steps_per_second)) y=(bottom + 16.0) { (second) " s" } }
            }
        };
        svg.into_string()
    }
}
