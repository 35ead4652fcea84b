//! Reads the data of any command, and says what was left out.

use crate::arguments::DataArguments;
use crate::terminal::{count, note};
use anyhow::{Result, bail};
use std::path::PathBuf;
use svm_train_host::read::{self, Dataset, ReadOptions};
use svm_train_host::{Examples, Layout, SavedModel, Windows};

pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Dataset> {
    let data = read::read(paths, options)?;
    data.notes().into_iter().for_each(note);
    Ok(data)
}

/// Reads files for a model that exists, matching columns by name.
pub fn read_for(
    model: &SavedModel,
    paths: &[PathBuf],
    arguments: &DataArguments,
    need_labels: bool,
) -> Result<Dataset> {
    let data =
        read(paths, &model.read_options(ReadOptions { need_labels, ..arguments.options() }))?;
    let trained = model.device.layout.as_ref().and_then(Layout::rate_hz);
    if let Some((trained, found)) =
        trained.zip(data.rate_hz).filter(|&(trained, found)| !Layout::rates_agree(trained, found))
    {
        bail!(
            "{}: the time column gives {found:.1} Hz, but the model was trained at {trained} Hz: record at that rate, or train again",
            data.files[0].path
        );
    }
    Ok(data)
}

pub fn windows(layout: &Layout, data: &Dataset) -> Result<Windows> {
    let windows = layout.apply(data)?;
    if let Some(first) = windows.too_short.first() {
        let (short, samples) =
            (windows.too_short.len(), windows.too_short.iter().map(|run| run.len()).sum::<usize>());
        note(format!(
            "{} of {} recordings are too short for a window and were left out ({} samples; the first starts at {})",
            count(short),
            count(data.runs.len()),
            count(samples),
            data.place(first.start)
        ));
    }
    Ok(windows)
}

/// The model's feature rows, and for each whether a sample was clipped.
pub fn examples_for(model: &SavedModel, data: Dataset) -> Result<(Examples, Vec<bool>)> {
    Ok(match &model.device.layout {
        Some(layout) => {
            windows(layout, &data).map(|windows| (windows.examples, windows.clipped))?
        }
        None => (Examples::from_table(data)?, Vec::new()),
    })
}
