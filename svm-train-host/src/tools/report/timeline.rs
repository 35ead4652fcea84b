//! The true class and the predicted one, in the order of the data: a lane for each class.

use super::chart::area_key;
use super::wording::count;
use super::{Occasion, Page, measurement, sample};
use crate::data::Examples;
use crate::diagnostics::Result;
use crate::pipeline::prepare;
use maud::{Html, html};
use svm_infer::format::Decision;

const MOST_LANES: usize = 32;

/// The true and the predicted class of evenly spaced rows.
struct Timeline {
    classes: Vec<String>,
    steps: Vec<[usize; 2]>,
    /// How many rows there are in all, and what they are.
    rows: usize,
    whose: &'static str,
}

/// `None` unless classes were predicted for labelled rows that follow one another in time.
pub fn section(page: &Page<'_>) -> Result<Option<Html>> {
    let examples = page.shown().0;
    let is_timed = examples.layout.is_some() || examples.times.is_some();
    if !is_timed || page.model.device.shape.decision == Decision::Regression {
        return Ok(None);
    }
    let Some(Timeline { classes, steps, rows, whose }) =
        measure(page)?.filter(|own| own.classes.len() <= MOST_LANES)
    else {
        return Ok(None);
    };
    // A rectangle from `top` for each unbroken run of steps that pass the test.
    let runs = |top: usize, test: &dyn Fn(&[usize; 2]) -> bool| {
        let (mut path, mut start) = (String::new(), 0);
        for run in steps.chunk_by(|a, b| test(a) == test(b)) {
            if test(&run[0]) {
                path += &format!("M{start} {top}h{0}v{1}h-{0}z", run.len(), 10 - 2 * top);
            }
            start += run.len();
        }
        path
    };
    Ok(Some(html! {
        figure {
            figcaption {
                strong { "Truth against prediction." } " "
                @if steps.len() < rows { (count(steps.len())) " of the " } @else { "All " }
                (count(rows)) " " (whose) " " (page.unit()) ", in order from left to right."
            }
            .lanes {
                @for (class, name) in classes.iter().enumerate() {
                    span { (name) }
                    svg viewBox={ "0 0 " (steps.len()) " 10" } preserveAspectRatio="none" role="img" {
                        title { "When " (name) " is true, and when it is predicted" }
                        path.truth d=(runs(0, &|step| step[0] == class)) {}
                        path.right d=(runs(3, &|step| *step == [class; 2])) {}
                        path.wrong d=(runs(1, &|step| step[0] != class && step[1] == class)) {}
                    }
                }
            }
            ul.legend {
                (area_key("truth", "the true class")) (area_key("right", "predicted rightly"))
                (area_key("wrong", "predicted wrongly"))
            }
        }
    }))
}

fn measure(page: &Page<'_>) -> Result<Option<Timeline>> {
    let training = match page.occasion {
        Occasion::Training(training, None) => training,
        Occasion::Evaluation(test) | Occasion::Training(_, Some(test)) => {
            let all = &test.examples;
            let drawn = all.select(&in_order(all, (0..all.len()).collect(), |&row| row));
            let (classes, truth) = measurement::truth(page, &drawn, &test.normal)?;
            let found = page.model.device.predict(&drawn.rows)?.classes;
            let steps =
                truth.iter().zip(found).map(|(&truth, found)| [truth as usize, found]).collect();
            return Ok(Some(Timeline { classes, steps, rows: all.len(), whose: page.shown().1 }));
        }
    };
    let Some(validation) =
        training.trained.validation.as_ref().filter(|own| own.scorecard.is_some())
    else {
        return Ok(None);
    };
    // Held-out rows are numbered as they were after preparing.
    let (prepared, held_out) =
        (prepare(training.examples, training.options)?.0, &validation.held_out);
    let held =
        in_order(&prepared, held_out.rows.iter().zip(&held_out.predictions).collect(), |own| {
            *own.0
        });
    Ok(Some(Timeline {
        classes: page.model.device.classes.clone(),
        steps: held
            .into_iter()
            .map(|(&row, &found)| [prepared.class(row), found as usize])
            .collect(),
        rows: held_out.rows.len(),
        whose: "held-out",
    }))
}

/// As many of the items as can be drawn, by the time of each one's `row`.
fn in_order<T: Clone>(examples: &Examples, mut items: Vec<T>, row: impl Fn(&T) -> usize) -> Vec<T> {
    items.sort_by_key(|item| {
        examples.times.as_ref().map_or(row(item), |times| times[row(item)] as usize)
    });
    crate::data::pick(&items, &crate::data::statistics::spaced(items.len(), sample::MOST_POINTS))
}
