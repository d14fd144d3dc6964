//! The metadata row of a breeding run, and the encoding of its states.

use std::path::{Path, PathBuf};

use ambler_kernel::PHYSICS_VERSION;
use ambler_search::breed::{BREEDING_VERSION, Breeding};
use ambler_search::config::{BreedConfig, Kind};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::files::names::BREEDING_DATABASE;
use crate::run::check_version;
use crate::sqlite::{ReadError, blobs};

pub(super) fn get_database_path(directory: &Path) -> PathBuf {
    directory.join(BREEDING_DATABASE)
}

/// The metadata of a breeding run.
#[derive(Clone, Debug)]
pub struct Header {
    /// The run's directory.
    pub directory: PathBuf,
    /// The kind of artifact that is bred.
    pub kind: Kind,
    /// The physics version and the breeding version that created the run.
    pub versions: [u32; 2],
    /// The run's settings.
    pub config: BreedConfig,
    /// A revision counter, incremented by each verdict and each undo.
    pub round: u64,
    /// The name of the program that gave the last verdict, if one did.
    pub program: Option<String>,
}

impl Header {
    pub(super) fn compute_hash(&self, config: &str) -> String {
        // These spellings are part of the format.
        let (kind, [physics, breeding]) =
            (if self.kind == Kind::Structures { "Structures" } else { "Creatures" }, self.versions);
        format!("{:016x}", xxh3_64(format!("{kind} [{physics}, {breeding}]\n{config}").as_bytes()))
    }

    /// Fails unless this build has the run's versions, and so continues it bit for bit.
    pub(super) fn check_versions(&self) -> Result<()> {
        check_version(&self.directory, "physics", self.versions[0], PHYSICS_VERSION)?;
        check_version(&self.directory, "breeding", self.versions[1], BREEDING_VERSION)
    }
}

pub(super) fn encode_state(state: &Breeding) -> Vec<u8> {
    let bytes = postcard::to_vec(state).expect("a state is serialisable");
    blobs::wrap(&[&xxh3_64(&bytes).to_le_bytes()[..], &bytes].concat())
}

pub(super) fn decode_state(blob: &[u8]) -> Result<Breeding, ReadError> {
    let parts = blobs::unwrap(blob).and_then(<[u8]>::split_first_chunk);
    let verified = parts.filter(|&(&hash, bytes)| xxh3_64(bytes) == u64::from_le_bytes(hash));
    // A state of format 1 or 2 lacks the summary of the last page. Three zero bytes encode an empty one, and postcard
    // ignores them after a complete state.
    verified
        .and_then(|(_, bytes)| postcard::from_bytes(&[bytes, &[0; 3]].concat()).ok())
        .ok_or_else(|| ReadError::unreadable("its state"))
}
