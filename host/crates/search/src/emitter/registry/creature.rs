//! The emitters that vary an elite's creature.

use crate::config::ControllerKind;
use crate::emitter::EmitterContext;
use crate::solution::Solution;
use crate::variation::genome::{flip_bits, mutate_creature, mutate_creature_minimally};
use crate::variation::weights::mutate_weights;

/// A transfer samples this many cells for a creature, each at most `TRANSFER_RADIUS` bins from the target.
const TRANSFER_SAMPLES: usize = 4;
const TRANSFER_RADIUS: u32 = 2;

/// The paper's mutation: bits flip, and the terrain sometimes changes a little. Feedback weights mutate too.
pub fn mutate_elite(context: &mut EmitterContext) -> Solution {
    let ((_, parent), config) = (context.sample_elite(), context.config);
    let mut genome = flip_bits(parent.genome, config.mutation.bit_flip_probability, &mut context.random);
    if config.controller == ControllerKind::Feedback {
        mutate_weights(&mut genome, &mut context.random);
    }
    let solution = Solution::from_parent(parent, genome);
    match context.random.draw_bool(config.mutation.terrain_probability) {
        true => solution.with_terrain(context.mutate_terrain(&parent.terrain, false)),
        false => solution,
    }
}

/// Mutates the creature of the winner of a tournament, on its own terrain.
pub fn vary_good_elite(context: &mut EmitterContext) -> Solution {
    let (_, mut parent) = context.sample_elite();
    for _ in 1..context.config.emitters.tournament {
        let (_, rival) = context.sample_elite();
        parent = if rival.objective > parent.objective { rival } else { parent };
    }
    Solution::from_parent(parent, mutate_creature(parent.genome, context.config.controller, &mut context.random))
}

/// Moves the best creature of a few nearby cells to an elite's terrain.
pub fn transfer_creature(context: &mut EmitterContext) -> Solution {
    let ((cell, target), map) = (context.sample_elite(), &context.archives.map);
    let mut sample_bin = |(bin, bins): (u32, u32)| {
        let offset = context.random.draw_index(2 * TRANSFER_RADIUS as usize + 1) as u32;
        (bin + offset).saturating_sub(TRANSFER_RADIUS).min(bins - 1)
    };
    let sources =
        (0..TRANSFER_SAMPLES).filter_map(|_| map.get(cell.into_iter().zip(map.bins()).map(&mut sample_bin).collect()));
    let Some(source) =
        sources.filter(|source| source.genome != target.genome).max_by(|a, b| a.objective.total_cmp(&b.objective))
    else {
        return vary_good_elite(context);
    };
    let genome = mutate_creature_minimally(source.genome, context.config.controller, &mut context.random);
    Solution::from_parent(source, genome).with_terrain_of(target)
}
