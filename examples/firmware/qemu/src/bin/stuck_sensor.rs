//! The boards' defences against a sensor that holds the I2C bus: at start, and during a read.
#![no_std]
#![no_main]

use core::cell::Cell;
use core::convert::Infallible;
use cortex_m_semihosting::hprintln;
use embedded_hal::digital::{ErrorType, InputPin, OutputPin};
use shared::sampling::{Timer, with_samples};

/// More than twice the ticks that the watchdog allows between two samples.
const GOOD_SAMPLES: usize = 600;

/// A sensor that was cut off while it sent zeros. It lets go after so many more clock pulses.
struct Sensor {
    zeros_left: Cell<u32>,
    clock: Cell<bool>,
    data: Cell<bool>,
    saw_stop: Cell<bool>,
}

enum Line<'a> {
    Clock(&'a Sensor),
    Data(&'a Sensor),
}

impl ErrorType for Line<'_> {
    type Error = Infallible;
}

impl OutputPin for Line<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        match self {
            Self::Clock(sensor) if sensor.clock.replace(false) => {
                sensor.zeros_left.update(|left| left.saturating_sub(1));
            }
            Self::Clock(_) => {}
            Self::Data(sensor) => sensor.data.set(false),
        }
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        match self {
            Self::Clock(sensor) => sensor.clock.set(true),
            Self::Data(sensor) => {
                let rises = !sensor.data.replace(true) && sensor.zeros_left.get() == 0;
                sensor.saw_stop.set(rises && sensor.clock.get());
            }
        }
        Ok(())
    }
}

impl InputPin for Line<'_> {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(match self {
            Self::Clock(sensor) => sensor.clock.get(),
            Self::Data(sensor) => sensor.data.get() && sensor.zeros_left.get() == 0,
        })
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        self.is_high().map(|high| !high)
    }
}

fn on_stall() -> ! {
    hprintln!("the watchdog fired");
    qemu::exit()
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    shared::watchdog::start(&mut systick, on_stall);
    // QEMU skips the time that the core sleeps.
    let mut timer = Timer { systick, core_hz: 16_000_000, idle: cortex_m::asm::wfi };

    // The last is a line that is shorted to ground, which must not hold up the start.
    for zeros in (0..=9).chain([u32::MAX]) {
        let [clock, data, saw_stop] = [true, true, false].map(Cell::new);
        let sensor = Sensor { zeros_left: Cell::new(zeros), clock, data, saw_stop };
        shared::bus::free(&mut Line::Clock(&sensor), &mut Line::Data(&sensor), &mut timer);
        assert_eq!(sensor.saw_stop.get(), zeros <= 9);
    }
    hprintln!("the bus was freed at every bit");

    let mut reads = 0..GOOD_SAMPLES;
    let read = || {
        while reads.next().is_none() {
            cortex_m::asm::wfi();
        }
        Some([0])
    };
    with_samples(timer, read, |samples| {
        hprintln!("{} samples", samples.take(GOOD_SAMPLES).flatten().count());
        samples.next()
    });
    panic!("the read ended")
}
