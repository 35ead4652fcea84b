//! The best model within a budget.
//!
//! The exact SVM teaches a small one of the same form, Σ Aᵢ K(zᵢ,u) + b, whose vectors are free to
//! move and are shared by all classes. [`plan`] lists the shapes that fit, each is learned on part
//! of the data and judged on the rest, beside the exact and a linear model, and the winner is
//! finished on all rows.

mod contest;
mod lesson;
mod plan;
mod probes;
mod start;
mod store;
mod student;

use crate::calibrate::Calibration;
use crate::device::DeviceModel;
use crate::emulate::Core;
use crate::fit::{Fit, Fitter};
use crate::job::Job;
use crate::machine::Machine;
use crate::options::Precision;
use crate::scale::{Scaler, Scaling};
use crate::select::HeldOut;
use crate::train::Conversion;
use crate::{Error, Examples, Options, Result};
use contest::{Contest, Entry, Form, prefer_small};
pub use probes::Lapse;
use svm_infer::format::KernelKind;

/// Limits on a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// Most bytes of the device section.
    pub bytes: Option<usize>,
    /// Most instructions a prediction on a core, as [`DeviceModel::instructions`] estimates them.
    pub instructions: Option<(u64, Core)>,
}

impl Budget {
    pub(crate) fn is_set(&self) -> bool {
        *self != Self::default()
    }

    fn allows(&self, model: &DeviceModel) -> bool {
        self.bytes.is_none_or(|most| model.bytes().len() <= most)
            && self.instructions.is_none_or(|(most, core)| model.instructions(core) <= most)
    }

    /// Says what the least of `models` need.
    fn refusal<'m>(
        &self,
        models: impl Iterator<Item = &'m DeviceModel> + Clone,
        advice: &str,
    ) -> Error {
        let small_enough =
            models.clone().filter(|model| Self { instructions: None, ..*self }.allows(model));
        let fastest = self.instructions.and_then(|(_, core)| {
            Some((small_enough.map(|model| model.instructions(core)).min()?, core))
        });
        Error::Budget(match fastest {
            Some((least, core)) => format!(
                "no model is that fast: the least that works is --max-instructions {least} on {core}{advice}"
            ),
            None => format!(
                "no model fits that budget: the smallest that works is --budget {}{advice}",
                models.map(|model| model.bytes().len()).min().unwrap_or(0)
            ),
        })
    }
}

/// One model that was considered for a budget.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Contender {
    /// `exact`, `linear` or `learned`.
    pub kind: &'static str,
    /// Features that it takes.
    pub features: usize,
    /// Dimensions that they are projected to; 0 for none.
    pub projected: usize,
    /// Vectors.
    pub vectors: usize,
    /// Size of the device section.
    pub bytes: usize,
    /// Estimated instructions a prediction, for each of [`Core::ALL`].
    pub instructions: [u64; 6],
    /// Held-out accuracy, less the mean recall of any class that it has lost; in regression RMSE; for
    /// anomalies the part of made-up faults that it finds.
    pub quality: f64,
}

/// How a budget was met.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Shrinking {
    /// The finalists, the chosen one first.
    pub contenders: Vec<Contender>,
    /// The exact SVM's quality on the same rows.
    pub exact_quality: f64,
    /// Held-out rows that they were judged on.
    pub rows: usize,
    /// The classes or faults that the saved model misses far more often than the exact SVM.
    pub lapses: Vec<Lapse>,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
}

impl Shrinking {
    /// Whether the exact SVM itself was chosen.
    pub fn is_exact(&self) -> bool {
        self.contenders.first().is_none_or(|chosen| chosen.kind == "exact")
    }
}

