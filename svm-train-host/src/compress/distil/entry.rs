//! The models that compete for a budget.

use super::architecture::Architecture;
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

/// How a student is made.
#[derive(Clone)]
pub(crate) struct Learned {
    pub(super) architecture: Architecture,
    pub(super) recipe: Recipe,
    /// The steps of its training.
    pub(super) steps: usize,
    /// Multiplies the usual noise on its inputs, if it has any.
    pub(super) noise: f32,
}

impl Learned {
    pub(super) fn is_noisy(&self) -> bool {
        self.architecture.curves.is_some() || self.recipe == Recipe::Noisy
    }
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
    /// For a classifier, the same with the Brier score at the best temperature in place of errors. It
    /// picks one of many students with far less noise.
    pub(super) soft_loss: f64,
}

impl Entry {
    pub(super) fn learned(&self) -> Option<&Learned> {
        if let ModelKind::Learned(learned) = &self.kind { Some(learned) } else { None }
    }
}

/// One model that was considered for a budget.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Finalist {
    /// `exact`, `linear`, `additive` or `learned`.
    pub kind: &'static str,
    /// Features that it takes.
    pub features: usize,
    /// Knots on all its curves; 0 for none. Before it is trained on all rows, this and its size are
    /// upper bounds.
    pub knots: usize,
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
            knots: model.knots(),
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
pub(crate) fn prefer_small(entries: &mut Vec<Entry>) {
    sort(entries, ties::TIE, |entry| entry.loss);
}

/// As [`prefer_small`], by the soft loss. That is less noisy, so a tie must be closer.
pub(super) fn sort_students(entries: &mut Vec<Entry>) {
    sort(entries, ties::TIE / 4.0, |entry| entry.soft_loss);
}

fn sort(entries: &mut Vec<Entry>, tie: f64, loss: impl Fn(&Entry) -> f64) {
    let is_tied = |entry: &Entry, best: &Entry| loss(entry) <= (1.0 + tie) * loss(best);
    ties::rank(entries, &loss, is_tied, |entry| entry.model.bytes().len());
}
