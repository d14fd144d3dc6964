//! The frontier: at each height, the steepest terrains that a creature has crossed almost to the end.
//!
//! A creature that fails early on a hard terrain has crossed little, and lands in an easy cell. So only terrains just
//! beyond the frontier lead to new cells.

use crate::archive::{Archives, GridArchive};
use crate::random::Random;
use crate::solution::EvaluatedSolution;

const MIN_FITNESS: f64 = 200.0;
/// The frontier is this many cells deep in the map, and in the finer reference map.
const MAP_DEPTH: usize = 2;
const REFERENCE_DEPTH: usize = 6;
/// The number of columns that a selection tries.
const MAX_ATTEMPTS: usize = 20;

/// A solution near the top of a random column of the reference map, which also holds lucky episodes.
pub(crate) fn select_from_reference<'a>(archives: &'a Archives, random: &mut Random) -> Option<&'a EvaluatedSolution> {
    select_from_grid(&archives.reference, REFERENCE_DEPTH, random)
}

/// The same from the reference map or from the map, with equal probability.
pub(crate) fn select_from_either_map<'a>(archives: &'a Archives, random: &mut Random) -> Option<&'a EvaluatedSolution> {
    if random.draw_bool(0.5) {
        select_from_reference(archives, random)
    } else {
        select_from_grid(&archives.map, MAP_DEPTH, random)
    }
}

fn select_from_grid<'a>(grid: &'a GridArchive, depth: usize, random: &mut Random) -> Option<&'a EvaluatedSolution> {
    (0..MAX_ATTEMPTS).find_map(|_| {
        // Low columns are drawn more often. They have the most cells to fill, as a high terrain cannot be gentle, and
        // their steepest terrains are rough, which generalizes better than a long slope does.
        let root = random.draw_fraction();
        let column = grid.get_column((root * root * f64::from(grid.bins()[0])) as u32);
        column
            .filter(|solution| solution.fitness > MIN_FITNESS)
            .nth(random.draw_index(depth))
            .map(|solution| &**solution)
    })
}
