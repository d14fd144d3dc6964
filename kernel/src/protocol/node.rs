//! The node's request handler, independent of any board.

use super::{
    BoardInfo, Capabilities, ErrorCode, MAX_REQUEST_BYTES, Measures, PROTOCOL_VERSION, Request, Response, Task,
    TaskResult, TerrainEncoding, hash_bytes, hash_world,
};
use crate::autoencoder::{Autoencoder, NETWORK_BYTES};
use crate::cppn::Cppn;
use crate::episode::{self, Job, Outcome, Queue, World};
use crate::physics::MAX_BODIES;
use crate::{Creature, Genome, PHYSICS_VERSION, Real, Simd, Terrain, golden};

/// The number of heartbeats between [`Response::KeepAlive`] messages. Four heartbeats are 256 steps.
const HEARTBEATS_PER_KEEP_ALIVE: u32 = 4;

/// The hardware services that a [`Node`] needs.
pub trait Platform {
    /// Sends a response to the current request.
    fn send_response(&mut self, response: &Response);

    /// Called every 64 steps of an episode, to feed a watchdog.
    fn on_heartbeat(&mut self);

    /// The current value of the cycle counter.
    fn cycle_count(&mut self) -> u64;

    /// The board's name, its clock frequency in Hz, and its peak stack usage in bytes.
    fn describe_board(&mut self) -> (&'static str, u32, u32);
}

/// The state that a node keeps between requests.
#[derive(Debug)]
pub struct Node<'a> {
    world: Option<World>,
    weights: Option<&'a mut [u8; NETWORK_BYTES]>,
    /// The hash of `weights`, once their final chunk has been received.
    weights_hash: Option<u64>,
}

impl<'a> Node<'a> {
    /// A node in its reset state. Without a `weights` buffer, it does not support the autoencoder.
    pub fn new(weights: Option<&'a mut [u8; NETWORK_BYTES]>) -> Self {
        Self { world: None, weights, weights_hash: None }
    }

    /// Executes `request`, and sends all of its responses through `platform`.
    pub fn handle_request(&mut self, request: &Request, platform: &mut dyn Platform) {
        let result = match *request {
            Request::Hello => Ok(Response::Hello(self.board_info(platform))),
            Request::World(world) => Ok(Response::Ack(hash_world(self.world.insert(world)))),
            Request::Weights { offset, bytes } => self.store_weights(offset, bytes).map(Response::Ack),
            Request::Evaluate(task) => self.evaluate(&task, platform).map(Response::Result),
            Request::Trace(index) => self.run_trace(index, platform),
        };
        platform.send_response(&result.unwrap_or_else(Response::Error));
    }

