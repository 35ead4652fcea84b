//! The ranking of inputs and features.

use super::parts::{absent, bar, columns, table};
use super::wording::{count, loss, loss_name};
use super::{Occasion, Page};
use crate::diagnostics::Result;
use crate::model::Ranking;
use crate::pipeline::prepare;
use maud::{Html, html};

const LISTED: usize = 12;

/// Measured afresh, on test data if there are any, as a report has more time than training has.
pub fn measure(page: &Page<'_>) -> Result<Option<Ranking>> {
    match page.occasion {
        Occasion::Evaluation(test) | Occasion::Training(_, Some(test)) => {
            page.model.rank(&test.examples, &test.normal)
        }
        Occasion::Training(training, None) => {
            let kept = prepare(training.examples, training.options)?.1;
            page.model.rank(&training.examples.select(&kept), &[])
        }
    }
}

pub fn section(page: &Page<'_>, ranking: Option<&Ranking>) -> Html {
    let Some(ranking) = ranking else {
        return absent(
            html! { "The data are too few, or the model too large, to rank its inputs." },
        );
    };
    let (model, is_table) = (page.model, page.model.device.layout.is_none());
    let list = |kind: &str, losses: &[(usize, f32)], names: Vec<String>| {
        let most = losses.first().map_or(0.0, |first| first.1).max(f32::MIN_POSITIVE);
        let body = html! {
            @for &(place, own) in losses.iter().take(LISTED) {
                tr { th scope="row" { (names[place]) } td { (loss(own, model)) } (bar((own / most).max(0.0).into())) }
            }
        };
        let note = html! { @if losses.len() > LISTED { "The first " (LISTED) " of " (count(losses.len())) "." } };
        table("list ranking", &format!("By {kind}."), note, columns(&[kind, "loss"]), body)
    };
    html! {
        p.note {
            "The " (loss_name(model)) " when one is shuffled between " (count(ranking.rows)) " "
            (page.unit()) " of the " (page.shown().1) " data. Where several tell the same, each alone counts for little."
        }
        .columns {
            (list(if is_table { "input" } else { "channel" }, &ranking.inputs, model.input_names()))
            @if !ranking.features.is_empty() { (list("feature", &ranking.features, model.feature_names())) }
        }
    }
}
