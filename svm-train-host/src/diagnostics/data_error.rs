//! Data that do not suit the task.

use super::{Message, Setting, message, worded};

worded! {
    /// The data, or a model, do not suit what was asked.
    pub enum DataError {
        // Values in memory. Rows and features are counted from 1.
        RaggedRows { values: usize, features: usize } => [
            "{values} values do not make rows of {features} features"
        ],
        NotFinite { row: usize, feature: usize, value: f32 } => [
            "row {row}, feature {feature} is {value}"
        ],
        TargetNotFinite { row: usize, value: f64 } => ["the value of row {row} is {value}"],
        BadWeight { row: usize, weight: f64 } => [
            "the weight of row {row} is {weight}; weights must be 0 or more"
        ],
        NoWeightColumn { name: String, columns: Vec<String> } => [
            "no column `{name}` holds weights; the numeric columns are ", (columns.join(", "))
        ],
        WrongCount { count: usize, of: &'static str, rows: usize } => [
            "{count} {of} for {rows} rows"
        ],
        TooManyFeatures { features: usize, limit: usize } => [
            "{features} features are more than the limit of {limit}"
        ],
        DifferentTasks => [
            "one model predicts a number and the other a class, so they cannot be compared"
        ],
        NoCommonRows => ["the two models are scored on no row in common"],
        PartlyLabelled => [
            "either every recording has a label, or none has; the same goes for subjects"
        ],
        InconsistentSamples { rows: usize } => [
            "the labels, subjects, recordings or times do not fit the {rows} rows"
        ],
        InconsistentMachine { features: usize } => [
            "the machine's scaler, vectors and outputs do not fit each other and {features} features"
        ],
        NoRows => ["there are no rows to run"],

        // Labels and targets
        NoLabels { needed_by: &'static str } => ["{needed_by} needs a label for each row"],
        NoTargets => ["regression needs a value for each row"],
        LabelNotNumber { label: String } => [
            "the label `{label}` is not a number, which regression needs"
        ],
        LabelWithZeroByte { label: String } => ["the label {label:?} has a zero byte"],
        OneClass { label: String } => [
            "the data have only one class, `{label}`: classification needs two or more; for normal data alone, use ",
            Task,
            " anomaly"
        ],
        TooManyClasses { classes: usize, limit: usize, numeric: bool } => [
            "the labels make {classes} classes, and the limit is {limit}: ", (label_hint(*numeric))
        ],
        MostlySingleRows { classes: usize, rows: usize, numeric: bool } => [
            "the labels make {classes} classes of {rows} rows, so most have one row: ",
            (label_hint(*numeric))
        ],
        FractionalLabels { classes: usize } => [
            "the labels are {classes} different numbers, not all whole: ", (label_hint(true))
        ],
        IsolatedTargets { values: Vec<f64> } => [
            "several targets are exactly ",
            (commas(values)),
            ", far from all others: if that marks a missing value, say ",
            Missing,
            " ",
            (commas(values)),
            "; if it is a measurement, say ",
            Missing,
            " none"
        ],
        NoSuchLabel { setting: Setting, name: String, labels: Vec<String> } => [
            (*setting), " names `{name}`, but the labels are: ", (labels.join(", "))
        ],
        UnknownLabel { label: String, classes: Vec<String> } => [
            "the label `{label}` is not one of the model's classes (", (classes.join(", ")), ")"
        ],
        NoKnownLabel { labels: Vec<String>, classes: Vec<String> } => [
            "no label in the data (",
            (labels.join(", ")),
            ") is one of the model's classes (",
            (classes.join(", ")),
            "): check ",
            Label
        ],
        NormalUnknown { labels: Vec<String> } => [
            "say with ", Normal, " which labels are normal; they are: ", (labels.join(", "))
        ],
        ClassWithoutRows { class: String } => [
            "the data have no row of class `{class}`, so a smaller model could not learn it"
        ],

        // Training
        TooFewRows { rows: usize } => [
            "training needs at least two rows, and there ",
            (if *rows == 0 { "are none" } else { "is one" })
        ],
        NoEvents => ["events are found in recordings, by a classifier or an anomaly model, and this model is not one"],
        NotAdaptable => ["this model cannot learn: train it again with ", Adaptable],
        TooFewToCalibrate => ["there are too few rows to hold some out for calibration"],
        TooFewToDistil => ["there are too few rows to hold some out, which a budget needs"],
        ConstantFeatures { are_windows: bool, have_offset: bool } => [
            "every feature is constant, so there is nothing to learn from",
            (constant_hint(*are_windows, *have_offset))
        ],
        KernelOverflow => [
            "the kernel's values overflow: use ",
            Scaling,
            " standard, or a lower ",
            Gamma,
            " or ",
            Degree
        ],
        NuInfeasible { nu: f64, problem: String, most: f64 } => [
            Nu, " {nu} is infeasible for {problem}, whose sizes allow at most {most:.4}"
        ],
        NuTooSmall { problem: String } => [
            Nu,
            " is too small for {problem}: they overlap more than it allows, so there is no margin"
        ],
        ExtremeSpread => [
            "a feature's spread is too far from 1 for a budgeted model: change its units"
        ],

        // Recordings
        TooManyChannels { channels: usize } => [
            "{channels} channels are more than the limit of 32: choose some with ", Channels
        ],
        TakesTooLong { samples: usize } => [
            "the takes have about {samples} samples, and the limit is 65024: cut them into windows with ", Window
        ],
        NeedsWindowOrTakes { file: String, recordings: usize, samples: usize, are_takes: bool } => [
            "{file}: these are {recordings} recordings of about {samples} samples, so say ",
            (which_fits(*are_takes)),
            "; if each row is an example of its own, say ",
            Window,
            " 1"
        ],
        RecordingsTooShort { window: usize, longest: usize } => [
            "no recording is long enough for a window of {window} samples: the longest unbroken one has {longest}"
        ],
        ScaleClips { clipped: usize, windows: usize } => [
            "with this ",
            CountsPerUnit,
            ", {clipped} of {windows} windows pass 16 bits: check its units, or leave it out"
        ],
        RateContradicted { stated_hz: f64, timed_hz: f64 } => [
            Rate,
            " says {stated_hz} Hz, but the time column gives {timed_hz:.2} Hz: correct one, or leave ",
            Rate,
            " out"
        ],
        StatedRateDiffers { stated_hz: f64, trained_hz: f64 } => [
            Rate,
            " says {stated_hz} Hz, but the model was trained at {trained_hz} Hz, and firmware refuses a rate over 2% off"
        ],
        TimedRateDiffers { file: String, timed_hz: f64, trained_hz: f64, may_be_clock: bool } => [
            "{file}: the time column gives {timed_hz:.1} Hz, but the model was trained at {trained_hz} Hz, and firmware refuses a rate over 2% off: record at that rate, or train again",
            (clock_hint(*may_be_clock, *trained_hz))
        ],
        NothingSent { port: String, when: String } => [
            "{port}: nothing arrived {when}: check that the board runs a logger on this port"
        ],
        NoSamplesSent { port: String, when: String, line: String, baud: u32 } => [
            "{port}: no samples arrived {when}; the last line was {line}. A sample is a line of numbers, as in 0.1,-0.9,0.2; if the line is garbled, check ",
            Baud,
            " ({baud})"
        ],

        // Import and export
        Unimportable { file: String, line: Option<usize>, problem: Message } => [
            "{file}",
            (line.map(|line| format!(", line {line}")).unwrap_or_default()),
            ": ",
            (problem)
        ],
        ImportTooLarge { file: String, limit_mib: u64 } => [
            "{file}: this is larger than the limit of {limit_mib} MiB for a file to import"
        ],
        CalibrationOfManyClasses { file: String } => [
            "{file}: the probabilities of a CalibratedClassifierCV can be kept only for two classes; import without ",
            Probability,
            ", or use `microsvm train ",
            Probability,
            "`"
        ],
        UnclearFirstIndex { file: String, width: usize } => [
            "{file}: neither index 0 nor {width} has a value, so it is unclear where the indices start; give the data as CSV"
        ],
        ExportOfDistilled => [
            "this model was shrunk to meet a budget, so it is no longer the exact SVM that LIBSVM needs: train or import it without ",
            BudgetBytes
        ],
        ExportOfBareSection => [
            "this is a bare device section, without the exact SVM that LIBSVM needs: export the .svm file that it came from"
        ],
        MachineWithGaps => [
            "a machine that was made elsewhere takes numbers only, but these rows have categories or missing cells"
        ],
        ExportOfCurves => [
            "this model has categories, missing cells or curves, which svm-scale cannot express: train it on whole rows of numbers, with ",
            Scaling,
            " standard"
        ],
        ExportOfSaturating { limit: f32 } => [
            "this model holds its scaled inputs to ±{limit}, which svm-scale cannot do: train it with ",
            Scaling,
            " standard"
        ],
        MixedPrecisions { file: String } => [
            "{file}: one library cannot run both fixed-point and f32 models: give both one ",
            Precision,
            ", or delete this model's files"
        ],
    }
}

fn which_fits(are_takes: bool) -> Message {
    if are_takes {
        message![
            Takes,
            ", as each looks like one gesture or word (or ",
            Window,
            " N if the activity is steady)"
        ]
    } else {
        message![
            Window,
            " N, as the activity looks steady (or ",
            Takes,
            " if each is one gesture or word)"
        ]
    }
}

fn commas(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

fn label_hint(numeric: bool) -> Message {
    if numeric {
        message!["to predict a number, use ", Task, " regress; for raw recordings, give ", Window]
    } else {
        message!["name the label column with ", Label]
    }
}

fn constant_hint(are_windows: bool, have_offset: bool) -> Message {
    match (are_windows, have_offset) {
        (true, _) => message![": check ", CountsPerUnit, " and the sensor"],
        (_, true) => "; inputs keep only seven digits, so take a large offset off first".into(),
        _ => Message::default(),
    }
}

fn clock_hint(may_be_clock: bool, trained_hz: f64) -> Message {
    if may_be_clock {
        message!["; if only the logger's clock is off, say ", Rate, " {trained_hz}"]
    } else {
        Message::default()
    }
}
