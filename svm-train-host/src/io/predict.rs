//! Predicts from files of any length, in bounded memory.

use crate::data::{Examples, Rows};
use crate::diagnostics::{Error, Message};
use crate::features::LeftOut;
use crate::io::read::{self, Batch, ReadOptions};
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
        if let Some(layout) = self.device.layout.as_ref().filter(|layout| layout.has_takes()) {
            // A take of any length is one example, so no batch may end within one.
            let data =
                read::read(paths, &self.read_options(options.clone())).map_err(Error::from)?;
            self.check_rate(&data, options.rate_hz)?;
            self.device
                .predict_parts(&layout.apply(&data)?.examples)
                .try_for_each(|part| each(part?))?;
            return Ok(data.notes());
        }
        let (mut cutter, mut outcome) = (Cutter::default(), Ok(()));
        let stated_hz = options.rate_hz;
        let mut predict = |batch: Batch| -> Result<usize, E> {
            self.check_rate(&batch.data, stated_hz)?;
            let (examples, repeat) = cutter.examples(self, batch)?;
            self.device.predict_parts(&examples).try_for_each(|part| each(part?))?;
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
}

/// Makes examples of batches that overlap, so that each row or window comes once.
#[derive(Default)]
struct Cutter {
    /// Whether the row or window at the start of the next batch was given already.
    repeats: bool,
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
            let width = data.channels.len();
            data.values.drain(..usize::from(repeated) * width);
            model.to_counts(&mut data.values);
            return Ok((
                Examples::from_rows(Rows::new(data.samples.values, width), data.samples.channels)?,
                1,
            ));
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
        Ok((layout.examples(&data, &spans)?, data.rows() - last.unwrap_or(open)))
    }
}
