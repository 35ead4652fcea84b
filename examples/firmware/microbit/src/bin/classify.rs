//! Lights one LED for each class, and logs the class and the cycles that it took.
#![no_std]
#![no_main]

use board::Board;
use cortex_m::peripheral::DWT;

#[cortex_m_rt::entry]
fn main() -> ! {
    let Board { timer, accelerometer, mut leds, .. } = board::start();
    shared::board::classify(timer, accelerometer, Some(DWT::cycle_count), |prediction| {
        leds.show(prediction.class());
    })
}
