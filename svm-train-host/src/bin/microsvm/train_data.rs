//! The examples that `train` learns from.

use crate::terminal::{count, counted, note};
use crate::train_arguments::TrainArguments;
use crate::{data, inspect, wording};
use anyhow::Result;
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::{Examples, Layout, Task};

/// The examples, and the summary's lines about them.
pub fn examples(arguments: &TrainArguments) -> Result<(Examples, Vec<(&'static str, String)>)> {
    let window = arguments.window_options();
    let needs_labels = arguments.task != Task::Anomaly || !arguments.normal.is_empty();
    // Where no label is needed, a numeric last column is a feature like the others.
    let table = if needs_labels { read::RowKind::Table } else { read::RowKind::Unknown };
    let row_kind = if window.is_some() { read::RowKind::Recordings } else { table };
    let mut options = ReadOptions {
        row_kind,
        window: arguments.window.filter(|_| window.is_some()),
        need_labels: needs_labels,
        except: arguments.test.clone(),
        ..arguments.data.options()
    };
    let mut data = data::read(&arguments.data.paths, &options)?;
    options.keep.extend(arguments.weight_column.clone());
    if row_kind == read::RowKind::Unknown {
        data.assume_table();
    }
    let labels = data
        .label_source
        .as_ref()
        .filter(|_| needs_labels)
        .map(|source| format!("; labels from {source}"))
        .unwrap_or_default();
    let Some(window) = window else {
        if arguments.window.is_none() {
            data.check_is_table()?;
        }
        if arguments.task == Task::Classify {
            wording::advice(data.check_labels()?).iter().for_each(note);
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
    let windows = data::windows(&layout, &data)?;
    wording::advice(windows.check(&window)?).iter().for_each(note);
    let size = format!(
        "{} samples of {} in {}{labels}",
        count(data.rows()),
        counted(data.channels.len(), "channel"),
        counted(data.runs.len(), "recording")
    );
    let cut = format!("{} of {}", count(windows.spans.len()), inspect::windowing(&layout));
    Ok((windows.examples, vec![("Data", size), (inspect::windows_title(&layout), cut)]))
}
