//! Gathers each set of results, with what it was measured on.

use super::wording::{count, flagged, folds};
use super::{Occasion, Page, Test, Training, sample};
use crate::data::{Categories, Examples, Interval, pick, pick_categories};
use crate::diagnostics::{Result, message};
use crate::model::Scorecard;
use crate::pipeline::prepare;
use svm_infer::format::Decision;

/// The rows that results are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Test,
    CrossValidation,
    TrainingRows,
}

pub struct Measurement {
    pub basis: Basis,
    /// Completes "Measured on …".
    pub source: String,
    /// Which model was measured, and how far to trust that.
    pub caveat: String,
    /// `None` for an anomaly model's unlabelled training rows.
    pub scorecard: Option<Scorecard>,
    /// For its accuracy or RMSE.
    pub interval: Option<Interval>,
    /// `None` for a classifier.
    pub scores: Option<Scores>,
}

/// A model's one output for all rows, or for a sample of them.
pub struct Scores {
    /// The value to predict; for anomaly detection 0 if normal, else 1.
    pub truth: Vec<f64>,
    pub outputs: Vec<f64>,
    pub subjects: Option<Categories>,
}

/// At least one, the most telling first.
pub fn all(page: &Page<'_>) -> Result<Vec<Measurement>> {
    let (training, test) = match page.occasion {
        Occasion::Evaluation(test) => return Ok(vec![tested(page, test)?]),
        Occasion::Training(training, test) => (training, test),
    };
    let mut all: Vec<_> = test.map(|test| tested(page, test)).into_iter().collect::<Result<_>>()?;
    all.extend(cross_validated(page, training)?);
    if all.is_empty() {
        all.push(on_training_rows(page, training)?);
    }
    Ok(all)
}

fn tested(page: &Page<'_>, test: &Test) -> Result<Measurement> {
    let kind = if page.training().is_some() { "test" } else { "evaluated" };
    let mut caveat = format!(
        "The saved model's own answers for {}, computed with the device's code. \
         They tell how it does on new data only if it was not trained on these.",
        test.name
    );
    let flags = flagged(&test.evaluation);
    if !flags.is_empty() {
        caveat += &format!(" It flagged some {}: {}.", page.unit(), flags.join(", "));
    }
    Ok(Measurement {
        basis: Basis::Test,
        source: format!("the {kind} data"),
        caveat,
        scorecard: Some(test.evaluation.scorecard.clone()),
        interval: test.evaluation.interval,
        scores: scores(page, &test.examples, &test.normal)?,
    })
}

fn cross_validated(page: &Page<'_>, training: Training<'_>) -> Result<Option<Measurement>> {
    let Some(validation) =
        training.trained.validation.as_ref().filter(|found| found.scorecard.is_some())
    else {
        return Ok(None);
    };
    let mut scores = None;
    if page.model.device.shape.decision == Decision::Regression {
        // Held-out rows are numbered as they were after preparing.
        let prepared = prepare(training.examples, training.options)?.0;
        let held_out = &validation.held_out;
        scores = Some(Scores {
            truth: pick(&prepared.numbers()?, &held_out.rows),
            outputs: held_out.predictions.clone(),
            subjects: prepared.subjects.as_ref().map(|all| pick_categories(all, &held_out.rows)),
        });
    }
    let which = if page.is_shrunk() {
        "These are small models like the saved one. The same rows chose its form, so new data may do a little worse."
    } else {
        "The same rows chose the settings, so new data may do a little worse."
    };
    Ok(Some(Measurement {
        basis: Basis::CrossValidation,
        source: format!("held-out {}", page.unit()),
        caveat: format!(
            "Each part of the training data was predicted by a model trained on the rest: {}. {which}",
            folds(validation)
        ),
        scorecard: validation.scorecard.clone(),
        interval: validation.interval,
        scores,
    }))
}

fn on_training_rows(page: &Page<'_>, training: Training<'_>) -> Result<Measurement> {
    let is_anomaly = page.model.device.shape.decision == Decision::Anomaly;
    // Preparing drops rows of weight 0, but also the anomalies.
    let prepared = prepare(training.examples, training.options)?.0;
    let (all, unit) = (if is_anomaly { training.examples } else { &prepared }, page.unit());
    let rows = sample::to_predict(&page.model.device, all);
    let labelled = !is_anomaly || !training.options.normal.is_empty();
    let why = if is_anomaly {
        "The model has seen the normal ones, so new data may raise more false alarms."
    } else {
        "Nothing was tuned, so there was no cross-validation. The model has seen these, so new data will do worse."
    };
    Ok(Measurement {
        basis: Basis::TrainingRows,
        source: if rows.len() < all.len() {
            format!("{} of the {} training {unit}", count(rows.len()), count(all.len()))
        } else {
            format!("the training {unit}")
        },
        caveat: page.words(message![
            "{why} For a fair figure, give ",
            TestData,
            " with other labelled data."
        ]),
        scorecard: labelled
            .then(|| page.model.evaluate(&rows, &[]))
            .transpose()?
            .map(|found| found.scorecard),
        interval: None,
        scores: scores(page, &rows, &[])?,
    })
}

fn scores(page: &Page<'_>, examples: &Examples, normal: &[String]) -> Result<Option<Scores>> {
    let device = &page.model.device;
    if !matches!(device.shape.decision, Decision::Regression | Decision::Anomaly) {
        return Ok(None);
    }
    let rows = sample::to_predict(device, examples);
    let truth = truth(page, &rows, normal)?.1;
    Ok(Some(Scores { truth, outputs: device.predict(&rows.rows)?.scores, subjects: rows.subjects }))
}

/// The names of the classes, and each row's class in the model's numbering or its true value.
pub fn truth(
    page: &Page<'_>,
    rows: &Examples,
    normal: &[String],
) -> Result<(Vec<String>, Vec<f64>)> {
    let device = &page.model.device;
    Ok(match rows.classes() {
        _ if device.shape.decision == Decision::Regression => (Vec::new(), rows.numbers()?),
        Some(labels) => {
            let Categories { names, codes } = page.model.true_classes(labels, normal)?;
            (names, codes.into_iter().map(f64::from).collect())
        }
        None => (device.classes.clone(), vec![0.0; rows.len()]),
    })
}
