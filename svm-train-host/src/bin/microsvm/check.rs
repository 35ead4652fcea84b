//! `microsvm check`

use crate::arguments::DataArguments;
use crate::terminal::{Output, count, line};
use crate::{findings, wording};
use anyhow::{Context, Result};
use serde_json::json;
use svm_train_host::read::{self, FileReport, ReadOptions, RowKind};
use svm_train_host::{Drift, SavedModel};

#[derive(clap::Args)]
pub struct CheckArguments {
    #[command(flatten)]
    data: DataArguments,
    /// Compare the data with this model's training data, and look for a wrong rate, unit, sign or order
    #[arg(long, value_name = "MODEL.svm", conflicts_with_all = ["window", "takes", "task"])]
    model: Option<std::path::PathBuf>,
    /// Read the files as recordings for windows of N samples; 1 reads them as a table
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// Read the files as recordings that are one example each
    #[arg(long)]
    takes: bool,
    /// What is to be predicted
    #[arg(long, default_value = "classify")]
    task: svm_train_host::Task,
}

pub fn run(arguments: &CheckArguments, out: &mut Output) -> Result<()> {
    let window = arguments.window.filter(|&window| window != 1);
    let row_kind = match arguments.window {
        _ if window.is_some() || arguments.takes => RowKind::Recordings,
        Some(_) => RowKind::Table,
        None => RowKind::Unknown,
    };
    let options =
        ReadOptions { row_kind, window, task: arguments.task, ..arguments.data.options() };
    let model = arguments.model.as_deref().map(SavedModel::open).transpose()?;
    let options = match &model {
        Some(model) => model.read_options(options),
        None => options,
    };
    let mut outcome = read::read(&arguments.data.paths, &options);
    let drift: Option<Drift> = match (&model, &mut outcome) {
        (Some(model), Ok(data)) => {
            model.to_counts(&mut data.values);
            let context = || crate::report::name(&arguments.data.paths);
            Some(model.drift(data, options.rate_hz).with_context(context)?)
        }
        _ => None,
    };
    // A file refused for its damage can still show how the rest of it was read.
    let (files, data) = match &outcome {
        Ok(data) => (data.files.as_slice(), Some(data)),
        Err(error) => (error.report().map(std::slice::from_ref).unwrap_or_default(), None),
    };
    if let Some(first) = files.first() {
        let rows: usize = files.iter().map(|file| file.rows).sum();
        let labels = data.and_then(|data| data.labels.as_ref());
        let mut notes = wording::messages(data.map_or(&[][..], |data| data.general_notes()));
        if let Some(Err(question)) =
            data.filter(|_| model.is_none()).map(|data| data.check_inputs(&options))
        {
            notes.push(format!("training will ask: {}", wording::message(&question.message())));
        }
        let object = json!({
            "rows": rows,
            "channels": data.map_or(&first.channels, |data| &data.channels),
            "skipped_lines": files.iter().flat_map(|file| &file.skipped_lines).collect::<Vec<_>>(),
            "recordings": data.map(|data| data.runs.len()),
            "rate_hz": data.map_or(first.rate_hz, |data| data.rate_hz),
            "labels": labels.map(|labels| &labels.names),
            "notes": notes,
            "model": drift.as_ref().map(drift_object),
            "files": files.iter().map(file_object).collect::<Vec<_>>(),
        });
        out.print(&object, |out| {
            files.iter().try_for_each(|file| {
                writeln!(out, "{}", wording::message(&file.message()).trim_end())
            })?;
            notes.iter().try_for_each(|note| line(out, "Note", note))?;
            if files.len() > 1 {
                line(out, "In all", format!("{} rows in {} files", count(rows), files.len()))?;
            }
            if let Some(labels) = labels.filter(|labels| labels.names.len() <= 50) {
                let mut sizes = vec![0; labels.names.len()];
                labels.codes.iter().for_each(|&code| sizes[code as usize] += 1);
                let sizes = labels
                    .names
                    .iter()
                    .zip(sizes)
                    .map(|(name, size)| format!("{name}: {}", count(size)));
                line(out, "Labels", sizes.collect::<Vec<_>>().join(", "))?;
            }
            drift.iter().try_for_each(|drift| findings::drift(out, drift))
        })?;
    }
    Ok(outcome.map(drop)?)
}

/// With each explanation in words too.
fn drift_object(drift: &Drift) -> serde_json::Value {
    let mut object = json!(drift);
    for (index, explanation) in drift.explanations.iter().enumerate() {
        object["explanations"][index]["text"] = json!(explanation.to_string());
    }
    object
}

/// A file's report as JSON, with its notes in the words of the command line.
fn file_object(file: &FileReport) -> serde_json::Value {
    let mut object = json!(file);
    object["notes"] = json!(wording::messages(&file.notes));
    for (index, skip) in file.skips.iter().enumerate() {
        object["skips"][index]["reason"] = json!(wording::message(&skip.reason));
    }
    object
}
