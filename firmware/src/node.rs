//! The node's main loop: decodes requests, passes them to the kernel, and encodes its responses.

use ambler_kernel::autoencoder::NETWORK_BYTES;
use ambler_kernel::protocol::{self, FrameDecoder, Node, Platform, Request, Response};

use crate::{cpu, stack};

/// The watchdog timeout. The slowest 64 steps, the interval between heartbeats, take a Pico under a second.
#[cfg_attr(target_arch = "riscv32", expect(dead_code, reason = "the emulated machine has no watchdog"))]
pub const WATCHDOG_SECONDS: u32 = 4;

/// The hardware interface that the main loop needs.
pub trait Board {
    /// The next byte from the host, or `None` if there is none. It may block briefly.
    fn read(&mut self) -> Option<u8>;

    /// Sends a whole frame, or drops it if the host is not reading.
    fn write(&mut self, frame: &[u8]);

    /// Feeds the watchdog, and services anything else that needs regular polling, such as USB.
    fn feed_watchdog(&mut self);
}

struct BoardPlatform<B> {
    board: B,
    clock_hz: u32,
    /// The sequence number of the current request.
    sequence_number: u32,
}

impl<B: Board> Platform for BoardPlatform<B> {
    fn send_response(&mut self, response: &Response) {
        match response {
            Response::Result(result) => {
                defmt::debug!("{=u32} steps in {=u64} cycles", result.outcome.steps, result.cycles)
            }
            Response::Error(code) => {
                defmt::warn!("request {=u32} rejected with error code {=u8}", self.sequence_number, *code as u8)
            }
            _ => {}
        }
        if let Ok(frame) =
            protocol::encode_frame(self.sequence_number, response, &mut [0; protocol::MAX_RESPONSE_BYTES])
        {
            self.board.write(frame);
        }
    }

    fn on_heartbeat(&mut self) {
        self.board.feed_watchdog();
    }

    fn cycle_count(&mut self) -> u64 {
        cpu::cycle_count()
    }

    fn describe_board(&mut self) -> (&'static str, u32, u32) {
        defmt::info!("received Hello from a host");
        (env!("BOARD"), self.clock_hz, stack::peak_usage_bytes())
    }
}

/// Serves the host's requests forever. `clock_hz` is the board's actual clock frequency.
pub fn serve(board: impl Board, clock_hz: u32) -> ! {
    static mut WEIGHTS: [u8; NETWORK_BYTES] = [0; NETWORK_BYTES];
    let weights = &raw mut WEIGHTS;
    // SAFETY: this function never returns, and neither an interrupt nor a second core calls it.
    let mut node = Node::new(cfg!(feature = "autoencoder").then(|| unsafe { &mut *weights }));

    stack::paint();
    cpu::start_cycle_counter();
    defmt::info!("{=str} is up at {=u32} Hz", env!("BOARD"), clock_hz);
    let mut decoder = FrameDecoder::<{ protocol::MAX_REQUEST_BYTES }>::default();
    let mut platform = BoardPlatform { board, clock_hz, sequence_number: 0 };
    loop {
        platform.board.feed_watchdog();
        let Some(frame) = platform.board.read().and_then(|byte| decoder.push(byte)) else { continue };
        // The host retransmits a request that gets no response.
        match frame.map(postcard::from_bytes::<(u32, Request)>) {
            Ok(Ok((sequence_number, request))) => {
                platform.sequence_number = sequence_number;
                node.handle_request(&request, &mut platform);
            }
            Ok(Err(_)) => defmt::warn!("discarded a request that this protocol version cannot decode"),
            Err(_) => defmt::warn!("discarded a corrupt or oversized frame"),
        }
    }
}
