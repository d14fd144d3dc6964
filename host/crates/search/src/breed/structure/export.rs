//! Structures as files that Minecraft and WorldEdit load.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::{Block, Structure};
use crate::config::{FACINGS, StructureSettings};

/// Minecraft 1.20.1. Later versions of the game bring such files up to date.
const DATA_VERSION: i32 = 3465;

/// A file format for one structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FileFormat {
    /// WorldEdit's format: a Sponge schematic of version 2.
    Schem,
    /// The format of Minecraft's structure block.
    Nbt,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Schematic {
    version: i32,
    data_version: i32,
    width: i16,
    height: i16,
    length: i16,
    offset: fastnbt::IntArray,
    metadata: BTreeMap<&'static str, i32>,
    palette_max: i32,
    palette: BTreeMap<String, i32>,
    block_data: fastnbt::ByteArray,
}

/// A structure block's file. `size` and `pos` must be NBT lists of Int, not IntArrays.
#[derive(Serialize)]
struct Template {
    #[serde(rename = "DataVersion")]
    data_version: i32,
    size: Vec<i32>,
    palette: Vec<BlockState>,
    blocks: Vec<TemplateBlock>,
    entities: Vec<TemplateBlock>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct BlockState {
    name: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    properties: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct TemplateBlock {
    pos: Vec<i32>,
    state: i32,
}

impl BlockState {
    fn from_block(block: &Block) -> Self {
        let fixed = [("half", "bottom"), ("shape", "straight"), ("waterlogged", "false")];
        let stair_properties = |facing: u8| fixed.into_iter().chain([("facing", FACINGS[usize::from(facing)])]);
        // Leaves that are not persistent decay unless a log is near.
        let leaf_properties = block.name.ends_with("_leaves").then_some(("persistent", "true"));
        let given = block.states.split(',').filter_map(|state| state.split_once('='));
        let defaults = block.facing.into_iter().flat_map(stair_properties).chain(leaf_properties);
        let properties = defaults.chain(given).map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        Self { name: format!("minecraft:{}", block.name), properties }
    }

    fn to_text(&self) -> String {
        let properties: Vec<_> = self.properties.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if properties.is_empty() { self.name.clone() } else { format!("{}[{}]", self.name, properties.join(",")) }
    }
}

impl Structure {
    /// Writes the structure to `output` as gzipped NBT.
    pub fn write(&self, settings: &StructureSettings, format: FileFormat, output: &mut dyn Write) -> io::Result<()> {
        let blocks = self.to_blocks(settings);
        let distinct_blocks: Vec<_> = BTreeSet::from_iter(&blocks).into_iter().collect();
        let palette = distinct_blocks.iter().map(|block| BlockState::from_block(block));
        let states = blocks.iter().map(|block| distinct_blocks.partition_point(|other| *other < block) as i32);
        let [width, height, length] = self.size.map(i16::from);
        let nbt = match format {
            FileFormat::Schem => {
                // postcard and Sponge use the same varint encoding.
                let varints = states.flat_map(|state| postcard::to_vec(&(state as u32)).unwrap_or_default());
                let schematic = Schematic {
                    version: 2,
                    data_version: DATA_VERSION,
                    width,
                    height,
                    length,
                    offset: fastnbt::IntArray::new(vec![0; 3]),
                    metadata: ["WEOffsetX", "WEOffsetY", "WEOffsetZ"].map(|key| (key, 0)).into(),
                    palette_max: distinct_blocks.len() as i32,
                    palette: palette.map(|state| state.to_text()).zip(0..).collect(),
                    block_data: fastnbt::ByteArray::new(varints.map(u8::cast_signed).collect()),
                };
                fastnbt::to_bytes_with_opts(&schematic, fastnbt::SerOpts::new().root_name("Schematic"))
            }
            FileFormat::Nbt => {
                let to_block = |(position, state): ([usize; 3], _)| TemplateBlock {
                    pos: position.map(|x| x as i32).into(),
                    state,
                };
                let blocks = self.positions().zip(states).map(to_block).collect();
                let (size, palette) = (self.size.map(i32::from).into(), palette.collect());
                fastnbt::to_bytes(&Template { data_version: DATA_VERSION, size, palette, blocks, entities: Vec::new() })
            }
        };
        let mut file = GzEncoder::new(output, Compression::default());
        file.write_all(&nbt.map_err(io::Error::other)?)?;
        file.try_finish()
    }
}
