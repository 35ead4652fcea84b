//! The commands, and the flags of all but `train`.

use crate::adapt::AdaptArguments;
use crate::check::CheckArguments;
use crate::evaluate::EvaluateArguments;
use crate::export::ExportArguments;
use crate::features::FeaturesArguments;
use crate::import::ImportArguments;
use crate::record::RecordArguments;
use crate::train_arguments::TrainArguments;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;
use svm_train_host::emulate::Core;
use svm_train_host::read::{Decimal, ReadOptions};

/// From sensor data to a small, fast, verified support vector machine on a Cortex-M.
#[derive(Parser)]
#[command(
    name = "microsvm",
    version,
    after_help = "\
Examples:
  microsvm train table.csv -o m.svm
  microsvm train recordings/ --window 128 --hop 32 --rate 50 --budget 4KiB -o m.svm
  microsvm emulate m.svm test.csv --core m0"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object in place of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, tuning whatever is not given
    #[command(
        after_help = "Examples:\n  microsvm train table.csv -o m.svm\n  microsvm train recordings/ --window 128 --hop 32 --rate 50 --budget 4KiB -o m.svm\n  microsvm train healthy.csv --task anomaly --report m.html -o m.svm"
    )]
    Train(Box<TrainArguments>),
    /// Print a prediction for each row or window, as CSV
    #[command(
        after_help = "Examples:\n  microsvm predict m.svm new.csv\n  cat log.csv | microsvm predict m.svm - --scores"
    )]
    Predict(PredictArguments),
    /// Print the features that the device computes for each row or window, as CSV
    #[command(
        after_help = "Examples:\n  microsvm features m.svm log.csv\n  microsvm features m.svm recordings/ --origins"
    )]
    Features(FeaturesArguments),
    /// Compare a model's predictions with the labels
    #[command(
        after_help = "Examples:\n  microsvm evaluate m.svm test.csv\n  microsvm evaluate m.svm recordings/ --report test.html\n  microsvm evaluate new.svm test.csv --against old.svm --min-accuracy 90%"
    )]
    Evaluate(EvaluateArguments),
    /// Teach an adaptable model a wearer, a new class or a machine, as the device would learn it
    #[command(
        after_help = "Examples:\n  microsvm adapt m.svm wearer.csv -o new.svm\n  microsvm adapt m.svm this_fan.csv --normal off,on -o new.svm"
    )]
    Adapt(AdaptArguments),
    /// Run a model in QEMU and compare every result with the host's
    #[command(
        after_help = "Examples:\n  microsvm emulate m.svm test.csv --core m0\n  microsvm emulate m.svm test.csv --core m4f --rows 100 --json"
    )]
    Emulate(EmulateArguments),
    /// Show what is in a model, what it needs, and how it was made
    #[command(after_help = "Examples:\n  microsvm inspect m.svm")]
    Inspect {
        /// The core's clock, as in 48MHz, to give times
        #[arg(long, value_name = "RATE", value_parser = clock)]
        clock: Option<f64>,
        /// The model file
        model: PathBuf,
    },
    /// Show how data files are read, and how they differ from a model's training data
    #[command(
        after_help = "Examples:\n  microsvm check recordings/\n  microsvm check log.txt --columns time,ax,ay,az\n  microsvm check board.csv --model m.svm"
    )]
    Check(CheckArguments),
    /// Convert a LIBSVM or ONNX model
    Import(ImportArguments),
    /// Write a model for Rust or C firmware, for a place in flash, or for LIBSVM
    Export(ExportArguments),
    /// Capture labelled samples from a serial port
    Record(RecordArguments),
    /// Print a script that completes commands and flags in a shell
    #[command(
        after_help = "Examples:\n  source <(microsvm completions bash)\n  microsvm completions fish > ~/.config/fish/completions/microsvm.fish"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct DataArguments {
    /// Data files or folders; - is standard input
    #[arg(required = true, value_name = "DATA")]
    pub paths: Vec<PathBuf>,
    /// The label's column, by name or number; @file or @folder; or a file with a label on each line
    #[arg(long, value_name = "COL", help_heading = "Reading")]
    label: Option<String>,
    /// Take labels and subjects from the end of each path, as in "{subject}/{label}_*"
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, help_heading = "Reading")]
    pattern: Option<String>,
    /// What marks decimals, so that the other mark groups thousands [default: as the numbers show]
    #[arg(long, value_name = "MARK", help_heading = "Reading")]
    decimal: Option<Decimal>,
    /// Names for the columns of a file without a header, as in subject,label,time,ax,ay,az
    #[arg(long, value_delimiter = ',', value_name = "NAMES", help_heading = "Reading")]
    columns: Option<Vec<String>>,
    /// Use only these columns as inputs, in this order
    #[arg(long, value_delimiter = ',', value_name = "NAMES", help_heading = "Reading")]
    channels: Option<Vec<String>>,
    /// Columns that are not inputs
    #[arg(long, value_delimiter = ',', value_name = "COLS", help_heading = "Reading")]
    ignore: Vec<String>,
    /// Columns that are inputs, though they look like a time, an id or a counter
    #[arg(long, value_delimiter = ',', value_name = "COLS", help_heading = "Reading")]
    keep: Vec<String>,
    /// Numbers that mark a missing value, as an empty cell does; `none` says that no number does
    #[arg(long, value_name = "V", value_parser = missing, allow_hyphen_values = true, help_heading = "Reading")]
    pub missing: Option<Missing>,
    /// Samples a second, as firmware states it [default: from the time column]
    #[arg(long, value_name = "HZ", help_heading = "Reading")]
    pub rate: Option<f64>,
    /// Skip and report damaged lines in place of stopping at them
    #[arg(long, help_heading = "Reading")]
    skip_bad_rows: bool,
}

