//! Sends samples to `microsvm record --label`.
#![no_std]
#![no_main]

use shared::log::Mark;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (timer, accelerometer, serial) = board::start();
    shared::board::log(timer, accelerometer, || Mark::Unlabelled, serial)
}
