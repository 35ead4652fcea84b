//! Size against accuracy, from the best that is known: a sweep, a budget's contest or the search.

use super::chart::{Axis, Chart, Point, RING, Scale, key, line_key, mark_key};
use super::heat_map::{trial_measure, trial_quality};
use super::parts::{absent, columns, table};
use super::wording::{count, number, quality, quality_name};
use super::{Page, Training};
use crate::compress::Finalist;
use crate::diagnostics::{Setting, message};
use crate::model::DeviceModel;
use crate::pipeline::Task;
use crate::svm::Scaling;
use crate::tune::Trial;
use maud::{Html, html};
use svm_infer::Model;
use svm_infer::engine::{Engine, Fixed, Float};
use svm_infer::format::{KernelKind, Shape, tag};

struct Entry {
    name: String,
    bytes: usize,
    quality: f64,
    is_saved: bool,
}

struct Comparison {
    entries: Vec<Entry>,
    measure: &'static str,
    higher_is_better: bool,
    note: Html,
}

pub fn section(page: &Page<'_>) -> Html {
    let Some(training) = page.training() else {
        return absent(html! {
            "Other sizes have to be trained. " (page.flag(message!["microsvm train ", Sweep, " ", Report])) " compares them."
        });
    };
    match of_finalists(page, training).or_else(|| of_search(page, training)) {
        Some(comparison) => figures(comparison, training),
        None => absent(html! {
            "Only this one model was trained, of " (count(page.model.device.bytes().len())) " bytes. "
            (page.flag(Setting::Sweep)) " learns smaller ones and compares them."
        }),
    }
}

fn of_finalists(page: &Page<'_>, training: Training<'_>) -> Option<Comparison> {
    let (options, distillation) = (training.options, training.trained.distillation.as_ref());
    let entry = |finalist: &Finalist, is_saved: bool| Entry {
        name: match finalist.vectors {
            0 => finalist.kind.into(),
            vectors => format!("{}, {} vectors", finalist.kind, count(vectors)),
        },
        bytes: if is_saved { page.model.device.bytes().len() } else { finalist.bytes },
        quality: finalist.quality,
        is_saved,
    };
    let (entries, note) = if let Some(sweep) = training.sweep {
        let saved =
            distillation.and_then(|found| found.finalists.first()).filter(|_| page.is_shrunk());
        let is_other = |finalist: &&Finalist| {
            saved.is_none_or(|saved| {
                (saved.bytes, saved.quality) != (finalist.bytes, finalist.quality)
            })
        };
        let is_saved = |finalist: &Finalist| match training.trained.learning {
            Some(_) => finalist.features == page.model.device.shape.features as usize,
            None => saved.is_none() && finalist.kind == "exact",
        };
        let swept =
            sweep.iter().filter(is_other).map(|finalist| entry(finalist, is_saved(finalist)));
        let note = html! { "The best model at each size, on held-out " (page.unit()) ". To get one, pass its size to " (page.flag(Setting::BudgetBytes)) "." };
        (swept.chain(saved.map(|finalist| entry(finalist, true))).collect(), note)
    } else {
        let (distillation, exact) = (distillation?, &training.trained.fit.machine.vectors);
        let fitted = distillation
            .finalists
            .iter()
            .enumerate()
            .map(|(rank, finalist)| entry(finalist, rank == 0));
        let too_large = !exact.is_empty()
            && distillation.finalists.iter().all(|finalist| finalist.kind != "exact");
        let exact = too_large.then(|| Entry {
            name: format!("exact, {} vectors (size estimated)", count(exact.len())),
            bytes: exact.len() * vector_bytes(&page.model.device.shape, exact.width()),
            quality: distillation.exact_quality,
            is_saved: false,
        });
        let note = html! {
            "What was tried for the budget, on " (count(distillation.rows)) " held-out " (page.unit()) ". "
            (page.flag(Setting::Sweep)) " tries other sizes."
        };
        (fitted.chain(exact).collect(), note)
    };
    let note = html! {
        (note)
        @if options.task == Task::Anomaly { " The faults are normal " (page.unit()) " with one input disturbed; all models have the same rate of false alarms." }
        @if options.task == Task::Classify && training.trained.learning.is_none() { " A model that loses a class is marked down for it." }
    };
    let higher_is_better = options.task != Task::Regress;
    Some(Comparison { entries, measure: quality_name(options), higher_is_better, note })
}

