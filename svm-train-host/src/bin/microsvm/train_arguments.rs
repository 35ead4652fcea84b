//! The flags of `train`, and their meaning as library options.

use crate::arguments::DataArguments;
use crate::wording::Misuse;
use clap::Args;
use std::path::PathBuf;
use svm_train_host::emulate::Core;
use svm_train_host::{
    Budget, ClassWeights, Family, FoldChoice, Kernel, KernelKind, Metric, Options, Precision,
    Scaling, Task, WindowOptions,
};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct TrainArguments {
    #[command(flatten)]
    pub data: DataArguments,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL.svm", required_unless_present = "sweep")]
    pub output: Option<PathBuf>,
    /// What to predict
    #[arg(long, default_value = "classify")]
    pub task: Task,
    /// Evaluate the saved model on these data too
    #[arg(long, value_name = "DATA", num_args = 1..)]
    pub test: Vec<PathBuf>,
    /// The test data's own --label, such as a file of their labels
    #[arg(long, value_name = "FILE", requires = "test")]
    pub test_label: Option<String>,
    /// Also write the results, with charts and firmware to paste, as one web page
    #[arg(long, value_name = "FILE.html", requires = "output")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: crate::output::Overwrite,
    /// Seeds the folds and every other random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The data are raw recordings: samples a window, 8 to 65535, or `auto` to search
    #[arg(long, value_name = "N", value_parser = window, group = "recordings", help_heading = "Recordings")]
    pub window: Option<Window>,
    /// Each recording is one example, of any length: a gesture or a word
    #[arg(long, group = "recordings", conflicts_with = "hop", help_heading = "Recordings")]
    takes: bool,
    /// How far the sensor may be turned from how it was recorded
    #[arg(long, value_name = "DEGREES", requires = "recordings", help_heading = "Recordings")]
    tilt: Option<f64>,
    /// Samples from one window to the next [default: half a window]
    #[arg(long, value_name = "N", requires = "recordings", help_heading = "Recordings")]
    hop: Option<usize>,
    /// The sensor's counts in one unit of the data, for all channels or each [default: for recordings, chosen with headroom; a table's values are used as they are]
    #[arg(long, value_delimiter = ',', value_name = "COUNTS", help_heading = "Device")]
    pub counts_per_unit: Vec<f64>,
    /// Families of features [default: learned from all]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "FAMILIES",
        requires = "recordings",
        help_heading = "Recordings"
    )]
    features: Vec<Family>,
    /// Parts of the window for the segments family
    #[arg(
        long,
        default_value_t = 8,
        value_name = "N",
        requires = "features",
        help_heading = "Recordings"
    )]
    segments: usize,

    /// Most flash on --core for the model and its code, as linked from C
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "core", help_heading = "Device")]
    flash: Option<usize>,
    /// Most RAM on --core, with buffers and stack
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "core", help_heading = "Device")]
    ram: Option<usize>,
    /// The core's clock, as in 48MHz, to give times
    #[arg(long, value_name = "RATE", value_parser = crate::arguments::clock, help_heading = "Device")]
    pub clock: Option<f64>,
    /// Most bytes of the model alone, as in 2048 or 2KiB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Device")]
    budget: Option<usize>,
    /// Most instructions a prediction on --core
    #[arg(long, value_name = "N", requires = "core", help_heading = "Device")]
    max_instructions: Option<u64>,
    /// The core that the limits are for
    #[arg(long, ignore_case = true, help_heading = "Device")]
    pub core: Option<Core>,
    /// Print accuracy against size, flash, RAM and instructions
    #[arg(long, help_heading = "Device")]
    pub sweep: bool,
    /// The device's arithmetic
    #[arg(long, default_value = "fixed", help_heading = "Device")]
    precision: Precision,

    /// Calibrate probabilities
    #[arg(long, alias = "probabilities", help_heading = "Decisions")]
    probability: bool,
    /// Call predictions less probable than this unsure, as in 0.8 or 80%; implies --probability
    #[arg(long, value_name = "P", value_parser = fraction, help_heading = "Decisions")]
    min_confidence: Option<f64>,
    /// The part of known inputs that may be called unfamiliar; 0 or `none` leaves the check out [default: 5%]
    #[arg(long, value_name = "RATE", value_parser = rate_or_none, help_heading = "Decisions")]
    reject: Option<f64>,
    /// Let the device learn a wearer, a new class or a machine
    #[arg(long, help_heading = "Decisions")]
    adaptable: bool,
    /// `balanced`, `equal`, or weights as in fall=10,walk=1 [default: equal, unless a rare class is then missed]
    #[arg(long, alias = "class-weights", value_name = "WEIGHTS", value_parser = class_weights, allow_hyphen_values = true, help_heading = "Decisions")]
    class_weight: Option<ClassWeights>,
    /// The column of a table that weighs its rows
    #[arg(long, value_name = "COL", help_heading = "Decisions")]
    pub weight_column: Option<String>,
    /// What tuning aims for
    #[arg(long, default_value = "accuracy", help_heading = "Decisions")]
    metric: Metric,
    /// How a table's rows are held out for tuning and the estimate
    #[arg(long, default_value = "auto", help_heading = "Decisions")]
    folds: FoldChoice,
    /// For --task anomaly, the labels to train on [default: all rows]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "LABELS",
        allow_hyphen_values = true,
        help_heading = "Decisions"
    )]
    pub normal: Vec<String>,
    /// The part of normal rows that may be called anomalies; `none` keeps the textbook threshold [default: 1%]
    #[arg(long, value_name = "RATE", help_heading = "Decisions")]
    false_alarms: Option<String>,

    /// linear, poly, rbf or sigmoid [default: the better of linear and rbf]
    #[arg(long, value_parser = kernel, help_heading = "SVM")]
    kernel: Option<KernelKind>,
    /// C; inf is the hard margin [default: tuned]
    #[arg(long, value_name = "C", help_heading = "SVM")]
    cost: Option<f64>,
    /// The kernel's gamma; alone, it means rbf [default: tuned]
    #[arg(long, help_heading = "SVM")]
    gamma: Option<f64>,
    /// The Gaussian kernel's width: gamma = 1 / (2 sigma^2)
    #[arg(long, conflicts_with = "gamma", help_heading = "SVM")]
    sigma: Option<f64>,
    /// The polynomial's degree [default: 3]
    #[arg(long, help_heading = "SVM")]
    degree: Option<u32>,
    /// The constant in the polynomial and sigmoid kernels [default: 0]
    #[arg(long, help_heading = "SVM")]
    coef0: Option<f64>,
    /// Use nu-SVC or nu-SVR; for --task anomaly the default is 0.05
    #[arg(long, help_heading = "SVM")]
    nu: Option<f64>,
    /// Regression ignores errors up to this [default: 5% of the targets' standard deviation]
    #[arg(long, help_heading = "SVM")]
    epsilon: Option<f64>,
    /// The KKT violation at which the solver stops
    #[arg(long, default_value_t = Options::default().tolerance, help_heading = "SVM")]
    tolerance: f64,
    /// How features are scaled; stored in the model
    #[arg(long, default_value = "auto", help_heading = "SVM")]
    scale: Scaling,
    /// Most bytes of kernel rows that each thread keeps
    #[arg(long, value_name = "SIZE", value_parser = size, default_value = "48MiB", help_heading = "SVM")]
    cache: usize,
}

