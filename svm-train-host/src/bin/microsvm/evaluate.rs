//! `microsvm evaluate`

use crate::arguments::ModelAndData;
use crate::terminal::{Output, Text, count, line, note, number, percent, table};
use crate::{data, report, summary, wording};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::report::wording::{comparison, flagged, interval};
use svm_train_host::report::{Occasion, Test};
use svm_train_host::{
    ClassResults, Comparison, DataError, Decision, Drift, Error, Evaluation, EventResults,
    Examples, SavedModel, Scorecard,
};

#[derive(clap::Args)]
pub struct EvaluateArguments {
    #[command(flatten)]
    pub input: ModelAndData,
    /// For an anomaly model, the labels that are normal [default: those it was trained on or taught]
    #[arg(long, value_delimiter = ',', value_name = "LABELS", allow_hyphen_values = true)]
    pub normal: Vec<String>,
    /// Also compare events: how many were found, false ones an hour, and their delay
    #[arg(long)]
    pub events: bool,
    /// Compare with this model on the same rows, and say whether the difference is more than noise
    #[arg(long, value_name = "OLD.svm")]
    pub against: Option<PathBuf>,
    /// Exit with status 1 if the accuracy is lower, as in 0.9 or 90%
    #[arg(long, value_name = "PART", value_parser = crate::arguments::part)]
    pub min_accuracy: Option<f64>,
    /// Also write the results, with charts and firmware to paste, as one web page
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: crate::output::Overwrite,
}

/// What `--json` prints.
#[derive(serde::Serialize)]
struct Results<'a> {
    #[serde(flatten)]
    evaluation: &'a Evaluation,
    against: Option<&'a Comparison>,
    advice: &'a [String],
    #[serde(flatten)]
    events: Option<&'a EventResults>,
}

pub fn run(arguments: &EvaluateArguments, out: &mut Output) -> Result<()> {
    let ModelAndData { model: model_path, data: files } = &arguments.input;
    let model = SavedModel::open(model_path)?;
    arguments.check(&model)?;
    let inputs = files.paths.iter().chain(&arguments.against).map(PathBuf::as_path);
    report::check(arguments.report.as_deref(), model_path, inputs, arguments.overwrite)?;
    let examples = labelled(&model, &files.paths, files.options())?;
    let events = arguments
        .events
        .then(|| model.evaluate_events(&examples, &arguments.normal))
        .transpose()?;
    // A log of everyday movement has false events to count, but no accuracy.
    let needs_accuracy = arguments.against.is_some()
        || arguments.min_accuracy.is_some()
        || arguments.report.is_some();
    let test = match (test_of(&model, examples, &files.paths, &arguments.normal), &events) {
        (Err(Error::Data(DataError::NoKnownLabel { .. })), Some(events)) if !needs_accuracy => {
            out.print(events, |out| write_events(out, events))?;
            note("no label in the data is one of the model's classes, so any event is false");
            return Ok(());
        }
        (test, _) => test?,
    };
    let evaluation = &test.evaluation;
    let mut advice =
        set_up_notes(&model, &test, &files.paths, files.options(), arguments.report.is_some());
    advice.extend(wording::advice(evaluation.advice()));
    let scorecard = &evaluation.scorecard;

    let against =
        arguments.against.as_ref().map(|old| arguments.compare(&test, old)).transpose()?;
    let compared = arguments.against.as_ref().zip(against.as_ref()).map(|(old, found)| {
        let [verdict, figures] = comparison(found, scorecard);
        [format!("{}: {verdict}", old.display()), figures]
    });
    if let Some(path) = &arguments.report {
        let facts: Vec<_> = compared.iter().map(|words| ("Against", words.join("; "))).collect();
        report::write(path, &model, model_path, Occasion::Evaluation(&test), &facts, &advice)?;
    }
    out.print(
        &Results {
            evaluation,
            against: against.as_ref(),
            advice: &advice,
            events: events.as_ref(),
        },
        |out| {
            line(out, "Result", summary::headline(scorecard))?;
            evaluation
                .interval
                .iter()
                .try_for_each(|found| line(out, "Interval", interval(found, scorecard)))?;
            let titled = ["Against", ""].into_iter().zip(compared.iter().flatten());
            titled.into_iter().try_for_each(|(title, words)| line(out, title, words))?;
            flagged(evaluation).iter().try_for_each(|words| line(out, "Flagged", words))?;
            events.iter().try_for_each(|found| write_events(out, found))?;
            evaluation.log_loss.iter().try_for_each(|&loss| line(out, "Log loss", number(loss)))?;
            match scorecard {
                Scorecard::Values(results) => line(out, "Mean error", number(results.mae)),
                Scorecard::Classes(results) => classes(out, results, &model.device.classes),
            }?;
            arguments.report.iter().try_for_each(|path| line(out, "Report", path.display()))
        },
    )
    // A closed pipe ends the command with status 0, which must not pass a model that fails.
    .or_else(|error| arguments.gate(scorecard).and(Err(error)))?;
    advice.into_iter().for_each(note);
    arguments.gate(scorecard)
}

