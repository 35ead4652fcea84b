//! What held-out predictions are judged by.

use crate::examples::Targets;
use crate::options::Metric;
use crate::scale::flattened;
use crate::statistics::{Bulk, gaussian, mean};
use crate::{Examples, Rows};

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

/// Stand-ins for the anomalies that training never sees: rows with half their features taken from
/// another row, which falls between clusters, and rows with noise, which falls outside them.
pub(crate) fn outliers(rows: &Rows, count: usize, random: &mut fastrand::Rng) -> Rows {
    let whole = rows.deviations(&rows.means());
    // Far values may be strays or a second normal state, so outliers come at both scales, and
    // from between and beyond them.
    let (mut bulk, far, ranges) = (whole.clone(), flattened(rows), rows.ranges());
    far.iter().for_each(|(feature, own)| bulk[*feature] = own.deviation);
    let mut values = Vec::new();
    for index in 0..count {
        let spreads = if index % 4 == 0 { &bulk } else { &whole };
        let (own, other, noise) = (
            rows.row(random.usize(..rows.len())),
            rows.row(random.usize(..rows.len())),
            2.0 * random.f64(),
        );
        if index % 4 == 3 && !far.is_empty() {
            let feature = far[random.usize(..far.len())].0;
            let (low, high) = ranges[feature];
            values.extend_from_slice(own);
            values[index * rows.width() + feature] =
                (low + (3.0 * random.f64() - 1.0) * (high - low)) as f32;
            continue;
        }
        for ((&own, &other), spread) in own.iter().zip(other).zip(spreads) {
            values.push(if index % 2 == 0 {
                own + (noise * spread * gaussian(random)) as f32
            } else if random.bool() {
                own
            } else {
                other
            });
        }
    }
    Rows::new(values, rows.width())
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

    /// How far from the best's mean loss another's is a tie: 2% of the part that is not from strays.
    pub fn tie(self, best: &[f64]) -> f64 {
        0.02 * mean(best.iter().map(|loss| loss.min(self.knee * self.knee)))
    }
}
