//! Numbers and results in words, the same in a terminal and in a report.

use crate::data::{Interval, Layout};
use crate::insight::{Gain, Growth};
use crate::model::{ClassResults, Comparison, Evaluation, SavedModel, Scorecard, Verdict};
use crate::pipeline::{Options, Task, Validation};
use crate::tune::Metric;
use svm_infer::format::Decision;

pub use crate::diagnostics::numbers::{count, counted, first_few, number, percent};

/// How many features there are, by kind.
pub fn feature_counts(layout: &Layout) -> String {
    let counts = layout.feature_counts();
    let kinds: Vec<String> = counts.iter().map(|(kind, own)| format!("{own} {kind}")).collect();
    kinds.join(", ")
}

/// What a [`Finalist`](crate::Finalist)'s quality measures.
pub fn quality_name(options: &Options) -> &'static str {
    match (options.task, options.metric) {
        (Task::Classify, Metric::Accuracy) => "accuracy",
        (Task::Classify, Metric::BalancedAccuracy) => "balanced accuracy",
        (Task::Regress, _) => "RMSE",
        (Task::Anomaly, _) => "made-up faults found",
    }
}

/// That quality, in its unit.
pub fn quality(value: f64, options: &Options) -> String {
    if options.task == Task::Regress { number(value) } else { percent(value) }
}

/// The main figures in one line.
pub fn headline(scorecard: &Scorecard) -> String {
    match scorecard {
        Scorecard::Values(results) => format!(
            "RMSE {} on {} (guessing the mean gives {})",
            number(results.rmse),
            counted(results.rows, "row"),
            number(results.spread)
        ),
        Scorecard::Classes(ClassResults { anomalies: Some(results), rows, .. }) => {
            let figures = [
                results.auc.map(|auc| format!("AUC {auc:.4}")),
                results.detection_rate.map(|rate| format!("{} of anomalies found", percent(rate))),
                results.false_alarm_rate.map(|rate| format!("{} false alarms", percent(rate))),
            ];
            format!(
                "{} on {}",
                figures.into_iter().flatten().collect::<Vec<_>>().join(", "),
                counted(*rows, "row")
            )
        }
        Scorecard::Classes(results) => {
            format!("{} right on {}", percent(results.accuracy), counted(results.rows, "row"))
        }
    }
}

/// The interval for a scorecard's accuracy or RMSE.
pub fn interval(interval: &Interval, scorecard: &Scorecard) -> String {
    let figure = if matches!(scorecard, Scorecard::Values(_)) { number } else { percent };
    let (low, high) = (figure(interval.low), figure(interval.high));
    format!("{low} to {high} (95% confidence, over {})", interval.basis())
}

/// Whether the model that got `scorecard` is better than another: the verdict, then its figures.
pub fn comparison(comparison: &Comparison, scorecard: &Scorecard) -> [String; 2] {
    let is_regression = matches!(scorecard, Scorecard::Values(_));
    let Comparison { new, old, difference, rows, .. } = *comparison;
    let (both, unit) = match is_regression {
        true => (format!("RMSE {} against {}", number(new), number(old)), ""),
        false => (format!("{} against {}", percent(new), percent(old)), " points"),
    };
    let change = |value: f64| match is_regression {
        true => format!("{}{}", if value < 0.0 { "" } else { "+" }, number(value)),
        false => format!("{:+.1}", 100.0 * value),
    };
    let verdict = match comparison.verdict {
        Verdict::Better => "better, by more than noise",
        Verdict::Worse => "worse, by more than noise",
        Verdict::WithinNoise => "the difference is within noise",
    };
    let range = comparison.interval.map_or(String::new(), |found| {
        format!(" ({} to {}, over {})", change(found.low), change(found.high), found.basis())
    });
    [
        verdict.into(),
        format!("{both} on {}: {}{unit}{range}", counted(rows, "row"), change(difference)),
    ]
}

/// Each measured gain: what was added, and what that gave.
pub fn gains(growth: &Growth, model: &SavedModel) -> Vec<(String, String)> {
    let all = [
        (format!("from half of the {} to all", model.examples_name()), growth.examples),
        ("from half of the subjects to all".into(), growth.subjects),
        ("with some of the subject's own data".into(), growth.own_data),
    ];
    let words = |Gain { gain, interval }: Gain| {
        let [gain, low, high] = [gain, interval.low, interval.high].map(|part| 100.0 * part + 0.0);
        format!("{gain:+.1} points ({low:+.1} to {high:+.1})")
    };
    all.into_iter().filter_map(|(what, gain)| Some((what, words(gain?)))).collect()
}

/// What a [`Ranking`](crate::Ranking)'s losses are.
pub fn loss_name(model: &SavedModel) -> &'static str {
    match model.device.shape.decision {
        Decision::Regression => "rise in RMSE",
        _ => "points of accuracy lost",
    }
}

/// One of those losses.
pub fn loss(loss: f32, model: &SavedModel) -> String {
    match model.device.shape.decision {
        Decision::Regression => number(loss.into()),
        _ => format!("{:.1}", 100.0 * loss),
    }
}

/// Text as one argument of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|letter| letter.is_alphanumeric() || "._-/,@".contains(letter)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// How rows were held out.
pub fn folds(validation: &Validation) -> String {
    format!("{}-fold cross-validation, {}", validation.folds, validation.method)
}

/// How many rows got each of the device's flags, where any did.
pub fn flagged(evaluation: &Evaluation) -> Vec<String> {
    let flags = [
        (evaluation.unfamiliar, "unlike the training data"),
        (evaluation.clipped, "clipped"),
        (evaluation.unsure, "unsure"),
    ];
    let raised = flags.into_iter().filter(|flag| flag.0 > 0);
    raised.map(|(rows, flag)| format!("{} {flag}", count(rows))).collect()
}
