//! The accelerometer half of ST's LSM303AGR, as on the micro:bit v2.

use super::Accelerometer;
use crate::sampling::Timer;
use embedded_hal::{delay::DelayNs, i2c::I2c};
use lsm303agr::{AccelMode, AccelOutputDataRate, AccelScale, Lsm303agr};

/// The sensor takes 6.4 ms to boot, and the processor starts sooner than that from a battery.
const BOOT_MS: u32 = 10;

/// Sets up the sensor, or stops with a message.
pub fn start<B: I2c + Send>(bus: B, timer: &mut Timer) -> impl Accelerometer + use<B> {
    timer.delay_ms(BOOT_MS);
    let mut sensor = Lsm303agr::new_with_i2c(bus);
    let (mode, rate) = (AccelMode::HighResolution, AccelOutputDataRate::Hz200);
    let started = sensor
        .init()
        .and_then(|()| sensor.set_accel_scale(AccelScale::G8))
        .and_then(|()| sensor.set_accel_mode_and_odr(timer, mode, rate));
    defmt::assert!(started.is_ok(), "no LSM303AGR answers on the I2C bus");
    move || {
        let (x, y, z) = sensor.acceleration().ok()?.xyz_mg();
        // ±8,192 at most.
        Some([x, y, z].map(|axis| axis as i16))
    }
}
