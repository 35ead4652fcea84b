//! Logs each class, and writes it to the serial port for a Pico that has no probe.
#![no_std]
#![no_main]

use core::fmt::Write;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (timer, accelerometer, mut serial) = board::start();
    shared::board::classify(timer, accelerometer, None, |prediction| {
        let _ = write!(serial, "{}\r\n", prediction.label());
    })
}
