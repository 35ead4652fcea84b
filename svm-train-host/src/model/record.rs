//! What a model file records of its training. All of it is in the host section.

use crate::diagnostics::Setting;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How a model was made. It names no file, so the same data give the same model from anywhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The version of microsvm that trained it.
    pub version: String,
    /// XXH64 of the training data as they were read, in hexadecimal.
    pub data_hash: String,
    /// Each setting that was not left at its default, by its [`Setting::name`]. A switch has no text.
    pub settings: BTreeMap<String, String>,
}

/// What a model loses when an input or a feature is shuffled between rows, most first.
///
/// A loss is a fall in accuracy or, in regression, a rise in RMSE. Equal losses are in the order
/// of how far the scores moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The rows that it was measured on.
    pub rows: usize,
    /// Each channel's or column's place among the inputs, and its loss.
    pub inputs: Vec<(usize, f32)>,
    /// The same for a window's features; none for a table, or if that would have taken too long.
    pub features: Vec<(usize, f32)>,
}

/// Summaries of a sample of the training examples, to compare new data with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// For each number of a summary, the value that is stored as 0.
    pub centres: Vec<f32>,
    /// And what a stored 1 adds to that.
    pub steps: Vec<f32>,
    /// Each example's class; 0 if there are none.
    pub classes: Vec<u8>,
    /// Examples of one subject, recording or stretch have the same number here.
    pub clusters: Vec<u32>,
    /// Summary after summary.
    pub values: Vec<i16>,
}

impl Provenance {
    /// The settings that can be recorded, in the order that reads best.
    const SETTINGS: &[Setting] = {
        use Setting::*;
        &[
            Task,
            Window,
            Takes,
            Hop,
            Rate,
            Families,
            Segments,
            Tilt,
            CountsPerUnit,
            BudgetBytes,
            BudgetFlash,
            BudgetRam,
            BudgetInstructions,
            Core,
            Sweep,
            Precision,
            Probability,
            MinConfidence,
            Reject,
            Adaptable,
            ClassWeights,
            WeightColumn,
            Metric,
            Folds,
            Normal,
            FalseAlarms,
            Kernel,
            Cost,
            Gamma,
            Degree,
            Coef0,
            Nu,
            Epsilon,
            Tolerance,
            Scaling,
            Missing,
            Seed,
        ]
    };

    /// The settings that this version knows, each with its value.
    pub fn known_settings(&self) -> impl Iterator<Item = (Setting, &str)> {
        let value =
            |&setting: &Setting| Some((setting, self.settings.get(setting.name())?.as_str()));
        Self::SETTINGS.iter().filter_map(value)
    }
}

impl Ranking {
    pub(super) fn fits(&self, inputs: usize, features: usize) -> bool {
        self.inputs.iter().all(|input| input.0 < inputs)
            && self.features.iter().all(|feature| feature.0 < features)
    }
}

impl Profile {
    pub fn is_whole(&self) -> bool {
        let (width, rows) = (self.centres.len(), self.classes.len());
        [self.steps.len(), self.clusters.len(), self.values.len()] == [width, rows, width * rows]
            && !self.values.is_empty()
            && self.steps.iter().all(|step| step.is_normal())
            && self.centres.iter().all(|centre| centre.is_finite())
    }
}
