//! The C library. `microsvm.h` declares and documents it, and is the safety contract of each
//! function here: a pointer is null or valid for its length, and a handle is zero or was
//! written by this library.
//!
//! No float is passed by value, so one build serves the hard and softfp calling conventions.
#![no_std]
#![no_main]

#[path = "../library/field.rs"]
mod field;
#[path = "../library/stream.rs"]
mod stream;
#[path = "../library/table.rs"]
mod table;

use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::slice;
use svm_infer::engine::{Direct, Linked, Score, Stage};
use svm_infer::format::{HEADER_BYTES, MAGIC, MAX_SECTION_BYTES, is_intact};
use svm_infer::image::Blueprint;
use svm_infer::link::{Families, Id, STAGES, StageSet};
use svm_infer::{Error, self_test};

#[cfg(not(feature = "float"))]
type Engine = Linked<svm_infer::engine::Fixed>;
#[cfg(feature = "float")]
type Engine = Linked<svm_infer::engine::Float>;
#[cfg(not(feature = "float"))]
type Number = i32;
#[cfg(feature = "float")]
type Number = f32;
type Model = svm_infer::Model<'static, Engine>;
type Stream = svm_infer::Stream<'static, Engine>;
type Prediction<'w> = svm_infer::Prediction<'w, Engine>;

/// The code that is linked. Its stages end at a null.
#[repr(C)]
struct Table<const LENGTH: usize>(Families, [Option<&'static Stage>; LENGTH]);

#[allow(improper_ctypes, reason = "C only passes these pointers on")]
unsafe extern "C" {
    /// A model's source file defines this.
    static microsvm_stages: Table<0>;
}

/// What `microsvm_stages` is if no source file defines it.
#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static microsvm_all_stages: Table<{ STAGES + 1 }> = {
    let set = if cfg!(feature = "float") { StageSet::FLOAT } else { StageSet::FIXED };
    let (stages, mut list, mut place, mut count) = (set.stages(), [None; _], 0, 0);
    while place < STAGES {
        list[count] = stages[place];
        (place, count) = (place + 1, count + stages[place].is_some() as usize);
    }
    Table(set.families(), list)
};

#[inline(always)]
fn linked(id: Id) -> Option<&'static Stage> {
    // SAFETY: the table is a constant, whose list ends at a null.
    unsafe {
        let mut entry = (&raw const microsvm_stages.1).cast::<Option<&'static Stage>>();
        while (*entry)?.id != id {
            entry = entry.add(1);
        }
        *entry
    }
}

