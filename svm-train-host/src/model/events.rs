//! Finds events in predictions with the device's own code, and compares them with the labels.

use super::{DeviceModel, Predictions, SavedModel};
use crate::data::Examples;
use crate::data::statistics::mean;
use crate::diagnostics::{DataError, Result};
use serde::Serialize;
use svm_infer::Events;
use svm_infer::events::Holds;
use svm_infer::format::Decision;

/// A stretch of one class in a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its class's index.
    pub class: usize,
    /// Its file, if it was read from one.
    pub file: Option<String>,
    /// The recording's name or number in that file.
    pub recording: Option<String>,
    /// Its first sample, counted from 0 in the recording.
    pub start: u64,
    /// One past its last sample.
    pub end: u64,
    /// The samples of the recording that had come when the device could tell that it had started.
    pub noticed: u64,
    /// Counts the unbroken stretches of windows.
    stretch: usize,
}

/// Turns windows into events, in as many parts as they come in.
pub struct EventFinder {
    machine: Events,
    decision: Decision,
    window: u64,
    hop: u64,
    /// Where the last window was. Its class means nothing.
    last: Event,
    /// When the open event was noticed.
    noticed: u64,
}

impl EventFinder {
    /// An error unless the model has classes and is one of recordings.
    pub fn new(model: &DeviceModel) -> Result<Self> {
        Self::with_holds(model, model.holds().ok_or(DataError::NoEvents)?)
    }

    pub(crate) fn with_holds(model: &DeviceModel, holds: Holds) -> Result<Self> {
        let windowing = model.layout.as_ref().ok_or(DataError::NoEvents)?.windowing;
        Ok(Self {
            machine: Events::with_holds(holds, windowing.window),
            decision: model.shape.decision,
            window: windowing.window.into(),
            hop: windowing.hop.into(),
            last: Event {
                class: 0,
                file: None,
                recording: None,
                start: 0,
                end: 0,
                noticed: 0,
                stretch: 0,
            },
            noticed: 0,
        })
    }

    /// Adds the predictions for the examples from row `first` on. Returns the events that have ended.
    pub fn push(&mut self, examples: &Examples, first: usize, found: &Predictions) -> Vec<Event> {
        let class = |index: usize| {
            Holds::class_of(
                self.decision,
                found.classes[index],
                found.unfamiliar[index] || found.unsure[index],
            )
        };
        let classes: Vec<_> = (0..found.classes.len()).map(class).collect();
        self.push_classes(examples, (first..).zip(classes))
    }

    /// The same, given each row and the class that it counts for.
    fn push_classes(
        &mut self,
        examples: &Examples,
        rows: impl Iterator<Item = (usize, Option<u8>)>,
    ) -> Vec<Event> {
        let mut ended = Vec::new();
        for (row, class) in rows {
            let origin = examples.origin(row);
            let start = origin.map_or(self.last.start + self.hop, |own| own.start);
            let (file, recording) = origin.map(|own| (own.file, own.recording)).unwrap_or_default();
            let last = (
                self.last.file.as_deref(),
                self.last.recording.as_deref(),
                self.last.start + self.hop,
            );
            if last != (file, recording, start) {
                ended.extend(self.finish());
                (self.last.file, self.last.recording) =
                    (file.map(Into::into), recording.map(Into::into));
                self.last.stretch += 1;
            }
            self.last.start = start;
            let (now, before) = (start + self.window, self.machine.current());
            let event = self.machine.push_class(class, now);
            // A take starts and ends at once.
            if before.is_none() {
                self.noticed = now;
            }
            ended.extend(event.map(|own| self.placed(own)));
            if event.is_some() {
                self.noticed = now;
            }
        }
        ended
    }

    /// Ends the event that is going on, and returns it.
    pub fn finish(&mut self) -> Option<Event> {
        self.machine.finish().map(|own| self.placed(own))
    }

    fn placed(&self, event: svm_infer::Event) -> Event {
        Event {
            class: event.class.into(),
            start: event.from,
            end: event.to,
            noticed: self.noticed,
            ..self.last.clone()
        }
    }

    /// All the events of these rows, each with the class that it counts for.
    pub(crate) fn all(
        mut self,
        examples: &Examples,
        rows: impl Iterator<Item = (usize, Option<u8>)>,
    ) -> Vec<Event> {
        let mut events = self.push_classes(examples, rows);
        events.extend(self.finish());
        events
    }
}

