//! One candidate's held-out results.

use super::{Candidate, Margin, brier_losses};
use crate::data::Examples;
use crate::data::statistics::mean;

/// How one candidate did.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The settings.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The mean held-out loss: error rate, squared error, or for anomalies the chance that a made-up
    /// outlier looks more normal than a real row. For one that was dropped early, this is the chosen
    /// one's loss plus how far it then lagged the leader.
    pub loss: f64,
    /// Held-out rows that it was judged on; fewer if it was dropped early.
    pub rows: usize,
    /// Mean support vectors; 0 for a linear model.
    pub vectors: f64,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
}

/// Predictions for rows that the model making them was not trained on.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldOut {
    pub rows: Vec<usize>,
    /// A class, a value, or an anomaly score as a part of its bias.
    pub predictions: Vec<f64>,
    /// Each class's worst score, row after row; kept only to calibrate probabilities.
    pub evidence: Vec<f32>,
    /// For a classifier, how far each row's own class was ahead of all others.
    pub leads: Vec<f32>,
    pub losses: Vec<f64>,
    /// For a classifier, beside each loss.
    pub margins: Vec<Margin>,
}

impl HeldOut {
    /// With a classifier's leads, from each class's evidence, row after row.
    pub fn with_leads(self, examples: &Examples, evidence: &[f32]) -> Self {
        let rows = evidence
            .chunks(examples.class_count())
            .zip(&self.rows)
            .filter(|_| examples.classes().is_some());
        Self {
            leads: rows
                .map(|(own, &row)| Margin::new(own, examples.class(row), 1.0).lead)
                .collect(),
            ..self
        }
    }

    fn append(&mut self, more: Self) {
        self.rows.extend(more.rows);
        self.predictions.extend(more.predictions);
        self.evidence.extend(more.evidence);
        self.leads.extend(more.leads);
        self.losses.extend(more.losses);
        self.margins.extend(more.margins);
    }
}

/// Whether `losses` pass `others` on the same rows by more than `lead` standard errors.
pub(super) fn lags(losses: &[f64], others: &[f64], lead: f64) -> bool {
    let gaps = || losses.iter().zip(others).map(|(loss, other)| loss - other);
    gaps().sum::<f64>() > lead * gaps().map(|gap| gap * gap).sum::<f64>().sqrt()
}

impl Trial {
    pub(super) fn new(candidate: Candidate) -> Self {
        Self { candidate, loss: 0.0, rows: 0, vectors: 0.0, held_out: HeldOut::default() }
    }

    /// Each row's loss for the final choice. For a classifier, it is half the Brier score.
    pub(super) fn smooth_losses(&self) -> Vec<f64> {
        let HeldOut { losses, margins, .. } = &self.held_out;
        if margins.is_empty() {
            return losses.clone();
        }
        losses
            .iter()
            .zip(brier_losses(margins))
            .map(|(error, brier)| (error + brier) / 2.0)
            .collect()
    }

    pub(super) fn add(&mut self, held_out: HeldOut, vectors: usize) {
        let added = held_out.losses.len();
        self.vectors += (vectors as f64 - self.vectors) * added as f64 / (self.rows + added) as f64;
        self.rows += added;
        self.held_out.append(held_out);
        self.loss = mean(self.held_out.losses.iter().copied());
    }
}
