//! The whole way from examples to a saved model.

use crate::calibrate::{self, Calibration};
use crate::device::DeviceModel;
use crate::evaluate::{ClassResults, Scorecard, ValueResults};
use crate::examples::{Targets, pick, pick_categories};
use crate::fit::{Fit, Fitter};
use crate::guard::{self, Boxes};
use crate::machine::Machine;
use crate::options::Precision;
use crate::progress::{Callback, Monitor};
use crate::quantize::{self, Agreement, Quantised};
use crate::saved::Notes;
use crate::select::{self, Candidate, FoldMethod, Folds, HeldOut, Search, Trial};
use crate::shrink::{self, Contender, Shrinking};
use crate::{Error, Examples, Glitch, Options, Result, SavedModel};
use std::time::Instant;
use svm_infer::format::{Decision, MAX_SECTION_BYTES, MAX_VECTORS};

/// Checked options, ready to train.
#[derive(Clone)]
pub struct Trainer<'a> {
    options: Options,
    callback: Option<Callback<'a>>,
}

/// A model and how it came about.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model to save.
    pub model: SavedModel,
    /// The exact solution.
    pub fit: Fit,
    /// The time of the final SMO fit alone.
    pub solve_seconds: f64,
    /// `None` if every setting was given and nothing needed calibrating.
    pub validation: Option<Validation>,
    /// How the fixed-point form compares with the exact solution, if it is one of it.
    pub agreement: Option<Agreement>,
    /// What was tried to meet the budget, if there was one.
    pub shrinking: Option<Shrinking>,
    /// Wild values whose rows were left out.
    pub glitches: Vec<Glitch>,
}

/// The device's form of a machine.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// What goes into flash.
    pub device: DeviceModel,
    /// How the fixed-point form compares with the machine, if it is one of it.
    pub agreement: Option<Agreement>,
    /// What was tried to meet the budget, if there was one.
    pub shrinking: Option<Shrinking>,
}

/// The cross-validated estimate for the chosen settings.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Validation {
    /// How the rows were divided.
    pub method: FoldMethod,
    /// Into how many folds.
    pub folds: usize,
    /// Every candidate, the chosen one first.
    pub trials: Vec<Trial>,
    /// The chosen one's held-out results; `None` for anomaly detection.
    pub scorecard: Option<Scorecard>,
}

impl<'a> Trainer<'a> {
    /// Checks the options.
    pub fn new(options: Options) -> Result<Self> {
        options.check()?;
        Ok(Self { options, callback: None })
    }

    /// Reports progress to `callback`, which can also cancel.
    pub fn with_progress(self, callback: Callback<'a>) -> Self {
        Self { callback: Some(callback), ..self }
    }

    /// The exact solution alone: tuned where the options leave settings open, but not calibrated
    /// or rounded for a device.
    pub fn fit(&self, examples: &Examples) -> Result<Fit> {
        self.with_job(examples, |job| Ok(job.solve(false)?.0))
    }

    /// Held-out results at sizes that double from 256 bytes to 16 KiB, and last the exact SVM's.
    pub fn sweep(&self, examples: &Examples) -> Result<Vec<Contender>> {
        self.with_job(examples, |job| shrink::sweep(job, &job.solve(false)?.0))
    }

    /// The device's form of a machine made or changed elsewhere, at the options' precision and
    /// within their budget. `examples` are inputs like those that it will meet, with or without
    /// labels. Without any, the form is f32 and cannot flag unfamiliar input.
    pub fn convert(&self, machine: &Machine, examples: Option<&Examples>) -> Result<Conversion> {
        machine.check(
            examples.map_or(machine.scaler.factors.len(), |examples| examples.rows.width()),
        )?;
        let calibration = (machine.decision == Decision::Coupled).then_some(Calibration::LOG_ODDS);
        let mut machine = machine.clone();
        // One pair needs no coupling, and so no room for its code.
        if calibration.is_some() && machine.classes.len() == 2 {
            machine.decision = Decision::Vote;
        }
        let Some(examples) = examples else {
            if self.options.budget.is_set() {
                return Err(Error::Setting("a budget needs --data to learn from".into()));
            }
            let mut section = quantize::float_section(&machine).section;
            section.shape.sharpness = calibration.map_or(0, |own| own.stored_sharpness());
            let device = DeviceModel::new(&section.encode())?;
            return Ok(Conversion { device, agreement: None, shrinking: None });
        };
        let examples =
            &crate::prepare::for_machine(examples, &machine, self.options.budget.is_set())?;
        let options = &Options { probability: calibration.is_some(), ..self.options.clone() };
        let (folds, monitor) = (Folds::new(examples, options.seed), &Monitor::new(self.callback));
        Job { folds, examples, options, monitor, glitches: Vec::new() }.convert(
            None,
            &machine,
            calibration,
        )
    }

