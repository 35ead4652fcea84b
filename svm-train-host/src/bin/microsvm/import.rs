//! `microsvm import`

use crate::arguments::DataArguments;
use crate::output::{Kind, Overwrite};
use crate::terminal::{self, Output, counted, line, note};
use crate::{data, inspect, summary, train_arguments, wording};
use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;
use svm_train_host::emulate::Core;
use svm_train_host::import::{Format, Imported, Probabilities};
use svm_train_host::read::LabelSource;
use svm_train_host::{
    Budget, Decision, Error, Examples, Options, Precision, SavedModel, Task, Trainer,
};

#[derive(Args)]
#[command(
    mut_arg("paths", |paths| paths.long("data").required(false).num_args(1..).help(
        "Raw inputs like those that the device will meet, with or without labels; fixed point needs them"
    )),
    after_help = "\
Examples:
  microsvm import svc.onnx --data train.csv -o m.svm
  microsvm import train.model --range train.range --data train.txt -o m.svm
  microsvm import svc.onnx --data train.csv --budget 4KiB -o m.svm
  microsvm import train.model -o m.svm    # without data it stays f32"
)]
pub struct ImportArguments {
    /// A model from svm-train, or from scikit-learn through skl2onnx
    file: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL.svm")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The file that svm-scale -s saved, so that the model takes raw values
    #[arg(long, value_name = "FILE")]
    range: Option<PathBuf>,
    #[command(flatten)]
    data: DataArguments,
    /// Keep a classifier's probabilities, and name the most probable class [default for LIBSVM, and a CalibratedClassifierCV of two classes]
    #[arg(long, conflicts_with = "no_probability")]
    probability: bool,
    /// Leave its probabilities out, and let the classes vote [default for other ONNX]
    #[arg(long)]
    no_probability: bool,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Most bytes on the device, as in 2048 or 2KiB
    #[arg(long, value_name = "SIZE", value_parser = train_arguments::size, requires = "paths", help_heading = "Device")]
    budget: Option<usize>,
    /// Most instructions a prediction on --core
    #[arg(long, value_name = "N", requires_all = ["core", "paths"], help_heading = "Device")]
    max_instructions: Option<u64>,
    /// The core that --max-instructions is for
    #[arg(long, ignore_case = true, requires = "max_instructions", help_heading = "Device")]
    core: Option<Core>,
    /// The device's arithmetic [default: fixed with --data, else float]
    #[arg(long, requires_if("fixed", "paths"), help_heading = "Device")]
    precision: Option<Precision>,
}

