//! The whole way from examples to a saved model.

use super::exact::{Calibrated, Solved, solve};
use super::prepare::Prepared;
use super::{budget, convert, findings, learned};
use crate::compress::Finalist;
use crate::data::Examples;
use crate::diagnostics::{Callback, Monitor, Result, SettingError};
use crate::model::{ClassResults, Notes, SavedModel};
use crate::pipeline::{ClassWeights, Conversion, Options, Task, Trained, Validation};
use crate::svm::{Fit, Kernel, Machine, Scaling, flattened};
use crate::tune::Calibration;
use svm_infer::format::{Decision, KernelKind};

/// A class is rare if the commonest has this many times its rows.
const RARITY: usize = 10;
/// The recall of a class with fewer rows is too noisy to act on.
const LEAST_RARE_ROWS: usize = 8;
/// Weighting a rare class up causes false alarms, so it must raise the mean recall by this much.
const LEAST_RECALL_GAIN: f64 = 0.05;

/// Checked options, ready to train.
#[derive(Clone)]
pub struct Trainer<'a> {
    pub(super) options: Options,
    callback: Option<Callback<'a>>,
}

impl<'a> Trainer<'a> {
    /// Checks the options.
    pub fn new(options: Options) -> Result<Self> {
        options.check()?;
        Ok(Self { options, callback: None })
    }

    /// Its options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Reports progress to `callback`, which can also cancel.
    pub fn with_progress(self, callback: Callback<'a>) -> Self {
        Self { callback: Some(callback), ..self }
    }

    /// The exact solution alone: tuned where the options leave settings open, but not calibrated
    /// or rounded for a device.
    pub fn fit(&self, examples: &Examples) -> Result<Fit> {
        let data = Prepared::new(examples, &self.options)?;
        let mut fit = solve(&data, &self.options, false, &Monitor::new(self.callback))?.fit;
        fit.renumber(&data.kept);
        Ok(fit)
    }

    /// Held-out results at sizes that double from 256 bytes to 16 KiB, and last the exact SVM's.
    pub fn sweep(&self, examples: &Examples) -> Result<Vec<Finalist>> {
        let (data, monitor) =
            (Prepared::new(examples, &self.options)?, Monitor::new(self.callback));
        if let Some(learned) =
            learned::train(&data, &Options { sweep: true, ..self.options.clone() }, &monitor)?
        {
            return Ok(learned.sweep.unwrap_or_default());
        }
        let fit = solve(&data, &self.options, false, &monitor)?.fit;
        budget::sweep(&data, &fit, &self.options, &monitor)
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
                return Err(SettingError::BudgetWithoutExamples.into());
            }
            let device = convert::unguarded_model(&machine, calibration)?;
            return Ok(Conversion { device, agreement: None, distillation: None, sweep: None });
        };
        let options = Options { probability: calibration.is_some(), ..self.options.clone() };
        let data = Prepared::for_machine(examples, &machine, &options)?;
        budget::best_model(
            &data,
            &machine,
            None,
            calibration,
            &options,
            &Monitor::new(self.callback),
        )
    }

    /// Tunes, fits, calibrates, distils and quantises, on rayon's current thread pool. The same
    /// examples and options give the same model, whatever the number of threads.
    pub fn train(&self, examples: &Examples) -> Result<Trained> {
        let (options, monitor) = (&self.options, &Monitor::new(self.callback));
        let data = Prepared::new(examples, options)?;
        budget::check(&data.examples, options)?;
        let mut trained = self.choose_model(examples, &data, monitor)?;
        findings::fill_in_device(&mut trained, &data, options)?;
        findings::record(&mut trained, examples, &data, options)?;
        monitor.check().map(|()| trained)
    }

    fn choose_model(
        &self,
        examples: &Examples,
        data: &Prepared<'_>,
        monitor: &Monitor<'_>,
    ) -> Result<Trained> {
        let options = &self.options;
        if let Some(learned) = learned::train(data, options, monitor)? {
            return Ok(with_learned_features(data, learned, options));
        }
        let solved = solve(data, options, options.calibrates(), monitor)?;
        if let Some(trained) = self.with_rare_classes_weighted(
            examples,
            solved.class_results(&data.examples),
            monitor,
        )? {
            return Ok(trained);
        }
        let normal = match examples.classes() {
            Some(labels) if options.task == Task::Anomaly && options.normal.is_empty() => {
                labels.names.clone()
            }
            _ => options.normal.clone(),
        };
        complete(data, solved, normal, options, monitor)
    }

    /// With 1,000 good rows to each fault, never saying `fault` is the most accurate and is of no use.
    /// This trains with such classes weighted up, if that clearly raises the mean recall of the
    /// `plain` results.
    fn with_rare_classes_weighted(
        &self,
        examples: &Examples,
        plain: Option<ClassResults>,
        monitor: &Monitor<'_>,
    ) -> Result<Option<Trained>> {
        let is_open = self.options.class_weights == ClassWeights::Automatic
            && self.options.cost.or(self.options.nu).is_none();
        let Some(plain) = plain.filter(|_| is_open) else { return Ok(None) };
        let most = plain.classes.iter().map(|class| class.rows).max().unwrap_or(0);
        let missed = plain.classes.iter().filter(|class| {
            (LEAST_RARE_ROWS..=most / RARITY).contains(&class.rows) && class.recall < Some(0.5)
        });
        let weights: Vec<_> =
            missed.map(|class| (class.name.clone(), most as f64 / class.rows as f64)).collect();
        if weights.is_empty() {
            return Ok(None);
        }
        let rescued = weights.iter().map(|named| named.0.clone()).collect();
        let options =
            Options { class_weights: ClassWeights::Named(weights), ..self.options.clone() };
        let data = Prepared::new(examples, &options)?;
        let solved = solve(&data, &options, options.calibrates(), monitor)?;
        let weighted = solved.class_results(&data.examples);
        if weighted.is_none_or(|weighted| {
            weighted.balanced_accuracy < plain.balanced_accuracy + LEAST_RECALL_GAIN
        }) {
            return Ok(None);
        }
        Ok(Some(Trained { rescued, ..complete(&data, solved, Vec::new(), &options, monitor)? }))
    }
}

