//! The C library. `microsvm.h` declares and documents it, and is the safety contract of each
//! function here: a pointer is null or valid for its length, and a handle is zero or was
//! written by this library.
//!
//! No float is passed by value, so one build serves the hard and softfp calling conventions.
#![no_std]
#![no_main]

use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::slice;
use microsvm_firmware::engine::Engine;
use svm_infer::format::{HEADER_BYTES, Header, MAX_SECTION_BYTES};
use svm_infer::stream::Trigger;
use svm_infer::{Error, self_test};

type Model = svm_infer::Model<'static, Engine>;
type Stream = svm_infer::Stream<'static, Engine>;
type Prediction<'w> = svm_infer::Prediction<'w, Engine>;

/// A value in the caller's memory, which may have failed to open.
#[repr(C)]
struct Handle<T> {
    is_open: u32,
    value: MaybeUninit<T>,
}

#[repr(C)]
struct Answer {
    class: u8,
    clipped: bool,
    unfamiliar: bool,
    score_bits: i8,
    scores: *const u32,
    score_count: usize,
    prediction: MaybeUninit<Prediction<'static>>,
}

#[repr(C)]
struct Sensor {
    rate_hz: f32,
    counts_per_unit: *const f32,
    channels: usize,
}

#[repr(C)]
struct Motion {
    threshold: f32,
    channels: u8,
}

// The sizes in the header.
const _: () =
    assert!(size_of::<Handle<Model>>() <= 4 * 17 && size_of::<Handle<Stream>>() <= 4 * 60);
const _: () = assert!(size_of::<Prediction<'_>>() <= 4 * 6 && align_of::<Handle<Stream>>() == 4);

struct Failure(i32);

const BAD_ARGUMENT: Failure = Failure(-16);

impl From<Error> for Failure {
    #[inline(always)]
    fn from(error: Error) -> Self {
        Self(match error {
            Error::NotAModel => -1,
            Error::Truncated => -2,
            Error::Corrupted => -3,
            Error::TooNew => -4,
            Error::Malformed => -5,
            Error::Misaligned => -6,
            Error::WrongEngine => -7,
            Error::InputCount { .. } => -8,
            Error::NotANumber => -9,
            Error::BufferTooSmall { .. } => -10,
            Error::NotAStreamModel => -11,
            Error::WrongRate { .. } => -12,
            Error::BadSetting => -13,
            Error::WindowNotFull => -14,
            Error::SelfTestFailed => -15,
            _ => BAD_ARGUMENT.0,
        })
    }
}

#[inline(always)]
fn status(work: impl FnOnce() -> Result<(), Failure>) -> i32 {
    work().err().map_or(0, |failure| failure.0)
}

impl<T> Handle<T> {
    #[inline(always)]
    fn open(handle: Option<&mut Self>, value: impl FnOnce() -> Result<T, Failure>) -> i32 {
        status(|| {
            let handle = handle.ok_or(BAD_ARGUMENT)?;
            handle.is_open = 0;
            handle.value.write(value()?);
            handle.is_open = 1;
            Ok(())
        })
    }

    #[inline(always)]
    fn get(handle: Option<&Self>) -> Result<&T, Failure> {
        let handle = handle.filter(|handle| handle.is_open == 1).ok_or(BAD_ARGUMENT)?;
        // SAFETY: `open` sets the mark after the value.
        Ok(unsafe { handle.value.assume_init_ref() })
    }

    #[inline(always)]
    fn get_mut(handle: Option<&mut Self>) -> Result<&mut T, Failure> {
        let handle = handle.filter(|handle| handle.is_open == 1).ok_or(BAD_ARGUMENT)?;
        // SAFETY: as in `get`.
        Ok(unsafe { handle.value.assume_init_mut() })
    }
}

/// Whether an array could be at `start` and this long. No object takes over half the address space.
#[inline(always)]
fn is_possible<T>(start: *const T, length: usize) -> bool {
    !start.is_null() && length <= isize::MAX as usize / size_of::<T>()
}

/// # Safety
///
/// `start` is null, or `length` values can be read there for as long as the slice is used.
#[inline(always)]
unsafe fn array<'a, T>(start: *const T, length: usize) -> Result<&'a [T], Failure> {
    if !is_possible(start, length) {
        return Err(BAD_ARGUMENT);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(start, length) })
}

/// # Safety
///
/// As for [`array`], and nothing else uses the values meanwhile.
#[inline(always)]
unsafe fn array_mut<'a, T>(start: *mut T, length: usize) -> Result<&'a mut [T], Failure> {
    if !is_possible(start, length) {
        return Err(BAD_ARGUMENT);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts_mut(start, length) })
}

