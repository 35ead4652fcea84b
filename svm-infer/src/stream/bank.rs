//! What a bank of learned features adds to a window: frames analysed as samples arrive, and takes
//! that a trigger starts.

use super::window::{Needs, Window};
use crate::features::bands::Analyser;
use crate::features::statistics::summarise;
use crate::features::{FULL_SCALE, Recording, Ring, Slots, shape};
use crate::format::bank::{Bank, BankHeader};
use crate::isa;
use crate::memory::{Arena, cast, cast_mut, split, split_mut};
use bytemuck::{Pod, Zeroable};

/// The window's ways into this file.
pub(super) struct Routines {
    /// After the samples were forgotten. The flag says whether to wait for the model's trigger.
    pub restart: fn(&mut Window<'_>, bool),
    /// Returns whether a window is ready.
    pub reach_stop: fn(&mut Window<'_>) -> bool,
    /// Puts the bank's features after the statistics. Returns whether a frame was clipped.
    pub compute: fn(&mut Window<'_>) -> bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    /// Samples since the restart, saturating.
    seen: u16,
    /// Samples from the last stop to the next.
    stretch: u16,
    /// The place of the next frame, and so of the oldest.
    place: u16,
    /// Samples until the last clipped step has left the window.
    clipped: u16,
    /// 0 while a window fills; 1 if the trigger must first learn the resting level; then 2.
    waiting: u32,
}

const STATE_WORDS: usize = size_of::<State>() / 4;
/// Fraction bits of a resting level.
const REST_BITS: u32 = 14;

#[inline(never)]
pub(super) fn needs(recording: &Recording<'_>) -> Needs {
    let Some(bank) = recording.bank() else { return Needs::plain(recording) };
    let (windowing, header) = (recording.windowing(), bank.header);
    let frames = bank.frames(windowing);
    let shapes = if bank.signals.is_empty() {
        0
    } else {
        shape::scratch_words(windowing.window.into(), header.halvings)
    };
    Needs {
        ring: if header.streamed == 0 { windowing.window } else { header.frame },
        bank_words: STATE_WORDS
            + recording.channels().len()
            + Analyser::memory_words(&bank, frames),
        scratch_words: Analyser::scratch_words(&bank).max(frames).max(shapes),
    }
}

/// Fills the tables of a new window; `None` if it has no bank.
#[inline(never)]
pub(super) fn prepare(window: &mut Window<'_>) -> Option<&'static Routines> {
    isa::clear(window.bank_memory);
    let mut view = View::of(window)?;
    view.analyser.fill_tables(view.bank.edges);
    restart(window, true);
    Some(&Routines { restart, reach_stop, compute })
}

/// A window's bank, with its memory divided.
struct View<'w> {
    bank: Bank<'w>,
    ring: Ring<'w>,
    state: &'w mut State,
    /// Each channel's resting level.
    rest: &'w mut [i32],
    analyser: Analyser<'w>,
    frames: usize,
    scratch: &'w mut [i32],
    features: &'w mut [i32],
}

impl<'w> View<'w> {
    #[inline(always)]
    fn of(window: &'w mut Window<'_>) -> Option<Self> {
        let (bank, words) = (window.recording.bank()?, window.scratch.len() / 4);
        let frames = bank.frames(window.recording.windowing());
        let (state, memory) = split_mut(window.bank_memory, STATE_WORDS);
        let (rest, memory) = split_mut(memory, window.recording.channels().len());
        let statistics = window.features.len() - usize::from(bank.header.features);
        Some(Self {
            ring: Ring {
                rows: cast(window.samples),
                length: window.length.into(),
                oldest: window.next.into(),
            },
            state: cast_mut(state).first_mut()?,
            rest,
            analyser: Analyser::new(&bank, frames, memory),
            frames,
            scratch: Arena(window.scratch).take(words),
            features: split_mut(window.features, statistics).1,
            bank,
        })
    }

    /// Analyses, as frame `place`, the frame that ends `back` samples before the newest.
    fn analyse(&mut self, back: usize, place: usize) {
        let header = self.bank.header;
        let channels = (0..self.rest.len())
            .filter(|&channel| header.analysed.wrapping_shr(channel as u32) & 1 != 0);
        for (rank, channel) in channels.enumerate() {
            let pieces = stretch(self.ring, channel, back, header.frame.into());
            self.analyser.analyse(pieces, rank, place, self.scratch);
        }
    }

    /// Notes whether the step that has just arrived was clipped.
    fn check_step(&mut self, window: u16) {
        let step = self.bank.header.step;
        let is_clipped = (0..self.rest.len())
            .flat_map(|channel| stretch(self.ring, channel, 0, step.into()))
            .filter(|piece| !piece.is_empty())
            .map(|piece| summarise(cast(piece), piece.len()))
            .any(|own| own.least <= -FULL_SCALE || own.most == FULL_SCALE);
        self.state.clipped =
            if is_clipped { window } else { self.state.clipped.saturating_sub(step) };
    }

    /// Analyses the frame that has just arrived.
    fn add_frame(&mut self) {
        let place = usize::from(self.state.place);
        self.analyse(0, place);
        self.state.place = if place + 1 == self.frames { 0 } else { place as u16 + 1 };
    }

    /// Whether the samples since the last stop are far enough from rest to start a take.
    fn is_triggered(&mut self) -> bool {
        let (header, mut motion) = (self.bank.header, 0);
        for (channel, rest) in self.rest.iter_mut().enumerate() {
            let (mut level, mut furthest) = (*rest, 0);
            for piece in stretch(self.ring, channel, 0, self.state.stretch.into()) {
                if let (Some(&first), 1) = (piece.first(), self.state.waiting) {
                    level = i32::from(first) << REST_BITS;
                }
                for &sample in piece {
                    let distance = (i32::from(sample) << REST_BITS) - level;
                    furthest = distance.unsigned_abs().max(furthest);
                    level += distance >> (header.rest_shift & 15);
                }
            }
            (*rest, motion) = (level, motion + (furthest >> REST_BITS));
        }
        self.state.waiting = 2;
        motion >= header.trigger
    }
}

/// A channel's `count` samples that end `back` before its newest, in two pieces.
#[inline(never)]
fn stretch(ring: Ring<'_>, channel: usize, back: usize, count: usize) -> [&[i16]; 2] {
    let ([older, newer], end) = (ring.pieces(channel), ring.length - back);
    let (start, skipped) = (end - count, older.len());
    [
        split(split(older, end.min(skipped)).0, start.min(skipped)).1,
        split(split(newer, end.saturating_sub(skipped)).0, start.saturating_sub(skipped)).1,
    ]
}

fn restart(window: &mut Window<'_>, waits: bool) {
    let Some(View { state, bank, .. }) = View::of(window) else { return };
    *state = State { waiting: (waits && bank.header.trigger != 0).into(), ..State::zeroed() };
    let header = *bank.header;
    window.awaited = window.recording.windowing().window;
    set_stop(window, &header);
}

fn reach_stop(window: &mut Window<'_>) -> bool {
    let (windowing, has_trigger) = (*window.recording.windowing(), window.trigger_channels != 0);
    let mut awaited = window.awaited;
    if window.next == window.length {
        window.next = 0;
    }
    let Some(mut view) = View::of(window) else { return false };
    let header = *view.bank.header;
    view.state.seen = view.state.seen.saturating_add(view.state.stretch);
    if header.streamed != 0 {
        view.check_step(windowing.window);
        if view.state.seen >= header.frame {
            view.add_frame();
        }
    }
    if view.state.waiting == 0 {
        awaited -= view.state.stretch;
    } else if view.is_triggered() {
        (view.state.waiting, awaited) = (0, windowing.window - header.lead.min(view.state.seen));
    }
    let is_ready = awaited == 0;
    if is_ready {
        (view.state.waiting, awaited) =
            ((header.trigger != 0 && !has_trigger).into(), windowing.hop);
        window.full = true;
        window.arm(has_trigger);
    }
    window.awaited = awaited;
    set_stop(window, &header);
    is_ready
}

/// The next stop is at a frame's end, at each sample while waiting, and else at the window's or the ring's end.
#[inline(never)]
fn set_stop(window: &mut Window<'_>, header: &BankHeader) {
    let Some(state) =
        cast_mut::<_, State>(split_mut(window.bank_memory, STATE_WORDS).0).first_mut()
    else {
        return;
    };
    state.stretch = match (header.streamed, state.waiting) {
        (0, 0) => window.awaited.min(window.length - window.next),
        (0, _) => 1,
        _ => header.step,
    };
    window.stop = window.next + state.stretch;
}

fn compute(window: &mut Window<'_>) -> bool {
    let Some(mut view) = View::of(window) else { return false };
    let header = view.bank.header;
    for place in 0..if header.streamed == 0 { view.frames } else { 0 } {
        view.analyse((view.frames - 1 - place) * usize::from(header.step), place);
    }
    let mut slots = Slots(view.features.iter_mut());
    shape::compute(&view.bank, view.ring, view.scratch, &mut slots);
    view.analyser.summarise(&view.bank, view.state.place.into(), view.scratch, &mut slots);
    view.state.clipped != 0
}

pub(super) fn visit_filter_outputs(
    window: &mut Window<'_>,
    mut visit: impl FnMut(&mut dyn Iterator<Item = i32>),
) {
    let Some(view) = View::of(window) else { return };
    let slots = &mut Slots([].iter_mut());
    shape::walk(&view.bank, view.ring, view.scratch, slots, |level, filter, _| {
        visit(&mut level.outputs(filter))
    });
}
