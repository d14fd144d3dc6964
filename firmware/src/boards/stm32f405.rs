//! Any STM32F405 board, with USART3 sending on PB10 and receiving on PB11. The registers are as in ST's RM0090.
//!
//! The Feather F405 and the pyboard bring these pins out, and wire USART1's PA9 and PA10 to USB's VBUS and ID.

use ambler_kernel::protocol::BAUD_RATE;
use stm32f4::stm32f405::{IWDG, Peripherals, USART3};

use crate::node::{self, Board, WATCHDOG_SECONDS};

/// The frequency of the internal oscillator. It is used because external crystals differ between boards.
const HSI_HZ: u32 = 16_000_000;
const PLL_HZ: u32 = 168_000_000;

/// The timeout of `wait_until`, in polls: at least 20 ms at the reset clock. The PLL locks within 0.3 ms.
const MAX_POLLS: u32 = 100_000;

/// The watchdog's tick rate: its 32 kHz oscillator, divided by 64.
const WATCHDOG_HZ: u32 = 500;

struct Stm32(USART3, IWDG);

impl Board for Stm32 {
    fn read(&mut self) -> Option<u8> {
        // Reading the status and then the data also clears an overrun.
        self.0.sr().read().rxne().bit().then(|| self.0.dr().read().dr().bits() as u8)
    }

    fn write(&mut self, frame: &[u8]) {
        for &byte in frame {
            while !self.0.sr().read().txe().bit() {}
            self.0.dr().write(|data| data.dr().set(byte.into()));
        }
    }

    fn feed_watchdog(&mut self) {
        self.1.kr().write(|key| key.key().feed());
    }
}

fn wait_until(mut condition: impl FnMut() -> bool) -> bool {
    (0..MAX_POLLS).any(|_| condition())
}

/// Returns the core's and USART3's clock frequencies in Hz. If the PLL does not lock, as under QEMU, both stay at
/// `HSI_HZ`.
fn configure_clocks(Peripherals { RCC: rcc, FLASH: flash, .. }: &Peripherals) -> (u32, u32) {
    // SAFETY: 16 MHz / 8 × 168 is within the PLL's ranges. It is divided by 2 for the core, and by 7 for USB.
    rcc.pllcfgr()
        .modify(|_, pll| unsafe { pll.pllsrc().hsi().pllm().bits(8).plln().bits(168).pllp().div2().pllq().bits(7) });
    rcc.cr().modify(|_, control| control.pllon().on());
    if !wait_until(|| rcc.cr().read().pllrdy().is_ready()) {
        defmt::warn!("the PLL did not lock");
        return (HSI_HZ, HSI_HZ);
    }
    // Five flash wait states suffice from 2.7 V. After a reset the regulator is already at the scale for 168 MHz.
    flash.acr().modify(|_, access| access.latency().ws5().prften().set_bit().icen().set_bit().dcen().set_bit());
    rcc.cfgr().modify(|_, clocks| clocks.ppre1().div4().ppre2().div2());
    if wait_until(|| flash.acr().read().latency().is_ws5()) {
        rcc.cfgr().modify(|_, clocks| clocks.sw().pll());
    }
    let core_hz = if wait_until(|| rcc.cfgr().read().sws().is_pll()) { PLL_HZ } else { HSI_HZ };
    (core_hz, core_hz / 4)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: no other code takes the peripherals.
    let chip = unsafe { Peripherals::steal() };
    let (clock_hz, uart_hz) = configure_clocks(&chip);
    let Peripherals { RCC: rcc, GPIOB: pins, USART3: uart, IWDG: watchdog, DBGMCU: debug, .. } = chip;

    rcc.ahb1enr().modify(|_, clocks| clocks.gpioben().enabled());
    rcc.apb1enr().modify(|_, clocks| clocks.usart3en().enabled());
    // A peripheral's clock starts a few cycles after it is enabled. Reading the register back provides that delay.
    rcc.apb1enr().read();
    pins.afrh().modify(|_, functions| functions.afrh10().af7().afrh11().af7());
    pins.pupdr().modify(|_, pulls| pulls.pupdr11().pull_up());
    pins.moder().modify(|_, modes| modes.moder10().alternate().moder11().alternate());
    // SAFETY: with 16 samples a bit, the register as a whole is the clock over the baud rate.
    uart.brr().write(|divider| unsafe { divider.bits(((uart_hz + BAUD_RATE / 2) / BAUD_RATE) as _) });
    uart.cr1().write(|control| control.ue().enabled().te().enabled().re().enabled());

    debug.apb1_fz().modify(|_, halted| halted.dbg_iwdg_stop().set_bit());
    watchdog.kr().write(|key| key.key().start());
    watchdog.kr().write(|key| key.key().unlock());
    watchdog.pr().write(|prescaler| prescaler.pr().divide_by64());
    watchdog.rlr().write(|reload| reload.rl().set((WATCHDOG_SECONDS * WATCHDOG_HZ) as u16));
    wait_until(|| watchdog.sr().read().bits() == 0);

    node::serve(Stm32(uart, watchdog), clock_hz)
}
