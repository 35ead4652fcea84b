//! Names shoulder exercises on a Cortex-M0. A timer interrupt queues samples at 50 Hz, as it would
//! from a smartwatch's sensor, while the main loop classifies them.
#![no_std]
#![no_main]

use core::cell::RefCell;
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::{debug, hprintln};
use heapless::spsc::{Consumer, Producer, Queue};
use panic_semihosting as _;
use svm_infer::{Error, Model, Sensor, Stream, include_model};

// `SAMPLES`, and the (name, length) of each of the `EXERCISES` in them.
include!(concat!(env!("OUT_DIR"), "/recording.rs"));

type Sample = [i16; 6];

/// An accelerometer at ±8 g and a gyroscope at ±2000 °/s, for data in g and rad/s.
const SENSOR: Sensor =
    Sensor { rate_hz: 50.0, counts_per_unit: &[4096.0, 4096.0, 4096.0, 938.7, 938.7, 938.7] };

static PRODUCER: Mutex<RefCell<Option<Producer<'static, Sample>>>> = Mutex::new(RefCell::new(None));

#[entry]
fn main() -> ! {
    // Room for the samples that arrive during one classification.
    let (producer, consumer) =
        cortex_m::singleton!(: Queue<Sample, 16> = Queue::new()).unwrap().split();
    interrupt::free(|section| PRODUCER.borrow(section).replace(Some(producer)));
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(16_000_000 / 50 - 1);
    timer.enable_interrupt();
    timer.enable_counter();

    if let Err(error) = watch(consumer) {
        panic!("{error}");
    }
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

fn watch(mut queue: Consumer<'static, Sample>) -> Result<(), Error> {
    let model = Model::from_bytes(include_model!(env!(
        "MODEL",
        "set MODEL to the full path of a trained model"
    )))?;
    let mut memory = [0; 4096];
    let mut stream = Stream::new(model, SENSOR, &mut memory)?;
    stream.set_smoothing(5)?;

    for &(exercise, samples) in EXERCISES {
        let mut seen = "nothing";
        for _ in 0..samples {
            while !queue.ready() {
                cortex_m::asm::wfi();
            }
            if queue.dequeue().map_or(Ok(false), |sample| stream.push(&sample))? {
                seen = model.class_name(stream.classify()?.class());
            }
        }
        hprintln!("doing {}, the device says {}", exercise, seen);
        // The recordings do not follow on from each other.
        stream.reset();
    }
    Ok(())
}

#[exception]
fn SysTick() {
    static mut NEXT: usize = 0;
    interrupt::free(|section| {
        if let Some((producer, &sample)) =
            PRODUCER.borrow(section).borrow_mut().as_mut().zip(SAMPLES.get(*NEXT))
        {
            assert!(producer.enqueue(sample).is_ok(), "a sample was lost");
            *NEXT += 1;
        }
    });
}
