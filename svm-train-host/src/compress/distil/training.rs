//! Trains students: briefly on a fold, or to the end on all rows.

use super::architecture::{Architecture, SPARSE_FAN};
use super::distiller::{Distiller, Fold};
use super::entry::Learned;
use super::rounding;
use super::scoring::answer_size;
use super::student::{Schedule, Student};
use super::transfer_set::{Loss, TransferSet};
use crate::compress::{Boxes, Quantised};
use crate::data::statistics::quantile;
use crate::data::{Examples, Rows, pick};
use crate::diagnostics::{Result, Stage};
use crate::svm::Scaler;
use svm_infer::format::Decision;

/// With more classes than this, a batch has few rows of each, so training takes 2.5 times the steps.
const MANY_CLASSES: usize = 12;
/// Steps between chances to cancel.
const STRETCH: usize = 250;

impl Distiller<'_> {
    pub(super) fn steps(&self) -> usize {
        let many_classes = self.examples.class_count() > MANY_CLASSES;
        (3 * self.examples.len()).clamp(1500, 8000) * if many_classes { 5 } else { 2 } / 2
    }

    fn inputs(&self, architecture: &Architecture, raw: &Rows) -> Rows {
        architecture.view(&Scaler { limit: None, ..self.scaler.clone() }.apply(raw))
    }

    fn learn(
        &self,
        student: &mut Student,
        schedule: &Schedule<'_>,
        parts: std::ops::Range<f64>,
        random: &mut fastrand::Rng,
    ) -> Result<()> {
        let [start, end] =
            [parts.start, parts.end].map(|part| (part * schedule.length as f64) as usize);
        (start..end).step_by(STRETCH).try_for_each(|first| {
            student.learn(schedule, first..(first + STRETCH).min(end), random);
            self.monitor.check()
        })
    }

    /// Trains a new student on one fold, for `length` steps.
    pub(super) fn trial(
        &self,
        architecture: &Architecture,
        transfer: &TransferSet,
        fold: &Fold,
        length: usize,
    ) -> Result<Student> {
        let mut random = fastrand::Rng::with_seed(self.settings.seed);
        let inputs = self.inputs(architecture, &transfer.raw);
        let schedule = Schedule { inputs: &inputs, transfer, length, peak: 1.0 };
        let mut student = fold.geometry.student(architecture, transfer, &inputs, &mut random);
        self.learn(&mut student, &schedule, 0.0..0.15, &mut random)?;
        if architecture.shape.sparse {
            student.prune(SPARSE_FAN);
        }
        self.learn(&mut student, &schedule, 0.15..1.0, &mut random)?;
        Ok(student)
    }

    /// As [`answers`], for a student of this fold.
    pub(super) fn student_answers(
        &self,
        student: &Student,
        architecture: &Architecture,
        fold: &Fold,
        raw: &Rows,
    ) -> Vec<f32> {
        let scores = student.scores(&self.inputs(architecture, raw));
        match fold.transfer.loss {
            Loss::Softmax => scores,
            Loss::Logistic => scores.iter().flat_map(|&score| [score, -score]).collect(),
            Loss::Squared { centre, unit } => {
                let size = answer_size(&fold.teacher);
                scores
                    .iter()
                    .map(|&score| ((centre + unit * f64::from(score)) / size) as f32)
                    .collect()
            }
        }
    }

    /// Trains a trial's student further on all rows. The last steps are quantisation-aware: first
    /// the inputs are rounded, then the vectors, and what is still free makes up for each.
    pub fn finish(&self, learned: &Learned) -> Result<Distilled> {
        let (Learned { architecture, recipe, .. }, examples, seed) =
            (learned, self.examples, self.settings.seed);
        let (mut student, mut random) = (learned.student.clone(), fastrand::Rng::with_seed(!seed));
        let transfer = TransferSet::new(examples, self.teacher, &[], &self.scaler, *recipe, seed);
        let inputs = self.inputs(architecture, &transfer.raw);
        let schedule =
            Schedule { inputs: &inputs, transfer: &transfer, length: self.steps(), peak: 0.7 };
        self.learn(&mut student, &schedule, 0.0..0.85, &mut random)?;
        self.monitor.report(Stage::Distilling, 0.95);

        let (mut section, features) =
            (self.space.empty_section(architecture), &architecture.features);
        let scaler = Scaler {
            centres: pick(&self.scaler.centres, features),
            factors: pick(&self.scaler.factors, features),
            limit: None,
        };
        let raw = transfer.raw.select_columns(features);
        let (grid, inputs) =
            rounding::fix_inputs(&mut student, &scaler, architecture.limit, &raw, &mut section)?;
        let schedule = Schedule { inputs: &inputs, ..schedule };
        self.learn(&mut student, &schedule, 0.85..0.925, &mut random)?;
        student.vectors.rate = 0.0;
        self.learn(&mut student, &schedule, 0.925..1.0, &mut random)?;
        if self.teacher.decision == Decision::Anomaly {
            keep_false_alarms(&mut student, &inputs, &transfer, examples.len());
        }
        rounding::fix_outputs(&student, transfer.loss, &mut section);
        Ok(Distilled {
            quantised: Quantised { section, grid, agreement: None },
            examples: examples.with_rows(examples.rows.select_columns(features)),
            boxes: architecture.boxes,
        })
    }
}

/// A finished student, which still lacks its guard and calibration.
pub(crate) struct Distilled {
    pub quantised: Quantised,
    /// The training examples, with only the features that it takes.
    pub examples: Examples,
    /// The guard that the budget has room for.
    pub boxes: Boxes,
}

/// Scales the weights so that the least normal of the first `real` rows score as the teacher's do.
fn keep_false_alarms(student: &mut Student, inputs: &Rows, transfer: &TransferSet, real: usize) {
    let low = |scores: &[f32]| {
        quantile(scores.iter().take(real).map(|&score| score.into()).collect(), 0.01)
    };
    let factor =
        (low(transfer.targets.values()) / low(&student.scores(inputs)).max(1e-6)).clamp(0.1, 10.0);
    student.weights.values.iter_mut().for_each(|weight| *weight *= factor as f32);
}
