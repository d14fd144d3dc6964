//! The emitter that takes its creatures from the trained lineages.

use ambler_kernel::episode::COURSE_UNITS;

use super::terrain::vary_terrain;
use crate::emitter::EmitterContext;
use crate::lineage::frontier::select_from_either_map;
use crate::lineage::select_donor;
use crate::lineage::ties::has_tie_priority;
use crate::solution::Solution;
use crate::variation::genome::mutate_creature_minimally;

/// The probabilities that a candidate terrain comes from the frontier, and that it is mutated.
const FRONTIER_PROBABILITY: f64 = 0.7;
const TERRAIN_MUTATION_PROBABILITY: f64 = 0.7;

/// Tries a creature of a donor lineage on a known terrain or on a mutation of it. Of a few candidate terrains, it takes
/// the first whose cell the creature could win by finishing. Without lineages it is the terrain emitter.
pub fn emit_from_lineage(context: &mut EmitterContext) -> Solution {
    let (config, archives, donors) = (context.config, context.archives, context.donors);
    let Some(lineage) = select_donor(donors, &mut context.random) else { return vary_terrain(context) };
    let genome =
        mutate_creature_minimally(lineage.select_parent(&mut context.random), config.controller, &mut context.random);
    if !archives.init.terrains.is_empty() {
        return Solution::from_parent(&lineage.founder, genome);
    }
    let mut remaining_count = config.emitters.terrain_candidate_count;
    loop {
        let random = &mut context.random;
        let frontier =
            random.draw_bool(FRONTIER_PROBABILITY).then(|| select_from_either_map(archives, random)).flatten();
        let source = frontier.unwrap_or_else(|| context.sample_elite().1);
        let terrain = match context.random.draw_bool(TERRAIN_MUTATION_PROBABILITY) {
            true => context.mutate_terrain(&source.terrain, true),
            false => source.terrain.clone(),
        };
        let can_win =
            archives.map.get(context.space.predict_cell(source, &terrain, COURSE_UNITS)).is_none_or(|elite| {
                elite.fitness < COURSE_UNITS || has_tie_priority(donors, &archives.map, Some(lineage.founder.id), elite)
            });
        remaining_count -= 1;
        if can_win || remaining_count == 0 {
            return Solution::from_parent(&lineage.founder, genome).with_terrain_of(source).with_terrain(terrain);
        }
    }
}
