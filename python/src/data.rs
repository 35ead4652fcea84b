//! NumPy's arrays as the library's samples.

use crate::errors::{DataError, Result};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use svm_infer::MISSING;
use svm_train_host::{Examples, Samples, SavedModel, Windows};

/// Rows of numbers, in either of the types that need no copy.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

impl Matrix<'_> {
    /// The values row after row, with NaN as a missing cell, and how many a row has.
    pub fn values(&self) -> (Vec<f32>, usize) {
        fn of<T: Copy>(
            rows: numpy::ndarray::ArrayView2<'_, T>,
            cell: fn(T) -> f32,
        ) -> (Vec<f32>, usize) {
            let mut values = Vec::with_capacity(rows.len());
            let kept = |value: f32| if value.is_nan() { MISSING } else { value };
            rows.iter().for_each(|&value| values.push(kept(cell(value))));
            (values, rows.ncols())
        }
        match self {
            Self::Double(rows) => of(rows.as_array(), |value| value as f32),
            Self::Single(rows) => of(rows.as_array(), |value| value),
        }
    }
}

/// Names, and each row's or recording's place among them.
#[derive(FromPyObject)]
pub struct Coded<'py>(Vec<String>, PyReadonlyArray1<'py, i64>);

impl Coded<'_> {
    fn names(&self) -> Vec<&str> {
        self.1.as_array().iter().map(|&code| &self.0[code as usize][..]).collect()
    }
}

/// What is to be predicted.
#[derive(FromPyObject)]
pub enum Targets<'py> {
    Values(PyReadonlyArray1<'py, f64>),
    Classes(Coded<'py>),
}

/// A table or some recordings, with their labels.
#[pyclass(frozen, module = "microsvm._native")]
pub struct Data {
    pub samples: Samples,
    /// A table's regression targets.
    values: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
}

#[pymethods]
impl Data {
    /// A category's cells are places in its `levels`.
    #[staticmethod]
    fn table(
        cells: Matrix<'_>,
        names: Vec<String>,
        levels: BTreeMap<String, Vec<String>>,
        targets: Option<Targets<'_>>,
        label_column: Option<String>,
        groups: Option<Coded<'_>>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
    ) -> Self {
        let mut samples = Samples::new(&names, None);
        (samples.values, samples.levels, samples.label_column) =
            (cells.values().0, levels, label_column);
        samples.subjects = groups.map(|groups| groups.names().into_iter().collect());
        let mut values = None;
        match targets {
            Some(Targets::Classes(labels)) => {
                samples.labels = Some(labels.names().into_iter().collect())
            }
            Some(Targets::Values(own)) => values = Some(own.as_array().to_vec()),
            None => {}
        }
        Self { samples, values, weights: weights.map(|weights| weights.as_array().to_vec()) }
    }

    /// Each recording has a row for each sample.
    #[staticmethod]
    fn recordings(
        recordings: Vec<Matrix<'_>>,
        names: Vec<String>,
        targets: Option<Targets<'_>>,
        label_column: Option<String>,
        groups: Option<Coded<'_>>,
    ) -> Result<Self> {
        let labels: Option<Vec<String>> = targets.map(|targets| match targets {
            Targets::Classes(labels) => labels.names().into_iter().map(String::from).collect(),
            Targets::Values(values) => values.as_array().iter().map(f64::to_string).collect(),
        });
        let (mut samples, groups) = (Samples::new(&names, None), groups.as_ref().map(Coded::names));
        samples.label_column = label_column;
        for (place, recording) in recordings.iter().enumerate() {
            let label = labels.as_ref().and_then(|all| Some(&all.get(place)?[..]));
            let subject = groups.as_ref().and_then(|all| all.get(place).copied());
            samples.add_recording(&recording.values().0, label, subject).map_err(|error| {
                DataError::new_err(format!("recording {place}, counted from 0: {error}"))
            })?;
        }
        Ok(Self { samples, values: None, weights: None })
    }
}

impl Data {
    /// A table's rows, with these in place of its own samples.
    pub fn rows(&self, samples: Samples) -> Result<Examples> {
        let mut examples = Examples::from_table(samples)?;
        if let Some(values) = &self.values {
            examples = examples.with_values(values)?;
        }
        if let Some(weights) = &self.weights {
            examples = examples.with_weights(weights)?;
        }
        Ok(examples)
    }

    /// The samples in the units that a model takes.
    pub fn samples_for(&self, model: &SavedModel) -> Samples {
        let mut samples = self.samples.clone();
        model.to_counts(&mut samples.values);
        samples
    }

    /// What a model predicts from.
    pub fn examples_for(&self, model: &SavedModel) -> Result<Examples> {
        match &model.device.layout {
            Some(layout) => Ok(layout.apply(&self.samples)?.examples),
            None => self.rows(self.samples_for(model)),
        }
    }

    /// The place of the recording that has this name.
    pub fn recording_of(&self, name: Option<&str>) -> u64 {
        let names = self.samples.recordings.iter().flat_map(|all| &all.names);
        names.map(String::as_str).position(|own| Some(own) == name).unwrap_or(0) as u64
    }

    /// For each window, its recording and where it starts and ends in that.
    pub fn places(&self, windows: &Windows) -> Vec<[usize; 3]> {
        let runs = &self.samples.runs;
        let place = |span: &std::ops::Range<usize>| {
            let recording = runs.partition_point(|run| run.end <= span.start);
            [recording, span.start - runs[recording].start, span.end - runs[recording].start]
        };
        windows.spans.iter().map(place).collect()
    }
}
