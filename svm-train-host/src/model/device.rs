//! Runs a device section on the host, through the device's own code.

use super::batch::{TILE, Terms};
use crate::data::{Examples, Layout, OwnedBank, Rows};
use crate::diagnostics::Result;
use rayon::prelude::*;
use std::sync::OnceLock;
use svm_infer::engine::{Engine, Fixed, Float};
use svm_infer::format::curves::{Curves, Kind, NO_HEIGHT};
use svm_infer::format::space::{Space, SpaceHeader, StateHeader};
use svm_infer::format::{Decision, HEADER_BYTES, Header, Holds, Shape, tag};
use svm_infer::{Change, Error, Events, Learner, Model, Prediction, Stream};

/// The features that are named for each row of an anomaly model.
const NAMED_CHANGES: usize = 3;

/// A checked device section: what goes into flash.
#[derive(Clone, Debug)]
pub struct DeviceModel {
    words: Vec<u32>,
    length: usize,
    /// Sizes and settings.
    pub shape: Shape,
    /// Names of the classes.
    pub classes: Vec<String>,
    /// How recordings become features; `None` for a table.
    pub layout: Option<Layout>,
    /// The buffer that firmware lends to `predict` or, for recordings, to `Stream::new`.
    pub memory_bytes: usize,
    pub(crate) width: usize,
    /// The curves part; empty if there is none.
    curves: Vec<u32>,
    /// Numbers in the coefficients' part.
    pub(crate) coefficients: usize,
    /// Boxes in the guard.
    pub(crate) boxes: usize,
    /// The sizes and settings of its space, if it has one.
    pub(crate) space: Option<SpaceHeader>,
    holds: Option<Holds>,
    /// Unpacked when many rows are first predicted, which takes as long as predicting a few hundred.
    terms: OnceLock<Option<Terms>>,
}

/// What a model says about each of some rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Predictions {
    /// Each row's class; 0 in regression.
    pub classes: Vec<usize>,
    /// The decision values, row after row. Fixed-point scores are converted exactly.
    pub scores: Vec<f64>,
    /// Each class's probability, row after row; empty unless the model is calibrated.
    pub probabilities: Vec<f64>,
    /// Whether a row was past the model's range.
    pub clipped: Vec<bool>,
    /// Whether a row is unlike the training data.
    pub unfamiliar: Vec<bool>,
    /// Whether a row's confidence is below the model's threshold.
    pub unsure: Vec<bool>,
    /// For an anomaly model, each row's features that are furthest from normal, the furthest first.
    pub changes: Vec<Vec<Change>>,
}

impl DeviceModel {
    /// Checks and copies the device section at the start of `bytes`.
    pub fn new(bytes: &[u8]) -> std::result::Result<Self, Error> {
        let length = Header::parse(bytes.first_chunk().ok_or(Error::Truncated)?)?.length as usize;
        let bytes = &bytes[..length.clamp(HEADER_BYTES, bytes.len())];
        let words = bytemuck::pod_collect_to_vec(bytes);
        let aligned = &bytemuck::cast_slice(&words)[..bytes.len()];
        let described = match Model::<Fixed>::load(aligned) {
            Err(Error::WrongEngine) => Self::describe(Model::<Float>::load(aligned)?)?,
            fixed => Self::describe(fixed?)?,
        };
        let mut model = Self { words, length, ..described };
        super::encode::seal(&mut bytemuck::cast_slice_mut(&mut model.words)[..length], false);
        Ok(model)
    }

