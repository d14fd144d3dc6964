//! The paper's encoding: expressing a CPPN as a structure and as the estimators' inputs.

use ambler_kernel::cppn::{Cppn, Signal};

use super::{Structure, compute_viability, features, get_rotation_source, list_rotations};
use crate::breed::candidate::compute_hash;
use crate::breed::{Artifact, Candidate};
use crate::config::{BreedConfig, EstimatorKind, FACINGS, StructureSettings};

/// The index of the bin that contains `output`, among `count` equal bins from 0 to 1.
pub(super) fn quantize_output(output: Signal, count: usize) -> u8 {
    (output * count as i64).to_num::<usize>().min(count - 1) as u8
}

/// Generates the structure of a `cppn` with three inputs and two outputs.
pub(in crate::breed) fn express(cppn: &Cppn, config: &BreedConfig) -> Candidate {
    let settings = &config.structure;
    let size = [settings.width, settings.height, settings.depth].map(|side| side as u8);
    let mut structure = Structure { size, blocks: Vec::new(), facings: Vec::new() };
    let evaluate_at = |position: [usize; 3]| {
        let mut outputs = [Signal::ZERO; 2];
        let inputs = [0, 1, 2].map(|axis| Signal::from_num(position[axis]) / i64::from(size[axis] - 1).max(1));
        cppn.evaluate(&inputs, &mut outputs);
        outputs.map(|output| output.clamp(Signal::ZERO, Signal::ONE))
    };
    let outputs: Vec<_> = structure.positions().map(evaluate_at).collect();
    structure.blocks = outputs.iter().map(|&[block, _]| quantize_output(block, settings.blocks.len())).collect();
    structure.facings = outputs.iter().map(|&[_, facing]| quantize_output(facing, settings.facings.len())).collect();

    let blocks = structure.to_blocks(settings);
    let solid = blocks.iter().filter(|block| block.is_solid()).count();
    let viability = compute_viability(solid, blocks.len(), settings);

    // A block name may be listed twice, so its first index identifies it.
    let first_index = |name| settings.blocks.iter().position(|other| other == name).unwrap_or(0) as u8;
    let block_ids: Vec<_> = settings.blocks.iter().map(first_index).collect();
    let hash_rotation = |turns: usize| {
        let cells = (0..blocks.len()).map(|cell| get_rotation_source(size, cell, turns));
        let rotate_facing = |cell: usize| blocks[cell].facing.map_or(0, |facing| (facing + turns as u8) % 4);
        let rotated = cells.flat_map(|cell| [block_ids[usize::from(structure.blocks[cell])], rotate_facing(cell)]);
        compute_hash(&rotated.collect::<Vec<_>>())
    };
    let (features, voxels) = match config.estimator.kind {
        EstimatorKind::Features if viability >= 1.0 => {
            (features::compute_features(&structure, &blocks, settings), Vec::new())
        }
        EstimatorKind::Features => Default::default(),
        EstimatorKind::Network => (Vec::new(), outputs.iter().map(|cell| cell.map(Signal::to_num)).collect()),
    };
    let material_hash =
        compute_hash(&structure.blocks.iter().map(|&block| block_ids[usize::from(block)]).collect::<Vec<_>>());
    let (phenotype_hash, canonical_hash) =
        (hash_rotation(0), list_rotations(size).map(hash_rotation).min().unwrap_or_default());
    let artifact = Artifact::Structure(structure);
    Candidate {
        artifact,
        phenotype_hash,
        canonical_hash,
        material_hash,
        viability,
        features,
        voxels,
        shape: Default::default(),
    }
}

/// The candidate's voxels in each other rotation about the vertical axis. A facing also rotates if `settings` lists the
/// result.
pub(in crate::breed) fn rotate_voxels(candidate: &Candidate, settings: &StructureSettings) -> Vec<Vec<[f32; 2]>> {
    let Artifact::Structure(structure) = &candidate.artifact else { return Vec::new() };
    let rotated = |turns: usize| {
        let voxel = |cell: usize| {
            let ([block, output], facing_index) = (candidate.voxels[cell], usize::from(structure.facings[cell]));
            let side = FACINGS[..4].iter().position(|side| *side == settings.facings[facing_index]);
            let rotated_index =
                side.and_then(|side| settings.facings.iter().position(|facing| facing == FACINGS[(side + turns) % 4]));
            [
                block,
                output
                    + (rotated_index.unwrap_or(facing_index) as f32 - facing_index as f32)
                        / settings.facings.len() as f32,
            ]
        };
        (0..candidate.voxels.len()).map(|cell| voxel(get_rotation_source(structure.size, cell, turns))).collect()
    };
    list_rotations(structure.size).skip(1).map(rotated).collect()
}
