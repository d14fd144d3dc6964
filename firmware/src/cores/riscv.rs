//! The cycle counter and the reset of a RISC-V core.

/// Does nothing, because `mcycle` counts from reset.
pub fn start_cycle_counter() {}

pub fn cycle_count() -> u64 {
    riscv::register::mcycle::read64()
}

/// RISC-V defines no standard reset, so the board provides it.
pub use crate::board::reset;