/// How a model's events compare with the labelled ones.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EventResults {
    /// The events that the model reported.
    pub events: usize,
    /// The unbroken stretches of one label that it should have.
    pub true_events: usize,
    /// The true events that a reported one of their class overlaps.
    pub events_found: usize,
    /// The reported events that overlap no true one of their class.
    pub false_events: usize,
    /// `None` if the rate is unknown.
    pub false_events_per_hour: Option<f64>,
    /// The mean time from a found event's start until the device could tell, in samples.
    pub event_delay_samples: Option<f64>,
    /// The same in seconds, if the rate is known.
    pub event_delay_seconds: Option<f64>,
}

impl EventResults {
    /// Both lists are in order of time, over so many `samples`.
    pub(crate) fn new(
        reported: &[Event],
        truth: &[Event],
        samples: u64,
        rate_hz: Option<f64>,
    ) -> Self {
        let (mut delays, mut false_events) = (vec![None; truth.len()], 0);
        for event in reported {
            let first =
                truth.partition_point(|own| (own.stretch, own.end) <= (event.stretch, event.start));
            let overlapping = truth[first..].iter().zip(&mut delays[first..]);
            let overlapping = overlapping
                .take_while(|own| (own.0.stretch, own.0.start) < (event.stretch, event.end));
            let matches = overlapping.filter(|own| own.0.class == event.class);
            let note = |(own, delay): (&Event, &mut Option<u64>)| {
                _ = delay.get_or_insert(event.noticed.saturating_sub(own.start))
            };
            false_events += usize::from(matches.map(note).count() == 0);
        }
        let delays: Vec<f64> = delays.into_iter().flatten().map(|own| own as f64).collect();
        let delay = (!delays.is_empty()).then(|| mean(delays.iter().copied()));
        Self {
            events: reported.len(),
            true_events: truth.len(),
            events_found: delays.len(),
            false_events,
            false_events_per_hour: rate_hz
                .map(|rate| false_events as f64 * 3600.0 * rate / samples as f64),
            event_delay_samples: delay,
            event_delay_seconds: delay.zip(rate_hz).map(|(delay, rate)| delay / rate),
        }
    }
}

impl DeviceModel {
    /// The events that these rows' true classes make, and the samples that the rows cover.
    pub(crate) fn true_events(
        &self,
        examples: &Examples,
        rows: impl Iterator<Item = (usize, Option<u8>)> + Clone,
    ) -> Result<(Vec<Event>, u64)> {
        let has_takes = self.layout.as_ref().is_some_and(|layout| layout.has_takes());
        let finder = || {
            EventFinder::with_holds(
                self,
                if has_takes { Holds::TAKES } else { Holds { start: 1, end: 1 } },
            )
        };
        let stretches = finder()?.all(examples, rows.clone().map(|(row, _)| (row, Some(0))));
        let (mut events, lead) = (finder()?.all(examples, rows), finder()?);
        // A window has its last sample's label, so a label that changes did so within the last hop.
        for event in events.iter_mut().filter(|_| !has_takes) {
            let stretch = stretches.partition_point(|own| own.stretch < event.stretch);
            if stretches.get(stretch).is_some_and(|own| own.start != event.start) {
                event.start += lead.window.saturating_sub(lead.hop);
            }
        }
        Ok((events, stretches.iter().map(|own| own.end - own.start).sum()))
    }
}

impl SavedModel {
    /// The events in these windows, as the device reports them.
    pub fn events(&self, examples: &Examples) -> Result<Vec<Event>> {
        let (mut finder, mut events, mut first) = (EventFinder::new(&self.device)?, Vec::new(), 0);
        for part in self.device.predict_parts(examples) {
            let part = part?;
            events.extend(finder.push(examples, first, &part));
            first += part.classes.len();
        }
        events.extend(finder.finish());
        Ok(events)
    }

    /// Compares those with the labels. A label that the model lacks is no event. `normal` is as for
    /// [`evaluate`](Self::evaluate).
    pub fn evaluate_events(&self, examples: &Examples, normal: &[String]) -> Result<EventResults> {
        let (device, reported) = (&self.device, self.events(examples)?);
        let labels = examples.classes().ok_or(DataError::NoLabels { needed_by: "evaluating" })?;
        let truth = self.renumbered(labels, normal)?;
        let class = |&code: &u32| {
            Holds::class_of(
                device.shape.decision,
                code as usize,
                code as usize >= device.classes.len(),
            )
        };
        let (truth, samples) =
            device.true_events(examples, truth.codes.iter().map(class).enumerate())?;
        Ok(EventResults::new(
            &reported,
            &truth,
            samples,
            device.layout.as_ref().and_then(|own| own.rate_hz()),
        ))
    }
}
