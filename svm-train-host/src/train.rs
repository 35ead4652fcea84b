//! The whole way from examples to a saved model.

use crate::calibrate::Calibration;
use crate::device::DeviceModel;
use crate::evaluate::{ClassResults, Scorecard};
use crate::fit::Fit;
use crate::job::Job;
use crate::machine::Machine;
use crate::progress::{Callback, Monitor};
use crate::quantize::{self, Agreement};
use crate::select::{FoldMethod, Folds, HeldOut, Trial};
use crate::shrink::{self, Contender, Shrinking};
use crate::{ClassWeights, Error, Examples, OddSubject, Options, Result, SavedModel};
use svm_infer::format::Decision;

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
    /// The best model at each size, if the options asked for that.
    pub sweep: Option<Vec<Contender>>,
    /// Features that far values flatten, if the settings left no other scaling to try.
    pub flattened: Vec<usize>,
    /// Rare classes that were given more weight, as they were mostly missed without it.
    pub rescued: Vec<String>,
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
    /// The best model at each size, if the options asked for that.
    pub sweep: Option<Vec<Contender>>,
}

/// The cross-validated estimate for the saved model.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Validation {
    /// How the rows were divided.
    pub method: FoldMethod,
    /// Into how many folds.
    pub folds: usize,
    /// Rows that were held out.
    pub rows: usize,
    /// Every candidate for the exact SVM, the chosen one first; none if its settings were given.
    pub trials: Vec<Trial>,
    /// The held-out results; `None` for anomaly detection.
    pub scorecard: Option<Scorecard>,
    /// Whether those are clearly better than guessing.
    pub beats_guessing: bool,
    /// Subjects who were left out of setting an anomaly threshold.
    pub odd_subjects: Vec<OddSubject>,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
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
        self.with_job(examples, |job, kept| {
            let mut fit = job.solve(false)?.fit;
            fit.renumber(kept);
            Ok(fit)
        })
    }

    /// Held-out results at sizes that double from 256 bytes to 16 KiB, and last the exact SVM's.
    pub fn sweep(&self, examples: &Examples) -> Result<Vec<Contender>> {
        self.with_job(examples, |job, _| shrink::sweep(job, &job.solve(false)?.fit))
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
            return Ok(Conversion { device, agreement: None, shrinking: None, sweep: None });
        };
        let examples =
            &crate::prepare::for_machine(examples, &machine, self.options.budget.is_set())?;
        let options = &Options { probability: calibration.is_some(), ..self.options.clone() };
        let (folds, monitor) =
            (Folds::new(examples, options.folds, options.seed), &Monitor::new(self.callback));
        Job { folds, examples, options, monitor }.convert(None, &machine, calibration)
    }

    fn with_job<T>(
        &self,
        examples: &Examples,
        work: impl FnOnce(&Job<'_>, &[usize]) -> Result<T>,
    ) -> Result<T> {
        let (examples, kept) = crate::prepare::prepare(examples, &self.options)?;
        let monitor = Monitor::new(self.callback);
        work(
            &Job {
                folds: Folds::new(&examples, self.options.folds, self.options.seed),
                examples: &examples,
                options: &self.options,
                monitor: &monitor,
            },
            &kept,
        )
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
        self.with_job(examples, |job, kept| {
            shrink::check_budget(job.examples, options)?;
            let solved = job.solve(job.calibrates())?;
            let rescues = options.class_weights == ClassWeights::Automatic
                && options.cost.or(options.nu).is_none();
            let rescued = match job.class_results(&solved).filter(|_| rescues) {
                Some(plain) => self.rescue(examples, &plain)?,
                None => None,
            };
            let mut trained = rescued.map_or_else(|| job.complete(solved, normal), Ok)?;
            trained.fit.renumber(kept);
            Ok(trained)
        })
    }

    /// With 1,000 good rows to each fault, never saying `fault` is the most accurate and is of no use.
    /// This trains with such classes weighted up, if that raises the mean recall by five points.
    fn rescue(&self, examples: &Examples, plain: &ClassResults) -> Result<Option<Trained>> {
        let most = plain.classes.iter().map(|class| class.rows).max().unwrap_or(0);
        let missed = plain
            .classes
            .iter()
            .filter(|class| (8..=most / 10).contains(&class.rows) && class.recall < Some(0.5));
        let weights: Vec<_> =
            missed.map(|class| (class.name.clone(), most as f64 / class.rows as f64)).collect();
        if weights.is_empty() {
            return Ok(None);
        }
        let rescued = weights.iter().map(|named| named.0.clone()).collect();
        let options =
            Options { class_weights: ClassWeights::Named(weights), ..self.options.clone() };
        Self { options, ..*self }.with_job(examples, |job, _| {
            let solved = job.solve(job.calibrates())?;
            if job
                .class_results(&solved)
                .is_none_or(|own| own.balanced_accuracy < plain.balanced_accuracy + 0.05)
            {
                return Ok(None);
            }
            Ok(Some(Trained { rescued, ..job.complete(solved, Vec::new())? }))
        })
    }
}