    fn with_job<T>(
        &self,
        examples: &Examples,
        work: impl FnOnce(&Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let (examples, glitches) = crate::prepare::prepare(examples, &self.options)?;
        let monitor = Monitor::new(self.callback);
        work(&Job {
            folds: Folds::new(&examples, self.options.seed),
            examples: &examples,
            options: &self.options,
            monitor: &monitor,
            glitches,
        })
    }

    /// Tunes, fits, calibrates, shrinks and quantises, on rayon's current thread pool. The same
    /// examples and options give the same model, whatever the number of threads.
    pub fn train(&self, examples: &Examples) -> Result<Trained> {
        let options = &self.options;
        let normal = match examples.classes() {
            Some(labels) if options.task == crate::Task::Anomaly && options.normal.is_empty() => {
                labels.names.clone()
            }
            _ => options.normal.clone(),
        };
        self.with_job(examples, |job| job.train(normal))
    }
}

/// One training run's prepared data and settings.
pub(crate) struct Job<'a> {
    pub examples: &'a Examples,
    pub folds: Folds,
    pub options: &'a Options,
    pub monitor: &'a Monitor<'a>,
    glitches: Vec<Glitch>,
}

impl Job<'_> {
    fn train(&self, normal: Vec<String>) -> Result<Trained> {
        let Self { examples, options, monitor, .. } = *self;
        let false_alarms =
            options.false_alarms.filter(|_| matches!(examples.targets, Targets::Unknown));
        let calibrates = options.probability || false_alarms.is_some();
        let (fit, solve_seconds, trials) = self.solve(calibrates)?;

        let (mut machine, mut calibration) = (fit.machine.clone(), None);
        if calibrates {
            let held_out = &trials
                .first()
                .ok_or_else(|| {
                    Error::Data("there are too few rows to hold some out for calibration".into())
                })?
                .held_out;
            let bias = &mut machine.outputs[0].bias;
            match false_alarms {
                Some(rate) => {
                    *bias -=
                        calibrate::threshold(&held_out.predictions, rate, fit.machine.kernel.kind)
                            * bias.abs()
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
        let Conversion { device, agreement, shrinking } =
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
        };
        let scorecard = trials.first().map(|chosen| self.scorecard(&chosen.held_out));
        let validation = scorecard.map(|scorecard| Validation {
            method: self.folds.method,
            folds: self.folds.count(),
            trials,
            scorecard,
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
            glitches: self.glitches.clone(),
        })
    }

    /// Searches if there is a choice or `validates`, then fits all rows. Returns the fit, its
    /// seconds, and the trials from the chosen one on.
    fn solve(&self, validates: bool) -> Result<(Fit, f64, Vec<Trial>)> {
        let Self { examples, folds, options, monitor, .. } = self;
        let paths = select::paths(options, examples);
        let searches = validates || paths.len() > 1 || paths[0].formulations.len() > 1;
        let mut trials = if searches {
            Search { examples, folds, options, monitor }.run(&paths)?
        } else {
            Vec::new()
        };
        let middle = &paths[paths.len() / 2];
        let fallback = Candidate {
            kernel: middle.kernel,
            formulation: middle.formulations[middle.formulations.len() / 2],
        };
        let fitter = Fitter::new(examples, options, monitor);
        loop {
            let Candidate { kernel, formulation } =
                trials.first().map_or(fallback, |trial| trial.candidate);
            let start = Instant::now();
            match fitter.fit(kernel, formulation) {
                // What every fold allowed, all rows together may not.
                Err(Error::NotSeparable(_) | Error::NotConverged { .. }) if trials.len() > 1 => {
                    drop(trials.remove(0))
                }
                fit => return Ok((fit?, start.elapsed().as_secs_f64(), trials)),
            }
        }
    }

    fn scorecard(&self, held_out: &HeldOut) -> Option<Scorecard> {
        match &self.examples.targets {
            Targets::Unknown => None,
            Targets::Values(values) => Some(Scorecard::Values(ValueResults::new(
                &pick(values, &held_out.rows),
                &held_out.predictions,
            ))),
            Targets::Classes(classes) => {
                let predicted: Vec<usize> =
                    held_out.predictions.iter().map(|&class| class as usize).collect();
                let subjects =
                    self.examples.subjects.as_ref().map(|all| pick_categories(all, &held_out.rows));
                Some(Scorecard::Classes(ClassResults::new(
                    &pick_categories(classes, &held_out.rows),
                    &predicted,
                    classes.names.len(),
                    subjects.as_ref(),
                )))
            }
        }
    }

    /// The device's form of the machine or, for a budget, of the best model that fits.
    fn convert(
        &self,
        fit: Option<&Fit>,
        machine: &Machine,
        calibration: Option<Calibration>,
    ) -> Result<Conversion> {
        if self.options.budget.is_set() {
            return shrink::within_budget(self, fit, machine, calibration);
        }
        let (device, agreement) = self.exact_model(machine, calibration)?;
        Ok(Conversion { device, agreement, shrinking: None })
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
