//! The two programs of a real board, with their messages through defmt.

use crate::accelerometer::{Accelerometer, SENSOR};
use crate::classify::{self, Event};
use crate::log::{self, Mark};
use crate::models::Models;
use crate::sampling::{RATE_HZ, Timer, with_samples};
use core::fmt::Write;
use defmt::{Display2Format, info, warn};
use svm_infer::{Error, Prediction};

/// For [`watchdog::start`](crate::watchdog::start): says why, and starts the firmware again.
pub fn restart() -> ! {
    defmt::error!("stuck on the I2C bus, the serial port or a clock: check the wires; restarting");
    // Gives a probe time to read the message.
    cortex_m::asm::delay(1 << 24);
    cortex_m::peripheral::SCB::sys_reset()
}

/// Gives each prediction to `show`. A Cortex-M0 has no counter for `cycles`.
pub fn classify(
    timer: Timer,
    accelerometer: impl Accelerometer,
    cycles: Option<fn() -> u32>,
    mut show: impl FnMut(Prediction<'_>),
) -> ! {
    let clock = || cycles.map_or(0, |cycles| cycles());
    let report = |event: Event<'_>| match event {
        Event::StoredModel => info!("using the model in the MODEL region of flash"),
        Event::BuiltInModel(Error::NotAModel) => info!("using the built-in model"),
        Event::BuiltInModel(fault) => {
            warn!("using the built-in model, not the stored one: {}", Display2Format(&fault));
        }
        Event::Gap => warn!("samples are missing: check the sensor's wires"),
        Event::Window(prediction, spent) => {
            let doubt = if prediction.is_unfamiliar() { " (unlike the training data)" } else { "" };
            match cycles {
                Some(_) => info!("{=str}{=str}, {=u32} cycles", prediction.label(), doubt, spent),
                None => info!("{=str}{=str}", prediction.label(), doubt),
            }
            show(prediction);
        }
    };
    let outcome = with_samples(timer, accelerometer, |samples| {
        classify::classify(Models::in_flash(), SENSOR, samples, clock, report)
    });
    match outcome {
        Err(Error::BufferTooSmall { needed }) => defmt::panic!(
            "model.svm needs a larger buffer: set MEMORY_BYTES in shared/src/classify.rs to {=u32}",
            needed
        ),
        Err(fault) => defmt::panic!(
            "model.svm cannot run on 3 axes at {=u32} Hz: {}",
            RATE_HZ,
            Display2Format(&fault)
        ),
        Ok(()) => defmt::unreachable!("a timer's samples never end"),
    }
}

/// Writes every sample to the serial port, for `microsvm record`.
pub fn log(
    timer: Timer,
    accelerometer: impl Accelerometer,
    mark: impl FnMut() -> Mark,
    mut serial: impl Write,
) -> ! {
    info!("logging at {=u32} Hz: run `microsvm record` on the serial port", RATE_HZ);
    let _ = with_samples(timer, accelerometer, |samples| log::log(samples, mark, &mut serial));
    defmt::panic!("the serial port failed")
}
