//! Thins data, so that a page of a million rows is as small and quick as any other.

use crate::data::Examples;
use crate::model::DeviceModel;
use crate::target::Core;
use svm_infer::format::{Decision, MAX_CLASSES};

/// About the most marks in a chart.
pub const MOST_POINTS: usize = 1500;
/// The device's instructions that one figure may spend: a fraction of a second on a host.
const WORK: u64 = 3_000_000_000;

/// How many predictions a figure can afford.
pub fn affordable(device: &DeviceModel) -> usize {
    (WORK / device.instructions(Core::M4f).max(1)).clamp(MOST_POINTS as u64, 20_000) as usize
}

/// At most `most` of the indices below `count`, rising. Even steps could fall in with labels that
/// repeat, so they are drawn at random, the same on every run.
pub fn indices(count: usize, most: usize) -> Vec<usize> {
    let mut chosen = fastrand::Rng::with_seed(0).choose_multiple(0..count, most);
    chosen.sort_unstable();
    chosen
}

/// Rows to predict: a fair sample.
pub fn to_predict(device: &DeviceModel, examples: &Examples) -> Examples {
    examples.select(&indices(examples.len(), affordable(device)))
}

/// Rows to draw, in which rare classes still show.
pub fn to_draw(device: &DeviceModel, examples: &Examples) -> Examples {
    if device.shape.decision == Decision::Regression || examples.class_count() > MAX_CLASSES {
        examples.select(&indices(examples.len(), MOST_POINTS))
    } else {
        examples.thinned(&(0..examples.len()).collect::<Vec<_>>(), MOST_POINTS)
    }
}
