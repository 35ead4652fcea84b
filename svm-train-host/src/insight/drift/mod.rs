//! Compares new data with a model's training data, and looks for a mistake in the sensor's set-up
//! that would explain the difference.

mod change;
mod explanation;
mod search;
mod summary;

pub use explanation::Explanation;

use crate::data::statistics::spaced;
use crate::data::{Clusters, Examples, Layout, Rows, Samples, find_label, pick};
use crate::diagnostics::Result;
use crate::model::{Profile, SavedModel, Scorecard};
use change::Change;
use search::{Probe, STEPS, Search};
use serde::Serialize;
use std::collections::HashSet;
use summary::{MOST_SAMPLES, Scheme};
use svm_infer::format::Decision;

/// A profile has about this many numbers, in so many examples.
const PROFILE_NUMBERS: usize = 6000;
const PROFILE_EXAMPLES: std::ops::RangeInclusive<usize> = 32..=160;
/// Fewer examples show no spread, and wider ones would make the model file large.
const LEAST_EXAMPLES: usize = 8;
const MOST_NUMBERS: usize = 256;
/// The new examples that are compared.
const PROBES: usize = 96;
/// Labels speak for a change that halves the errors and gains this much accuracy, and against one
/// that loses as much.
const CLEAR_CHANGE: f64 = 0.1;

/// How new data compare with a model's training data.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// Whether they are unlike them; `None` if the model keeps no summary of its training data.
    pub differs: Option<bool>,
    /// The mistakes that would explain that, together.
    pub explanations: Vec<Explanation>,
    /// Whether they are still unlike them with those put right.
    pub unexplained: bool,
    /// Each input that is a measurement.
    pub inputs: Vec<InputDrift>,
    /// A classifier's accuracy on them, if they have its labels.
    pub accuracy: Option<f64>,
    /// The same with the mistakes put right, if there are any.
    pub corrected_accuracy: Option<f64>,
}

/// One input's values, in samples of both data.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InputDrift {
    /// The channel or column.
    pub name: String,
    /// In the training data.
    pub trained: Level,
    /// In the new data.
    pub found: Level,
}

/// Where some values lie.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Level {
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation.
    pub deviation: f64,
}

impl Level {
    /// The root mean square.
    fn size(self) -> f64 {
        self.mean.hypot(self.deviation)
    }
}

/// Summarises a sample of the training examples. `inputs` are a table's rows before any encoding.
pub(crate) fn profile(examples: &Examples, inputs: impl Fn(&[usize]) -> Rows) -> Option<Profile> {
    let scheme = Scheme { channels: examples.inputs.len(), layout: examples.layout.as_ref() };
    let width = scheme.width();
    if width > MOST_NUMBERS || examples.len() < LEAST_EXAMPLES {
        return None;
    }
    let most = (PROFILE_NUMBERS / width).clamp(*PROFILE_EXAMPLES.start(), *PROFILE_EXAMPLES.end());
    // Half the room is shared equally, so that a log of a rare class is not taken for a fault.
    let share = |rows: Vec<usize>| {
        let count = (most / examples.class_count() + most * rows.len() / examples.len()) / 2;
        pick(&rows, &spaced(rows.len(), count.max(1)))
    };
    let rows: Vec<usize> = examples.rows_by_class().into_iter().flat_map(share).collect();
    let summaries = match scheme.layout {
        None => inputs(&rows),
        Some(layout) => {
            let clips = examples.clips.as_ref()?;
            let summarise = |&row: &usize| {
                let clip = clips.get(row);
                scheme.summarise(
                    &layout.in_units(&clip[..clip.len().min(MOST_SAMPLES * scheme.channels)]),
                )
            };
            Rows::new(rows.iter().flat_map(summarise).collect(), width)
        }
    };
    let summaries = summaries.filled();
    let centres = summaries.means();
    let spreads = summaries.deviations(&centres).into_iter().enumerate();
    let steps: Vec<f32> = spreads
        .map(|(at, own)| own.max(scheme.least_spread(&centres, at)) as f32 / STEPS)
        .collect();
    let centres: Vec<f32> = centres.into_iter().map(|centre| centre as f32).collect();
    let stored = summaries.map(|at, value| ((value - centres[at]) / steps[at]).round());
    let profile = Profile {
        centres,
        steps,
        classes: rows.iter().map(|&row| examples.class(row) as u8).collect(),
        clusters: Clusters::new(examples, 3, false).numbers(&rows),
        values: stored.values().iter().map(|&value| value as i16).collect(),
    };
    profile.is_whole().then_some(profile)
}

