//! What the user may say about training, and its checks.

use crate::compress::space::SpaceSettings;
use crate::compress::{DistilSettings, Extras};
use crate::data::Examples;
use crate::diagnostics::{Result, Setting, SettingError};
use crate::features::{Family, WindowOptions};
use crate::svm::{Scaling, SolverSettings};
use crate::target::Budget;
use crate::tune::{FoldChoice, Metric, SearchSettings, SearchSpace};
use svm_infer::format::{KernelKind, MAX_DEGREE};

/// What is to be predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Task {
    /// One of several classes.
    #[default]
    Classify,
    /// Whether an input is like the normal data.
    Anomaly,
    /// A number.
    Regress,
}

/// The device's arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Precision {
    /// Integers only: fast on every core.
    #[default]
    Fixed,
    /// f32.
    Float,
}

/// What errors on each class cost.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// The same for every row, unless tuning finds that a rare class is then mostly missed.
    #[default]
    Automatic,
    /// The same for every row.
    Equal,
    /// In inverse proportion to the class's size.
    Balanced,
    /// As given; 1 for a class not named.
    Named(Vec<(String, f64)>),
}

impl ClassWeights {
    pub(crate) fn is_given(&self) -> bool {
        matches!(self, Self::Balanced | Self::Named(_))
    }
}

/// Training settings. Whatever is `None` is tuned or has a default that suits the data.
#[derive(Clone, Debug)]
pub struct Options {
    /// What is to be predicted.
    pub task: Task,
    /// The kernel. With none, linear and Gaussian compete, unless `gamma` is given.
    pub kernel: Option<KernelKind>,
    /// γ
    pub gamma: Option<f64>,
    /// The polynomial's degree.
    pub degree: u32,
    /// c in the polynomial and sigmoid kernels.
    pub coef0: f64,
    /// C; infinite for the hard margin.
    pub cost: Option<f64>,
    /// ν, which chooses ν-SVC or ν-SVR. For anomaly detection it defaults to 0.05.
    pub nu: Option<f64>,
    /// ε of ε-SVR; by default 5% of the targets' standard deviation.
    pub epsilon: Option<f64>,
    /// The KKT violation at which the solver stops.
    pub tolerance: f64,
    /// How features are scaled.
    pub scaling: Scaling,
    /// Whether a table's rows are held out at random or in stretches.
    pub folds: FoldChoice,
    /// Every target is a measurement, even one that looks like a code for a missing value.
    pub targets_are_real: bool,
    /// Also find the best model at each size, as [`Trainer::sweep`](crate::Trainer::sweep) does.
    /// Those within the budget then compete for it.
    pub sweep: bool,
    /// The device's arithmetic.
    pub precision: Precision,
    /// What errors on each class cost.
    pub class_weights: ClassWeights,
    /// What tuning aims for.
    pub metric: Metric,
    /// Calibrate probabilities.
    pub probability: bool,
    /// A prediction less probable than this is unsure. Needs `probability`.
    pub min_confidence: Option<f64>,
    /// For anomaly detection, the labels of the rows to train on; all rows if empty.
    pub normal: Vec<String>,
    /// The part of held-out normal rows that may be called anomalies. `None` keeps the textbook
    /// threshold of zero.
    pub false_alarms: Option<f64>,
    /// The part of known inputs that may be called unfamiliar. With 0 the model has no such check.
    pub reject: f64,
    /// Let the model learn on the device.
    pub adaptable: bool,
    /// Limits on the model's size and time.
    pub budget: Budget,
    /// Most bytes of kernel rows that each thread keeps.
    pub cache_bytes: usize,
    /// Seeds the folds and every other random choice.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            task: Task::default(),
            kernel: None,
            gamma: None,
            degree: 3,
            coef0: 0.0,
            cost: None,
            nu: None,
            epsilon: None,
            tolerance: 1e-3,
            scaling: Scaling::default(),
            folds: FoldChoice::default(),
            targets_are_real: false,
            sweep: false,
            precision: Precision::default(),
            class_weights: ClassWeights::default(),
            metric: Metric::default(),
            probability: false,
            min_confidence: None,
            normal: Vec::new(),
            false_alarms: Some(0.01),
            reject: 0.05,
            adaptable: false,
            budget: Budget::default(),
            cache_bytes: 48 << 20,
            seed: 0,
        }
    }
}

impl Options {
    pub(super) fn search_space(&self) -> SearchSpace {
        let Self { kernel, gamma, degree, coef0, cost, nu, epsilon, scaling, .. } = *self;
        SearchSpace { kernel, gamma, degree, coef0, cost, nu, epsilon, scaling }
    }

    pub(super) fn solver_settings(&self, examples: &Examples) -> SolverSettings {
        // Held-out labels settle long before the optimum does.
        let ease = if examples.classes().is_some() && self.nu.is_none() { 100.0 } else { 10.0 };
        SolverSettings {
            tolerance: self.tolerance,
            trial_tolerance: self.tolerance.max(ease * Self::default().tolerance),
            cache_bytes: self.cache_bytes,
        }
    }

    pub(super) fn search_settings(&self, examples: &Examples) -> SearchSettings {
        let Self { folds, metric, probability, seed, .. } = *self;
        SearchSettings { folds, metric, probability, seed, solver: self.solver_settings(examples) }
    }

    pub(super) fn distil_settings(&self, examples: &Examples) -> DistilSettings {
        let Self { metric, false_alarms, scaling, seed, .. } = *self;
        DistilSettings {
            metric,
            extras: self.extras(examples),
            false_alarms,
            scaling,
            seed,
            solver: self.solver_settings(examples),
        }
    }

