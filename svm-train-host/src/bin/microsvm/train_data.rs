//! The examples that `train` learns from.

use crate::terminal::{count, counted, note};
use crate::train_arguments::TrainArguments;
use crate::{data, inspect};
use anyhow::{Result, bail};
use svm_train_host::read::{self, LabelSource, ReadOptions};
use svm_train_host::{Examples, Layout, Task};

/// The examples, and the summary's lines about them.
pub fn examples(arguments: &TrainArguments) -> Result<(Examples, Vec<(&'static str, String)>)> {
    let window = arguments.window_options();
    let needs_labels = arguments.task != Task::Anomaly || !arguments.normal.is_empty();
    // Where no label is needed, a numeric last column is a feature like the others.
    let table = if needs_labels { read::RowKind::Table } else { read::RowKind::Unknown };
    let layout = if window.is_some() { read::RowKind::Recordings } else { table };
    let mut options = ReadOptions {
        layout,
        window: window.as_ref().map(|options| options.window),
        need_labels: needs_labels,
        except: arguments.test.clone(),
        ..arguments.data.options()
    };
    let mut data = data::read(&arguments.data.paths, &options)?;
    options.keep.extend(arguments.weight_column.clone());
    if layout == read::RowKind::Unknown {
        // A table's files and blank lines are not recordings, and its file names are not labels.
        data.recordings = data.recordings.filter(|_| {
            data.files
                .iter()
                .any(|file| file.columns.iter().any(|column| column.role == read::Role::Recording))
        });
        if matches!(data.label_source, Some(LabelSource::FileName | LabelSource::Folder)) {
            (data.labels, data.label_source) = (None, None);
        }
    }
    let labels = data
        .label_source
        .as_ref()
        .filter(|_| needs_labels)
        .map(|source| format!("; labels from {source}"))
        .unwrap_or_default();
    let Some(window) = window else {
        if arguments.task == Task::Classify {
            refuse_recordings(&data)?;
            doubt_last_column(&data)?;
        }
        data.check_inputs(&options, arguments.task == Task::Classify)?;
        let mut examples = Examples::from_table(data)?;
        if let Some(column) = &arguments.weight_column {
            examples = examples.with_weight_column(column)?;
        }
        let size = format!(
            "{} of {}{labels}",
            counted(examples.rows().len(), "row"),
            counted(examples.rows().width(), "feature")
        );
        return Ok((examples, vec![("Data", size)]));
    };
    let layout = Layout::choose(&data, &window)?;
    data.check_inputs(&options, arguments.task == Task::Classify)?;
    if layout.rate_hz().is_none() {
        note("the rate is unknown, so the device cannot check its sensor's: give --rate");
    }
    let windows = data::windows(&layout, &data)?;
    let clipped = windows.examples.clipped_windows();
    if 10 * clipped > windows.spans.len() && !window.counts_per_unit.is_empty() {
        bail!(
            "with this --counts-per-unit, {clipped} of {} windows pass 16 bits: check its units, or leave it out",
            windows.spans.len()
        );
    } else if clipped > 0 {
        note(format!("{clipped} windows have samples far outside all others, which were clipped"));
    }
    let size = format!(
        "{} samples of {} in {}{labels}",
        count(data.rows()),
        counted(data.channels.len(), "channel"),
        counted(data.runs.len(), "recording")
    );
    let cut = format!(
        "{} of {}, with {} features each",
        count(windows.spans.len()),
        inspect::windowing(&layout),
        windows.examples.rows().width()
    );
    Ok((windows.examples, vec![("Data", size), ("Windows", cut)]))
}

/// Logs of samples, read as a table, would have their last channel taken for many classes.
fn refuse_recordings(data: &read::Dataset) -> Result<()> {
    let timed = data
        .files
        .iter()
        .flat_map(|file| &file.columns)
        .any(|column| column.role == read::Role::Time);
    let many_numbers = data.labels.as_ref().is_some_and(|labels| {
        labels.names.len() > 10 && labels.names.iter().all(|name| name.parse::<f64>().is_ok())
    });
    match &data.label_source {
        Some(LabelSource::LastColumn(name)) if many_numbers && (timed || data.files.len() > 1) => {
            bail!(
                "{}: these look like raw recordings, which need --window; if `{name}` really holds the classes, say --label {name}",
                data.files[0].path
            )
        }
        _ => Ok(()),
    }
}

/// The last column is only a guess at the label, and a poor one beside a column named `class`.
fn doubt_last_column(data: &read::Dataset) -> Result<()> {
    let (Some(LabelSource::LastColumn(last)), Some(labels)) = (&data.label_source, &data.labels)
    else {
        return Ok(());
    };
    let (file, telling) = (&data.files[0], ["class", "target"]);
    let is_telling = |name: &str| telling.iter().any(|word| word.eq_ignore_ascii_case(name));
    let mut names = file.columns.iter().map(|column| &column.name);
    let Some(other) = names.find(|name| is_telling(name) && !is_telling(last)) else {
        return Ok(());
    };
    let numbers: Vec<f64> = labels.names.iter().map_while(|name| name.parse().ok()).collect();
    if numbers.len() > 10 || numbers.iter().any(|number| number.fract() != 0.0) {
        bail!(
            "{}: the last column, `{last}`, holds measurements; say which has the classes, as in --label {other}",
            file.path
        );
    }
    note(format!(
        "the labels are from the last column, `{last}`; if `{other}` holds them, say --label {other}"
    ));
    Ok(())
}
