//! Learns a new gesture when button A is pressed, and keeps it in flash. Repeat the gesture while the last
//! LED is lit. Button B forgets them all. Each event lights its class's LED.
#![no_std]
#![no_main]

use board::Board;
use core::cell::RefCell;
use defmt::{Display2Format, info};
use shared::accelerometer::SENSOR;
use shared::field::{Command, Report, run};
use shared::models::Models;
use shared::nvmc::Nvmc;
use shared::sampling::{RATE_HZ, with_samples};
use svm_infer::Model;

/// A gesture is learned from this many samples.
const LESSON: u32 = 10 * RATE_HZ;
/// Each press learns the next of this many new gestures, and then the first again.
const NEW_GESTURES: usize = 2;
const LAST_LED: usize = 24;

#[cortex_m_rt::entry]
fn main() -> ! {
    let Board { timer, accelerometer, leds, mut buttons, .. } = board::start();
    let (leds, mut left, mut turn) = (RefCell::new(leds), 0, 0);
    let report = |report| match report {
        Report::Restored(outcome) => info!("gestures found in flash: {}", outcome.is_ok()),
        Report::Saved(bytes) => info!("saved {=usize} bytes", bytes),
        Report::During(event) => leds.borrow_mut().show(event.class.into()),
        Report::Ended(own) => {
            info!("class {=u8} from sample {=u64} to {=u64}", own.class, own.from, own.to)
        }
    };
    let outcome = Model::from_bytes(Models::in_flash().built_in).and_then(|model| {
        let mut command = || match (buttons.presses(), left) {
            ([_, true], _) => {
                (left, turn) = (0, 0);
                Command::Forget
            }
            ([true, _], 0) => {
                left = LESSON;
                leds.borrow_mut().show(LAST_LED);
                Command::Watch
            }
            (_, 0) => Command::Watch,
            (_, 1) => {
                (left, turn) = (0, (turn + 1) % NEW_GESTURES);
                Command::Save
            }
            _ => {
                left -= 1;
                Command::Learn(model.classes() + turn)
            }
        };
        with_samples(timer, accelerometer, |samples| {
            let steps = samples.map(|sample| (sample, command()));
            run(model, SENSOR, &mut Nvmc { page_bytes: 4096 }, steps, report)
        })
    });
    match outcome {
        Err(fault) => defmt::panic!("model.svm cannot learn here: {}", Display2Format(&fault)),
        Ok(()) => defmt::unreachable!("a timer's samples never end"),
    }
}
