//! A pool of boards. One thread per board keeps it connected, and sends it tasks from a shared queue.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ambler_kernel::episode::Outcome;
use parking_lot::{Condvar, Mutex};

use super::{BoardClient, BoardError, BoardTask};
use crate::evaluator::{EvaluationError, Result};

/// The delay before reconnecting to an unavailable board.
const RECONNECT_DELAY: Duration = Duration::from_millis(500);
/// How long [`BoardPool::wait_for`] waits while no board is connected.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The number of retransmissions at which a warning about a noisy line is logged.
const RETRANSMIT_WARNING_THRESHOLD: u64 = 3;

/// A task that a board may complete, unless the host cancels it first.
#[derive(Debug)]
pub(crate) struct SpeculativeTask {
    task: BoardTask,
    /// The board's index and its outcome, or `None` if the task was cancelled.
    result: OnceLock<Option<(usize, Outcome)>>,
}

impl SpeculativeTask {
    /// Cancels the task if it is pending. Returns the board's index and outcome if it has completed.
    pub fn cancel(&self) -> Option<(usize, Outcome)> {
        *self.result.get_or_init(|| None)
    }

    fn is_pending(&self) -> bool {
        self.result.get().is_none()
    }
}

#[derive(Clone, Debug, PartialEq)]
enum ConnectionState {
    Connecting,
    Connected,
    Failed(BoardError),
}

struct State {
    queue: VecDeque<Arc<SpeculativeTask>>,
    connections: Vec<ConnectionState>,
    is_closed: bool,
}

pub(crate) struct BoardPool {
    pub ports: Vec<String>,
    state: Mutex<State>,
    changed: Condvar,
}

impl BoardPool {
    /// The threads run until [`BoardPool::close`].
    pub fn start(ports: &[String]) -> Result<Arc<Self>> {
        let state = Mutex::new(State {
            queue: VecDeque::new(),
            connections: vec![ConnectionState::Connecting; ports.len()],
            is_closed: false,
        });
        let pool = Arc::new(Self { ports: ports.to_vec(), state, changed: Condvar::new() });
        for board in 0..ports.len() {
            let pool = pool.clone();
            std::thread::Builder::new().spawn(move || pool.run_reconnect_loop(board))?;
        }
        Ok(pool)
    }

    pub fn close(&self) {
        self.update(|state| state.is_closed = true);
    }

    pub fn submit(&self, tasks: impl Iterator<Item = BoardTask>) -> Vec<Arc<SpeculativeTask>> {
        let tasks: Vec<_> = tasks.map(|task| Arc::new(SpeculativeTask { task, result: OnceLock::new() })).collect();
        self.update(|state| {
            state.queue.retain(|task| task.is_pending());
            state.queue.extend(tasks.iter().cloned());
        });
        tasks
    }

    /// Waits until all `tasks` are complete. Fails if all boards are faulty, or none connects within the timeout.
    pub fn wait_for(&self, mut tasks: &[Arc<SpeculativeTask>]) -> Result<()> {
        let (mut state, mut last_connected) = (self.state.lock(), Instant::now());
        while let Some(first) = tasks.iter().position(|task| task.is_pending()) {
            tasks = &tasks[first..];
            if state.connections.contains(&ConnectionState::Connected) {
                last_connected = Instant::now();
            } else if last_connected.elapsed() > CONNECT_TIMEOUT
                || state.connections.iter().all(ConnectionState::is_faulty)
            {
                let reasons =
                    self.ports.iter().zip(&state.connections).map(|(port, connection)| format!("{port} {connection}"));
                return Err(EvaluationError::NoEvaluator(reasons.collect::<Vec<_>>().join("; ")));
            }
            self.changed.wait_for(&mut state, RECONNECT_DELAY);
        }
        Ok(())
    }

    /// Disables `board` permanently if `actual` differs from `expected`.
    pub fn verify(&self, board: usize, actual: &Outcome, expected: &Outcome) {
        if actual != expected {
            let [actual, expected] = [actual, expected]
                .map(|outcome| format!("fitness {} and digest {:016x}", outcome.fitness, outcome.digest));
            let message = format!("gave a wrong answer ({actual}, expected {expected})");
            self.set_connection(board, ConnectionState::Failed(BoardError::IncorrectResult(message)), "");
        }
    }