pub fn run(arguments: &ImportArguments, out: &mut Output) -> Result<()> {
    let sources =
        [&arguments.file].into_iter().chain(&arguments.range).chain(&arguments.data.paths);
    arguments.overwrite.check(&arguments.output, Kind::Model, sources.map(PathBuf::as_path))?;
    let probabilities = match (arguments.probability, arguments.no_probability) {
        (true, _) => Probabilities::Keep,
        (_, true) => Probabilities::Drop,
        _ => Probabilities::AsSource,
    };
    let mut imported = Imported::open(&arguments.file, arguments.range.as_deref(), probabilities)?;
    let options = Options {
        task: imported.task(),
        precision: arguments.precision.unwrap_or_default(),
        budget: Budget {
            flash: None,
            ram: None,
            bytes: arguments.budget,
            instructions: arguments.max_instructions.zip(arguments.core),
        },
        seed: arguments.seed,
        ..Options::default()
    };
    let trainer = Trainer::new(options.clone())?;
    let (examples, labels) = read_examples(arguments, &mut imported)?.unzip();
    let notes = wording::messages(&imported.notes);
    notes.iter().for_each(note);

    let progress = terminal::progress();
    let conversion =
        trainer.with_progress(&progress).convert(imported.machine(), examples.as_ref());
    drop(progress);
    let conversion = conversion.map_err(|error| match error {
        Error::NoFixedPoint(how) => anyhow!(
            "no fixed-point form agrees with {} ({how}): check that --data has its raw inputs, or import with --precision float",
            arguments.file.display()
        ),
        other => other.into(),
    })?;
    let model = imported.saved(&conversion, examples.as_ref(), arguments.seed);
    model.save(&arguments.output)?;
    if examples.is_none() && arguments.precision.is_none() {
        note(
            "the model stays f32, which is slow without an FPU: fixed point needs --data, to find the inputs' range and to check the result",
        );
    }

    let mut object = inspect::facts(&model, None);
    object.extend(
        [
            ("format", json!(imported.format)),
            ("rule", json!(rule(imported.machine().decision))),
            ("agreement", json!(conversion.agreement)),
            ("budget", json!(conversion.distillation)),
            ("notes", json!(notes)),
        ]
        .map(|(key, value)| (key.to_owned(), value)),
    );
    out.print(&object, |text| {
        let machine = imported.machine();
        let format = if imported.format == Format::Onnx { "ONNX" } else { "LIBSVM" };
        line(text, "Source", format!("{format}, {}", inspect::settings(&machine.kernel, None)))?;
        if options.task == Task::Classify {
            line(text, "Classes", machine.classes.join(", "))?;
        }
        line(text, "Rule", rule(machine.decision))?;
        if let Some((examples, labels)) = examples.as_ref().zip(labels) {
            let rows = examples.rows();
            let source = labels
                .as_ref()
                .map_or("no labels, so figures compare with the imported model".into(), |source| {
                    format!("labels from {source}")
                });
            line(
                text,
                "Data",
                format!(
                    "{} of {}; {source}",
                    counted(rows.len(), "row"),
                    counted(rows.width(), "feature")
                ),
            )?;
            let result = labels.as_ref().and_then(|_| result(&model, examples));
            result.iter().try_for_each(|result| line(text, "Result", result))?;
        }
        summary::conversion(
            text,
            conversion.distillation.as_ref(),
            conversion.agreement,
            &options,
        )?;
        inspect::needs(text, &model.device, None, None)?;
        line(text, "Saved", arguments.output.display())
    })
}

/// The examples, and where their labels came from.
fn read_examples(
    arguments: &ImportArguments,
    imported: &mut Imported,
) -> Result<Option<(Examples, Option<LabelSource>)>> {
    let options = arguments.data.options();
    if arguments.data.paths.is_empty() {
        let names =
            options.label.is_some() || options.columns.is_some() || options.channels.is_some();
        if names || options.skip_bad_rows {
            return Err(wording::Misuse(
                "--label, --columns, --channels and --skip-bad-rows need --data".into(),
            )
            .into());
        }
        return Ok(None);
    }
    let data = data::read(&arguments.data.paths, &imported.read_options(options))?;
    let labels = data.label_source.clone();
    Ok(Some((imported.adopt(data)?, labels)))
}

/// How well the model does on the data, if their labels allow it to be said. Columns in the wrong
/// order, or a forgotten range file, show here.
fn result(model: &SavedModel, examples: &Examples) -> Option<String> {
    // The data of a one-class model often have labels that mean something else.
    let telling = model.device.shape.decision != Decision::Anomaly;
    Some(match telling.then(|| model.evaluate(examples, &[]))? {
        Ok(evaluation) => summary::headline(&evaluation.scorecard),
        Err(error) => format!("none, as {}", wording::library_error(&error)),
    })
}

fn rule(decision: Decision) -> &'static str {
    match decision {
        Decision::Vote => "each pair of classes votes, and a tie goes to the first class",
        Decision::Coupled => "the most probable class wins, as with svm-predict -b 1",
        Decision::Highest => "the class with the highest score wins",
        Decision::Anomaly => "a score above zero is normal (1), any other an anomaly (-1)",
        Decision::Regression => "the score is the predicted value",
    }
}
