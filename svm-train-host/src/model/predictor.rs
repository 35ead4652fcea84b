//! Predicting again and again, and scores by class.

use super::{DeviceModel, Predictions};
use crate::diagnostics::Result;
use crate::svm::pairs;
use svm_infer::engine::{Fixed, Float};
use svm_infer::format::Decision;
use svm_infer::{Error, Model};

/// A model that stays loaded. Loading checks every byte, which takes longer than predicting a row.
pub struct Predictor<'a> {
    device: &'a DeviceModel,
    model: Loaded<'a>,
}

enum Loaded<'a> {
    Fixed(Model<'a, Fixed>),
    Float(Model<'a, Float>),
}

impl DeviceModel {
    /// Loads it once, for many calls.
    pub fn predictor(&self) -> Result<Predictor<'_>> {
        let model = if self.shape.float {
            Loaded::Float(Model::load(self.bytes())?)
        } else {
            Loaded::Fixed(Model::load(self.bytes())?)
        };
        Ok(Predictor { device: self, model })
    }
}

impl Predictor<'_> {
    /// As [`DeviceModel::predict_values`], for rows of the model's width.
    pub fn predict(&self, values: &[f32]) -> Result<Predictions> {
        let width = self.device.width;
        if !values.len().is_multiple_of(width) {
            return Err(Error::InputCount { expected: width as u32 }.into());
        }
        match self.model {
            Loaded::Fixed(model) => self.device.run(model, values, width),
            Loaded::Float(model) => self.device.run(model, values, width),
        }
    }
}

impl Predictions {
    /// A score for each class, row after row, of which the predicted class has the highest. Where pairs
    /// vote, it is the class's votes, moved by under a third towards the sum of its pairs' scores.
    pub fn class_scores(&self, device: &DeviceModel) -> Vec<f64> {
        let (classes, outputs) = (device.shape.classes.into(), device.shape.outputs());
        if device.has_learned() && device.shape.decision.has_classes() {
            // What was learned has no scores, and may overrule the trained ones.
            let votes =
                |&class: &usize| (0..device.classes.len()).map(move |own| f64::from(own == class));
            return self.classes.iter().flat_map(votes).collect();
        } else if classes == 2 && outputs == 1 {
            return self.scores.iter().flat_map(|&score| [score, -score]).collect();
        } else if classes == 0 || device.shape.decision == Decision::Highest {
            return self.scores.clone();
        }
        let mut all = Vec::with_capacity(self.classes.len() * classes);
        for (scores, &winner) in self.scores.chunks(outputs).zip(&self.classes) {
            let (mut votes, mut sums) = (vec![0.0; classes], vec![0.0; classes]);
            for ((first, second), &score) in pairs(classes).zip(scores) {
                votes[if score > 0.0 { first } else { second }] += 1.0;
                (sums[first], sums[second]) = (sums[first] + score, sums[second] - score);
            }
            for (own, sum) in votes.iter_mut().zip(sums) {
                *own += sum / (3.0 * (1.0 + sum.abs()));
            }
            // The device breaks ties, and weighs probabilities, by rules of its own.
            let rivals = votes.iter().enumerate().filter(|own| own.0 != winner);
            votes[winner] = rivals.fold(votes[winner], |most, own| most.max(own.1 + 1e-3));
            all.extend(votes);
        }
        all
    }
}
