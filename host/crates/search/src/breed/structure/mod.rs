//! Minecraft structures: their expression from a CPPN, their features and their export.

mod design;
mod export;
mod expression;
mod features;
mod growth;
mod shape;
mod shape_features;

pub(super) use design::{Design, DesignDecoder};
pub use export::FileFormat;
pub(super) use expression::{express, rotate_voxels};
use serde::{Deserialize, Serialize};
pub use shape::Shape;

use crate::config::{FACINGS, StructureSettings};

/// A block and a facing for each cell, as indices into the settings' lists. x varies fastest, then z, then y. As in
/// Minecraft, x points east, y up and z south.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Structure {
    /// The width, the height and the depth.
    pub size: [u8; 3],
    /// Each cell's block.
    pub blocks: Vec<u8>,
    /// Each cell's facing.
    pub facings: Vec<u8>,
}

/// A Minecraft block state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Block<'a> {
    /// The block's current ID, without the namespace.
    pub name: &'a str,
    /// The states that the settings give it, as in `axis=x,waterlogged=false`, or else an empty string.
    pub states: &'a str,
    /// For stairs only: the side of the high back, as an index into `FACINGS`. Up and down are invalid, and become
    /// north.
    pub facing: Option<u8>,
}

impl<'a> Block<'a> {
    /// Parses an entry of `structure.blocks`. Only stairs get the `facing`, and only if their states have none.
    pub fn from_setting(text: &'a str, facing: &str) -> Self {
        let (name, states) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
        let facing = states.split(',').find_map(|state| state.strip_prefix("facing=")).unwrap_or(facing);
        let find_index = || FACINGS[..4].iter().position(|side| *side == facing).unwrap_or(0) as u8;
        Self { name, states, facing: name.ends_with("_stairs").then(find_index) }
    }

    /// Whether the block is not air.
    pub fn is_solid(&self) -> bool {
        self.name != "air"
    }
}

/// 1 if a structure with `solid_count` solid cells meets the minimum criterion, and less the further it is from that.
fn compute_viability(solid_count: usize, cell_count: usize, settings: &StructureSettings) -> f64 {
    let [air, solid] = [cell_count - solid_count, solid_count].map(|count| count as f64 / cell_count as f64);
    1.0 - (settings.min_air_fraction - air).max(settings.min_solid_fraction - solid).max(0.0)
}

/// The cell that moves to `cell` in a rotation by `quarter_turns` × 90°, from north toward west.
fn get_rotation_source(size: [u8; 3], cell: usize, quarter_turns: usize) -> usize {
    let [width, _, depth] = size.map(usize::from);
    let (x, z) = (cell % width, cell / width % depth);
    let (x, z) =
        [(x, z), (width.wrapping_sub(1 + z), x), (width - 1 - x, depth - 1 - z), (z, depth.wrapping_sub(1 + x))]
            [quarter_turns];
    cell / (width * depth) * (width * depth) + z * width + x
}

/// The rotations that preserve the size, in quarter turns.
fn list_rotations([width, _, depth]: [u8; 3]) -> impl Iterator<Item = usize> + Clone {
    (0..4).step_by(if width == depth { 1 } else { 2 })
}

impl Structure {
    /// The x, y and z of each cell.
    pub fn positions(&self) -> impl Iterator<Item = [usize; 3]> + Clone + use<> {
        let [width, height, depth] = self.size.map(usize::from);
        (0..width * height * depth).map(move |cell| [cell % width, cell / (width * depth), cell / width % depth])
    }

    /// Each cell's block state.
    pub fn to_blocks<'a>(&self, settings: &'a StructureSettings) -> Vec<Block<'a>> {
        let block = |(&block, &facing): (&u8, &u8)| {
            Block::from_setting(&settings.blocks[usize::from(block)], &settings.facings[usize::from(facing)])
        };
        self.blocks.iter().zip(&self.facings).map(block).collect()
    }

    pub(super) fn to_json(&self, settings: &StructureSettings) -> serde_json::Map<String, serde_json::Value> {
        let to_names =
            |indices: &[u8], names: &[String]| indices.iter().map(|&index| &*names[usize::from(index)]).collect();
        let fields = [
            ("size", self.size.to_vec().into()),
            ("blocks", to_names(&self.blocks, &settings.blocks)),
            ("facings", to_names(&self.facings, &settings.facings)),
        ];
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

#[cfg(test)]
mod tests;
