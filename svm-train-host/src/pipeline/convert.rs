//! From a machine to a device section: quantised, guarded and encoded.

use super::prepare::Prepared;
use crate::compress::space::{self, HeldEvidence};
use crate::compress::{Agreement, Boxes, Quantised, guard, quantise};
use crate::data::{Encoding, Examples};
use crate::diagnostics::{BudgetError, Monitor, Result};
use crate::model::DeviceModel;
use crate::pipeline::{Options, Precision};
use crate::svm::{Machine, Scaler};
use crate::tune::{Calibration, Folds};
use svm_infer::format::{MAX_SECTION_BYTES, MAX_VECTORS};

/// The device's form of the machine itself.
pub(super) fn exact_model(
    data: &Prepared<'_>,
    machine: &Machine,
    calibration: Option<Calibration>,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<(DeviceModel, Option<Agreement>)> {
    let (examples, float) = (&*data.examples, options.precision == Precision::Float);
    let vector_bytes = machine.vectors.values().len() * if float { 4 } else { 2 };
    if machine.vectors.len() > MAX_VECTORS || vector_bytes > MAX_SECTION_BYTES * 3 / 4 {
        return Err(BudgetError::TooManyVectors { vectors: machine.vectors.len() }.into());
    }
    // Rank curves are a stage of their own, so the rest of the machine is rounded for their features.
    let ranked = machine.scaler.ranks.as_ref().map(|ranks| {
        let encoding = Some(ranks.after(examples.encoding()));
        let scaler = Scaler { ranks: None, ..machine.scaler.clone() };
        (
            Machine { scaler, ..machine.clone() },
            Examples { encoding, ..examples.with_rows(ranks.apply(&examples.rows)) },
        )
    });
    let (machine, examples) =
        ranked.as_ref().map_or((machine, examples), |(machine, examples)| (machine, examples));
    let mut quantised = if float {
        quantise::float_section(machine)
    } else {
        // A novelty check needs scaled inputs.
        let may_fold = options.reject == 0.0
            && !options.adaptable
            && examples.layout.is_none()
            && examples.encoding.is_none();
        match may_fold
            .then(|| quantise::folded_section(machine, &examples.rows, options.seed))
            .transpose()?
            .flatten()
        {
            Some(folded) => folded,
            None => quantise::fixed_section(machine, &examples.rows, options.seed, monitor)?,
        }
    };
    quantised.section.layout = examples.layout.clone();
    quantised.section.encoding = examples.encoding.clone();
    // A box for each class is more telling, where it adds little to the model.
    let per_class = 2 * examples.class_count() * examples.rows.width();
    let roomy = 8 * per_class <= quantised.section.vectors.len()
        || (examples.layout.is_some() && !options.budget.is_set());
    let (boxes, agreement) =
        (if roomy { Boxes::PerClass } else { Boxes::One }, quantised.agreement);
    let novelty = NoveltyData {
        features: examples,
        inputs: &data.examples,
        folds: &data.folds,
        boxes,
        evidence: None,
    };
    Ok((assemble(quantised, novelty, calibration, options)?, agreement))
}

/// What a model's novelty check is made from.
pub(super) struct NoveltyData<'a> {
    /// The examples with the features that the scaler gets, which boxes are drawn round.
    pub features: &'a Examples,
    /// The same with what a prediction takes, before any curves, which a space is made of.
    pub inputs: &'a Examples,
    pub folds: &'a Folds,
    /// For a model that gets no space.
    pub boxes: Boxes,
    pub evidence: Option<HeldEvidence<'a>>,
}

/// Adds the novelty check and the calibration, and encodes.
pub(super) fn assemble(
    quantised: Quantised,
    NoveltyData { features, inputs, folds, boxes, evidence }: NoveltyData<'_>,
    calibration: Option<Calibration>,
    options: &Options,
) -> Result<DeviceModel> {
    let Quantised { mut section, grid, .. } = quantised;
    if let Some(settings) = options.extras(inputs).space {
        space::add(&mut section, inputs, folds, evidence, settings, options.seed);
    }
    if options.reject > 0.0 && section.space.is_empty() {
        guard::add(&mut section, &grid, features, folds, boxes, options.reject);
    }
    section.shape.sharpness = calibration.map_or(0, |calibration| calibration.stored_sharpness());
    section.shape.least_confidence =
        options.min_confidence.map_or(0, |least| (least * 32_768.0) as u16);
    Ok(DeviceModel::new(&section.encode())?)
}

/// The f32 form without a guard, which needs no examples.
pub(super) fn unguarded_model(
    machine: &Machine,
    calibration: Option<Calibration>,
) -> Result<DeviceModel> {
    let mut section = quantise::float_section(machine).section;
    section.encoding =
        machine.scaler.ranks.as_ref().map(|ranks| ranks.after(Encoding::plain(ranks.width())));
    section.shape.sharpness = calibration.map_or(0, |calibration| calibration.stored_sharpness());
    Ok(DeviceModel::new(&section.encode())?)
}
