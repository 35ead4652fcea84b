//! What the user should know about data or a model, each with what to do.

use super::numbers::{count, counted, first_few, percent};
use super::{Message, message, worded};

worded! {
    /// Something that is no error, but may not be what the user wants. `unit` is what an example is called.
    pub enum Advice {
        // Data
        UnknownRate => [
            "the rate is unknown, so the device cannot check its sensor's: give ", Rate
        ],
        ClippedWindows { windows: usize } => [
            "{windows} windows have samples far outside all others, which were clipped"
        ],
        Flattened { features: Vec<String> } => [
            "a few far values flatten the rest of ",
            (first_few(features.iter(), 8)),
            ": try ",
            Scaling,
            " saturating, or leave a setting open to have that tried"
        ],
        Constant { features: Vec<String> } => [
            "features that never vary are ignored: ", (first_few(features.iter(), 8))
        ],
        Coarse { features: Vec<String> } => [
            "inputs keep only seven digits, which hides small changes in ",
            (first_few(features.iter(), 8)),
            ": take the large offset off, here and in the firmware"
        ],
        TooFewToValidate { unit: &'static str } => [
            "there are too few {unit}s to hold some out, so nothing was tuned or estimated: record more"
        ],
        TooFewForThreshold { rate: f64, unit: &'static str } => [
            (percent(*rate)),
            " false alarms needs ",
            (format!("{:.0}", 1.0 / rate)),
            " {unit}s to be set, so this threshold is a guess: record more"
        ],

        // Training
        NoBetterThanGuessing { unit: &'static str, folds_are_stretches: bool } => [
            "on held-out {unit}s the model is no better than guessing: check the labels, or record more or other inputs",
            (only_if(*folds_are_stretches, message!["; if the rows are not a series in time, say ", Folds, " shuffled"]))
        ],
        LostClass { class: String, unit: &'static str, found: f64, exact: f64 } => [
            "the saved model finds ",
            (percent(*found)),
            " of the training {unit}s of `{class}`, where the exact SVM finds ",
            (percent(*exact)),
            ": give a larger ",
            BudgetBytes
        ],
        LostFault { fault: String, found: f64, exact: f64 } => [
            "the saved model finds ",
            (percent(*found)),
            " of made-up faults with {fault}, where the exact SVM finds ",
            (percent(*exact)),
            ": give a larger ",
            BudgetBytes
        ],
        WeightedUp { classes: Vec<String> } => [
            "`",
            (classes.join("`, `")),
            "` is so rare that it was mostly missed, so it was given the weight of the commonest class, at the price of more false alarms: ",
            ClassWeights,
            " sets another balance"
        ],
        KernelDoesNotEnclose => [
            "only the rbf kernel encloses the normal data; this one misses anomalies in some directions"
        ],
        LabelsMayBeAmounts => [
            "the labels are numbers, and most are missed: if they are amounts, use ",
            Task,
            " regress"
        ],
        WeakInTraining { weak: WeakClass, may_balance: bool } => [
            "{weak}: record more of it",
            (only_if(*may_balance, message![", or try ", ClassWeights, " balanced"]))
        ],
        Confused { pair: ConfusedPair } => [
            "`",
            (pair.classes.join("` and `")),
            "` are confused on ",
            (percent(pair.rate)),
            " of their rows, which is ",
            (percent(pair.share)),
            " of all mistakes: record more of both, add a sensor that tells them apart, or make them one class"
        ],
        MoreExamples { gain: f64, name: &'static str } => [
            "accuracy is still rising with more {name}, by ",
            (points(*gain)),
            " from half of them to all: record more"
        ],
        MoreSubjects { gain: f64 } => [
            "accuracy is still rising with more subjects, by ",
            (points(*gain)),
            " from half of them to all: record more people or machines"
        ],
        LevelledOff { name: &'static str } => [
            "accuracy has stopped rising with more {name}, so more of the same will not help: check the labels, or try other inputs"
        ],
        BetweenSubjects { gain: f64 } => [
            "much of the loss lies between subjects: a model that has seen some of a wearer's own data gains ",
            (points(*gain)),
            ", and with ",
            Adaptable,
            " the device can learn from its wearer"
        ],
        PoorSettings { vectors: usize, rows: usize } => [
            (count(*vectors)),
            " of ",
            (count(*rows)),
            " rows are support vectors, so gamma is far too small or large, or C too small: leave both out to have them tuned"
        ],
        ClassesOverlap { vectors: usize, rows: usize } => [
            (count(*vectors)),
            " of ",
            (count(*rows)),
            " rows are support vectors, so the classes overlap heavily: try other features or more data"
        ],
        LargeModel { bytes: usize, is_float: bool } => [
            "the model is large (",
            (count(*bytes)),
            " bytes): ",
            BudgetBytes,
            " 4KiB",
            (if *is_float { " in fixed point" } else { "" }),
            " learns a small one, and ",
            Sweep,
            " shows the choice"
        ],

        // Predictions
        Weak { weak: WeakClass } => ["{weak}"],
        UnknownClass { class: String, rows: usize } => [
            "the model has no class `{class}`, so its {rows} rows are not scored"
        ],
        SharedRows { shared: usize, rows: usize } => [
            (count(*shared)),
            " of the ",
            (count(*rows)),
            " test rows are also in the training data, which can flatter the test result"
        ],
        ClippedRows { rows: usize } => [
            (counted(*rows, "row")),
            " clipped to the model's range; predict ",
            Scores,
            " marks which"
        ],
        UnfamiliarRows { unfamiliar: usize, rows: usize } => [
            (count(*unfamiliar)),
            " of ",
            (count(*rows)),
            " rows are unlike the training data: if they are of its classes, check units and axes; ",
            Scores,
            " marks them"
        ],
    }
}

impl Advice {
    /// For `rows` predictions, of which so many were `clipped` and `unfamiliar`.
    pub fn on_flags(rows: usize, clipped: usize, unfamiliar: usize) -> Vec<Self> {
        let clipped = (clipped > 0).then_some(Self::ClippedRows { rows: clipped });
        let unfamiliar =
            (unfamiliar > rows / 5).then_some(Self::UnfamiliarRows { unfamiliar, rows });
        clipped.into_iter().chain(unfamiliar).collect()
    }
}

/// Two classes that are taken for each other.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct ConfusedPair {
    /// Their names.
    pub classes: [String; 2],
    /// The part of their rows that is taken for the other of the two.
    pub rate: f64,
    /// The part of all mistakes that these are.
    pub share: f64,
}

/// A class that does far worse than the whole.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WeakClass {
    /// The class.
    pub name: String,
    /// Its rows.
    pub rows: usize,
    /// The part of them that is right.
    pub recall: f64,
    /// The class that it is most often taken for.
    pub taken_for: String,
}

impl std::fmt::Display for WeakClass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self { name, taken_for, .. }, recall, rows) =
            (self, percent(self.recall), count(self.rows));
        write!(
            f,
            "weak class: `{name}` is right on only {recall} of its {rows} rows, and is mostly taken for `{taken_for}`"
        )
    }
}

fn only_if(holds: bool, message: Message) -> Message {
    if holds { message } else { Message::default() }
}

fn points(gain: f64) -> String {
    format!("{:.1} points", 100.0 * gain)
}
