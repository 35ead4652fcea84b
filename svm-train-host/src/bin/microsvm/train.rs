//! `microsvm train`

use crate::output::Kind;
use crate::terminal::{self, Output, line, note};
use crate::train_arguments::TrainArguments;
use crate::{evaluate, inspect, report, summary, train_data, wording};
use anyhow::{Result, anyhow};
use serde_json::json;
use std::path::PathBuf;
use svm_train_host::read::ReadOptions;
use svm_train_host::report::{Occasion, Training};
use svm_train_host::{Advice, Error, Trainer};

pub fn run(arguments: &TrainArguments, out: &mut Output) -> Result<()> {
    let options = arguments.options()?;
    let trainer = Trainer::new(options.clone())?;
    if let Some(output) = &arguments.output {
        let inputs = arguments.data.paths.iter().chain(&arguments.test).map(PathBuf::as_path);
        arguments.overwrite.check(output, Kind::Model, inputs.clone())?;
        report::check(arguments.report.as_deref(), output, inputs, arguments.overwrite)?;
    }
    let train_data::Data { examples, description, test: test_files, windows } =
        train_data::read(arguments, &trainer)?;
    // A fault in the data, such as one class only, should name where they came from.
    let blame = |error: Error| match error {
        Error::Data(problem) => {
            anyhow::Error::new(Error::Data(problem)).context(report::name(&arguments.data.paths))
        }
        other => other.into(),
    };
    let progress = terminal::progress();
    let trainer = trainer.with_progress(&progress);
    let Some(output) = &arguments.output else {
        let sweep = trainer.sweep(&examples).map_err(blame)?;
        drop(progress);
        return out.print(&json!({ "sweep": sweep }), |text| {
            summary::sweep(text, &sweep, &options, arguments.core)
        });
    };
    let trained = trainer.train(&examples).map_err(blame)?;
    drop(progress);
    trained.model.save(output)?;
    let sweep = &trained.sweep;
    let examples = trained.learning.as_ref().map_or(examples, |learning| learning.examples.clone());

    let mut advice = wording::advice(trained.advice(&options, &examples));
    // Test files may be timed as the training files are, but --rate does not speak for them.
    let mut reading =
        ReadOptions { rate_hz: None, task: arguments.task, ..arguments.data.options() };
    reading.label = arguments.test_label.clone().or(reading.label);
    let test = (!test_files.is_empty())
        .then(|| evaluate::score(&trained.model, &test_files, reading.clone(), &[]))
        .transpose();
    let test = test.map_err(|error| {
        anyhow!("the model was saved, but --test failed: {}", wording::error(&error))
    })?;
    let evaluation = test.as_ref().map(|test| &test.evaluation);
    let shared_rows = test.as_ref().map(|test| test.examples.shared_with(&examples));
    if let Some(test) = &test {
        let rows = test.examples.rows().len();
        let shared = shared_rows.filter(|&shared| shared > 0);
        advice.extend(wording::advice(shared.map(|shared| Advice::SharedRows { shared, rows })));
        let mut on_test = evaluate::set_up_notes(
            &trained.model,
            test,
            &test_files,
            reading,
            arguments.report.is_some(),
        );
        on_test.extend(wording::advice(test.evaluation.advice()));
        advice.extend(on_test.into_iter().map(|words| format!("on the test data, {words}")));
    }
    if let Some(path) = &arguments.report {
        let sweep = sweep.as_deref();
        let training =
            Training { examples: &examples, options: &options, trained: &trained, sweep };
        let occasion = Occasion::Training(training, test.as_ref());
        report::write(path, &trained.model, output, occasion, &description, &advice).map_err(
            |error| anyhow!("the model was saved, but --report failed: {}", wording::error(&error)),
        )?;
    }
    let mut object = inspect::facts(&trained.model, arguments.clock);
    let reports: Vec<_> = trained.fit.solutions.iter().map(|solution| &solution.report).collect();
    object.extend(
        [
            ("solve_seconds", json!(trained.solve_seconds)),
            ("problems", json!(reports)),
            ("validation", json!(trained.validation)),
            ("agreement", json!(trained.agreement)),
            ("learning", json!(trained.learning)),
            ("budget", json!(trained.distillation)),
            ("sweep", json!(sweep)),
            ("window_search", json!(windows)),
            ("test", json!(evaluation)),
            ("shared_rows", json!(shared_rows)),
            ("advice", json!(advice)),
        ]
        .map(|(key, value)| (key.to_owned(), value)),
    );
    out.print(&object, |text| {
        description.iter().try_for_each(|(title, words)| line(text, title, words))?;
        windows.iter().try_for_each(|search| summary::windows(text, search, &options))?;
        summary::training(text, &trained, &options)?;
        inspect::needs(text, &trained.model.device, arguments.core, arguments.clock)?;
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
