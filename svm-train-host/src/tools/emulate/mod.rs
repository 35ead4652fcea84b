//! Runs a model on an emulated Cortex-M and compares every result with the host's.

mod compare;

#[path = "../../../firmware/src/protocol.rs"]
mod protocol;
pub mod qemu;

pub use crate::target::{Board, Core};
pub use crate::tools::firmware::Build;

use crate::data::statistics::mean;
use crate::data::{Examples, Rows, Samples};
use crate::diagnostics::{Callback, DataError, Monitor, Result, Stage, ToolError};
use crate::model::{DeviceModel, Predictions};
use protocol::{Job, Record, Summary};
use rayon::prelude::*;
use std::ops::Range;

const SUMMARY_WORDS: usize = size_of::<Summary>() / 4;

/// What a run in QEMU showed. Instructions are QEMU's count; they are not cycles.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Emulation {
    /// The core.
    pub core: Core,
    /// Rows or windows run.
    pub rows: usize,
    /// Rows where the device's class, flags, probabilities, features or any score differ from the host's.
    pub mismatches: usize,
    /// The first of them, from 0.
    pub first_mismatch: Option<usize>,
    /// The greatest difference of a score from the host's.
    pub max_score_error: f64,
    /// What difference was allowed: 0 in fixed point.
    pub tolerance: f64,
    /// Instructions a prediction, with input scaling; for a window, with its features and the pushes
    /// since the last window.
    pub instructions_mean: f64,
    /// The most for any row.
    pub instructions_max: u32,
    /// The most that pushes and features took for a window; the first of a recording pushes all its samples.
    pub feature_instructions_max: Option<u32>,
    /// Instructions to load and check the model, once.
    pub load_instructions: u32,
    /// The least firmware that runs this model, plus the model.
    pub flash_bytes: usize,
    /// That firmware alone, with its vector table and start-up code.
    pub code_bytes: usize,
    /// The buffer lent to the runtime, plus the stack.
    pub ram_bytes: usize,
    /// The deepest stack, with the `Model` or `Stream` on it.
    pub stack_bytes: usize,
    /// The class that the device gave for each row.
    #[serde(skip)]
    pub classes: Vec<usize>,
}

/// What the device is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Feed {
    Features,
    /// Samples, in batches whose first one starts a window or take.
    Windows,
    /// Samples, in which the device finds the takes.
    Stream,
}

/// Runs models in QEMU.
#[derive(Clone, Copy)]
pub struct Emulator<'a> {
    /// How the firmware is compiled.
    pub build: Build,
    /// Runs only this many rows or windows, from the start.
    pub most_rows: usize,
    /// Told of progress.
    pub progress: Option<Callback<'a>>,
}

