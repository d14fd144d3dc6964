//! The client side of the serial protocol, for one board.

use std::collections::VecDeque;
use std::fmt;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ambler_kernel::cppn::Cppn;
use ambler_kernel::episode::{self, World};
use ambler_kernel::golden::{self, Checker, TraceSink};
use ambler_kernel::protocol::{
    self, Capabilities, ErrorCode, FrameDecoder, Measures, Request, Response, Task, TaskResult, TerrainEncoding,
    VersionHeader,
};
use ambler_kernel::{Genome, PHYSICS_VERSION, Real};
use ambler_search::episode::EpisodeSpec;
use ambler_search::learn::Autoencoder;
use serialport::SerialPort;

/// A request is retransmitted after this long without a valid frame. A busy board sends several keep-alives per second.
const RETRANSMIT_TIMEOUT: Duration = Duration::from_secs(1);
/// The maximum number of transmissions of a request. Opening a port resets some boards, which take 3 s to boot.
const MAX_ATTEMPTS: u32 = 6;
/// Keep-alives do not extend this timeout. Each simulation step adds `TIMEOUT_PER_STEP`, 25 times a Pico's step time.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const TIMEOUT_PER_STEP: Duration = Duration::from_millis(20);

/// Small enough that most chunks cross a noisy line intact.
const WEIGHT_CHUNK_BYTES: usize = 512;
/// The maximum number of requests for a trace whose steps are lost in transit.
const MAX_TRACE_ATTEMPTS: u32 = 5;

/// An episode for a board, with networks that do not affect its outcome.
#[derive(Clone, Debug)]
pub struct BoardTask {
    /// The episode.
    pub spec: EpisodeSpec,
    /// The CPPN that generates the terrain, in postcard. It is sent in place of the heights, which are larger.
    pub cppn: Option<Arc<[u8]>>,
    /// The autoencoder whose reconstruction error on the terrain the board computes too.
    pub autoencoder: Option<Autoencoder>,
}

impl From<EpisodeSpec> for BoardTask {
    fn from(spec: EpisodeSpec) -> Self {
        Self { spec, cppn: None, autoencoder: None }
    }
}

/// Why a board cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BoardError {
    /// The board is unresponsive, unplugged, reset or of another version. This may be temporary.
    #[error("{0}")]
    Unavailable(String),
    /// The board returned an incorrect result, and must not be used again.
    #[error("{0}")]
    IncorrectResult(String),
}

/// A board's handshake response.
#[derive(Clone, Debug, Default)]
pub struct BoardDescription {
    /// The board's name.
    pub board: String,
    /// The clock frequency and the memory limits.
    pub capabilities: Capabilities,
}

impl fmt::Display for BoardDescription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.board.escape_debug())?;
        if self.capabilities.clock_hz > 0 {
            write!(formatter, " at {} MHz", f64::from(self.capabilities.clock_hz) / 1e6)?;
        }
        formatter.write_str(if self.capabilities.weight_buffer_bytes == 0 { ", without the autoencoder" } else { "" })
    }
}

/// A connection to a board whose protocol and physics versions match this build's.
pub struct BoardClient {
    port: Box<dyn SerialPort>,
    received: VecDeque<u8>,
    decoder: FrameDecoder<{ protocol::MAX_RESPONSE_BYTES }>,
    sequence: u32,
    description: BoardDescription,
    /// The world that is loaded on the board.
    world: Option<World>,
    /// The autoencoder that is loaded on the board, and the hash of its weights.
    weights: Option<(Autoencoder, u64)>,
    /// The number of retransmissions since the first handshake.
    pub(super) retransmit_count: u64,
}

/// The hashes of each step, and the hash of the result.
type Trace = (Vec<Vec<u16>>, u64);

fn to_disconnect_error(error: impl fmt::Display) -> BoardError {
    BoardError::Unavailable(format!("is disconnected ({error})"))
}

fn parse_response(payload: &[u8]) -> Result<Response<'_>, BoardError> {
    match postcard::from_bytes(payload) {
        Ok(Response::Error(ErrorCode::NotLoaded)) => Err(BoardError::Unavailable("was reset".into())),
        Ok(Response::Error(code)) => {
            Err(BoardError::IncorrectResult(format!("rejected a valid request with error code {code:?}")))
        }
        Ok(response) => Ok(response),
        Err(_) => Err(BoardError::Unavailable("answered in another protocol".into())),
    }
}

