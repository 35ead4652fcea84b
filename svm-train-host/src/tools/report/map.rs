//! The data in two dimensions: as they are for one or two features, and else projected.

use super::chart::{self, Axis, Chart, DISTINCT_GROUPS, Point, RING, Scale};
use super::overlay::{self, Bands, Layer};
use super::wording::{count, percent};
use super::{Occasion, Page, measurement, projection, sample};
use crate::data::Examples;
use crate::diagnostics::{Result, message};
use maud::{Html, html};
use std::collections::HashSet;
use svm_infer::format::Decision;

/// More rings than this would hide the data.
const MOST_RINGS: usize = 500;

pub fn section(page: &Page<'_>) -> Result<Html> {
    let device = &page.model.device;
    let (all, normal, whose) = match page.occasion {
        Occasion::Training(training, _) => (training.examples, &[][..], "training"),
        Occasion::Evaluation(test) => (&test.examples, &test.normal[..], "evaluated"),
    };
    let rows = sample::to_draw(device, all);
    let (classes, truth) = measurement::truth(page, &rows, normal)?;
    let has_gaps = rows.rows.values().iter().any(|value| value.is_nan());
    let rows = if has_gaps { rows.with_rows(rows.rows.filled()) } else { rows };
    let is_regression = device.shape.decision == Decision::Regression;
    let (chart, points, view) = lay_out(page, &rows, &truth, is_regression);

    let bands = (is_regression && rows.rows.width() > 1).then(|| Bands::over(&truth));
    let mut layers = vec![match (rows.rows.width(), &bands) {
        (3.., _) => Layer::default(),
        (_, Some(bands)) => overlay::values(device, &chart, bands)?,
        _ if is_regression => overlay::curve(device, &chart)?,
        _ => overlay::boundaries(page, &chart)?,
    }];
    layers.push(match &bands {
        Some(bands) => {
            let groups: Vec<usize> = truth.iter().map(|&value| bands.of(value)).collect();
            marks(&chart, &points, &groups, &bands.names(), |band| format!("v{band}"))
        }
        None if is_regression => {
            marks(&chart, &points, &vec![0; points.len()], &[page.unit().into()], chart::colour)
        }
        None => {
            let groups: Vec<usize> = truth.iter().map(|&class| class as usize).collect();
            marks(&chart, &points, &groups, &classes, chart::colour)
        }
    });
    if rows.rows.width() <= 2 {
        layers.push(support_vectors(page, &chart, &rows, &points)?);
    }

    let outside = points.iter().filter(|&&point| !chart.holds(point)).count();
    let amount = html! {
        @if rows.len() < all.len() { (count(rows.len())) " of the " } @else { "All " }
        (count(all.len())) " " (page.unit()) " in the " (whose) " data"
        @if bands.is_some() { ", marked by true value" } "."
        @if has_gaps { " A missing cell is drawn at its column's median." }
        @if outside > 0 { " " (count(outside)) " lie far outside and are drawn on the edge." }
    };
    let title =
        if rows.rows.width() > 2 { "A projection." } else { "The data and the saved model." };
    let content = html! { @for layer in &layers { (layer.drawing) } };
    let legend = html! { @for layer in &layers { (layer.legend) } };
    Ok(html! {
        .columns.uneven {
            (chart.figure(title, amount, content, legend))
            .note {
                @for words in view.iter().chain(layers.iter().flat_map(|layer| &layer.notes)) { p { (words) } }
            }
        }
    })
}

/// The axes, each row's place, and what has to be said of this view.
fn lay_out(
    page: &Page<'_>,
    rows: &Examples,
    truth: &[f64],
    is_regression: bool,
) -> (Chart, Vec<Point>, Vec<String>) {
    let names = rows.feature_names();
    let first = rows.rows.iter().map(|row| f64::from(row[0]));
    let (points, [x, y], notes): (Vec<Point>, _, _) = match &names[..] {
        [x] if is_regression => (
            first.zip(truth).map(|(x, &y)| [x, y]).collect(),
            [(x.as_str(), Scale::Plain), ("value", Scale::Plain)],
            vec![],
        ),
        [x] => {
            let mut random = fastrand::Rng::with_seed(0);
            (
                first.zip(truth).map(|(x, class)| [x, 0.7 * random.f64() - class]).collect(),
                [(x.as_str(), Scale::Plain), ("class", Scale::Unmarked)],
                vec!["There is one feature. Each class has a lane, in which its marks are spread out to be seen.".into()],
            )
        }
        [x, y] => (
            rows.rows.iter().map(|row| [row[0].into(), row[1].into()]).collect(),
            [(x.as_str(), Scale::Plain), (y.as_str(), Scale::Plain)],
            vec![],
        ),
        _ => {
            let (points, kept) = projection::project(&rows.rows);
            let notes = vec![
                format!(
                    "The {} features are flattened to the two directions in which the {} differ most (principal components). These keep {} of the variance.",
                    count(names.len()), page.unit(), percent(kept)
                ),
                "The model is not limited to this view, so it may well tell apart marks that overlap here.".into(),
                page.words(message!["A boundary, margins and support vectors can be drawn only for one or two features. For a table, train with ", Channels, " to choose two."]),
            ];
            (
                points,
                [("first component", Scale::Unmarked), ("second component", Scale::Unmarked)],
                notes,
            )
        }
    };
    let axis = |(title, scale), index: usize| {
        Axis::around(title, scale, points.iter().map(|point| point[index]))
    };
    (Chart { x: axis(x, 0), y: axis(y, 1) }, points, notes)
}

