//! Golden traces: the expected bit-exact results of a few dozen episodes and networks, step by step.
//!
//! `traces.txt` has one line per trace: the name, one word per step with four hex digits per body, and a hash of the
//! result. For a network, a step is one input sample, and a body is one output or a chunk of outputs. A program that
//! never calls [`check`] does not link the file.

mod autoencoders;
mod cases;
mod networks;

use core::fmt::{self, Write};
use core::hash::Hasher;
use core::ops::Range;
use core::str::SplitAsciiWhitespace;

use autoencoders::AUTOENCODERS;
use cases::CASES;
use networks::NETWORKS;
use xxhash_rust::xxh64::{Xxh64, xxh64};

use crate::autoencoder::NETWORK_BYTES;
use crate::episode::{self, Job, Outcome, Queue, World};
use crate::physics::BodyState;
use crate::{Creature, Genome, Simd, Terrain};

/// The stored traces.
pub const TRACES: &str = include_str!("traces.txt");

/// The number of traces.
pub const TRACE_COUNT: usize = CASES.len() + NETWORKS.len() + AUTOENCODERS.len();

/// The first difference between a computed trace and the stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The trace's name.
    pub trace: &'static str,
    /// The step index, with 0 for the initial state, and the body index. `None` if only the result differs.
    pub location: Option<(u32, usize)>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location {
            Some((step, body)) => write!(formatter, "trace {} first differs at step {step}, body {body}", self.trace),
            None => write!(formatter, "trace {} differs in its result", self.trace),
        }
    }
}

impl core::error::Error for Mismatch {}

/// Receives traces as they are computed. Calls for different trace indices may be interleaved.
pub trait TraceSink {
    /// Receives the hash of each body after a step.
    fn on_step(&mut self, trace: usize, step: u32, bodies: &mut dyn Iterator<Item = u16>);
    /// Receives the hash of the trace's result.
    fn on_finish(&mut self, trace: usize, result: u64);
}

/// Whether the trace with index `trace` is an autoencoder's, and so needs a weight buffer.
pub fn needs_weights(trace: usize) -> bool {
    trace >= CASES.len() + NETWORKS.len()
}

/// The golden case `rubble-paper`: 500 steps over random terrain, with the default parameters.
pub fn sample_case() -> (Genome, Terrain, World) {
    CASES.iter().find(|case| case.name == "rubble-paper").unwrap_or(&CASES[0]).build()
}

/// The name of the trace with index `trace`.
fn trace_name(trace: usize) -> &'static str {
    let networks = NETWORKS.iter().map(|network| network.name).chain(AUTOENCODERS.iter().map(|network| network.name));
    CASES.iter().map(|case| case.name).chain(networks).nth(trace).unwrap_or_default()
}

/// Computes every trace at the level `simd`, and compares it with the stored one.
pub fn check(simd: Simd) -> Result<(), Mismatch> {
    check_against(simd, TRACES)
}

/// Like [`check`], but against the text `traces`, such as that of an older version.
pub fn check_against(simd: Simd, traces: &str) -> Result<(), Mismatch> {
    let mut checker = Checker::new(traces);
    generate_traces(simd, 0..TRACE_COUNT, Some(&mut [0; NETWORK_BYTES]), &mut checker);
    checker.result()
}

/// Writes the text of `traces.txt` as this build computes it.
pub fn write_traces(output: &mut dyn Write) -> fmt::Result {
    let mut writer = Writer { output, result: Ok(()) };
    generate_traces(Simd::Scalar, 0..TRACE_COUNT, Some(&mut [0; NETWORK_BYTES]), &mut writer);
    writer.result
}

/// Computes the traces whose indices are in `traces`. Without a `weights` buffer, autoencoder traces are skipped.
pub(crate) fn generate_traces(
    simd: Simd,
    traces: Range<usize>,
    mut weights: Option<&mut [u8; NETWORK_BYTES]>,
    sink: &mut dyn TraceSink,
) {
    run_episodes(simd, traces.clone(), sink);
    for (network, index) in NETWORKS.iter().zip(CASES.len()..).filter(|(_, index)| traces.contains(index)) {
        network.generate_trace(index, sink);
    }
    for (autoencoder, index) in AUTOENCODERS.iter().zip(CASES.len() + NETWORKS.len()..) {
        if let Some(weights) = weights.as_deref_mut().filter(|_| traces.contains(&index)) {
            autoencoder.generate_trace(index, weights, sink);
        }
    }
}

