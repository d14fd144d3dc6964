//! Message passing between ranks, independent of the backend.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::evaluator::EvaluationError::{NoEvaluator, UnexpectedMessage};
use crate::evaluator::Result;

/// A destination or source rank, and a postcard-encoded message.
pub(super) type Envelope = (usize, Vec<u8>);

/// One rank's connection to the others. Messages between two ranks arrive in the order in which they were sent.
pub struct Transport {
    rank: usize,
    rank_count: usize,
    outbox: Sender<Envelope>,
    inbox: Mutex<Receiver<Envelope>>,
}

impl Transport {
    /// The backend's I/O thread must drain `outbox` and fill `inbox`.
    pub(super) fn new(rank: usize, rank_count: usize, outbox: Sender<Envelope>, inbox: Receiver<Envelope>) -> Self {
        Self { rank, rank_count, outbox, inbox: inbox.into() }
    }

    pub(super) fn standalone() -> Self {
        let (outbox, inbox) = channel();
        Self::new(0, 1, outbox, inbox)
    }

    /// The rank of this process, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks in the job.
    pub fn rank_count(&self) -> usize {
        self.rank_count
    }

    /// Enqueues `message` for `rank` without blocking. If the I/O thread has exited, the next receive fails.
    pub fn send(&self, rank: usize, message: &impl Serialize) {
        self.outbox.send((rank, postcard::to_vec(message).expect("messages are serialisable"))).ok();
    }

    /// Waits for the next message, and returns the sender's rank with it.
    pub fn receive<Message: DeserializeOwned>(&self) -> Result<(usize, Message)> {
        self.receive_timeout(Duration::MAX).map(|message| message.expect("the timeout is infinite"))
    }

    /// Returns `None` if no message arrives within `timeout`.
    pub fn receive_timeout<Message: DeserializeOwned>(&self, timeout: Duration) -> Result<Option<(usize, Message)>> {
        match self.inbox.lock().recv_timeout(timeout) {
            Ok((rank, bytes)) => Ok(Some((rank, postcard::from_bytes(&bytes).map_err(|_| UnexpectedMessage(rank))?))),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(NoEvaluator("the connection to the other ranks is closed".into()))
            }
        }
    }
}
