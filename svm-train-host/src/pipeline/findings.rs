//! Adds to a trained model what is known of it: its held-out results, and what its file records.
//!
//! All of it together is meant to add at most a fifth to the time of training. The limits here are
//! counts, never times, so that the same data give the same file.

use super::prepare::Prepared;
use super::{Options, Trained, Validation, provenance};
use crate::data::{Examples, Targets, pick};
use crate::diagnostics::{Monitor, Result};
use crate::features::learn::Answers;
use crate::insight::{Growth, prediction_work, profile, rank_within, suspects};
use crate::model::Scorecard;
use crate::svm::{Fitter, decide};
use crate::tune::{HeldOut, Trial, beats_guessing, choose_holds};
use svm_infer::format::{Holds, hash_of_names, tag};

/// A search of fewer candidates is too quick to pay for a learning curve.
const LEAST_TRIALS: usize = 10;
/// The multiplications that a ranking may take however quick training was, after distilling, and
/// after learning features.
const LEAST_WORK: u64 = 30_000_000;
const WORK_AFTER_DISTILLING: u64 = 100_000_000;
const WORK_AFTER_LEARNING: u64 = 600_000_000;
/// And the predictions that it may take for each training row: after a search, and without one.
const SHARE_AFTER_SEARCH: f64 = 4.0;
const SHARE: f64 = 0.3;

pub(super) fn validation(data: &Prepared<'_>, held_out: HeldOut, growth: Growth) -> Validation {
    let examples = &*data.examples;
    let scorecard = Scorecard::held_out(examples, &held_out.rows, &held_out.predictions);
    let loss = |(&row, &found): (&usize, &f64)| match &examples.targets {
        Targets::Values(values) => (row, (found - values[row]).powi(2)),
        _ => (row, f64::from(found as usize != examples.class(row))),
    };
    let losses = held_out.rows.iter().zip(&held_out.predictions).map(loss);
    let beats_guessing = beats_guessing(examples, &data.folds, &held_out);
    Validation {
        method: data.folds.method,
        folds: data.folds.count(),
        rows: held_out.rows.len(),
        trials: Vec::new(),
        interval: scorecard
            .as_ref()
            .and_then(|own| own.interval(&data.folds.clusters(examples), losses)),
        confused: match &scorecard {
            Some(Scorecard::Classes(results)) if beats_guessing => results.confused_pair(),
            _ => None,
        },
        scorecard,
        beats_guessing,
        odd_subjects: Vec::new(),
        // A model that only guesses contradicts every label alike.
        suspects: if beats_guessing {
            suspects(examples, &held_out, &data.kept)
        } else {
            Vec::new()
        },
        growth,
        held_out,
    }
}

/// The learning curve of the exact SVM that the search chose.
pub(super) fn growth(
    data: &Prepared<'_>,
    trials: &[Trial],
    options: &Options,
    monitor: &Monitor<'_>,
) -> Growth {
    let examples = &*data.examples;
    let Some(Trial { candidate, held_out, .. }) =
        trials.first().filter(|_| trials.len() >= LEAST_TRIALS && examples.classes().is_some())
    else {
        return Growth::default();
    };
    let train = |rows: &[usize], held: &[usize]| -> Answers {
        let rows = examples.select(rows);
        let fitter =
            Fitter::trial(&rows, candidate.scaling, options.solver_settings(examples), monitor);
        // A half that cannot be fitted gives no evidence.
        let Ok(fit) = fitter.fit(candidate.kernel, candidate.formulation) else {
            return Vec::new();
        };
        let (shape, mut answers) = (fit.machine.shape(), Vec::new());
        fit.machine.visit_scores(&examples.rows.select(held), |scores| {
            answers.push((held[answers.len()], decide(&shape, scores, options.probability).0))
        });
        answers
    };
    let baseline =
        held_out.rows.iter().zip(&held_out.predictions).map(|(&row, &class)| (row, class as usize));
    Growth::measure(examples, &data.folds, Some(baseline.collect()), &train)
}

/// Stores the hash of the inputs' names and, if rows were held out, the hold times of events.
pub(super) fn fill_in_device(
    trained: &mut Trained,
    data: &Prepared<'_>,
    options: &Options,
) -> Result<()> {
    let (device, examples) = (&trained.model.device, &*data.examples);
    let mut holds = device.part(tag::HOLDS).to_vec();
    if let (Some(Validation { held_out, .. }), [start, end]) = (&trained.validation, &mut holds[..])
    {
        Holds { start: *start, end: *end } =
            choose_holds(device, examples, held_out, options.false_alarm_rate())?;
    }
    let hash = hash_of_names(&examples.inputs).to_le_bytes();
    trained.model.device = device.with_parts(&[(tag::HOLDS, &holds), (tag::INPUTS, &hash)])?;
    Ok(())
}

/// Fills in the model's notes. `given` are the examples before they were prepared.
pub(super) fn record(
    trained: &mut Trained,
    given: &Examples,
    data: &Prepared<'_>,
    options: &Options,
) -> Result<()> {
    let trials = trained.validation.as_ref().map_or(0, |validation| validation.trials.len());
    let share = if trials >= LEAST_TRIALS { SHARE_AFTER_SEARCH } else { SHARE };
    let allowance = match (&trained.learning, &trained.distillation) {
        (Some(_), _) => WORK_AFTER_LEARNING,
        (_, Some(_)) => WORK_AFTER_DISTILLING,
        _ => LEAST_WORK,
    };
    let work = allowance
        + (share * data.kept.len() as f64) as u64 * prediction_work(&trained.model.device);
    let ranking = rank_within(&trained.model, given, &data.kept, &[], work)?;
    if let Some(notes) = &mut trained.model.notes {
        notes.provenance = Some(provenance::provenance(given, options));
        notes.ranking = ranking;
        notes.profile = profile(&data.examples, |rows| given.rows.select(&pick(&data.kept, rows)));
    }
    Ok(())
}
