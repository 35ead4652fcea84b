//! Reads models that other tools trained.
//!
//! ```text
//! libsvm (+ range) --+
//!                    +-> draft -> Machine -> Trainer::convert -> SavedModel
//! onnx --------------+
//! ```

mod draft;
mod fault;
mod fitted;
mod libsvm;
mod onnx;
mod range;
mod text;

use crate::data::Examples;
use crate::diagnostics::{DataError, Error, Message, Result, SettingError, at, message};
use crate::io::read::{self, Dataset, Expected, ReadOptions};
use crate::model::{Notes, SavedModel};
use crate::pipeline::{Conversion, Task};
use crate::svm::Machine;
use draft::Draft;
use fault::Fault;
pub use fitted::Fitted;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use svm_infer::format::Decision;

/// The largest model or range file.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// The kinds of file that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// What `svm-train` writes.
    Libsvm,
    /// What skl2onnx writes.
    Onnx,
    /// An estimator in memory.
    Sklearn,
}

/// What becomes of the probability parameters of a classifier that has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Probabilities {
    /// Whichever gives the source's labels: `svm-predict -b 1` names the most probable class, and
    /// so does a `CalibratedClassifierCV`, but an `SVC` counts votes.
    AsSource,
    /// The model gives probabilities, and the most probable class wins.
    Keep,
    /// The classes vote.
    Drop,
}

/// Another tool's model, read and checked.
#[derive(Clone, Debug)]
pub struct Imported {
    /// What the file was.
    pub format: Format,
    /// What the user should know, such as what was left out.
    pub notes: Vec<Message>,
    draft: Draft,
    machine: Machine,
}

/// A file's name, for messages, and its contents.
type Source<'a> = (&'a str, &'a [u8]);

impl Imported {
    /// Reads LIBSVM text, with the range file of `svm-scale` if there is one, or ONNX.
    pub fn open(model: &Path, range: Option<&Path>, probabilities: Probabilities) -> Result<Self> {
        let load = |path: &Path| Ok::<_, Error>((path.display().to_string(), contents(path)?));
        let (model, range) = (load(model)?, range.map(load).transpose()?);
        let range = range.as_ref().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
        Self::read((&model.0, &model.1), range, probabilities)
    }

    /// As [`open`](Self::open), from the files' contents.
    pub fn from_bytes(
        model: &[u8],
        range: Option<&[u8]>,
        probabilities: Probabilities,
    ) -> Result<Self> {
        Self::read(
            ("the model", model),
            range.map(|bytes| ("the range file", bytes)),
            probabilities,
        )
    }

    /// Takes the attributes of a scikit-learn estimator. Its classes vote.
    pub fn from_fitted(fitted: &Fitted) -> Result<Self> {
        let both = fitted.draft().and_then(|draft| Ok((draft.machine()?, draft)));
        let (machine, draft) = both.map_err(Fault::in_file("the estimator"))?;
        Ok(Self { format: Format::Sklearn, notes: Vec::new(), draft, machine })
    }

    fn read(
        (name, bytes): Source<'_>,
        range: Option<Source<'_>>,
        probabilities: Probabilities,
    ) -> Result<Self> {
        let mut notes = Vec::new();
        let (format, draft) = if onnx::recognises(bytes) {
            (Format::Onnx, onnx::read(bytes, &mut notes))
        } else {
            (Format::Libsvm, libsvm::read(bytes, &mut notes))
        };
        let mut draft = draft.map_err(Fault::in_file(name))?;
        match (format, range) {
            (Format::Onnx, Some(_)) => {
                return Err(SettingError::RangeWithOnnx { file: name.into() }.into());
            }
            (_, Some((name, bytes))) => {
                range::apply(bytes, &mut draft, &mut notes).map_err(Fault::in_file(name))?
            }
            (Format::Libsvm, None) if draft.looks_scaled() => notes.push(message![
                "the support vectors lie within ±1: if svm-scale made them so, give its file as ",
                Range,
                ", so that the model takes raw values"
            ]),
            _ => {}
        }
        let mut folded = draft.clone();
        folded.fold_probabilities();
        // Past two classes its sigmoids act on counts of votes, which a model cannot hold.
        let loses_calibration = draft.calibrated_apart && draft.sigmoids.is_empty();
        match (probabilities, format) {
            (Probabilities::Keep, _) if loses_calibration => {
                return Err(DataError::CalibrationOfManyClasses { file: name.into() }.into());
            }
            (Probabilities::AsSource, _) if loses_calibration => notes.push(
                "the calibration of three or more classes is left out: the classes vote, as in the SVC inside, and the label can differ from CalibratedClassifierCV's".into(),
            ),
            (Probabilities::AsSource, _) if draft.calibrated_apart => draft = folded,
            (Probabilities::Keep, _) | (Probabilities::AsSource, Format::Libsvm) => draft = folded,
            (Probabilities::AsSource, _) if folded.decision == Decision::Coupled => notes.push(
                message!["the classes vote, as in scikit-learn's `predict`; ", Probability, " keeps the probabilities, and names the most probable class"],
            ),
            _ => {}
        }
        let machine = draft.machine().map_err(Fault::in_file(name))?;
        Ok(Self { format, notes, draft, machine })
    }

