//! A paired significance test of held-out predictions against guessing.

use super::{FoldMethod, Folds, HeldOut, Huber};
use crate::data::statistics::{deviation, mean};
use crate::data::{Examples, Targets, pick};

/// Whether the predictions beat the mean, or for classes the mean recall of any fixed answer, by three
/// standard errors: two would be too few for the best of many candidates. Copies of a row err together,
/// and so may the rows of one fold, or of one stretch with one label. The largest of those errors counts.
pub(crate) fn beats_guessing(examples: &Examples, folds: &Folds, held_out: &HeldOut) -> bool {
    let found = held_out.rows.iter().copied().zip(held_out.predictions.iter().copied());
    let gains: Vec<f64> = match &examples.targets {
        Targets::Unknown => return true,
        Targets::Values(values) => {
            let (huber, guess) =
                (Huber::for_targets(&examples.targets), mean(pick(values, &held_out.rows)));
            let gain = |(row, predicted): (usize, f64)| {
                huber.loss(guess - values[row]) - huber.loss(predicted - values[row])
            };
            found.map(gain).collect()
        }
        Targets::Classes(classes) => {
            let (mut sizes, mut answers) =
                (vec![0.0; classes.names.len()], vec![0.0; classes.names.len()]);
            for (row, predicted) in found.clone() {
                sizes[examples.class(row)] += 1.0;
                answers[predicted as usize] += 1.0 / held_out.rows.len() as f64;
            }
            // Each class counts the same, against how often it is the answer for any row.
            let gain = |(row, predicted): (usize, f64)| {
                let class = examples.class(row);
                (f64::from(predicted as usize == class) - answers[class]) / sizes[class]
            };
            found.map(gain).collect()
        }
    };
    let usual = mean(gains.iter().copied());
    let (mut by_fold, mut by_original) = (vec![None; folds.count()], vec![None; examples.len()]);
    for (&row, gain) in held_out.rows.iter().zip(&gains) {
        *by_fold[folds.of(row)].get_or_insert(0.0) += gain - usual;
        *by_original[folds.original(row)].get_or_insert(0.0) += gain - usual;
    }
    let place = |row: usize| (folds.of(row), examples.class(row));
    let mut rows: Vec<(usize, f64)> =
        held_out.rows.iter().copied().zip(gains.iter().copied()).collect();
    examples.times.iter().for_each(|times| rows.sort_by_key(|gain| times[gain.0]));
    let by_stretch: Vec<f64> = (rows.chunk_by(|a, b| place(a.0) == place(b.0)))
        .map(|stretch| stretch.iter().map(|gain| gain.1 - usual).sum())
        .filter(|_| folds.method != FoldMethod::Shuffled && examples.class_count() > 1)
        .collect();
    let [by_fold, by_original] =
        [by_fold, by_original].map(|sums| Vec::from_iter(sums.into_iter().flatten()));
    let error = |parts: &[f64]| {
        deviation(parts) * parts.len() as f64 / (parts.len() as f64 - 1.0).max(1.0).sqrt()
    };
    gains.iter().sum::<f64>()
        > 3.0 * error(&by_original).max(error(&by_fold)).max(error(&by_stretch))
}
