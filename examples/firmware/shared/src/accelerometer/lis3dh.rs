//! ST's LIS3DH, as on Adafruit's and SparkFun's breakout boards.

use super::Accelerometer;
use crate::sampling::Timer;
use embedded_hal::{delay::DelayNs, i2c::I2c};
use lis3dh::accelerometer::RawAccelerometer;
use lis3dh::{Configuration, DataRate, Lis3dh, Mode, Range, Register, SlaveAddr};

/// At ±8 g, for the 12 bits at the top of each reading.
const MILLI_G_PER_STEP: i16 = 4;
/// Longer than the sensor takes to boot, and than the seven conversions that it takes to settle.
const SETTLE_MS: u32 = 40;

/// Sets up the sensor at either of its addresses, or stops with a message.
pub fn start<B: I2c + Send>(mut bus: B, timer: &mut Timer) -> impl Accelerometer + use<B> {
    timer.delay_ms(SETTLE_MS);
    let identity = [Register::WHOAMI.addr()];
    let address = match bus.write_read(SlaveAddr::Default.addr(), &identity, &mut [0]) {
        Ok(()) => SlaveAddr::Default,
        Err(_) => SlaveAddr::Alternate,
    };
    let settings = Configuration {
        mode: Mode::HighResolution,
        datarate: DataRate::Hz_200,
        ..Configuration::default()
    };
    let started = Lis3dh::new_i2c_with_config(bus, address, settings)
        .and_then(|mut sensor| sensor.set_range(Range::G8).map(|()| sensor));
    let Ok(mut sensor) = started else {
        defmt::panic!("no LIS3DH at I2C address 0x18 or 0x19: check its power, SDA and SCL")
    };
    timer.delay_ms(SETTLE_MS);
    move || {
        let raw = sensor.accel_raw().ok()?;
        Some([raw.x, raw.y, raw.z].map(|axis| (axis >> 4) * MILLI_G_PER_STEP))
    }
}
