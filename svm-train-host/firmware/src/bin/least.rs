//! The least firmware that loads and runs a model: built to be measured, never run.
#![no_std]
#![no_main]

use core::hint::black_box;
use microsvm_firmware as _;
use svm_infer::format::KernelKind;
use svm_infer::{Error, Model, Prediction, Sensor, Stream};

const KERNEL: u8 = if cfg!(feature = "linear") {
    KernelKind::Linear
} else if cfg!(feature = "poly") {
    KernelKind::Polynomial
} else if cfg!(feature = "sigmoid") {
    KernelKind::Sigmoid
} else {
    KernelKind::Rbf
} as u8;

#[cfg(all(feature = "coupled", feature = "float"))]
type Engine = svm_infer::engine::Float;
#[cfg(all(feature = "coupled", not(feature = "float")))]
type Engine = svm_infer::engine::Fixed;
#[cfg(not(any(feature = "coupled", feature = "float")))]
type Engine = svm_infer::engine::Fixed<
    KERNEL,
    {
        if cfg!(feature = "bits-8") {
            8
        } else if cfg!(feature = "bits-32") {
            32
        } else {
            16
        }
    },
>;
#[cfg(all(feature = "float", not(feature = "coupled")))]
type Engine = svm_infer::engine::Float<KERNEL>;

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
