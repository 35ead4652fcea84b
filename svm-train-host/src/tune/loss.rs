//! Loss functions for held-out predictions.

use crate::data::statistics::{Bulk, mean};
use crate::data::{Examples, Targets};

/// What tuning a classifier aims for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Metric {
    /// The part of all rows that is right.
    #[default]
    Accuracy,
    /// The mean of the classes' recalls, so that a rare class counts as much as a common one.
    BalancedAccuracy,
}

/// How much each row's loss counts; the mean is 1.
pub(crate) fn loss_weights(examples: &Examples, metric: Metric) -> Vec<f64> {
    let mut totals = vec![0.0; examples.class_count()];
    (0..examples.len()).for_each(|row| totals[examples.class(row)] += examples.weight(row));
    let weight = |row: usize| {
        examples.weight(row)
            / if metric == Metric::BalancedAccuracy { totals[examples.class(row)] } else { 1.0 }
    };
    let typical = mean((0..examples.len()).map(weight));
    (0..examples.len()).map(|row| weight(row) / typical).collect()
}

/// Huber's loss for a regression's errors: their square, but only linear past `knee`, so that one
/// stray target, which no model can predict, does not decide between models.
#[derive(Clone, Copy)]
pub(crate) struct Huber {
    /// Infinite unless some targets are far from all others.
    pub knee: f64,
}

impl Huber {
    pub fn for_targets(targets: &Targets) -> Self {
        let bulk =
            if let Targets::Values(values) = targets { Bulk::of_targets(values) } else { None };
        Self { knee: bulk.map_or(f64::INFINITY, |bulk| Bulk::REACH * bulk.deviation) }
    }

    pub fn loss(self, error: f64) -> f64 {
        let near = error.abs().min(self.knee);
        near * (2.0 * error.abs() - near)
    }

    /// How far from the best's mean loss another's is a tie. What it loses to strays does not count.
    pub fn tie(self, best: &[f64]) -> f64 {
        super::ties::TIE * mean(best.iter().map(|loss| loss.min(self.knee * self.knee)))
    }
}

/// How far a row's own class was ahead of all others, and how much the row counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Margin {
    pub lead: f32,
    weight: f32,
}

impl Margin {
    pub fn new(evidence: &[f32], class: usize, weight: f64) -> Self {
        let others = evidence.iter().enumerate().filter(|&(other, _)| other != class);
        Self {
            lead: evidence[class] - others.fold(f32::MIN, |most, (_, &own)| most.max(own)),
            weight: weight as f32,
        }
    }
}

/// Each row's Brier score for its class against the nearest rival. Unlike an error, that changes
/// little when a row crosses the boundary by chance. The sigmoid has the slope that suits best, so
/// that a model is not judged by how sure it claims to be.
pub(crate) fn brier_losses(margins: &[Margin]) -> Vec<f64> {
    let at = |slope: f32| -> Vec<f64> {
        let loss =
            |Margin { lead, weight }: &Margin| 2.0 * weight / (1.0 + (slope * lead).exp()).powi(2);
        margins.iter().map(|margin| loss(margin).into()).collect()
    };
    let total = |octaves: f32| at(octaves.exp2()).iter().sum::<f64>();
    let mut best = (0.0, total(0.0));
    for step in [2.0, 2.0, 1.0, 0.5, 0.25] {
        let tries = [best.0 - step, best.0 + step].map(|octaves| (octaves, total(octaves)));
        best = tries.into_iter().fold(best, |best, own| if own.1 < best.1 { own } else { best });
    }
    at(best.0.exp2())
}
