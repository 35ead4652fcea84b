//! The labels to check, and what more data gave.

use super::Page;
use super::parts::{columns, table};
use super::wording::gains;
use maud::{Html, html};

const LISTED: usize = 20;

/// `None` unless training held labelled rows out.
pub fn section(page: &Page<'_>) -> Option<Html> {
    let validation =
        page.training()?.trained.validation.as_ref().filter(|own| own.scorecard.is_some())?;
    let (suspects, gains) = (&validation.suspects, gains(&validation.growth, page.model));
    let labels = html! {
        @for suspect in suspects.iter().take(LISTED) {
            tr { th scope="row" { (suspect.place()) } td { (suspect.label) } td { (suspect.looks_like) } }
        }
    };
    let note = html! {
        "Held-out predictions contradict these most, so they may be mislabelled."
        @if suspects.len() > LISTED { " The first " (LISTED) " of " (suspects.len()) "." }
    };
    let growth =
        html! { @for (what, gain) in &gains { tr { th scope="row" { (what) } td { (gain) } } } };
    Some(html! {
        .columns {
            @if suspects.is_empty() {
                p.note { strong { "Labels to check." } " None stands out in the held-out predictions." }
            } @else {
                (table("list suspects", "Labels to check.", note, columns(&["where", "label", "looks like"]), labels))
            }
            @if !gains.is_empty() {
                (table(
                    "list growth",
                    "What more data gave.",
                    html! { "The rise in held-out accuracy, with its 95% interval. Where that includes 0, it may be noise." },
                    columns(&["training", "gain"]),
                    growth,
                ))
            }
        }
    })
}
