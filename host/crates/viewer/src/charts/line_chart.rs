//! Line charts, with a band around each curve that shows its spread.

use plotters::prelude::*;

use super::{DrawResult, Frame, Plot, series_colour};

/// `plotters` rounds to whole pixels, which makes curves jagged, so they are drawn at this scale and scaled back down.
const OVERSAMPLING: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    /// The band's lower edge, the curve, and the band's upper edge.
    pub values: [f64; 3],
}

pub(crate) struct Curve<'a> {
    pub name: &'a str,
    pub points: Vec<Point>,
}

/// The x axis extends to at least `min_x_end`. The last `marker_count` points of each curve get a marker.
pub(crate) fn draw_line_chart(frame: Frame, curves: &[Curve], min_x_end: f64, marker_count: usize) -> String {
    let find_max = |coordinate: fn(&Point) -> f64| {
        curves.iter().flat_map(|curve| &curve.points).map(coordinate).fold(0.0, f64::max)
    };
    let y_range = [-1.04 * find_max(|point| -point.values[0]) + 0.0, 1.04 * find_max(|point| point.values[2])];
    let ranges = [[0.0, find_max(|point| point.x).max(min_x_end)], y_range];
    frame.render(&curves.iter().map(|curve| curve.name).collect::<Vec<_>>(), |area| {
        let axes = frame.draw_axes(area, ranges, [true; 2])?;
        let ((x_pixels, y_pixels), mut svg) = (axes.plotting_area().get_pixel_range(), String::new());
        let size = (x_pixels.len() as u32 * OVERSAMPLING, y_pixels.len() as u32 * OVERSAMPLING);
        let oversampled = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw_curves(
            &mut ChartBuilder::on(&oversampled).build_cartesian_2d(axes.x_range(), axes.y_range())?,
            curves,
            marker_count,
        )?;
        drop(oversampled);
        let (scale, shapes) = (1.0 / f64::from(OVERSAMPLING), svg.lines().filter(|line| !line.contains("svg")));
        let (x, y, shapes) = (x_pixels.start, y_pixels.start, shapes.collect::<String>());
        Ok(format!(r#"<g transform="translate({x} {y})scale({scale})" stroke-linejoin="round">{shapes}</g>"#))
    })
}

fn draw_curves(plot: &mut Plot, curves: &[Curve], marker_count: usize) -> DrawResult {
    for (series, Curve { points, .. }) in curves.iter().enumerate() {
        let line = |edge: usize| points.iter().map(move |point| (point.x, point.values[edge]));
        if points.iter().any(|point| point.values[0] < point.values[2]) {
            let band: Vec<_> = line(0).chain(line(2).rev()).collect();
            plot.draw_series([Polygon::new(band, series_colour(series).mix(0.2))])?;
        }
        let style = series_colour(series).stroke_width(3 * OVERSAMPLING / 2);
        plot.draw_series([PathElement::new(line(1).collect::<Vec<_>>(), style)])?;
        plot.draw_series(
            line(1)
                .rev()
                .take(marker_count)
                .map(|point| Circle::new(point, 3 * OVERSAMPLING, series_colour(series).filled())),
        )?;
    }
    Ok(())
}
