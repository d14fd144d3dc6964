//! Drawing each cell's terrain or body as SVG.

use ambler_kernel::Terrain;
use ambler_kernel::physics::Ground;
use ambler_search::episode::{World, heights_to_f64};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Atlas, AtlasEntry, Shading};
use crate::charts::draw_cells;
use crate::replay::Replay;

/// With more elites than this, cells are only coloured.
const MAX_DRAWINGS: usize = 2500;
/// The side of the whole map in the integer coordinates of its paths.
const SIDE: f64 = 20_000.0;
/// The fractions of a cell's side that are its margin, and that are filled below a height of 0.
const MARGIN: f64 = 0.04;
const BASE: f64 = 0.14;
/// Heights are stretched by at most this factor, so that a gentle hill does not look like a cliff.
const MAX_EXAGGERATION: f64 = 5.0;
/// An outline leaves out the points that are within this fraction of a cell's height from it.
const TOLERANCE: f64 = 0.004;

/// What the cells show.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Drawing {
    #[default]
    Colours,
    /// Terrains on one vertical scale, which is stretched toward the height of a cell.
    Terrains,
    TrueScale,
    Bodies,
}

#[derive(Serialize)]
pub(crate) struct Layer {
    /// SVG elements in the unit square.
    pub svg: String,
    /// The scale of the drawings.
    pub note: String,
}

/// Appends the points after the first that Douglas and Peucker's algorithm keeps, by their vertical distances.
fn simplify_outline(points: &[[f64; 2]], tolerance: f64, kept: &mut Vec<[f64; 2]>) {
    let ([x0, y0], [x1, y1]) = (points[0], points[points.len() - 1]);
    let errors = points.iter().map(|[x, y]| (y - y0 - (y1 - y0) * (x - x0) / (x1 - x0)).abs());
    match errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, error)| error > tolerance) {
        Some((index, _)) => {
            [&points[..=index], &points[index..]].iter().for_each(|part| simplify_outline(part, tolerance, kept))
        }
        None => kept.push([x1, y1]),
    }
}

/// The crossed ground in `colour` and the rest in grey, in a cell of `size`. `scale` is per metre of height.
fn draw_terrain(entry: &AtlasEntry, colour: &str, [width, height]: [f64; 2], scale: f64) -> String {
    let heights: Vec<_> =
        [0.0; Terrain::PAD_POINTS].into_iter().chain(heights_to_f64(entry.elite.terrain.phenotype())).collect();
    let to_point = |(index, metres): (usize, &f64)| {
        [width * index as f64 / (heights.len() - 1) as f64, height * (1.0 - BASE) - scale * metres]
    };
    let points: Vec<_> = heights.iter().enumerate().map(to_point).collect();
    let reached = (f64::from(entry.elite.fitness) as usize).min(points.len() - 1);
    let draw_part = |(part, fill, stroke): (&[[f64; 2]], &str, &str)| {
        let mut outline = vec![part[0]];
        simplify_outline(part, TOLERANCE * height, &mut outline);
        let (path, left): (String, _) = (outline.iter().map(|[x, y]| format!("{x:.0} {y:.0} ")).collect(), part[0][0]);
        format!(r#"<path d="M{path}V{height:.0}H{left:.0}" fill="{fill}"/><path d="M{path}" stroke="{stroke}"/>"#)
    };
    let parts = [(&points[reached..], "#8a949d", "#2b3238"), (&points[..=reached], colour, "#2b3238")];
    parts.into_iter().filter(|(part, ..)| part.len() > 1).map(draw_part).collect()
}

impl Atlas {
    pub fn draw_layer(&self, drawing: Drawing, shading: &Shading, world: World) -> Layer {
        let shades = self.entries.iter().zip(&shading.shades);
        if drawing == Drawing::Colours || self.entries.len() > MAX_DRAWINGS {
            let svg = draw_cells(shades.map(|(entry, &shade)| (entry.position, shade)), self.bins, &shading.palette);
            let note = format!("A map of more than {MAX_DRAWINGS} elites has no drawings.");
            return Layer { svg, note: if drawing == Drawing::Colours { String::new() } else { note } };
        }
        let pitch = self.bins.map(|count| SIDE / f64::from(count));
        let size @ [width, height] = pitch.map(|length| length * (1.0 - 2.0 * MARGIN));
        let length = (Terrain::PAD_POINTS + Terrain::POINTS - 1) as f64 * f64::from(Ground::SPACING);
        let heights = self.entries.iter().flat_map(|entry| heights_to_f64(entry.elite.terrain.phenotype()));
        let (true_scale, fitted_scale) = (width / length, height * (0.96 - BASE) / heights.fold(4.0, f64::max).ceil());
        let scale = fitted_scale.min(true_scale * if drawing == Drawing::TrueScale { 1.0 } else { MAX_EXAGGERATION });

        let draw_entry = |(entry, &shade): (&AtlasEntry, &usize)| {
            let colour = &shading.palette[shade];
            let contents = match drawing {
                Drawing::Bodies => Replay::record_initial_pose(&entry.elite.to_spec(world)).draw_portrait(size, colour),
                _ => draw_terrain(entry, colour, size, scale),
            };
            let [column, row] = entry.position.map(f64::from);
            let (x, y) = ((column + MARGIN) * pitch[0], SIDE - (row + 1.0 - MARGIN) * pitch[1]);
            format!(
                r##"<g transform="translate({x:.0} {y:.0})"><rect width="{width:.0}" height="{height:.0}" fill="#fff"/>{contents}</g>"##
            )
        };
        let cells: String = self.entries.par_iter().zip(&shading.shades).map(draw_entry).collect();
        let stroke_width = width.min(height) / if drawing == Drawing::Bodies { 70.0 } else { 30.0 };
        let svg = format!(
            r#"<g transform="scale({})" fill="none" stroke-width="{stroke_width:.1}" stroke-linejoin="round">{cells}</g>"#,
            1.0 / SIDE
        );
        let note = match drawing {
            Drawing::Bodies => "Each body is in its initial pose, and is scaled to fill its cell.".to_owned(),
            _ if scale == true_scale => {
                format!("Each course is {length:.0} m long, at true scale. Grey was not crossed.")
            }
            _ => format!(
                "Each cell is {length:.0} m long and {:.0} m high, so heights are ×{:.1}. Grey was not crossed.",
                height * (0.96 - BASE) / scale,
                scale / true_scale
            ),
        };
        Layer { svg, note }
    }
}
