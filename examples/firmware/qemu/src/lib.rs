//! What stands in for sensors and boards in QEMU.
#![no_std]

use panic_semihosting as _;

pub mod mps2;
pub mod watch;

/// Ends the emulation.
pub fn exit() -> ! {
    loop {
        cortex_m_semihosting::debug::exit(cortex_m_semihosting::debug::EXIT_SUCCESS);
    }
}
