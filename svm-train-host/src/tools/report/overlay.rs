//! What the saved model says all over a chart of one or two features.

use super::chart::{Axis, Chart, Point, SIZE, Scale, colour, line_key};
use super::{Page, contour, sample};
use crate::diagnostics::Result;
use crate::model::DeviceModel;
use crate::svm::decide;
use maud::{Html, html};
use std::collections::BTreeMap;
use svm_infer::format::Decision;

/// With more classes, margins would be a tangle.
const MOST_CLASSES_WITH_MARGINS: usize = 16;

/// A part of a chart, with what explains it.
#[derive(Default)]
pub struct Layer {
    pub drawing: Html,
    pub legend: Html,
    pub notes: Vec<String>,
}

/// Ranges of a regression's value, parted at round numbers.
pub struct Bands(Vec<(f64, String)>);

impl Bands {
    /// At most eight, as the style sheet has: the classes `v0` and up.
    pub fn over(values: &[f64]) -> Self {
        Self(Axis::around("", Scale::Plain, values.iter().copied()).ticks())
    }

    pub fn of(&self, value: f64) -> usize {
        self.0.partition_point(|edge| edge.0 <= value)
    }

    pub fn names(&self) -> Vec<String> {
        let name = |band: usize| match (self.0[..band].last(), self.0.get(band)) {
            (Some(low), Some(high)) => format!("{} to {}", low.1, high.1),
            (Some(low), None) => format!("{} and up", low.1),
            (None, Some(high)) => format!("below {}", high.1),
            (None, None) => "any value".into(),
        };
        (0..=self.0.len()).map(name).collect()
    }
}

/// Each class's region and, for a classifier, its margin.
pub fn boundaries(page: &Page<'_>, chart: &Chart) -> Result<Layer> {
    let device = &page.model.device;
    let regions = zones(device, chart, |class, _| Some(class))?;
    let mut notes = vec![String::from(
        "Solid lines are the boundary, where the saved model changes its answer. Each region has the tint of that answer.",
    )];
    let mut margins = BTreeMap::new();
    if device.shape.decision == Decision::Anomaly {
        notes.push("An anomaly model has no margins.".into());
    } else if device.classes.len() > MOST_CLASSES_WITH_MARGINS {
        notes.push(format!("Margins are drawn for up to {MOST_CLASSES_WITH_MARGINS} classes."));
    } else {
        margins = zones(device, chart, |class, scores| {
            (lead(device, class, scores) >= 1.0).then_some(class)
        })?;
        notes.push("Dashed lines are the margins, where the winner leads by a score of 1. Between them the model is less sure.".into());
    }
    Ok(Layer {
        drawing: html! {
            @for (&class, path) in &regions { path class={ "region " (colour(class)) } d=(path) {} }
            // Two classes share one boundary.
            @for path in regions.values().take(if regions.len() == 2 { 1 } else { usize::MAX }) { path.boundary d=(path) {} }
            @for path in margins.values() { path.margin d=(path) {} }
        },
        legend: html! {
            (line_key("boundary", "boundary"))
            @if !margins.is_empty() { (line_key("margin", "margin")) }
        },
        notes,
    })
}

/// By how much a class's score passes that of its closest rival.
fn lead(device: &DeviceModel, class: usize, scores: &[f64]) -> f64 {
    if device.shape.decision == Decision::Highest {
        let rivals = scores.iter().enumerate().filter(|rival| rival.0 != class);
        rivals.map(|rival| scores[class] - rival.1).fold(f64::INFINITY, f64::min)
    } else {
        decide(&device.shape, scores, true).1[class].into()
    }
}

/// The contours of a regression on two features.
pub fn values(device: &DeviceModel, chart: &Chart, bands: &Bands) -> Result<Layer> {
    let regions = zones(device, chart, |_, scores| Some(bands.of(scores[0])))?;
    Ok(Layer {
        drawing: html! { @for (band, path) in &regions { path class={ "region contour v" (band) } d=(path) {} } },
        legend: line_key("contour", "contour of the prediction"),
        notes: vec!["Each region has the tint of what the saved model predicts there. Where it is right, the marks are of the same range.".into()],
    })
}

/// A regression on one feature.
pub fn curve(device: &DeviceModel, chart: &Chart) -> Result<Layer> {
    let places: Vec<Point> = (0..=SIZE[0] as usize).map(|x| [x as f64, 0.0]).collect();
    let points = ask(device, chart, &places, |_, scores| scores[0])?;
    let points = places.iter().zip(points).map(|(&place, value)| [chart.values(place)[0], value]);
    Ok(Layer {
        drawing: html! { path.boundary d=(chart.line(points)) {} },
        legend: line_key("boundary", "prediction"),
        notes: vec!["The line is what the saved model predicts from the one feature.".into()],
    })
}

fn zones(
    device: &DeviceModel,
    chart: &Chart,
    zone: impl Fn(usize, &[f64]) -> Option<usize>,
) -> Result<BTreeMap<usize, String>> {
    contour::outlines(sample::affordable(device), |places| ask(device, chart, places, &zone))
}

/// What `read` makes of the class and scores at each place.
fn ask<T>(
    device: &DeviceModel,
    chart: &Chart,
    places: &[Point],
    read: impl Fn(usize, &[f64]) -> T,
) -> Result<Vec<T>> {
    let (features, mut answers) = (device.width, Vec::new());
    let inputs =
        |&place: &Point| chart.values(place).into_iter().take(features).map(|value| value as f32);
    // Many classes have too many scores to keep them all at once.
    for places in places.chunks(512) {
        let found =
            device.predict_values(&places.iter().flat_map(inputs).collect::<Vec<_>>(), features)?;
        let scores = found.scores.chunks(device.shape.outputs());
        answers
            .extend(found.classes.iter().zip(scores).map(|(&class, scores)| read(class, scores)));
    }
    Ok(answers)
}
