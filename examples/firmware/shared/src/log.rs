//! The loop from samples to the serial lines that `microsvm record` reads.
//!
//! ```text
//! time_ms:1240,ax:0.012,ay:-0.980,az:0.104,label:wave
//! ```
//!
//! Every line names its values, so a recording can start at any moment.

use crate::sampling::{RATE_HZ, Sample};
use core::fmt::{self, Write};

/// What the user says about the present sample.
#[derive(Clone, Copy)]
pub enum Mark {
    /// `microsvm record --label` names it.
    Unlabelled,
    /// One word.
    Label(&'static str),
    Paused,
}

/// Writes samples of milli-g as g, until they end. `mark` is asked once a period.
pub fn log(
    samples: impl Iterator<Item = Sample<3>>,
    mut mark: impl FnMut() -> Mark,
    serial: &mut impl Write,
) -> fmt::Result {
    let mut missed = 0;
    for (time_ms, sample) in (0u64..).step_by((1000 / RATE_HZ) as usize).zip(samples) {
        let mark = mark();
        let Some(milli_g) = sample.filter(|_| !matches!(mark, Mark::Paused)) else {
            // A blank line ends a recording. The comment, once a second, shows that the board lives.
            if missed % RATE_HZ == 0 {
                let why = if sample.is_some() { "paused" } else { "no sample from the sensor" };
                write!(serial, "\r\n# {why}\r\n")?;
            }
            missed += 1;
            continue;
        };
        missed = 0;
        write!(serial, "time_ms:{time_ms}")?;
        for (name, value) in ["ax", "ay", "az"].into_iter().zip(milli_g) {
            let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
            write!(serial, ",{name}:{sign}{}.{:03}", size / 1000, size % 1000)?;
        }
        if let Mark::Label(label) = mark {
            write!(serial, ",label:{label}")?;
        }
        serial.write_str("\r\n")?;
    }
    Ok(())
}
