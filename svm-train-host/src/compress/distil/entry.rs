//! The models that compete for a budget.

use super::architecture::Architecture;
use super::student::Student;
use super::transfer_set::Recipe;
use crate::model::DeviceModel;
use crate::target::{Core, Footprint};
use crate::tune::{Candidate, ties};

#[derive(Clone)]
pub(crate) enum ModelKind {
    Exact,
    Linear(Candidate),
    Learned(Box<Learned>),
}

/// A student after its short trial on the first fold.
#[derive(Clone)]
pub(crate) struct Learned {
    pub(super) architecture: Architecture,
    pub(super) recipe: Recipe,
    pub(super) student: Student,
}

/// A model that competes for a budget, with its held-out results.
#[derive(Clone)]
pub(crate) struct Entry {
    pub kind: ModelKind,
    /// The model, or one of its size.
    pub model: DeviceModel,
    /// For each held-out row, each class's evidence, or the one score.
    pub answers: Vec<f32>,
    /// The one measure that entries are chosen by. For classes, the error rate plus the mean recall
    /// lost on whole classes; in regression, the mean squared error; for anomalies, the faults missed.
    pub loss: f64,
    /// For a learned classifier, the Brier score against half the label and half the exact SVM. It
    /// picks one of the architectures' short trials with far less noise than errors do.
    pub(super) soft_loss: f64,
}

/// One model that was considered for a budget.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Finalist {
    /// `exact`, `linear` or `learned`.
    pub kind: &'static str,
    /// Features that it takes.
    pub features: usize,
    /// Dimensions that they are projected to; 0 for none.
    pub projected: usize,
    /// Vectors.
    pub vectors: usize,
    /// Size of the device section.
    pub bytes: usize,
    /// Estimated instructions a prediction, for each of [`Core::ALL`].
    pub instructions: [u64; Core::COUNT],
    /// Its whole flash and RAM on each of those.
    pub footprints: [Footprint; Core::COUNT],
    /// Held-out accuracy, less the mean recall of any class that it has lost; in regression RMSE; for
    /// anomalies the part of made-up faults that it finds.
    pub quality: f64,
}

impl Finalist {
    pub(crate) fn new(kind: &'static str, model: &DeviceModel, quality: f64) -> Self {
        Self {
            kind,
            features: model.shape.features as usize,
            projected: model.shape.projected as usize,
            vectors: model.shape.vectors as usize,
            bytes: model.bytes().len(),
            instructions: Core::ALL.map(|core| model.instructions(core)),
            footprints: Core::ALL.map(|core| model.footprint(core)),
            quality,
        }
    }
}

/// Sorts by loss, with a tie going to fewer bytes.
pub(crate) fn prefer_small(entries: &mut Vec<Entry>, loss: impl Fn(&Entry) -> f64) {
    let is_tied = |entry: &Entry, best: &Entry| loss(entry) <= (1.0 + ties::TIE) * loss(best);
    ties::rank(entries, &loss, is_tied, |entry| entry.model.bytes().len());
}
