//! Learns a new wearer, saves that in flash, restarts, and reports events. The model's full path is in
//! the environment variable `MODEL`, and it must have been trained with `--adaptable`.
#![no_std]
#![no_main]

use core::cell::Cell;
use cortex_m_semihosting::hprintln;
use shared::field::{Command, Report, run};
use shared::nvmc::Nvmc;
use shared::sampling::RATE_HZ;
use svm_infer::{Model, Sensor, include_model};

const SENSOR: Sensor = Sensor { rate_hz: RATE_HZ as f32, counts_per_unit: &[1000.0; 6] };
/// The wearer shows each exercise for this many samples, which are its first five seconds.
const SHOWN: usize = 250;

#[cortex_m_rt::entry]
fn main() -> ! {
    let bytes = include_model!(env!("MODEL", "set MODEL to the full path of a trained model"));
    let model = Model::from_bytes(bytes).unwrap();
    let (doing, knows_wearer, mut since_start) = (Cell::new(""), Cell::new(false), 0);
    let report = |report| match report {
        Report::Restored(Ok(())) => {
            knows_wearer.set(true);
            hprintln!("the wearer is known");
        }
        Report::Restored(Err(fault)) => hprintln!("learning the wearer, since {}", fault),
        Report::Saved(bytes) => {
            hprintln!("saved {} bytes; restarting", bytes);
            cortex_m::peripheral::SCB::sys_reset()
        }
        Report::Ended(event) => {
            let name = model.class_name(event.class.into());
            hprintln!(
                "doing {}, the device says {} from {} to {}",
                doing.get(),
                name,
                event.from,
                event.to
            );
        }
        Report::During(_) => {}
    };
    let outcome = qemu::watch::play::<6, _>(&doing, |samples| {
        // It learns from the start of each recording, and is later given only the rest.
        let steps = samples.map(|sample| {
            since_start = if sample.is_some() { since_start + 1 } else { 0 };
            let class = (0..model.classes()).find(|&class| model.class_name(class) == doing.get());
            match (knows_wearer.get(), since_start <= SHOWN, class) {
                (false, true, Some(class)) => (sample, Command::Learn(class)),
                (true, false, _) => (sample, Command::Watch),
                _ => (None, Command::Watch),
            }
        });
        let last = core::iter::once_with(|| {
            (None, if knows_wearer.get() { Command::Watch } else { Command::Save })
        });
        run(model, SENSOR, &mut Nvmc { page_bytes: 1024 }, steps.chain(last), report)
    });
    outcome.unwrap_or_else(|fault| panic!("{fault}"));
    qemu::exit()
}
