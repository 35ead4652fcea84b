//! What held-out predictions are judged by.

use crate::options::Metric;
use crate::statistics::{gaussian, mean};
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
    let spreads = rows.deviations(&rows.means());
    let mut values = Vec::new();
    for index in 0..count {
        let (own, other, noise) = (
            rows.row(random.usize(..rows.len())),
            rows.row(random.usize(..rows.len())),
            2.0 * random.f64(),
        );
        for ((&own, &other), spread) in own.iter().zip(other).zip(&spreads) {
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
