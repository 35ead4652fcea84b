//! A saved model, and all that can be done with one.

use crate::data::{Data, Matrix};
use crate::errors::{DataError, Result, SettingError, ToolError};
use crate::flags::{self, Keywords};
use crate::train::Training;
use crate::work;
use microsvm_command::arguments::EmulateArguments;
use microsvm_command::output::{Kind, Overwrite};
use microsvm_command::{emulate, evaluate, export, inspect, wording};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use serde_json::json;
use std::path::{Path, PathBuf};
use svm_train_host::report::{self, Occasion, Page, Test};
use svm_train_host::{Callback, Change, Error, Event, Predictions, Predictor, SavedModel, Stage};

/// Up to this many rows take less time than handing them to other threads would.
const FEW_ROWS: usize = 16;
/// Ctrl-C is heard after each stretch of this many rows.
const STRETCH: usize = 8192;

self_cell::self_cell!(
    /// A model that stays loaded, since loading takes longer than predicting a row.
    struct Loaded {
        owner: SavedModel,
        #[covariant]
        dependent: Predictor,
    }
);

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "microsvm._native")]
pub struct Model {
    loaded: Loaded,
    /// `None` unless it was trained in this process.
    training: Option<Training>,
}

/// Which of the predictions are wanted.
#[derive(Clone, Copy)]
enum Wanted {
    Answers,
    /// For each class, 1 if it is the answer.
    Votes,
    Scores,
    Probabilities,
    Unfamiliar,
    Unsure,
}

impl Wanted {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "answers" => Self::Answers,
            "votes" => Self::Votes,
            "scores" => Self::Scores,
            "probabilities" => Self::Probabilities,
            "unfamiliar" => Self::Unfamiliar,
            "unsure" => Self::Unsure,
            _ => return Err(SettingError::new_err(format!("a prediction has no {name}")).into()),
        })
    }
}

impl Model {
    pub fn of(saved: SavedModel, training: Option<Training>) -> Result<Self> {
        Ok(Self { loaded: Loaded::try_new(saved, |saved| saved.device.predictor())?, training })
    }

    pub fn saved(&self) -> &SavedModel {
        self.loaded.borrow_owner()
    }

    /// Row after row, as numbers.
    fn picked(&self, found: Predictions, wanted: Wanted) -> Vec<f64> {
        let (device, number) = (&self.saved().device, |flag: bool| f64::from(u8::from(flag)));
        match wanted {
            Wanted::Answers if device.classes.is_empty() => found.scores,
            Wanted::Answers => found.classes.iter().map(|&class| class as f64).collect(),
            Wanted::Votes => {
                let votes =
                    |&class: &usize| (0..device.classes.len()).map(move |own| number(own == class));
                found.classes.iter().flat_map(votes).collect()
            }
            Wanted::Scores => found.class_scores(device),
            Wanted::Probabilities => found.probabilities,
            Wanted::Unfamiliar => found.unfamiliar.into_iter().map(number).collect(),
            Wanted::Unsure => found.unsure.into_iter().map(number).collect(),
        }
    }

    fn predicted(
        &self,
        values: &[f32],
        wanted: Wanted,
        callback: Callback<'_>,
    ) -> Result<Vec<f64>> {
        let (width, mut all) = (self.saved().device.width(), Vec::new());
        for rows in values.chunks(STRETCH * width) {
            if callback(Stage::Solving, 0.0).is_break() {
                return Err(Error::Cancelled.into());
            }
            all.extend(self.picked(self.loaded.borrow_dependent().predict(rows)?, wanted));
        }
        Ok(all)
    }

    /// Names the first cell that the model cannot take.
    fn check_cells(&self, values: &[f32]) -> Result<()> {
        let (device, mut takes_missing) = (&self.saved().device, None);
        let is_refused = |value: &f32| {
            !value.is_finite()
                && (value.is_infinite()
                    || !*takes_missing.get_or_insert_with(|| device.takes_missing()))
        };
        let Some(place) = values.iter().position(is_refused) else { return Ok(()) };
        let (row, input) =
            (place / device.width(), &self.saved().input_names()[place % device.width()]);
        let fault = if values[place].is_nan() {
            "NaN, and the model was trained with no missing cell"
        } else {
            "infinity, or too large for 32 bits"
        };
        Err(DataError::new_err(format!("`{input}` in row {row}, counted from 0, is {fault}"))
            .into())
    }

    fn test(&self, data: &Data, normal: Vec<String>) -> Result<Test> {
        let examples = data.examples_for(self.saved())?;
        let evaluation = self.saved().evaluate(&examples, &normal)?;
        Ok(Test { name: "from Python".into(), examples, normal, evaluation })
    }

