//! What the user should know about a trained model, each with what to do.

use crate::summary::weak_classes;
use crate::terminal::{count, first_few, percent};
use svm_train_host::{
    ClassWeights, Examples, FoldMethod, KernelKind, Options, Precision, Scorecard, Task, Trained,
};

/// A model past this is told about `--budget`.
const LARGE_BYTES: usize = 16 << 10;

pub fn about(trained: &Trained, options: &Options, examples: &Examples) -> Vec<String> {
    let features = examples.feature_names();
    let (machine, rows) =
        (&trained.fit.machine, trained.model.notes.as_ref().map_or(0, |notes| notes.rows));
    let unit = if trained.model.device.layout.is_some() { "window" } else { "data row" };
    let mut advice = Vec::new();
    if let Some(validation) = trained.validation.as_ref().filter(|own| !own.beats_guessing) {
        let or_order = if validation.method == FoldMethod::Time {
            "; if the rows are not a series in time, say --folds shuffled"
        } else {
            ""
        };
        advice.push(format!("on held-out {unit}s the model is no better than guessing: check the labels, or record more or other inputs{or_order}"));
    }
    for lapse in trained.distillation.iter().flat_map(|shrinking| &shrinking.lost_recalls).take(5) {
        let what = if options.task == Task::Anomaly {
            format!("made-up faults with {}", lapse.name)
        } else {
            format!("the training {unit}s of `{}`", lapse.name)
        };
        advice.push(format!(
            "the saved model finds {} of {what}, where the exact SVM finds {}: give a larger --budget",
            percent(lapse.found),
            percent(lapse.exact)
        ));
    }
    if !trained.flattened.is_empty() {
        advice.push(format!(
            "a few far values flatten the rest of {}: try --scale saturating, or leave a setting open to have that tried",
            first_few(trained.flattened.iter().map(|&feature| &features[feature]), 8)
        ));
    }
    if !trained.rescued.is_empty() {
        advice.push(format!(
            "`{}` is so rare that it was mostly missed, so it was given the weight of the commonest class, at the price of more false alarms: --class-weight sets another balance",
            trained.rescued.join("`, `")
        ));
    }
    let ignored: Vec<&str> = features
        .iter()
        .zip(&machine.scaler.factors)
        .filter(|own| *own.1 == 0.0)
        .map(|own| own.0.as_str())
        .collect();
    if !ignored.is_empty() {
        advice.push(format!(
            "features that never vary are ignored: {}",
            first_few(ignored.iter(), 8)
        ));
    }
    // An f32 has 24 bits, so these vary by a few of its steps at most.
    let is_coarse = |(centre, factor): (&f32, &f32)| {
        centre.abs() * if *factor == 0.0 { 1.0 } else { *factor } > (1 << 20) as f32
    };
    let scales = machine.scaler.centres.iter().zip(&machine.scaler.factors);
    let coarse: Vec<&str> = features
        .iter()
        .zip(scales)
        .filter(|own| is_coarse(own.1))
        .map(|own| own.0.as_str())
        .collect();
    if !coarse.is_empty() && trained.model.device.layout.is_none() {
        advice.push(format!("inputs keep only seven digits, which hides small changes in {}: take the large offset off, here and in the firmware", first_few(coarse.iter(), 8)));
    }

    let gamma_is_open = options.gamma.is_none() && options.kernel != Some(KernelKind::Linear);
    match &trained.validation {
        None if gamma_is_open => advice.push(format!("there are too few {unit}s to hold some out, so nothing was tuned or estimated: record more")),
        Some(validation) if options.task == Task::Anomaly => {
            if let Some(rate) = options.false_alarms.filter(|rate| rate * (validation.rows as f64) < 1.0) {
                advice.push(format!("{} false alarms needs {:.0} {unit}s to be set, so this threshold is a guess: record more", percent(rate), 1.0 / rate));
            }
        }
        _ => {}
    }
    if options.task == Task::Anomaly && machine.kernel.kind != KernelKind::Rbf {
        advice.push("only the rbf kernel encloses the normal data; this one misses anomalies in some directions".into());
    }
    if let Some(Scorecard::Classes(results)) =
        trained.validation.as_ref().and_then(|validation| validation.scorecard.as_ref())
    {
        let other = if trained.rescued.is_empty() && options.class_weights != ClassWeights::Balanced
        {
            ", or try --class-weight balanced"
        } else {
            ""
        };
        let numbers = results.classes.iter().all(|class| class.name.parse::<f64>().is_ok());
        if numbers && results.classes.len() > 10 && results.accuracy < 0.5 {
            advice.push("the labels are numbers, and most are missed: if they are amounts, use --task regress".into());
        }
        advice.extend(
            weak_classes(results)
                .into_iter()
                .map(|weak| format!("{weak}: record more of it{other}")),
        );
    }

    let vectors = machine.vectors.len();
    let is_exact = trained.model.exact.is_some();
    if options.task == Task::Classify && is_exact && rows >= 20 && 10 * vectors >= 9 * rows {
        let cure = if options.gamma.is_some() || options.cost.is_some() {
            "gamma is far too small or large, or C too small: leave both out to have them tuned"
        } else {
            "the classes overlap heavily: try other features or more data"
        };
        advice.push(format!(
            "{} of {} rows are support vectors, so {cure}",
            count(vectors),
            count(rows)
        ));
    }
    let bytes = trained.model.device.bytes().len();
    if bytes > LARGE_BYTES && options.budget == Default::default() {
        let fixed = if options.precision == Precision::Float { " in fixed point" } else { "" };
        advice.push(format!("the model is large ({} bytes): --budget 4KiB{fixed} learns a small one, and --sweep shows the choice", count(bytes)));
    }
    advice
}