/// `machine` is the fit's, with its threshold calibrated, or was made elsewhere.
pub(crate) fn within_budget(
    job: &Job<'_>,
    fit: Option<&Fit>,
    machine: &Machine,
    calibration: Option<Calibration>,
) -> Result<Conversion> {
    let budget = job.options.budget;
    if let Some(advice) = obstacle(job.options) {
        let (model, agreement) = job.exact_model(machine, calibration)?;
        return if budget.allows(&model) {
            let sweep = fit.filter(|_| job.options.sweep).map(|fit| sweep(job, fit)).transpose()?;
            Ok(Conversion { device: model, agreement, shrinking: None, sweep })
        } else {
            Err(budget.refusal([&model].into_iter(), advice))
        };
    }
    // Rounding a model that cannot fit would waste time.
    let hopeful =
        job.options.sweep || budget.bytes.is_none_or(|most| machine.vectors.values().len() <= most);
    let exact = if hopeful { optional(job.exact_model(machine, calibration))? } else { None };
    let contest = Contest::new(job, fit, machine)?;
    let fixed = contest.fixed_entries(exact.as_ref().map(|exact| &exact.0))?;
    let least: Vec<DeviceModel> =
        fixed.iter().map(|entry| entry.model.clone()).chain(contest.planner.least()).collect();

    let swept = job.options.sweep.then(|| best_by_size(job, &contest, &fixed)).transpose()?;
    let mut entries = contest.rank(fixed, &budget)?;
    let is_rival =
        |entry: &&Entry| matches!(entry.form, Form::Learned(..)) && budget.allows(&entry.model);
    entries.extend(swept.iter().flatten().filter(is_rival).cloned());
    prefer_small(&mut entries, |entry| entry.loss);
    while let Some(entry) = entries.first() {
        let built = match &entry.form {
            Form::Exact => exact.clone(),
            Form::Linear(candidate) => optional(
                Fitter::new(job.examples, candidate.scaling, job.options, job.monitor)
                    .fit(candidate.kernel, candidate.formulation)
                    .and_then(|fit| job.exact_model(&fit.machine, contest.calibration(entry))),
            )?,
            Form::Learned(plan, manner, student) => {
                Some((contest.finish(plan, *manner, student, contest.calibration(entry))?, None))
            }
        };
        if let Some((model, agreement)) = built.filter(|built| budget.allows(&built.0)) {
            let contenders = entries.iter().map(|entry| contest.describe(entry)).collect();
            let (exact_quality, rows) = (contest.exact_quality(), contest.rows());
            let (lapses, held_out) =
                (contest.lapses(&entry.form, &model)?, contest.held_out(entry));
            let shrinking = Some(Shrinking { contenders, exact_quality, rows, lapses, held_out });
            let sweep = swept.map(|all| all.iter().map(|entry| contest.describe(entry)).collect());
            return Ok(Conversion { device: model, agreement, shrinking, sweep });
        }
        entries.remove(0);
    }
    Err(budget.refusal(least.iter(), ""))
}

/// The best held-out result at sizes that double up to the exact model's, which comes last.
pub(crate) fn sweep(job: &Job<'_>, fit: &Fit) -> Result<Vec<Contender>> {
    let exact = job.exact_model(&fit.machine, None)?.0;
    let contest = Contest::new(job, Some(fit), &fit.machine)?;
    let best = best_by_size(job, &contest, &contest.fixed_entries(Some(&exact))?)?;
    Ok(best.iter().map(|entry| contest.describe(entry)).collect())
}

fn best_by_size(job: &Job<'_>, contest: &Contest<'_>, fixed: &[Entry]) -> Result<Vec<Entry>> {
    let exact = fixed.first().filter(|entry| matches!(entry.form, Form::Exact));
    let is_smaller = |&bytes: &usize| exact.is_none_or(|exact| bytes < exact.model.bytes().len());
    let mut best: Vec<Entry> = Vec::new();
    for bytes in (8..=14).map(|power| 1 << power).filter(is_smaller) {
        let ranked =
            contest.rank(fixed.to_vec(), &Budget { bytes: Some(bytes), ..job.options.budget })?;
        best.extend(ranked.into_iter().next().filter(|own| {
            best.last().is_none_or(|last| own.model.bytes().len() > last.model.bytes().len())
        }));
    }
    best.extend(exact.cloned());
    Ok(best)
}

/// Why only the exact model can meet the budget, as the end of a refusal.
fn obstacle(options: &Options) -> Option<&'static str> {
    match options.kernel {
        _ if options.precision == Precision::Float => {
            Some("; only fixed-point models can be shrunk, so for less leave out --precision float")
        }
        Some(KernelKind::Rbf) | None => None,
        Some(_) => Some("; shrinking learns Gaussian vectors, so for less leave out --kernel"),
    }
}

/// Refuses, before any training, a budget that no model of these examples could meet.
pub(crate) fn check_budget(examples: &Examples, options: &Options) -> Result<()> {
    if !options.budget.is_set() {
        return Ok(());
    }
    let scaler = Scaler::for_training(Scaling::Standard, examples);
    let features = (0..examples.rows.width()).collect();
    let planner = plan::Planner::new(examples, options, &scaler, features, 0);
    let least: Vec<DeviceModel> = planner.least().chain(planner.linear_mock()).collect();
    // A window's time depends on which of its features are kept, and only training tells that.
    let instructions = options.budget.instructions.filter(|_| examples.layout.is_none());
    let budget = Budget { instructions, ..options.budget };
    match obstacle(options) {
        _ if least.iter().any(|model| budget.allows(model)) => Ok(()),
        None => Err(budget.refusal(least.iter(), "")),
        Some(advice) => {
            Err(Error::Budget(format!("no model of these data fits that budget{advice}")))
        }
    }
}

/// A contender that cannot be built just drops out.
fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NoFixedPoint(_) | Error::NotConverged { .. } | Error::Budget(_)) => Ok(None),
        other => other.map(Some),
    }
}