impl BoardClient {
    /// Opens the port at `path` and performs the handshake.
    pub fn open(path: &str) -> Result<Self, BoardError> {
        // Many USB stacks send nothing until DTR is set.
        let port = serialport::new(path, protocol::BAUD_RATE)
            .dtr_on_open(true)
            .timeout(RETRANSMIT_TIMEOUT / 4)
            .open()
            .map_err(|error| {
                let is_denied = error.kind() == serialport::ErrorKind::Io(ErrorKind::PermissionDenied);
                let hint =
                    if is_denied { "; on Linux, join the port's group: sudo usermod -aG dialout $USER" } else { "" };
                let is_other_file = std::fs::metadata(path).is_ok_and(|file| file.is_file() || file.is_dir());
                BoardError::Unavailable(format!(
                    "cannot be opened ({}){hint}",
                    if is_other_file { "it is not a serial port" } else { &error.description }
                ))
            })?;
        // Start at a random number, as responses to an earlier process may still arrive. No result depends on it.
        let sequence = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) as u32;
        let (received, decoder, description) = Default::default();
        let mut client =
            Self { port, received, decoder, sequence, description, world: None, weights: None, retransmit_count: 0 };
        client.handshake()?;
        client.retransmit_count = 0;
        Ok(client)
    }

    /// The board's response to the last [handshake](Self::handshake).
    pub fn description(&self) -> &BoardDescription {
        &self.description
    }

    /// Requests the board's description, and checks its protocol and physics versions.
    pub fn handshake(&mut self) -> Result<&BoardDescription, BoardError> {
        let to_version_error = |component: &str, expected: u32, found: u32| {
            BoardError::Unavailable(format!(
                "has {component} version {found}, and this Ambler has {expected}, so its firmware must be flashed again"
            ))
        };
        self.description = self.exchange(&Request::Hello, 0, |payload| match postcard::from_bytes(payload) {
            Ok(VersionHeader::Hello(protocol::PROTOCOL_VERSION)) => match parse_response(payload)? {
                Response::Hello(info) if info.physics_version != PHYSICS_VERSION => {
                    Err(to_version_error("physics", PHYSICS_VERSION, info.physics_version))
                }
                Response::Hello(info) => {
                    Ok(Some(BoardDescription { board: info.board.to_owned(), capabilities: info.capabilities }))
                }
                _ => Ok(None),
            },
            Ok(VersionHeader::Hello(other)) => Err(to_version_error("protocol", protocol::PROTOCOL_VERSION, other)),
            // Ignore the request itself, which a port with echo enabled returns.
            Err(_) => Ok(None),
        })?;
        Ok(&self.description)
    }

    /// Runs a golden episode on the board, and compares the outcome with the host's.
    pub fn run_self_test(&mut self) -> Result<TaskResult, BoardError> {
        let (genome, terrain, world) = golden::sample_case();
        let expected = episode::evaluate(&genome, &terrain, &world);
        let result = self.evaluate(&EpisodeSpec::new(genome, terrain, world).into())?;
        if result.outcome == expected {
            Ok(result)
        } else {
            Err(BoardError::IncorrectResult("got the golden case wrong".into()))
        }
    }

    /// Whether the board can run `task` without a weight upload.
    pub(super) fn is_ready_for(&self, task: &BoardTask) -> bool {
        self.select_autoencoder(task)
            .is_none_or(|required| self.weights.as_ref().is_some_and(|(loaded, _)| loaded == required))
    }

    fn select_autoencoder<'a>(&self, task: &'a BoardTask) -> Option<&'a Autoencoder> {
        task.autoencoder
            .as_ref()
            .filter(|network| network.network().0.len() <= self.description.capabilities.weight_buffer_bytes as usize)
    }

    /// Runs `task` on the board, after uploading its world and weights if needed. The result's measures are cheap to
    /// compute, so they are always verified.
    pub fn evaluate(&mut self, task: &BoardTask) -> Result<TaskResult, BoardError> {
        let (world_hash, autoencoder) = (protocol::hash_world(&task.spec.world), self.select_autoencoder(task));
        if self.world.replace(task.spec.world) != Some(task.spec.world) {
            self.upload(&Request::World(task.spec.world), world_hash)?;
        }
        if let Some(autoencoder) = autoencoder.filter(|_| !self.is_ready_for(task)) {
            self.upload_weights(autoencoder)?;
        }

        let heights = task.spec.terrain.heights().map(Real::to_le_bytes);
        let terrain =
            task.cppn.as_deref().map_or(TerrainEncoding::Heights(heights.as_flattened()), TerrainEncoding::Cppn);
        let weights_hash = autoencoder.and(self.weights.as_ref()).map(|&(_, hash)| hash);
        let genome = task.spec.creature.as_genome().map(Genome::to_bytes);
        let genome = genome.ok_or_else(|| BoardError::Unavailable("evaluates only genomes".into()))?;
        let request = Request::Evaluate(Task { world_hash, weights_hash, genome: &genome, terrain });
        let result = self.exchange(&request, task.spec.world.steps, |payload| {
            Ok(if let Response::Result(result) = parse_response(payload)? { Some(result) } else { None })
        })?;

        let node_count = task
            .cppn
            .as_deref()
            .and_then(|bytes| postcard::from_bytes(bytes).ok())
            .map_or(0, |cppn: Cppn| cppn.nodes().len());
        let is_correct =
            result.measures == Measures::compute(&task.spec.terrain, node_count, autoencoder.map(Autoencoder::network));
        if is_correct { Ok(result) } else { Err(BoardError::IncorrectResult("measured a terrain wrongly".into())) }
    }

    fn upload_weights(&mut self, autoencoder: &Autoencoder) -> Result<(), BoardError> {
        let weights = autoencoder.network().0;
        self.weights = None;
        for (bytes, offset) in weights.chunks(WEIGHT_CHUNK_BYTES).zip((0..).step_by(WEIGHT_CHUNK_BYTES)) {
            let acknowledged = if offset + bytes.len() == weights.len() { weights } else { bytes };
            self.upload(&Request::Weights { offset: offset as u32, bytes }, protocol::hash_bytes(acknowledged))?;
        }
        self.weights = Some((autoencoder.clone(), protocol::hash_bytes(weights)));
        Ok(())
    }

    fn upload(&mut self, request: &Request, expected: u64) -> Result<(), BoardError> {
        self.exchange(request, 0, |payload| match parse_response(payload)? {
            Response::Ack(hash) if hash == expected => Ok(Some(())),
            _ => Err(BoardError::Unavailable(
                "did not acknowledge an upload with the expected hash, so it may have been reset".into(),
            )),
        })
    }

    /// Verifies every golden trace for which the board has enough memory, and returns their count.
    pub fn check_traces(&mut self) -> Result<usize, BoardError> {
        let (mut checker, has_weight_buffer) =
            (Checker::new(golden::TRACES), self.description.capabilities.weight_buffer_bytes > 0);
        let traces = (0..golden::TRACE_COUNT).filter(|&trace| has_weight_buffer || !golden::needs_weights(trace));
        self.weights = None;
        for trace in traces.clone() {
            let complete = (0..MAX_TRACE_ATTEMPTS).find_map(|_| self.fetch_trace(trace as u32).transpose());
            let (steps, result) = complete
                .unwrap_or_else(|| Err(BoardError::Unavailable("is on a line that loses too many bytes".into())))?;
            for (hashes, step) in steps.iter().zip(0..) {
                checker.on_step(trace, step, &mut hashes.iter().copied());
            }
            checker.on_finish(trace, result);
            checker.result().map_err(|mismatch| BoardError::IncorrectResult(format!("is wrong: {mismatch}")))?;
        }
        Ok(traces.count())
    }

    /// Returns `None` if a step was lost in transit.
    fn fetch_trace(&mut self, index: u32) -> Result<Option<Trace>, BoardError> {
        let mut received = Vec::new();
        let (steps, result) = self.exchange(&Request::Trace(index), World::default().steps, |payload| {
            match parse_response(payload)? {
                Response::TraceStep { step, hashes } if step as usize == received.len() => {
                    received.push(hashes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect());
                }
                Response::TraceEnd { steps, result } => return Ok(Some((steps, result))),
                _ => {}
            }
            Ok(None)
        })?;
        Ok((received.len() == steps as usize).then_some((received, result)))
    }

    /// Sends `request`, and passes each response with its sequence number to `handle` until that returns `Some`.
    /// `steps` is the number of simulation steps that the request may take.
    fn exchange<T>(
        &mut self,
        request: &Request,
        steps: u32,
        mut handle: impl FnMut(&[u8]) -> Result<Option<T>, BoardError>,
    ) -> Result<T, BoardError> {
        self.sequence = self.sequence.wrapping_add(1);
        let mut buffer = [0; protocol::MAX_REQUEST_BYTES];
        let frame = protocol::encode_frame(self.sequence, request, &mut buffer).map_err(|_| {
            BoardError::Unavailable("cannot receive a request that exceeds the maximum frame size".into())
        })?;
        let (deadline, mut has_corrupt_frame) = (Instant::now() + REQUEST_TIMEOUT + TIMEOUT_PER_STEP * steps, false);
        for attempt in 0..MAX_ATTEMPTS {
            self.retransmit_count += u64::from(attempt > 0);
            match self.port.write_all(frame) {
                Err(error) if error.kind() != ErrorKind::TimedOut => return Err(to_disconnect_error(error)),
                _ => {}
            }
            let mut last_frame_time = Instant::now();
            while let Some(byte) = self.read_byte((last_frame_time + RETRANSMIT_TIMEOUT).min(deadline))? {
                let Some(frame) = self.decoder.push(byte) else { continue };
                has_corrupt_frame |= frame.is_err();
                let Some((sequence, payload)) =
                    frame.ok().and_then(|frame| postcard::take_from_bytes::<u32>(frame).ok())
                else {
                    continue;
                };
                // A response to an older request also resets the timer: the board is busy, and will reach this one.
                last_frame_time = Instant::now();
                if let Some(result) = (sequence == self.sequence).then(|| handle(payload)).transpose()?.flatten() {
                    return Ok(result);
                }
            }
        }
        Err(BoardError::Unavailable(
            if has_corrupt_frame { "sends only damaged frames" } else { "does not answer" }.into(),
        ))
    }

    fn read_byte(&mut self, deadline: Instant) -> Result<Option<u8>, BoardError> {
        let mut bytes = [0; 512];
        while self.received.is_empty() && Instant::now() < deadline {
            match self.port.read(&mut bytes) {
                Ok(0) => return Err(to_disconnect_error("the port has closed")),
                Ok(count) => self.received.extend(&bytes[..count]),
                Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                Err(error) => return Err(to_disconnect_error(error)),
            }
        }
        Ok(self.received.pop_front())
    }
}
