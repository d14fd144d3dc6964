use ambler_kernel::cppn::{Activation, Cppn, Link, Node, Signal, Source, Weight};

use super::expression::quantize_output;
use super::*;
use crate::breed::{Artifact, Candidate};
use crate::config::{BreedConfig, Kind, Preset, Symmetry};
use crate::random::{Random, StreamId};

/// A structure with stairs at one end of `axis` and air at the other. All stairs have the same `facing`.
fn build_wedge(axis: u8, slope: f64, facing: &str) -> (Candidate, BreedConfig) {
    let mut config = BreedConfig::new(Preset::Paper, Kind::Structures);
    config.structure.blocks = ["air", "oak_stairs"].map(String::from).into();
    let index = FACINGS.iter().position(|name| *name == facing).unwrap() as f64;
    let outputs =
        [0.45 - slope / 2.0, (index + 0.5) / 6.0].map(|bias| Node::new(Activation::Identity, Weight::from_num(bias)));
    let mut cppn = Cppn::new(3, &outputs).unwrap();
    cppn.connect(Link { from: Source::Input(axis), to: 0, weight: Weight::from_num(slope), enabled: true }).unwrap();
    (express(&cppn, &config), config)
}

#[test]
fn rotation_moves_blocks_and_facings_together() {
    // Each wedge is on the side that it faces, so each is a rotation of the previous one.
    let sides = [(2, -1.0, "north"), (0, -1.0, "west"), (2, 1.0, "south"), (0, 1.0, "east")]
        .map(|(axis, slope, facing)| build_wedge(axis, slope, facing).0);
    let rotated = rotate_voxels(&sides[0], &build_wedge(0, 0.0, "up").1.structure);
    for (rotated, side) in rotated.iter().zip(&sides[1..]) {
        assert!(rotated.as_flattened().iter().zip(side.voxels.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-6));
        assert!(side.canonical_hash == sides[0].canonical_hash && side.phenotype_hash != sides[0].phenotype_hash);
    }
    assert_eq!(rotated.len(), 3);
    assert_ne!(build_wedge(0, -1.0, "north").0.canonical_hash, sides[0].canonical_hash);
    assert_eq!(
        build_wedge(2, -1.0, "up").0.phenotype_hash,
        sides[0].phenotype_hash,
        "stairs that cannot face up face north"
    );
}

#[test]
fn outputs_are_quantized_into_equal_bins_within_bounds() {
    let bins = [0.0, 0.16, 0.17, 0.5, 0.99, 1.0].map(|output| quantize_output(Signal::from_num(output), 6));
    assert_eq!(bins, [0, 0, 1, 3, 5, 5]);
    assert!(build_wedge(1, 1.0, "up").0.is_viable() && !build_wedge(1, 0.0, "up").0.is_viable());
}

#[test]
fn every_design_is_one_grounded_symmetric_piece_whose_stairs_rise_backward() {
    let (mut viabilities, mut stair_count) = (Vec::new(), 0);
    for seed in 0..200 {
        let (mut config, mut random) = (BreedConfig::default(), Random::new([seed, 0, 0], StreamId::Parents));
        let symmetry =
            [Symmetry::None, Symmetry::Mirror, Symmetry::TwoMirrors, Symmetry::QuarterTurn][seed as usize % 4];
        let [width, height, depth] =
            [(); 3].map(|()| [1, 2, 5, 8, 9, 32][random.draw_index(5 + usize::from(seed < 9))]);
        let depth = if symmetry == Symmetry::QuarterTurn { width } else { depth };
        config.structure = StructureSettings { width, height, depth, symmetry, ..config.structure };
        let candidate = DesignDecoder::new(&config).express(&Design::generate(&config, &mut random));
        assert!(candidate.features.iter().all(|feature| feature.is_finite()), "seed {seed}");
        let Artifact::Structure(structure) = &candidate.artifact else { unreachable!() };
        let cells = structure
            .positions()
            .map(|position| position.map(|x| x as i64))
            .zip(structure.to_blocks(&config.structure));
        let solids: std::collections::BTreeMap<_, _> = cells.filter(|(_, block)| block.is_solid()).collect();

        let (mut remaining, mut stack) = (solids.clone(), vec![*solids.keys().find(|[_, y, _]| *y == 0).unwrap()]);
        while let Some([x, y, z]) = stack.pop() {
            if remaining.remove(&[x, y, z]).is_some() {
                stack.extend(
                    [-1, 1].into_iter().flat_map(|step| [[x + step, y, z], [x, y + step, z], [x, y, z + step]]),
                );
            }
        }
        assert!(remaining.is_empty(), "seed {seed}");
        for (&[x, y, z], block) in &solids {
            let (mirrored_x, mirrored_z) = (width as i64 - 1 - x, depth as i64 - 1 - z);
            let images = match symmetry {
                Symmetry::Mirror => vec![[mirrored_x, y, z]],
                Symmetry::TwoMirrors => vec![[mirrored_x, y, z], [x, y, mirrored_z]],
                Symmetry::QuarterTurn => vec![[mirrored_z, y, x]],
                _ => vec![],
            };
            assert!(images.iter().all(|image| solids[image].name == block.name), "seed {seed}");
            if let Some(facing) = block.facing {
                let (east, south) = [(0, -1), (-1, 0), (0, 1), (1, 0)][usize::from(facing)];
                let sides = [[x + east, y, z + south], [x - east, y, z - south], [x, y + 1, z]];
                assert_eq!(sides.map(|side| solids.contains_key(&side)), [true, false, false], "seed {seed}");
                stair_count += 1;
            }
        }
        // A thinner grid may have no symmetric piece that meets the criterion.
        viabilities.extend((width.min(height).min(depth) >= 5).then(|| candidate.is_viable()));
    }
    let viable_count = viabilities.iter().filter(|&&is_viable| is_viable).count();
    assert!(10 * viable_count > 9 * viabilities.len() && stair_count > 500, "{viabilities:?} {stair_count}");
}
