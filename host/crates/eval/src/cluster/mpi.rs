//! The MPI backend of [`Transport`].
//!
//! MPI's blocking calls busy-wait, which would take a core from the evaluation. So one I/O thread makes all MPI calls,
//! and sleeps between polls.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use super::transport::{Envelope, Transport};
use crate::evaluator::EvaluationError;

/// Always polling at the minimum interval would cost an eighth of a core. So the interval is the time since the last
/// message divided by this value, which also bounds the relative latency added to the next message.
const BACKOFF_DIVISOR: u32 = 32;
const MIN_POLL_INTERVAL: Duration = Duration::from_micros(125);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(4);

/// Initialises MPI, calls `work` with this rank's transport, and finalises MPI together with all other ranks. A process
/// can call this only once.
pub fn with_transport<T>(work: impl FnOnce(Transport) -> T) -> Result<T, EvaluationError> {
    // Abort on panic, so that the launcher terminates the other ranks. They would otherwise wait for this one forever.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        std::process::abort();
    }));

    let (transport_sender, transport) = channel();
    let io_thread = move || {
        let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else { return };
        let (world, (outbox, outgoing), (incoming, inbox)) = (universe.world(), channel(), channel());
        transport_sender.send(Transport::new(world.rank() as usize, world.size() as usize, outbox, inbox)).ok();
        run_io_loop(&world, &outgoing, &incoming);
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, io_thread)?;
        transport.recv().map(work).map_err(|_| EvaluationError::MpiInitialized)
    })
}

/// Sends and receives messages until the transport is dropped and `outgoing` is drained.
fn run_io_loop(world: &SimpleCommunicator, outgoing: &Receiver<Envelope>, incoming: &Sender<Envelope>) {
    let last_message = Cell::new(Instant::now());
    let receive_pending = || {
        while let Some(message) = world.any_process().immediate_matched_probe() {
            let (bytes, status) = message.matched_receive_vec();
            incoming.send((status.source_rank() as usize, bytes)).ok();
            last_message.set(Instant::now());
        }
    };
    loop {
        let interval = (last_message.get().elapsed() / BACKOFF_DIVISOR).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL);
        match outgoing.recv_timeout(interval) {
            // A send may block on a receiver that is also sending, so keep receiving to avoid a deadlock.
            Ok((rank, bytes)) => mpi::request::scope(|scope| {
                let mut request = world.process_at_rank(rank as i32).immediate_send(scope, &bytes[..]);
                while let Err(pending) = request.test() {
                    request = pending;
                    receive_pending();
                    std::thread::yield_now();
                }
                last_message.set(Instant::now());
            }),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        receive_pending();
    }
}
