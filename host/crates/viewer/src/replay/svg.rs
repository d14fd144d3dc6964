//! Drawing a replay as SVG.

use ambler_eval::{ModuleGeometry, ModuleShape};
use ambler_kernel::episode::COURSE_UNITS;
use ambler_kernel::physics::{BodyState, STEPS_PER_SECOND};

use super::{COLOURS, Colours, Replay, get_position, spacing};

const STRIP_COLUMNS: usize = 4;
const STRIP_ROWS: usize = 2;
const PANEL_SIZE: [f64; 2] = [240.0, 180.0];
const PANEL_GAP: f64 = 4.0;
const OVERVIEW_HEIGHT: f64 = 44.0;

/// The interval of the distance markers in course units. They make motion visible on level ground.
const UNITS_PER_MARKER: usize = 10;

/// An `<svg>` viewport with its own origin, which clips `contents`.
fn draw_viewport([x, y]: [f64; 2], [width, height]: [f64; 2], background: &str, contents: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" x="{x}" y="{y}" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12"><rect width="{width}" height="{height}" fill="{background}"/>{contents}</svg>
"#
    )
}

fn draw_label([x, y]: [f64; 2], anchor: &str, text: impl std::fmt::Display) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{}">{text}</text>"#, COLOURS.ink)
}

