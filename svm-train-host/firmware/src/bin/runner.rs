//! Runs any model on the rows in the job file and writes what it gives; see `protocol`.
//!
//! It calls the C library, as a program with the exported model does, so what it counts is what C
//! firmware runs.
#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::slice;
use microsvm_firmware::arch::Counter;
use microsvm_firmware::host::{self, File};
use microsvm_firmware::protocol::{self, Job, MAX_CLASSES, MAX_FEATURES, Record, Summary};
use microsvm_firmware::stack::Paint;

/// Samples are pushed, and timed, in bursts of at most this many.
const BURST: usize = 256;

/// Room for a model's or a stream's handle.
type Handle = [u32; 256];

#[repr(C)]
struct Answer {
    class: u8,
    clipped: bool,
    unfamiliar: bool,
    score_bits: i8,
    scores: *const u32,
    score_count: usize,
    opaque: [u32; 16],
}

#[repr(C)]
struct Sensor(f32, *const f32, usize);

unsafe extern "C" {
    fn microsvm_load_image(model: *mut Handle, bytes: u32, length: u32, image: *const u32) -> i32;
    fn microsvm_buffer_bytes(model: *const Handle) -> usize;
    fn microsvm_predict_f32(
        model: *const Handle,
        row: *const i32,
        count: usize,
        buffer: *mut u8,
        bytes: usize,
        answer: *mut Answer,
    ) -> i32;
    fn microsvm_predict_i32(
        model: *const Handle,
        row: *const i32,
        count: usize,
        buffer: *mut u8,
        bytes: usize,
        answer: *mut Answer,
    ) -> i32;
    fn microsvm_predict_i16(
        model: *const Handle,
        row: *const i16,
        count: usize,
        buffer: *mut u8,
        bytes: usize,
        answer: *mut Answer,
    ) -> i32;
    fn microsvm_probabilities(answer: *const Answer, all: *mut u16, room: usize) -> usize;
    fn microsvm_confidence(answer: *const Answer) -> u16;
    fn microsvm_stream_open(
        stream: *mut Handle,
        model: *const Handle,
        sensor: &Sensor,
        buffer: *mut u8,
        bytes: usize,
    ) -> i32;
    fn microsvm_stream_push_i16(stream: *mut Handle, sample: *const i16, count: usize) -> i32;
    fn microsvm_stream_push_i32(stream: *mut Handle, sample: *const i32, count: usize) -> i32;
    fn microsvm_stream_classify(stream: *mut Handle, answer: *mut Answer) -> i32;
    fn microsvm_stream_features(stream: *const Handle, count: &mut usize) -> *const i32;
    fn microsvm_stream_reset(stream: *mut Handle) -> i32;
    fn microsvm_stream_start_take(stream: *mut Handle) -> i32;
}

/// The host finds its address by its name.
#[used]
#[unsafe(no_mangle)]
static mut IMAGE: [u32; protocol::IMAGE_WORDS] = [0; _];

/// Room for the largest model. It is kept off the stack, which is measured.
struct Memory {
    buffer: [u8; 768 << 10],
    workspace: [u8; 384 << 10],
    values: [i32; MAX_FEATURES],
    narrow: [i16; MAX_FEATURES],
    probabilities: [u16; MAX_CLASSES],
    model: Handle,
    stream: Handle,
    answer: MaybeUninit<Answer>,
}

struct Runner {
    job: Job,
    input: File,
    results: File,
    /// A pipe to the host, written for each row. If the host is killed that fails, and ends QEMU.
    heartbeat: File,
    counter: Counter,
}

microsvm_firmware::start!(main, fault);

extern "C" fn main() -> ! {
    static mut MEMORY: Memory = Memory {
        buffer: [0; _],
        workspace: [0; _],
        values: [0; _],
        narrow: [0; _],
        probabilities: [0; _],
        model: [0; _],
        stream: [0; _],
        answer: MaybeUninit::uninit(),
    };
    let input = File::open(c"job");
    let runner = Runner {
        job: input.next(),
        input,
        results: File::create(c"results"),
        heartbeat: File::create(c":tt"),
        counter: Counter::start(),
    };
    let memory = &raw mut MEMORY;
    // SAFETY: this runs once, and the library is not running yet. QEMU's loader put the model where
    // the job says, and every call gets memory that is as large as it is told.
    let summary = unsafe {
        (&raw mut IMAGE).write_volatile(runner.job.image);
        runner.run(&mut *memory)
    };
    runner.results.write(&[summary]);
    host::finish()
}

#[inline(always)]
fn checked(status: i32) -> bool {
    if status < 0 {
        host::fail(c"the runtime refused the model or an input");
    }
    status != 0
}

