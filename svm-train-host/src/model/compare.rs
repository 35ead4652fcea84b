//! Compares two models on the same rows, by a paired test over subjects or recordings.

use crate::data::statistics::mean;
use crate::data::{Clusters, Examples, Interval, LEAST_CLUSTERS};
use crate::diagnostics::{DataError, Result};
use crate::model::{Evaluation, Scorecard};
use serde::Serialize;
use std::collections::HashMap;

/// Whether a model is better than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// By more than noise.
    Better,
    /// By more than noise.
    Worse,
    /// The data cannot tell.
    WithinNoise,
}

/// A new model against an old one. Figures are accuracies or, in regression, RMSEs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The rows or windows that both were scored on.
    pub rows: usize,
    /// The new model's figure.
    pub new: f64,
    /// The old model's figure.
    pub old: f64,
    /// The new less the old.
    pub difference: f64,
    /// For the difference; `None` with a single row.
    pub interval: Option<Interval>,
    /// Whether that interval excludes 0, and on which side.
    pub verdict: Verdict,
    /// Whether the verdict is either `Better` or `Worse`.
    pub significant: bool,
}

impl Comparison {
    /// Each model comes as its examples of the same data, and its evaluation on them.
    ///
    /// If the windows differ, each of the new model's is paired with the old one's whose middle is
    /// nearest. A label that only one model knows counts as the other's mistake.
    pub fn new(new: (&Examples, &Evaluation), old: (&Examples, &Evaluation)) -> Result<Self> {
        let is_regression =
            |results: &Evaluation| matches!(results.scorecard, Scorecard::Values(_));
        if is_regression(new.1) != is_regression(old.1) {
            return Err(DataError::DifferentTasks.into());
        }
        let losses = |(row, other): (usize, usize)| {
            let both = [*new.1.losses.get(row)?, *old.1.losses.get(other)?];
            (both != [None; 2]).then(|| (row, both.map(|loss| loss.unwrap_or(1.0))))
        };
        let paired: Vec<_> = pairs(new.0, old.0).into_iter().filter_map(losses).collect();
        if paired.is_empty() {
            return Err(DataError::NoCommonRows.into());
        }
        let [new_loss, old_loss] = [0, 1].map(|side| mean(paired.iter().map(|pair| pair.1[side])));
        let gains = paired.iter().map(|&(row, [new, old])| (row, old - new));
        let gain = Clusters::new(new.0, LEAST_CLUSTERS, false).mean(gains).map(|found| found.1);
        let verdict = match gain {
            Some(gain) if gain.low > 0.0 => Verdict::Better,
            Some(gain) if gain.high < 0.0 => Verdict::Worse,
            _ => Verdict::WithinNoise,
        };
        let (new, old, interval) = if is_regression(new.1) {
            // A difference of two roots is that of their squares over their sum.
            let (new, old) = (new_loss.sqrt(), old_loss.sqrt());
            let sum = (new + old).max(f64::MIN_POSITIVE);
            (
                new,
                old,
                gain.map(|gain| Interval { low: -gain.high / sum, high: -gain.low / sum, ..gain }),
            )
        } else {
            (1.0 - new_loss, 1.0 - old_loss, gain)
        };
        let significant = verdict != Verdict::WithinNoise;
        Ok(Self {
            rows: paired.len(),
            new,
            old,
            difference: new - old,
            interval,
            verdict,
            significant,
        })
    }
}

/// Each of the new model's rows, with the old one's that is of the same data.
fn pairs(new: &Examples, old: &Examples) -> Vec<(usize, usize)> {
    if new.origins.is_none() || old.origins.is_none() {
        return (0..new.len()).map(|row| (row, row)).filter(|_| new.len() == old.len()).collect();
    }
    if new.layout.is_some() != old.layout.is_some() {
        return Vec::new();
    }
    // Models of a table may skip different rows, so there only the lines agree.
    fn place(examples: &Examples, row: usize) -> Option<([Option<&str>; 3], u64)> {
        let origin = examples.origin(row)?;
        let middle = match &examples.layout {
            Some(layout) => origin.start + u64::from(layout.windowing.window / 2),
            None => origin.line.map_or(origin.start, u64::from),
        };
        Some(([origin.file, origin.recording, examples.label(row)], middle))
    }
    let mut known: HashMap<_, Vec<(u64, usize)>> = HashMap::new();
    for (row, (key, middle)) in (0..old.len()).filter_map(|row| Some((row, place(old, row)?))) {
        known.entry(key).or_default().push((middle, row));
    }
    known.values_mut().for_each(|rows| rows.sort_unstable());
    let nearest = |row: usize| {
        let (key, middle) = place(new, row)?;
        let rows = known.get(&key)?;
        let after = rows.partition_point(|other| other.0 < middle);
        let around = &rows[after.saturating_sub(1)..rows.len().min(after + 1)];
        let &(found, other) = around.iter().min_by_key(|other| other.0.abs_diff(middle))?;
        (new.layout.is_some() || found == middle).then_some((row, other))
    };
    (0..new.len()).filter_map(nearest).collect()
}
