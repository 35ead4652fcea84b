//! Reads the data of any command, and says what was left out.

use crate::arguments::DataArguments;
use crate::terminal::note;
use crate::wording;
use anyhow::Result;
use std::path::PathBuf;
use svm_train_host::read::{self, Dataset, ReadOptions};
use svm_train_host::{Examples, Layout, SavedModel, Windows};

pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Dataset> {
    let data = read::read(paths, options)?;
    wording::messages(&data.notes()).iter().for_each(note);
    Ok(data)
}

/// Reads files for a model that exists, matching columns by name.
pub fn read_for(
    model: &SavedModel,
    paths: &[PathBuf],
    arguments: &DataArguments,
    need_labels: bool,
) -> Result<Dataset> {
    read_as(model, paths, ReadOptions { need_labels, ..arguments.options() })
}

pub fn read_as(model: &SavedModel, paths: &[PathBuf], options: ReadOptions) -> Result<Dataset> {
    let stated_hz = options.rate_hz;
    let mut data = read(paths, &model.read_options(options))?;
    model.to_counts(&mut data.values);
    model.check_rate(&data, stated_hz)?;
    Ok(data)
}

pub fn windows(layout: &Layout, data: &Dataset) -> Result<Windows> {
    let windows = layout.apply(data)?;
    windows.left_out.note(|row| data.place(row)).into_iter().for_each(note);
    Ok(windows)
}

/// The model's feature rows.
pub fn examples_for(model: &SavedModel, data: Dataset) -> Result<Examples> {
    Ok(match &model.device.layout {
        Some(layout) => windows(layout, &data)?.examples,
        None => Examples::from_table(data)?,
    })
}