    fn board_info(&self, platform: &mut dyn Platform) -> BoardInfo<'static> {
        let (board, clock_hz, peak_stack_bytes) = platform.describe_board();
        let weight_buffer_bytes = self.weights.as_ref().map_or(0, |weights| weights.len() as u32);
        let capabilities =
            Capabilities { clock_hz, max_frame_bytes: MAX_REQUEST_BYTES as u32, weight_buffer_bytes, peak_stack_bytes };
        BoardInfo { protocol_version: PROTOCOL_VERSION, physics_version: PHYSICS_VERSION, board, capabilities }
    }

    fn store_weights(&mut self, offset: u32, bytes: &[u8]) -> Result<u64, ErrorCode> {
        let weights = self.weights.as_deref_mut().ok_or(ErrorCode::NoAutoencoder)?;
        let remaining = weights.get_mut(offset as usize..).ok_or(ErrorCode::Invalid)?;
        remaining.get_mut(..bytes.len()).ok_or(ErrorCode::Invalid)?.copy_from_slice(bytes);
        self.weights_hash = (remaining.len() == bytes.len()).then(|| hash_bytes(weights));
        Ok(self.weights_hash.unwrap_or_else(|| hash_bytes(bytes)))
    }

    #[inline(never)]
    fn evaluate(&self, task: &Task, platform: &mut dyn Platform) -> Result<TaskResult, ErrorCode> {
        let start = platform.cycle_count();
        let world = self.world.filter(|world| hash_world(world) == task.world_hash).ok_or(ErrorCode::NotLoaded)?;
        let autoencoder = match (task.weights_hash, self.weights.as_deref()) {
            (None, _) => None,
            (Some(_), None) => return Err(ErrorCode::NoAutoencoder),
            (expected_hash, Some(weights)) if expected_hash == self.weights_hash => Some(Autoencoder(weights)),
            _ => return Err(ErrorCode::NotLoaded),
        };
        let genome = Genome::from_bytes(task.genome).ok_or(ErrorCode::Invalid)?;
        let mut terrain = Terrain::FLAT;
        let measures = decode_terrain(task.terrain, autoencoder, &mut terrain).ok_or(ErrorCode::Invalid)?;
        platform.send_response(&Response::KeepAlive);

        let job = Job {
            job_id: 0,
            creature: &Creature::decode(&genome, world.motor_torque),
            terrain: &terrain,
            world: &world,
        };
        let mut queue = SingleJobQueue { job: Some(job), outcome: None, platform, heartbeat_count: 0 };
        episode::run(Simd::Scalar, &mut queue);
        Ok(TaskResult {
            outcome: queue.outcome.ok_or(ErrorCode::Invalid)?,
            measures,
            cycles: platform.cycle_count().wrapping_sub(start),
        })
    }

    fn run_trace(&mut self, index: u32, platform: &mut dyn Platform) -> Result<Response<'static>, ErrorCode> {
        let index =
            usize::try_from(index).ok().filter(|&index| index < golden::TRACE_COUNT).ok_or(ErrorCode::Invalid)?;
        if golden::needs_weights(index) {
            self.weights_hash = None;
        }
        let mut sink = StreamingSink { platform, steps: 0, result: None };
        golden::generate_traces(Simd::Scalar, index..index + 1, self.weights.as_deref_mut(), &mut sink);
        Ok(Response::TraceEnd { steps: sink.steps, result: sink.result.ok_or(ErrorCode::NoAutoencoder)? })
    }
}

/// Not inlined, so that the CPPN and the autoencoder's activations are off the stack before the episode begins.
#[inline(never)]
fn decode_terrain(
    encoding: TerrainEncoding,
    autoencoder: Option<Autoencoder>,
    terrain: &mut Terrain,
) -> Option<Measures> {
    let node_count;
    (*terrain, node_count) = match encoding {
        TerrainEncoding::Cppn(bytes) => postcard::from_bytes::<Cppn>(bytes)
            .as_ref()
            .ok()
            .map(|cppn| (Terrain::from_cppn(cppn), cppn.nodes().len()))?,
        TerrainEncoding::Heights(bytes) => {
            let (heights, []) = bytes.as_chunks() else { return None };
            let heights: &[_; Terrain::POINTS] = heights.try_into().ok()?;
            (Terrain::new(&heights.map(Real::from_le_bytes)).ok()?, 0)
        }
    };
    Some(Measures::compute(terrain, node_count, autoencoder))
}

struct SingleJobQueue<'a, 'b> {
    job: Option<Job<'a>>,
    outcome: Option<Outcome>,
    platform: &'b mut dyn Platform,
    heartbeat_count: u32,
}

impl Queue for SingleJobQueue<'_, '_> {
    fn next_job(&mut self) -> Option<Job<'_>> {
        self.job.take()
    }

    fn on_finish(&mut self, _job_id: usize, outcome: Outcome) {
        self.outcome = Some(outcome);
    }

    fn on_heartbeat(&mut self) {
        self.platform.on_heartbeat();
        self.heartbeat_count += 1;
        if self.heartbeat_count.is_multiple_of(HEARTBEATS_PER_KEEP_ALIVE) {
            self.platform.send_response(&Response::KeepAlive);
        }
    }
}

struct StreamingSink<'a> {
    platform: &'a mut dyn Platform,
    steps: u32,
    result: Option<u64>,
}

impl golden::TraceSink for StreamingSink<'_> {
    fn on_step(&mut self, _trace: usize, step: u32, bodies: &mut dyn Iterator<Item = u16>) {
        let hashes: heapless::Vec<_, MAX_BODIES> = bodies.take(MAX_BODIES).map(u16::to_le_bytes).collect();
        self.platform.on_heartbeat();
        self.platform.send_response(&Response::TraceStep { step, hashes: hashes.as_flattened() });
        self.steps += 1;
    }

    fn on_finish(&mut self, _trace: usize, result: u64) {
        self.result = Some(result);
    }
}
