//! The confusion matrix, and results for each class and subject.

use super::parts::{SHADES, absent, bar, columns, shade, table};
use super::wording::{count, percent};
use crate::model::{ClassResults, Share};
use maud::{Html, html};
use svm_infer::format::MAX_CLASSES;

/// With more classes than this, the matrix is a picture and not a table.
const MOST_TABULATED: usize = 32;
/// With more than this, the table takes the page's whole width.
const MOST_IN_A_COLUMN: usize = 7;
const MISTAKES_LISTED: usize = 15;
/// Of more classes or subjects, the weakest are listed.
pub const MOST_LISTED: usize = MAX_CLASSES;

pub fn figures(results: &ClassResults, unit: &str) -> Html {
    html! {
        @if results.classes.len() <= MOST_TABULATED {
            div.wide[results.classes.len() > MOST_IN_A_COLUMN] { (matrix(results, unit)) }
        } @else {
            (picture(results))
            (commonest_mistakes(results, unit))
        }
        (shares("class", &results.classes, unit))
        @if results.subjects.is_empty() {
            (no_subjects())
        } @else {
            (shares("subject", &results.subjects, unit))
        }
    }
}

pub fn no_subjects() -> Html {
    absent(html! {
        "No results by subject: the data name none. A column called " code { "subject" }
        " says which person or machine each row is from."
    })
}

fn matrix(results: &ClassResults, unit: &str) -> Html {
    let predicted = &results.classes[..results.confusion[0].len()];
    let upright =
        predicted.len() > 3 && predicted.iter().any(|class| class.name.chars().count() > 4);
    let head = html! {
        td { "predicted\u{a0}→" br; "true\u{a0}↓" }
        @for class in predicted { th.upright[upright] scope="col" { span { (class.name) } } }
    };
    let body = html! {
        @for (truth, (class, counts)) in results.classes.iter().zip(&results.confusion).enumerate() {
            tr {
                th scope="row" { span { (class.name) } }
                @for (other, &rows) in counts.iter().enumerate() {
                    @let level = shade(rows as f64 / class.rows.max(1) as f64);
                    td class={ "s" (level) @if truth == other { " marked" } } { (count(rows)) }
                }
            }
        }
    };
    let note = html! { "Counts of " (unit) ". Those in the outlined diagonal are right; the others show what a class is taken for." };
    table("cells confusion", "Confusion matrix.", note, head, body)
}

/// (true class, predicted class, rows) wherever there are any.
fn cells(results: &ClassResults) -> impl Iterator<Item = (usize, usize, usize)> {
    results.confusion.iter().enumerate().flat_map(|(truth, counts)| {
        let cells = counts.iter().enumerate().map(move |(other, &rows)| (truth, other, rows));
        cells.filter(|cell| cell.2 > 0)
    })
}

fn picture(results: &ClassResults) -> Html {
    let side = results.confusion[0].len();
    let mut paths = vec![String::new(); SHADES];
    for (truth, other, rows) in cells(results).filter(|cell| cell.0 < side) {
        paths[shade(rows as f64 / results.classes[truth].rows as f64)] +=
            &format!("M{other} {truth}h1");
    }
    html! {
        figure.chart {
            figcaption {
                strong { "Confusion matrix." } " True classes run down and predicted ones across, from "
                (results.classes[0].name) " to " (results.classes[side - 1].name)
                ". Whatever is off the diagonal is a mistake."
            }
            svg.picture viewBox={ "0 -0.5 " (side) " " (side) } role="img" {
                title { "Confusion matrix of " (side) " classes" }
                @for (level, path) in paths.iter().enumerate().skip(1) {
                    path d=(path) opacity=(format!("{:.2}", (level + 1) as f64 / SHADES as f64)) {}
                }
            }
        }
    }
}

fn commonest_mistakes(results: &ClassResults, unit: &str) -> Html {
    let mut mistakes: Vec<_> = cells(results).filter(|cell| cell.0 != cell.1).collect();
    if mistakes.is_empty() {
        return absent(html! { "No class was ever taken for another." });
    }
    mistakes.sort_by_key(|cell| std::cmp::Reverse(cell.2));
    let body = html! {
        @for &(truth, other, rows) in mistakes.iter().take(MISTAKES_LISTED) {
            tr {
                th scope="row" { (results.classes[truth].name) }
                td { (results.classes[other].name) }
                td { (count(rows)) }
            }
        }
    };
    table("list", "Commonest mistakes.", html! {}, columns(&["class", "taken for", unit]), body)
}

fn shares(kind: &str, shares: &[Share], unit: &str) -> Html {
    let mut listed: Vec<&Share> = shares.iter().collect();
    let long = listed.len() > MOST_TABULATED;
    if long {
        listed.sort_by(|a, b| a.recall.unwrap_or(2.0).total_cmp(&b.recall.unwrap_or(2.0)));
        listed.truncate(MOST_LISTED);
    }
    let note = html! {
        "The part of each " (kind) "'s " (unit) " that is right"
        @if long { "; " (count(listed.len())) " of " (count(shares.len())) ", the weakest first" }
        "."
    };
    let body = html! {
        @for share in listed {
            tr {
                th scope="row" { (share.name) }
                td { (count(share.rows)) }
                td { (share.recall.map_or("–".into(), percent)) }
                (bar(share.recall.unwrap_or(0.0)))
            }
        }
    };
    table(
        &format!("list {kind}"),
        &format!("By {kind}."),
        note,
        columns(&[kind, unit, "right"]),
        body,
    )
}
