//! Classifies readings of an LSM303DLHC magnetometer, through embedded-hal, on QEMU's mps2 boards.
#![no_std]
#![no_main]

use core::fmt::Write;
use cortex_m_rt::entry;
use embedded_hal::i2c::I2c;
use microsvm_examples::mps2::{BitBangedI2c, Serial};
use panic_semihosting as _;
use svm_infer::stream::{DataReady, Sampler};
use svm_infer::{Model, Sensor, Stream, include_model};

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
    let model = Model::from_bytes(include_model!(env!(
        "MODEL",
        "set MODEL to the full path of a trained model"
    )))
    .unwrap();
    let mut memory = [0; 4096];
    let mut stream = Stream::new(model, SENSOR, &mut memory).unwrap();
    let mut sampler = Sampler(DataReady(serial.data_ready_line()));
    loop {
        sampler.fill(&mut stream, || read(&mut bus)).unwrap();
        let prediction = stream.classify().unwrap();
        writeln!(serial, "{} {:?}", prediction.label(), prediction.scores()).unwrap();
    }
}
