//! Captures labelled samples from a serial port, into files that [`read`](crate::io::read) takes.
//!
//! ```text
//! port (bytes to lines) -> capture (rows from noise) -> columns -> file
//! ```

mod capture;
mod columns;
mod file;
mod port;

use crate::diagnostics::{DataError, Error, Message, Result, SettingError, at};
use crate::io::read::live;
use capture::Capture;
use port::Port;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What to record, and for how long.
#[derive(Clone, Debug)]
pub struct RecordOptions {
    /// The serial port's name.
    pub port: String,
    /// Its speed.
    pub baud: u32,
    /// Where the new file goes. It is made if it is missing.
    pub folder: PathBuf,
    /// The label of every sample, in place of any that the device sends.
    pub label: Option<String>,
    /// Who is recorded.
    pub subject: Option<String>,
    /// Names for the device's columns, in place of its own; `_` leaves one out.
    pub columns: Option<Vec<String>>,
    /// Stop this long after the first sample.
    pub duration: Option<Duration>,
    /// Stop at this many samples.
    pub samples: Option<usize>,
    /// The longest wait for the first samples, and the longest silence after them.
    pub timeout: Duration,
}

/// What has been recorded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The file, from the first sample on.
    pub file: Option<PathBuf>,
    /// Rows in it.
    pub samples: usize,
    /// Samples a second, by when they arrived.
    pub arrival_hz: Option<f64>,
    /// Lines that were left out: banners, and rows that were cut off or damaged.
    pub dropped_lines: usize,
    /// The first of them.
    pub first_dropped: Option<String>,
    /// What the user should know.
    pub notes: Vec<Message>,
}

/// Why a recording ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// It has the samples or the length that was asked for.
    Complete,
    /// The callback asked to stop.
    Interrupted,
    /// The port went away.
    Unplugged,
    /// Nothing came for the timeout.
    Silent,
}

/// Records into a new file. `watch` is called at least ten times a second, and may stop it.
///
/// The first few rows are held until they show their format. From then on each is written, whole,
/// as it arrives.
///
/// # Errors
///
/// If an option is unusable, the port or the file cannot be opened, or no sample arrives.
pub fn record(
    options: &RecordOptions,
    mut watch: impl FnMut(&Recorded) -> ControlFlow<()>,
) -> Result<(Recorded, End)> {
    check_names(options)?;
    let mut port = Port::open(&options.port, options.baud)?;
    std::fs::create_dir_all(&options.folder).map_err(at(&options.folder))?;
    let (mut capture, opened) = (Capture::new(options), Instant::now());
    let end = loop {
        // Asked before reading, so that what has already arrived is kept.
        let interrupted = watch(capture.recorded()).is_break();
        let Some(lines) = port.lines() else { break End::Unplugged };
        lines.into_iter().try_for_each(|line| capture.take(line))?;
        if capture.is_complete() {
            break End::Complete;
        } else if interrupted {
            break End::Interrupted;
        } else if port.silence() > options.timeout
            || opened.elapsed() > options.timeout && !capture.start_with_few_rows()?
        {
            break End::Silent;
        }
    };
    if !capture.start_with_few_rows()? {
        return Err(no_samples(options, end, port.last_heard()));
    }
    let end = if capture.is_complete() { End::Complete } else { end };
    Ok((capture.finish(port.unfinished().filter(|_| end != End::Complete)), end))
}

fn check_names(options: &RecordOptions) -> Result<()> {
    if let Some(fault) = options.label.as_deref().and_then(live::name_fault) {
        return Err(SettingError::UnusableLabel { fault: fault.to_string() }.into());
    }
    // Quotes shield only a line's first cell from being taken for a list with another separator.
    let is_unusable = |name: &String| live::name_fault(name).is_some() || name.contains([';', '|']);
    match options.subject.iter().chain(options.columns.iter().flatten()).find(|n| is_unusable(n)) {
        Some(name) => Err(SettingError::UnusableName { name: name.clone() }.into()),
        None => Ok(()),
    }
}

fn no_samples(options: &RecordOptions, end: End, last_heard: Option<&[u8]>) -> Error {
    let when = match end {
        End::Unplugged => "before it was unplugged".into(),
        End::Interrupted => "before the recording was stopped".into(),
        _ => format!("in {} s", options.timeout.as_secs_f64()),
    };
    let port = options.port.clone();
    Error::Data(match last_heard.map(live::quoted) {
        None => DataError::NothingSent { port, when },
        Some(line) => DataError::NoSamplesSent { port, when, line, baud: options.baud },
    })
}
