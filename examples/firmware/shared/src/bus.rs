//! Frees an I2C bus at start. If the processor is reset in the middle of a read, the sensor keeps
//! its power and may hold SDA low, waiting for clock pulses that never come.

use core::convert::Infallible;
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};

/// Half a period at 100 kHz.
const HALF_PERIOD_US: u32 = 5;
/// An acknowledgement and the eight bits after it.
const MOST_PULSES: usize = 9;

/// The I2C specification's bus clear. Both pins must be open-drain.
pub fn free(
    scl: &mut impl OutputPin<Error = Infallible>,
    sda: &mut (impl InputPin + OutputPin<Error = Infallible>),
    delay: &mut impl DelayNs,
) {
    let mut settle = |Ok(()): Result<(), Infallible>| delay.delay_us(HALF_PERIOD_US);
    settle(sda.set_high());
    settle(scl.set_high());
    for _ in 0..MOST_PULSES {
        if sda.is_high() == Ok(true) {
            break;
        }
        settle(scl.set_low());
        settle(scl.set_high());
    }
    // A start and a stop while SCL stays high, since one more pulse could bring another 0 bit.
    settle(sda.set_low());
    settle(sda.set_high());
}
