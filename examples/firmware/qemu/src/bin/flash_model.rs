//! A board's `classify`: it uses the model at 0x38000 if that is whole and suits three axes at
//! 50 Hz, and its built-in one otherwise.
#![no_std]
#![no_main]

use shared::models::Models;

#[cortex_m_rt::entry]
fn main() -> ! {
    qemu::watch::name_exercises::<3>(Models::in_flash());
    qemu::exit()
}