impl TrainArguments {
    pub fn options(&self) -> Result<Options, Misuse> {
        let misuses = [
            (
                self.sigma.is_some_and(|sigma| sigma <= 0.0 || !sigma.is_finite()),
                "--sigma must be a positive number",
            ),
            (
                self.kernel.is_none() && (self.degree.is_some() || self.coef0.is_some()),
                "--degree and --coef0 need --kernel poly or sigmoid",
            ),
            (
                self.data.rate.is_some() && self.window.is_none() && !self.takes,
                "--rate needs --window or --takes",
            ),
            (
                self.false_alarms.is_some() && self.task != Task::Anomaly,
                "--false-alarms needs --task anomaly",
            ),
            (
                self.weight_column.is_some() && self.window_options().is_some(),
                "--weight-column is for tables; for recordings use --class-weight",
            ),
        ];
        if let Some((_, misuse)) = misuses.into_iter().find(|misuse| misuse.0) {
            return Err(Misuse(misuse.into()));
        }
        let defaults = Options::default();
        let false_alarms = match self.false_alarms.as_deref() {
            None => defaults.false_alarms,
            Some("none") => None,
            Some(rate) => Some(
                fraction(rate)
                    .map_err(|problem| Misuse(format!("--false-alarms {rate}: {problem}")))?,
            ),
        };
        Ok(Options {
            task: self.task,
            kernel: self.kernel,
            gamma: self.gamma.or(self.sigma.map(|sigma| 0.5 / (sigma * sigma))),
            degree: self.degree.unwrap_or(defaults.degree),
            coef0: self.coef0.unwrap_or(defaults.coef0),
            cost: self.cost,
            nu: self.nu,
            epsilon: self.epsilon,
            tolerance: self.tolerance,
            scaling: self.scale,
            folds: self.folds,
            targets_are_real: self.data.missing.is_some(),
            sweep: self.sweep,
            precision: self.precision,
            class_weights: self.class_weight.clone().unwrap_or_default(),
            metric: self.metric,
            probability: self.probability || self.min_confidence.is_some(),
            min_confidence: self.min_confidence,
            normal: self.normal.clone(),
            false_alarms,
            reject: self.reject.unwrap_or(defaults.reject),
            adaptable: self.adaptable,
            budget: Budget {
                bytes: self.budget,
                instructions: self.max_instructions.zip(self.core),
                flash: self.flash.zip(self.core),
                ram: self.ram.zip(self.core),
            },
            cache_bytes: self.cache,
            seed: self.seed,
        })
    }

