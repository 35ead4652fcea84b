//! Figures for the models that have one output: regression and anomaly detection.

use super::chart::{Axis, Chart, Scale, area_key, colour, line_key, mark_key, usual_range};
use super::classes::{MOST_LISTED, no_subjects};
use super::measurement::Scores;
use super::parts::{bar, columns, table};
use super::sample::{MOST_POINTS, indices};
use super::wording::{count, number};
use crate::data::pick;
use crate::data::statistics::peak;
use crate::diagnostics::Setting;
use crate::model::ValueResults;
use maud::{Html, html};

const BINS: usize = 40;

pub fn regression(scores: &Scores, unit: &str) -> Html {
    let errors = scores.outputs.iter().zip(&scores.truth).map(|(output, truth)| output - truth);
    let note = html! { "Of " (count(scores.truth.len())) " " (unit) ". Right of the line, the model says too much." };
    html! {
        (predicted_against_true(scores, unit))
        (histogram("Errors.", note, "predicted − true", "no error", &[(unit, errors.collect())]))
        (by_subject(scores, unit))
    }
}

pub fn anomalies(page: &super::Page<'_>, scores: &Scores) -> Html {
    let unit = page.unit();
    let group = |(name, class): (&'static str, f64)| {
        let pairs = scores.truth.iter().zip(&scores.outputs).filter(|pair| *pair.0 == class);
        (name, pairs.map(|pair| *pair.1).collect())
    };
    let note = html! {
        "Of " (count(scores.truth.len())) " " (unit) ". Left of the threshold the model says "
        "“anomaly”. To move it, train with " (page.flag(Setting::FalseAlarms)) "."
    };
    histogram(
        "Scores.",
        note,
        "score",
        "threshold",
        &[("normal", 0.0), ("anomaly", 1.0)].map(group),
    )
}

fn predicted_against_true(scores: &Scores, unit: &str) -> Html {
    let shown = indices(scores.truth.len(), MOST_POINTS);
    let points = || shown.iter().map(|&row| [scores.truth[row], scores.outputs[row]]);
    let axis = |title| Axis::around(title, Scale::Plain, points().flatten());
    let chart = Chart { x: axis("true value"), y: axis("predicted value") };
    let diagonal = chart.line([0.0, 1.0].map(|part| [chart.x.value(part); 2]));
    chart.figure(
        "Predicted against true.",
        html! { (count(shown.len())) " " (unit) " are drawn. The nearer the line, the better." },
        html! { (chart.marks(0, points())) path.margin d=(diagonal) {} },
        html! { (mark_key(0, unit)) (line_key("margin", "no error")) },
    )
}

/// Each group's values as parts of that group, with a line at zero.
fn histogram(title: &str, note: Html, x: &str, zero: &str, groups: &[(&str, Vec<f64>)]) -> Html {
    let all = groups.iter().flat_map(|group| group.1.iter().copied());
    let (low, high) = usual_range(all);
    let x = Axis::around(x, Scale::Plain, [low.min(0.0), high.max(0.0)]);
    // Bins part at zero, so that none straddles the line.
    let width = (x.value(1.0) - x.value(0.0)) / BINS as f64;
    let start = (x.value(0.0) / width).floor() * width;
    let parts = |values: &[f64]| {
        let mut parts = [0.0; BINS + 1];
        for value in values {
            parts[((value.max(low).min(high) - start) / width) as usize] +=
                1.0 / values.len() as f64;
        }
        parts
    };
    let drawn = groups.iter().enumerate().filter(|(_, group)| !group.1.is_empty());
    let drawn: Vec<_> = drawn.map(|(index, group)| (index, group.0, parts(&group.1))).collect();
    let top = 1.08 * peak(drawn.iter().flat_map(|group| group.2));
    let chart = Chart { x, y: Axis::between("share", Scale::Percent, 0.0, top) };
    let steps = |parts: &[f64]| {
        let corners = parts.iter().enumerate().flat_map(|(bin, &part)| {
            [bin, bin + 1].map(|edge| [start + edge as f64 * width, part])
        });
        chart.line([[start, 0.0]].into_iter().chain(corners).chain([[chart.x.value(1.0), 0.0]]))
    };
    let style =
        |group| format!("steps {}{}", colour(group), if group == 0 { "" } else { " dotted" });
    let content = html! {
        @for (group, _, parts) in &drawn { path class=(style(*group)) d=(steps(parts)) {} }
        path.margin d=(chart.line([[0.0, 0.0], [0.0, top]])) {}
    };
    let legend = html! {
        @for (group, name, _) in &drawn { (area_key(&style(*group), name)) }
        (line_key("margin", zero))
    };
    chart.figure(title, note, content, legend)
}

fn by_subject(scores: &Scores, unit: &str) -> Html {
    let Some(subjects) = &scores.subjects else { return no_subjects() };
    let mut members = vec![Vec::new(); subjects.names.len()];
    subjects.codes.iter().enumerate().for_each(|(row, &code)| members[code as usize].push(row));
    let score = |rows: &[usize]| {
        ValueResults::new(&pick(&scores.truth, rows), &pick(&scores.outputs, rows))
    };
    let present = subjects.names.iter().zip(&members).filter(|subject| !subject.1.is_empty());
    let mut results: Vec<_> = present.map(|(name, rows)| (name, score(rows))).collect();
    results.sort_by(|a, b| b.1.rmse.total_cmp(&a.1.rmse));
    let worst = peak(results.iter().map(|subject| subject.1.rmse)).max(f64::MIN_POSITIVE);
    let body = html! {
        @for (name, result) in results.iter().take(MOST_LISTED) {
            tr { th scope="row" { (name) } td { (count(result.rows)) } td { (number(result.rmse)) } (bar(result.rmse / worst)) }
        }
    };
    let note = html! { "The typical error, the worst first." };
    table("list subject", "By subject.", note, columns(&["subject", unit, "RMSE"]), body)
}