    pub fn is_faulty(&self, board: usize) -> bool {
        self.state.lock().connections[board].is_faulty()
    }

    /// Returns the board's port, with its state unless it is connected.
    pub fn describe(&self, board: usize) -> String {
        match &self.state.lock().connections[board] {
            ConnectionState::Connected => self.ports[board].clone(),
            connection => format!("{}, which {connection}", self.ports[board]),
        }
    }

    fn update<T>(&self, modify: impl FnOnce(&mut State) -> T) -> T {
        let result = modify(&mut self.state.lock());
        self.changed.notify_all();
        result
    }

    /// Sets and logs the state of `board` if it has changed. The faulty state is permanent.
    fn set_connection(&self, board: usize, connection: ConnectionState, detail: &str) {
        let consequence = match connection {
            ConnectionState::Failed(BoardError::IncorrectResult(_)) => {
                ". It is disabled, and its unverified results are recomputed"
            }
            ConnectionState::Failed(BoardError::Unavailable(_)) => ". Its tasks are reassigned, and it may rejoin",
            _ => "",
        };
        self.update(|state| {
            if !state.is_closed && !state.connections[board].is_faulty() && state.connections[board] != connection {
                log::warn!("node {} {connection}{detail}{consequence}", self.ports[board]);
                state.connections[board] = connection;
            }
        });
    }

    fn run_reconnect_loop(&self, board: usize) {
        while let Err(error) = self.serve(board) {
            self.set_connection(board, ConnectionState::Failed(error), "");
            if self.is_faulty(board) || self.state.lock().is_closed {
                return;
            }
            std::thread::sleep(RECONNECT_DELAY);
        }
    }

    fn serve(&self, board: usize) -> Result<(), BoardError> {
        let mut client = BoardClient::open(&self.ports[board])?;
        client.run_self_test()?;
        self.set_connection(board, ConnectionState::Connected, &format!(": {}", client.description()));
        let mut has_warned = false;
        while let Some(entry) = self.wait_for_task(board, &client) {
            let outcome = client
                .evaluate(&entry.task)
                .inspect_err(|_| self.update(|state| state.queue.push_front(entry.clone())))?
                .outcome;
            if self.update(|_| entry.result.set(Some((board, outcome)))).is_err() {
                // The host has cancelled the task and run it itself. Recomputing is quicker than finding that outcome.
                self.verify(board, &outcome, &entry.task.spec.evaluate());
            }
            if client.retransmit_count >= RETRANSMIT_WARNING_THRESHOLD && !std::mem::replace(&mut has_warned, true) {
                log::warn!("node {} is on a noisy line, so some requests are sent again", self.ports[board]);
            }
        }
        Ok(())
    }

    /// Waits for a task, and returns `None` when the board must stop. Prefers tasks whose weights are already loaded,
    /// which matters when several runs share the pool.
    fn wait_for_task(&self, board: usize, client: &BoardClient) -> Option<Arc<SpeculativeTask>> {
        let mut state = self.state.lock();
        while !state.is_closed && !state.connections[board].is_faulty() {
            let iter_pending = || state.queue.iter().enumerate().filter(|(_, task)| task.is_pending());
            match iter_pending().find(|(_, entry)| client.is_ready_for(&entry.task)).or_else(|| iter_pending().next()) {
                Some((index, _)) => return state.queue.remove(index),
                None => self.changed.wait(&mut state),
            }
        }
        None
    }
}

impl ConnectionState {
    fn is_faulty(&self) -> bool {
        matches!(self, Self::Failed(BoardError::IncorrectResult(_)))
    }
}

impl std::fmt::Display for ConnectionState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Connecting => formatter.write_str("has not joined yet"),
            Self::Connected => formatter.write_str("has joined"),
            Self::Failed(error) => error.fmt(formatter),
        }
    }
}
