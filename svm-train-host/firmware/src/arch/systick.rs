//! Counts instructions under `qemu -icount shift=0`, to within about four.
//!
//! SysTick then advances once every 30 to 63 instructions. A measurement starts on a tick and ends
//! by counting turns of a four-instruction loop up to the next, like a vernier.

use core::arch::asm;
use cortex_m::peripheral::{SYST, syst::SystClkSource};

const TICKS: u32 = 1 << 24;
const TURN: u32 = 4;

pub struct Counter {
    /// Instructions a tick, with 16 fraction bits.
    tick: u32,
    overhead: u32,
}

impl Counter {
    pub fn start() -> Self {
        // SAFETY: nothing else uses the core's peripherals.
        let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(TICKS - 1);
        timer.clear_current();
        timer.enable_counter();
        // Every board's tick is a multiple of 1/64 instruction, so rounding to that makes it exact.
        const SPINS: u32 = 1 << 20;
        let start = next_tick().0;
        // SAFETY: only counts a register down.
        unsafe {
            asm!("2:", "subs {0}, #1", "bne 2b", inout(reg) SPINS => _, options(nomem, nostack))
        };
        let ticks = u64::from(start.wrapping_sub(next_tick().0) % TICKS);
        let tick = (((u64::from(2 * SPINS) << 16) / ticks) as u32 + (1 << 9)) >> 10 << 10;
        let mut counter = Self { tick, overhead: 0 };
        counter.overhead = counter.measure(|| ()).1;
        counter
    }

    /// Runs `work` and returns its result and instructions. Counts past 2²⁴ ticks (500 million
    /// instructions) would wrap; no model that fits the boards takes that long in fixed point.
    #[inline(always)]
    pub fn measure<T>(&self, work: impl FnOnce() -> T) -> (T, u32) {
        let start = next_tick().0;
        let result = work();
        let (end, turns) = next_tick();
        let whole = (u64::from(start.wrapping_sub(end) % TICKS) * u64::from(self.tick)) >> 16;
        (result, (whole as u32).saturating_sub(TURN * turns + self.overhead))
    }
}

/// Waits for the timer to change; returns its new value and the turns that took.
#[inline(always)]
fn next_tick() -> (u32, u32) {
    let (now, turns);
    // SAFETY: reads SysTick's current value. Memory is not excluded, so no work moves across this.
    unsafe {
        asm!("ldr {first}, [{timer}]", "2:", "adds {turns}, #1", "ldr {now}, [{timer}]", "cmp {now}, {first}", "beq 2b",
            timer = in(reg) &raw const (*SYST::PTR).cvr, first = out(reg) _, now = out(reg) now, turns = inout(reg) 0u32 => turns, options(nostack));
    }
    (now, turns)
}
