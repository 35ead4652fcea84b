//! A few windows of each class as the sensor gave them, and the class's mean spectrum.

use super::Page;
use super::chart::{colour, line_key};
use super::wording::{count, number};
use crate::data::statistics::{mean, quantile, spaced};
use crate::data::{Clips, pick};
use crate::model::Ranking;
use maud::{Html, html};
use std::f64::consts::TAU;

const MOST_CLASSES: usize = 12;
const MOST_CHANNELS: usize = 3;
const EXAMPLES: usize = 3;
/// A longer signal is drawn by its extremes in this many stretches.
const COLUMNS: usize = 64;
/// The spectrum is Welch's: the mean power of so many Hann-windowed frames, of at most this length.
const FRAMES: usize = 100;
const FRAME: usize = 128;
/// The decibels below the highest level that a spectrum's panel reaches down to, at most.
const DEPTH: f64 = 60.0;
/// A panel's size, in SVG units.
const SIZE: [f64; 2] = [256.0, 100.0];

/// One channel of a class.
struct Trace {
    examples: Vec<Vec<f64>>,
    /// In decibels, from the first bin above zero.
    spectrum: Vec<f64>,
}

/// `None` for a table.
pub fn section(page: &Page<'_>, ranking: Option<&Ranking>) -> Option<Html> {
    let (examples, whose) = page.training().map_or(page.shown(), |own| (own.examples, "training"));
    let (layout, clips) = examples.layout.as_ref().zip(examples.clips.as_ref())?;
    let (width, window) = (layout.channels.len(), usize::from(layout.windowing.window));
    let mut channels: Vec<usize> = match ranking {
        Some(ranking) => ranking.inputs.iter().map(|input| input.0).collect(),
        None => (0..width).collect(),
    };
    channels.truncate(MOST_CHANNELS);
    channels.sort_unstable();
    let mut classes = examples.rows_by_class();
    classes.retain(|rows| !rows.is_empty());
    let traces = |rows: &Vec<usize>| -> Vec<Trace> {
        channels
            .iter()
            .map(|&channel| Trace::new(clips, rows, channel, width, window.min(FRAME)))
            .collect()
    };
    let drawn: Vec<Vec<Trace>> = classes.iter().take(MOST_CLASSES).map(traces).collect();
    let of_channel = |place: usize| drawn.iter().map(move |traces| &traces[place]);
    let ranges = |place: usize| {
        let samples: Vec<f64> = of_channel(place).flat_map(|own| own.examples.concat()).collect();
        let levels: Vec<f64> = of_channel(place).flat_map(|own| own.spectrum.clone()).collect();
        let ends = |values: Vec<f64>| [0.0, 1.0].map(|end| quantile(values.clone(), end));
        let [low, high] = ends(levels);
        (ends(samples), [low.max(high - DEPTH), high])
    };
    let ranges: Vec<([f64; 2], [f64; 2])> = (0..channels.len()).map(ranges).collect();
    let (span, top) = match layout.rate_hz() {
        Some(rate) => {
            (format!("{} s", number(window as f64 / rate)), format!("{} Hz", number(rate / 2.0)))
        }
        None => (format!("{} samples", count(window)), "half the rate".into()),
    };
    let names = page.model.input_names();
    Some(html! {
        figure {
            figcaption {
                strong { "Signals and spectra." } " Some of each class's " (page.unit()) " in the " (whose)
                " data, and its mean spectrum in decibels. A channel has one scale in all of them."
                @if width > channels.len() { " These are the " (channels.len()) " channels that matter most." }
                @if classes.len() > drawn.len() { " These are the first " (drawn.len()) " of " (count(classes.len())) " classes." }
            }
            ul.legend { @for (place, &channel) in channels.iter().enumerate() { (line_key(&stroke(place), &names[channel])) } }
            .signals {
                span {} span.over { "Examples, " (span) " each" } span { "0 to " (top) }
                @for (rows, traces) in classes.iter().zip(&drawn) {
                    @let name = examples.label(rows[0]).unwrap_or("all");
                    strong { (name) }
                    @for example in 0..EXAMPLES {
                        (panel("", &format!("An example of {name}"), traces.iter().zip(&ranges).filter_map(|(trace, range)| {
                            Some(line(trace.examples.get(example)?, window, range.0))
                        })))
                    }
                    (panel("spectrum", &format!("The mean spectrum of {name}"), traces.iter().zip(&ranges).map(|(trace, range)| {
                        line(&trace.spectrum, trace.spectrum.len(), range.1)
                    })))
                }
            }
        }
    })
}

