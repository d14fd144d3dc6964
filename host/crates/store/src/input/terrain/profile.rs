//! A user's height profile, and its resampling to the course.

use std::fmt;

use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain};

/// A first height above this many metres, about a module's size, is reported as a step up from the start pad.
const STEP_WARNING_HEIGHT: f64 = 0.5;

/// A height profile of any length, in metres. `Display` describes what was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// The non-decreasing x of each height, or `None` if the heights are evenly spaced.
    pub(super) xs: Option<Vec<f64>>,
    /// At least two finite values.
    pub(super) heights: Vec<f64>,
    /// The column and the unit that x and the heights were read from.
    pub(super) sources: [String; 2],
}

/// The transform that resampled a [`Profile`] to the course. `Display` describes it.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct TerrainTransform {
    /// The number of points in the profile.
    pub points: usize,
    /// The distance from the first x to the last, in metres, if the profile has x values.
    pub length: Option<f64>,
    /// The factor applied to x, if the profile has x values.
    #[serde(rename = "stretch")]
    x_scale: Option<f64>,
    /// The offset added to the heights, in metres.
    shift: f64,
    /// The factor applied to the heights after the offset.
    #[serde(rename = "squash")]
    y_scale: f64,
    /// The first height after the transform. The start pad before it is at height 0.
    first_height: f64,
}

fn get_course_length() -> f64 {
    f64::from(Ground::SPACING) * (Terrain::POINTS - 1) as f64
}

fn find_min_max(values: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|select| values.iter().copied().fold(values[0], select))
}

impl Profile {
    pub(super) fn empty() -> Self {
        Self { xs: None, heights: Vec::new(), sources: Default::default() }
    }

    /// Resamples the profile to the course's 200 points by linear interpolation. It is scaled to the course's length,
    /// unless `is_true_to_scale` is set and it has x values: then it is truncated, or extended at its last height.
    /// Heights are changed only if some are outside 0 to 24 m.
    pub fn resample(&self, is_true_to_scale: bool) -> (Terrain, TerrainTransform) {
        let (count, last) = (self.heights.len(), (Terrain::POINTS - 1) as f64);
        let length = self.xs.as_ref().map(|xs| xs[count - 1] - xs[0]);
        let span = length.map(|length| if is_true_to_scale { get_course_length() } else { length });
        let interpolate = |point: usize| {
            // The fractional index into `self.heights`. It is exact for 200 heights.
            let index = match self.xs.as_ref().zip(span) {
                None => (point * (count - 1)) as f64 / last,
                Some((xs, span)) => {
                    let x = xs[0] + span * (point as f64 / last);
                    match xs.partition_point(|&sample_x| sample_x <= x) {
                        next if next == count => (count - 1) as f64,
                        next => (next - 1) as f64 + (x - xs[next - 1]) / (xs[next] - xs[next - 1]),
                    }
                }
            };
            let [before, after] = [0, 1].map(|offset| self.heights[(index as usize + offset).min(count - 1)]);
            before + (after - before) * index.fract()
        };
        let heights: Vec<f64> = (0..Terrain::POINTS).map(interpolate).collect();

        let (max_height, [lowest, highest]) = (f64::from(Ground::MAX_HEIGHT), find_min_max(&heights));
        let shift = if lowest < 0.0 || highest > max_height { 0.0 - lowest } else { 0.0 };
        let y_scale = max_height / (highest + shift).max(max_height);
        let heights: Vec<_> =
            heights.iter().map(|height| Real::from_num(((height + shift) * y_scale).min(max_height))).collect();
        let x_scale = span.map(|span| get_course_length() / span);
        let transform =
            TerrainTransform { points: count, length, x_scale, shift, y_scale, first_height: heights[0].into() };
        (Terrain::new(&heights).expect("the heights have been brought into range"), transform)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |values: &[f64], source: &str| {
            let [min, max] = find_min_max(values).map(|metres| (metres * 1e4).round() / 1e4);
            format!("{min} to {max} m, from {source}")
        };
        let xs = self.xs.as_ref().map_or("no x".to_owned(), |xs| format!("x of {}", describe(xs, &self.sources[0])));
        let heights = describe(&self.heights, &self.sources[1]);
        write!(formatter, "Read {} points: heights of {heights}, and {xs}.", self.heights.len())
    }
}