#[derive(Clone, Default)]
pub struct Missing(Vec<f64>);

pub fn missing(text: &str) -> Result<Missing, String> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Missing::default());
    }
    let numbers = text
        .split(',')
        .map(|item| item.trim().parse().ok().filter(|number: &f64| number.is_finite()));
    numbers
        .collect::<Option<_>>()
        .map(Missing)
        .ok_or("give numbers, as in -200 or -200,-999, or `none`".into())
}

impl DataArguments {
    pub fn options(&self) -> ReadOptions {
        let (label, columns, channels) =
            (self.label.clone(), self.columns.clone(), self.channels.clone());
        ReadOptions {
            label,
            pattern: self.pattern.clone(),
            decimal: self.decimal,
            columns,
            channels,
            ignore: self.ignore.clone(),
            keep: self.keep.clone(),
            missing: self.missing.clone().unwrap_or_default().0,
            rate_hz: self.rate,
            skip_bad_rows: self.skip_bad_rows,
            ..ReadOptions::default()
        }
    }
}

#[derive(Args)]
pub struct ModelAndData {
    /// The model file
    pub model: PathBuf,
    #[command(flatten)]
    pub data: DataArguments,
}

#[derive(Args)]
pub struct PredictArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// Also print scores, probabilities, flags, where each row is from, and its label
    #[arg(long)]
    pub scores: bool,
    /// Print one row for each event, with its start and end in samples
    #[arg(long, conflicts_with = "scores")]
    pub events: bool,
}

#[derive(Args)]
pub struct EmulateArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// The core to run on
    #[arg(long, default_value = "m0", ignore_case = true)]
    pub core: Core,
    /// The core's clock, as in 48MHz, to give times
    #[arg(long, value_name = "RATE", value_parser = clock)]
    pub clock: Option<f64>,
    /// Run only the first N rows or windows
    #[arg(long, value_name = "N")]
    pub rows: Option<std::num::NonZeroUsize>,
    /// The firmware's opt-level
    #[arg(long, default_value = "s", value_parser = ["s", "3"])]
    pub opt_level: String,
    /// Build f32 kernels on micromath in place of libm
    #[arg(long)]
    pub micromath: bool,
}

/// In hertz.
pub fn clock(text: &str) -> Result<f64, String> {
    let text = text.to_lowercase();
    let units = [("ghz", 1e9), ("mhz", 1e6), ("khz", 1e3), ("hz", 1.0), ("", 1.0)];
    let rate = |(name, unit): (&str, f64)| {
        Some(unit * text.strip_suffix(name)?.trim().parse::<f64>().ok()?)
    };
    let hertz = units.into_iter().find_map(rate).filter(|hertz| (1e4..=1e10).contains(hertz));
    hertz.ok_or_else(|| "give a clock with its unit, as in 48MHz".into())
}

/// A part of 1, which may be written as a percentage.
pub fn part(text: &str) -> Result<f64, String> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let part = number.trim().parse::<f64>().ok().map(|number| number / whole);
    part.filter(|part| (0.0..=1.0).contains(part))
        .ok_or_else(|| "give a part of 1 or a percentage, as in 0.9 or 90%".into())
}
