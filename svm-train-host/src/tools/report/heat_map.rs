//! The search for C and gamma, as a heat map.

use super::Page;
use super::parts::{absent, shade, table};
use super::wording::{folds, number, quality, quality_name};
use crate::data::statistics::quantile;
use crate::diagnostics::{Setting, message};
use crate::pipeline::{Options, Task};
use crate::svm::{Kernel, Scaling};
use crate::tune::Trial;
use maud::{Html, html};
use svm_infer::format::KernelKind;

/// What [`trial_quality`] measures.
pub fn trial_measure(options: &Options) -> &'static str {
    if options.task == Task::Anomaly {
        "AUC against made-up outliers"
    } else {
        quality_name(options)
    }
}

pub fn trial_quality(trial: &Trial, options: &Options) -> f64 {
    if options.task == Task::Regress { trial.loss.sqrt() } else { 1.0 - trial.loss }
}

pub fn section(page: &Page<'_>) -> Html {
    let Some(training) = page.training() else {
        return absent(html! {
            "A model file does not keep its search. " (page.flag(message!["microsvm train ", Report])) " shows it."
        });
    };
    if let Some(learning) = &training.trained.learning {
        let kinds = page.model.device.layout.as_ref().map(super::wording::feature_counts);
        return html! {
            p {
                (page.model.device.shape.features) " features were kept from " (super::wording::count(learning.candidates)) ": " (kinds.unwrap_or_default()) ". "
                "They were learned " @if learning.warps { "with" } @else { "without" } " warped copies of the recordings, "
                "the best of " (learning.recipes) " ways on held-out data."
            }
        };
    }
    let options = training.options;
    let Some(validation) =
        training.trained.validation.as_ref().filter(|found| found.trials.len() > 1)
    else {
        let given = [
            (Setting::Cost, options.cost),
            (Setting::Gamma, options.gamma),
            (Setting::Nu, options.nu),
        ];
        let given: Vec<Html> =
            given.iter().filter_map(|found| found.1.map(|_| page.flag(found.0))).collect();
        return absent(html! {
            "There was no search: "
            @if given.is_empty() {
                "the options or the amount of data left nothing to compare."
            } @else {
                "the settings were given. To have them tuned, leave out "
                @for (index, flag) in given.iter().enumerate() { @if index > 0 { " and " } (flag) } "."
            }
        });
    };
    let (tried, chosen) = (validation.trials.len(), &validation.trials[0]);
    let scaling = chosen.candidate.scaling;
    let trials: Vec<&Trial> =
        validation.trials.iter().filter(|trial| trial.candidate.scaling == scaling).collect();
    let cost = |trial: &Trial| trial.candidate.formulation.cost();
    let mut costs: Vec<Option<f64>> = trials.iter().copied().map(cost).collect();
    costs.sort_by(|a, b| a.unwrap_or(0.0).total_cmp(&b.unwrap_or(0.0)));
    costs.dedup();
    let mut kernels: Vec<Kernel> = trials.iter().map(|trial| trial.candidate.kernel).collect();
    kernels.sort_by(|a, b| (a.kind as u8).cmp(&(b.kind as u8)).then(a.gamma.total_cmp(&b.gamma)));
    kernels.dedup();

    // A few hopeless settings would leave all the others one shade.
    let losses = || trials.iter().map(|trial| trial.loss).collect();
    let (best, poor) = (quantile(losses(), 0.0), quantile(losses(), 0.85));
    let merit = |trial: &Trial| {
        if best < poor {
            (poor - trial.loss) / (poor - best)
        } else {
            f64::from(trial.loss <= best)
        }
    };
    let cell = |trial: &Trial| {
        let is_chosen = trial.candidate == chosen.candidate;
        html! {
            td class={ "s" (shade(merit(trial).max(0.01))) @if is_chosen { " marked" } } {
                @if is_chosen { "★ " }
                (quality(trial_quality(trial, options), options))
                @if trial.rows < chosen.rows { "†" }
            }
        }
    };
    let head = html! {
        td {}
        @for cost in &costs { th scope="col" { (cost.map_or("any C".into(), |cost| format!("C {}", number(cost)))) } }
    };
    let body = html! {
        @for kernel in &kernels {
            tr {
                th scope="row" {
                    (Kernel::name(kernel.kind))
                    @if kernel.kind != KernelKind::Linear { ", γ\u{a0}" (number(kernel.gamma)) }
                }
                @for &column in &costs {
                    @let found = trials.iter().find(|found| found.candidate.kernel == *kernel && cost(found) == column);
                    @if let Some(trial) = found { (cell(trial)) } @else { td {} }
                }
            }
        }
    };
    let note = html! {
        "By " (folds(validation)) ". A stronger shade is better, and ★ was chosen."
        @if trials.iter().any(|trial| trial.rows < chosen.rows) {
            " † fell behind and was dropped early, so its figure is the chosen one's, less how far behind it was."
        }
    };
    html! {
        .columns {
            (table("cells heat", &format!("Held-out {}.", trial_measure(options)), note, head, body))
            .note {
                p { (tried) " settings were tried. Of those that did about equally well, the smallest model won." }
                @if trials.len() < tried {
                    p { "Some values lie far from the rest, so both standard and saturating scaling were tried. These are the "
                        @if scaling == Scaling::Saturating { "saturating" } @else { "standard" } " ones." }
                }
                p { "A higher " strong { "C" } " punishes mistakes on the training data harder. A higher "
                    strong { "γ" } " (gamma) lets the model bend more tightly. Too much of either learns the noise." }
                @if training.examples.weights.is_some() || options.class_weights != Default::default() {
                    p { "Each row counts by its weight here, unlike in the results above." }
                }
            }
        }
    }
}