fn draw_vertical_line(x: f64, [top, bottom]: [f64; 2], colour: &str, width: f64) -> String {
    format!(r#"<path d="M{x:.1} {top:.1}V{bottom:.1}" stroke="{colour}" stroke-width="{width}"/>"#)
}

impl Replay {
    /// The ground height at index `point`, extended as a constant beyond both ends.
    fn ground_height(&self, point: i64) -> f64 {
        self.ground[point.clamp(0, self.ground.len() as i64 - 1) as usize]
    }

    /// The ground from point `first` to `last`, filled down to `bottom`. `to_pixels` converts from metres.
    fn draw_ground(&self, [first, last]: [i64; 2], bottom: f64, to_pixels: impl Fn([f64; 2]) -> [f64; 2]) -> String {
        let points: Vec<_> =
            (first..=last).map(|point| to_pixels([point as f64 * spacing(), self.ground_height(point)])).collect();
        let outline: String = points.iter().map(|[x, y]| format!(" {x:.1} {y:.1}")).collect();
        let (left, right, Colours { ground, ink, .. }) = (points[0][0], points[points.len() - 1][0], COLOURS);
        format!(
            r#"<path d="M{left:.1} {bottom}{outline} {right:.1} {bottom}" fill="{ground}" stroke="{ink}" stroke-linejoin="round"/>"#
        )
    }

    /// The creature at `step`, with `scale` pixels per metre. `to_pixels` converts from metres.
    fn draw_creature(&self, step: usize, scale: f64, to_pixels: impl Fn([f64; 2]) -> [f64; 2]) -> String {
        let mut svg = String::new();
        // The root is drawn last, so that it is never hidden.
        for (module, body) in self.trajectory.modules.iter().zip(&self.trajectory.frames[step]).rev() {
            let ([x, y], degrees) = (to_pixels(get_position(body)), -f64::from(body.angle).to_degrees());
            let (fill, ink) = (if module.parent.is_some() { COLOURS.limb } else { COLOURS.root }, COLOURS.ink);
            let outline = match module.shape {
                ModuleShape::Box { half_width, half_height } => {
                    let [x, y] = [half_width * scale, half_height * scale];
                    format!(r#"<path d="M-{x:.1}-{y:.1}H{x:.1}V{y:.1}H-{x:.1}z"/>"#)
                }
                ModuleShape::Circle { radius } => format!(r#"<circle r="{:.1}"/>"#, radius * scale),
            };
            let [hinge_x, hinge_y] = [module.hinge[0] * scale, -module.hinge[1] * scale];
            let joint_line = format!(r#"<path d="M0 0L{hinge_x:.1} {hinge_y:.1}"/>"#);
            svg += &format!(
                r#"<g transform="translate({x:.1} {y:.1})rotate({degrees:.1})" fill="{fill}" fill-opacity=".85" stroke="{ink}">{outline}{joint_line}</g>"#
            );
        }
        svg
    }

    /// The first frame's creature in one `colour`, scaled to fill a rectangle.
    pub(crate) fn draw_portrait(&self, size: [f64; 2], colour: &str) -> String {
        let discs =
            self.trajectory.modules.iter().zip(&self.trajectory.frames[0]).map(|(module, body)| match module.shape {
                ModuleShape::Box { half_width, half_height } => (get_position(body), half_width.hypot(half_height)),
                ModuleShape::Circle { radius } => (get_position(body), radius),
            });
        let [low, high] = [-1.0, 1.0].map(|sign| {
            [0, 1].map(|axis| {
                sign * discs.clone().map(|(centre, radius)| sign * centre[axis] + radius).fold(f64::MIN, f64::max)
            })
        });
        let scale = (size[0] / (high[0] - low[0])).min(size[1] / (high[1] - low[1]));
        // One path for all modules, as a browser lays out an atlas of separate elements slowly.
        let draw_module = |(module, body): (&ModuleGeometry, &BodyState)| {
            let [x, y] = [0, 1].map(|axis| (get_position(body)[axis] - (low[axis] + high[axis]) / 2.0) * scale);
            let (x, y, (sine, cosine)) = (size[0] / 2.0 + x, size[1] / 2.0 - y, f64::from(body.angle).sin_cos());
            match module.shape {
                ModuleShape::Box { half_width, half_height } => {
                    let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]].map(|[u, v]| {
                        let (u, v) = (u * half_width * scale, v * half_height * scale);
                        format!("{:.0} {:.0}", x + u * cosine - v * sine, y - u * sine - v * cosine)
                    });
                    format!("M{}z", corners.join(" "))
                }
                ModuleShape::Circle { radius } => {
                    let radius = (radius * scale).round();
                    format!("M{:.0} {y:.0}a1 1 0 0 1 {1} 0a1 1 0 0 1 -{1} 0", x - radius, 2.0 * radius)
                }
            }
        };
        let path: String = self.trajectory.modules.iter().zip(&self.trajectory.frames[0]).map(draw_module).collect();
        format!(r#"<path d="{path}" fill="{colour}" stroke="{}"/>"#, COLOURS.ink)
    }

    /// The view of the tracking camera at `step`.
    fn draw_view(&self, step: usize, [width, height]: [f64; 2]) -> String {
        let (camera, scale) = (self.camera(step), height / self.view_height);
        let to_pixels =
            |[x, y]: [f64; 2]| [width / 2.0 + (x - camera[0]) * scale, height / 2.0 - (y - camera[1]) * scale];
        let points = [-1.0, 1.0].map(|side| ((camera[0] + side * width / 2.0 / scale) / spacing() + 3.0 * side) as i64);
        let mut svg = self.draw_ground(points, height + 2.0, to_pixels);

        for unit in
            (0..=COURSE_UNITS.to_num()).step_by(UNITS_PER_MARKER).filter(|unit| (points[0]..=points[1]).contains(unit))
        {
            let [x, y] = to_pixels([unit as f64 * spacing(), self.ground_height(unit)]);
            svg +=
                &(draw_vertical_line(x, [y, y + 7.0], COLOURS.ink, 1.0) + &draw_label([x, y + 20.0], "middle", unit));
        }
        svg += &draw_vertical_line(
            to_pixels([(self.first_step + step) as f64 * self.chase_speed, 0.0])[0],
            [0.0, height],
            COLOURS.chaser,
            2.0,
        );

        svg += &self.draw_creature(step, scale, to_pixels);
        svg + &draw_label(
            [8.0, 17.0],
            "start",
            format_args!("{:.1} s", (self.first_step + step) as f64 / f64::from(STEPS_PER_SECOND)),
        )
    }

    /// The whole course, with the root's position at each of `steps`. It is at true scale unless it is too high to fit.
    fn draw_overview(&self, steps: &[usize], width: f64) -> String {
        let (last, max_height) = (COURSE_UNITS.to_num::<i64>(), self.ground.iter().copied().fold(0.0, f64::max));
        let x_scale = width / (last as f64 * spacing());
        let y_scale = x_scale.min((OVERVIEW_HEIGHT - 16.0) / max_height);
        let to_pixels = |[x, y]: [f64; 2]| [x * x_scale, OVERVIEW_HEIGHT - 6.0 - y * y_scale];
        let mut svg = self.draw_ground([-2, last + 2], OVERVIEW_HEIGHT + 2.0, to_pixels);
        if let [step] = *steps {
            let [x, _] = to_pixels([(self.first_step + step) as f64 * self.chase_speed, 0.0]);
            svg += &draw_vertical_line(x, [0.0, OVERVIEW_HEIGHT], COLOURS.chaser, 2.0);
        }
        for &step in steps {
            let x = get_position(&self.trajectory.frames[step][0])[0];
            let [x, y] = to_pixels([x, self.ground_height((x / spacing()).round() as i64)]);
            let Colours { root, ink, .. } = COLOURS;
            svg += &format!(r#"<circle cx="{x:.1}" cy="{:.1}" r="4" fill="{root}" stroke="{ink}"/>"#, y - 4.0);
        }
        let scale = if y_scale < x_scale { format!("heights ×{:.1}", y_scale / x_scale) } else { "true scale".into() };
        svg + &draw_label([8.0, 14.0], "start", format_args!("up to {max_height:.1} m, {scale}"))
    }

    /// One frame of an animation. The overview is painted over the view, as clipping both is slow.
    pub(super) fn draw_frame(&self, step: usize, size: [f64; 2]) -> String {
        let (width, top, sky) = (size[0], size[1] - OVERVIEW_HEIGHT, COLOURS.sky);
        let (view, overview) = (self.draw_view(step, [width, top - PANEL_GAP]), self.draw_overview(&[step], width));
        let contents = format!(
            r##"{view}<g transform="translate(0 {top})"><rect y="-{PANEL_GAP}" width="{width}" height="{PANEL_GAP}" fill="#fff"/><rect width="{width}" height="{OVERVIEW_HEIGHT}" fill="{sky}"/>{overview}</g>"##
        );
        draw_viewport([0.0; 2], size, sky, &contents)
    }

    /// An SVG strip of poses at evenly spaced steps, above an overview that marks their positions on the course.
    pub fn to_svg_strip(&self) -> String {
        let count = STRIP_COLUMNS * STRIP_ROWS;
        let steps: Vec<_> = (0..count).map(|panel| panel * self.last_step() / (count - 1)).collect();
        let panel_origin = |column: usize, row: usize| {
            [column as f64 * (PANEL_SIZE[0] + PANEL_GAP), row as f64 * (PANEL_SIZE[1] + PANEL_GAP)]
        };
        let draw_panel = |(panel, &step)| {
            draw_viewport(
                panel_origin(panel % STRIP_COLUMNS, panel / STRIP_COLUMNS),
                PANEL_SIZE,
                COLOURS.sky,
                &self.draw_view(step, PANEL_SIZE),
            )
        };
        let [right, top] = panel_origin(STRIP_COLUMNS, STRIP_ROWS);
        let overview = draw_viewport(
            [0.0, top],
            [right - PANEL_GAP, OVERVIEW_HEIGHT],
            COLOURS.sky,
            &self.draw_overview(&steps, right - PANEL_GAP),
        );
        let contents = steps.iter().enumerate().map(draw_panel).collect::<String>() + &overview;
        draw_viewport([0.0; 2], [right - PANEL_GAP, top + OVERVIEW_HEIGHT], "#fff", &contents)
    }
}
