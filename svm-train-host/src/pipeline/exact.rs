//! The exact SVM: its settings searched, fitted on all rows, and calibrated.

use super::prepare::Prepared;
use crate::data::Examples;
use crate::diagnostics::{DataError, Error, Monitor, Result};
use crate::model::{ClassResults, Scorecard};
use crate::pipeline::Options;
use crate::svm::{Fit, Fitter, Machine, Scaling};
use crate::tune::{self, Calibration, Candidate, HeldOut, OddSubject, Trial, anomaly_threshold};
use std::time::Instant;

/// The exact solution for the settings that did best.
pub(super) struct Solved {
    pub fit: Fit,
    pub seconds: f64,
    /// From the chosen one on; none if there was nothing to choose or calibrate.
    pub trials: Vec<Trial>,
}

impl Solved {
    /// The chosen settings' held-out results, for a classifier that was tuned.
    pub fn class_results(&self, examples: &Examples) -> Option<ClassResults> {
        let HeldOut { rows, predictions, .. } = &self.trials.first()?.held_out;
        match Scorecard::held_out(examples, rows, predictions)? {
            Scorecard::Classes(results) => Some(results),
            Scorecard::Values(_) => None,
        }
    }
}

/// Searches if there is a choice or `validates`, then fits all rows.
pub(super) fn solve(
    data: &Prepared<'_>,
    options: &Options,
    validates: bool,
    monitor: &Monitor<'_>,
) -> Result<Solved> {
    let (examples, space) = (&*data.examples, options.search_space());
    let settings = options.search_settings(examples);
    let search =
        |paths: &[tune::Path]| tune::search(examples, &data.folds, paths, settings, monitor);
    let paths = tune::paths(&space, examples);
    let searches = validates || paths.len() > 1 || paths[0].formulations.len() > 1;
    let mut trials = if searches { search(&paths)? } else { Vec::new() };
    // Other scalings were only sampled. If one wins, it gets the whole grid.
    if let Some(winner) = trials.first().map(|best| best.candidate.scaling)
        && options.scaling == Scaling::Automatic
        && winner != Scaling::Standard
    {
        let others = trials.into_iter().filter(|trial| trial.candidate.scaling != winner);
        trials = search(&tune::paths_at(&space, winner, examples))?;
        trials.extend(others);
    }
    let standard: Vec<_> = paths.iter().filter(|path| path.scaling == paths[0].scaling).collect();
    let fallback = standard[standard.len() / 2].middle();
    loop {
        let Candidate { kernel, formulation, scaling } =
            trials.first().map_or(fallback, |trial| trial.candidate);
        let fitter = Fitter::new(examples, scaling, settings.solver, monitor);
        let start = Instant::now();
        match fitter.fit(kernel, formulation) {
            // What every fold allowed, all rows together may not.
            Err(Error::NotSeparable(_) | Error::NotConverged { .. }) if trials.len() > 1 => {
                drop(trials.remove(0))
            }
            fit => return Ok(Solved { fit: fit?, seconds: start.elapsed().as_secs_f64(), trials }),
        }
    }
}

/// A machine with its threshold or its probabilities set.
pub(super) struct Calibrated {
    pub machine: Machine,
    pub probabilities: Option<Calibration>,
    /// Subjects who were left out of setting an anomaly threshold.
    pub odd_subjects: Vec<OddSubject>,
}

impl Calibrated {
    /// Calibrates on the chosen settings' held-out predictions, if the options ask for that.
    pub fn new(examples: &Examples, solved: &Solved, options: &Options) -> Result<Self> {
        let mut machine = solved.fit.machine.clone();
        if !options.calibrates() {
            return Ok(Self { machine, probabilities: None, odd_subjects: Vec::new() });
        }
        let chosen = solved.trials.first().ok_or(DataError::TooFewToCalibrate)?;
        let HeldOut { rows, predictions, evidence, .. } = &chosen.held_out;
        let bias = &mut machine.outputs[0].bias;
        if let Some(rate) = options.false_alarm_rate() {
            let (threshold, odd_subjects) =
                anomaly_threshold(examples, rows, predictions, rate, machine.kernel.kind);
            *bias -= threshold * bias.abs();
            return Ok(Self { machine, probabilities: None, odd_subjects });
        }
        let calibration = Calibration::fit(examples, rows, evidence, true);
        *bias += calibration.offset;
        Ok(Self { machine, probabilities: Some(calibration), odd_subjects: Vec::new() })
    }
}