impl EvaluateArguments {
    fn check(&self, model: &SavedModel) -> Result<(), wording::Misuse> {
        let is_piped = self.input.data.paths.iter().any(|path| path == Path::new("-"));
        if self.min_accuracy.is_some() && model.device.shape.decision == Decision::Regression {
            Err(wording::Misuse(
                "--min-accuracy is for classes, and this model predicts a number".into(),
            ))
        } else if self.against.is_some() && is_piped {
            Err(wording::Misuse(
                "--against reads the data once for each model: give a file, not standard input"
                    .into(),
            ))
        } else {
            Ok(())
        }
    }

    fn compare(&self, new: &Test, old_path: &Path) -> Result<Comparison> {
        let (old, files) = (SavedModel::open(old_path)?, &self.input.data);
        let compare = || -> Result<Comparison> {
            let old = score(&old, &files.paths, files.options(), &self.normal)?;
            Ok(Comparison::new((&new.examples, &new.evaluation), (&old.examples, &old.evaluation))?)
        };
        compare().with_context(|| format!("--against {}", old_path.display()))
    }

    /// Fails if the accuracy is below `--min-accuracy`.
    fn gate(&self, scorecard: &Scorecard) -> Result<()> {
        match (scorecard, self.min_accuracy) {
            (Scorecard::Classes(ClassResults { accuracy, .. }), Some(least))
                if *accuracy < least =>
            {
                let [found, least] = [*accuracy, least].map(|part| number(100.0 * part));
                bail!("the accuracy of {found}% is below --min-accuracy {least}%")
            }
            _ => Ok(()),
        }
    }
}

/// [`drift_notes`] on these files.
pub fn set_up_notes(
    model: &SavedModel,
    test: &Test,
    paths: &[PathBuf],
    options: ReadOptions,
    is_thorough: bool,
) -> Vec<String> {
    drift_notes(model, test, is_thorough, || {
        // Only plain files and folders can be read a second time.
        paths.iter().all(|path| path.is_file() || path.is_dir()).then_some(())?;
        let stated_hz = options.rate_hz;
        let mut data =
            read::read(paths, &model.read_options(ReadOptions { need_labels: true, ..options }))
                .ok()?;
        model.to_counts(&mut data.values);
        model.drift(&data, stated_hz).ok()
    })
}

/// Notes on what is wrong with the sensor's set-up, if `look` finds anything. That takes a moment, so
/// it is called only if the caller `is_thorough`, a quarter of the rows are flagged, or a tenth
/// of a recording's windows are wrong.
pub fn drift_notes(
    model: &SavedModel,
    test: &Test,
    is_thorough: bool,
    look: impl FnOnce() -> Option<Drift>,
) -> Vec<String> {
    let is_flagged =
        4 * test.evaluation.unfamiliar.max(test.evaluation.clipped) >= test.examples.rows().len();
    let is_weak = model.device.layout.is_some()
        && matches!(&test.evaluation.scorecard, Scorecard::Classes(results) if results.accuracy < 0.9);
    let drift = (is_thorough || is_flagged || is_weak).then(look).flatten();
    let found = drift.into_iter().flat_map(|drift| drift.explanations);
    found.map(|explanation| format!("compared with the training data, {explanation}")).collect()
}

/// The model's results on these data.
pub fn score(
    model: &SavedModel,
    paths: &[PathBuf],
    options: ReadOptions,
    normal: &[String],
) -> Result<Test> {
    Ok(test_of(model, labelled(model, paths, options)?, paths, normal)?)
}

fn labelled(model: &SavedModel, paths: &[PathBuf], options: ReadOptions) -> Result<Examples> {
    let data = data::read_as(model, paths, ReadOptions { need_labels: true, ..options })?;
    data::examples_for(model, data)
}

fn test_of(
    model: &SavedModel,
    examples: Examples,
    paths: &[PathBuf],
    normal: &[String],
) -> Result<Test, Error> {
    let evaluation = model.evaluate(&examples, normal)?;
    Ok(Test { name: report::name(paths), examples, normal: normal.to_vec(), evaluation })
}

fn write_events(out: Text<'_>, results: &EventResults) -> std::io::Result<()> {
    let EventResults { events, true_events, events_found, false_events, .. } = *results;
    let [events, true_events, found, wrong] =
        [events, true_events, events_found, false_events].map(count);
    let hourly =
        results.false_events_per_hour.map(|own| format!(" ({own:.1} an hour)")).unwrap_or_default();
    line(
        out,
        "Events",
        format!(
            "{found} of {true_events} found; {events} reported, of which {wrong} false{hourly}"
        ),
    )?;
    let seconds =
        results.event_delay_seconds.map(|own| format!(" ({} s)", number(own))).unwrap_or_default();
    results.event_delay_samples.iter().try_for_each(|delay| {
        line(out, "Delay", format!("{delay:.0} samples{seconds} from an event's start, on average"))
    })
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