    /// `None` for a table.
    pub fn window_options(&self) -> Option<WindowOptions> {
        let (counts_per_unit, families) = (self.counts_per_unit.clone(), self.features.clone());
        let window = self
            .window
            .map(|own| own.length().unwrap_or(0))
            .filter(|&window| window != 1)
            .or(self.takes.then_some(0))?;
        Some(WindowOptions {
            window,
            takes: self.takes,
            tilt: self.tilt.unwrap_or(0.0),
            hop: self.hop,
            rate_hz: self.data.rate,
            counts_per_unit,
            families,
            segments: self.segments,
        })
    }
}

/// The value of `--window`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Window {
    Auto,
    Samples(usize),
}

impl Window {
    pub fn length(self) -> Option<usize> {
        if let Self::Samples(length) = self { Some(length) } else { None }
    }
}

fn window(text: &str) -> Result<Window, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Window::Auto);
    }
    text.parse().map(Window::Samples).map_err(|_| "give a number of samples, or `auto`".into())
}

fn rate_or_none(text: &str) -> Result<f64, String> {
    let is_zero = text.trim_end_matches('%').parse() == Ok(0.0);
    if is_zero || text.eq_ignore_ascii_case("none") { Ok(0.0) } else { fraction(text) }
}

fn kernel(text: &str) -> Result<KernelKind, String> {
    let all = [KernelKind::Linear, KernelKind::Polynomial, KernelKind::Rbf, KernelKind::Sigmoid];
    all.into_iter()
        .find(|&kind| Kernel::name(kind).eq_ignore_ascii_case(text))
        .ok_or_else(|| "give linear, poly, rbf or sigmoid".into())
}

pub fn size(text: &str) -> Result<usize, String> {
    let (number, unit) =
        text.split_at(text.find(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(text.len()));
    let unit = match unit.to_lowercase().as_str() {
        "" | "b" => Some(1.0),
        "k" | "kib" => Some(1024.0),
        "kb" => Some(1e3),
        "m" | "mib" => Some(1_048_576.0),
        "mb" => Some(1e6),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit);
    bytes
        .filter(|&bytes| bytes >= 0.0)
        .map(|bytes| bytes as usize)
        .ok_or_else(|| "give bytes, as in 2048, 2KiB or 1MiB".into())
}

fn fraction(text: &str) -> Result<f64, String> {
    crate::arguments::part(text)
        .ok()
        .filter(|&part| part > 0.0 && part < 1.0)
        .ok_or_else(|| "give a part of 1 or a percentage, as in 0.05 or 5%".into())
}

fn class_weights(text: &str) -> Result<ClassWeights, String> {
    if text.eq_ignore_ascii_case("balanced") {
        return Ok(ClassWeights::Balanced);
    } else if text.eq_ignore_ascii_case("equal") {
        return Ok(ClassWeights::Equal);
    }
    let named = text.split(',').map(|item| {
        item.rsplit_once('=')
            .and_then(|(name, weight)| Some((name.trim().to_owned(), weight.trim().parse().ok()?)))
    });
    named
        .collect::<Option<_>>()
        .map(ClassWeights::Named)
        .ok_or_else(|| "give `balanced`, `equal`, or weights as in fall=10,walk=1".into())
}
