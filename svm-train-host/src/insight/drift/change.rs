//! The mistakes that a sensor's set-up can have, each as the change that would undo it.

use super::Explanation;
use crate::data::{Samples, pick_categories};

/// Common conversions: a log's values over the training data's, and the units that would give that.
const CONVERSIONS: [(f32, &str, &str); 4] = [
    (9.806_65, "m/s²", "g"),
    (57.295_78, "degrees", "radians"),
    (101.971_62, "milli-g", "m/s²"),
    (1000.0, "thousandths", "whole units"),
];
/// A factor is taken for a conversion within this many octaves of it.
const CONVERSION_OCTAVES: f32 = 0.4;
/// Subjects differ in strength and tempo, so only a factor of two or more points to a set-up.
const RATES: [f32; 6] = [0.5, 2.0, 0.25, 4.0, 0.125, 8.0];

/// Input `i` becomes `factors[i]` times input `sources[i]`, and one sample is kept in `rate`.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub sources: Vec<usize>,
    pub factors: Vec<f32>,
    pub rate: f32,
}

impl Change {
    pub fn none(channels: usize) -> Self {
        Self { sources: (0..channels).collect(), factors: vec![1.0; channels], rate: 1.0 }
    }

    /// This change, and then the next.
    pub fn then(&self, next: &Self) -> Self {
        let factor = |(&source, factor): (&usize, &f32)| factor * self.factors[source];
        Self {
            sources: next.sources.iter().map(|&source| self.sources[source]).collect(),
            factors: next.sources.iter().zip(&next.factors).map(factor).collect(),
            rate: self.rate * next.rate,
        }
    }

    fn moved(&self) -> impl Iterator<Item = usize> {
        (0..self.sources.len()).filter(|&channel| self.sources[channel] != channel)
    }

    /// How many things it says are wrong.
    pub fn claims(&self) -> usize {
        let signs = self.factors.iter().filter(|&&factor| factor < 0.0).count();
        self.moved().count() + signs
    }

