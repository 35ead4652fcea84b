//! Predicts from files of any length, in bounded memory.

use crate::data::{Examples, Locator, Rows, Targets, find_label, pick_categories};
use crate::diagnostics::{Error, Message};
use crate::features::LeftOut;
use crate::io::read::{self, Batch, Dataset, LabelSource, ReadOptions};
use crate::model::{Predictions, SavedModel};
use std::path::PathBuf;

impl SavedModel {
    /// Gives `each` the predictions for the files' rows or windows, in order and in parts. Returns
    /// notes on what was skipped.
    ///
    /// A long file is read a million values at a time, so a fault late in it is found after earlier
    /// parts were given.
    pub fn predict_files<E: From<Error>>(
        &self,
        paths: &[PathBuf],
        options: ReadOptions,
        mut each: impl FnMut(Predictions) -> Result<(), E>,
    ) -> Result<Vec<Message>, E> {
        self.read_examples(paths, options, |examples| {
            self.predict_examples(examples, |_, found| each(found))
        })
    }

    /// Gives `each` the examples' predictions in parts, with the row that each part starts at.
    pub fn predict_examples<E: From<Error>>(
        &self,
        examples: &Examples,
        mut each: impl FnMut(usize, Predictions) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut done = 0;
        self.device.predict_parts(examples).try_for_each(|part| {
            let (first, part) = (done, part?);
            done += part.classes.len();
            each(first, part)
        })
    }

    /// As [`predict_files`](Self::predict_files), but gives what the model would predict from: the
    /// device's features, with their origins and any labels.
    pub fn read_examples<E: From<Error>>(
        &self,
        paths: &[PathBuf],
        options: ReadOptions,
        mut each: impl FnMut(&Examples) -> Result<(), E>,
    ) -> Result<Vec<Message>, E> {
        let layout = self.device.layout.as_ref();
        // No batch may end within a take, and a file of labels fits only the whole of the data.
        if layout.is_some_and(|layout| layout.has_takes()) || options.label_file().is_some() {
            let mut data =
                read::read(paths, &self.read_options(options.clone())).map_err(Error::from)?;
            self.check_rate(&data, options.rate_hz)?;
            self.forget_guessed_labels(&mut data);
            self.to_counts(&mut data.values);
            let mut notes = data.notes();
            let Some(layout) = layout else {
                return each(&Examples::from_table(data)?).map(|()| notes);
            };
            let windows = layout.apply(&data)?;
            notes.extend(windows.left_out.note(|row| data.place(row)).map(Message::from));
            return each(&windows.examples).map(|()| notes);
        }
        let (mut cutter, mut outcome) = (Cutter::default(), Ok(()));
        let stated_hz = options.rate_hz;
        let mut predict = |mut batch: Batch| -> Result<usize, E> {
            self.check_rate(&batch.data, stated_hz)?;
            self.forget_guessed_labels(&mut batch.data);
            let goes_on = batch.goes_on;
            let (examples, repeat) = cutter.examples(self, batch)?;
            if !goes_on {
                cutter.locator = Locator::default();
            }
            each(&examples)?;
            Ok(repeat)
        };
        let notes = read::read_in_batches(paths, &self.read_options(options), &mut |batch| {
            predict(batch).map_err(|error| outcome = Err(error)).ok()
        });
        outcome?;
        let mut notes = notes.map_err(Error::from)?;
        self.device.layout.iter().try_for_each(|layout| cutter.left_out.check(layout))?;
        notes.extend(
            cutter.left_out.note(|_| cutter.first_left_out.unwrap_or_default()).map(Message::from),
        );
        Ok(notes)
    }

    /// Every file has a name, so one counts as a label only if the model knows it.
    pub(super) fn forget_guessed_labels(&self, data: &mut Dataset) {
        if !matches!(data.label_source, Some(LabelSource::FileName | LabelSource::Folder)) {
            return;
        }
        let normal = self.notes.as_ref().map_or(&[][..], |notes| &notes.normal);
        for name in data.labels.iter_mut().flat_map(|labels| &mut labels.names) {
            if find_label(&self.device.classes, name).or(find_label(normal, name)).is_none() {
                name.clear();
            }
        }
    }
}

/// Makes examples of batches that overlap, so that each row or window comes once.
#[derive(Default)]
struct Cutter {
    /// Whether the row or window at the start of the next batch was given already.
    repeats: bool,
    locator: Locator,
    left_out: LeftOut,
    /// Where the first recording that gave no window starts.
    first_left_out: Option<String>,
}

impl Cutter {
    /// Also returns how many of its rows the next batch must start with.
    fn examples(
        &mut self,
        model: &SavedModel,
        Batch { mut data, goes_on }: Batch,
    ) -> crate::diagnostics::Result<(Examples, usize)> {
        let repeated = std::mem::replace(&mut self.repeats, goes_on);
        let Some(layout) = &model.device.layout else {
            let (width, rows) = (data.channels.len(), usize::from(repeated)..data.rows());
            let origins = Some(self.locator.locate(&data, rows.clone(), 1, None));
            let labels =
                data.labels.as_ref().map(|all| pick_categories(all, &Vec::from_iter(rows)));
            data.values.drain(..usize::from(repeated) * width);
            model.to_counts(&mut data.values);
            let rows = Rows::new(data.samples.values, width);
            let examples = Examples::from_rows(rows, data.samples.channels)?;
            let targets = labels.map_or(Targets::Unknown, Targets::Classes);
            return Ok((Examples { targets, origins, ..examples }, 1));
        };
        let (mut spans, ended) =
            (layout.windows(&data.runs), data.runs.len() - usize::from(goes_on));
        self.left_out.count(&data.runs[..ended], layout);
        if self.first_left_out.is_none() {
            self.first_left_out = self.left_out.first.map(|row| data.place(row));
        }
        let open = data.runs.get(ended).map_or(data.rows(), |run| run.start);
        let last = spans.last().map(|span| span.start).filter(|&start| start >= open);
        self.repeats = last.is_some();
        spans.retain(|span| !repeated || span.start != 0);
        let (starts, repeat) =
            (spans.iter().map(|span| span.start), data.rows() - last.unwrap_or(open));
        let origins = Some(self.locator.locate(&data, starts, repeat, layout.rate_hz()));
        Ok((Examples { origins, ..layout.examples(&data, &spans)? }, repeat))
    }
}
