//! Scores the models that compete for a budget, on held-out rows and on probes.

use super::distiller::Distiller;
use super::entry::{Entry, ModelKind};
use super::transfer_set::softmax;
use crate::compress::{Finalist, LostRecall};
use crate::data::statistics::mean;
use crate::data::{Examples, Rows, Targets};
use crate::diagnostics::Result;
use crate::model::DeviceModel;
use crate::svm::{Machine, decide};
use crate::tune::{HeldOut, Huber, anomaly_threshold, loss_weights};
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

    /// What the finished model has lost, against the exact SVM.
    pub fn lost_recalls(&self, kind: &ModelKind, model: &DeviceModel) -> Result<Vec<LostRecall>> {
        let mut rows = self.probes.rows.clone();
        if let ModelKind::Learned(learned) = kind {
            rows = rows.select_columns(&learned.architecture.features);
        }
        let (shape, mut exact) = (self.teacher.shape(), Vec::new());
        let answer = |scores: &[f64]| exact.push(decide(&shape, scores, false).0);
        self.teacher.visit_scores(&self.probes.rows, None, answer);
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
        let row_losses = |((&row, answer), exact): ((&usize, &[f32]), &[f32])| {
            let truth = match &examples.targets {
                Targets::Values(values) => values[row],
                Targets::Unknown => exact[0].into(),
                Targets::Classes(_) => {
                    let class = examples.class(row);
                    let aims = softmax(exact, 2.0)
                        .into_iter()
                        .enumerate()
                        .map(|(other, chance)| (chance + f32::from(other == class)) / 2.0);
                    let brier: f32 = softmax(answer, if width == 2 { 0.5 } else { 1.0 })
                        .iter()
                        .zip(aims)
                        .map(|(chance, aim)| (chance - aim).powi(2))
                        .sum();
                    return (
                        weights[row] * f64::from(usize::from(winner(answer)) != class),
                        weights[row] * f64::from(brier),
                    );
                }
            };
            // What even the exact SVM loses to a stray target would make every model look tied.
            let stray = (huber.loss(f64::from(exact[0]) - truth) - huber.knee.powi(2)).max(0.0);
            let loss = weights[row] * (huber.loss(f64::from(answer[0]) - truth) - stray).max(0.0);
            (loss, loss)
        };
        let (hard, soft): (Vec<f64>, Vec<f64>) =
            held.iter().zip(answers.chunks(width)).zip(exact.chunks(width)).map(row_losses).unzip();
        let lost_recalls = self.probes.lost_recalls(rates, &self.exact_rates);
        let lost: f64 = lost_recalls.iter().map(|loss| loss.exact - loss.found).sum();
        (mean(hard) + lost / examples.class_count() as f64, mean(soft))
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
            ModelKind::Learned(..) => "learned",
        };
        Finalist::new(kind, &entry.model, self.quality(entry.loss))
    }
}

/// For each row, each class's evidence, a value, or an anomaly score as a part of its bias.
pub(super) fn answers(machine: &Machine, raw: &Rows) -> Vec<f32> {
    let (shape, size, mut all) = (machine.shape(), answer_size(machine), Vec::new());
    machine.visit_scores(raw, None, |scores| match shape.decision {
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
