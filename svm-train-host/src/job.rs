//! The stages of one training run.

use crate::calibrate::{self, Calibration};
use crate::device::DeviceModel;
use crate::evaluate::{ClassResults, Scorecard};
use crate::examples::Targets;
use crate::fit::{Fit, Fitter};
use crate::guard::{self, Boxes};
use crate::machine::Machine;
use crate::options::Precision;
use crate::progress::Monitor;
use crate::quantize::{self, Agreement, Quantised};
use crate::saved::Notes;
use crate::select::{self, Candidate, Folds, Trial};
use crate::shrink;
use crate::train::{Conversion, Trained, Validation};
use crate::{Error, Examples, Options, Result, SavedModel, Scaling};
use std::time::Instant;
use svm_infer::format::{MAX_SECTION_BYTES, MAX_VECTORS};

/// One training run's prepared data and settings.
pub(crate) struct Job<'a> {
    pub examples: &'a Examples,
    pub folds: Folds,
    pub options: &'a Options,
    pub monitor: &'a Monitor<'a>,
}

/// The exact solution for the settings that did best.
pub(crate) struct Solved {
    pub fit: Fit,
    seconds: f64,
    /// From the chosen one on; none if there was nothing to choose or calibrate.
    trials: Vec<Trial>,
}

impl Job<'_> {
    fn false_alarms(&self) -> Option<f64> {
        self.options.false_alarms.filter(|_| matches!(self.examples.targets, Targets::Unknown))
    }

    pub fn calibrates(&self) -> bool {
        self.options.probability || self.false_alarms().is_some()
    }

    /// The chosen settings' held-out results, for a classifier that was tuned.
    pub fn class_results(&self, solved: &Solved) -> Option<ClassResults> {
        match Scorecard::held_out(self.examples, &solved.trials.first()?.held_out)? {
            Scorecard::Classes(results) => Some(results),
            Scorecard::Values(_) => None,
        }
    }

    /// Calibrates the solution, and makes the model of it.
    pub fn complete(&self, solved: Solved, normal: Vec<String>) -> Result<Trained> {
        let Self { examples, options, monitor, .. } = *self;
        let Solved { fit, seconds: solve_seconds, trials } = solved;

        let (mut machine, mut calibration) = (fit.machine.clone(), None);
        let mut odd_subjects = Vec::new();
        if self.calibrates() {
            let held_out = &trials
                .first()
                .ok_or_else(|| {
                    Error::Data("there are too few rows to hold some out for calibration".into())
                })?
                .held_out;
            let bias = &mut machine.outputs[0].bias;
            match self.false_alarms() {
                Some(rate) => {
                    let (threshold, kernel);
                    kernel = fit.machine.kernel.kind;
                    (threshold, odd_subjects) = calibrate::anomaly_threshold(
                        examples,
                        &held_out.rows,
                        &held_out.predictions,
                        rate,
                        kernel,
                    );
                    *bias -= threshold * bias.abs()
                }
                None => {
                    *bias += calibration
                        .insert(Calibration::fit(
                            examples,
                            &held_out.rows,
                            &held_out.evidence,
                            true,
                        ))
                        .offset
                }
            }
        }
        let Conversion { device, agreement, shrinking, sweep } =
            self.convert(Some(&fit), &machine, calibration)?;
        monitor.check()?;

        let notes = Notes {
            inputs: examples.inputs.clone(),
            label_column: examples.label_column.clone(),
            normal,
            kernel: machine.kernel,
            formulation: Some(fit.formulation),
            shrunk: shrinking.as_ref().is_some_and(|shrinking| !shrinking.is_exact()),
            rows: examples.len(),
            seed: options.seed,
            timed_rates_hz: examples.timed_rates_hz,
        };
        let is_untried = options.scaling == Scaling::Automatic && trials.len() < 2;
        let flattened =
            if is_untried { crate::scale::flattened(&examples.rows) } else { Vec::new() };
        // The estimate is the saved model's, which for a budget is not the exact SVM.
        let of_small = shrinking.as_ref().filter(|_| notes.shrunk).map(|own| &own.held_out);
        let held_out = of_small.or(trials.first().map(|chosen| &chosen.held_out)).cloned();
        let validation = held_out.map(|held_out| Validation {
            method: self.folds.method,
            folds: self.folds.count(),
            rows: held_out.rows.len(),
            trials,
            scorecard: Scorecard::held_out(examples, &held_out),
            beats_guessing: select::beats_guessing(examples, &self.folds, &held_out),
            odd_subjects,
            held_out,
        });
        Ok(Trained {
            model: SavedModel {
                device,
                exact: (!notes.shrunk).then_some(machine),
                notes: Some(notes),
            },
            fit,
            solve_seconds,
            validation,
            agreement,
            shrinking,
            sweep,
            flattened: flattened.into_iter().map(|own| own.0).collect(),
            rescued: Vec::new(),
        })
    }

    /// Searches if there is a choice or `validates`, then fits all rows.
    pub fn solve(&self, validates: bool) -> Result<Solved> {
        let Self { examples, options, monitor, .. } = self;
        let paths = select::paths(options, examples);
        let searches = validates || paths.len() > 1 || paths[0].formulations.len() > 1;
        let mut trials = if searches { select::search(self, &paths)? } else { Vec::new() };
        if options.scaling == Scaling::Automatic
            && trials.first().is_some_and(|best| best.candidate.scaling == Scaling::Saturating)
        {
            let standard =
                trials.into_iter().filter(|own| own.candidate.scaling == Scaling::Standard);
            trials =
                select::search(self, &select::paths_at(options, Scaling::Saturating, examples))?;
            trials.extend(standard);
        }
        let standard: Vec<_> = paths.iter().filter(|own| own.scaling == paths[0].scaling).collect();
        let fallback = standard[standard.len() / 2].middle();
        loop {
            let Candidate { kernel, formulation, scaling } =
                trials.first().map_or(fallback, |trial| trial.candidate);
            let fitter = Fitter::new(examples, scaling, options, monitor);
            let start = Instant::now();
            match fitter.fit(kernel, formulation) {
                // What every fold allowed, all rows together may not.
                Err(Error::NotSeparable(_) | Error::NotConverged { .. }) if trials.len() > 1 => {
                    drop(trials.remove(0))
                }
                fit => {
                    return Ok(Solved {
                        fit: fit?,
                        seconds: start.elapsed().as_secs_f64(),
                        trials,
                    });
                }
            }
        }
    }

    /// The device's form of the machine or, for a budget, of the best model that fits.
    pub fn convert(
        &self,
        fit: Option<&Fit>,
        machine: &Machine,
        calibration: Option<Calibration>,
    ) -> Result<Conversion> {
        if self.options.budget.is_set() {
            return shrink::within_budget(self, fit, machine, calibration);
        }
        let (device, agreement) = self.exact_model(machine, calibration)?;
        let sweep = fit.filter(|_| self.options.sweep).map(|fit| shrink::sweep(self, fit));
        Ok(Conversion { device, agreement, shrinking: None, sweep: sweep.transpose()? })
    }

    /// The device's form of the machine itself.
    pub fn exact_model(
        &self,
        machine: &Machine,
        calibration: Option<Calibration>,
    ) -> Result<(DeviceModel, Option<Agreement>)> {
        let float = self.options.precision == Precision::Float;
        if machine.vectors.len() > MAX_VECTORS
            || machine.vectors.values().len() * if float { 4 } else { 2 }
                > MAX_SECTION_BYTES * 3 / 4
        {
            return Err(Error::Budget(format!(
                "{} support vectors would pass the limit of 64 MiB for a model: give a --budget",
                machine.vectors.len()
            )));
        }
        let mut quantised = if float {
            quantize::float_section(machine)
        } else {
            quantize::fixed_section(machine, &self.examples.rows, self.options.seed, self.monitor)?
        };
        quantised.section.layout = self.examples.layout.clone();
        // A box for each class is more telling, where it adds little to the model.
        let per_class = 2 * self.examples.class_count() * self.examples.rows.width();
        let roomy = 8 * per_class <= quantised.section.vectors.len()
            || (self.examples.layout.is_some() && !self.options.budget.is_set());
        let agreement = quantised.agreement;
        Ok((
            self.finish(
                quantised,
                self.examples,
                if roomy { Boxes::PerClass } else { Boxes::One },
                calibration,
            )?,
            agreement,
        ))
    }

    /// Adds the guard and the calibration. `examples` has the features that the section takes.
    pub fn finish(
        &self,
        quantised: Quantised,
        examples: &Examples,
        boxes: Boxes,
        calibration: Option<Calibration>,
    ) -> Result<DeviceModel> {
        let Quantised { mut section, grid, .. } = quantised;
        guard::add(&mut section, &grid, examples, &self.folds, boxes);
        section.shape.sharpness =
            calibration.map_or(0, |calibration| calibration.stored_sharpness());
        section.shape.least_confidence =
            self.options.min_confidence.map_or(0, |least| (least * 32_768.0) as u16);
        Ok(DeviceModel::new(&section.encode())?)
    }
}
