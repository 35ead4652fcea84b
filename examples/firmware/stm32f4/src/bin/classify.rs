//! Logs each class and the cycles that it took, and writes the class to the serial port.
#![no_std]
#![no_main]

use core::fmt::Write;
use cortex_m::peripheral::DWT;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (timer, accelerometer, mut serial) = board::start();
    shared::board::classify(timer, accelerometer, Some(DWT::cycle_count), |prediction| {
        let _ = write!(serial, "{}\r\n", prediction.label());
    })
}
