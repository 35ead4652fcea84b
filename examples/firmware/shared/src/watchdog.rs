//! Bounds every wait. The HALs wait for clocks, the I2C bus and the serial port with no deadline,
//! so SysTick counts down, and each sample that the main loop takes starts the count again.
//!
//! Unlike a chip's own watchdog, this is the same on every board, and cannot reset the chip while
//! a probe writes its flash. It does not see a hang with interrupts masked.

use crate::sampling::RATE_HZ;
use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{SYST, syst::SystClkSource};

/// Five seconds, once sampling has set the tick's rate.
const MOST_TICKS: u32 = 5 * RATE_HZ;
/// Until then the clock may be unknown. This gives start-up 2 s at 125 MHz, and 16 s at 16 MHz.
const START_UP_CYCLES_A_TICK: u32 = 1 << 20;

type Action = fn() -> !;

static TICKS_LEFT: AtomicU32 = AtomicU32::new(MOST_TICKS);
static ON_STALL: Mutex<Cell<Option<Action>>> = Mutex::new(Cell::new(None));

/// Call this first. `on_stall` runs in the interrupt.
pub fn start(systick: &mut SYST, on_stall: Action) {
    interrupt::free(|section| ON_STALL.borrow(section).set(Some(on_stall)));
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(START_UP_CYCLES_A_TICK - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

pub(crate) fn feed() {
    TICKS_LEFT.store(MOST_TICKS, Relaxed);
}

/// Nothing that feeds can interrupt SysTick, so a load and a store are enough.
pub(crate) fn tick() {
    if let Some(left) = TICKS_LEFT.load(Relaxed).checked_sub(1) {
        TICKS_LEFT.store(left, Relaxed);
    } else if let Some(on_stall) = interrupt::free(|section| ON_STALL.borrow(section).get()) {
        on_stall();
    }
}
