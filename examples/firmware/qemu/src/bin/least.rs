//! The least firmware that runs the model of recordings whose full path is in the environment variable
//! `MODEL`. It names no engine, yet links only that model's stages. It is built to be measured.
#![no_std]
#![no_main]

use core::hint::black_box;
use svm_infer::{Error, Model, Sensor, Stream, include_model};

#[cortex_m_rt::entry]
fn main() -> ! {
    let _ = black_box(run());
    qemu::exit()
}

/// `black_box` stands for the sensor, so that nothing is optimised away.
fn run() -> Result<usize, Error> {
    let model =
        Model::from_bytes(include_model!(env!("MODEL", "set MODEL to the full path of a model")))?;
    let (sensor, mut memory) = (Sensor { rate_hz: 50.0, counts_per_unit: &[4096.0; 3] }, [0; 4096]);
    let mut stream = Stream::new(model, black_box(sensor), &mut memory)?;
    while !stream.push(&black_box([0i16; 3]))? {}
    Ok(stream.classify()?.class())
}
