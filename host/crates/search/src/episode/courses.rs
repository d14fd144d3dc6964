//! The built-in obstacle courses. No search uses them, and they never change, so results on them stay comparable.

use std::f64::consts::PI;

use ambler_kernel::physics::Ground;
use ambler_kernel::{Real, Terrain};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Course;

const LEVEL_COUNT: u8 = 5;
/// The level points between the pad and the first obstacle.
const RUN_UP_POINTS: usize = 8;
/// The height of the platform into which the gaps are cut, in metres.
const GAP_DEPTH: f64 = 2.5;
/// The points over which the ground rises to that platform.
const PLATFORM_RAMP_POINTS: usize = 36;

/// The height in metres, given the level from 1 and the point after the run-up.
type HeightFunction = fn(f64, usize) -> f64;

const KINDS: [(&str, HeightFunction); 6] = [
    // Slopes of 8% to 40%.
    ("ramp", |level, point| 0.08 * level * f64::from(Ground::SPACING) * point as f64),
    // Hills of 0.8 m to 4 m, every 17 m.
    ("hills", |level, point| 0.8 * level * libm::pow(libm::sin(PI * point as f64 / 36.0), 2.0)),
    // Steps of 0.18 m to 0.9 m, every 4.7 m.
    ("stairs", |level, point| 0.18 * level * point.div_ceil(10) as f64),
    // Blocks of three points, with random heights up to 0.22 m to 1.1 m.
    ("rubble", |level, point| 0.22 * level * hash_to_fraction(point / 3, level)),
    // Walls of two points, 0.25 m to 1.25 m high, every 8.4 m.
    ("hurdles", |level, point| if point % 18 >= 16 { 0.25 * level } else { 0.0 }),
    // Gaps of 2 to 6 points, every 11 m.
    ("gaps", |level, point| match point.checked_sub(PLATFORM_RAMP_POINTS) {
        None => GAP_DEPTH * point as f64 / PLATFORM_RAMP_POINTS as f64,
        Some(on_platform) if (on_platform % 24) as f64 >= 23.0 - level => 0.0,
        Some(_) => GAP_DEPTH,
    }),
];

fn hash_to_fraction(index: usize, level: f64) -> f64 {
    f64::from(xxh3_64_with_seed(&(index as u64).to_le_bytes(), level as u64) as u32) / f64::from(u32::MAX)
}

/// Ramps, hills, stairs, rubble, hurdles and gaps, each in five levels, with names such as `stairs-2`.
pub fn generate_courses() -> Vec<Course> {
    let generate = |(kind, compute_height): (&str, HeightFunction), level: u8| {
        let heights: [Real; Terrain::POINTS] = std::array::from_fn(|point| {
            let height = point.checked_sub(RUN_UP_POINTS).map_or(0.0, |point| compute_height(level.into(), point));
            Real::from_num(height).min(Ground::MAX_HEIGHT)
        });
        let terrain = Terrain::new(&heights).expect("the heights are from 0 to 24 m").into();
        Course { name: format!("{kind}-{level}"), terrain }
    };
    KINDS.into_iter().flat_map(|kind| (1..=LEVEL_COUNT).map(move |level| generate(kind, level))).collect()
}
