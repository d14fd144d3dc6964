//! The "shape" encoding: a network ranks the cells, and a few more genes select the symmetry, density and materials.

use std::array::from_fn;
use std::cmp::Reverse;

use ambler_kernel::cppn::Signal;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::growth::{INPUT_COUNT, Orbit, grow_piece, list_neighbours, list_orbits};
use super::shape_features::compute_shape_features;
use super::{Block, Shape, Structure, compute_viability};
use crate::breed::neat::Network;
use crate::breed::population::{Genome, Signature};
use crate::breed::{Artifact, Candidate};
use crate::config::{BreedConfig, EstimatorKind, FACINGS, StructureSettings, Symmetry};
use crate::random::Random;

/// The values of the symmetry gene. The last needs a square base. Those that look most like buildings occur twice.
const SYMMETRIES: [Symmetry; 6] = [
    Symmetry::None,
    Symmetry::Mirror,
    Symmetry::Mirror,
    Symmetry::TwoMirrors,
    Symmetry::TwoMirrors,
    Symmetry::QuarterTurn,
];

/// Unrelated networks share few genes, so most children have one parent.
const CROSSOVER_PROBABILITY: f64 = 0.1;
/// The probability that a child redraws its symmetry, and likewise each material.
const REDRAW_PROBABILITY: f64 = 0.06;
const DENSITY_DEVIATION: f64 = 0.08;

/// Each accent takes up to this fraction of the solid orbits, at one end of the range of the second output.
const ACCENT_FRACTIONS: [f64; 2] = [0.14, 0.24];

/// The network is evaluated at this many orbits at once.
const BATCH_SIZE: usize = 16;

/// The genome of a structure.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(in crate::breed) struct Design {
    network: Network,
    /// From 0 to 1. Its square selects the solid fraction from the range that the minimum criterion allows.
    density: f64,
    /// The symmetry, the main material, the two accents and the stairs, each modulo the number of its options.
    choices: [u32; 5],
}

fn draw_choice(random: &mut Random) -> u32 {
    u32::from_le_bytes(random.draw_bytes())
}

impl Design {
    pub fn generate(config: &BreedConfig, random: &mut Random) -> Self {
        let network = Network::generate(INPUT_COUNT as u64, 2, &config.neat, random);
        Self { network, density: random.draw_fraction(), choices: from_fn(|_| draw_choice(random)) }
    }
}

impl Genome for Design {
    fn create_child(&self, mate: &Self, innovation_id: u64, config: &BreedConfig, random: &mut Random) -> Self {
        let mate = if random.draw_bool(CROSSOVER_PROBABILITY) { mate } else { self };
        let network = self.network.create_child(&mate.network, innovation_id, config, random);
        let density = (self.density + random.draw_normal(DENSITY_DEVIATION)).clamp(0.0, 1.0);
        let inherit = |index: usize| match random.draw_bool(REDRAW_PROBABILITY) {
            true => draw_choice(random),
            false => [self, mate][random.draw_index(2)].choices[index],
        };
        Self { network, density, choices: from_fn(inherit) }
    }

    fn distance(&self, other: &Self, config: &BreedConfig) -> f64 {
        self.network.distance(&other.network, config)
    }

    fn compute_signature(&self, config: &BreedConfig) -> Signature {
        self.network.compute_signature(config)
    }
}

/// Expresses designs as structures. It holds the tables that depend on the settings alone.
pub(in crate::breed) struct DesignDecoder<'a> {
    config: &'a BreedConfig,
    size: [usize; 3],
    neighbours: Vec<[usize; 6]>,
    /// The orbits for each value of the symmetry gene.
    orbits: Vec<Vec<Orbit>>,
    /// Indices into `structure.blocks`. A repeated name has its first index.
    air: Option<u8>,
    materials: Vec<u8>,
    stairs: Vec<u8>,
    /// The index in `structure.facings` of north, west, south and east.
    facings: [Option<u8>; 4],
}

impl<'a> DesignDecoder<'a> {
    pub fn new(config: &'a BreedConfig) -> Self {
        let StructureSettings { width, height, depth, symmetry, ref blocks, ref facings, .. } = config.structure;
        let size = [width, height, depth].map(|side| side as usize);
        let symmetries = match symmetry {
            Symmetry::Any => &SYMMETRIES[..SYMMETRIES.len() - usize::from(width != depth)],
            _ => &[symmetry],
        };
        let find_index = |names: &[String], name: &str| names.iter().position(|other| other == name).map(|i| i as u8);
        let (stairs, cubes): (Vec<_>, Vec<_>) = blocks
            .iter()
            .filter(|name| *name != "air")
            .filter_map(|name| find_index(blocks, name))
            .partition(|&index| Block::from_setting(&blocks[usize::from(index)], "").facing.is_some());
        Self {
            config,
            size,
            neighbours: list_neighbours(size),
            orbits: symmetries.iter().map(|&symmetry| list_orbits(size, symmetry)).collect(),
            air: find_index(blocks, "air"),
            materials: if cubes.is_empty() { stairs.clone() } else { cubes },
            stairs,
            facings: from_fn(|side| find_index(facings, FACINGS[side])),
        }
    }

