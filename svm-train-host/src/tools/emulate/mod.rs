//! Runs a model on an emulated core and compares every result with the host's.

mod compare;

#[path = "../../../firmware/src/protocol.rs"]
mod protocol;
pub mod qemu;

pub use crate::target::{Board, Core};
pub use crate::tools::firmware::{Build, prebuild, use_prebuilt};

use crate::data::statistics::mean;
use crate::data::{Examples, Rows, Samples};
use crate::diagnostics::{Callback, DataError, Monitor, Result, Stage, ToolError, at};
use crate::model::{DeviceModel, Predictions};
use crate::target::run_symbol;
use crate::tools::c_library::code_by_roots;
use object::{Object, ObjectSymbol};
use protocol::{Job, Record, Summary};
use rayon::prelude::*;
use std::ops::Range;
use svm_infer::image::Word;

const SUMMARY_WORDS: usize = size_of::<Summary>() / 4;

const _: () = assert!(
    protocol::MAX_FEATURES == svm_infer::format::MAX_FEATURES
        && protocol::MAX_CLASSES == svm_infer::format::MAX_CLASSES
        && protocol::IMAGE_WORDS >= svm_infer::image::LENGTHS[1]
);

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
    /// Instructions a prediction, called from C, with input scaling; for a window, with its features
    /// and a hop's pushes.
    pub instructions_mean: f64,
    /// The most for any row.
    pub instructions_max: u32,
    /// The most that pushes and features took for a window.
    pub feature_instructions_max: Option<u32>,
    /// Instructions to load the model and verify its checksum, once.
    pub load_instructions: u32,
    /// The model's [`Footprint`](crate::Footprint), or what was measured here if that is more.
    pub flash_bytes: usize,
    /// The library's code that the model uses.
    pub code_bytes: usize,
    /// As `flash_bytes`.
    pub ram_bytes: usize,
    /// The deepest stack of any call.
    pub stack_bytes: usize,
    /// The estimate of cycles a prediction, at zero wait states. QEMU cannot measure them.
    pub cycles: u64,
    /// The flash that calling the self-test adds.
    pub self_test_bytes: usize,
    /// The class that the device gave for each row.
    #[serde(skip)]
    pub classes: Vec<usize>,
}

/// What the device is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Feed {
    Features,
    /// Features as `i16`.
    Shorts,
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
    /// More arguments for QEMU, as for a trace.
    pub qemu_arguments: &'a [String],
    /// Told of progress.
    pub progress: Option<Callback<'a>>,
}

impl Emulator<'_> {
    /// Runs every row, with the default build.
    pub fn new(core: Core) -> Self {
        Self { build: Build::new(core), most_rows: usize::MAX, qemu_arguments: &[], progress: None }
    }

    /// Runs rows of features: as `i16` if they and the model suit that, and else as `f32`.
    pub fn run_rows(&self, model: &DeviceModel, rows: &Rows) -> Result<Emulation> {
        if rows.is_empty() {
            return Err(DataError::NoRows.into());
        }
        let rows = rows.select(&(0..rows.len().min(self.most_rows)).collect::<Vec<_>>());
        let is_short = |&value: &f32| value == f32::from(value as i16);
        let are_short = model.shape.folded && rows.values().iter().all(is_short);
        let word = |&value: &f32| if are_short { value as i32 as u32 } else { value.to_bits() };
        let batches =
            |range: Range<usize>| vec![range.flat_map(|row| rows.row(row)).map(word).collect()];
        let feed = if are_short { Feed::Shorts } else { Feed::Features };
        self.run(model, &Examples::from_rows(rows.clone(), Vec::new())?, feed, batches)
    }

    /// Runs data read with the model's [`read_options`](crate::SavedModel::read_options). Recordings
    /// are pushed sample by sample, as a sensor with the model's scale would give them.
    pub fn run_dataset(&self, model: &DeviceModel, data: &Samples) -> Result<Emulation> {
        let Some(layout) = &model.layout else {
            data.check_as(model.layout.is_none())?;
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
        let rows = Rows::new(features, model.width);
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
        let (features, streamed) = (&examples.rows, matches!(feed, Feed::Windows | Feed::Stream));
        let kind = match feed {
            Feed::Features => protocol::FEATURES,
            Feed::Shorts => protocol::SHORT_FEATURES,
            _ if model.has_wide_samples() => protocol::WIDE_SAMPLES,
            _ => protocol::NARROW_SAMPLES,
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
        qemu::check_installed(core)?;
        monitor.report(Stage::Building, 0.0);
        let runner = self.build.runner(model.shape.float)?;
        let roots = model.roots(false);
        let code = code_by_roots(&self.build.library(model.shape.float)?)?;
        let code_bytes = code.iter().filter(|own| own.0 & roots != 0).map(|own| own.1).sum();
        let recording = model.layout.as_ref().filter(|_| streamed);
        let scale = |index: usize| Some(recording?.channels.get(index)?.counts_per_unit);
        let job = Job {
            model_address: core.board().model,
            model_bytes: model.bytes().len() as u32,
            kind,
            batches: 0,
            triggered: (feed == Feed::Stream).into(),
            width: if streamed { model.inputs() as u32 } else { model.width as u32 },
            window: recording.map_or(0, |own| own.windowing.window.into()),
            hop: recording.map_or(0, |own| own.windowing.hop.into()),
            rate_hz: recording.and_then(|own| own.rate_hz()).unwrap_or(0.0) as f32,
            counts_per_unit: std::array::from_fn(|index| scale(index).unwrap_or(0.0)),
            calibrated: (model.shape.sharpness != 0).into(),
            image: image(&runner, model, core.board().model)?,
        };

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
            let job = Job { batches: batches.len() as u32, ..job };
            let mut words = bytemuck::cast_slice(&[job]).to_vec();
            batches.into_iter().for_each(|batch| {
                words.extend([batch.len() as u32 / job.width].into_iter().chain(batch))
            });
            let results =
                qemu::run(core, &runner, self.qemu_arguments, model.bytes(), &words, |written| {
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
        let footprint = model.footprint(core);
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
            flash_bytes: footprint.flash.max(model.flash_with(code_bytes)),
            code_bytes,
            ram_bytes: footprint.ram.max(model.ram_with(stack_bytes)),
            stack_bytes,
            cycles: model.cycles(core),
            self_test_bytes: footprint.self_test,
            classes: records.iter().map(|record| record.class as usize).collect(),
        })
    }
}

/// The model's image, for a model at `start` and this runner's symbols.
fn image(
    runner: &std::path::Path,
    model: &DeviceModel,
    start: u32,
) -> Result<[u32; protocol::IMAGE_WORDS]> {
    let bytes = std::fs::read(runner).map_err(at(runner))?;
    let file = object::File::parse(&*bytes).map_err(|cause| ToolError::UnreadableProgram {
        file: runner.display().to_string(),
        cause: cause.to_string(),
    })?;
    let address = |name: &str| file.symbol_by_name(name).map_or(0, |own| own.address() as u32);
    let mut words = model.image()?.into_iter().map(|word| match word {
        Word::Number(number) => number as u32,
        Word::Byte(place) => start + place as u32,
        Word::Stage(id) => address(&run_symbol(id)),
        Word::Own(place) => address("IMAGE") + 4 * place as u32,
    });
    Ok(std::array::from_fn(|_| words.next().unwrap_or(0)))
}
