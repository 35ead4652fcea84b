//! What all students of one teacher share: the folds, each with its refit teacher, and the probes.

use super::architecture::{ArchitectureSpace, Extras};
use super::initialise::Geometry;
use super::probes::Probes;
use super::scoring::answers;
use super::transfer_set::{Recipe, TransferSet};
use crate::data::statistics::spaced;
use crate::data::{Examples, pick};
use crate::diagnostics::{DataError, Monitor, Result, Stage};
use crate::model::DeviceModel;
use crate::svm::{Fit, Fitter, Machine, Scaler, Scaling, SolverSettings};
use crate::tune::{Folds, Metric};
use rayon::prelude::*;
use svm_infer::format::Decision;

/// More folds are used until this many rows have been held out.
const ENOUGH_HELD_OUT: usize = 2400;

/// How students are trained and judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DistilSettings {
    pub metric: Metric,
    pub extras: Extras,
    /// The rate that an anomaly threshold is set for.
    pub false_alarms: Option<f64>,
    /// The linear baseline's scaling.
    pub scaling: Scaling,
    pub seed: u64,
    pub solver: SolverSettings,
}

pub(super) struct Fold {
    pub train: Examples,
    pub held: Vec<usize>,
    pub teacher: Machine,
    /// The teacher's support rows in `train`.
    pub support: Vec<usize>,
    pub transfer: TransferSet,
    pub geometry: Geometry,
    /// The exact SVM's answers for the held-out rows.
    pub answers: Vec<f32>,
}

pub(crate) struct Distiller<'a> {
    pub(super) examples: &'a Examples,
    pub(super) teacher: &'a Machine,
    pub(super) settings: DistilSettings,
    pub(super) monitor: &'a Monitor<'a>,
    /// Standardises the students' inputs.
    pub(super) scaler: Scaler,
    pub(super) folds: Vec<Fold>,
    pub(super) probes: Probes,
    /// The first fold's teacher's rates on the probes.
    pub(super) exact_rates: Vec<f64>,
    pub(super) space: ArchitectureSpace<'a>,
}

impl<'a> Distiller<'a> {
    /// With the teacher's `fit`, each fold gets a teacher that has not seen its held-out rows.
    pub fn new(
        examples: &'a Examples,
        folds: &Folds,
        teacher: &'a Machine,
        fit: Option<&Fit>,
        settings: DistilSettings,
        monitor: &'a Monitor<'a>,
    ) -> Result<Self> {
        let seed = settings.seed;
        monitor.report(Stage::Distilling, 0.0);
        let scaling = teacher.scaler.limit.map_or(Scaling::Standard, |_| Scaling::Saturating);
        let scaler = Scaler::for_training(scaling, examples);
        let wanted = (ENOUGH_HELD_OUT * folds.count()).div_ceil(examples.len());
        let splits: Vec<_> = (0..folds.count())
            .map(|fold| folds.split(fold))
            .filter(|split| !split.0.is_empty() && !split.1.is_empty())
            .take(wanted)
            .collect();
        let prepare = |(train, held): &(Vec<usize>, Vec<usize>)| -> Result<Fold> {
            let (train, held) =
                (examples.thinned(train, 50_000), pick(held, &spaced(held.len(), 6000)));
            let fitter = |fit: &Fit| {
                Fitter::trial(&train, fit.scaling, settings.solver, monitor)
                    .fit(teacher.kernel, fit.formulation)
            };
            let refit = fit.map(fitter).transpose()?;
            let support = refit.as_ref().map_or((0..train.len()).collect(), Fit::support_rows);
            let teacher = refit.map_or_else(|| teacher.clone(), |refit| refit.machine);
            Ok(Fold {
                transfer: TransferSet::new(
                    &train,
                    &teacher,
                    &support,
                    &scaler,
                    Recipe::Sharp,
                    seed,
                ),
                geometry: Geometry::of(&teacher, &scaler, &train.rows),
                answers: answers(&teacher, &examples.rows.select(&held)),
                teacher,
                support,
                train,
                held,
            })
        };
        let folds: Vec<Fold> = splits.par_iter().map(prepare).collect::<Result<_>>()?;
        let first = folds.first().ok_or(DataError::TooFewToDistil)?;
        let probes = Probes::new(examples, &scaler, seed);
        let ranking = match teacher.decision {
            Decision::Anomaly => probes.ranking(&scaler),
            _ => first.geometry.ranking(),
        };
        let probed = answers(&first.teacher, &probes.rows);
        let support = match fit {
            Some(fit) => fit.support_rows().len(),
            None if teacher.is_linear() => examples.len(),
            None => teacher.vectors.len(),
        };
        let space = ArchitectureSpace::new(examples, settings.extras, &scaler, ranking, support);
        let mut distiller = Self {
            examples,
            teacher,
            settings,
            monitor,
            scaler,
            folds,
            probes,
            exact_rates: Vec::new(),
            space,
        };
        distiller.exact_rates = distiller.rates(&distiller.exact_answers(), &probed);
        Ok(distiller)
    }

    /// The held-out rows of all folds.
    pub fn held(&self) -> Vec<usize> {
        self.folds.iter().flat_map(|fold| fold.held.clone()).collect()
    }

    /// The smallest student of each architecture, without its numbers.
    pub fn smallest_students(&self) -> impl Iterator<Item = DeviceModel> {
        self.space.least()
    }

    pub(super) fn exact_answers(&self) -> Vec<f32> {
        self.folds.iter().flat_map(|fold| fold.answers.clone()).collect()
    }
}
