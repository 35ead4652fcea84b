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
