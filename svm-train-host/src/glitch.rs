//! Finds the one wild value, such as a sensor's 65535, that would flatten all others when scaled.

use crate::examples::Targets;
use crate::statistics::deviation;
use crate::{Examples, Scaling};

/// More far values than this are the data's nature, not a fault.
const MOST_A_COLUMN: usize = 3;
/// How many times a column's standard deviation must be inflated.
const INFLATION: f64 = 50.0;
const LEAST_ROWS: usize = 20;

/// A value for which its row was left out of training.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Glitch {
    /// The row, from 0.
    pub row: usize,
    /// The feature, from 0; `None` for a regression's target.
    pub feature: Option<usize>,
    /// The value.
    pub value: f64,
}

/// Looks at `rows` of the examples. A row is kept if its class could hardly spare it.
pub(crate) fn find(examples: &Examples, rows: &[usize], scaling: Scaling) -> Vec<Glitch> {
    if rows.len() < LEAST_ROWS {
        return Vec::new();
    }
    let means = examples.rows.means();
    let (spreads, ranges) = (examples.rows.deviations(&means), examples.rows.ranges());
    // So few values can inflate the deviation only from this far out; that spares most columns a closer look.
    let reach = (rows.len() as f64 / (MOST_A_COLUMN + 1) as f64).sqrt();
    let suspect = |&feature: &usize| {
        scaling != Scaling::None && ranges[feature].1 - ranges[feature].0 > reach * spreads[feature]
    };
    let of_feature = |feature: usize| {
        (Some(feature), rows.iter().map(|&row| examples.rows.row(row)[feature].into()).collect())
    };
    let targets = if let Targets::Values(values) = &examples.targets {
        Some((None, crate::examples::pick(values, rows)))
    } else {
        None
    };
    let mut glitches = Vec::new();
    for (feature, values) in (0..means.len()).filter(suspect).map(of_feature).chain(targets) {
        glitches.extend(wild(&values).into_iter().map(|index| Glitch {
            row: rows[index],
            feature,
            value: values[index],
        }));
    }
    let members = examples.rows_by_class();
    glitches.retain(|glitch| members[examples.class(glitch.row)].len() > 2 * MOST_A_COLUMN);
    glitches
}

fn wild(values: &[f64]) -> Vec<usize> {
    let middle = crate::statistics::quantile(values.to_vec(), 0.5);
    let distance = |index: usize| (values[index] - middle).abs();
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.select_nth_unstable_by(MOST_A_COLUMN, |&a, &b| distance(b).total_cmp(&distance(a)));
    let usual = deviation(&crate::examples::pick(values, &order.split_off(MOST_A_COLUMN)));
    // A column that is otherwise constant is a rare flag.
    let inflated = usual > 1e-12 * middle.abs() && deviation(values) > INFLATION * usual;
    order.retain(|&index| inflated && distance(index) > INFLATION * usual);
    order.sort_unstable();
    order
}
