//! Generic SVG charts, drawn with `plotters`.

mod box_plot;
mod heat_map;
mod histogram;
mod line_chart;
mod stacked_areas;
mod timeline;

pub(super) use box_plot::{Bracket, draw_box_plot};
pub(super) use heat_map::{ColourKey, HeatMap, MapFrame, colour_scale, draw_cells, draw_heat_map, to_shade};
pub(super) use histogram::draw_histogram;
pub(super) use line_chart::{Curve, Point, draw_line_chart};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
pub(super) use stacked_areas::draw_stacked_areas;
pub(super) use timeline::draw_timeline;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const FOREGROUND: RGBColor = RGBColor(43, 50, 56);
const GRID_COLOUR: RGBColor = RGBColor(228, 232, 236);

/// The Okabe–Ito palette, which is safe for colour-blind readers, and then five of Paul Tol's colours.
const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 0, 0),
    RGBColor(136, 34, 85),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
    RGBColor(238, 102, 119),
    RGBColor(102, 51, 0),
];

/// The name and the colour of the category that combines the less frequent ones.
pub(super) const OTHERS: &str = "others";
const OTHERS_COLOUR: RGBColor = RGBColor(187, 193, 199);

/// The average character width, the line height and the width of the y axis' labels, in pixels.
const CHAR_WIDTH: i32 = 7;
const LINE_HEIGHT: i32 = 17;
const Y_LABEL_WIDTH: i32 = 58;

/// A chart's size in pixels, and its texts, any of which may be empty.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub size: (u32, u32),
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
}

fn series_colour(series: usize) -> RGBColor {
    // Further hues are a golden angle apart.
    let (red, green, blue) = HSLColor((series as f64 * 0.618).fract(), 0.7, 0.4 + 0.1 * (series % 3) as f64).rgb();
    PALETTE.get(series).copied().unwrap_or(RGBColor(red, green, blue))
}

fn get_category_colour(index: usize, name: &str) -> RGBColor {
    if name == OTHERS { OTHERS_COLOUR } else { series_colour(index) }
}

/// The CSS colour of each category of a legend.
pub(super) fn list_category_colours(names: &[String]) -> Vec<String> {
    let colours = names.iter().enumerate().map(|(index, name)| get_category_colour(index, name));
    colours.map(|RGBColor(red, green, blue)| format!("#{red:02x}{green:02x}{blue:02x}")).collect()
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&FOREGROUND)
}

fn anchored_font(horizontal: HPos, vertical: VPos) -> TextStyle<'static> {
    font().pos(Pos::new(horizontal, vertical))
}

/// Shortens `text` in its middle, as names often differ only at their ends.
fn ellipsize(text: &str, max_width: i32) -> String {
    let max_chars = (max_width / CHAR_WIDTH).max(3) as usize;
    if text.chars().count() > max_chars {
        let tail_start = text.chars().count() - (max_chars - 1) / 3;
        text.chars()
            .take(max_chars - 1 - (max_chars - 1) / 3)
            .chain(['…'])
            .chain(text.chars().skip(tail_start))
            .collect()
    } else {
        text.to_owned()
    }
}

fn format_tick(value: &f64) -> String {
    let format_rounded = |value: f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
    match value.abs() {
        1e6.. => format!("{}M", format_rounded(value / 1e6)),
        1e4.. => format!("{}k", format_rounded(value / 1e3)),
        _ => format_rounded(*value),
    }
}

impl<'t> Frame<'t> {
    pub fn new(size: (u32, u32), title: &'t str) -> Self {
        Self { size, title, x_label: "", y_label: "" }
    }

    /// Renders the chart with its title and, for more than one of `names`, a legend. Both add to the height, so `draw`
    /// gets an area of the full `size`. `draw` returns raw SVG to overlay.
    fn render(self, names: &[&str], draw: impl FnOnce(&Area) -> DrawResult<String>) -> String {
        let (width, mut legend, mut cursor) =
            (self.size.0 as i32, Vec::new(), (Y_LABEL_WIDTH, i32::from(!self.title.is_empty()) * (LINE_HEIGHT + 6)));
        for name in names.iter().filter(|_| names.len() > 1).map(|name| ellipsize(name, width - Y_LABEL_WIDTH - 30)) {
            let entry_width = 28 + CHAR_WIDTH * name.chars().count() as i32;
            cursor = if cursor.0 + entry_width > width && !legend.is_empty() {
                (Y_LABEL_WIDTH, cursor.1 + LINE_HEIGHT)
            } else {
                cursor
            };
            legend.push((cursor, name));
            cursor.0 += entry_width;
        }
        let top = cursor.1 + if legend.is_empty() { 0 } else { LINE_HEIGHT };

        let mut svg = String::new();
        let root = SVGBackend::with_string(&mut svg, (self.size.0, self.size.1 + top as u32)).into_drawing_area();
        let overlay = (|| {
            root.fill(&WHITE)?;
            if !self.title.is_empty() {
                let style = ("sans-serif", 17, FontStyle::Bold)
                    .into_font()
                    .color(&FOREGROUND)
                    .pos(Pos::new(HPos::Center, VPos::Top));
                root.draw_text(&ellipsize(self.title, width * 9 / 10), &style, (width / 2, 4))?;
            }
            for (series, &((x, y), ref name)) in legend.iter().enumerate() {
                root.draw(&Rectangle::new([(x, y + 4), (x + 10, y + 14)], get_category_colour(series, name).filled()))?;
                root.draw_text(name, &anchored_font(HPos::Left, VPos::Center), (x + 15, y + 10))?;
            }
            draw(&root.margin(top, 0, 0, 0))
        })();
        drop(root);
        svg.replace("</svg>", &(overlay.expect("drawing into a string does not fail") + "</svg>"))
    }

    /// Draws axes over the x and y `ranges`. An axis has tick labels only if its entry in `has_ticks` is set.
    fn draw_axes<'a, 'b>(
        self,
        area: &'a Area<'b>,
        ranges: [[f64; 2]; 2],
        has_ticks: [bool; 2],
    ) -> DrawResult<Plot<'a, 'b>> {
        let [x_range, y_range] = ranges.map(|range| {
            // A custom objective may be any finite number, and `plotters` needs a finite span.
            let [low, high] = range.map(|bound| bound.clamp(f32::MIN.into(), f32::MAX.into()));
            low..if high > low { high } else { low + low.abs().max(1.0) }
        });
        // `Y_LABEL_WIDTH` has room for ticks of three digits.
        let digit_count =
            format_tick(&y_range.end.abs().max(y_range.start.abs()).round()).split('.').next().map_or(0, str::len);
        let extra_width = CHAR_WIDTH * (digit_count as i32 + i32::from(y_range.start < 0.0) - 3).clamp(0, 4);
        let mut plot = ChartBuilder::on(area)
            .margin_top(10)
            .margin_right(16)
            .x_label_area_size(if self.x_label.is_empty() { 26 } else { 42 })
            .y_label_area_size(extra_width + if self.y_label.is_empty() { Y_LABEL_WIDTH - 14 } else { Y_LABEL_WIDTH })
            .build_cartesian_2d(x_range, y_range)?;
        plot.configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID_COLOUR)
            .axis_style(FOREGROUND)
            .label_style(font())
            .x_labels(if has_ticks[0] { 6 } else { 0 })
            .y_labels(if has_ticks[1] { 6 } else { 0 })
            .x_label_formatter(&format_tick)
            .y_label_formatter(&format_tick)
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        Ok(plot)
    }
}