impl Trace {
    fn new(clips: &Clips, rows: &[usize], channel: usize, width: usize, frame: usize) -> Self {
        let signals = |most: usize| {
            pick(rows, &spaced(rows.len(), most)).into_iter().map(move |row| -> Vec<f64> {
                clips
                    .get(row)
                    .iter()
                    .skip(channel)
                    .step_by(width)
                    .map(|&value| value.into())
                    .collect()
            })
        };
        let (mut powers, mut frames) = (vec![0.0; frame / 2], 0.0);
        let turns: Vec<(f64, f64)> =
            (0..frame).map(|at| (TAU * at as f64 / frame as f64).sin_cos()).collect();
        for signal in signals(FRAMES) {
            let starts =
                (0..signal.len().saturating_sub(frame) + 1).step_by(frame / 2).collect::<Vec<_>>();
            for start in pick(&starts, &spaced(starts.len(), FRAMES.div_ceil(rows.len()))) {
                let part = &signal[start..signal.len().min(start + frame)];
                let level = mean(part.iter().copied());
                let tapered: Vec<f64> = part
                    .iter()
                    .zip(&turns)
                    .map(|(value, turn)| (value - level) * (1.0 - turn.1))
                    .collect();
                // So few bins of so few frames need no FFT.
                for (bin, power) in (1..).zip(&mut powers) {
                    let terms = tapered
                        .iter()
                        .enumerate()
                        .map(|(at, value)| (value, turns[at * bin % frame]));
                    let (sines, cosines) = terms.fold((0.0, 0.0), |sum, (value, turn)| {
                        (sum.0 + value * turn.0, sum.1 + value * turn.1)
                    });
                    *power += sines * sines + cosines * cosines;
                }
                frames += 1.0;
            }
        }
        let spectrum =
            powers.into_iter().map(|power: f64| 10.0 * (1.0 + power / frames).log10()).collect();
        Self { examples: signals(EXAMPLES).collect(), spectrum }
    }
}

/// Path data for values, of which `length` would fill the panel's width and `range` its height.
fn line(values: &[f64], length: usize, [low, high]: [f64; 2]) -> String {
    let point = |at: usize| {
        let height =
            if low < high { ((values[at] - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
        format!(
            "{:.0} {:.0}",
            SIZE[0] * at as f64 / (length - 1) as f64,
            SIZE[1] * (0.97 - 0.94 * height)
        )
    };
    let stretch = length.div_ceil(COLUMNS);
    let extremes = (0..values.len()).step_by(stretch).flat_map(|start| {
        let places = start..values.len().min(start + stretch);
        let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        let mut both: Vec<usize> =
            places.clone().min_by(by_value).into_iter().chain(places.max_by(by_value)).collect();
        both.sort_unstable();
        both.dedup();
        both
    });
    format!("M{}", extremes.map(point).collect::<Vec<_>>().join(" "))
}

fn stroke(place: usize) -> String {
    format!("trace {}", colour(place))
}

fn panel(class: &str, title: &str, lines: impl Iterator<Item = String>) -> Html {
    html! {
        svg class=(class) viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } preserveAspectRatio="none" role="img" {
            title { (title) }
            @for (place, line) in lines.enumerate() { path class=(stroke(place)) d=(line) {} }
        }
    }
}
