//! Heat maps of a score, with a colour bar.

use std::collections::BTreeMap;
use std::ops::Range;

use ambler_search::config::Config;
use ambler_search::{Axis, GridArchive};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::{FOREGROUND, Frame, LINE_HEIGHT, anchored_font, font, format_tick};

const SHADE_COUNT: usize = 256;
const BAR_WIDTH: u32 = 80;
const EMPTY_COLOUR: &str = "#eef1f4";

type Cell = [u32; 2];

/// A score for each filled cell of a map of two dimensions.
#[derive(Clone, Debug)]
pub(crate) struct HeatMap {
    pub bins: [u32; 2],
    pub axes: [Axis; 2],
    /// The quantity that the colours show.
    pub scale: Axis,
    /// Sorted by cell.
    pub cells: Vec<(Cell, f32)>,
}

impl HeatMap {
    /// The best score under `config` for each pair of bins along the two `dimensions`, of those that `axes` describes.
    pub fn project(archive: &GridArchive, config: &Config, axes: &[Axis], dimensions: [usize; 2], scale: Axis) -> Self {
        let cells = archive.project(dimensions).into_iter().map(|(cell, elite)| (cell, elite.get_score(config) as f32));
        let (bins, axes) = (dimensions.map(|axis| archive.bins()[axis]), dimensions.map(|axis| axes[axis].clone()));
        Self { bins, axes, scale, cells: cells.collect() }
    }
}

/// Viridis, from the least score to the greatest. It stays legible in greyscale and for colour-blind readers.
pub(crate) fn colour_scale() -> Vec<String> {
    (0..SHADE_COUNT).map(|shade| format!("#{:x}", colorous::VIRIDIS.eval_rational(shade, SHADE_COUNT))).collect()
}

/// The index of `value` in [`colour_scale`].
pub(crate) fn to_shade(value: f64, Axis { start, end, .. }: &Axis) -> usize {
    (((value - start) / (end - start)).clamp(0.0, 1.0) * (SHADE_COUNT - 1) as f64).round() as usize
}

/// Draws cells in the unit square, with one SVG path per index into `palette`, and merges vertically adjacent cells.
/// With one element per cell, as `plotters` would write, a reference map takes a megabyte.
pub(crate) fn draw_cells(
    shades: impl Iterator<Item = (Cell, usize)>,
    grid_size: [u32; 2],
    palette: &[String],
) -> String {
    let mut paths = BTreeMap::<usize, String>::new();
    for run in shades.collect::<Vec<_>>().chunk_by(|a, b| a.1 == b.1 && [a.0[0], a.0[1] + 1] == b.0) {
        let (([x, y], shade), length) = (run[0], run.len());
        *paths.entry(shade).or_default() += &format!("M{x} {y}h1v{length}h-1z");
    }
    let paths: String =
        paths.iter().map(|(&shade, path)| format!(r#"<path fill="{}" d="{path}"/>"#, palette[shade])).collect();
    let [width, height] = grid_size.map(|count| 1.0 / f64::from(count));
    format!(r#"<g transform="translate(0 1)scale({width} -{height})" shape-rendering="crispEdges">{paths}</g>"#)
}

/// Scales the SVG `layer` from the unit square to a rectangle of pixels.
fn position_layer(layer: &str, (x_pixels, y_pixels): (Range<i32>, Range<i32>)) -> String {
    let (x, y, width, height) = (x_pixels.start, y_pixels.start, x_pixels.len(), y_pixels.len());
    format!(
        r#"<g transform="translate({x} {y})scale({width} {height})"><rect width="1" height="1" fill="{EMPTY_COLOUR}"/>{layer}</g>"#
    )
}

/// The outer edges of the bins. An integer measure's values are at the centres of their bins.
fn get_range(axis: &Axis) -> [f64; 2] {
    if axis.is_count { [0.5, axis.end + 0.5] } else { [axis.start, axis.end] }
}

/// What the colours of a map mean.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ColourKey {
    /// The range of [`colour_scale`].
    Scale(Axis),
    /// The name of each category.
    Legend(Vec<String>),
}

/// The axes and the key around the cells of a map.
pub(crate) struct MapFrame<'a> {
    pub title: &'a str,
    pub axes: &'a [Axis; 2],
    pub key: &'a ColourKey,
    /// The chart's height in pixels, without its title and legend.
    pub height: u32,
    /// A line of text under the title, or an empty string.
    pub note: &'a str,
}

impl MapFrame<'_> {
    /// Draws the frame around `layer`, which is SVG in the unit square. The layer's area is a square.
    pub fn draw(&self, layer: &str) -> String {
        let [x_label, y_label] = self.axes.each_ref().map(Axis::format_label);
        let note_height = if self.note.is_empty() { 0 } else { LINE_HEIGHT as u32 };
        let size = (self.height + BAR_WIDTH + 22, self.height + note_height);
        let frame = Frame { size, title: self.title, x_label: &x_label, y_label: &y_label };
        let names: Vec<_> = match self.key {
            ColourKey::Legend(names) => names.iter().map(String::as_str).collect(),
            ColourKey::Scale(_) => Vec::new(),
        };
        frame.render(&names, |area| {
            let (note, area) = area.split_vertically(note_height);
            if note_height > 0 {
                note.draw_text(self.note, &anchored_font(HPos::Center, VPos::Top), (size.0 as i32 / 2, 2))?;
            }
            let (map, bar) = area.split_horizontally(size.0 - BAR_WIDTH);
            let plot = frame.draw_axes(&map, self.axes.each_ref().map(get_range), [true; 2])?;
            let map = position_layer(layer, plot.plotting_area().get_pixel_range());
            let ColourKey::Scale(scale) = self.key else { return Ok(map) };
            let mut bar = ChartBuilder::on(&bar)
                .margin_top(10)
                .margin_bottom(42)
                .right_y_label_area_size(BAR_WIDTH - 14)
                .build_cartesian_2d(0.0..1.0, scale.start..scale.end)?;
            bar.configure_mesh()
                .disable_mesh()
                .axis_style(FOREGROUND)
                .label_style(font())
                .y_labels(6)
                .set_tick_mark_size(LabelAreaPosition::Right, 3)
                .y_label_formatter(&|score| format!("\u{a0}{}", format_tick(score)))
                .y_desc(scale.format_label())
                .draw()?;
            let shades = (0..SHADE_COUNT).map(|shade| ([0, shade as u32], shade));
            let gradient = draw_cells(shades, [1, SHADE_COUNT as u32], &colour_scale());
            Ok(map + &position_layer(&gradient, bar.plotting_area().get_pixel_range()))
        })
    }
}

pub(crate) fn draw_heat_map(title: &str, HeatMap { bins, axes, scale, cells }: &HeatMap) -> String {
    let shades = cells.iter().map(|&(cell, score)| (cell, to_shade(score.into(), scale)));
    let key = &ColourKey::Scale(scale.clone());
    MapFrame { title, axes, key, height: 300, note: "" }.draw(&draw_cells(shades, *bins, &colour_scale()))
}
