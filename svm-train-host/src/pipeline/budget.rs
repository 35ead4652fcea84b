//! Chooses the model to save: the exact SVM or, within a budget, the best that fits.

use super::convert::{NoveltyData, assemble, exact_model};
use super::prepare::Prepared;
use crate::compress::{
    Agreement, Distiller, Entry, Finalist, ModelKind, if_feasible, prefer_small, smallest_models,
};
use crate::data::Examples;
use crate::diagnostics::{BudgetError, Monitor, Obstacle, Result};
use crate::model::DeviceModel;
use crate::pipeline::{Conversion, Distillation, Options, Precision};
use crate::svm::{Fit, Fitter, Machine};
use crate::target::Budget;
use crate::tune::{Calibration, Candidate};
use svm_infer::format::KernelKind;

/// `machine` is the fit's, with its threshold calibrated, or was made elsewhere.
pub(super) fn best_model(
    data: &Prepared<'_>,
    machine: &Machine,
    fit: Option<&Fit>,
    calibration: Option<Calibration>,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<Conversion> {
    let (budget, obstacle) = (options.budget, obstacle(options));
    let exact = || exact_model(data, machine, calibration, options, monitor);
    if !budget.is_set() || obstacle.is_some() {
        let (device, agreement) = exact()?;
        if !budget.allows(&device) {
            return Err(budget.refusal([&device].into_iter(), obstacle));
        }
        let sweep = fit.filter(|_| options.sweep).map(|fit| sweep(data, fit, options, monitor));
        return Ok(Conversion { device, agreement, distillation: None, sweep: sweep.transpose()? });
    }
    // Rounding a model that cannot fit would waste time.
    let may_fit = budget.most_bytes().is_none_or(|most| machine.vectors.values().len() <= most);
    let exact = if may_fit || options.sweep { if_feasible(exact())? } else { None };
    let settings = options.distil_settings(&data.examples);
    let distiller = Distiller::new(&data.examples, &data.folds, machine, fit, settings, monitor)?;
    let baselines = distiller.baselines(exact.as_ref().map(|exact| &exact.0))?;

    let swept = options.sweep.then(|| best_by_size(&distiller, &baselines, budget)).transpose()?;
    let mut entries = distiller.rank(baselines.clone(), &budget, false)?;
    let is_rival =
        |entry: &&Entry| matches!(entry.kind, ModelKind::Learned(_)) && budget.allows(&entry.model);
    entries.extend(swept.iter().flatten().filter(is_rival).cloned());
    prefer_small(&mut entries);
    let describe =
        |entries: &[Entry]| entries.iter().map(|entry| distiller.describe(entry)).collect();
    for (rank, entry) in entries.iter().enumerate() {
        let built = match entry.kind {
            ModelKind::Exact => exact.clone().map(Built::from),
            _ => build(data, &distiller, entry, options, monitor)?,
        };
        if let Some(Built { device, agreement, taken }) =
            built.filter(|built| budget.allows(&built.device))
        {
            // A student's curves have their true size only now.
            let mut finalists: Vec<Finalist> = describe(&entries[rank..]);
            finalists[0] = Finalist::new(finalists[0].kind, &device, finalists[0].quality);
            let held_out = distiller.held_out(entry).with_leads(&data.examples, &entry.answers);
            let distillation = Some(Distillation {
                finalists,
                exact_quality: distiller.exact_quality(),
                rows: held_out.rows.len(),
                lost_recalls: distiller.lost_recalls(taken.as_deref(), &device)?,
                held_out,
            });
            return Ok(Conversion {
                device,
                agreement,
                distillation,
                sweep: swept.as_deref().map(describe),
            });
        }
    }
    let baselines = baselines.into_iter().map(|entry| entry.model);
    let least: Vec<DeviceModel> = baselines.chain(distiller.smallest_students()).collect();
    Err(budget.refusal(least.iter(), None))
}

/// An entry's model for all rows.
struct Built {
    device: DeviceModel,
    agreement: Option<Agreement>,
    /// The features of a window that it takes, if it may not take all.
    taken: Option<Vec<usize>>,
}

impl From<(DeviceModel, Option<Agreement>)> for Built {
    fn from((device, agreement): (DeviceModel, Option<Agreement>)) -> Self {
        Self { device, agreement, taken: None }
    }
}

/// Trains a linear or learned entry on all rows; `None` if that fails.
fn build(
    data: &Prepared<'_>,
    distiller: &Distiller<'_>,
    entry: &Entry,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<Option<Built>> {
    let examples = &*data.examples;
    let calibration = options
        .probability
        .then(|| Calibration::fit(examples, &distiller.held(), &entry.answers, false));
    match &entry.kind {
        ModelKind::Exact => Ok(None),
        ModelKind::Linear(Candidate { kernel, formulation, scaling }) => {
            let fitter =
                Fitter::new(examples, *scaling, options.solver_settings(examples), monitor);
            let fit = fitter.fit(*kernel, *formulation);
            if_feasible(
                fit.and_then(|fit| exact_model(data, &fit.machine, calibration, options, monitor))
                    .map(Built::from),
            )
        }
        ModelKind::Learned(learned) => {
            let Some(student) = if_feasible(distiller.finish(learned))? else { return Ok(None) };
            let all = &data.examples;
            let inputs = student.taken.as_ref().map(|taken| Examples {
                layout: student.quantised.section.layout.clone(),
                ..all.with_rows(all.rows.select_columns(taken))
            });
            let novelty = NoveltyData {
                features: &student.examples,
                inputs: inputs.as_ref().unwrap_or(all),
                folds: &data.folds,
                boxes: student.boxes,
                evidence: None,
            };
            let device = assemble(student.quantised, novelty, calibration, options)?;
            Ok(Some(Built { device, agreement: None, taken: student.taken }))
        }
    }
}

/// The best held-out result at sizes that double up to the exact model's, which comes last.
pub(super) fn sweep(
    data: &Prepared<'_>,
    fit: &Fit,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<Vec<Finalist>> {
    let exact = exact_model(data, &fit.machine, None, options, monitor)?.0;
    let settings = options.distil_settings(&data.examples);
    let distiller =
        Distiller::new(&data.examples, &data.folds, &fit.machine, Some(fit), settings, monitor)?;
    let best = best_by_size(&distiller, &distiller.baselines(Some(&exact))?, options.budget)?;
    Ok(best.iter().map(|entry| distiller.describe(entry)).collect())
}

fn best_by_size(
    distiller: &Distiller<'_>,
    baselines: &[Entry],
    budget: Budget,
) -> Result<Vec<Entry>> {
    let size = |entry: &Entry| entry.model.bytes().len();
    let exact = baselines.first().filter(|entry| matches!(entry.kind, ModelKind::Exact));
    let is_smaller = |&bytes: &usize| exact.is_none_or(|exact| bytes < size(exact));
    let mut best: Vec<Entry> = Vec::new();
    for bytes in (8..=14).map(|power| 1 << power).filter(is_smaller) {
        let ranked =
            distiller.rank(baselines.to_vec(), &Budget { bytes: Some(bytes), ..budget }, true)?;
        let is_new = |winner: &Entry| best.last().is_none_or(|last| size(winner) > size(last));
        best.extend(ranked.into_iter().next().filter(is_new));
    }
    best.extend(exact.cloned());
    Ok(best)
}

fn obstacle(options: &Options) -> Option<Obstacle> {
    match options.kernel {
        _ if options.precision == Precision::Float => Some(Obstacle::FloatPrecision),
        Some(KernelKind::Rbf) | None => None,
        Some(_) => Some(Obstacle::OtherKernel),
    }
}

/// Refuses, before any training, a budget that no model of these examples could meet.
pub(super) fn check(examples: &Examples, options: &Options) -> Result<()> {
    if !options.budget.is_set() {
        return Ok(());
    }
    let least = smallest_models(examples, options.extras(examples));
    // What a window takes depends on which of its features are kept, and only training tells that.
    let budget = match examples.layout {
        Some(_) => Budget { bytes: options.budget.bytes, ..Budget::default() },
        None => options.budget,
    };
    match obstacle(options) {
        _ if least.iter().any(|model| budget.allows(model)) => Ok(()),
        None => Err(budget.refusal(least.iter(), None)),
        Some(obstacle) => Err(BudgetError::OutOfReach { obstacle }.into()),
    }
}