impl Emulator<'_> {
    /// Runs every row, with the default build.
    pub fn new(core: Core) -> Self {
        Self { build: Build::new(core), most_rows: usize::MAX, progress: None }
    }

    /// Runs rows of features, as `f32`.
    pub fn run_rows(&self, model: &DeviceModel, rows: &Rows) -> Result<Emulation> {
        if rows.is_empty() {
            return Err(DataError::NoRows.into());
        }
        let rows = rows.select(&(0..rows.len().min(self.most_rows)).collect::<Vec<_>>());
        let batches = |range: Range<usize>| {
            vec![
                bytemuck::cast_slice(
                    &rows.values()[range.start * rows.width()..range.end * rows.width()],
                )
                .to_vec(),
            ]
        };
        self.run(model, &Examples::from_rows(rows.clone(), Vec::new())?, Feed::Features, batches)
    }

    /// Runs data read with the model's [`read_options`](crate::SavedModel::read_options). Recordings
    /// are pushed sample by sample, as a sensor with the model's scale would give them.
    pub fn run_dataset(&self, model: &DeviceModel, data: &Samples) -> Result<Emulation> {
        let Some(layout) = &model.layout else {
            data.check()?;
            return self.run_rows(model, &Rows::new(data.values.clone(), data.channels.len()));
        };
        let windows = layout.apply(data)?;
        let examples = windows
            .examples
            .select(&(0..windows.spans.len().min(self.most_rows)).collect::<Vec<_>>());
        let (hop, width) = (usize::from(layout.windowing.hop), layout.channels.len());
        let window = usize::from(layout.windowing.window);
        let run_of = |span: &Range<usize>| data.runs.partition_point(|run| run.end <= span.start);
        let batches = |range: Range<usize>| {
            let continues = |a: &Range<usize>, b: &Range<usize>| {
                !layout.has_takes() && b.start == a.start + hop && run_of(a) == run_of(b)
            };
            let unbroken = windows.spans[range].chunk_by(continues);
            let samples = unbroken.map(|spans| {
                &data.values[spans[0].start * width..spans[spans.len() - 1].end * width]
            });
            let words = |values: &[f32]| {
                // A short take goes on with its last sample.
                let rest = values[values.len() - width..]
                    .repeat(window.saturating_sub(values.len() / width));
                layout.counts(values).chain(layout.counts(&rest)).map(i32::cast_unsigned).collect()
            };
            samples.map(words).collect()
        };
        self.run(model, &examples, Feed::Windows, batches)
    }

    /// Pushes one unbroken stream of samples, so that the model's own trigger starts each take.
    /// Also gives, for each take, how many samples had been pushed when it ended.
    pub fn run_stream(
        &self,
        model: &DeviceModel,
        values: &[f32],
    ) -> Result<(Emulation, Vec<usize>)> {
        let layout = model.layout.as_ref().ok_or(svm_infer::Error::NotAStreamModel)?;
        if !values.len().is_multiple_of(model.inputs()) {
            return Err(svm_infer::Error::InputCount { expected: model.inputs() as u32 }.into());
        }
        let (mut ends, mut features, mut clipped) = (Vec::new(), Vec::new(), Vec::new());
        layout.with_extractor(|extractor| {
            extractor.listen(&layout.ring_values(values), |end, extractor| {
                let (own, is_clipped) = extractor.features()?;
                features.extend(own);
                clipped.push(is_clipped);
                ends.push(end);
                Ok(())
            })
        })?;
        let rows = Rows::new(features, model.shape.features as usize);
        let examples =
            Examples { clipped: Some(clipped), ..Examples::from_rows(rows, Vec::new())? };
        let batch = |_| vec![layout.counts(values).map(i32::cast_unsigned).collect()];
        Ok((self.run(model, &examples, Feed::Stream, batch)?, ends))
    }

    /// `batches` gives the input words for a range of rows, in unbroken stretches.
    fn run(
        &self,
        model: &DeviceModel,
        examples: &Examples,
        feed: Feed,
        batches: impl Fn(Range<usize>) -> Vec<Vec<u32>> + Sync,
    ) -> Result<Emulation> {
        let (core, monitor) = (self.build.core, Monitor::new(self.progress));
        let (features, streamed) = (&examples.rows, feed != Feed::Features);
        let mut channels = model.layout.iter().flat_map(|layout| &layout.channels);
        let kind = match feed {
            Feed::Features => protocol::FEATURES,
            _ if channels.all(|channel| channel.zero == 0) => protocol::NARROW_SAMPLES,
            _ => protocol::WIDE_SAMPLES,
        };
        if model.bytes().len() > Board::MODEL_BYTES {
            return Err(ToolError::ModelTooLarge { bytes: model.bytes().len() }.into());
        } else if features.is_empty() {
            return Err(DataError::NoRows.into());
        }
        let mut expected = Predictions::default();
        for part in model.predict_parts(examples) {
            expected.append(part?);
        }
        qemu::check_installed()?;
        monitor.report(Stage::Building, 0.0);
        let runner = self.build.runner()?;
        monitor.report(Stage::Building, 0.7);
        let code_bytes = crate::tools::firmware::flash_bytes(&self.build.least_firmware(model)?)?;

        let layout = compare::Words::of(model, streamed);
        // The split does not depend on the machine, so neither do the counts.
        let share = if streamed || features.len() * model.bytes().len() < 20_000_000 {
            features.len()
        } else {
            features.len().div_ceil(4)
        };
        let run_part = |start: usize| -> Result<Vec<u32>> {
            let range = start..(start + share).min(features.len());
            let batches = batches(range.clone());
            let job = Job {
                model_address: core.board().model,
                model_bytes: model.bytes().len() as u32,
                float: model.shape.float.into(),
                kind,
                batches: batches.len() as u32,
                triggered: (feed == Feed::Stream).into(),
            };
            let mut words = bytemuck::cast_slice(&[job]).to_vec();
            batches.into_iter().for_each(|batch| {
                words.extend([(batch.len() / model.inputs()) as u32].into_iter().chain(batch))
            });
            let results = qemu::run(core, &runner, model.bytes(), &words, |written| {
                monitor.report(
                    Stage::Emulating,
                    (start + written / layout.total()) as f64 / features.len() as f64,
                );
                monitor.check()
            })?;
            let whole = results.len() == range.len() * layout.total() + SUMMARY_WORDS;
            if whole { Ok(results) } else { Err(ToolError::WrongResultCount.into()) }
        };
        let mut parts = (0..features.len())
            .into_par_iter()
            .step_by(share)
            .map(run_part)
            .collect::<Result<Vec<_>>>()?;
        let summaries: Vec<Summary> = parts
            .iter_mut()
            .map(|part| bytemuck::cast_slice(&part.split_off(part.len() - SUMMARY_WORDS))[0])
            .collect();
        let words = parts.concat();

        let records: Vec<Record> = words.chunks(layout.total()).map(compare::record).collect();
        let comparison = compare::compare(model, &layout, &words, &expected, features);
        let stack_bytes =
            summaries.iter().map(|summary| summary.stack_bytes).max().unwrap_or(0) as usize;
        Ok(Emulation {
            core,
            rows: records.len(),
            mismatches: comparison.mismatches.len(),
            first_mismatch: comparison.mismatches.first().copied(),
            max_score_error: comparison.max_error,
            tolerance: comparison.tolerance,
            instructions_mean: mean(records.iter().map(|record| record.instructions.into())),
            instructions_max: records.iter().map(|record| record.instructions).max().unwrap_or(0),
            feature_instructions_max: records
                .iter()
                .map(|record| record.feature_instructions)
                .max()
                .filter(|_| streamed),
            load_instructions: summaries[0].load_instructions,
            flash_bytes: code_bytes + model.bytes().len(),
            code_bytes,
            ram_bytes: model.memory_bytes + stack_bytes,
            stack_bytes,
            classes: records.iter().map(|record| record.class as usize).collect(),
        })
    }
}
