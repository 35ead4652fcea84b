//! Measures how deep the stack gets.

const PAINT: u32 = 0xC5A1_7E57;
const WORDS: usize = 4096;

/// Runs `work` and returns its result and the bytes of stack that it used.
#[inline(always)]
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, u32) {
    let top = cortex_m::register::msp::read() as *mut u32;
    // SAFETY: with interrupts off, the RAM below the stack pointer is unused.
    let below = |depth: usize| unsafe { top.sub(depth) };
    for depth in 8..=WORDS {
        // SAFETY: as above.
        unsafe { below(depth).write_volatile(PAINT) };
    }
    let result = work();
    // SAFETY: as above.
    let deepest = (8..=WORDS).rev().find(|&depth| unsafe { below(depth).read_volatile() } != PAINT);
    (result, 4 * deepest.unwrap_or(0) as u32)
}