    /// What a model of these examples stores beside its sum.
    pub(super) fn extras(&self, examples: &Examples) -> Extras {
        // A table's classifier or regression meets no other activities, and its boxes take far less time.
        let judges = self.reject > 0.0 && (examples.layout.is_some() || self.task == Task::Anomaly);
        let reject = self.false_alarm_rate().map_or(self.reject, |rate| rate.min(self.reject));
        let space = ((judges || self.adaptable) && examples.encoding.is_none())
            .then(|| SpaceSettings::new(examples, reject, self.adaptable, self.budget.is_set()));
        Extras { probability: self.probability, space }
    }

    /// The window's options for this training. If it is left to choose, an anomaly model that will learn
    /// a machine also gets the spectrum, in which that machine's faults show and are named.
    pub fn suited(&self, mut window: WindowOptions) -> WindowOptions {
        let is_open = window.families.iter().all(|&own| own == Family::Default);
        if is_open
            && self.adaptable
            && self.task == Task::Anomaly
            && (128..=4096).contains(&window.window)
        {
            window.families = vec![Family::Statistics, Family::Spectrum];
        }
        window
    }

    /// The rate to set an anomaly threshold for, if the task has one.
    pub(super) fn false_alarm_rate(&self) -> Option<f64> {
        self.false_alarms.filter(|_| self.task == Task::Anomaly)
    }

    /// Whether held-out predictions are needed even if there is nothing to choose.
    pub(super) fn calibrates(&self) -> bool {
        self.probability || self.false_alarm_rate().is_some()
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_ranges()?;
        self.conflict().map_or(Ok(()), |conflict| Err(conflict.into()))
    }

    fn check_ranges(&self) -> Result<()> {
        let range = |setting, value: Option<f64>, is_allowed: fn(f64) -> bool, allowed| match value
        {
            Some(value) if !is_allowed(value) => {
                Err(SettingError::OutOfRange { setting, value, allowed })
            }
            _ => Ok(()),
        };
        let positive: fn(f64) -> bool = |value| (1e-30..=1e30).contains(&value);
        let fraction: fn(f64) -> bool = |value| value > 0.0 && value < 1.0;
        range(Setting::Gamma, self.gamma, positive, "a positive number")?;
        range(
            Setting::Cost,
            self.cost.filter(|&cost| cost != f64::INFINITY),
            positive,
            "a positive number, or inf",
        )?;
        range(Setting::Nu, self.nu, |nu| nu > 0.0 && nu <= 1.0, "more than 0 and at most 1")?;
        range(
            Setting::Epsilon,
            self.epsilon,
            |epsilon| (0.0..=1e30).contains(&epsilon),
            "0 or more",
        )?;
        range(
            Setting::Tolerance,
            Some(self.tolerance),
            |tolerance| (1e-9..=1.0).contains(&tolerance),
            "1e-9 to 1",
        )?;
        range(
            Setting::Degree,
            Some(self.degree.into()),
            |degree| (1.0..=MAX_DEGREE.into()).contains(&degree),
            "1 to 10",
        )?;
        range(
            Setting::Coef0,
            Some(self.coef0),
            |constant| constant.abs() <= 1e30,
            "a finite number",
        )?;
        range(
            Setting::MinConfidence,
            self.min_confidence,
            fraction,
            "more than 0 and less than 1",
        )?;
        range(
            Setting::FalseAlarms,
            self.false_alarms,
            fraction,
            "more than 0% and less than 100%",
        )?;
        range(
            Setting::Reject,
            Some(self.reject),
            |rate| (0.0..1.0).contains(&rate),
            "0 to less than 100%",
        )?;
        if let ClassWeights::Named(weights) = &self.class_weights {
            weights.iter().try_for_each(|named| {
                range(Setting::ClassWeights, Some(named.1), positive, "a positive number")
            })?;
        }

        Ok(())
    }

    /// The first pair of settings that contradict each other.
    fn conflict(&self) -> Option<SettingError> {
        use SettingError::*;
        let (classifies, is_hard) = (self.task == Task::Classify, self.cost == Some(f64::INFINITY));
        let conflicts = [
            (self.kernel == Some(KernelKind::Linear) && self.gamma.is_some(), LinearGamma),
            (is_hard && !classifies, HardMarginWithoutClasses),
            (is_hard && self.kernel == Some(KernelKind::Sigmoid), SigmoidHardMargin),
            (self.cost.is_some() && self.task == Task::Anomaly, AnomalyCost),
            (
                self.cost.is_some() && self.nu.is_some() && classifies,
                Exclusive { first: Setting::Cost, second: Setting::Nu },
            ),
            (
                self.epsilon.is_some() && self.task != Task::Regress,
                NeedsTask { setting: Setting::Epsilon, task: "regress" },
            ),
            (
                self.epsilon.is_some() && self.nu.is_some(),
                Exclusive { first: Setting::Epsilon, second: Setting::Nu },
            ),
            (
                !self.normal.is_empty() && self.task != Task::Anomaly,
                NeedsTask { setting: Setting::Normal, task: "anomaly" },
            ),
            (self.probability && !classifies, ProbabilitiesWithoutClasses),
            (
                self.adaptable
                    && (self.task == Task::Regress || self.precision == Precision::Float),
                CannotAdapt,
            ),
            (
                self.min_confidence.is_some() && !self.probability,
                Needs { setting: Setting::MinConfidence, other: Setting::Probability },
            ),
            (
                self.class_weights.is_given() && !classifies,
                ClassificationOnly { setting: Setting::ClassWeights },
            ),
            (
                self.metric != Metric::Accuracy && !classifies,
                ClassificationOnly { setting: Setting::Metric },
            ),
        ];
        conflicts.into_iter().find_map(|(holds, conflict)| holds.then_some(conflict))
    }
}
