//! Classifies readings of an LSM303DLHC magnetometer, through embedded-hal, on QEMU's mps2 boards.
#![no_std]
#![no_main]

use core::fmt::Write;
use cortex_m_rt::entry;
use embedded_hal::i2c::I2c;
use qemu::mps2::{BitBangedI2c, Serial};
use shared::classify::{Event, classify};
use shared::models::Models;
use svm_infer::stream::{DataReady, Pace};
use svm_infer::{Sensor, include_model};

const ADDRESS: u8 = 0x1E;
const FIRST_OUTPUT: u8 = 0x03;
/// Counts a gauss in the ±1.3 gauss range, which the sensor starts in.
const SENSOR: Sensor = Sensor { rate_hz: 75.0, counts_per_unit: &[1100.0, 1100.0, 980.0] };

fn read<I: I2c>(bus: &mut I) -> Result<[i16; 3], I::Error> {
    let mut bytes = [0; 6];
    bus.write_read(ADDRESS, &[FIRST_OUTPUT], &mut bytes)?;
    // The registers are in the order x, z, y.
    Ok([0, 4, 2].map(|at| i16::from_be_bytes([bytes[at], bytes[at + 1]])))
}

#[entry]
fn main() -> ! {
    let (mut bus, mut serial) = (BitBangedI2c::new(), Serial::new());
    let mut data_ready = DataReady(serial.data_ready_line());
    let samples = core::iter::repeat_with(|| {
        let Ok(()) = data_ready.wait();
        read(&mut bus).ok()
    });
    let report = |event: Event<'_>| {
        if let Event::Window(prediction, _) = event {
            writeln!(serial, "{} {:?}", prediction.label(), prediction.scores()).unwrap();
        }
    };
    let model = include_model!(env!("MODEL", "set MODEL to the full path of a trained model"));
    classify(Models::with_built_in(model), SENSOR, samples, || 0, report).unwrap();
    qemu::exit()
}
