//! A board's `log`: it prints the smartwatch's acceleration as the lines that `microsvm record` reads.
#![no_std]
#![no_main]

use core::cell::Cell;
use shared::log::{Mark, log};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (doing, mut serial) = (Cell::new(""), cortex_m_semihosting::hio::hstdout().unwrap());
    qemu::watch::play(&doing, |samples| log(samples, || Mark::Label(doing.get()), &mut serial))
        .unwrap();
    qemu::exit()
}
