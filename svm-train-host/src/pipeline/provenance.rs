//! Writes down what a model was trained from.

use super::{ClassWeights, Options, Task};
use crate::data::{Examples, Layout};
use crate::diagnostics::Setting;
use crate::features::Family;
use crate::model::Provenance;
use crate::svm::Kernel;
use crate::target::Budget;
use crate::tune::Metric;
use std::fmt::Debug;

/// A setting and its value as text, if it has one.
type Entry = (Setting, Option<String>);

pub(super) fn provenance(examples: &Examples, options: &Options) -> Provenance {
    let usual = of_options(&Options::default());
    let given = of_options(options).into_iter().filter(|entry| !usual.contains(entry));
    let of_table = [
        (Setting::CountsPerUnit, listed(&examples.counts_per_unit)),
        (Setting::WeightColumn, switch(examples.weights.is_some())),
    ];
    let all = given.chain(of_table).chain(examples.layout.iter().flat_map(of_layout));
    Provenance {
        version: env!("CARGO_PKG_VERSION").into(),
        data_hash: format!("{:016x}", examples.hash()),
        settings: all
            .filter_map(|(setting, value)| Some((setting.name().into(), value?)))
            .collect(),
    }
}

fn of_options(options: &Options) -> Vec<Entry> {
    // Every field is named, so that a new one cannot go unrecorded. The cache changes no model.
    let Options {
        task,
        kernel,
        gamma,
        degree,
        coef0,
        cost,
        nu,
        epsilon,
        tolerance,
        scaling,
        folds,
        targets_are_real,
        sweep,
        precision,
        ref class_weights,
        metric,
        probability,
        min_confidence,
        ref normal,
        false_alarms,
        reject,
        adaptable,
        budget: Budget { bytes, instructions, flash, ram },
        cache_bytes: _,
        seed,
    } = *options;
    let core = [instructions.map(|own| own.1), flash.map(|own| own.1), ram.map(|own| own.1)];
    let weights = match class_weights {
        ClassWeights::Named(named) => {
            listed(&Vec::from_iter(named.iter().map(|(name, weight)| format!("{name}={weight}"))))
        }
        other => word(other),
    };
    let defaults = Options::default();
    let false_alarms = if task == Task::Anomaly { false_alarms } else { defaults.false_alarms };
    vec![
        (Setting::Task, word(task)),
        (Setting::Adaptable, switch(adaptable)),
        (Setting::Kernel, text(kernel.map(Kernel::name))),
        (Setting::Gamma, text(gamma)),
        (Setting::Degree, text(kernel.and(Some(degree)).or(Some(defaults.degree)))),
        (Setting::Coef0, text(kernel.and(Some(coef0)).or(Some(defaults.coef0)))),
        (Setting::Cost, text(cost)),
        (Setting::Nu, text(nu)),
        (Setting::Epsilon, text(epsilon)),
        (Setting::Tolerance, text(Some(tolerance))),
        (Setting::Scaling, word(scaling)),
        (Setting::Folds, word(folds)),
        (Setting::Missing, text((targets_are_real && task == Task::Regress).then_some("none"))),
        (Setting::Sweep, switch(sweep)),
        (Setting::Precision, word(precision)),
        (Setting::ClassWeights, weights),
        (
            Setting::Metric,
            text((metric == Metric::BalancedAccuracy).then_some("balanced-accuracy")),
        ),
        (Setting::Probability, switch(probability)),
        (Setting::MinConfidence, text(min_confidence)),
        (Setting::Normal, listed(normal)),
        (Setting::FalseAlarms, text(false_alarms).or(Some("none".into()))),
        (Setting::Reject, text(Some(reject))),
        (Setting::BudgetBytes, text(bytes)),
        (Setting::BudgetInstructions, text(instructions.map(|own| own.0))),
        (Setting::BudgetFlash, text(flash.map(|own| own.0))),
        (Setting::BudgetRam, text(ram.map(|own| own.0))),
        (Setting::Core, text(core.into_iter().flatten().next())),
        (Setting::Seed, text(Some(seed))),
    ]
}

/// The window, hop and rate are given as they turned out, however they were chosen.
fn of_layout(layout: &Layout) -> Vec<Entry> {
    let (windowing, are_windows) = (layout.windowing, !layout.has_takes());
    let request = layout.request.unwrap_or_default();
    let families: Vec<String> = Family::in_set(request.families).filter_map(word).collect();
    let scales: Vec<f32> = layout.channels.iter().map(|own| own.counts_per_unit).collect();
    vec![
        (Setting::Takes, switch(!are_windows)),
        (Setting::Window, text(are_windows.then_some(windowing.window))),
        (Setting::Hop, text(are_windows.then_some(windowing.hop))),
        (Setting::Rate, text(layout.rate_hz())),
        (Setting::Families, listed(&families).filter(|_| families != ["default"])),
        (Setting::Segments, text(Some(windowing.segments).filter(|&segments| segments != 0))),
        (Setting::Tilt, text(Some(request.tilt).filter(|&tilt| tilt > 0.0))),
        (Setting::CountsPerUnit, listed(&scales).filter(|_| request.states_scale)),
    ]
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// A variant's name, in lower case.
fn word(variant: impl Debug) -> Option<String> {
    Some(format!("{variant:?}").to_lowercase())
}

fn switch(is_on: bool) -> Option<String> {
    is_on.then(String::new)
}

fn listed(values: &[impl ToString]) -> Option<String> {
    let texts: Vec<String> = values.iter().map(ToString::to_string).collect();
    (!texts.is_empty()).then(|| texts.join(","))
}
