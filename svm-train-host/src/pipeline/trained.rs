//! What training gives.

use crate::compress::{Agreement, Finalist, LostRecall};
use crate::data::{Examples, Interval};
use crate::diagnostics::ConfusedPair;
use crate::insight::{Growth, Suspect};
use crate::model::{DeviceModel, SavedModel, Scorecard};
use crate::svm::Fit;
use crate::tune::{FoldMethod, HeldOut, OddSubject, Trial};

/// A model and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model to save.
    pub model: SavedModel,
    /// How the features were learned, if they were. There is then no exact SVM.
    pub learning: Option<Learning>,
    /// The exact solution. With learned features it has no solutions, and its machine is the linear
    /// one that the saved model started from.
    pub fit: Fit,
    /// The time of the final SMO fit alone.
    pub solve_seconds: f64,
    /// `None` if every setting was given and nothing needed calibrating.
    pub validation: Option<Validation>,
    /// How the fixed-point form compares with the exact solution, if it is one of it.
    pub agreement: Option<Agreement>,
    /// What was tried to meet the budget, if there was one.
    pub distillation: Option<Distillation>,
    /// The best model at each size, if the options asked for that.
    pub sweep: Option<Vec<Finalist>>,
    /// Features that far values flatten, if the settings left no other scaling to try.
    pub flattened: Vec<usize>,
    /// Rare classes that were given more weight, as they were mostly missed without it.
    pub rescued: Vec<String>,
    /// The names of the exact solution's features, if categories or missing cells made more of them.
    pub(crate) encoded_names: Option<Vec<String>>,
}

/// How a model's features were learned.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Learning {
    /// The ways of learning them that cross-validation chose from.
    pub recipes: usize,
    /// The features that they were selected from.
    pub candidates: usize,
    /// Whether copies of the recordings at other speeds were learned from too.
    pub warps: bool,
    /// The most that copies were turned, in degrees.
    pub tilt: f64,
    /// The training examples, with the learned features.
    #[serde(skip)]
    pub examples: Examples,
}

/// The device's form of a machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// What goes into flash.
    pub device: DeviceModel,
    /// How the fixed-point form compares with the machine, if it is one of it.
    pub agreement: Option<Agreement>,
    /// What was tried to meet the budget, if there was one.
    pub distillation: Option<Distillation>,
    /// The best model at each size, if the options asked for that.
    pub sweep: Option<Vec<Finalist>>,
}

/// The cross-validated estimate for the saved model.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// How the rows were divided.
    pub method: FoldMethod,
    /// Into how many folds.
    pub folds: usize,
    /// Rows that were held out.
    pub rows: usize,
    /// Every candidate for the exact SVM, the chosen one first; none if its settings were given.
    pub trials: Vec<Trial>,
    /// The held-out results; `None` for anomaly detection.
    pub scorecard: Option<Scorecard>,
    /// For their accuracy or RMSE.
    pub interval: Option<Interval>,
    /// Whether those are clearly better than guessing.
    pub beats_guessing: bool,
    /// Subjects who were left out of setting an anomaly threshold.
    pub odd_subjects: Vec<OddSubject>,
    /// The recordings or rows that are likely mislabelled, the likeliest first.
    pub suspects: Vec<Suspect>,
    /// What more data did for a classifier.
    pub growth: Growth,
    /// The classes that are most often taken for each other, if that is often.
    pub confused: Option<ConfusedPair>,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
}

/// How a budget was met.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Distillation {
    /// The finalists, the chosen one first.
    #[serde(rename = "contenders")]
    pub finalists: Vec<Finalist>,
    /// The exact SVM's quality on the same rows.
    pub exact_quality: f64,
    /// Held-out rows that they were judged on.
    pub rows: usize,
    /// The classes or faults that the saved model misses far more often than the exact SVM.
    #[serde(rename = "lapses")]
    pub lost_recalls: Vec<LostRecall>,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
}

impl Distillation {
    /// Whether the exact SVM itself was chosen.
    pub fn is_exact(&self) -> bool {
        self.finalists.first().is_none_or(|chosen| chosen.kind == "exact")
    }
}
