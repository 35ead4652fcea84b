//! Each measurement in full.

use super::measurement::Measurement;
use super::wording::{headline, number, percent};
use super::{Page, classes, scores};
use crate::model::Scorecard;
use maud::{Html, html};
use svm_infer::format::Decision;

pub fn section(page: &Page<'_>, measurements: &[Measurement]) -> Html {
    html! {
        @for measurement in measurements {
            article {
                h3 { "On " (measurement.source) }
                @if let Some(scorecard) = &measurement.scorecard {
                    p.headline { (headline(scorecard)) "; " (second_figure(scorecard)) "." }
                }
                p.note { (measurement.caveat) }
                .columns {
                    @if let Some(found) = &measurement.scores {
                        @if page.model.device.shape.decision == Decision::Regression {
                            (scores::regression(found, page.unit()))
                        } @else {
                            (scores::anomalies(page, found))
                        }
                    }
                    @if let Some(Scorecard::Classes(results)) = &measurement.scorecard {
                        (classes::figures(results, page.unit()))
                    }
                }
            }
        }
    }
}

fn second_figure(scorecard: &Scorecard) -> String {
    match scorecard {
        Scorecard::Values(results) => format!("the mean error is {}", number(results.mae)),
        Scorecard::Classes(results) => {
            format!("{} right when every class counts the same", percent(results.balanced_accuracy))
        }
    }
}
