//! From a prediction for each window to "this class, from here to there".
//!
//! ```
//! use svm_infer::{Error, Events, Stream};
//!
//! fn run(mut stream: Stream<'_>, mut read: impl FnMut() -> [i16; 3]) -> Result<(), Error> {
//!     let mut events = Events::new(stream.model())?;
//!     for samples in 1.. {
//!         if stream.push(&read())?
//!             && let Some(event) = events.push(&stream.classify()?, samples)
//!         {
//!             println!("class {} from sample {} to {}", event.class, event.from, event.to);
//!         }
//!     }
//!     Ok(())
//! }
//! ```

use crate::engine::Engine;
pub use crate::format::Holds;
use crate::format::bank::BankHeader;
use crate::format::{Decision, Windowing, tag};
use crate::{Error, Model, Prediction};

/// A stretch of one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Event {
    /// The first sample of its first window.
    pub from: u64,
    /// One past the last sample of its last window.
    pub to: u64,
    /// Its class's index.
    pub class: u8,
}

/// An event that may be starting, or one that has.
#[derive(Clone, Copy, Debug, Default)]
struct Run {
    event: Event,
    /// The windows by which its class leads all others; 0 if there is no run.
    lead: u8,
    /// The windows since its class was seen.
    silence: u8,
}

/// Debounces predictions into events. Unfamiliar and unsure windows count for no class, and an anomaly
/// model's events are its anomalies.
#[derive(Clone, Copy, Debug)]
pub struct Events {
    holds: Holds,
    window: u16,
    /// The open event, and then its rival.
    runs: [Run; 2],
}

impl Events {
    /// With the hold times that `train` chose. Each take is an event of its own.
    pub fn new<E: Engine>(model: &Model<'_, E>) -> Result<Self, Error> {
        let recording = model.part(tag::RECORDING).first_chunk::<{ size_of::<Windowing>() }>();
        let windowing: Windowing = bytemuck::must_cast(*recording.ok_or(Error::NotAStreamModel)?);
        let bank = model.part(tag::BANK).first_chunk::<{ size_of::<BankHeader>() }>();
        let holds = match *model.part(tag::HOLDS) {
            _ if model.classes() == 0 => return Err(Error::NoSuchClass),
            _ if matches!(bank, Some([.., a, b, c, d]) if a | b | c | d != 0) => Holds::TAKES,
            [start, end] => Holds { start, end },
            _ => Holds::USUAL,
        };
        Ok(Self::with_holds(holds, windowing.window))
    }

    /// With hold times of your own, for windows of this many samples.
    pub fn with_holds(holds: Holds, window: u16) -> Self {
        Self { holds, window, runs: [Run::default(); 2] }
    }

    /// The hold times.
    pub fn holds(&self) -> Holds {
        self.holds
    }

    /// Adds a window, which ended after `now` samples. Returns an event that has just ended.
    #[inline(always)]
    pub fn push<E: Engine>(&mut self, prediction: &Prediction<'_, E>, now: u64) -> Option<Event> {
        self.push_class(prediction.event_class(), now)
    }

    /// As [`push`](Self::push), given the class that the window counts for.
    #[inline(never)]
    pub fn push_class(&mut self, class: Option<u8>, now: u64) -> Option<Event> {
        let [open, rival] = &mut self.runs;
        let is_open = open.lead != 0 && class == Some(open.event.class);
        let is_rival = class == Some(rival.event.class);
        // A majority vote in the manner of Boyer and Moore: each other class takes one from the lead.
        // One that takes the last is the new rival, so a stray window does not delay an event.
        match class {
            None => {}
            Some(_) if is_open => rival.lead = rival.lead.saturating_sub(1),
            Some(_) if is_rival && rival.lead != 0 => rival.lead = rival.lead.saturating_add(1),
            Some(_) if rival.lead > 1 => rival.lead -= 1,
            Some(class) => {
                let from = now.saturating_sub(self.window.into());
                (rival.event, rival.lead) = (Event { from, to: now, class }, 1);
            }
        }
        for run in &mut self.runs {
            run.silence = run.silence.saturating_add(1);
            if class == Some(run.event.class) {
                (run.event.to, run.silence) = (now, 0);
            }
        }
        let [open, rival] = &mut self.runs;
        let mut ended = None;
        if rival.lead >= self.holds.start.max(1) {
            ended = (open.lead != 0).then_some(open.event);
            (*open, rival.lead) = (*rival, 0);
        } else if rival.silence >= self.holds.end {
            rival.lead = 0;
        }
        if ended.is_none() && open.lead != 0 && open.silence >= self.holds.end {
            (ended, open.lead) = (Some(open.event), 0);
        }
        ended
    }

    /// The event that is going on, up to its latest window.
    pub fn current(&self) -> Option<Event> {
        (self.runs[0].lead != 0).then_some(self.runs[0].event)
    }

    /// Ends the event that is going on, and returns it. Call it after a gap in the samples.
    pub fn finish(&mut self) -> Option<Event> {
        let ended = self.current();
        self.runs.iter_mut().for_each(|run| run.lead = 0);
        ended
    }
}

impl Holds {
    /// For a model that stores none.
    pub const USUAL: Self = Self { start: 3, end: 6 };
    /// Each window is a whole event.
    pub const TAKES: Self = Self { start: 1, end: 0 };

    /// The class that a window with this verdict counts for.
    #[doc(hidden)]
    #[inline(always)]
    pub fn class_of(decision: Decision, class: usize, is_doubted: bool) -> Option<u8> {
        let counts = if decision == Decision::Anomaly { class == 1 } else { !is_doubted };
        counts.then_some(class as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a class, and a dot none. Windows are 4 samples, one every sample.
    fn events(start: u8, end: u8, windows: &str) -> Vec<(char, u64, u64)> {
        let mut events = Events::with_holds(Holds { start, end }, 4);
        let mut found: Vec<Event> = (4..)
            .zip(windows.bytes())
            .filter_map(|(now, class)| events.push_class((class != b'.').then_some(class), now))
            .collect();
        found.extend(events.finish());
        found.iter().map(|own| (own.class.into(), own.from, own.to)).collect()
    }

    #[test]
    fn stray_and_doubted_windows_neither_start_nor_split_an_event() {
        assert_eq!(events(3, 4, "b.aa.ab..aa....b"), [('a', 2, 14)]);
        assert_eq!(events(3, 4, "ababababab"), []);
        assert_eq!(events(3, 4, "a....a....a"), []);
    }

    #[test]
    fn another_class_or_a_silence_ends_an_event() {
        assert_eq!(events(2, 9, "aaabbb"), [('a', 0, 6), ('b', 3, 9)]);
        assert_eq!(events(2, 2, "aa..aa"), [('a', 0, 5), ('a', 4, 9)]);
    }

    #[test]
    fn each_take_is_an_event() {
        let Holds { start, end } = Holds::TAKES;
        assert_eq!(events(start, end, "aa.b"), [('a', 0, 4), ('a', 1, 5), ('b', 3, 7)]);
    }
}
