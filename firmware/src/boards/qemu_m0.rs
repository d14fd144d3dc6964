//! QEMU's micro:bit, configured with the 32 KB of RAM of the larger nRF51822. It tests the Pico's instruction set, and
//! a board with too little RAM for the autoencoder. The pins and the baud rate are not set, as QEMU emulates neither.

use nrf51_pac::{Peripherals, UART0, WDT};

use crate::node::{self, Board, WATCHDOG_SECONDS};

const WATCHDOG_HZ: u32 = 32_768;

struct Microbit(UART0, WDT);

impl Board for Microbit {
    fn read(&mut self) -> Option<u8> {
        (self.0.events_rxdrdy.read().bits() != 0).then(|| {
            self.0.events_rxdrdy.reset();
            self.0.rxd.read().rxd().bits()
        })
    }

    fn write(&mut self, frame: &[u8]) {
        for &byte in frame {
            self.0.events_txdrdy.reset();
            // SAFETY: any byte may be sent.
            self.0.txd.write(|txd| unsafe { txd.txd().bits(byte) });
            while self.0.events_txdrdy.read().bits() == 0 {}
        }
    }

    fn feed_watchdog(&mut self) {
        self.1.rr[0].write(|request| request.rr().reload());
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let Some(Peripherals { UART0: uart, WDT: watchdog, .. }) = Peripherals::take() else { unreachable!() };
    uart.enable.write(|enable| enable.enable().enabled());
    // SAFETY: a task starts when 1 is written to it, and the watchdog takes any count.
    unsafe {
        uart.tasks_startrx.write(|task| task.bits(1));
        uart.tasks_starttx.write(|task| task.bits(1));
        watchdog.crv.write(|count| count.bits(WATCHDOG_SECONDS * WATCHDOG_HZ));
        watchdog.tasks_start.write(|task| task.bits(1));
    }
    node::serve(Microbit(uart, watchdog), 16_000_000)
}