fn marks(
    chart: &Chart,
    points: &[Point],
    groups: &[usize],
    names: &[String],
    colour: fn(usize) -> String,
) -> Layer {
    let mut members = vec![Vec::new(); names.len()];
    points.iter().zip(groups).for_each(|(&point, &group)| members[group].push(point));
    let mut present: Vec<usize> =
        (0..names.len()).filter(|&group| !members[group].is_empty()).collect();
    let style = |group: usize| format!("marks {}", colour(group));
    let legend = html! {
        @for &group in present.iter().take(DISTINCT_GROUPS) {
            (chart::key(&style(group), chart::shape(group), &names[group]))
        }
    };
    let repeats = (present.len() > DISTINCT_GROUPS).then(|| {
        format!(
            "The legend has {DISTINCT_GROUPS} of the {} classes; the marks then repeat.",
            count(present.len())
        )
    });
    // Rare groups go on top.
    present.sort_by_key(|&group| std::cmp::Reverse(members[group].len()));
    let drawing = html! {
        @for &group in &present {
            path class=(style(group)) d=(chart.stamps(chart::shape(group), members[group].iter().copied())) {
                title { (names[group]) }
            }
        }
    };
    Layer { drawing, legend, notes: repeats.into_iter().collect() }
}

fn support_vectors(
    page: &Page<'_>,
    chart: &Chart,
    rows: &Examples,
    points: &[Point],
) -> Result<Layer> {
    let none = |why: &str| Ok(Layer { notes: vec![why.into()], ..Layer::default() });
    let exact =
        page.model.exact.as_ref().filter(|exact| !exact.is_linear() && exact.vectors.width() == 2);
    let (places, total): (Vec<Point>, usize) = match (page.training(), exact) {
        _ if page.is_shrunk() => {
            return none(&page.words(message![
                "This model was shrunk to a budget, so it keeps no support vectors. Train without ",
                BudgetBytes,
                " or ",
                BudgetInstructions,
                " to see them."
            ]));
        }
        (Some(training), _) => {
            // Drawing thins the rows, so they are matched by value.
            let bits = |row: &[f32]| row.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
            let support = training.trained.fit.support_rows();
            let known: HashSet<_> =
                support.iter().map(|&row| bits(training.examples.rows.row(row))).collect();
            let drawn = rows.rows.iter().zip(points).filter(|row| known.contains(&bits(row.0)));
            (drawn.map(|row| *row.1).collect(), support.len())
        }
        (None, Some(exact)) => {
            let unscaled = exact.vectors.map(|column, value| match exact.scaler.factors[column] {
                0.0 => exact.scaler.centres[column],
                factor => value / factor + exact.scaler.centres[column],
            });
            let places = unscaled.iter().map(|row| [row[0].into(), row[1].into()]);
            (places.filter(|&place| chart.holds(place)).collect(), unscaled.len())
        }
        (None, None) => {
            return none(&page.words(message![
                "Support vectors cannot be drawn from this file. microsvm train ",
                Report,
                " shows them."
            ]));
        }
    };
    let shown = sample::indices(places.len(), MOST_RINGS);
    let part =
        if shown.len() < total { format!("{} of the", count(shown.len())) } else { "the".into() };
    Ok(Layer {
        drawing: html! { path.ring d=(chart.stamps(RING, shown.iter().map(|&index| places[index]))) {} },
        legend: chart::key("ring", RING, "support vector"),
        notes: vec![format!(
            "Rings mark {part} {} support vectors: the training {} that decide the model's shape.",
            count(total),
            page.unit()
        )],
    })
}
