//! The top of the page: how good the model is, what it costs, and what to do next.

use super::Page;
use super::measurement::{Basis, Measurement};
use super::wording::{count, interval, number, percent};
use crate::data::statistics::mean;
use crate::model::{ClassResults, Scorecard};
use crate::svm::Kernel;
use crate::target::Core;
use maud::{Html, html};
use svm_infer::format::KernelKind;

struct Verdict {
    sentence: String,
    /// What it rests on, and what to compare it with.
    context: String,
}

pub fn section(page: &Page<'_>, best: &Measurement) -> Html {
    let device = &page.model.device;
    let verdict = of_measured(best);
    let work = if device.layout.is_some() { "a hop" } else { "a prediction" };
    let tiles = [
        ("Flash", count(device.bytes().len()).to_string(), "bytes, plus the runtime's code".into()),
        ("RAM", count(device.ram_bytes()).to_string(), "bytes at most".into()),
        (
            "Cortex-M0",
            count(device.instructions(Core::M0)).to_string(),
            format!("instructions {work}, estimated"),
        ),
        (
            "Cortex-M4F",
            count(device.instructions(Core::M4f)).to_string(),
            format!("instructions {work}, estimated"),
        ),
    ];
    html! {
        p.kicker { "microsvm report on " (page.model_name()) }
        h1 { (verdict.sentence) }
        p.lead { (verdict.context) }
        @if !page.advice.is_empty() {
            aside.advice {
                h2 { "Worth knowing" }
                ul { @for words in page.advice { li { (words) "." } } }
            }
        }
        dl.tiles {
            @for (title, value, unit) in tiles { div { dt { (title) } dd { strong { (value) } " " (unit) } } }
        }
        dl.facts {
            @for (title, words) in page.facts { dt { (title) } dd { (words) } }
            dt { "Model" } dd { (form(page)) }
        }
    }
}

fn form(page: &Page<'_>) -> String {
    let shape = &page.model.device.shape;
    let kind = match shape.kernel {
        KernelKind::Linear => "linear".into(),
        kernel => format!("{} with {} vectors", Kernel::name(kernel), count(shape.vectors)),
    };
    let arithmetic = if shape.float { "f32" } else { "fixed point" };
    let plural = if shape.features == 1 { "" } else { "s" };
    format!("{kind}, {arithmetic}, {} feature{plural}", count(shape.features))
}

fn of_measured(best: &Measurement) -> Verdict {
    let (sentence, comparison) = match &best.scorecard {
        Some(Scorecard::Values(results)) => (
            typically_off(&number(results.rmse)),
            format!("Always guessing the mean would be off by {}.", number(results.spread)),
        ),
        Some(Scorecard::Classes(ClassResults { anomalies: Some(results), .. })) => {
            let clauses = [
                results.detection_rate.map(|rate| format!("finds {} of anomalies", percent(rate))),
                results
                    .false_alarm_rate
                    .map(|rate| format!("raises {} false alarms", percent(rate))),
            ];
            let clauses: Vec<String> = clauses.into_iter().flatten().collect();
            (format!("The model {}", clauses.join(" and ")), String::new())
        }
        Some(Scorecard::Classes(results)) => {
            let commonest = results.classes.iter().map(|class| class.rows).max().unwrap_or(0);
            let guess = percent(commonest as f64 / results.rows as f64);
            (
                format!("The model is right {} of the time", percent(results.accuracy)),
                format!("Always guessing the commonest class would give {guess}."),
            )
        }
        None => {
            let outputs = best.scores.iter().flat_map(|scores| &scores.outputs);
            let alarms = percent(mean(outputs.map(|&score| f64::from(score <= 0.0))));
            (
                format!("The model raises {alarms} false alarms"),
                "None of them is marked as an anomaly, so how many it finds is unknown.".into(),
            )
        }
    };
    let (sentence, aside) = match best.basis {
        Basis::Test => (sentence, ""),
        Basis::CrossValidation => (sentence, ", by cross-validation"),
        Basis::TrainingRows => (sentence + " on its own training data", ", which flatters it"),
    };
    let range = match (&best.scorecard, &best.interval) {
        // An anomaly model's verdict gives other figures than its accuracy.
        (Some(Scorecard::Classes(ClassResults { anomalies: Some(_), .. })), _) => String::new(),
        (Some(scorecard), Some(found)) => {
            format!(" The true figure is likely {}.", interval(found, scorecard))
        }
        _ => String::new(),
    };
    Verdict {
        sentence,
        context: format!("Measured on {}{aside}.{range} {comparison}", best.source),
    }
}

fn typically_off(rmse: &str) -> String {
    format!("The model is typically off by {rmse} (RMSE)")
}
