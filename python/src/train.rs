//! `fit`

use crate::data::Data;
use crate::errors::Result;
use crate::flags::{self, Keywords};
use crate::model::Model;
use crate::work;
use microsvm_command::train_arguments::{TrainArguments, Window};
use microsvm_command::wording;
use pyo3::prelude::*;
use svm_train_host::{ClassWeights, Examples, Layout, Options, Trained, Trainer};

/// How a model came about, which its report shows.
pub struct Training {
    pub examples: Examples,
    pub options: Options,
    pub trained: Trained,
    pub advice: Vec<String>,
}

/// Trains as the command does, and returns the model and any advice.
#[pyfunction]
pub fn train(
    py: Python<'_>,
    data: &Data,
    keywords: Keywords,
    class_weights: Option<Vec<(String, f64)>>,
    progress: Option<Py<PyAny>>,
) -> Result<(Model, Vec<String>)> {
    let arguments: TrainArguments = flags::parse(&keywords, &["data", "--output=model"])?;
    let mut options = arguments.options()?;
    options.class_weights = class_weights.map_or(options.class_weights, ClassWeights::Named);
    work::run(py, progress.as_ref(), |callback| {
        let trainer = Trainer::new(options.clone())?.with_progress(callback);
        let (samples, mut advice) = (&data.samples, Vec::new());
        let examples = match arguments.window_options() {
            None => data.rows(samples.clone())?.in_counts(&arguments.counts_per_unit)?,
            Some(mut window) => {
                if arguments.window == Some(Window::Auto) {
                    window.window = trainer.choose_window(samples, &window)?.window;
                }
                let window = options.suited(window);
                let windows = Layout::choose(samples, &window)?.apply(samples)?;
                advice
                    .extend(windows.left_out.note(|sample| format!("sample {sample} of them all")));
                advice.extend(wording::advice(windows.check(&window)?));
                windows.examples
            }
        };
        let trained = trainer.train(&examples)?;
        let examples = trained.learning.as_ref().map_or(examples, |own| own.examples.clone());
        advice.extend(wording::advice(trained.advice(&options, &examples)));
        let advice: Vec<String> = advice.iter().map(|words| flags::as_keywords(words)).collect();
        let saved = trained.model.clone();
        let training = Training { examples, options, trained, advice: advice.clone() };
        Ok((Model::of(saved, Some(training))?, advice))
    })
}
