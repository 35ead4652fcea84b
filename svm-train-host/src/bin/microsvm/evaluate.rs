//! `microsvm evaluate`

use crate::arguments::ModelAndData;
use crate::terminal::{Output, Text, line, note, number, percent, table};
use crate::{data, report, summary, wording};
use anyhow::Result;
use std::path::PathBuf;
use svm_train_host::read::ReadOptions;
use svm_train_host::report::wording::flagged;
use svm_train_host::report::{Occasion, Test};
use svm_train_host::{ClassResults, SavedModel, Scorecard};

#[derive(clap::Args)]
pub struct EvaluateArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// For an anomaly model, the labels that are normal [default: those it was trained on]
    #[arg(long, value_delimiter = ',', value_name = "LABELS", allow_hyphen_values = true)]
    pub normal: Vec<String>,
    /// Also write the results, with charts and firmware to paste, as one web page
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: crate::output::Overwrite,
}

pub fn run(arguments: &EvaluateArguments, out: &mut Output) -> Result<()> {
    let ModelAndData { model: model_path, data: files } = &arguments.input;
    let model = SavedModel::open(model_path)?;
    let inputs = || files.paths.iter().map(PathBuf::as_path);
    report::check(arguments.report.as_deref(), model_path, inputs(), arguments.overwrite)?;
    let test = score(&model, &files.paths, files.options(), &arguments.normal)?;
    let (evaluation, advice) = (&test.evaluation, wording::advice(test.evaluation.advice()));
    if let Some(path) = &arguments.report {
        report::write(path, &model, model_path, Occasion::Evaluation(&test), &[], &advice)?;
    }
    out.print(evaluation, |out| {
        line(out, "Result", summary::headline(&evaluation.scorecard))?;
        flagged(evaluation).iter().try_for_each(|words| line(out, "Flagged", words))?;
        evaluation.log_loss.iter().try_for_each(|&loss| line(out, "Log loss", number(loss)))?;
        match &evaluation.scorecard {
            Scorecard::Values(results) => line(out, "Mean error", number(results.mae)),
            Scorecard::Classes(results) => classes(out, results, &model.device.classes),
        }?;
        arguments.report.iter().try_for_each(|path| line(out, "Report", path.display()))
    })?;
    advice.into_iter().for_each(note);
    Ok(())
}

/// The model's results on these data.
pub fn score(
    model: &SavedModel,
    paths: &[PathBuf],
    options: ReadOptions,
    normal: &[String],
) -> Result<Test> {
    let data = data::read_as(model, paths, ReadOptions { need_labels: true, ..options })?;
    let examples = data::examples_for(model, data)?;
    let evaluation = model.evaluate(&examples, normal)?;
    Ok(Test { name: report::name(paths), examples, normal: normal.to_vec(), evaluation })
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
