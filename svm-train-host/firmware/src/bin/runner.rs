//! Runs any model on the rows in the job file and writes what it gives; see `protocol`.
#![no_std]
#![no_main]

use core::hint::black_box;
use cortex_m_rt::{entry, exception};
use microsvm_firmware::counter::Counter;
use microsvm_firmware::host::{self, File};
use microsvm_firmware::protocol::{self, Job, Record, Summary};
use microsvm_firmware::stack::Paint;
use svm_infer::engine::{Engine, Fixed, Float};
use svm_infer::format::{MAX_FEATURES, Windowing};
use svm_infer::{Error, Input, Model, Prediction, Sensor, Stream};

const CHANNELS: usize = Windowing::MAX_CHANNELS as usize;
/// Samples are pushed, and timed, in bursts of at most this many.
const BURST: usize = 256;

/// Room for the largest model. It is kept off the stack, which is measured.
struct Memory {
    buffer: [u8; 768 << 10],
    workspace: [u8; 384 << 10],
    values: [i32; MAX_FEATURES],
    narrow: [i16; BURST * CHANNELS],
    scales: [f32; CHANNELS],
}

struct Runner {
    job: Job,
    input: File,
    results: File,
    /// A pipe to the host, written for each row. If the host is killed that fails, and ends QEMU.
    heartbeat: File,
    counter: Counter,
}

#[entry]
fn main() -> ! {
    static mut MEMORY: Memory = Memory {
        buffer: [0; _],
        workspace: [0; _],
        values: [0; _],
        narrow: [0; _],
        scales: [0.0; _],
    };
    let input = File::open(c"job");
    // SAFETY: nothing else uses the core's peripherals.
    let counter = Counter::new(unsafe { cortex_m::Peripherals::steal() }.SYST);
    let runner = Runner {
        job: input.next(),
        input,
        results: File::create(c"results"),
        heartbeat: File::create(c":tt"),
        counter,
    };
    let summary = match (runner.job.kind, runner.job.float) {
        (protocol::FEATURES, 0) => runner.table::<Fixed>(MEMORY),
        (protocol::FEATURES, _) => runner.table::<Float>(MEMORY),
        (_, 0) => runner.stream::<Fixed>(MEMORY),
        _ => runner.stream::<Float>(MEMORY),
    };
    runner.results.write(&[
        summary.unwrap_or_else(|_| host::fail(c"the runtime refused the model or an input"))
    ]);
    host::exit(Ok(()))
}

