//! Runs the episodes that QEMU has loaded into flash, and prints for each: digest, step count, total instructions, and
//! maximum instructions per step. `../src/bin/cortex_m4.rs` drives it.
#![no_std]
#![no_main]

use ambler_kernel::episode::{World, evaluate, trace};
use ambler_kernel::{Genome, Real, Terrain};
use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

#[repr(C)]
struct FlashRecord {
    genome: [u8; Genome::BYTES_WITH_WEIGHTS],
    heights: [Real; Terrain::POINTS],
}

/// The address of a `u32` record count, which the `FlashRecord`s follow.
const INPUT_ADDRESS: *const u32 = 0x0804_0000 as _;
const SYSTICK_MAX: u32 = 0x00FF_FFFF;

/// Under `-icount shift=0` an instruction takes a nanosecond, and SysTick runs at 168 MHz. It wraps
/// after 100 million instructions, which is more than an episode has.
fn count_instructions_since(start: u32) -> u64 {
    u64::from(start.wrapping_sub(SYST::get_current()) & SYSTICK_MAX) * 1000 / 168
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(SYSTICK_MAX);
    timer.clear_current();
    timer.enable_counter();

    // SAFETY: the driver has QEMU load the count and that many records at `INPUT_ADDRESS`, and every bit pattern is a
    // valid `FlashRecord`.
    let records = unsafe {
        core::slice::from_raw_parts(INPUT_ADDRESS.add(1).cast::<FlashRecord>(), INPUT_ADDRESS.read() as usize)
    };
    for record in records {
        let (genome, terrain, world) =
            (Genome::from_bytes(&record.genome).unwrap(), Terrain::new(&record.heights).unwrap(), World::default());
        let start = SYST::get_current();
        let outcome = evaluate(&genome, &terrain, &world);
        let total = count_instructions_since(start);

        // Tracing adds the cost of reading the bodies to each step, so this is an upper bound.
        let (mut max_per_step, mut start) = (0, 0);
        trace(&genome, &terrain, &world, &mut |step, _| {
            if step > 0 {
                max_per_step = count_instructions_since(start).max(max_per_step);
            }
            start = SYST::get_current();
        });
        hprintln!("{} {} {} {}", outcome.digest, outcome.steps, total, max_per_step);
    }
    debug::exit(debug::EXIT_SUCCESS);
    unreachable!()
}
