//! Raspberry Pi Pico and Pico 2, as a USB serial port.
//!
//! There is no executor. The USB stack is polled whenever the loop reads, writes or feeds the watchdog.

use core::future::ready;
use core::pin::{Pin, pin};

use ambler_kernel::protocol::{
    USB_PRODUCT_ID_RP2040, USB_PRODUCT_ID_RP2350, USB_SERIAL_PREFIX, USB_VENDOR_ID, split_usb_packets,
};
use embassy_futures::select::{Either, select};
use embassy_futures::{block_on, yield_now};
use embassy_rp::clocks::{ClockConfig, clk_sys_freq};
use embassy_rp::peripherals::USB;
use embassy_rp::usb::{Driver, InterruptHandler};
use embassy_rp::watchdog::Watchdog;
use embassy_usb::class::cdc_acm::{CdcAcmClass, State};

use crate::node::{self, Board, WATCHDOG_SECONDS};

embassy_rp::bind_interrupts!(struct Interrupts { USBCTRL_IRQ => InterruptHandler<USB>; });

const CLOCK_HZ: u32 = if cfg!(feature = "pico2") { 150_000_000 } else { 133_000_000 };
const USB_PRODUCT_ID: u16 = if cfg!(feature = "pico2") { USB_PRODUCT_ID_RP2350 } else { USB_PRODUCT_ID_RP2040 };
const PACKET_BYTES: usize = 64;

/// The timeout of a read or a write: 100 ms, in cycles. It keeps a host that has stopped reading from stalling the
/// board.
const IO_TIMEOUT_CYCLES: u64 = CLOCK_HZ as u64 / 10;

struct Pico<'a, 'usb, UsbStack> {
    usb_stack: Pin<&'a mut UsbStack>,
    serial: CdcAcmClass<'usb, Driver<'usb, USB>>,
    watchdog: Watchdog,
    packet: [u8; PACKET_BYTES],
    unread: core::ops::Range<usize>,
}

/// Polls `usb_stack` and `operation`. Returns the operation's output, or `None` after `IO_TIMEOUT_CYCLES`.
fn poll_with_timeout<T>(usb_stack: Pin<&mut impl Future>, operation: impl Future<Output = T>) -> Option<T> {
    let start = crate::cpu::cycle_count();
    let timeout = async {
        while crate::cpu::cycle_count().wrapping_sub(start) < IO_TIMEOUT_CYCLES {
            yield_now().await;
        }
    };
    match block_on(select(select(usb_stack, timeout), operation)) {
        Either::First(_) => None,
        Either::Second(result) => Some(result),
    }
}

impl<UsbStack: Future> Board for Pico<'_, '_, UsbStack> {
    fn read(&mut self) -> Option<u8> {
        if self.unread.is_empty() {
            self.unread =
                0..poll_with_timeout(self.usb_stack.as_mut(), self.serial.read_packet(&mut self.packet))?.ok()?;
        }
        self.unread.next().map(|index| self.packet[index])
    }

    fn write(&mut self, frame: &[u8]) {
        split_usb_packets(frame, PACKET_BYTES)
            .try_for_each(|packet| poll_with_timeout(self.usb_stack.as_mut(), self.serial.write_packet(packet))?.ok());
    }

    fn feed_watchdog(&mut self) {
        self.watchdog.feed(watchdog_timeout());
        poll_with_timeout(self.usb_stack.as_mut(), ready(()));
    }
}

fn watchdog_timeout() -> embassy_time::Duration {
    embassy_time::Duration::from_secs(WATCHDOG_SECONDS.into())
}

/// `USB_SERIAL_PREFIX`, then the chip's unique `id` in hex. Windows requires each device to have a distinct serial
/// number.
fn format_serial_number(id: u64) -> [u8; USB_SERIAL_PREFIX.len() + 16] {
    core::array::from_fn(|index| match index.checked_sub(USB_SERIAL_PREFIX.len()) {
        Some(digit) => b"0123456789ABCDEF"[(id >> (60 - 4 * digit)) as usize % 16],
        None => USB_SERIAL_PREFIX.as_bytes()[index],
    })
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let clocks = ClockConfig::system_freq(CLOCK_HZ).unwrap_or_else(|_| ClockConfig::crystal(12_000_000));
    let chip = embassy_rp::init(embassy_rp::config::Config::new(clocks));

    #[cfg(feature = "pico2")]
    let id = embassy_rp::otp::get_chipid().unwrap_or(0);
    #[cfg(feature = "pico")]
    let id = {
        let (mut id, mut flash) = ([0; 8], embassy_rp::flash::Flash::<_, _, { 2 << 20 }>::new_blocking(chip.FLASH));
        flash.blocking_unique_id(&mut id).map_or(0, |()| u64::from_be_bytes(id))
    };
    let serial_number = format_serial_number(id);
    let mut config = embassy_usb::Config::new(USB_VENDOR_ID, USB_PRODUCT_ID);
    (config.manufacturer, config.product) = (Some("Ambler"), Some("Ambler node"));
    config.serial_number = core::str::from_utf8(&serial_number).ok();

    let (mut configuration, mut capabilities, mut control, mut state) = ([0; 128], [0; 32], [0; 64], State::new());
    let driver = Driver::new(chip.USB, Interrupts);
    let mut builder =
        embassy_usb::Builder::new(driver, config, &mut configuration, &mut capabilities, &mut [], &mut control);
    let serial = CdcAcmClass::new(&mut builder, &mut state, PACKET_BYTES as u16);
    let mut device = builder.build();

    let mut watchdog = Watchdog::new(chip.WATCHDOG);
    watchdog.pause_on_debug(true);
    watchdog.start(watchdog_timeout());
    node::serve(
        Pico { usb_stack: pin!(device.run()), serial, watchdog, packet: [0; PACKET_BYTES], unread: 0..0 },
        clk_sys_freq(),
    )
}