    /// Everything but the bytes.
    fn describe<E: Engine>(model: Model<'_, E>) -> std::result::Result<Self, Error> {
        let (layout, memory_bytes) = match model.recording() {
            Err(Error::NotAStreamModel) => (None, model.workspace_bytes()),
            Ok(recording) if recording.features() == model.features() => (
                Some(Layout {
                    windowing: *recording.windowing(),
                    channels: recording.channels().to_vec(),
                    bank: recording.bank().map(|bank| OwnedBank::new(&bank, recording.templates())),
                    by_hop: recording.hops().past != 0,
                    drops_bits: recording.hops().dropped_bits != 0,
                    search: None,
                    request: None,
                }),
                Stream::memory_bytes(&model)?,
            ),
            _ => return Err(Error::Malformed),
        };
        Ok(Self {
            terms: OnceLock::new(),
            words: Vec::new(),
            length: 0,
            shape: *model.shape(),
            classes: (0..model.classes()).map(|class| model.class_name(class).to_owned()).collect(),
            layout,
            memory_bytes,
            width: model.features(),
            curves: bytemuck::pod_collect_to_vec(model.part(tag::CURVES)),
            coefficients: model.part(tag::COEFFICIENTS).len()
                / model.shape().coefficient_width.bytes(),
            boxes: model.part(tag::GUARD).len() / (2 * model.shape().features as usize),
            space: Space::new(model.part(tag::SPACE)).map(|space| *space.header),
            holds: Events::new(&model).ok().map(|events| events.holds()),
        })
    }

    /// The device section alone, aligned as `Model::from_bytes` needs.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }

    /// A part's payload; empty if there is none.
    pub(crate) fn part(&self, tag: u8) -> &[u8] {
        svm_infer::format::part(self.bytes(), tag)
    }

    /// The same model with other payloads for some tags.
    pub(crate) fn with_parts(&self, parts: &[(u8, &[u8])]) -> Result<Self> {
        let part = |tag: u8| {
            parts.iter().find(|own| own.0 == tag).map_or_else(|| self.part(tag), |own| own.1)
        };
        Ok(Self::new(&super::encode::pack(part))?)
    }

    /// The hold times of its events; `None` for a table or a regression.
    pub fn holds(&self) -> Option<Holds> {
        self.holds
    }

    /// The memory that a device needs to learn, with room for `spare` new classes; `None` unless the model
    /// is adaptable.
    pub fn learner_bytes(&self, spare: usize) -> Option<usize> {
        Learner::memory_bytes(&Model::from_bytes(self.bytes()).ok()?, spare).ok()
    }

    /// The most that each spare class adds to that.
    #[cfg(feature = "io")]
    pub(crate) fn learner_slot_bytes(&self) -> Option<usize> {
        self.space.map(|space| (2 * (1 + usize::from(space.axes))).next_multiple_of(4))
    }

    /// How many centres it has learned since training.
    pub(crate) fn learned_centres(&self) -> usize {
        let slots = self.part(tag::LEARNED).get(size_of::<StateHeader>()..).unwrap_or_default();
        let bytes = 2 * (1 + self.space.map_or(0, |space| usize::from(space.axes)));
        slots.chunks_exact(bytes).filter(|slot| slot[0] != 0).count()
    }

    /// Whether it holds what [`adapt`](crate::SavedModel::adapt) learned.
    pub fn has_learned(&self) -> bool {
        !self.part(tag::LEARNED).is_empty()
    }

    /// Whether it can name the features that make an anomaly.
    pub fn explains(&self) -> bool {
        self.shape.decision == Decision::Anomaly && self.space.is_some()
    }

    /// Values in a row of a table, or in a sample of a recording.
    pub fn inputs(&self) -> usize {
        self.layout.as_ref().map_or(self.width, |layout| layout.channels.len())
    }