impl Answer {
    #[inline(always)]
    fn fill(
        answer: Option<&mut MaybeUninit<Self>>,
        predict: impl FnOnce() -> Result<Prediction<'static>, Failure>,
    ) -> i32 {
        let Some(answer) = answer else { return BAD_ARGUMENT.0 };
        match predict() {
            Ok(prediction) => {
                answer.write(Self {
                    class: prediction.class() as u8,
                    clipped: prediction.is_clipped(),
                    unfamiliar: prediction.is_unfamiliar(),
                    score_bits: prediction.score_bits() as i8,
                    scores: prediction.scores().as_ptr().cast(),
                    score_count: prediction.scores().len(),
                    prediction: MaybeUninit::new(prediction),
                });
                0
            }
            Err(Failure(code)) => {
                // SAFETY: writes one field of the caller's struct.
                unsafe { (&raw mut (*answer.as_mut_ptr()).score_count).write(0) };
                code
            }
        }
    }

    fn prediction(answer: Option<&Self>) -> Option<&Prediction<'static>> {
        // SAFETY: `fill` writes the prediction with the count, or sets the count to zero.
        answer
            .filter(|answer| answer.score_count != 0)
            .map(|answer| unsafe { answer.prediction.assume_init_ref() })
    }
}

impl Sensor {
    /// # Safety
    ///
    /// `counts_per_unit` is null, or has `channels` values.
    unsafe fn get(sensor: Option<&Self>) -> Result<svm_infer::Sensor<'_>, Failure> {
        let &Self { rate_hz, counts_per_unit, channels } = sensor.ok_or(BAD_ARGUMENT)?;
        // SAFETY: the caller's promise.
        let counts_per_unit = unsafe { array(counts_per_unit, channels) }?;
        Ok(svm_infer::Sensor { rate_hz, counts_per_unit })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_load(
    model: Option<&mut Handle<Model>>,
    bytes: *const u8,
    length: usize,
) -> i32 {
    Handle::open(model, || {
        // A caller who does not know where the model ends may pass SIZE_MAX, so the slice is made
        // only as long as the model's header says. Loading reports a header that is at fault.
        // SAFETY: the header's contract.
        let start = unsafe { array(bytes, length.min(HEADER_BYTES)) }?;
        let stated = start.first_chunk().and_then(|start| Header::parse(start).ok());
        let stated = stated.map(|header| header.length as usize);
        let needed = stated.filter(|stated| (HEADER_BYTES..=MAX_SECTION_BYTES).contains(stated));
        // SAFETY: the bytes reach as far as `length` or the model's end, whichever is first.
        Ok(Model::load(unsafe { array(bytes, length.min(needed.unwrap_or(HEADER_BYTES))) }?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_class_name(
    model: Option<&Handle<Model>>,
    class: usize,
) -> *const c_char {
    // Names are stored with a zero byte after each.
    let name = Handle::get(model).map_or("", |model| model.class_name(class));
    if name.is_empty() { c"".as_ptr() } else { name.as_ptr().cast() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_buffer_bytes(model: Option<&Handle<Model>>) -> usize {
    Handle::get(model)
        .map_or(0, |model| Stream::memory_bytes(model).unwrap_or(model.workspace_bytes()))
}

macro_rules! for_input {
    ($type:ty, $predict:ident, $push:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $predict(
            model: Option<&'static Handle<Model>>,
            features: *const $type,
            count: usize,
            buffer: *mut u8,
            buffer_bytes: usize,
            answer: Option<&mut MaybeUninit<Answer>>,
        ) -> i32 {
            Answer::fill(answer, || {
                // SAFETY: the header's contract.
                let (features, buffer) =
                    unsafe { (array(features, count)?, array_mut(buffer, buffer_bytes)?) };
                Ok(Handle::get(model)?.predict(features, buffer)?)
            })
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $push(
            stream: Option<&mut Handle<Stream>>,
            sample: *const $type,
            channels: usize,
        ) -> i32 {
            let Ok(stream) = Handle::get_mut(stream) else { return BAD_ARGUMENT.0 };
            // SAFETY: the header's contract; `count` is always `channels`.
            let sample = |count| unsafe { array(sample, count) };
            // The usual counts are compiled apart, as they are in Rust firmware.
            if size_of::<$type>() == 2 && channels == 6 {
                push(stream, sample(6))
            } else if size_of::<$type>() == 2 && channels == 3 {
                push(stream, sample(3))
            } else {
                sample(channels).map_or(BAD_ARGUMENT.0, |sample| push_any(stream, sample))
            }
        }
    };
}
for_input!(f32, microsvm_predict_f32, microsvm_stream_push_f32);
for_input!(i32, microsvm_predict_i32, microsvm_stream_push_i32);
for_input!(i16, microsvm_predict_i16, microsvm_stream_push_i16);

/// Kept apart, since a loop over any count needs registers that every call would have to save.
#[inline(never)]
fn push_any<I: svm_infer::Input>(stream: &mut Stream, sample: &[I]) -> i32 {
    push(stream, Ok(sample))
}

#[inline(always)]
fn push<I: svm_infer::Input>(stream: &mut Stream, sample: Result<&[I], Failure>) -> i32 {
    let Ok(sample) = sample else { return BAD_ARGUMENT.0 };
    readiness(stream.push(sample).map_err(Failure::from))
}

#[inline(always)]
fn readiness(pushed: Result<bool, Failure>) -> i32 {
    pushed.map_or_else(|Failure(code)| code, i32::from)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_drain_i16(
    stream: Option<&mut Handle<Stream>>,
    samples: *const i16,
    channels: usize,
    count: usize,
    taken: Option<&mut usize>,
) -> i32 {
    let drained = || {
        let (stream, taken) = (Handle::get_mut(stream)?, taken.ok_or(BAD_ARGUMENT)?);
        // SAFETY: the header's contract.
        let samples = unsafe { array(samples, channels.checked_mul(count).ok_or(BAD_ARGUMENT)?) }?;
        Ok(match channels {
            3 => drain(stream, samples, 3, taken),
            6 => drain(stream, samples, 6, taken),
            _ => drain(stream, samples, channels, taken),
        }?)
    };
    readiness(drained())
}

#[inline(always)]
fn drain(
    stream: &mut Stream,
    mut samples: &[i16],
    channels: usize,
    taken: &mut usize,
) -> Result<bool, Error> {
    *taken = 0;
    while let Some(sample) = samples.split_off(..channels) {
        *taken += 1;
        if stream.push(sample)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_probabilities(
    answer: Option<&Answer>,
    probabilities: *mut u16,
    room: usize,
) -> usize {
    let found =
        Answer::prediction(answer).and_then(Prediction::probabilities).into_iter().flatten();
    // SAFETY: the header's contract.
    let slots = unsafe { array_mut(probabilities, room) }.unwrap_or_default();
    slots
        .iter_mut()
        .zip(found)
        .map(|(slot, probability)| *slot = probability.0)
        .fold(0, |count, ()| count + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_confidence(answer: Option<&Answer>) -> u16 {
    Answer::prediction(answer)
        .and_then(Prediction::confidence)
        .map_or(0, |probability| probability.0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_is_unsure(answer: Option<&Answer>) -> bool {
    Answer::prediction(answer).is_some_and(Prediction::is_unsure)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_open(
    stream: Option<&mut Handle<Stream>>,
    model: Option<&Handle<Model>>,
    sensor: Option<&Sensor>,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    Handle::open(stream, || {
        // SAFETY: the header's contract.
        let (sensor, buffer) = unsafe { (Sensor::get(sensor)?, array_mut(buffer, buffer_bytes)?) };
        Ok(Stream::new(*Handle::get(model)?, sensor, buffer)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_classify(
    stream: Option<&'static mut Handle<Stream>>,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> i32 {
    Answer::fill(answer, || Ok(Handle::get_mut(stream)?.classify()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_reset(stream: Option<&mut Handle<Stream>>) -> i32 {
    status(|| Handle::get_mut(stream).map(Stream::reset))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_start_take(stream: Option<&mut Handle<Stream>>) -> i32 {
    status(|| Handle::get_mut(stream).map(Stream::start_take))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_set_smoothing(
    stream: Option<&mut Handle<Stream>>,
    windows: usize,
) -> i32 {
    status(|| Ok(Handle::get_mut(stream)?.set_smoothing(windows)?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_set_trigger(
    stream: Option<&mut Handle<Stream>>,
    trigger: Option<&Motion>,
) -> i32 {
    status(|| {
        let &Motion { threshold, channels } = trigger.ok_or(BAD_ARGUMENT)?;
        Ok(Handle::get_mut(stream)?.set_trigger(Trigger { threshold, channels })?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_test_predictions(
    model: Option<&Handle<Model>>,
    inputs: *const f32,
    input_count: usize,
    scores: *const u32,
    score_count: usize,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    status(|| {
        // SAFETY: the header's contract.
        let (inputs, scores, buffer) = unsafe {
            (
                array(inputs, input_count)?,
                array(scores, score_count)?,
                array_mut(buffer, buffer_bytes)?,
            )
        };
        Ok(self_test::predictions(Handle::get(model)?, inputs, scores, buffer)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_test_features(
    model: Option<&Handle<Model>>,
    sensor: Option<&Sensor>,
    checksum: u32,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    status(|| {
        // SAFETY: the header's contract.
        let (sensor, buffer) = unsafe { (Sensor::get(sensor)?, array_mut(buffer, buffer_bytes)?) };
        Ok(self_test::features(Handle::get(model)?, sensor, checksum, buffer)?)
    })
}

/// Nothing here can panic; a test looks for this in the library.
#[panic_handler]
#[inline(never)]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    cortex_m::asm::udf()
}