impl Runner {
    /// The library is called only from this frame, so all its stack lies below it.
    #[inline(never)]
    unsafe fn run(&self, memory: &mut Memory) -> Summary {
        let (job, paint) = (&self.job, Paint::below_here());
        let (model, stream) = (&raw mut memory.model, &raw mut memory.stream);
        let (buffer, answer) = (memory.buffer.as_mut_ptr(), memory.answer.as_mut_ptr());
        let (width, is_stream) = (job.width as usize, job.window != 0);
        // SAFETY: the caller's promise.
        unsafe {
            let load = || {
                microsvm_load_image(
                    model,
                    job.model_address,
                    job.model_bytes,
                    (&raw const IMAGE).cast(),
                )
            };
            let (status, load_instructions) = self.counter.measure(load);
            checked(status);
            let bytes = microsvm_buffer_bytes(model);
            if is_stream {
                let sensor = Sensor(job.rate_hz, job.counts_per_unit.as_ptr(), width);
                checked(microsvm_stream_open(stream, model, &sensor, buffer, bytes));
            }
            for _ in 0..job.batches {
                if job.triggered != 0 {
                    microsvm_stream_reset(stream);
                } else if is_stream {
                    microsvm_stream_start_take(stream);
                }
                let (mut left, hop) = (self.input.next::<u32>() as usize, job.hop as usize);
                let (mut awaited, mut pushes) = (job.window as usize, 0);
                while left != 0 {
                    // Only a window's last hop is counted. A trigger can end one at any sample.
                    let is_early = awaited > hop && job.triggered == 0;
                    let stretch = if is_early { awaited - hop } else { awaited };
                    let count =
                        if job.triggered != 0 { 1 } else { stretch.clamp(1, BURST).min(left) };
                    (left, awaited) = (left - count, awaited.saturating_sub(count));
                    let (wide, narrow) = self.read(memory, count * width);
                    let (status, mut instructions) = match job.kind {
                        protocol::FEATURES => self.counter.measure(|| {
                            microsvm_predict_f32(model, wide, width, buffer, bytes, answer)
                        }),
                        protocol::SHORT_FEATURES => self.counter.measure(|| {
                            microsvm_predict_i16(model, narrow, width, buffer, bytes, answer)
                        }),
                        protocol::NARROW_SAMPLES => self.counter.measure(|| {
                            push_all(microsvm_stream_push_i16, stream, narrow, width, count)
                        }),
                        _ => self.counter.measure(|| {
                            push_all(microsvm_stream_push_i32, stream, wide, width, count)
                        }),
                    };
                    pushes = if is_early || !is_stream { 0 } else { pushes + instructions };
                    if checked(status) {
                        let (status, own) =
                            self.counter.measure(|| microsvm_stream_classify(stream, answer));
                        checked(status);
                        (instructions, awaited, pushes) = (pushes + own, hop, 0);
                    } else if is_stream {
                        continue;
                    }
                    let (mut count, mut predicting) = (0, instructions);
                    let features = microsvm_stream_features(stream, &mut count);
                    if is_stream {
                        // Predicting from the same features again tells their share of the instructions.
                        let (spare, room) = (memory.workspace.as_mut_ptr(), memory.workspace.len());
                        let other = memory.values.as_mut_ptr().cast();
                        predicting = self
                            .counter
                            .measure(|| {
                                microsvm_predict_i32(model, features, count, spare, room, other)
                            })
                            .1;
                    }
                    let feature_instructions = instructions.saturating_sub(predicting);
                    if job.calibrated != 0 {
                        instructions += self.counter.measure(|| microsvm_confidence(answer)).1;
                    }
                    let classes = microsvm_probabilities(
                        answer,
                        memory.probabilities.as_mut_ptr(),
                        MAX_CLASSES * job.calibrated as usize,
                    );
                    self.report(
                        &*answer,
                        [instructions, feature_instructions],
                        &memory.probabilities[..classes],
                    );
                    self.results.write(slice::from_raw_parts(features, count));
                }
            }
            Summary { load_instructions, stack_bytes: paint.depth() }
        }
    }

    /// The next values, as words and as halves.
    #[inline(never)]
    fn read(&self, memory: &mut Memory, count: usize) -> (*const i32, *const i16) {
        self.input.read(&mut memory.values[..count]);
        for (narrow, &wide) in memory.narrow.iter_mut().zip(&memory.values[..count]) {
            *narrow = wide.clamp(-0x8000, 0x7FFF) as i16;
        }
        (memory.values.as_ptr(), memory.narrow.as_ptr())
    }

    #[inline(never)]
    fn report(
        &self,
        answer: &Answer,
        [instructions, feature_instructions]: [u32; 2],
        probabilities: &[u16],
    ) {
        let (class, flags) =
            (answer.class.into(), protocol::flags(answer.clipped, answer.unfamiliar));
        self.results.write(&[Record { instructions, feature_instructions, class, flags }]);
        self.heartbeat.write(b".");
        // SAFETY: the library has just filled the answer.
        self.results.write(unsafe { slice::from_raw_parts(answer.scores, answer.score_count) });
        probabilities.iter().for_each(|&own| self.results.write(&[u32::from(own)]));
    }
}

/// Returns the last push's status.
#[inline(always)]
unsafe fn push_all<T>(
    push: unsafe extern "C" fn(*mut Handle, *const T, usize) -> i32,
    stream: *mut Handle,
    mut sample: *const T,
    width: usize,
    count: usize,
) -> i32 {
    let mut status = 0;
    for _ in 0..count {
        // SAFETY: the caller has this many samples.
        (status, sample) = unsafe { (push(stream, sample, width), sample.add(width)) };
    }
    status
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    host::fail(c"the runner panicked")
}

extern "C" fn fault() -> ! {
    host::fail(c"hard fault")
}
