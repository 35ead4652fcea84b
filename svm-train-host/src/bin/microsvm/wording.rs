//! The library's errors and advice in the words of the command line.

use svm_train_host::read::ReadError;
use svm_train_host::{Advice, Error, Message, Setting};

/// Flags that cannot be used together. Like the library's setting errors, it exits with status 2.
#[derive(Debug)]
pub struct Misuse(pub String);

impl std::fmt::Display for Misuse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

pub fn flag(setting: Setting) -> &'static str {
    match setting {
        Setting::Task => "--task",
        Setting::Kernel => "--kernel",
        Setting::Gamma => "--gamma",
        Setting::Sigma => "--sigma",
        Setting::Degree => "--degree",
        Setting::Coef0 => "--coef0",
        Setting::Cost => "--cost",
        Setting::Nu => "--nu",
        Setting::Epsilon => "--epsilon",
        Setting::Tolerance => "--tolerance",
        Setting::Scaling => "--scale",
        Setting::Folds => "--folds",
        Setting::Precision => "--precision",
        Setting::ClassWeights => "--class-weight",
        Setting::Metric => "--metric",
        Setting::Probability => "--probability",
        Setting::MinConfidence => "--min-confidence",
        Setting::Normal => "--normal",
        Setting::FalseAlarms => "--false-alarms",
        Setting::BudgetBytes => "--budget",
        Setting::BudgetInstructions => "--max-instructions",
        Setting::BudgetFlash => "--flash",
        Setting::BudgetRam => "--ram",
        Setting::Reject => "--reject",
        Setting::Adaptable => "--adaptable",
        Setting::Sweep => "--sweep",
        Setting::Seed => "--seed",
        Setting::WeightColumn => "--weight-column",
        Setting::Window => "--window",
        Setting::Hop => "--hop",
        Setting::Rate => "--rate",
        Setting::CountsPerUnit => "--counts-per-unit",
        Setting::Families => "--features",
        Setting::Takes => "--takes",
        Setting::Tilt => "--tilt",
        Setting::Segments => "--segments",
        Setting::Label => "--label",
        Setting::Pattern => "--pattern",
        Setting::Decimal => "--decimal",
        Setting::Columns => "--columns",
        Setting::Channels => "--channels",
        Setting::Ignore => "--ignore",
        Setting::Keep => "--keep",
        Setting::Missing => "--missing",
        Setting::SkipBadRows => "--skip-bad-rows",
        Setting::Examples => "--data",
        Setting::TestData => "--test",
        Setting::Range => "--range",
        Setting::Scores => "--scores",
        Setting::Report => "--report",
        Setting::Baud => "--baud",
        Setting::ExportForm => "--to",
        Setting::Core => "--core",
        Setting::FloatAbi => "--float-abi",
        Setting::Name => "--name",
        Setting::Address => "--address",
        Setting::Chip => "--family",
    }
}

pub fn message(message: &Message) -> String {
    message.worded(flag)
}

pub fn messages(all: &[Message]) -> Vec<String> {
    all.iter().map(message).collect()
}

pub fn advice(all: impl IntoIterator<Item = Advice>) -> Vec<String> {
    all.into_iter().map(|advice| message(&advice.message())).collect()
}

pub fn library_error(error: &Error) -> String {
    let words = message(&error.message());
    match error {
        Error::Model { cause: svm_infer::Error::NotAModel, .. } => {
            words + "; `microsvm import` converts LIBSVM and ONNX models"
        }
        Error::Read(error) => read_error(error),
        _ => words,
    }
}

fn read_error(error: &ReadError) -> String {
    let words = message(&error.message());
    if matches!(error, ReadError::ModelAsData { .. }) {
        words + "; see --help for the order"
    } else {
        words
    }
}

/// An error and its causes, in one line.
pub fn error(error: &anyhow::Error) -> String {
    let words = |cause: &(dyn std::error::Error + 'static)| match (
        cause.downcast_ref(),
        cause.downcast_ref(),
    ) {
        (Some(error), _) => library_error(error),
        (_, Some(error)) => read_error(error),
        _ => cause.to_string(),
    };
    error.chain().map(words).collect::<Vec<_>>().join(": ")
}

pub fn is_misuse(error: &anyhow::Error) -> bool {
    error.is::<Misuse>() || matches!(error.downcast_ref(), Some(Error::Setting(_)))
}