    /// The decision function, from raw inputs.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        match self.machine.decision {
            Decision::Vote | Decision::Highest | Decision::Coupled => Task::Classify,
            Decision::Anomaly => Task::Anomaly,
            Decision::Regression => Task::Regress,
        }
    }

    /// `options`, completed so that files are read by position, as this model needs them.
    pub fn read_options(&self, options: ReadOptions) -> ReadOptions {
        let Range { start, end } = self.draft.indices;
        ReadOptions {
            row_kind: read::RowKind::Table,
            expect: Some(Expected { count: end - start, ..Expected::default() }),
            sparse_from: (self.format == Format::Libsvm).then_some(start),
            ..options
        }
    }

    /// Takes data that were read with [`read_options`](Self::read_options). The model gains the
    /// features that they have and that LIBSVM, which stores no zeros, left no trace of.
    pub fn adopt(&mut self, mut data: Dataset) -> Result<Examples> {
        let (known, width) = (self.draft.indices.len(), data.channels.len());
        let sparse = data.files.iter().all(|file| file.format == read::Format::Libsvm);
        let from_zero = sparse && data.channels[0] == "x0";
        let last_is_unused = || data.values.chunks(width).all(|row| row[width - 1] == 0.0);
        if self.format == Format::Onnx && sparse && !from_zero && last_is_unused() {
            return Err(
                DataError::UnclearFirstIndex { file: data.files[0].path.clone(), width }.into()
            );
        }
        if self.format == Format::Libsvm && width > known {
            let start = if from_zero { 0 } else { self.draft.indices.start };
            self.draft.indices = start..start + width;
            self.machine = self.draft.machine().map_err(Fault::in_file("the widened model"))?;
            self.notes.push(message!["the data have {width} features and the model shows {known}; the others are taken to be zero in every support vector. If they are not features, choose with ", Channels]);
        }
        if data.channels == numbered(1..width + 1) {
            data.channels = numbered(self.draft.indices.clone());
        }
        Examples::from_table(data)
    }

    /// The model to save, given what [`Trainer::convert`](crate::Trainer::convert) made of
    /// [`machine`](Self::machine) with these examples and this seed.
    pub fn saved(
        &self,
        conversion: &Conversion,
        examples: Option<&Examples>,
        seed: u64,
    ) -> SavedModel {
        let distilled =
            conversion.distillation.as_ref().is_some_and(|distillation| !distillation.is_exact());
        let notes = Notes {
            levels: Default::default(),
            missing_codes: Vec::new(),
            inputs: examples.map_or_else(
                || numbered(self.draft.indices.clone()),
                |examples| examples.inputs.clone(),
            ),
            label_column: examples.and_then(|examples| examples.label_column.clone()),
            // Both tools call a normal row 1.
            normal: if self.task() == Task::Anomaly {
                vec!["1".into(), "normal".into()]
            } else {
                Vec::new()
            },
            kernel: self.machine.kernel,
            formulation: None,
            timed_rates_hz: None,
            provenance: None,
            ranking: None,
            profile: None,
            counts_per_unit: Vec::new(),
            distilled,
            rows: examples.map_or(0, Examples::len),
            seed,
        };
        SavedModel {
            device: conversion.device.clone(),
            notes: Some(notes),
            exact: (!distilled).then(|| self.machine.clone()),
        }
    }
}

/// The names that the reader gives to these LIBSVM indices.
pub(crate) fn numbered(indices: Range<usize>) -> Vec<String> {
    indices.map(|index| format!("x{index}")).collect()
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(at(path))?;
    let (stated, mut bytes) = (file.metadata().map_err(at(path))?.len(), Vec::new());
    if stated <= MAX_FILE_BYTES {
        // A pipe states no length.
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(at(path))?;
    }
    if stated.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(DataError::ImportTooLarge {
            file: path.display().to_string(),
            limit_mib: MAX_FILE_BYTES >> 20,
        }
        .into());
    }
    Ok(bytes)
}
