//! A mock board with fault injection: the kernel's `Node` on a thread, behind a pty.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use ambler::kernel::autoencoder::NETWORK_BYTES;
use ambler::kernel::protocol::{self, FrameDecoder, Node, Platform, Request, Response};
use serialport::{SerialPort, TTYPort};

use super::*;

/// Each hook's `u32` is the number of tasks that the board has received, including the golden case of the handshake.
#[derive(Clone, Copy)]
pub struct MockBehavior {
    /// The board discards input for this long after the first byte.
    pub boot_delay: Duration,
    pub has_autoencoder: bool,
    pub before_task: fn(u32) -> Action,
    pub modify_response: fn(u32, &mut Response),
    pub modify_frame: fn(u32, &mut Vec<u8>),
}

pub enum Action {
    Evaluate,
    Reset,
    Delay(Duration),
    Disconnect,
}

pub const HEALTHY: MockBehavior = MockBehavior {
    boot_delay: Duration::ZERO,
    has_autoencoder: true,
    before_task: |_| Action::Evaluate,
    modify_response: |_, _| {},
    modify_frame: |_, _| {},
};

#[derive(Default)]
pub struct MockState {
    pub task_count: AtomicU32,
    pub world_count: AtomicU32,
    pub weight_bytes: AtomicU32,
    pub is_disconnected: AtomicBool,
}

/// Disconnects on drop.
pub struct MockBoard(pub Arc<MockState>);

impl Drop for MockBoard {
    fn drop(&mut self) {
        self.0.is_disconnected.store(true, Relaxed);
    }
}

struct MockPlatform {
    port: TTYPort,
    behavior: MockBehavior,
    state: Arc<MockState>,
    sequence_number: u32,
}

impl Platform for MockPlatform {
    fn send_response(&mut self, response: &Response) {
        let (mut response, task_count) = (*response, self.state.task_count.load(Relaxed));
        (self.behavior.modify_response)(task_count, &mut response);
        let mut frame = protocol::encode_frame(self.sequence_number, &response, &mut [0; protocol::MAX_RESPONSE_BYTES])
            .unwrap()
            .to_vec();
        (self.behavior.modify_frame)(task_count, &mut frame);
        self.port.write_all(&frame).ok();
    }

    fn on_heartbeat(&mut self) {}

    fn cycle_count(&mut self) -> u64 {
        0
    }

    fn describe_board(&mut self) -> (&'static str, u32, u32) {
        ("mock", 0, 0)
    }
}

impl MockPlatform {
    /// Handles requests until a reset or a disconnect.
    fn serve(&mut self) {
        let (mut weight_buffer, mut decoder, mut byte) =
            ([0; NETWORK_BYTES], FrameDecoder::<{ protocol::MAX_REQUEST_BYTES }>::default(), [0]);
        let (mut node, mut first_byte_time) =
            (Node::new(self.behavior.has_autoencoder.then_some(&mut weight_buffer)), None);
        while !self.state.is_disconnected.load(Relaxed) {
            if self.port.read_exact(&mut byte).is_err()
                || first_byte_time.get_or_insert_with(std::time::Instant::now).elapsed() < self.behavior.boot_delay
            {
                continue;
            }
            let Some(Ok(payload)) = decoder.push(byte[0]) else { continue };
            let request;
            (self.sequence_number, request) = postcard::from_bytes(payload).unwrap();
            match request {
                Request::World(_) => _ = self.state.world_count.fetch_add(1, Relaxed),
                Request::Weights { bytes, .. } => _ = self.state.weight_bytes.fetch_add(bytes.len() as u32, Relaxed),
                Request::Evaluate(_) => {
                    match (self.behavior.before_task)(self.state.task_count.fetch_add(1, Relaxed) + 1) {
                        Action::Evaluate => {}
                        Action::Delay(delay) => std::thread::sleep(delay),
                        Action::Reset => return,
                        Action::Disconnect => return self.state.is_disconnected.store(true, Relaxed),
                    }
                }
                _ => {}
            }
            node.handle_request(&request, self);
        }
    }
}

impl TestEnvironment {
    /// Starts a mock board on the port `./name`.
    pub fn connect_board(&self, name: &str, behavior: MockBehavior) -> MockBoard {
        let ((mut port, slave_port), path, state) =
            (TTYPort::pair().unwrap(), self.path(name), Arc::<MockState>::default());
        port.set_timeout(Duration::from_secs(1)).unwrap();
        std::os::unix::fs::symlink(slave_port.name().unwrap(), &path).unwrap();
        let mut platform = MockPlatform { port, behavior, state: state.clone(), sequence_number: 0 };
        std::thread::spawn(move || {
            while !platform.state.is_disconnected.load(Relaxed) {
                platform.serve();
            }
            // Remove the symlink before closing the pty, because another test may reuse the pty's number.
            std::fs::remove_file(path).ok();
            drop((platform, slave_port));
        });
        MockBoard(state)
    }
}
