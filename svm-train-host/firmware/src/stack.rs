//! Measures how deep the stack gets.

const PAINT: u32 = 0xC5A1_7E57;
const WORDS: usize = 4096;
/// Words left for this module's own calls, should they not be inlined.
const SPARED: usize = 16;

/// The painted stack below a frame.
pub struct Paint(*mut u32);

impl Paint {
    #[inline(always)]
    pub fn below_here() -> Self {
        let top = crate::arch::stack_pointer();
        // SAFETY: with no interrupts, the RAM below the stack pointer is unused.
        (SPARED..WORDS).for_each(|depth| unsafe { top.sub(depth).write_volatile(PAINT) });
        Self(top)
    }

    /// Bytes that calls from that frame have used since.
    pub fn depth(&self) -> u32 {
        // SAFETY: reads what was painted.
        4 * (SPARED..WORDS)
            .rfind(|&depth| unsafe { self.0.sub(depth).read_volatile() } != PAINT)
            .unwrap_or(SPARED) as u32
    }
}
