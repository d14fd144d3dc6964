//! Stack painting: fills the unused stack with a pattern, and measures peak usage by how much of it is overwritten.

const FILL_PATTERN: u32 = 0xA5B1_E75A;

/// The gap left unpainted below the local variables of `paint`.
const MARGIN_BYTES: usize = 256;

unsafe extern "C" {
    /// The end of all static data, and the top of the stack, in the linker scripts of both cores.
    static mut __sheap: u32;
    static mut _stack_start: u32;
}

fn words_below(end: usize) -> impl Iterator<Item = *mut u32> {
    let bottom = &raw mut __sheap;
    (0..end.saturating_sub(bottom.addr()) / 4).map(move |word| bottom.wrapping_add(word))
}

#[inline(never)]
pub fn paint() {
    let marker = 0u32;
    for word in words_below(core::hint::black_box(&raw const marker).addr() - MARGIN_BYTES) {
        // SAFETY: nothing is stored between the static data and the stack. An interrupt's frame there is dead once it
        // returns.
        unsafe { word.write_volatile(FILL_PATTERN) };
    }
}

/// The peak stack usage since `paint`, in bytes.
pub fn peak_usage_bytes() -> u32 {
    let top = (&raw const _stack_start).addr();
    // SAFETY: these are words of RAM, and reading stops at the first that was ever used.
    let lowest_used = words_below(top).find(|word| unsafe { word.read_volatile() } != FILL_PATTERN);
    lowest_used.map_or(0, |word| (top - word.addr()) as u32)
}