/// Not inlined, like the other kinds of trace, so that a board's stack holds only one kind's frame at a time.
#[inline(never)]
fn run_episodes(simd: Simd, traces: Range<usize>, sink: &mut dyn TraceSink) {
    episode::run(simd, &mut EpisodeQueue { traces, current: None, sink });
}

/// A [`TraceSink`] that compares computed traces with stored ones.
pub struct Checker<'a> {
    words: [SplitAsciiWhitespace<'a>; TRACE_COUNT],
    mismatch: Option<Mismatch>,
}

impl<'a> Checker<'a> {
    /// A checker for the text `traces`, such as [`TRACES`].
    pub fn new(traces: &'a str) -> Self {
        let line = |trace| {
            traces.lines().find_map(|line| line.strip_prefix(trace_name(trace))?.strip_prefix(' ')).unwrap_or("")
        };
        Self { words: core::array::from_fn(|trace| line(trace).split_ascii_whitespace()), mismatch: None }
    }

    /// The first mismatch so far, as an error.
    pub fn result(&self) -> Result<(), Mismatch> {
        self.mismatch.map_or(Ok(()), Err)
    }
}

impl TraceSink for Checker<'_> {
    fn on_step(&mut self, trace: usize, step: u32, bodies: &mut dyn Iterator<Item = u16>) {
        let word = self.words[trace].next().unwrap_or("");
        for (body, hash) in bodies.enumerate() {
            if word.get(4 * body..4 * body + 4).and_then(|digits| u16::from_str_radix(digits, 16).ok()) != Some(hash) {
                self.mismatch.get_or_insert(Mismatch { trace: trace_name(trace), location: Some((step, body)) });
            }
        }
    }

    fn on_finish(&mut self, trace: usize, result: u64) {
        if self.words[trace].next().and_then(|digits| u64::from_str_radix(digits, 16).ok()) != Some(result) {
            self.mismatch.get_or_insert(Mismatch { trace: trace_name(trace), location: None });
        }
    }
}

struct Writer<'a> {
    output: &'a mut dyn Write,
    result: fmt::Result,
}

impl TraceSink for Writer<'_> {
    fn on_step(&mut self, trace: usize, step: u32, bodies: &mut dyn Iterator<Item = u16>) {
        self.result = self.result.and(write!(self.output, "{} ", if step == 0 { trace_name(trace) } else { "" }));
        for hash in bodies {
            self.result = self.result.and(write!(self.output, "{hash:04x}"));
        }
    }

    fn on_finish(&mut self, _trace: usize, result: u64) {
        self.result = self.result.and(writeln!(self.output, " {result:016x}"));
    }
}

struct EpisodeQueue<'a> {
    traces: Range<usize>,
    current: Option<(Creature, Terrain, World)>,
    sink: &'a mut dyn TraceSink,
}

impl Queue for EpisodeQueue<'_> {
    fn next_job(&mut self) -> Option<Job<'_>> {
        let job_id = self.traces.next()?;
        let (genome, terrain, world) = CASES.get(job_id)?.build();
        let (creature, terrain, world) =
            self.current.insert((Creature::decode(&genome, world.motor_torque), terrain, world));
        Some(Job { job_id, creature, terrain, world })
    }

    fn on_finish(&mut self, job_id: usize, Outcome { fitness, steps, end, modules, behaviour, digest }: Outcome) {
        let mut hash = Xxh64::new(digest);
        let fields = [
            fitness.to_bits(),
            steps as i32,
            end as i32,
            modules.into(),
            behaviour.grounded_steps as i32,
            behaviour.clearance.to_bits(),
        ];
        hash.update(fields.map(i32::to_le_bytes).as_flattened());
        hash.update([behaviour.motor_work.to_le_bytes(), behaviour.turns.to_le_bytes()].as_flattened());
        self.sink.on_finish(job_id, hash.finish());
    }

    fn observes_steps(&self) -> bool {
        true
    }

    fn on_step(&mut self, job_id: usize, step: u32, bodies: &[BodyState]) {
        self.sink.on_step(job_id, step, &mut bodies.iter().map(|&body| BodyState::digest([body]) as u16));
    }
}

/// A deterministic hash of `seed` and `index`, identical on every platform.
fn pseudo_random(seed: u64, index: usize) -> u64 {
    xxh64(&(index as u64).to_le_bytes(), seed)
}