    pub fn express(&self, design: &Design) -> Candidate {
        let (settings, cell_count) = (&self.config.structure, self.neighbours.len());
        let orbits = &self.orbits[design.choices[0] as usize % self.orbits.len()];
        let outputs = evaluate_network(&design.network, orbits);
        let mut ranking: Vec<_> =
            outputs.iter().enumerate().map(|(index, output)| (Reverse(output[0]), index)).collect();
        ranking.sort_unstable();
        // The piece grows in steps, so the range leaves a margin below the criterion's upper bound.
        let range = 0.8 * (1.0 - settings.min_air_fraction - settings.min_solid_fraction);
        let fraction = self.air.map_or(1.0, |_| settings.min_solid_fraction + range * design.density * design.density);
        let min_size = libm::ceil(fraction * cell_count as f64) as usize;
        let is_solid = grow_piece(ranking.iter().map(|&(_, index)| &orbits[index]), &self.neighbours, min_size);

        let blocks = self.assign_materials(design, orbits, &outputs, &is_solid);
        let mut structure = Structure { size: self.size.map(|side| side as u8), blocks, facings: vec![0; cell_count] };
        // One value of the gene is for no stairs.
        if let Some(&stairs) = self.stairs.get(design.choices[4] as usize % (self.stairs.len() + 1)) {
            for cell in (0..cell_count).filter(|&cell| is_solid[cell]) {
                if let Some(facing) = self.find_slope(cell, &is_solid).and_then(|side| self.facings[side]) {
                    (structure.blocks[cell], structure.facings[cell]) = (stairs, facing);
                }
            }
        }
        self.create_candidate(structure, &is_solid[..cell_count])
    }

    fn assign_materials(
        &self,
        design: &Design,
        orbits: &[Orbit],
        outputs: &[[Signal; 2]],
        is_solid: &[bool],
    ) -> Vec<u8> {
        let [main, low, high] =
            from_fn(|index| self.materials[design.choices[1 + index] as usize % self.materials.len()]);
        let solid = orbits.iter().zip(outputs).filter(|(orbit, _)| is_solid[orbit.cells[0]]);
        let mut values: Vec<_> = solid.clone().map(|(_, output)| output[1]).collect();
        let [low_limit, high_limit] = [ACCENT_FRACTIONS[0], 1.0 - ACCENT_FRACTIONS[1]].map(|quantile| {
            let rank = (quantile * values.len() as f64) as usize;
            *values.select_nth_unstable(rank).1
        });
        let mut blocks = vec![self.air.unwrap_or(main); self.neighbours.len()];
        for (orbit, &[_, value]) in solid {
            let block = match value {
                _ if value < low_limit => low,
                _ if value > high_limit => high,
                _ => main,
            };
            orbit.cells.iter().for_each(|&cell| blocks[cell] = block);
        }
        blocks
    }

    /// The side toward which the surface rises at the solid `cell`, if it is a step of a slope in one direction.
    fn find_slope(&self, cell: usize, is_solid: &[bool]) -> Option<usize> {
        let sides = self.neighbours[cell];
        let is_solid_beyond = |side: usize, vertical: usize| {
            self.neighbours.get(sides[side]).is_some_and(|beyond| is_solid[beyond[vertical]])
        };
        let mut rises = (0..4).filter(|&back| {
            let front = (back + 2) % 4;
            !is_solid[sides[4]]
                && !is_solid[sides[front]]
                && is_solid[sides[back]]
                && (is_solid_beyond(back, 4) || is_solid_beyond(front, 5))
        });
        rises.next().filter(|_| rises.next().is_none())
    }

    fn create_candidate(&self, structure: Structure, is_solid: &[bool]) -> Candidate {
        let settings = &self.config.structure;
        let solid_count = is_solid.iter().filter(|&&is_solid| is_solid).count();
        let to_voxel = |(&block, &facing): (&u8, &u8)| {
            [(block, settings.blocks.len()), (facing, settings.facings.len())]
                .map(|(index, count)| (f32::from(index) + 0.5) / count as f32)
        };
        let (features, voxels) = match self.config.estimator.kind {
            EstimatorKind::Features => (compute_shape_features(&structure, is_solid, settings), Vec::new()),
            EstimatorKind::Network => {
                (Vec::new(), structure.blocks.iter().zip(&structure.facings).map(to_voxel).collect())
            }
        };
        let material_hash = xxh3_64(&structure.blocks);
        Candidate {
            phenotype_hash: xxh3_64_with_seed(&structure.facings, material_hash),
            canonical_hash: material_hash,
            material_hash,
            viability: compute_viability(solid_count, is_solid.len(), settings),
            features,
            voxels,
            shape: Shape::from_cells(is_solid).into(),
            artifact: Artifact::Structure(structure),
        }
    }
}

/// Both outputs of `network` at each orbit.
fn evaluate_network(network: &Network, orbits: &[Orbit]) -> Vec<[Signal; 2]> {
    let (cppn, mut outputs) = (network.to_cppn(), Vec::with_capacity(orbits.len()));
    for batch in orbits.chunks(BATCH_SIZE) {
        let inputs: [_; INPUT_COUNT] =
            from_fn(|input| from_fn(|index| batch.get(index).map_or(Signal::ZERO, |orbit| orbit.inputs[input])));
        let mut values = [[Signal::ZERO; BATCH_SIZE]; 2];
        cppn.evaluate_batch(&inputs, &mut values);
        outputs.extend((0..batch.len()).map(|index| values.map(|output| output[index])));
    }
    outputs
}
