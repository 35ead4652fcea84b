//! `microsvm adapt`

use crate::arguments::ModelAndData;
use crate::data;
use crate::output::{Kind, Overwrite};
use crate::terminal::{Output, count, line, note};
use crate::wording::{self, Misuse};
use anyhow::{Result, bail};
use std::path::PathBuf;
use svm_train_host::read::LabelSource;
use svm_train_host::{Decision, SavedModel};

#[derive(clap::Args)]
pub struct AdaptArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// Where to write the model with what it learned
    #[arg(short, long, value_name = "NEW.svm")]
    pub output: PathBuf,
    /// For an anomaly model, the labels to learn as normal [default: those it was trained on, or else all]
    #[arg(long, value_delimiter = ',', value_name = "LABELS", allow_hyphen_values = true)]
    pub normal: Vec<String>,
    #[command(flatten)]
    pub overwrite: Overwrite,
}

pub fn run(arguments: &AdaptArguments, out: &mut Output) -> Result<()> {
    let ModelAndData { model: path, data: files } = &arguments.input;
    let model = SavedModel::open(path)?;
    let inputs = files.paths.iter().chain([path]).map(PathBuf::as_path);
    arguments.overwrite.check(&arguments.output, Kind::Model, inputs)?;
    let is_anomaly = model.device.shape.decision == Decision::Anomaly;
    if !is_anomaly && !arguments.normal.is_empty() {
        bail!(Misuse("--normal is for an anomaly model, and this is not one".into()));
    }
    let data =
        data::read_for(&model, &files.paths, files, !is_anomaly || !arguments.normal.is_empty())?;
    // Every file has a name, so one is a new class only if the user or the training data say so.
    let trained = model.notes.as_ref().and_then(|notes| notes.label_column.as_deref());
    let guessed = (data.label_source.clone())
        .filter(|own| matches!(own, LabelSource::FileName | LabelSource::Folder))
        .filter(|own| files.options().label.is_none() && own.as_option() != trained);
    let adapted = model.adapt(&data::examples_for(&model, data)?, &arguments.normal)?;
    if let (Some(source), Some(class)) = (guessed, adapted.new_classes.first()) {
        bail!(
            "the data have no labels but {source}, and the model has no class `{class}`: add a label column or, to learn it as a new class, give --label {}",
            source.as_option().unwrap_or_default()
        );
    }
    adapted.model.save(&arguments.output)?;
    let exceeded = wording::messages(&adapted.model.exceeded_limits());
    let mut object = serde_json::json!(adapted);
    object["exceeded_limits"] = serde_json::json!(exceeded);
    out.print(&object, |out| {
        let taught: Vec<String> = adapted
            .taught
            .iter()
            .map(|(class, rows)| format!("{class}: {}", count(*rows)))
            .collect();
        line(out, "Taught", taught.join(", "))?;
        if !adapted.new_classes.is_empty() {
            line(out, "New classes", adapted.new_classes.join(", "))?;
        }
        line(
            out,
            "RAM",
            format!("{} bytes to learn the same on the device", count(adapted.learner_bytes)),
        )?;
        line(out, "Size", format!("{} bytes of model", count(adapted.model.device.bytes().len())))?;
        line(out, "Saved", arguments.output.display())
    })?;
    exceeded.iter().for_each(note);
    if !adapted.passed_over.is_empty() {
        note(format!(
            "these labels are not normal, so were not learned: {}; --normal names the ones that are",
            adapted.passed_over.join(", ")
        ));
    }
    Ok(())
}