    /// Values that a prediction takes: a row of a table, or a window's features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How features are made from what a prediction takes, unless they are just that.
    pub fn curves(&self) -> Option<Curves<'_>> {
        Curves::new(&self.curves)
    }

    /// Whether a table's cells may be [`svm_infer::MISSING`].
    pub fn takes_missing(&self) -> bool {
        self.curves().into_iter().flatten().any(|(head, words)| match head.kind {
            Kind::Curve => head.value as i8 != NO_HEIGHT,
            Kind::Input => !words.is_empty(),
            Kind::Level => false,
            Kind::LevelOrMissing => true,
        })
    }

    /// The knots of all its curves.
    pub fn knots(&self) -> usize {
        let curves = self.curves().into_iter().flatten();
        curves
            .filter(|(head, knots)| head.kind == Kind::Curve && knots.len() > 1)
            .map(|curve| curve.1.len())
            .sum()
    }

    /// The value of a score as the runtime stores it.
    pub(crate) fn score_value(&self, bits: u32) -> f64 {
        if self.shape.float {
            f32::from_bits(bits).into()
        } else {
            f64::from(bits as i32)
                * f64::from_bits(((1023 - i64::from(self.shape.score_bits)) as u64) << 52)
        }
    }

    /// Predicts from raw features, on all cores.
    pub fn predict(&self, rows: &Rows) -> Result<Predictions> {
        self.predict_values(rows.values(), rows.width())
    }

    /// Predicts examples in parts, as many classes have too many scores to keep for all at once. A
    /// window is clipped if its samples or its features were.
    pub(crate) fn predict_parts(
        &self,
        examples: &Examples,
    ) -> impl Iterator<Item = Result<Predictions>> {
        let (width, rows) =
            (examples.rows.width(), ((1 << 20) / self.shape.outputs()).clamp(256, 1 << 16));
        examples.rows.values().chunks(rows * width).enumerate().map(move |(part, values)| {
            let mut found = self.predict_values(values, width)?;
            let samples = examples.clipped.as_ref().map_or(&[][..], |all| &all[part * rows..]);
            found
                .clipped
                .iter_mut()
                .zip(samples)
                .for_each(|(clipped, samples)| *clipped |= samples);
            Ok(found)
        })
    }

    /// As [`predict`](Self::predict), for rows of `width` values in one slice.
    pub fn predict_values(&self, values: &[f32], width: usize) -> Result<Predictions> {
        if width != self.width || !values.len().is_multiple_of(width) {
            return Err(Error::InputCount { expected: self.width as u32 }.into());
        }
        self.predictor()?.predict(values)
    }

    pub(super) fn run<E: Engine + Sync>(
        &self,
        model: Model<'_, E>,
        values: &[f32],
        width: usize,
    ) -> Result<Predictions> {
        let unpacked = || self.terms.get_or_init(|| Terms::of(&model)).as_ref();
        let terms = (values.len() / width >= TILE).then(unpacked).flatten();
        let run = |values: &[f32]| -> Result<Predictions> {
            let (mut workspace, mut found) =
                (vec![0; model.workspace_bytes()], Predictions::default());
            let mut keep = |prediction: Prediction<'_, E>| {
                found.classes.push(prediction.class());
                found.scores.extend(
                    bytemuck::cast_slice(prediction.scores())
                        .iter()
                        .map(|&bits| self.score_value(bits)),
                );
                found.probabilities.extend(
                    prediction
                        .probabilities()
                        .into_iter()
                        .flatten()
                        .map(|part| f64::from(part.0) / 32_768.0),
                );
                found.clipped.push(prediction.is_clipped());
                found.unfamiliar.push(prediction.is_unfamiliar());
                found.unsure.push(prediction.is_unsure());
                if self.explains() {
                    found
                        .changes
                        .push(prediction.why(&mut [Change::default(); NAMED_CHANGES]).to_vec());
                }
            };
            match terms {
                Some(terms) => terms.predict(&model, values, &mut workspace, keep)?,
                None => values
                    .chunks(width)
                    .try_for_each(|row| model.predict(row, &mut workspace).map(&mut keep))?,
            }
            Ok(found)
        };
        let mut all = Predictions::default();
        for part in values
            .par_chunks(
                width
                    * (values.len() / width / 32)
                        .clamp(16, 1024)
                        .next_multiple_of(if terms.is_some() { TILE } else { 1 }),
            )
            .map(run)
            .collect::<Result<Vec<_>>>()?
        {
            all.append(part);
        }
        Ok(all)
    }
}

impl Predictions {
    pub(crate) fn append(&mut self, more: Self) {
        self.classes.extend(more.classes);
        self.scores.extend(more.scores);
        self.probabilities.extend(more.probabilities);
        self.clipped.extend(more.clipped);
        self.unfamiliar.extend(more.unfamiliar);
        self.unsure.extend(more.unsure);
        self.changes.extend(more.changes);
    }
}