/// Calibrates the solution, and makes the model of it. `normal` are an anomaly model's labels.
fn complete(
    data: &Prepared<'_>,
    solved: Solved,
    normal: Vec<String>,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<Trained> {
    let examples = &*data.examples;
    let Calibrated { machine, probabilities, odd_subjects } =
        Calibrated::new(examples, &solved, options)?;
    let Solved { mut fit, seconds: solve_seconds, trials } = solved;
    let Conversion { device, agreement, distillation, sweep } =
        budget::best_model(data, &machine, Some(&fit), probabilities, options, monitor)?;
    monitor.check()?;
    fit.renumber(&data.kept);

    let distilled = distillation.as_ref().filter(|distillation| !distillation.is_exact());
    let notes = Notes {
        normal,
        formulation: Some(fit.formulation),
        distilled: distilled.is_some(),
        ..notes(examples, machine.kernel, options)
    };
    let is_untried = options.scaling == Scaling::Automatic && trials.len() < 2;
    let flattened = if is_untried { flattened(&examples.rows) } else { Vec::new() };
    // The estimate is the saved model's, which for a budget is not the exact SVM.
    let held_out =
        distilled.map(|small| &small.held_out).or(trials.first().map(|chosen| &chosen.held_out));
    let growth = findings::growth(data, &trials, options, monitor);
    let validation = held_out.cloned().map(|held_out| Validation {
        trials,
        odd_subjects,
        ..findings::validation(data, held_out, growth)
    });
    Ok(Trained {
        model: SavedModel {
            exact: (distilled.is_none() && device.curves().is_none()).then_some(machine),
            device,
            notes: Some(notes),
        },
        learning: None,
        fit,
        solve_seconds,
        validation,
        agreement,
        distillation,
        sweep,
        flattened: flattened.into_iter().map(|(feature, _)| feature).collect(),
        rescued: Vec::new(),
        encoded_names: data.examples.encoding.as_ref().map(|_| data.examples.feature_names()),
    })
}

fn with_learned_features(
    data: &Prepared<'_>,
    learned: learned::Learned,
    options: &Options,
) -> Trained {
    let learned::Learned { device, fit, learning, held_out, growth, sweep } = learned;
    let notes = notes(&data.examples, Kernel { kind: KernelKind::Rbf, ..Kernel::LINEAR }, options);
    Trained {
        model: SavedModel { device, exact: None, notes: Some(notes) },
        learning: Some(learning),
        fit,
        solve_seconds: 0.0,
        validation: Some(findings::validation(data, held_out, growth)),
        agreement: None,
        distillation: None,
        sweep,
        flattened: Vec::new(),
        rescued: Vec::new(),
        encoded_names: data.examples.encoding.as_ref().map(|_| data.examples.feature_names()),
    }
}

/// The notes of a model that was learned small, with no exact SVM behind it.
fn notes(examples: &Examples, kernel: Kernel, options: &Options) -> Notes {
    Notes {
        inputs: examples.inputs.clone(),
        levels: examples.levels.clone(),
        missing_codes: examples.missing_codes.clone(),
        label_column: examples.label_column.clone(),
        normal: Vec::new(),
        kernel,
        formulation: None,
        distilled: true,
        rows: examples.len(),
        seed: options.seed,
        timed_rates_hz: examples.timed_rates_hz,
        counts_per_unit: examples.counts_per_unit.clone(),
        provenance: None,
        ranking: None,
        profile: None,
    }
}
