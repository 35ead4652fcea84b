//! `microsvm record`

use crate::terminal::{Output, count, line, note, number};
use crate::wording;
use anyhow::{Result, bail};
use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use svm_train_host::read::{self, ReadOptions, RowKind};
use svm_train_host::record::{End, RecordOptions, Recorded, record};

const MOST_BANNER_LINES: usize = 100;

#[derive(Args)]
#[command(after_help = "\
The board prints one sample a line, as 0.1,-0.9,0.2 or ax:0.1,ay:-0.9,az:0.2. Each run makes a
new file. Without --seconds or --samples, stop with Ctrl-C.

Examples:
  microsvm record --port /dev/ttyACM0 --label wave -o data/
  microsvm record --port COM3 --label idle --subject ann --seconds 30 -o data/
  microsvm record --port /dev/ttyUSB0 --baud 9600 --columns time_ms,ax,ay,az --label run -o data/
  microsvm train data/ --window 64 --hop 16 -o m.svm")]
pub struct RecordArguments {
    /// The serial port, as in /dev/ttyACM0 or COM3
    #[arg(long)]
    port: String,
    /// What is being done [default: the labels that the board sends]
    #[arg(long)]
    label: Option<String>,
    /// The folder for the new file
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The port's speed
    #[arg(long, default_value_t = 115_200, value_parser = value_parser!(u32).range(1..))]
    baud: u32,
    /// Stop this long after the first sample
    #[arg(long, value_parser = seconds)]
    seconds: Option<Duration>,
    /// Stop at this many samples
    #[arg(long, value_name = "N")]
    samples: Option<NonZeroUsize>,
    /// Who is recorded, so that train can test on people it has not seen
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Names for the board's columns, as in time_ms,ax,ay,az; _ leaves one out
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    columns: Option<Vec<String>>,
    /// The longest wait for the board
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

pub fn run(arguments: &RecordArguments, out: &mut Output) -> Result<()> {
    let options = RecordOptions {
        port: arguments.port.clone(),
        baud: arguments.baud,
        folder: arguments.output.clone(),
        label: arguments.label.clone(),
        subject: arguments.subject.clone(),
        columns: arguments.columns.clone(),
        duration: arguments.seconds,
        samples: arguments.samples.map(usize::from),
        timeout: arguments.timeout,
    };
    let (recorded, end) = record(&options, watcher()?)?;
    wording::messages(&recorded.notes).iter().for_each(note);
    summarise(&recorded, end, out)?;
    if recorded.dropped_lines > recorded.samples.max(MOST_BANNER_LINES) {
        bail!(
            "{}: most lines were not like the first samples and were dropped: check --baud, and that every line has the same columns",
            options.port
        );
    }
    let cause = match end {
        End::Complete | End::Interrupted => return Ok(()),
        End::Unplugged => "was unplugged",
        End::Silent => "fell silent",
    };
    let message = format!("{} {cause}; the samples until then are saved", options.port);
    if options.duration.is_some() || options.samples.is_some() {
        bail!("{message}, but are fewer than was asked for");
    }
    note(message);
    Ok(())
}

/// Shows the count on a terminal, and turns Ctrl-C into an orderly stop.
fn watcher() -> Result<impl FnMut(&Recorded) -> ControlFlow<()>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    Ok(move |recorded: &Recorded| {
        spinner.set_message(match recorded.samples {
            0 => "waiting for samples".into(),
            samples => format!(
                "{} samples, {} lines dropped; Ctrl-C stops",
                count(samples),
                count(recorded.dropped_lines)
            ),
        });
        if stop.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })
}

/// Reads the file back, so that the summary says what `train` will find.
fn summarise(recorded: &Recorded, end: End, out: &mut Output) -> Result<()> {
    let options = ReadOptions { row_kind: RowKind::Recordings, ..ReadOptions::default() };
    let data = read::read(recorded.file.as_slice(), &options)?;
    let (file, labels) =
        (&data.files[0].path, data.labels.clone().map(|labels| labels.names).unwrap_or_default());
    let object = json!({
        "file": file,
        "samples": recorded.samples,
        "channels": data.channels,
        "labels": labels,
        "recordings": data.runs.len(),
        "rate_hz": data.rate_hz.or(recorded.arrival_hz),
        "arrival_hz": recorded.arrival_hz,
        "dropped_lines": recorded.dropped_lines,
        "end": end,
    });
    let rate = match (data.rate_hz.map(number), recorded.arrival_hz.map(number)) {
        (Some(stated), Some(measured)) => {
            format!("{stated} Hz by the board's clock, {measured} Hz measured here")
        }
        (Some(stated), None) => format!("{stated} Hz by the board's clock"),
        (None, Some(measured)) => format!(
            "{measured} Hz measured here; the lines give none, so give train the board's with --rate"
        ),
        (None, None) => "unknown: too few samples came one after another".into(),
    };
    out.print(&object, |out| {
        line(
            out,
            "Samples",
            format!("{} of {}", count(recorded.samples), data.channels.join(", ")),
        )?;
        line(out, "Labels", labels.join(", "))?;
        line(out, "Rate", rate)?;
        if let Some(first) = &recorded.first_dropped {
            line(
                out,
                "Dropped",
                format!("{} of the lines, the first being {first}", count(recorded.dropped_lines)),
            )?;
        }
        if data.runs.len() > 1 {
            line(
                out,
                "Recordings",
                format!(
                    "{}, parted by gaps or labels; no window will span two",
                    count(data.runs.len())
                ),
            )?;
        }
        line(out, "Saved", file)
    })
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above 0".into())
}
