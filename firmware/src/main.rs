//! An evaluation node. `node` is the board-independent main loop, and each file in `boards` starts it on one board.
#![no_std]
#![no_main]

#[cfg_attr(any(feature = "pico", feature = "pico2"), path = "boards/pico.rs")]
#[cfg_attr(feature = "stm32f405", path = "boards/stm32f405.rs")]
#[cfg_attr(feature = "qemu-rv32", path = "boards/qemu_rv32.rs")]
#[cfg_attr(feature = "qemu-m0", path = "boards/qemu_m0.rs")]
mod board;
#[cfg_attr(target_arch = "arm", path = "cores/cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "cores/riscv.rs")]
mod cpu;
mod node;
mod stack;

use defmt_rtt as _;

/// Resets the board. The host detects the reset, and retransmits the task.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("", 0), |location| (location.file(), location.line()));
    defmt::error!("panic at {=str}:{=u32}", file, line);
    cpu::reset()
}