/// A model, and how its streams are planned.
#[repr(C)]
struct Loaded {
    direct: Direct<'static>,
    model: Model,
    /// Either is linked only with the function that loads a model in that way.
    plan: fn(
        &Model,
        &mut MaybeUninit<Blueprint<'static>>,
    ) -> Result<*const Blueprint<'static>, Failure>,
}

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
    /// `None` if the model has nothing more to say.
    prediction: Option<Prediction<'static>>,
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
const WORD: usize = size_of::<usize>();
const _: () = assert!(size_of::<Handle<Loaded>>() <= WORD * 38);
const _: () = assert!(size_of::<Handle<Stream>>() <= WORD * 79);
const _: () = assert!(size_of::<Prediction<'_>>() <= WORD * 6);
const _: () = assert!(align_of::<Handle<Stream>>() == WORD);

struct Failure(i32);

const BAD_ARGUMENT: Failure = Failure(-16);

impl From<Error> for Failure {
    #[inline(always)]
    fn from(error: Error) -> Self {
        Self(-1 - error.code() as i32)
    }
}

#[inline(always)]
fn status(work: impl FnOnce() -> Result<(), Failure>) -> i32 {
    work().err().map_or(0, |failure| failure.0)
}

impl<T> Handle<T> {
    #[inline(always)]
    fn open(
        handle: Option<&mut Self>,
        fill: impl FnOnce(&mut MaybeUninit<T>) -> Result<(), Failure>,
    ) -> i32 {
        status(|| {
            let handle = handle.ok_or(BAD_ARGUMENT)?;
            handle.is_open = 0;
            fill(&mut handle.value)?;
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
                    prediction: Some(prediction),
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

    /// `fill` writes all of an answer, or else sets its count to zero.
    fn get(answer: Option<&MaybeUninit<Self>>) -> Option<&Self> {
        // SAFETY: the count is always written, and the rest is if the count is not zero.
        answer
            .filter(|own| unsafe { (*own.as_ptr()).score_count } != 0)
            .map(|own| unsafe { own.assume_init_ref() })
    }

    fn prediction(answer: Option<&MaybeUninit<Self>>) -> Option<&Prediction<'static>> {
        Self::get(answer)?.prediction.as_ref()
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
    model: Option<&mut Handle<Loaded>>,
    bytes: *const u8,
    length: usize,
) -> i32 {
    Handle::open(model, |room| {
        // A caller who does not know where the model ends may pass SIZE_MAX, so the slice is made
        // only as long as the model's header says. Loading reports a header that is at fault.
        // SAFETY: the header's contract.
        let header = unsafe { array(bytes, length.min(HEADER_BYTES)) }?;
        let stated = header.last_chunk().map_or(0, |&word| u32::from_le_bytes(word) as usize);
        let is_model = header.first_chunk() == Some(&MAGIC) && stated <= MAX_SECTION_BYTES;
        let needed = if is_model { stated.max(HEADER_BYTES) } else { HEADER_BYTES };
        // SAFETY: the bytes reach as far as `length` or the model's end, whichever is first, and the
        // table is a constant.
        let (bytes, families) = unsafe { (array(bytes, length.min(needed))?, &microsvm_stages.0) };
        let model = Model::unlinked(bytes, families)?;
        let loaded = room.write(Loaded { direct: Direct::default(), model, plan: plan_now });
        loaded.model.link(linked)?;
        loaded.direct = loaded.model.direct();
        Ok(())
    })
}

fn plan_now(
    model: &Model,
    spare: &mut MaybeUninit<Blueprint<'static>>,
) -> Result<*const Blueprint<'static>, Failure> {
    Ok(spare.write(Blueprint::of(model)?))
}

/// What `svm_infer::image::words` makes. Only a model of recordings goes on with a blueprint.
#[repr(C)]
struct Image {
    direct: Direct<'static>,
    model: Model,
    families: Families,
    blueprint: [Blueprint<'static>; 0],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_load_image(
    model: Option<&mut Handle<Loaded>>,
    bytes: *const u8,
    length: usize,
    image: &Image,
) -> i32 {
    Handle::open(model, |room| {
        // The image vouches for what the bytes were. They may have decayed, or the length may be wrong.
        let whole = image.model.section_length();
        // SAFETY: the header's contract.
        checked_section(unsafe { slice::from_raw_parts(bytes, whole) }, length >= whole)?;
        room.write(Loaded { direct: image.direct, model: image.model, plan: plan_of_image });
        Ok(())
    })
}

#[inline(always)]
fn checked_section(bytes: &[u8], is_whole: bool) -> Result<(), Error> {
    if !is_whole {
        Err(Error::Truncated)
    } else if is_intact(bytes) {
        Ok(())
    } else {
        Err(Error::Corrupted)
    }
}

fn plan_of_image(
    model: &Model,
    _: &mut MaybeUninit<Blueprint<'static>>,
) -> Result<*const Blueprint<'static>, Failure> {
    let end = core::ptr::from_ref(model.families()).wrapping_add(1);
    // SAFETY: a word follows an image's families, which is null unless it starts a blueprint.
    let is_stream = unsafe { *core::ptr::with_exposed_provenance::<usize>(end.addr()) } != 0;
    if is_stream {
        Ok(core::ptr::with_exposed_provenance(end.addr()))
    } else {
        Err(Error::NotAStreamModel.into())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_class_name(
    model: Option<&Handle<Loaded>>,
    class: usize,
) -> *const c_char {
    // Names are stored with a zero byte after each.
    let name = Handle::get(model).map_or(&[][..], |own| own.model.names_from(class));
    if name.is_empty() { c"".as_ptr() } else { name.as_ptr().cast() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_check_inputs(
    model: Option<&Handle<Loaded>>,
    hash: u32,
    count: usize,
    counts_per_unit: *const f32,
) -> i32 {
    // SAFETY: the header's contract.
    let scales = unsafe { array(counts_per_unit, count) }.unwrap_or_default();
    status(|| Ok(Handle::get(model)?.model.check_hashed_inputs(hash, count, scales)?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_buffer_bytes(model: Option<&Handle<Loaded>>) -> usize {
    let Ok(Loaded { model, plan, .. }) = Handle::get(model) else { return 0 };
    // SAFETY: a plan is in flash or in the spare room.
    let of_stream = |plan: *const Blueprint<'static>| unsafe { (*plan).memory_bytes(model) };
    plan(model, &mut MaybeUninit::uninit()).map_or(model.workspace_bytes(), of_stream)
}

#[inline(always)]
fn readiness(pushed: Result<bool, Failure>) -> i32 {
    pushed.map_or_else(|Failure(code)| code, i32::from)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_probabilities(
    answer: Option<&MaybeUninit<Answer>>,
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
unsafe extern "C" fn microsvm_confidence(answer: Option<&MaybeUninit<Answer>>) -> u16 {
    Answer::prediction(answer)
        .and_then(Prediction::confidence)
        .map_or(0, |probability| probability.0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_value(answer: Option<&MaybeUninit<Answer>>, steps: i32) -> i32 {
    let Some(&Answer { scores, score_bits, .. }) = Answer::get(answer) else { return 0 };
    // SAFETY: the header's contract, and there is at least one score.
    unsafe { *scores.cast::<Number>() }.times(steps, score_bits.into())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_is_unsure(answer: Option<&MaybeUninit<Answer>>) -> bool {
    Answer::prediction(answer).is_some_and(Prediction::is_unsure)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_test_predictions(
    model: Option<&Handle<Loaded>>,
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
        Ok(self_test::predictions(&Handle::get(model)?.model, inputs, scores, buffer)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_test_features(
    model: Option<&Handle<Loaded>>,
    sensor: Option<&Sensor>,
    checksum: u32,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    let mut stream = Handle { is_open: 0, value: MaybeUninit::uninit() };
    // SAFETY: the header's contract.
    let opened = unsafe {
        stream::microsvm_stream_open(Some(&mut stream), model, sensor, buffer, buffer_bytes)
    };
    let Ok(stream) = Handle::get_mut(Some(&mut stream)) else { return opened };
    status(|| Ok(self_test::stream(stream, checksum)?))
}

// The compiler's own routines for these are built for speed, and take up to 900 bytes. Here they
// only move and clear a few words, once.
#[cfg(all(target_arch = "arm", target_os = "none"))]
core::arch::global_asm!(
    ".section .text.microsvm_copy,\"ax\",%progbits",
    ".syntax unified",
    ".globl __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memclr, __aeabi_memclr4",
    "1:",
    "ldrb r3, [r1, r2]",
    "strb r3, [r0, r2]",
    ".thumb_func",
    "__aeabi_memcpy:",
    ".thumb_func",
    "__aeabi_memcpy4:",
    "subs r2, #1",
    "bhs 1b",
    "bx lr",
    ".thumb_func",
    "__aeabi_memclr:",
    ".thumb_func",
    "__aeabi_memclr4:",
    "movs r2, #0",
    "b 3f",
    "2:",
    "strb r2, [r0, r1]",
    "3:",
    "subs r1, #1",
    "bhs 2b",
    "bx lr",
);

/// Nothing here can panic; a test looks for this in the library.
#[panic_handler]
#[inline(never)]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    microsvm_firmware::trap()
}
