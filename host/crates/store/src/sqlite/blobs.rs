//! Encodes values that have no SQL type. Each blob begins with a version byte, as the encoding is not self-describing.

use ambler_kernel::cppn::Cppn;
use ambler_kernel::{Real, Terrain};
use ambler_search::TerrainGenotype;

const VERSION: u8 = 1;

pub fn wrap(bytes: &[u8]) -> Vec<u8> {
    [&[VERSION], bytes].concat()
}

pub fn unwrap(blob: &[u8]) -> Option<&[u8]> {
    blob.strip_prefix(&[VERSION])
}

pub fn encode_heights(terrain: &Terrain) -> Vec<u8> {
    wrap(terrain.heights().map(Real::to_le_bytes).as_flattened())
}

pub fn decode_heights(blob: &[u8]) -> Option<Terrain> {
    let (heights, []) = unwrap(blob)?.as_chunks() else { return None };
    Terrain::new(&heights.iter().map(|&bytes| Real::from_le_bytes(bytes)).collect::<Vec<_>>()).ok()
}

pub fn decode_terrain(id: u64, cppn: &[u8], heights: &[u8]) -> Option<TerrainGenotype> {
    let cppn = unwrap(cppn).filter(|cppn| cppn.is_empty() || postcard::from_bytes::<Cppn>(cppn).is_ok())?;
    Some(TerrainGenotype::new(id, cppn.into(), decode_heights(heights)?.into()))
}
