//! `microsvm train`

use crate::terminal::{self, Output, count, line, note};
use crate::train_arguments::TrainArguments;
use crate::{advice, data, evaluate, inspect, report, summary};
use anyhow::{Result, anyhow, bail};
use serde_json::json;
use std::path::{Path, PathBuf};
use svm_train_host::read::{self, LabelSource, ReadOptions};
use svm_train_host::report::{Occasion, Training};
use svm_train_host::{Error, Examples, Layout, Task, Trainer};

pub fn run(arguments: &TrainArguments, out: &mut Output) -> Result<()> {
    let options = arguments.options()?;
    let trainer = Trainer::new(options.clone())?;
    let (examples, description) = read_examples(arguments)?;
    // A fault in the data, such as one class only, should name where they came from.
    let blame = |error: Error| match error {
        Error::Data(problem) => anyhow!("{}: {problem}", report::name(&arguments.data.paths)),
        other => other.into(),
    };
    let progress = terminal::progress();
    let trainer = trainer.with_progress(&progress);
    let sweep = arguments.sweep.then(|| trainer.sweep(&examples)).transpose().map_err(blame)?;
    let trained =
        arguments.output.as_ref().map(|_| trainer.train(&examples)).transpose().map_err(blame)?;
    drop(progress);
    let Some((trained, output)) = trained.zip(arguments.output.as_ref()) else {
        return out.print(&json!({ "sweep": sweep }), |text| {
            summary::sweep(text, &sweep.clone().unwrap_or_default(), &options, arguments.core)
        });
    };
    trained.model.save(output)?;

    let advice = advice::about(&trained, &options, &examples.feature_names());
    let test = (!arguments.test.is_empty())
        .then(|| evaluate::score(&trained.model, &arguments.test, &arguments.data, &[]))
        .transpose();
    let test = test.map_err(|error| anyhow!("the model was saved, but --test failed: {error}"))?;
    let (test, test_files) = test.unzip();
    let evaluation = test.as_ref().map(|test| &test.evaluation);
    if let Some(path) = &arguments.report {
        let sweep = sweep.as_deref();
        let training =
            Training { examples: &examples, options: &options, trained: &trained, sweep };
        let occasion = Occasion::Training(training, test.as_ref());
        report::check(path, output, test_files.iter().flatten().map(PathBuf::as_path))
            .and_then(|()| {
                report::write(path, &trained.model, output, occasion, &description, &advice)
            })
            .map_err(|error| anyhow!("the model was saved, but --report failed: {error}"))?;
    }
    let mut object = inspect::facts(&trained.model);
    let reports: Vec<_> = trained.fit.solutions.iter().map(|solution| &solution.report).collect();
    object.extend(
        [
            ("solve_seconds", json!(trained.solve_seconds)),
            ("problems", json!(reports)),
            ("validation", json!(trained.validation)),
            ("agreement", json!(trained.agreement)),
            ("budget", json!(trained.shrinking)),
            ("sweep", json!(sweep)),
            ("test", json!(evaluation)),
            ("advice", json!(advice)),
        ]
        .map(|(key, value)| (key.to_owned(), value)),
    );
    out.print(&object, |text| {
        description.iter().try_for_each(|(title, words)| line(text, title, words))?;
        summary::training(text, &trained, &options)?;
        sweep.iter().try_for_each(|sweep| summary::sweep(text, sweep, &options, arguments.core))?;
        evaluation
            .iter()
            .try_for_each(|test| line(text, "Test", summary::headline(&test.scorecard)))?;
        line(text, "Saved", output.display())?;
        arguments.report.iter().try_for_each(|path| line(text, "Report", path.display()))
    })?;
    advice.into_iter().for_each(note);
    Ok(())
}

/// The examples, and the summary's lines about them.
fn read_examples(arguments: &TrainArguments) -> Result<(Examples, Vec<(&'static str, String)>)> {
    let window = arguments.window_options();
    let needs_labels = arguments.task != Task::Anomaly || !arguments.normal.is_empty();
    // Where no label is needed, a numeric last column is a feature like the others.
    let table = if needs_labels { read::Layout::Table } else { read::Layout::Unknown };
    let layout = if window.is_some() { read::Layout::Recordings } else { table };
    let options = ReadOptions {
        layout,
        window: window.as_ref().map(|options| options.window),
        need_labels: needs_labels,
        ..arguments.data.options()
    };
    let mut data = data::read(&arguments.data.paths, &options)?;
    if let Some(output) = &arguments.output {
        let inputs = data
            .files
            .iter()
            .map(|file| Path::new(&file.path))
            .chain(arguments.test.iter().map(AsRef::as_ref));
        crate::output::check(output, inputs.clone())?;
        if let Some(path) = &arguments.report {
            report::check(path, output, inputs)?;
        }
    }
    if layout == read::Layout::Unknown {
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
        }
        let mut examples = Examples::from_table(data)?;
        if let Some(column) = &arguments.weight_column {
            examples = examples.with_weight_column(column)?;
        }
        let size = format!(
            "{} rows of {} features{labels}",
            count(examples.rows().len()),
            examples.rows().width()
        );
        return Ok((examples, vec![("Data", size)]));
    };
    let layout = Layout::choose(&data, &window)?;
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
        "{} samples of {} channels in {} recordings{labels}",
        count(data.rows()),
        data.channels.len(),
        count(data.runs.len())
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
