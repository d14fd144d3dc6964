//! The serial protocol between a host and an evaluation node. `docs/internals/protocol.md` specifies it byte by byte.
//!
//! The host sends one [`Request`] at a time, in a [frame](encode_frame) with a new sequence number. The node sends each
//! [`Response`] with that sequence number. Requests are idempotent, so they can be retransmitted at any time.

mod frame;
mod node;

pub use frame::{FrameDecoder, FrameError, MAX_REQUEST_BYTES, MAX_RESPONSE_BYTES, encode_frame, split_usb_packets};
pub use node::{Node, Platform};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::autoencoder::{Autoencoder, NormalizedHeight};
use crate::episode::{Outcome, World};
use crate::{Terrain, TerrainStats};

/// Incremented on any change to the messages. The framing, [`Request::Hello`] and [`VersionHeader`] never change.
pub const PROTOCOL_VERSION: u32 = 3;

/// The UART's baud rate, with 8 data bits, no parity and one stop bit. Both 16 and 42 MHz divide to within 1% of it.
pub const BAUD_RATE: u32 = 460_800;

/// A node on USB has Raspberry Pi's vendor ID.
pub const USB_VENDOR_ID: u16 = 0x2E8A;
/// The product ID that Raspberry Pi assigns to a plain serial port on an RP2040.
pub const USB_PRODUCT_ID_RP2040: u16 = 0x000A;
/// The corresponding product ID on an RP2350.
pub const USB_PRODUCT_ID_RP2350: u16 = 0x0009;
/// The prefix of a node's USB serial number, which distinguishes it from other ports with these IDs on every system.
pub const USB_SERIAL_PREFIX: &str = "AMBLER";

/// A message from the host to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Starts a session. The response is [`Response::Hello`].
    Hello,
    /// Sets the world. The response is [`Response::Ack`] with its [`hash_world`].
    World(World),
    /// Writes a chunk of the autoencoder's weights. The response is [`Response::Ack`] with the [`hash_bytes`] of that
    /// chunk or, for the final chunk, of the whole network.
    Weights {
        /// The chunk's offset in the network, in bytes.
        offset: u32,
        /// The chunk.
        bytes: &'a [u8],
    },
    /// Runs an episode. The responses are a periodic [`Response::KeepAlive`], and then [`Response::Result`].
    Evaluate(#[serde(borrow)] Task<'a>),
    /// Computes the golden trace with this index. The responses are one [`Response::TraceStep`] per step, and then
    /// [`Response::TraceEnd`]. An autoencoder's trace overwrites the weights.
    Trace(u32),
}

/// An episode to run. It identifies the world and the weights by hash, so a node that was reset cannot use stale ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task<'a> {
    /// The [`hash_world`] of the world that the node must hold.
    pub world_hash: u64,
    /// The [`hash_bytes`] of the weights that the node must hold, or `None` to skip the reconstruction error.
    pub weights_hash: Option<u64>,
    /// The creature, as the 36 or 116 bytes of [`crate::Genome::to_bytes`].
    pub genome: &'a [u8],
    /// The terrain.
    pub terrain: TerrainEncoding<'a>,
}

/// A serialised terrain. Both forms stay as bytes until they are needed, which reduces a board's stack usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TerrainEncoding<'a> {
    /// The [`crate::cppn::Cppn`] that generates the terrain, serialised with postcard.
    Cppn(&'a [u8]),
    /// Its 200 heights, each the four little-endian bytes of a [`crate::Real`].
    Heights(&'a [u8]),
}

/// A message from a node to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Response<'a> {
    /// The node's versions and capabilities.
    Hello(#[serde(borrow)] BoardInfo<'a>),
    /// Acknowledges a write, with the hash of the stored data.
    Ack(u64),
    /// The task is still running.
    KeepAlive,
    /// The result of the task.
    Result(TaskResult),
    /// One step of a golden trace.
    TraceStep {
        /// The step index, from 0.
        step: u32,
        /// Each body's hash, in two little-endian bytes.
        hashes: &'a [u8],
    },
    /// The end of a golden trace.
    TraceEnd {
        /// The number of steps sent.
        steps: u32,
        /// The hash of the trace's result.
        result: u64,
    },
    /// The request was rejected.
    Error(ErrorCode),
}

/// The prefix of [`Response::Hello`], which can be decoded from a node of any protocol version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum VersionHeader {
    /// The node's [`PROTOCOL_VERSION`].
    Hello(u32),
}

/// A node's versions, its board and its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardInfo<'a> {
    /// Its [`PROTOCOL_VERSION`].
    pub protocol_version: u32,
    /// Its [`crate::PHYSICS_VERSION`].
    pub physics_version: u32,
    /// The board's name.
    pub board: &'a str,
    /// The board's clock rate, buffer sizes and stack usage.
    pub capabilities: Capabilities,
}

/// A board's clock rate, buffer sizes and stack usage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    /// The actual core clock frequency, or 0 if the board has no real clock.
    pub clock_hz: u32,
    /// The maximum size of a request frame.
    pub max_frame_bytes: u32,
    /// The size of the buffer for autoencoder weights, or 0 if the autoencoder is not supported.
    pub weight_buffer_bytes: u32,
    /// The peak stack usage since the last reset.
    pub peak_stack_bytes: u32,
}

/// The result of a [`Task`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskResult {
    /// The episode's result, with its digest.
    pub outcome: Outcome,
    /// The terrain's measures, which determine its archive cell.
    pub measures: Measures,
    /// The duration of the task, in the board's clock cycles. It is the only field that differs between nodes.
    pub cycles: u64,
}

/// The terrain measures from which the dimensions of the static and the dynamic archive are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measures {
    /// The maximum height and the total variation, for the static archive.
    pub stats: TerrainStats,
    /// The number of nodes in the terrain's CPPN, or 0 without one.
    pub cppn_node_count: u8,
    /// The autoencoder's reconstruction error, if it was requested.
    pub reconstruction_error: Option<NormalizedHeight>,
}

impl Measures {
    /// Computes the measures of `terrain`.
    pub fn compute(terrain: &Terrain, cppn_node_count: usize, autoencoder: Option<Autoencoder>) -> Self {
        let reconstruction_error = autoencoder.map(|network| network.reconstruction_error(terrain));
        Self { stats: terrain.stats(), cppn_node_count: cppn_node_count as u8, reconstruction_error }
    }
}

/// The reason that a node rejected a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorCode {
    /// The node does not hold the world or the weights with the task's hash.
    NotLoaded,
    /// The node does not support the autoencoder.
    NoAutoencoder,
    /// A field of the request is malformed or out of range.
    Invalid,
}

/// XXH64 with a seed of 0.
pub fn hash_bytes(bytes: &[u8]) -> u64 {
    xxh64(bytes, 0)
}

/// The [`hash_bytes`] of the postcard encoding of `world`.
pub fn hash_world(world: &World) -> u64 {
    // Nine varints of at most five bytes each.
    postcard::to_slice(world, &mut [0; 45]).map_or(0, |bytes| hash_bytes(bytes))
}
