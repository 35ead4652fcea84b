//! Plays a smartwatch's recordings through the boards' sampling interrupt.

use core::cell::Cell;
use cortex_m_semihosting::hprintln;
use shared::classify::{Event, classify};
use shared::models::Models;
use shared::sampling::{RATE_HZ, Sample, Timer, with_samples};
use svm_infer::Sensor;

/// Each exercise with its samples, in thousandths of g and of rad/s.
static RECORDINGS: &[(&str, &[[i16; 6]])] = include!(concat!(env!("OUT_DIR"), "/recordings.rs"));

/// The exercise and sample of each period. A missing sample ends each recording.
fn periods<const CHANNELS: usize>() -> impl Iterator<Item = (&'static str, Sample<CHANNELS>)> {
    RECORDINGS.iter().flat_map(|&(exercise, samples)| {
        let samples = samples.iter().map(|sample| sample.first_chunk().copied());
        samples.chain([None]).map(move |sample| (exercise, sample))
    })
}

/// Gives `consume` the first `CHANNELS` of each sample, and keeps `doing` at its exercise.
/// Panics if a sample is lost on the way.
pub fn play<const CHANNELS: usize, R>(
    doing: &Cell<&'static str>,
    consume: impl FnOnce(&mut dyn Iterator<Item = Sample<CHANNELS>>) -> R,
) -> R {
    let systick = cortex_m::Peripherals::take().unwrap().SYST;
    // QEMU skips the time that the core sleeps.
    let timer = Timer { systick, core_hz: 16_000_000, idle: cortex_m::asm::wfi };
    let mut sensor = periods();
    let read = || sensor.next()?.1;
    with_samples(timer, read, |samples| {
        consume(&mut periods().zip(samples).map(|((exercise, sent), received)| {
            assert!(sent == received, "a sample was lost");
            doing.set(exercise);
            received
        }))
    })
}

/// Prints which model is in use, and what it says at the end of each exercise.
pub fn name_exercises<const CHANNELS: usize>(models: Models) {
    let sensor = Sensor { rate_hz: RATE_HZ as f32, counts_per_unit: &[1000.0; CHANNELS] };
    let (doing, mut seen) = (Cell::new(""), heapless::String::<32>::new());
    let report = |event: Event<'_>| match event {
        Event::StoredModel => hprintln!("using the stored model"),
        Event::BuiltInModel(fault) => hprintln!("using the built-in model (stored: {})", fault),
        Event::Window(prediction, _) => seen = prediction.label().try_into().unwrap_or_default(),
        Event::Gap => hprintln!("doing {}, the device says {}", doing.get(), seen),
    };
    play::<CHANNELS, _>(&doing, |samples| classify(models, sensor, samples, || 0, report))
        .unwrap_or_else(|fault| panic!("{fault}"));
}
