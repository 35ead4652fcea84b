//! The least firmware that loads and runs a model: built to be measured, never run.
#![no_std]
#![no_main]

use core::hint::black_box;
use microsvm_firmware::engine::Engine;
use svm_infer::{Error, Model, Prediction, Sensor, Stream};

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        let _ = black_box(run());
    }
}

/// `black_box` stands for the model, the memory and the sensor, so that nothing is optimised away.
fn run() -> Result<(), Error> {
    let model = Model::<Engine>::load(black_box(&[]))?;
    if cfg!(feature = "stream") {
        let mut stream = Stream::new(
            model,
            black_box(Sensor { rate_hz: 0.0, counts_per_unit: &[] }),
            black_box(&mut []),
        )?;
        while !stream.push(&black_box([0i16; 6]))? {}
        show(&stream.classify()?);
    } else {
        show(&model.predict::<f32>(black_box(&[]), black_box(&mut []))?);
    }
    Ok(())
}

fn show(prediction: &Prediction<'_, Engine>) {
    black_box((
        prediction.class(),
        prediction.scores(),
        prediction.is_clipped(),
        prediction.is_unfamiliar(),
    ));
    if cfg!(feature = "probability") {
        black_box(prediction.confidence());
    }
}

/// Keeps its name in the program only if something can panic; a test looks for it.
#[panic_handler]
#[inline(never)]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        cortex_m::asm::bkpt();
    }
}
