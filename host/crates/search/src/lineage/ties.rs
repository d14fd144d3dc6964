//! The tie-break between a solution and an elite of equal objective, which is common: every finished course scores 220.
//!
//! Thousands of candidates tie in a run, so some pass a few retrials by chance. A tie therefore takes more rounds
//! than an improvement does.

use super::Lineage;
use crate::archive::{Archives, Cell, GridArchive};
use crate::config::{Config, RetrialSettings};
use crate::solution::EvaluatedSolution;

/// A solution is robust if it retains this fraction of its fitness in its perturbed episodes.
const ROBUST_FRACTION: f64 = 0.98;

/// Whether `solution` has begun its retrials, and has had too few rounds to win a tie.
pub(crate) fn needs_tie_rounds(solution: &EvaluatedSolution, settings: &RetrialSettings) -> bool {
    solution.retrials.is_some_and(|record| record.round_count < settings.tie_rounds)
}

/// Whether the map would take `solution` if its remaining retrials went as well as those so far: by its objective, or by its
/// robustness and its lineage if it ties with the elite of `cell`.
pub(crate) fn could_add(
    archives: &Archives,
    cell: Cell,
    solution: &EvaluatedSolution,
    donors: &[Lineage],
    config: &Config,
) -> bool {
    let map = &archives.map;
    let tied_elite = map.get(cell).filter(|elite| elite.objective == solution.objective);
    archives.would_improve(cell, solution, config)
        || tied_elite.is_some_and(|elite| could_win_tie(solution, elite, donors, map, &config.retrials))
}

/// Whether `solution` would replace `elite` if its remaining rounds went as well as those so far.
fn could_win_tie(
    solution: &EvaluatedSolution,
    elite: &EvaluatedSolution,
    donors: &[Lineage],
    map: &GridArchive,
    settings: &RetrialSettings,
) -> bool {
    if solution.id == elite.id {
        return false;
    }
    let retains = |fraction: f64| solution.retrials.is_none_or(|record| record.retained >= fraction);
    // Only the additional rounds make the estimate precise enough to rank two solutions that are not robust.
    let improves_estimate = settings.tie_rounds > settings.rounds
        && count_donor_cells(donors, map, solution.founder).is_some()
        && elite.retrials.is_some_and(|record| {
            let is_provisional = needs_tie_rounds(elite, settings) || !is_robust(elite);
            is_provisional && retains(record.retained.min(ROBUST_FRACTION))
        });
    improves_estimate || is_robust(solution) && has_tie_priority(donors, map, solution.founder, elite)
}

/// Whether a robust descendant of `founder` takes the cell of `elite`. Only a donor's does: from an elite that is not
/// robust, from a lineage that is no donor, or from one that would still hold at least as many cells.
pub(crate) fn has_tie_priority(
    donors: &[Lineage],
    map: &GridArchive,
    founder: Option<u64>,
    elite: &EvaluatedSolution,
) -> bool {
    count_donor_cells(donors, map, founder).is_some_and(|cell_count| {
        let rival_cell_count = count_donor_cells(donors, map, elite.founder);
        !is_robust(elite) || rival_cell_count.is_none_or(|rival_cell_count| cell_count + 1 < rival_cell_count)
    })
}

/// A solution that has had no retrial counts as robust.
fn is_robust(solution: &EvaluatedSolution) -> bool {
    solution.retrials.is_none_or(|record| record.retained >= ROBUST_FRACTION)
}

/// The number of cells that the descendants of `founder` hold, or `None` if it is not the founder of a donor.
fn count_donor_cells(donors: &[Lineage], map: &GridArchive, founder: Option<u64>) -> Option<u64> {
    let donor = donors.iter().find(|donor| Some(donor.founder.id) == founder)?;
    Some(map.get_descendant_counts().get(&donor.founder.id).copied().unwrap_or(0))
}