impl SavedModel {
    /// Compares data with those that the model was trained on. They have its inputs, in its order, and
    /// a table has been through [`to_counts`](Self::to_counts). Labels make the comparison sharper.
    /// `stated_hz` is their rate, if the caller knows it and their times do not.
    pub fn drift(&self, data: &Samples, stated_hz: Option<f64>) -> Result<Drift> {
        let (layout, names) = (self.device.layout.as_ref(), self.input_names());
        let scheme = Scheme { channels: names.len(), layout };
        let (examples, spans) = self.examples_of(data)?;
        let trained_hz = layout.and_then(Layout::rate_hz);
        let measured = self.rate_ratio(data, stated_hz);
        let start = Change { rate: measured.unwrap_or(1.0), ..Change::none(scheme.channels) };
        let mut drift = Drift {
            differs: (start.rate != 1.0).then_some(true),
            explanations: Vec::new(),
            unexplained: false,
            inputs: Vec::new(),
            accuracy: self.accuracy(&examples),
            corrected_accuracy: None,
        };
        let corrected = |change: &Change| {
            // A wild rate in a file's times must not fill the memory.
            let is_feasible = drift.accuracy.is_some() && change.rate >= 1.0 / 16.0;
            let examples = is_feasible.then(|| self.examples_of(&change.apply(data)).ok());
            self.accuracy(&examples??.0)
        };
        let mut change = start.clone();
        let profile = self.notes.as_ref().and_then(|notes| notes.profile.as_ref());
        if let Some(profile) = profile.filter(|profile| profile.centres.len() == scheme.width()) {
            let summarise = |row: usize| match spans.get(row) {
                Some(span) => {
                    scheme.summarise(&data.values[span.start * names.len()..span.end * names.len()])
                }
                None => examples.rows.row(row).to_vec(),
            };
            let (probes, units) = self.probes(&examples, summarise);
            let search = Search::new(scheme, profile, probes, units);
            let is_measurement =
                |&input: &usize| self.categories().all(|category| category.0 != input);
            let open: Vec<usize> = (0..names.len()).filter(is_measurement).collect();
            let is_confirmed = |before: &Change, after: &Change| {
                let both = corrected(before).zip(corrected(after));
                both.is_some_and(|(before, after)| {
                    after - before >= CLEAR_CHANGE.max((1.0 - before) / 2.0)
                })
            };
            change = search.explain(
                change,
                &open,
                data.rate_hz.is_none() || measured.is_none(),
                is_confirmed,
            );
            // The labels have the last word.
            if change != start
                && corrected(&change).is_some_and(|own| Some(own + CLEAR_CHANGE) < drift.accuracy)
            {
                change = start.clone();
            }
            let none = Change::none(names.len());
            drift.unexplained = search.differs(&change);
            drift.differs = Some(drift.unexplained || change != none);
            let input = |&input: &usize| {
                let [trained, found] = search.levels(input, &none);
                InputDrift { name: names[input].clone(), trained, found }
            };
            drift.inputs = open.iter().map(input).collect();
        }
        drift.explanations = change.explanations(&names, trained_hz, start.rate != 1.0);
        let corrected_accuracy =
            if drift.explanations.is_empty() { None } else { corrected(&change) };
        Ok(Drift { corrected_accuracy, ..drift })
    }

    /// The data's rate over the model's if both are known: exactly 1 if the model takes that rate.
    fn rate_ratio(&self, data: &Samples, stated_hz: Option<f64>) -> Option<f32> {
        let layout = self.device.layout.as_ref()?;
        let (trained, timed) =
            (layout.rate_hz()?, self.notes.as_ref().and_then(|notes| notes.timed_rates_hz));
        let of_files = data.timed_rates_hz.map(|(low, high)| [low, high]).into_iter().flatten();
        let mut of_times = data.rate_hz.into_iter().chain(of_files).peekable();
        of_times.peek().or(stated_hz.as_ref())?;
        let wrong = (of_times
            .find(|&found| !layout.takes_timed_rate(found, stated_hz.is_some(), timed)))
        .or(stated_hz.filter(|&stated| !Layout::is_near(stated, trained)));
        Some(wrong.map_or(1.0, |wrong| (wrong / trained) as f32))
    }

    /// The model's examples of the data and, for recordings, each one's samples.
    fn examples_of(&self, data: &Samples) -> Result<(Examples, Vec<std::ops::Range<usize>>)> {
        if let Some(layout) = &self.device.layout {
            return layout.apply(data).map(|windows| (windows.examples, windows.spans));
        } else if data.channels.len() != self.device.inputs() {
            return Err(
                svm_infer::Error::InputCount { expected: self.device.inputs() as u32 }.into()
            );
        }
        Ok((Examples::from_table(data.clone())?, Vec::new()))
    }

    fn accuracy(&self, examples: &Examples) -> Option<f64> {
        if matches!(self.device.shape.decision, Decision::Anomaly | Decision::Regression) {
            return None;
        }
        match self.evaluate(examples, &[]).ok()?.scorecard {
            Scorecard::Classes(results) => Some(results.accuracy),
            Scorecard::Values(_) => None,
        }
    }

    /// A sample of the examples, and how many independent ones it has. Where labels tell, those of
    /// a kind that the model was not trained on are left out, as they differ for a good reason.
    fn probes(
        &self,
        examples: &Examples,
        summarise: impl Fn(usize) -> Vec<f32>,
    ) -> (Vec<Probe>, usize) {
        let is_anomaly = self.device.shape.decision == Decision::Anomaly;
        let normal = self.notes.as_ref().map_or(&[][..], |notes| &notes.normal);
        let known = if is_anomaly { normal } else { &self.device.classes };
        let labels = examples.classes().filter(|_| !known.is_empty());
        let places: Vec<Option<usize>> =
            labels.iter().flat_map(|all| &all.names).map(|name| find_label(known, name)).collect();
        let class = |row: usize| *places.get(examples.class(row))?;
        let mut rows: Vec<usize> =
            (0..examples.len()).filter(|&row| class(row).is_some()).collect();
        if rows.is_empty() {
            rows.extend(0..examples.len());
        }
        let rows = pick(&rows, &spaced(rows.len(), PROBES));
        let probe = |&row: &usize| Probe {
            summary: summarise(row),
            class: class(row).filter(|_| !is_anomaly).map(|class| class as u8),
            cluster: None,
        };
        let unit =
            |&row: &usize| examples.recordings.as_ref().map_or(row, |all| all.codes[row] as usize);
        (rows.iter().map(probe).collect(), rows.iter().map(unit).collect::<HashSet<_>>().len())
    }
}
