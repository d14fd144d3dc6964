//! QEMU's `virt` machine with a 32-bit RISC-V core. It has a 16550 UART, and neither a watchdog nor a real clock.

use crate::node::{self, Board};

const DATA: *mut u8 = 0x1000_0000 as _;
const FIFO_CONTROL: *mut u8 = 0x1000_0002 as _;
const LINE_STATUS: *const u8 = 0x1000_0005 as _;
const DATA_READY: u8 = 1 << 0;
const TRANSMITTER_EMPTY: u8 = 1 << 5;
/// Enables the FIFOs, with a receive trigger level of 14 bytes.
const FIFO_ENABLE: u8 = 0xC1;

const TEST_DEVICE: *mut u32 = 0x0010_0000 as _;
const RESET: u32 = 0x7777;

struct Virt;

fn is_status_set(bit: u8) -> bool {
    // SAFETY: this is the UART's register.
    unsafe { LINE_STATUS.read_volatile() & bit != 0 }
}

impl Board for Virt {
    fn read(&mut self) -> Option<u8> {
        // SAFETY: this is the UART's register.
        is_status_set(DATA_READY).then(|| unsafe { DATA.read_volatile() })
    }

    fn write(&mut self, frame: &[u8]) {
        for &byte in frame {
            while !is_status_set(TRANSMITTER_EMPTY) {}
            // SAFETY: this is the UART's register.
            unsafe { DATA.write_volatile(byte) };
        }
    }

    fn feed_watchdog(&mut self) {}
}

pub fn reset() -> ! {
    loop {
        // SAFETY: this is the register of the device that resets the machine.
        unsafe { TEST_DEVICE.write_volatile(RESET) };
    }
}

#[riscv_rt::entry]
fn main() -> ! {
    // SAFETY: this is the UART's register.
    unsafe { FIFO_CONTROL.write_volatile(FIFO_ENABLE) };
    node::serve(Virt, 0)
}
