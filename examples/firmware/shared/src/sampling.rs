//! Reads a sensor in an interrupt, so that slow work in the main loop loses no sample.
//!
//! SysTick keeps the time and leaves the reading to PendSV, which it can interrupt. So the
//! [`watchdog`] still runs if a read never ends.

use crate::watchdog;
use core::cell::Cell;
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{SCB, SYST, scb::SystemHandler, syst::SystClkSource};
use cortex_m_rt::exception;
use embedded_hal::delay::DelayNs;
use heapless::spsc::Queue;

/// The processor's clock sets the rate, as it is more exact than a sensor's own oscillator.
pub const RATE_HZ: u32 = 50;
/// The main loop may be away for this many periods, less one.
const QUEUE_LENGTH: usize = 32;

/// What one period gave: `None` if the sensor did not answer or the queue was full.
pub type Sample<const CHANNELS: usize> = Option<[i16; CHANNELS]>;

pub struct Timer {
    pub systick: SYST,
    pub core_hz: u32,
    /// Called while the queue is empty.
    pub idle: fn(),
}

impl Timer {
    /// Waits without sleeping: sleep stops SysTick on an nRF52, and can cut off a debug probe.
    pub fn new(systick: SYST, core_hz: u32) -> Self {
        Self { systick, core_hz, idle: cortex_m::asm::nop }
    }
}

/// For the pauses that a sensor needs while it starts.
impl DelayNs for Timer {
    fn delay_ns(&mut self, ns: u32) {
        cortex_m::asm::delay(ns.div_ceil(1000) * self.core_hz.div_ceil(1_000_000));
    }
}

type Job<'a> = &'a mut (dyn FnMut() + Send);

static ON_TICK: Mutex<Cell<Option<Job<'static>>>> = Mutex::new(Cell::new(None));

fn swap_job(job: Option<Job<'static>>) -> Option<Job<'static>> {
    interrupt::free(|section| ON_TICK.borrow(section).replace(job))
}

#[exception]
fn SysTick() {
    watchdog::tick();
    SCB::set_pendsv();
}

#[exception]
fn PendSV() {
    if let Some(job) = swap_job(None) {
        job();
        swap_job(Some(job));
    }
}

/// Calls `read` at [`RATE_HZ`] while `consume` runs, and gives it exactly one item a period.
pub fn with_samples<const CHANNELS: usize, R>(
    Timer { mut systick, core_hz, idle }: Timer,
    mut read: impl FnMut() -> Sample<CHANNELS> + Send,
    consume: impl FnOnce(&mut dyn Iterator<Item = Sample<CHANNELS>>) -> R,
) -> R {
    let mut queue = Queue::<(u32, Sample<CHANNELS>), QUEUE_LENGTH>::new();
    let (mut producer, mut consumer) = queue.split();
    let (mut produced, mut consumed) = (0u32, 0u32);
    let mut job = || {
        // If the queue is full, the consumer finds this number missing.
        let _ = producer.enqueue((produced, read()));
        produced = produced.wrapping_add(1);
    };
    // SAFETY: nothing else sets priorities, and the critical sections mask every interrupt.
    unsafe { cortex_m::Peripherals::steal().SCB.set_priority(SystemHandler::PendSV, u8::MAX) };
    // SAFETY: the job is taken back below, before anything that it borrows ends, and a panic
    // does not unwind.
    swap_job(Some(unsafe { core::mem::transmute::<Job<'_>, Job<'static>>(&mut job) }));
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(core_hz / RATE_HZ - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();

    let result = consume(&mut core::iter::repeat_with(|| {
        while !consumer.ready() {
            idle();
        }
        watchdog::feed();
        let is_next = consumer.peek().is_some_and(|&(number, _)| number == consumed);
        consumed = consumed.wrapping_add(1);
        if is_next { consumer.dequeue()?.1 } else { None }
    }));
    systick.disable_counter();
    swap_job(None);
    result
}
