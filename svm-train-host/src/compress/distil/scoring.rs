//! Scores the models that compete for a budget, on held-out rows and on probes.

use super::distiller::Distiller;
use super::entry::{Entry, ModelKind};
use crate::compress::{Finalist, LostRecall};
use crate::data::statistics::mean;
use crate::data::{Examples, Rows, Targets};
use crate::diagnostics::Result;
use crate::model::DeviceModel;
use crate::svm::{Machine, decide};
use crate::tune::{HeldOut, Huber, Margin, anomaly_threshold, brier_losses, loss_weights};
use svm_infer::engine::winner;
use svm_infer::format::{Decision, KernelKind};

impl Distiller<'_> {
    /// Each probe group's rate, from a model's answers for the held-out rows and for the probes.
    pub(super) fn rates(&self, held: &[f32], probed: &[f32]) -> Vec<f64> {
        let classes: Vec<usize> = if self.teacher.decision == Decision::Anomaly {
            let scores: Vec<f64> = held.iter().map(|&score| score.into()).collect();
            let threshold = self.settings.false_alarms.map_or(0.0, |rate| {
                anomaly_threshold(self.examples, &self.held(), &scores, rate, KernelKind::Rbf).0
            });
            probed.iter().map(|&score| usize::from(f64::from(score) <= threshold)).collect()
        } else {
            probed
                .chunks(self.examples.class_count())
                .map(|evidence| winner(evidence).into())
                .collect()
        };
        self.probes.rates(&classes)
    }

    /// What the finished model has lost, against the exact SVM. If it does not take all of a window's
    /// features, `taken` are those that it does.
    pub fn lost_recalls(
        &self,
        taken: Option<&[usize]>,
        model: &DeviceModel,
    ) -> Result<Vec<LostRecall>> {
        let rows = self.space.encoding.inputs_of(&self.probes.rows);
        let rows = taken.map_or_else(|| rows.clone(), |taken| rows.select_columns(taken));
        let (shape, mut exact) = (self.teacher.shape(), Vec::new());
        let answer = |scores: &[f64]| exact.push(decide(&shape, scores, false).0);
        self.teacher.visit_scores(&self.probes.rows, answer);
        let mut small = Vec::new();
        for part in model.predict_parts(&Examples::from_rows(rows, Vec::new())?) {
            small.extend(part?.classes);
        }
        Ok(self.probes.lost_recalls(&self.probes.rates(&small), &self.probes.rates(&exact)))
    }

    /// An entry's predictions for the held-out rows.
    pub fn held_out(&self, entry: &Entry) -> HeldOut {
        let predictions = match self.examples.classes() {
            Some(classes) => entry
                .answers
                .chunks(classes.names.len())
                .map(|evidence| winner(evidence).into())
                .collect(),
            None => entry.answers.iter().map(|&answer| answer.into()).collect(),
        };
        HeldOut { rows: self.held(), predictions, ..HeldOut::default() }
    }

    pub(super) fn entry(
        &self,
        kind: ModelKind,
        model: DeviceModel,
        answers: Vec<f32>,
        rates: &[f64],
    ) -> Entry {
        let (loss, soft_loss) = self.losses(&answers, rates);
        Entry { kind, model, answers, loss, soft_loss }
    }

    fn losses(&self, answers: &[f32], rates: &[f64]) -> (f64, f64) {
        if self.teacher.decision == Decision::Anomaly {
            let missed = 1.0 - mean(rates.iter().copied());
            return (missed, missed);
        }
        let huber = Huber::for_targets(&self.examples.targets);
        let (examples, held, exact) = (self.examples, self.held(), self.exact_answers());
        let weights = loss_weights(examples, self.settings.metric);
        let width = answers.len() / held.len();
        let row_loss = |((&row, answer), exact): ((&usize, &[f32]), &[f32])| {
            let truth = match &examples.targets {
                Targets::Values(values) => values[row],
                Targets::Unknown => exact[0].into(),
                Targets::Classes(_) => {
                    let class = examples.class(row);
                    let is_wrong = usize::from(winner(answer)) != class;
                    return weights[row] * f64::from(is_wrong);
                }
            };
            // What even the exact SVM loses to a stray target would make every model look tied.
            let stray = (huber.loss(f64::from(exact[0]) - truth) - huber.knee.powi(2)).max(0.0);
            weights[row] * (huber.loss(f64::from(answer[0]) - truth) - stray).max(0.0)
        };
        let hard =
            mean(held.iter().zip(answers.chunks(width)).zip(exact.chunks(width)).map(row_loss));
        let margin = |(&row, answer): (&usize, &[f32])| {
            Margin::new(answer, examples.class(row), weights[row])
        };
        let soft = examples.classes().map_or(hard, |_| {
            mean(brier_losses(
                &held.iter().zip(answers.chunks(width)).map(margin).collect::<Vec<_>>(),
            ))
        });
        let lost_recalls = self.probes.lost_recalls(rates, &self.exact_rates);
        let lost = lost_recalls.iter().map(|loss| loss.exact - loss.found).sum::<f64>()
            / examples.class_count() as f64;
        (hard + lost, soft + lost)
    }

    fn quality(&self, loss: f64) -> f64 {
        if self.teacher.decision == Decision::Regression { loss.sqrt() } else { 1.0 - loss }
    }

    pub fn exact_quality(&self) -> f64 {
        self.quality(self.losses(&self.exact_answers(), &self.exact_rates).0)
    }

    pub fn describe(&self, entry: &Entry) -> Finalist {
        let kind = match entry.kind {
            ModelKind::Exact => "exact",
            ModelKind::Linear(_) => "linear",
            ModelKind::Learned(..) if entry.model.shape.kernel == KernelKind::Linear => "additive",
            ModelKind::Learned(..) => "learned",
        };
        Finalist::new(kind, &entry.model, self.quality(entry.loss))
    }
}

/// For each row, each class's evidence, a value, or an anomaly score as a part of its bias.
pub(super) fn answers(machine: &Machine, raw: &Rows) -> Vec<f32> {
    let (shape, size, mut all) = (machine.shape(), answer_size(machine), Vec::new());
    machine.visit_scores(raw, |scores| match shape.decision {
        Decision::Anomaly | Decision::Regression => all.push((scores[0] / size) as f32),
        _ => all.extend(decide(&shape, scores, true).1),
    });
    all
}

pub(super) fn answer_size(machine: &Machine) -> f64 {
    if machine.decision == Decision::Anomaly {
        machine.outputs[0].bias.abs().max(1e-30)
    } else {
        1.0
    }
}
