//! A terrain with the CPPN that generated it.

use std::sync::Arc;

use ambler_kernel::cppn::Cppn;
use ambler_kernel::{Real, Terrain, TerrainStats};
use xxhash_rust::xxh3::Xxh3Default;

/// A terrain with the CPPN that generated it, if one did. Offspring share their parent's until it is mutated.
#[derive(Debug)]
pub struct TerrainGenotype {
    id: u64,
    /// In postcard, which takes a tenth of the memory of a [`Cppn`] with its full capacity. Empty if there is none.
    cppn: Arc<[u8]>,
    phenotype: Arc<Terrain>,
    pub(super) stats: TerrainStats,
    pub(super) hash: u128,
}

impl TerrainGenotype {
    pub(crate) fn from_cppn(id: u64, cppn: &Cppn) -> Self {
        Self::new(id, postcard::to_vec(cppn).expect("a CPPN is plain numbers").into(), Terrain::from_cppn(cppn).into())
    }

    /// `cppn` is the network in postcard, or empty. The `phenotype` is not regenerated from it, so a stored terrain
    /// keeps its heights in every version.
    pub fn new(id: u64, cppn: Arc<[u8]>, phenotype: Arc<Terrain>) -> Self {
        let mut hash = Xxh3Default::new();
        for part in [&id.to_le_bytes()[..], phenotype.heights().map(Real::to_le_bytes).as_flattened(), &cppn] {
            hash.update(part);
        }
        Self { id, cppn, stats: phenotype.stats(), phenotype, hash: hash.digest128() }
    }

    /// The ID of the solution in which it first appeared.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Decodes the CPPN. A terrain that was read from a file has none.
    pub fn decode_cppn(&self) -> Option<Cppn> {
        postcard::from_bytes(&self.cppn).ok()
    }

    /// The number of the CPPN's nodes, or 0 if there is no CPPN.
    pub fn count_cppn_nodes(&self) -> usize {
        self.decode_cppn().map_or(0, |cppn| cppn.nodes().len())
    }

    /// The CPPN in postcard, or no bytes.
    pub fn cppn_bytes(&self) -> &Arc<[u8]> {
        &self.cppn
    }

    /// The terrain that this genotype decodes to.
    pub fn phenotype(&self) -> &Arc<Terrain> {
        &self.phenotype
    }
}
