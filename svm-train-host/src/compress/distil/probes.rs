//! Per-class recall on probe rows. It shows whether a small model has lost a class or a kind of
//! fault, which a mean over all rows hides.

use crate::data::statistics::{mean, spaced};
use crate::data::{Examples, Rows, Targets, pick};
use crate::features::outliers;
use crate::svm::Scaler;

const ROWS_A_GROUP: usize = 100;
/// In a wider table, only some features get a fault of their own.
const MOST_GROUPS: usize = 96;
/// How far a made-up fault moves a feature, in standard deviations.
const FAULT_SIZE: f32 = 6.0;
/// How much more of one group than of all rows a model may miss.
const ALLOWANCE: f64 = 0.2;

/// A class, or a kind of fault, that the exact SVM finds and a small model often misses.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct LostRecall {
    /// The class or, for anomalies, the input that was disturbed.
    pub name: String,
    /// The part of its rows that the small model finds.
    pub found: f64,
    /// The part that the exact SVM finds.
    pub exact: f64,
}

/// Some training rows of each class or, for anomaly detection, made-up faults of each input.
pub(super) struct Probes {
    pub rows: Rows,
    groups: Vec<Group>,
}

struct Group {
    name: String,
    /// The right answer.
    class: usize,
    rows: usize,
    /// Its part of all the data; 0 for faults.
    share: f64,
}

impl Probes {
    /// None for regression.
    pub fn new(examples: &Examples, scaler: &Scaler, seed: u64) -> Self {
        let (mut values, mut groups) = (Vec::new(), Vec::new());
        let width = examples.rows.width();
        let mut add = |name: &str, class: usize, share: f64, rows: &[f32]| {
            groups.push(Group { name: name.into(), class, rows: rows.len() / width, share });
            values.extend_from_slice(rows);
        };
        match &examples.targets {
            Targets::Values(_) => {}
            Targets::Classes(classes) => {
                for (class, members) in examples.rows_by_class().iter().enumerate() {
                    let rows =
                        examples.rows.select(&pick(members, &spaced(members.len(), ROWS_A_GROUP)));
                    let share = members.len() as f64 / examples.len() as f64;
                    add(&classes.names[class], class, share, rows.values());
                }
            }
            Targets::Unknown => {
                for (name, faults) in faults(examples, scaler, seed) {
                    add(&name, 1, 0.0, &faults);
                }
            }
        }
        Self { rows: Rows::new(values, width), groups }
    }

    /// The part of each group that is right, given each row's predicted class.
    pub fn rates(&self, classes: &[usize]) -> Vec<f64> {
        let mut classes = classes.iter();
        let rate = |group: &Group| {
            mean(classes.by_ref().take(group.rows).map(|&class| f64::from(class == group.class)))
        };
        self.groups.iter().map(rate).collect()
    }

    /// The groups that a model with these [`rates`](Self::rates) has lost, the worst first.
    pub fn lost_recalls(&self, small: &[f64], exact: &[f64]) -> Vec<LostRecall> {
        let all = || self.groups.iter().zip(small.iter().zip(exact));
        let overall: f64 = all().map(|(group, (small, exact))| group.share * (exact - small)).sum();
        let mut lost_recalls: Vec<LostRecall> = all()
            .filter(|(group, (small, exact))| {
                let lost = *exact - *small;
                lost > ALLOWANCE + overall.max(0.0) && lost * group.rows as f64 > 1.5
            })
            .map(|(group, (&found, &exact))| LostRecall { name: group.name.clone(), found, exact })
            .collect();
        lost_recalls.sort_by(|a, b| (a.found - a.exact).total_cmp(&(b.found - b.exact)));
        lost_recalls
    }

    /// Features in an order that serves every kind of fault early: each kind in turn names the one
    /// that sets it furthest from the normal rows.
    pub fn ranking(&self, scaler: &Scaler) -> Vec<usize> {
        let (scaled, width) = (scaler.apply(&self.rows), self.rows.width());
        let mut rows = 0..;
        let by_size = |group: &Group| {
            let sample = scaled.select(&rows.by_ref().take(group.rows).collect::<Vec<_>>());
            let sizes =
                sample.fold_columns(0.0, |sum, _, value| sum + value.abs().min(FAULT_SIZE.into()));
            let mut features: Vec<usize> = (0..width).collect();
            features.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
            features
        };
        let orders: Vec<Vec<usize>> = self.groups.iter().map(by_size).collect();
        let mut is_new = vec![true; width];
        let turns = (0..width).flat_map(|rank| orders.iter().map(move |order| order[rank]));
        turns.filter(|&feature| std::mem::take(&mut is_new[feature])).collect()
    }
}

/// Normal rows with one input disturbed, for each input; and then with all of them disturbed.
fn faults(examples: &Examples, scaler: &Scaler, seed: u64) -> Vec<(String, Vec<f32>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let normal = examples.rows.select(&spaced(examples.len(), ROWS_A_GROUP));
    let mut faults = Vec::new();
    let sign = |row: usize| if row.is_multiple_of(2) { 1.0 } else { -1.0 };
    if let Some(layout) = &examples.layout {
        let changes = [
            (3.0, 0.0, "at three times its amplitude"),
            (1.0, FAULT_SIZE, "at another level"),
            (1.0 / 3.0, 0.0, "at a third of its amplitude"),
        ];
        for (gain, shift, change) in changes {
            for (channel, name) in examples.inputs.iter().enumerate() {
                let spread = layout
                    .mean_feature(channel)
                    .map_or(0.0, |feature| 1.0 / (256.0 * scaler.factors[feature]));
                let rows = (normal.iter().enumerate()).flat_map(|(row, features)| {
                    layout.disturbed(features, channel, gain, sign(row) * shift * spread)
                });
                faults.push((format!("{name} {change}"), rows.collect()));
            }
        }
    } else {
        let (encoding, names) = (examples.encoding(), examples.feature_names());
        let measured: Vec<usize> =
            (0..names.len()).filter(|&feature| encoding.features[feature].is_input()).collect();
        for input in pick(&measured, &spaced(measured.len(), MOST_GROUPS)) {
            let mut rows = normal.values().to_vec();
            for (row, features) in rows.chunks_mut(normal.width()).enumerate() {
                features[input] += sign(row) * FAULT_SIZE / scaler.factors[input];
            }
            faults.push((format!("a far value of {}", names[input]), rows));
        }
    }
    let mixed = outliers(&examples.rows, 3 * ROWS_A_GROUP, &mut random);
    faults.push(("a small change in every input".into(), mixed.values().to_vec()));
    faults
}
