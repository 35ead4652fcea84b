//! The examples that `train` learns from.

use crate::terminal::{count, counted, note};
use crate::train_arguments::{TrainArguments, Window};
use crate::{data, inspect, wording};
use anyhow::Result;
use std::path::PathBuf;
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::{Examples, Layout, Task, Trainer, WindowSearch};

/// What was read.
pub struct Data {
    pub examples: Examples,
    /// The summary's lines about them.
    pub description: Vec<(&'static str, String)>,
    /// The files to test on: those given, or else those that an export keeps for it.
    pub test: Vec<PathBuf>,
    /// How the window was chosen, if it was.
    pub windows: Option<WindowSearch>,
}

pub fn read(arguments: &TrainArguments, trainer: &Trainer<'_>) -> Result<Data> {
    let window = arguments.window_options();
    let needs_labels = arguments.task != Task::Anomaly || !arguments.normal.is_empty();
    let row_kind = if window.is_some() { read::RowKind::Recordings } else { read::RowKind::Table };
    let mut options = ReadOptions {
        row_kind,
        task: arguments.task,
        window: arguments.window.and_then(Window::length).filter(|_| window.is_some()),
        need_labels: needs_labels,
        except: arguments
            .test
            .iter()
            .cloned()
            .chain(arguments.test_label.iter().map(PathBuf::from))
            .collect(),
        ..arguments.data.options()
    };
    if options.label_file().is_some()
        && !arguments.test.is_empty()
        && arguments.test_label.is_none()
    {
        let problem = "the file given to --label fits only the training data: give the test data's labels with --test-label";
        return Err(wording::Misuse(problem.into()).into());
    }
    let data = data::read(&arguments.data.paths, &options)?;
    let test = if arguments.test.is_empty() { &data.test_files } else { &arguments.test }.clone();
    options.keep.extend(arguments.weight_column.clone());
    let labels = data
        .label_source
        .as_ref()
        .filter(|_| needs_labels)
        .map(|source| format!("; labels from {source}"))
        .unwrap_or_default();
    let Some(mut window) = window else {
        if arguments.window.is_none() {
            data.check_is_table()?;
        }
        data.check_inputs(&options)?;
        let mut examples = Examples::from_table(data)?;
        if let Some(column) = &arguments.weight_column {
            examples = examples.with_weight_column(column)?;
        }
        let examples = examples.in_counts(&arguments.counts_per_unit)?;
        let size = format!(
            "{} of {}{labels}",
            counted(examples.rows().len(), "row"),
            counted(examples.rows().width(), "feature")
        );
        return Ok(Data { examples, description: vec![("Data", size)], test, windows: None });
    };
    let mut search = None;
    if arguments.window == Some(Window::Auto) {
        data.check_inputs(&options)?;
        let progress = crate::terminal::progress();
        let found = trainer.clone().with_progress(&progress).choose_window(&data, &window)?;
        window.window = search.insert(found).window;
    }
    let window = trainer.options().suited(window);
    let layout = Layout::choose(&data, &window)?;
    data.check_inputs(&options)?;
    let windows = data::windows(&layout, &data)?;
    wording::advice(windows.check(&window)?).iter().for_each(note);
    let size = format!(
        "{} samples of {} in {}{labels}",
        count(data.rows()),
        counted(data.channels.len(), "channel"),
        counted(data.runs.len(), "recording")
    );
    let cut = format!("{} of {}", count(windows.spans.len()), inspect::windowing(&layout));
    let description = vec![("Data", size), (inspect::windows_title(&layout), cut)];
    Ok(Data { examples: windows.examples, description, test, windows: search })
}