fn of_search(page: &Page<'_>, training: Training<'_>) -> Option<Comparison> {
    let (options, device) = (training.options, &training.trained.model.device);
    let trials = &training
        .trained
        .validation
        .as_ref()
        .filter(|validation| validation.trials.len() > 1)?
        .trials;
    let chosen = &trials[0];
    // The first to be dropped may have been trained on few rows, which leaves too few vectors.
    let fewest = trials.iter().map(|trial| trial.rows).min()?;
    let telling = |other: &&Trial| {
        other.candidate.scaling == chosen.candidate.scaling
            && (other.rows > fewest || other.rows == chosen.rows || other.vectors == 0.0)
    };
    let entry = |trial: &Trial| {
        let kernel = trial.candidate.kernel;
        let settings = [
            (kernel.kind == KernelKind::Linear).then(|| "linear".into()),
            (kernel.kind != KernelKind::Linear).then(|| format!("γ {}", number(kernel.gamma))),
            trial.candidate.formulation.cost().map(|cost| format!("C {}", number(cost))),
            (trial.candidate.scaling == Scaling::Saturating).then(|| "saturating".into()),
        ];
        Entry {
            name: settings.into_iter().flatten().collect::<Vec<String>>().join(", "),
            bytes: estimated_bytes(device, chosen, trial),
            quality: trial_quality(trial, options),
            is_saved: trial.candidate == chosen.candidate,
        }
    };
    Some(Comparison {
        entries: trials.iter().filter(telling).map(entry).collect(),
        measure: trial_measure(options),
        higher_is_better: options.task != Task::Regress,
        note: html! {
            "Settings from the search, by cross-validation. All sizes but the saved model's are estimates. "
            (page.flag(Setting::Sweep)) " adds models learned for a budget, which are often far smaller."
        },
    })
}

/// The saved model's size, changed by the numbers that `trial` would store more or fewer.
fn estimated_bytes(saved: &DeviceModel, chosen: &Trial, trial: &Trial) -> usize {
    fn numbers<E: Engine>(saved: &DeviceModel) -> Option<usize> {
        let model = Model::<E>::load(saved.bytes()).ok()?;
        Some(model.part(tag::VECTORS).len() + model.part(tag::COEFFICIENTS).len())
    }
    let stored = numbers::<Fixed>(saved).or_else(|| numbers::<Float>(saved)).unwrap_or(0);
    let (shape, features) = (&saved.shape, saved.shape.features as usize);
    let estimate = match (chosen.vectors > 0.0, trial.vectors > 0.0) {
        (true, true) => (stored as f64 * (trial.vectors / chosen.vectors)) as usize,
        (false, false) => stored,
        (true, false) => shape.outputs() * features * number_bytes(shape),
        (false, true) => trial.vectors as usize * vector_bytes(shape, features),
    };
    saved.bytes().len() - stored + estimate
}

/// What an exact SVM's numbers usually take at this precision.
fn number_bytes(shape: &Shape) -> usize {
    if shape.float { 4 } else { 2 }
}

/// A support vector and its coefficients.
fn vector_bytes(shape: &Shape, features: usize) -> usize {
    (features + shape.classes.max(2) as usize) * number_bytes(shape)
}

fn figures(comparison: Comparison, training: Training<'_>) -> Html {
    let Comparison { mut entries, measure, higher_is_better, note } = comparison;
    let merit = |entry: &Entry| if higher_is_better { entry.quality } else { -entry.quality };
    entries.sort_by(|a, b| a.bytes.cmp(&b.bytes).then(merit(b).total_cmp(&merit(a))));
    let mut frontier: Vec<&Entry> = Vec::new();
    for entry in &entries {
        if frontier.last().is_none_or(|last| merit(entry) > merit(last)) {
            frontier.push(entry);
        }
    }
    let point = |entry: &Entry| -> Point { [entry.bytes as f64, entry.quality] };
    let along = |axis: usize| entries.iter().map(move |entry| point(entry)[axis]);
    let scale = if higher_is_better { Scale::Percent } else { Scale::Plain };
    let better = if higher_is_better { "higher" } else { "lower" };
    let chart = Chart {
        x: Axis::around("model size", Scale::Bytes, along(0)),
        y: Axis::around(measure, scale, along(1)),
    };
    // In steps: a slope would promise models in between.
    let steps = frontier.windows(2).flat_map(|pair| {
        let [from, to] = [pair[0], pair[1]].map(point);
        [from, [to[0], from[1]], to]
    });
    let content = html! {
        @if frontier.len() > 1 { path.trend d=(chart.line(steps)) {} }
        g.large { (chart.marks(0, entries.iter().map(point))) }
        path.saved d=(chart.stamps(RING, entries.iter().filter(|other| other.is_saved).map(point))) {}
    };
    let legend = html! {
        (mark_key(0, "a model")) (key("saved", RING, "the saved model")) (line_key("trend", "best for its size"))
    };
    let listed = |entry: &&Entry| {
        entry.is_saved || frontier.iter().any(|other| std::ptr::eq(*other, *entry))
    };
    let body = html! {
        @for entry in entries.iter().filter(|entry| training.sweep.is_some() || listed(entry)) {
            tr.chosen[entry.is_saved] {
                th scope="row" { (entry.name) @if entry.is_saved { " (saved)" } }
                td { (count(entry.bytes)) }
                td { (quality(entry.quality, training.options)) }
            }
        }
    };
    html! {
        .columns {
            (chart.figure(&format!("Further left and {better} is better."), note, content, legend))
            (table("list", "The best for their size.", html! {}, columns(&["model", "bytes", measure]), body))
        }
    }
}