impl TerrainTransform {
    /// Whether the course's heights are exactly those that were read.
    pub fn is_identity(&self) -> bool {
        (self.points, self.length, self.shift, self.y_scale) == (Terrain::POINTS, None, 0.0, 1.0)
    }
}

impl fmt::Display for TerrainTransform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (&Self { points, shift, y_scale, first_height, .. }, course) = (self, get_course_length());
        match self.length.zip(self.x_scale) {
            None if points == Terrain::POINTS => write!(formatter, "The {points} heights are the course's own points."),
            None => write!(formatter, "The {points} heights are spread evenly over the course's {course:.1} m."),
            Some((length, x_scale)) => {
                let action = match x_scale {
                    1.0 if length > course => ". The ground is cut off at",
                    1.0 => ". The ground goes on level to",
                    _ => " and are fitted to",
                };
                write!(formatter, "The {points} points span {length:.1} m{action} the course's {course:.1} m.")
            }
        }?;
        match (shift, y_scale) {
            (0.0, 1.0) => write!(formatter, " No height is changed."),
            (_, 1.0) => write!(formatter, " Heights are moved by {shift:+.2} m, so that the lowest is 0."),
            _ => write!(
                formatter,
                " Heights are moved by {shift:+.2} m and multiplied by {y_scale:.3}, to span 0 to 24 m."
            ),
        }?;
        if let Some(factor) = self.x_scale.map(|x_scale| y_scale / x_scale).filter(|&factor| factor != 1.0) {
            let decimals = if factor < 0.1 { (1.0 - factor.log10().floor()) as usize } else { 2 };
            write!(formatter, " Slopes are {factor:.decimals$} times as steep.")?;
        }
        if first_height > STEP_WARNING_HEIGHT {
            write!(formatter, " Creatures start at a height of 0, so they first meet a step of {first_height:.2} m.")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_resamples(xs: Option<&[f64]>, heights: &[f64], is_true_to_scale: bool, expected: impl Fn(f64) -> f64) {
        let (terrain, _) =
            Profile { xs: xs.map(Vec::from), heights: heights.into(), ..Profile::empty() }.resample(is_true_to_scale);
        for (point, &height) in terrain.heights().iter().enumerate() {
            assert!((f64::from(height) - expected(point as f64 / 199.0)).abs() < 1e-5, "{height} at {point}");
        }
    }

    #[test]
    fn any_length_is_resampled_to_the_course() {
        assert_resamples(None, &[0.0, 4.0, 2.0], false, |x| (8.0 * x).min(6.0 - 4.0 * x));
        assert_resamples(None, &(0..=5000).map(|i| f64::from(i) / 500.0).collect::<Vec<_>>(), false, |x| 10.0 * x);
        let step = |x| if x < 0.25 { 1.0 } else { 3.0 };
        assert_resamples(Some(&[-5.0, 0.0, 0.0, 15.0]), &[1.0, 1.0, 3.0, 3.0], false, step);
        let metres = 199.0 * 14.0 / 30.0;
        assert_resamples(Some(&[2.0, 12.0]), &[0.0, 1.0], true, |x| (x * metres / 10.0).min(1.0));
        assert_resamples(Some(&[0.0, 1000.0]), &[0.0, 100.0], true, |x| x * metres / 10.0);
    }

    #[test]
    fn heights_change_only_if_out_of_range() {
        assert_resamples(None, &[3.0, 24.0], false, |x| 3.0 + 21.0 * x);
        assert_resamples(None, &[350.0, 352.0], false, |x| 2.0 * x);
        assert_resamples(None, &[-1.0, 95.0], false, |x| 24.0 * x);
    }
}
