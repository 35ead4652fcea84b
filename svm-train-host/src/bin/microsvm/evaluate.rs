//! `microsvm evaluate`

use crate::arguments::{DataArguments, ModelAndData};
use crate::terminal::{Output, Text, count, line, note, number, percent, table};
use crate::{data, summary};
use anyhow::Result;
use std::path::PathBuf;
use svm_train_host::{ClassResults, Evaluation, SavedModel, Scorecard};

#[derive(clap::Args)]
pub struct EvaluateArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// For an anomaly model, the labels that are normal [default: those it was trained on]
    #[arg(long, value_delimiter = ',', value_name = "LABELS", allow_hyphen_values = true)]
    pub normal: Vec<String>,
}

pub fn run(arguments: &EvaluateArguments, out: &mut Output) -> Result<()> {
    let (model, files) = (SavedModel::open(&arguments.input.model)?, &arguments.input.data);
    let evaluation = score(&model, &files.paths, files, &arguments.normal)?;
    out.print(&evaluation, |out| {
        line(out, "Result", summary::headline(&evaluation.scorecard))?;
        let flags = [
            (evaluation.unfamiliar, "far from all training data"),
            (evaluation.clipped, "clipped"),
            (evaluation.unsure, "unsure"),
        ];
        flags.iter().filter(|flag| flag.0 > 0).try_for_each(|(rows, flag)| {
            line(out, "Flagged", format!("{} {flag}", count(*rows)))
        })?;
        evaluation.log_loss.iter().try_for_each(|&loss| line(out, "Log loss", number(loss)))?;
        match &evaluation.scorecard {
            Scorecard::Values(results) => line(out, "Mean error", number(results.mae)),
            Scorecard::Classes(results) => classes(out, results, &model.device.classes),
        }
    })?;
    if let Scorecard::Classes(results) = &evaluation.scorecard {
        summary::weak_classes(results).into_iter().for_each(note);
        results.classes[model.device.classes.len()..].iter().take(5).for_each(|class| {
            note(format!(
                "the model has no class `{}`, so its {} rows count as wrong",
                class.name, class.rows
            ))
        });
    }
    Ok(())
}

pub fn score(
    model: &SavedModel,
    paths: &[PathBuf],
    files: &DataArguments,
    normal: &[String],
) -> Result<Evaluation> {
    let (examples, _) = data::examples_for(model, data::read_for(model, paths, files, true)?)?;
    Ok(model.evaluate(&examples, normal)?)
}

fn classes(out: Text<'_>, results: &ClassResults, predicted: &[String]) -> std::io::Result<()> {
    line(out, "Balanced", format!("{} mean recall", percent(results.balanced_accuracy)))?;
    summary::shares(out, "By subject", &results.subjects)?;
    line(out, "Confusion", "a row for each true class, a column for each predicted one")?;
    let mut rows = vec![
        ["", "recall"].map(String::from).into_iter().chain(predicted.iter().cloned()).collect(),
    ];
    for (class, counts) in results.classes.iter().zip(&results.confusion) {
        let start = [class.name.clone(), class.recall.map_or("-".into(), percent)];
        rows.push(start.into_iter().chain(counts.iter().map(usize::to_string)).collect());
    }
    table(out, &rows)
}
