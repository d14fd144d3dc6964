//! The cycle counter and the reset of a Cortex-M. The M0 has no DWT cycle counter, so all cores count with SysTick.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m::peripheral::{SCB, SYST};

const PERIOD: u32 = 1 << 24;

static WRAP_COUNT: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::exception]
fn SysTick() {
    WRAP_COUNT.store(WRAP_COUNT.load(Relaxed).wrapping_add(1), Relaxed);
}

pub fn start_cycle_counter() {
    // SAFETY: nothing else uses SysTick.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(PERIOD - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

pub fn cycle_count() -> u64 {
    loop {
        let (wraps, remaining) = (WRAP_COUNT.load(Relaxed), SYST::get_current());
        if WRAP_COUNT.load(Relaxed) == wraps {
            return u64::from(wraps) * u64::from(PERIOD) + u64::from((PERIOD - remaining) % PERIOD);
        }
    }
}

pub fn reset() -> ! {
    SCB::sys_reset()
}
