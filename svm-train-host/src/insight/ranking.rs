//! Permutation importance (Breiman, 2001): what a saved model loses when an input's values are
//! shuffled between rows. A channel takes with it every feature that it goes into.

use crate::data::statistics::mean;
use crate::data::{Examples, Rows};
use crate::diagnostics::{DataError, Result};
use crate::model::{DeviceModel, Predictions, Ranking, SavedModel};
use rayon::prelude::*;
use svm_infer::format::{Decision, KernelKind};

/// With fewer rows, a ranking is mostly noise; more add little.
const LEAST_ROWS: usize = 48;
const MOST_ROWS: usize = 2000;
/// The multiplications of a ranking that is asked for: a few seconds at most.
const THOROUGH_WORK: u64 = 3_000_000_000;

/// About how many multiplications' time a prediction takes on the host.
pub(crate) fn prediction_work(device: &DeviceModel) -> u64 {
    let (features, projected) =
        (u64::from(device.shape.features), u64::from(device.shape.projected));
    let dimensions = if projected == 0 { features } else { projected };
    let kernels = u64::from(device.shape.vectors) * (dimensions + 16);
    // A linear model's weights take the device's own loop, and not the host's wide one.
    let each = if device.shape.kernel == KernelKind::Linear { 16 } else { 1 };
    1000 + 32 * device.width() as u64
        + features * projected
        + kernels
        + each * device.coefficients as u64
}

impl SavedModel {
    /// Ranks the inputs and features on these examples. Those that the model was not trained on tell
    /// most. `normal` is as for [`evaluate`](Self::evaluate).
    pub fn rank(&self, examples: &Examples, normal: &[String]) -> Result<Option<Ranking>> {
        rank_within(self, examples, &Vec::from_iter(0..examples.len()), normal, THOROUGH_WORK)
    }
}

/// Ranks on as many of `rows` as `work` allows; `None` if those are too few.
pub(crate) fn rank_within(
    model: &SavedModel,
    examples: &Examples,
    rows: &[usize],
    normal: &[String],
    work: u64,
) -> Result<Option<Ranking>> {
    let device = &model.device;
    let affordable = |passes: usize| {
        let count = (work / prediction_work(device) / (passes as u64 + 1)).min(MOST_ROWS as u64);
        Some(rows.len().min(count as usize)).filter(|&count| count >= LEAST_ROWS.min(rows.len()))
    };
    let Some(count) = affordable(device.inputs()).filter(|&count| count > 1) else {
        return Ok(None);
    };
    let mut rows = rows.to_vec();
    fastrand::Rng::with_seed(0).shuffle(&mut rows);
    let sample = examples.select(&rows[..count]);
    // Training may have kept only some of a window's features, or learned others.
    let features = match (&device.layout, &sample.layout, &sample.clips) {
        (Some(own), Some(given), Some(clips)) if own != given => own.features_of(clips)?,
        _ => sample.rows.clone(),
    };
    let trial = Trial { device, truth: truth(model, &sample, normal)?, features };
    let alone = |count: usize| Vec::from_iter((0..count).map(|feature| vec![feature]));
    let Some(layout) = &device.layout else {
        let inputs = trial.rank(&alone(device.inputs()), count)?;
        return Ok(Some(Ranking { rows: count, inputs, features: Vec::new() }));
    };
    let sources = layout.feature_channels();
    let of_channel = |channel: usize| {
        (0..sources.len()).filter(|&feature| sources[feature] >> channel & 1 != 0).collect()
    };
    let by_feature = affordable(device.width());
    let count = by_feature.unwrap_or(count).min(count);
    let inputs = trial.rank(&Vec::from_iter((0..device.inputs()).map(of_channel)), count)?;
    let features = trial.rank(&alone(by_feature.map_or(0, |_| device.width())), count)?;
    Ok(Some(Ranking { rows: count, inputs, features }))
}

/// Each row's value, or its class in the model's numbering. Rows without labels count as normal.
fn truth(model: &SavedModel, sample: &Examples, normal: &[String]) -> Result<Vec<f64>> {
    match (model.device.shape.decision, sample.classes()) {
        (Decision::Regression, _) => sample.numbers(),
        (_, Some(labels)) => {
            Ok(model.true_classes(labels, normal)?.codes.into_iter().map(f64::from).collect())
        }
        (Decision::Anomaly, None) => Ok(vec![0.0; sample.len()]),
        (_, None) => Err(DataError::NoLabels { needed_by: "ranking" }.into()),
    }
}

/// Rows in random order, so that each can take its neighbour's values.
struct Trial<'a> {
    device: &'a DeviceModel,
    features: Rows,
    truth: Vec<f64>,
}

impl Trial<'_> {
    /// Each group of features with its loss on the first `count` rows, most first.
    fn rank(&self, groups: &[Vec<usize>], count: usize) -> Result<Vec<(usize, f32)>> {
        let whole = self.predict(&[], count)?;
        let judge = |(place, group): (usize, &Vec<usize>)| {
            let found = self.predict(group, count)?;
            let moved = mean(found.scores.iter().zip(&whole.scores).map(|(a, b)| (a - b).abs()));
            Ok((place, (self.error(&found) - self.error(&whole)) as f32, moved))
        };
        let mut losses: Vec<_> = groups.par_iter().enumerate().map(judge).collect::<Result<_>>()?;
        losses.retain(|loss| loss.1.is_finite());
        losses.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.2.total_cmp(&a.2)));
        Ok(losses.into_iter().map(|(place, loss, _)| (place, loss)).collect())
    }

    fn predict(&self, shuffled: &[usize], count: usize) -> Result<Predictions> {
        let width = self.features.width();
        let mut values = self.features.values()[..count * width].to_vec();
        for (row, own) in values.chunks_mut(width).enumerate() {
            let other = self.features.row((row + 1) % count);
            shuffled.iter().for_each(|&feature| own[feature] = other[feature]);
        }
        self.device.predict_values(&values, width)
    }

    /// The error rate or the RMSE.
    fn error(&self, found: &Predictions) -> f64 {
        if self.device.shape.decision == Decision::Regression {
            return mean(found.scores.iter().zip(&self.truth).map(|(a, b)| (a - b).powi(2))).sqrt();
        }
        let scored = found.classes.iter().zip(&self.truth);
        let scored = scored.filter(|row| (*row.1 as usize) < self.device.classes.len());
        mean(scored.map(|(&found, &truth)| f64::from(found != truth as usize)))
    }
}
