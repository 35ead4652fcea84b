//! The C library's streams of samples.

use super::{
    Answer, BAD_ARGUMENT, Handle, Loaded, Motion, Sensor, Stream, array, array_mut, readiness,
    status,
};
use core::mem::MaybeUninit;
use core::slice;
use svm_infer::Error;
use svm_infer::stream::Trigger;

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn microsvm_stream_open(
    stream: Option<&mut Handle<Stream>>,
    model: Option<&Handle<Loaded>>,
    sensor: Option<&Sensor>,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    Handle::open(stream, |room| {
        let (Loaded { model, plan, .. }, mut spare) = (Handle::get(model)?, MaybeUninit::uninit());
        // SAFETY: the header's contract; a plan is in flash or in the spare room.
        let (sensor, buffer, blueprint) = unsafe {
            (Sensor::get(sensor)?, array_mut(buffer, buffer_bytes)?, &*plan(model, &mut spare)?)
        };
        Ok(Stream::open_in(room, model, blueprint, sensor, buffer)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_stream_features(
    stream: Option<&Handle<Stream>>,
    count: Option<&mut usize>,
) -> *const i32 {
    let features = Handle::get(stream).map_or(&[][..], Stream::features);
    count.into_iter().for_each(|count| *count = features.len());
    features.as_ptr()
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

macro_rules! push_of {
    ($type:ty, $push:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $push(
            stream: Option<&mut Handle<Stream>>,
            sample: *const $type,
            channels: usize,
        ) -> i32 {
            let Ok(stream) = Handle::get_mut(stream) else { return BAD_ARGUMENT.0 };
            let mut store = |channels: usize| {
                // SAFETY: the header's contract, and the length is the stream's own.
                channels == stream.direct_channels()
                    && stream.store(unsafe { slice::from_raw_parts(sample, channels) })
            };
            // A microphone has one channel, and by far the most samples.
            let is_stored =
                !sample.is_null() && if channels == 1 { store(1) } else { store(channels) };
            // SAFETY: the header's contract.
            if is_stored { 0 } else { unsafe { push_slowly(stream, sample, channels) } }
        }
    };
}
push_of!(f32, microsvm_stream_push_f32);
push_of!(i32, microsvm_stream_push_i32);
push_of!(i16, microsvm_stream_push_i16);

/// Apart, so that a quick push has no large frame to set up.
///
/// # Safety
///
/// The header's contract.
#[inline(never)]
unsafe fn push_slowly<I: svm_infer::Input>(
    stream: &mut Stream,
    sample: *const I,
    channels: usize,
) -> i32 {
    // SAFETY: the caller's promise.
    readiness(unsafe { array(sample, channels) }.and_then(|sample| Ok(stream.push_slowly(sample)?)))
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
            1 => drain(stream, samples, 1, taken),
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
