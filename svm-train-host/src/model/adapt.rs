//! Teaches a saved model with the code that a device learns with.

use super::SavedModel;
use crate::data::{Examples, find_label};
use crate::diagnostics::{DataError, Result, Setting};
use svm_infer::format::{Decision, MAX_CLASSES, Novelty, tag};
use svm_infer::{Learner, Model};

/// A model with what it was taught.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Adapted {
    /// It predicts as a device does that has learned the same, and can be exported like any other.
    #[serde(skip)]
    pub model: SavedModel,
    /// Each class that was taught, and from how many rows or windows.
    pub taught: Vec<(String, usize)>,
    /// The classes that the model did not have.
    pub new_classes: Vec<String>,
    /// For an anomaly model, the labels in the data that are not normal, and so were not learned.
    pub passed_over: Vec<String>,
    /// The memory that a device needs to learn the same.
    pub learner_bytes: usize,
}

impl SavedModel {
    /// Learns from the examples in their order, on top of what was learned before.
    ///
    /// An anomaly model learns the rows whose labels are in `normal`. If that is empty, it learns those
    /// with a label that it knows as normal or, if the data have no such label, all.
    pub fn adapt(&self, examples: &Examples, normal: &[String]) -> Result<Adapted> {
        let device = &self.device;
        if device.learner_bytes(0).is_none() {
            return Err(DataError::NotAdaptable.into());
        }
        let (mut classes, labels) =
            (device.classes.clone(), examples.classes().map_or(&[][..], |own| &own.names));
        let places: Vec<Option<usize>> = if device.shape.decision == Decision::Anomaly {
            self.normal_places(labels, normal)?
        } else if labels.is_empty() {
            return Err(DataError::NoLabels { needed_by: "adapting" }.into());
        } else {
            let place = |label: &String| {
                Some(find_label(&device.classes, label).unwrap_or_else(|| {
                    classes.push(label.clone());
                    classes.len() - 1
                }))
            };
            labels.iter().map(place).collect()
        };
        let new_classes = classes[device.classes.len()..].to_vec();
        if classes.len() > MAX_CLASSES {
            return Err(DataError::TooManyClasses {
                classes: classes.len(),
                limit: MAX_CLASSES,
                numeric: false,
            }
            .into());
        } else if let Some(label) = new_classes.iter().find(|name| name.contains('\0')) {
            return Err(DataError::LabelWithZeroByte { label: label.clone() }.into());
        }

        let model = Model::from_bytes(device.bytes())?;
        let learner_bytes = Learner::memory_bytes(&model, new_classes.len())?;
        let (mut memory, mut workspace) =
            (vec![0; learner_bytes], vec![0; model.workspace_bytes()]);
        let (mut learner, mut counts) =
            (Learner::new(&model, &mut memory)?, vec![0; classes.len()]);
        for (row, inputs) in examples.rows.iter().enumerate() {
            let Some(class) = places.get(examples.class(row)).copied().unwrap_or(Some(0)) else {
                continue;
            };
            learner.learn(&model.predict(inputs, &mut workspace)?, class)?;
            counts[class] += 1;
        }
        let names: Vec<u8> = classes.iter().flat_map(|name| name.bytes().chain([0])).collect();
        let mut stages = device.part(tag::STAGES).to_vec();
        stages.last_mut().into_iter().for_each(|novelty| *novelty = Novelty::Learned as u8);
        let device = device.with_parts(&[
            (tag::LEARNED, learner.state()),
            (tag::NAMES, &names),
            (tag::STAGES, &stages),
        ])?;
        let mut notes = self.notes.clone();
        if let Some(notes) = notes.as_mut().filter(|_| !normal.is_empty()) {
            // Once the learned states replace the trained model, only they are normal.
            if self.device.part(tag::LEARNED).is_empty()
                && learner.examples(0) >= Learner::ENOUGH_NORMAL
            {
                notes.normal.clear();
            }
            notes.normal.retain(|name| find_label(normal, name).is_none());
            notes.normal.extend_from_slice(normal);
        }
        let passed_over =
            labels.iter().zip(&places).filter(|own| own.1.is_none()).map(|own| own.0.clone());
        Ok(Adapted {
            model: Self { device, exact: None, notes },
            taught: classes.into_iter().zip(counts).filter(|own| own.1 > 0).collect(),
            new_classes,
            passed_over: passed_over.collect(),
            learner_bytes,
        })
    }

    /// For each label, class 0 if its rows are normal.
    fn normal_places(&self, labels: &[String], normal: &[String]) -> Result<Vec<Option<usize>>> {
        if let Some(name) = normal.iter().find(|name| find_label(labels, name).is_none()) {
            let labels = labels[..labels.len().min(10)].to_vec();
            return Err(DataError::NoSuchLabel {
                setting: Setting::Normal,
                name: name.clone(),
                labels,
            }
            .into());
        }
        let trained = self.notes.as_ref().map_or(&[][..], |notes| &notes.normal);
        let is_in = |names: &[String], label: &String| find_label(names, label).is_some();
        let names = [normal, trained, &self.device.classes[..1]]
            .into_iter()
            .find(|names| labels.iter().any(|label| is_in(names, label)));
        Ok(labels.iter().map(|label| is_in(names.unwrap_or(labels), label).then_some(0)).collect())
    }
}