    /// What the command would say of this test.
    fn advice(&self, data: &Data, test: &Test, is_thorough: bool) -> Vec<String> {
        let model = self.saved();
        let look = || model.drift(&data.samples_for(model), None).ok();
        let mut advice = evaluate::drift_notes(model, test, is_thorough, look);
        advice.extend(wording::advice(test.evaluation.advice()));
        advice
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(bytes: &[u8]) -> Result<Self> {
        let unreadable = |cause| Error::Model { path: "the pickled model".into(), cause };
        Self::of(SavedModel::from_bytes(bytes).map_err(unreadable)?, None)
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Self> {
        py.detach(|| Self::of(SavedModel::open(&path)?, None))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.saved().to_bytes()),))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, keywords: Keywords) -> Result<()> {
        flags::parse::<Overwrite>(&keywords, &[])?.check(&path, Kind::Model, std::iter::empty())?;
        py.detach(|| Ok(self.saved().save(&path)?))
    }

    fn classes(&self) -> Vec<String> {
        self.saved().device.classes.clone()
    }

    fn inputs(&self) -> Vec<String> {
        self.saved().input_names()
    }

    /// The levels of each input that is a category, by its place.
    fn levels(&self) -> Vec<(usize, Vec<String>)> {
        self.saved().categories().map(|(input, levels)| (input, levels.to_vec())).collect()
    }

    fn takes_recordings(&self) -> bool {
        self.saved().device.layout.is_some()
    }

    /// What `microsvm inspect` prints as JSON, and how training went if that is known.
    fn facts(&self) -> String {
        let mut facts = inspect::facts(self.saved(), None);
        if let Some(Training { trained, advice, .. }) = &self.training {
            facts.insert("validation".into(), json!(trained.validation));
            facts.insert("budget".into(), json!(trained.distillation));
            facts.insert("advice".into(), json!(advice));
        }
        json!(facts).to_string()
    }

    /// For the rows of a table, row after row.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        cells: Matrix<'py>,
        wanted: &str,
    ) -> Result<Array<'py, f64>> {
        let ((mut values, width), wanted) = (cells.values(), Wanted::named(wanted)?);
        let expected = self.saved().device.width();
        if width != expected {
            return Err(
                Error::from(svm_infer::Error::InputCount { expected: expected as u32 }).into()
            );
        }
        self.check_cells(&values)?;
        self.saved().to_counts(&mut values);
        let found = if values.len() <= FEW_ROWS * width {
            self.picked(py.detach(|| self.loaded.borrow_dependent().predict(&values))?, wanted)
        } else {
            work::run(py, None, |callback| self.predicted(&values, wanted, callback))?
        };
        Ok(found.into_pyarray(py))
    }

    /// For each window or take, and its recording, start and end.
    fn predict_windows<'py>(
        &self,
        py: Python<'py>,
        data: &Data,
        wanted: &str,
    ) -> Result<(Array<'py, f64>, Array<'py, usize>)> {
        let (wanted, layout) = (Wanted::named(wanted)?, self.saved().device.layout.as_ref());
        let layout = layout.ok_or(Error::from(svm_infer::Error::NotAStreamModel))?;
        let (found, places) = work::run(py, None, |callback| {
            let windows = layout.apply(&data.samples)?;
            Ok((
                self.predicted(windows.examples.rows().values(), wanted, callback)?,
                data.places(&windows),
            ))
        })?;
        Ok((found.into_pyarray(py), places.into_flattened().into_pyarray(py)))
    }

    /// The device's features, row after row, and their names.
    fn features<'py>(
        &self,
        py: Python<'py>,
        data: &Data,
    ) -> Result<(Array<'py, f32>, Vec<String>)> {
        let examples = work::run(py, None, |_| data.examples_for(self.saved()))?;
        Ok((PyArray1::from_slice(py, examples.rows().values()), self.saved().feature_names()))
    }

    /// Each event's class, recording, start and end.
    fn events(&self, py: Python<'_>, data: &Data) -> Result<Vec<[u64; 4]>> {
        work::run(py, None, |_| {
            let events = self.saved().events(&data.examples_for(self.saved())?)?;
            let row = |own: Event| {
                [own.class as u64, data.recording_of(own.recording.as_deref()), own.start, own.end]
            };
            Ok(events.into_iter().map(row).collect())
        })
    }

    /// The model that `microsvm adapt` writes, and any notes.
    fn adapt(&self, py: Python<'_>, data: &Data) -> Result<(Self, Vec<String>)> {
        let adapt =
            |_: Callback<'_>| Ok(self.saved().adapt(&data.examples_for(self.saved())?, &[])?);
        let model = work::run(py, None, adapt)?.model;
        let notes = wording::messages(&model.exceeded_limits());
        Ok((Self::of(model, None)?, notes.iter().map(|note| flags::as_keywords(note)).collect()))
    }

    /// For each row or window of an anomaly model, the features that moved most, and by how many standard deviations.
    fn why(&self, py: Python<'_>, data: &Data) -> Result<Vec<Vec<(String, f64)>>> {
        work::run(py, None, |_| {
            let (examples, names) =
                (data.examples_for(self.saved())?, self.saved().feature_names());
            let named = |own: &Change| (names[usize::from(own.feature)].clone(), own.deviations());
            let mut changes = self.saved().device.predict(examples.rows())?.changes;
            changes.resize(examples.rows().len(), Vec::new());
            Ok(changes.iter().map(|row| row.iter().map(named).collect()).collect())
        })
    }

    /// What `microsvm evaluate --events` adds to its JSON.
    fn evaluate_events(&self, py: Python<'_>, data: &Data, normal: Vec<String>) -> Result<String> {
        let model = self.saved();
        work::run(py, None, |_| {
            Ok(json!(model.evaluate_events(&data.examples_for(model)?, &normal)?).to_string())
        })
    }

    /// What `microsvm evaluate` prints as JSON.
    fn evaluate(&self, py: Python<'_>, data: &Data, normal: Vec<String>) -> Result<String> {
        work::run(py, None, |_| {
            let test = self.test(data, normal)?;
            let (mut results, advice) = (json!(test.evaluation), self.advice(data, &test, false));
            results["advice"] = advice.iter().map(|words| flags::as_keywords(words)).collect();
            Ok(results.to_string())
        })
    }

    /// What `microsvm emulate` prints as JSON.
    fn emulate(
        &self,
        py: Python<'_>,
        data: &Data,
        keywords: Keywords,
        progress: Option<Py<PyAny>>,
    ) -> Result<String> {
        let arguments: EmulateArguments = flags::parse(&keywords, &["model", "data"])?;
        let run = work::run(py, progress.as_ref(), |callback| {
            let samples = data.samples_for(self.saved());
            Ok(emulate::emulator(&arguments, callback)
                .run_dataset(&self.saved().device, &samples)?)
        })?;
        emulate::check(&run, &self.saved().device)
            .map_err(|error| ToolError::new_err(error.to_string()))?;
        Ok(json!(run).to_string())
    }

    /// Returns the files, and any notes.
    fn export(&self, py: Python<'_>, keywords: Keywords) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let arguments: export::ExportArguments = flags::parse(&keywords, &["model"])?;
        let written = work::run(py, None, |_| Ok(export::write(self.saved(), &arguments, None)?))?;
        Ok((written.files, written.notes.iter().map(|note| flags::as_keywords(note)).collect()))
    }

    /// The page about training, about these test data, or about both.
    fn report(&self, py: Python<'_>, data: Option<&Data>, normal: Vec<String>) -> Result<String> {
        work::run(py, None, |_| {
            let test = data.map(|data| self.test(data, normal)).transpose()?;
            let mut advice = data
                .zip(test.as_ref())
                .map_or_else(Vec::new, |(data, test)| self.advice(data, test, true));
            let occasion = match (&self.training, &test) {
                (Some(Training { examples, options, trained, advice: own }), test) => {
                    advice.splice(..0, own.iter().cloned());
                    let training = report::Training { examples, options, trained, sweep: None };
                    Occasion::Training(training, test.as_ref())
                }
                (None, Some(test)) => Occasion::Evaluation(test),
                (None, None) => {
                    let problem = "this model was not trained here, so its report needs X and y";
                    return Err(DataError::new_err(problem).into());
                }
            };
            let (model, model_path) = (self.saved(), Path::new("model.svm"));
            let page = Page {
                model,
                model_path,
                facts: &[],
                advice: &advice,
                occasion,
                setting_name: wording::flag,
            };
            Ok(page.html()?)
        })
    }

    /// Writes a page that `report` made.
    #[staticmethod]
    fn save_report(path: PathBuf, html: &str, keywords: Keywords) -> Result<()> {
        flags::parse::<Overwrite>(&keywords, &[])?.check(&path, Kind::Page, std::iter::empty())?;
        Ok(svm_train_host::write_atomically(&path, html.as_bytes())?)
    }
}