    /// Whether the two differ at most in the sizes of their factors.
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |factor: &f32| (*factor < 0.0, factor.abs() == 1.0);
        (&self.sources, self.rate) == (&other.sources, other.rate)
            && self.factors.iter().map(kind).eq(other.factors.iter().map(kind))
    }

    pub fn rates(channels: usize) -> Vec<Self> {
        RATES.map(|rate| Self { rate, ..Self::none(channels) }).into()
    }

    /// Factors for these channels, in quarter octaves round the `ratio` of their size to the
    /// training data's, and at least `least_octaves` from 1. The nearest come first.
    pub fn units(channels: usize, group: &[usize], ratio: f64, least_octaves: i32) -> Vec<Self> {
        let middle = (4.0 * ratio.log2()).clamp(-200.0, 200.0).round() as i32;
        let steps =
            (0..=16).map(|turn| middle + (turn + 1) / 2 * if turn % 2 == 0 { 1 } else { -1 });
        let steps = steps.filter(|step| step.abs() >= 4 * least_octaves);
        let scaled = |step: i32| {
            let mut change = Self::none(channels);
            group.iter().for_each(|&channel| change.factors[channel] = (-step as f32 / 4.0).exp2());
            change
        };
        steps.map(scaled).collect()
    }

    /// With each factor that is near a common conversion made that.
    pub fn rounded(mut self) -> Self {
        for factor in &mut self.factors {
            *factor = conversion(factor.recip()).map_or(*factor, |found| found.0.recip());
        }
        self
    }

    /// Each way to turn or mirror these three-axis sensors alike, given by their first channels.
    pub fn orientations(channels: usize, sensors: &[usize]) -> Vec<Self> {
        let orders = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 1, 0], [1, 2, 0], [2, 0, 1]];
        let oriented = |way: usize| {
            let mut change = Self::none(channels);
            for (first, axis) in
                sensors.iter().flat_map(|first| (0..3).map(move |axis| (first, axis)))
            {
                change.sources[first + axis] = first + orders[way / 8][axis];
                change.factors[first + axis] = if way >> axis & 1 == 0 { 1.0 } else { -1.0 };
            }
            change
        };
        (1..48).map(oriented).collect()
    }

    pub fn negation(channels: usize, channel: usize) -> Self {
        let mut change = Self::none(channels);
        change.factors[channel] = -1.0;
        change
    }

    /// Swaps the `length` channels from `first` with those from `second`.
    pub fn swap(channels: usize, first: usize, second: usize, length: usize) -> Self {
        let mut change = Self::none(channels);
        (0..length).for_each(|offset| change.sources.swap(first + offset, second + offset));
        change
    }

    /// The changed data. Between samples, a signal is taken to be a straight line.
    pub fn apply(&self, data: &Samples) -> Samples {
        let (width, mut changed) = (self.sources.len(), Samples::new(&data.channels, None));
        let (mut rows, whole) = (Vec::new(), 0..data.len());
        let runs = if data.runs.is_empty() { std::slice::from_ref(&whole) } else { &data.runs };
        for run in runs {
            let (start, places) =
                (rows.len(), (0..).map(|step| step as f64 * f64::from(self.rate)));
            for place in places.take_while(|&place| place <= (run.len() - 1) as f64) {
                let (row, part) = (run.start + place as usize, place.fract() as f32);
                changed.values.extend(self.sources.iter().zip(&self.factors).map(
                    |(source, factor)| {
                        let at = |row: usize| data.values[row * width + source];
                        match at(row) {
                            missing if missing.is_nan() => missing,
                            value if part == 0.0 => factor * value,
                            value => factor * (value + part * (at(row + 1) - value)),
                        }
                    },
                ));
                rows.push(row);
            }
            changed.runs.extend((!data.runs.is_empty()).then_some(start..rows.len()));
        }
        let [labels, subjects, recordings] = [&data.labels, &data.subjects, &data.recordings]
            .map(|column| column.as_ref().map(|all| pick_categories(all, &rows)));
        Samples { labels, subjects, recordings, ..changed }
    }

    /// What was wrong with data that need this change.
    pub fn explanations(
        &self,
        names: &[String],
        trained_hz: Option<f64>,
        is_measured: bool,
    ) -> Vec<Explanation> {
        let named = |test: &dyn Fn(f32) -> bool| -> Vec<String> {
            let all = names.iter().zip(&self.factors);
            all.filter(|own| test(*own.1)).map(|own| own.0.clone()).collect()
        };
        let mut found = Vec::new();
        if self.rate != 1.0 {
            found.push(Explanation::Rate { ratio: self.rate.into(), trained_hz, is_measured });
        }
        if self.moved().next().is_some() {
            found.push(Explanation::Order {
                channels: self.moved().map(|channel| names[channel].clone()).collect(),
                found_in: self
                    .moved()
                    .map(|channel| names[self.sources[channel]].clone())
                    .collect(),
            });
        }
        let channels = named(&|factor| factor < 0.0);
        found.extend((!channels.is_empty()).then_some(Explanation::Sign { channels }));
        let mut sizes = vec![1.0];
        for size in self.factors.iter().map(|factor| factor.abs()) {
            if !sizes.contains(&size) {
                sizes.push(size);
                found.push(Explanation::Unit {
                    channels: named(&|factor| factor.abs() == size),
                    factor: size.recip().into(),
                    units: conversion(size.recip()).map(|found| found.1),
                });
            }
        }
        found
    }
}

/// The common conversion that a factor is nearest to, if it is near one.
fn conversion(factor: f32) -> Option<(f32, [&'static str; 2])> {
    let both =
        CONVERSIONS.into_iter().flat_map(|(own, a, b)| [(own, [a, b]), (own.recip(), [b, a])]);
    let octaves = |found: &(f32, _)| (factor / found.0).log2().abs();
    both.filter(|found| octaves(found) < CONVERSION_OCTAVES)
        .min_by(|a, b| octaves(a).total_cmp(&octaves(b)))
}
