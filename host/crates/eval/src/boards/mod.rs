//! Microcontroller boards on serial ports. The user docs call a board that runs the firmware a *node*.
//!
//! [`HybridEvaluator`] divides each batch between the boards and this machine's threads.

mod client;
mod hybrid_evaluator;
mod pool;
mod ports;

pub use client::{BoardClient, BoardDescription, BoardError, BoardTask};
pub use hybrid_evaluator::{DEFAULT_VERIFICATION_RATE, HybridEvaluator};
pub use ports::{Port, list_ports};