impl Runner {
    fn model_bytes(&self) -> &'static [u8] {
        // SAFETY: QEMU's loader put the model there.
        unsafe {
            core::slice::from_raw_parts(
                self.job.model_address as *const u8,
                self.job.model_bytes as usize,
            )
        }
    }

    #[inline(never)]
    fn table<E: Engine>(&self, memory: &mut Memory) -> Result<Summary, Error> {
        let paint = Paint::below_here();
        let (model, load_instructions) = self.counter.measure(|| open::<E>(self.model_bytes()));
        let model = model.as_ref().map_err(|&error| error)?;
        let features: &mut [f32] = bytemuck::cast_slice_mut(&mut memory.values[..model.features()]);
        let workspace = &mut memory.buffer[..model.workspace_bytes()];
        for _ in 0..self.job.batches {
            for _ in 0..self.input.next::<u32>() {
                self.input.read(features);
                let (prediction, instructions) =
                    self.counter.measure(|| predict(model, features, workspace));
                self.report(&prediction?, instructions, 0);
            }
        }
        Ok(Summary {
            load_instructions,
            stack_bytes: paint.depth() + size_of::<(Model<'_, E>, Prediction<'_, E>)>() as u32,
        })
    }

    #[inline(never)]
    fn stream<E: Engine>(&self, memory: &mut Memory) -> Result<Summary, Error> {
        let paint = Paint::below_here();
        let (model, load_instructions) = self.counter.measure(|| open::<E>(self.model_bytes()));
        let model = model?;
        let recording = model.recording()?;
        let (windowing, channels) = (recording.windowing(), recording.channels().len());
        memory
            .scales
            .iter_mut()
            .zip(recording.channels())
            .for_each(|(scale, channel)| *scale = channel.counts_per_unit);
        let sensor = Sensor {
            rate_hz: windowing.rate_millihertz as f32 / 1000.0,
            counts_per_unit: &memory.scales[..channels],
        };
        let mut stream =
            open_stream(model, sensor, &mut memory.buffer[..Stream::memory_bytes(&model)?]);
        let stream = stream.as_mut().map_err(|&mut error| error)?;
        for _ in 0..self.job.batches {
            if self.job.triggered == 0 {
                stream.start_take();
            } else {
                stream.reset();
            }
            let (mut left, mut awaited, mut pushes) =
                (self.input.next::<u32>() as usize, usize::from(windowing.window), 0);
            while left != 0 {
                // A trigger can end a window at any sample.
                let count = if self.job.triggered == 0 { left.min(awaited).min(BURST) } else { 1 };
                (left, awaited) = (left - count, awaited.saturating_sub(count));
                let (wide, narrow) = (
                    &mut memory.values[..count * channels],
                    &mut memory.narrow[..count * channels],
                );
                self.input.read(wide);
                narrow
                    .iter_mut()
                    .zip(&*wide)
                    .for_each(|(narrow, &wide)| *narrow = wide.clamp(-0x8000, 0x7FFF) as i16);
                // Firmware knows its channel count when it is compiled; the usual ones are built that way.
                let (ready, instructions) =
                    self.counter.measure(|| match (self.job.kind, channels) {
                        (protocol::NARROW_SAMPLES, 1) => {
                            push_all(stream, narrow.as_chunks::<1>().0.iter())
                        }
                        (protocol::NARROW_SAMPLES, 3) => {
                            push_all(stream, narrow.as_chunks::<3>().0.iter())
                        }
                        (protocol::NARROW_SAMPLES, 6) => {
                            push_all(stream, narrow.as_chunks::<6>().0.iter())
                        }
                        (protocol::NARROW_SAMPLES, _) => push_all(stream, narrow.chunks(channels)),
                        (protocol::WIDE_SAMPLES, _) => push_all(stream, wide.chunks(channels)),
                        _ => Err(Error::BadSetting),
                    });
                pushes += instructions;
                if ready? {
                    self.report_window(stream, pushes, &mut memory.workspace)?;
                    (awaited, pushes) = (windowing.hop.into(), 0);
                }
            }
        }
        Ok(Summary {
            load_instructions,
            stack_bytes: paint.depth() + size_of::<(Stream<'_, E>, Prediction<'_, E>)>() as u32,
        })
    }

    #[inline(always)]
    fn report_window<E: Engine>(
        &self,
        stream: &mut Stream<'_, E>,
        pushes: u32,
        workspace: &mut [u8],
    ) -> Result<(), Error> {
        // Predicting from the same features again tells their share of the instructions.
        classify(stream)?;
        let predicting = self
            .counter
            .measure(|| _ = black_box(predict(stream.model(), stream.features(), workspace)))
            .1;
        let (prediction, instructions) = self.counter.measure(|| classify(stream));
        self.report(&prediction?, pushes + instructions, pushes + instructions - predicting);
        self.results.write(stream.features());
        Ok(())
    }

    #[inline(never)]
    fn report<E: Engine>(
        &self,
        prediction: &Prediction<'_, E>,
        instructions: u32,
        feature_instructions: u32,
    ) {
        let flags = protocol::flags(prediction.is_clipped(), prediction.is_unfamiliar());
        self.results.write(&[Record {
            instructions,
            feature_instructions,
            class: prediction.class() as u32,
            flags,
        }]);
        self.heartbeat.write(b".");
        self.results.write(prediction.scores());
        prediction
            .probabilities()
            .into_iter()
            .flatten()
            .for_each(|probability| self.results.write(&[u32::from(probability.0)]));
    }
}

// The runtime is entered only through these, so all its stack lies below the runner's own frame.

#[inline(never)]
fn open<E: Engine>(bytes: &[u8]) -> Result<Model<'_, E>, Error> {
    Model::load(bytes)
}

#[inline(never)]
fn open_stream<'a, E: Engine>(
    model: Model<'a, E>,
    sensor: Sensor<'_>,
    memory: &'a mut [u8],
) -> Result<Stream<'a, E>, Error> {
    Stream::new(model, sensor, memory)
}

#[inline(never)]
fn predict<'a, E: Engine, I: Input>(
    model: &'a Model<'_, E>,
    features: &[I],
    workspace: &'a mut [u8],
) -> Result<Prediction<'a, E>, Error> {
    with_confidence(model.predict(features, workspace))
}

#[inline(never)]
fn classify<'a, E: Engine>(stream: &'a mut Stream<'_, E>) -> Result<Prediction<'a, E>, Error> {
    with_confidence(stream.classify())
}

#[inline(never)]
fn push_all<'s, E: Engine, I: Input, S: AsRef<[I]> + ?Sized + 's>(
    stream: &mut Stream<'_, E>,
    samples: impl Iterator<Item = &'s S>,
) -> Result<bool, Error> {
    let mut ready = false;
    for sample in samples {
        ready = stream.push(sample.as_ref())?;
    }
    Ok(ready)
}

/// A calibrated model's count includes working out its confidence.
#[inline(always)]
fn with_confidence<E: Engine>(
    prediction: Result<Prediction<'_, E>, Error>,
) -> Result<Prediction<'_, E>, Error> {
    if let Ok(prediction) = &prediction {
        black_box(prediction.confidence());
    }
    prediction
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    host::fail(c"the runner panicked")
}

#[exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    host::fail(c"hard fault")
}
