//! Learning on the device, for a model that was trained with `--adaptable`.
//!
//! ```
//! use svm_infer::{Error, Learner, Stream};
//!
//! /// Call this for each window, with the class that the wearer is showing, if any.
//! fn step(stream: &mut Stream<'_>, learner: &mut Learner<'_>, shown: Option<usize>) -> Result<usize, Error> {
//!     let mut prediction = stream.classify()?;
//!     if let Some(class) = shown {
//!         learner.learn(&prediction, class)?;
//!     }
//!     learner.blend(&mut prediction)?;
//!     Ok(prediction.class())
//! }
//! ```

use crate::engine::recall::{self, State};
use crate::engine::{Engine, space};
use crate::format::space::{Space, StateHeader};
use crate::format::{Decision, MAX_CLASSES, checksum, is_intact, tag};
use crate::memory::{cast, cast_mut, split_mut};
use crate::prediction::Change;
use crate::{Error, Model, Prediction, isa};
use core::num::NonZeroU32;

/// A centre is the mean of this many examples, and then a moving average.
const MOST_EXAMPLES: i16 = 32;
/// The normal states that an anomaly model has room for, without asking for more.
const NORMAL_STATES: usize = 6;
/// A normal input this many times the measured limit from every centre is of a new state.
const NEW_STATE: u32 = 2;
/// A centre of fewer examples is too rough to measure distances from.
const SETTLED: u32 = 4;
/// Bytes that aligning the caller's memory can cost.
const SLACK: usize = 3;

/// What a device has learned, in memory that the firmware owns.
///
/// A classifier keeps the mean position of each class that it is shown. An anomaly model finds this
/// machine's normal states, and a threshold that suits them.
pub struct Learner<'a> {
    space: Space<'a>,
    decision: Decision,
    words: &'a mut [u32],
}

impl<'a> Learner<'a> {
    /// From this many [`examples`](Self::examples) on, what an anomaly model learned replaces the trained model.
    pub const ENOUGH_NORMAL: usize = recall::ENOUGH_MEASURED as usize;

    /// The memory that [`new`](Self::new) needs, to have room for `spare` classes that the model does not
    /// have or, in an anomaly model, for that many normal states beyond six.
    pub fn memory_bytes<E: Engine>(model: &Model<'_, E>, spare: usize) -> Result<usize, Error> {
        let slots = least_slots(model).saturating_add(spare).min(MAX_CLASSES);
        Ok(SLACK + 4 * StateHeader::words(slots, adaptable(model)?.axes.len()))
    }

    /// Starts with nothing learned, or with what `microsvm adapt` stored in the model.
    pub fn new<E: Engine>(model: &Model<'a, E>, memory: &'a mut [u8]) -> Result<Self, Error> {
        let (space, least) = (adaptable(model)?, least_slots(model));
        let words = |slots: usize| StateHeader::words(slots, space.axes.len());
        // By the memory's length alone, so that its alignment does not change the state.
        let slots =
            (least..MAX_CLASSES + 1).take_while(|&slots| SLACK + 4 * words(slots) <= memory.len());
        let too_small = Error::BufferTooSmall { needed: (SLACK + 4 * words(least)) as u32 };
        let slots = slots.last().ok_or(too_small)?;
        let words =
            bytemuck::pod_align_to_mut(memory).1.get_mut(..words(slots)).ok_or(too_small)?;
        let mut learner = Self { space, decision: model.shape().decision, words };
        let identity = checksum(model.part(tag::SPACE)) ^ checksum(model.part(tag::COEFFICIENTS));
        learner.start(identity, slots as u16);
        if recall::stored(&model.parts, &space).is_some() {
            learner.restore(model.part(tag::LEARNED))?;
        }
        Ok(learner)
    }

    /// Learns that this prediction's input is of `class`, which may be past the model's own. An anomaly
    /// model learns only class 0, `normal`.
    pub fn learn<E: Engine>(
        &mut self,
        prediction: &Prediction<'_, E>,
        class: usize,
    ) -> Result<(), Error> {
        let position = self.position(prediction)?;
        let slot = match (self.decision.has_classes(), class) {
            (true, _) => class,
            (false, 0) => self.normal_slot(position).ok_or(Error::BadState)?,
            _ => return Err(Error::NoSuchClass),
        };
        absorb(self.slot(slot).ok_or(Error::NoSuchClass)?, position, 1);
        Ok(())
    }

    /// Changes a prediction's class and flags by what was learned. Its scores and probabilities stay
    /// the trained model's, and a class that the model does not have has no label.
    pub fn blend<E: Engine>(&self, prediction: &mut Prediction<'_, E>) -> Result<(), Error> {
        let (position, state) = (self.position(prediction)?, self.view().ok_or(Error::BadState)?);
        state.blend(&self.space, self.decision, position, &mut prediction.verdict);
        Ok(())
    }

    /// As [`Prediction::why`], but against what was learned, if anything was.
    pub fn why<'c, E: Engine>(
        &self,
        prediction: &Prediction<'_, E>,
        room: &'c mut [Change],
    ) -> &'c [Change] {
        prediction.changes(self.view().filter(|_| self.position(prediction).is_ok()), room)
    }

    /// How many examples of a class were learned, up to 32. For an anomaly model, how many its threshold
    /// rests on.
    pub fn examples(&self, class: usize) -> usize {
        let Some(state) = self.view() else { return 0 };
        match self.decision.has_classes() {
            true => state.slot(class).map_or(0, |slot| slot.0.get() as usize),
            false => usize::from(state.header.measured) * usize::from(class == 0),
        }
    }

    /// Forgets one class.
    pub fn forget(&mut self, class: usize) {
        if self.decision.has_classes() {
            self.slot(class).into_iter().flatten().for_each(|own| *own = core::hint::black_box(0));
        } else if class == 0 {
            self.forget_all();
        }
    }

    /// Forgets all that was learned.
    pub fn forget_all(&mut self) {
        if let Some(&StateHeader { model, slots, .. }) = self.view().map(|state| state.header) {
            self.start(model, slots);
        }
    }

    /// All that was learned, as bytes to keep in flash. They end in a checksum.
    pub fn state(&mut self) -> &[u8] {
        if let [covered @ .., sum] = &mut *self.words {
            *sum = checksum(cast(covered));
        }
        cast(self.words)
    }

    /// Takes up a [`state`](Self::state) again; bytes after its end are ignored. One that is torn, erased,
    /// of another model or too large for this memory is refused, and nothing changes.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), Error> {
        let own = *self.view().ok_or(Error::BadState)?.header;
        let &[a, b, c, d, low, high, ..] = saved else { return Err(Error::BadState) };
        let slots = u16::from_le_bytes([low, high]);
        let saved = saved.get(..4 * StateHeader::words(slots.into(), self.space.axes.len()));
        let saved =
            saved.filter(|bytes| u32::from_le_bytes([a, b, c, d]) == own.model && is_intact(bytes));
        let (covered, _) = saved.and_then(<[u8]>::split_last_chunk::<4>).ok_or(Error::BadState)?;
        if slots > own.slots {
            return Err(Error::BufferTooSmall { needed: (SLACK + covered.len() + 4) as u32 });
        }
        isa::clear(self.words);
        cast_mut(self.words)
            .iter_mut()
            .zip(covered)
            .for_each(|(slot, &byte): (&mut u8, _)| *slot = byte);
        self.parts().0.iter_mut().for_each(|header| header.slots = own.slots);
        Ok(())
    }

    fn start(&mut self, model: u32, slots: u16) {
        isa::clear(self.words);
        self.parts().0.iter_mut().for_each(|header| (header.model, header.slots) = (model, slots));
    }

    fn view(&self) -> Option<State<'_>> {
        State::new(self.words, &self.space)
    }

    /// The one header, and the slots.
    #[inline(always)]
    fn parts(&mut self) -> (&mut [StateHeader], &mut [i16]) {
        let (header, slots) = split_mut(self.words, size_of::<StateHeader>() / 4);
        (cast_mut(header), cast_mut(slots))
    }

    fn slot(&mut self, index: usize) -> Option<&mut [i16]> {
        let length = 1 + self.space.axes.len();
        let (header, slots) = self.parts();
        (index < header.first()?.slots.into()).then_some(())?;
        slots.get_mut(index * length..)?.get_mut(..length)
    }

    fn position<'w, E: Engine>(&self, prediction: &Prediction<'w, E>) -> Result<&'w [i16], Error> {
        let own = prediction.position().filter(|(space, _)| space.header == self.space.header);
        own.map(|own| own.1).ok_or(Error::NotAdaptable)
    }

    /// Leader clustering: the nearest centre's slot or, for a far input, an empty one. The distance of an
    /// input that joins a centre is measured first, so it is one that a new input could have.
    fn normal_slot(&mut self, position: &[i16]) -> Option<usize> {
        let state = self.view()?;
        let Some((distance, nearest)) = state.nearest(&self.space, position) else {
            return Some(0);
        };
        let is_settled = state.slot(nearest)?.0.get() >= SETTLED;
        // Not by the trained `near`: that spans many machines, and may span all of this one's states.
        let usual = state.measured_limit(&self.space).max(Space::STEPS.pow(2) as u32);
        if distance > usual.saturating_mul(NEW_STATE)
            && let Some(empty) = self.empty_slot(distance)
        {
            return Some(empty);
        }
        for header in self.parts().0.iter_mut().filter(|_| is_settled) {
            header.measured = header.measured.saturating_add(1);
            header
                .furthest
                .iter_mut()
                .fold(distance, |new, kept| core::mem::replace(kept, new.max(*kept)).min(new));
        }
        Some(nearest)
    }

    /// If there is none, two centres are merged to make one, where the examples that this moves are
    /// then less than `most` from their centre in all.
    fn empty_slot(&mut self, mut most: u32) -> Option<usize> {
        let (state, mut cheapest) = (self.view()?, None);
        for moved in 0..state.header.slots.into() {
            let Some((count, centre)) = state.slot(moved) else { return Some(moved) };
            for kept in (0..state.header.slots.into()).filter(|&kept| kept != moved) {
                let Some((_, other)) = state.slot(kept) else { return Some(kept) };
                let cost = self.space.distance(centre, other).saturating_mul(count.get());
                if cost < most {
                    (most, cheapest) = (cost, Some((moved, kept)));
                }
            }
        }
        let ((moved, kept), length) = (cheapest?, 1 + self.space.axes.len());
        let places = [moved, kept].map(|slot| slot * length..(slot + 1) * length);
        let [[count, centre @ ..], other] = self.parts().1.get_disjoint_mut(places).ok()? else {
            return None;
        };
        absorb(other, centre, core::mem::take(count) as u16);
        Some(moved)
    }
}

/// Adds to a slot, which is a count and a centre, so many examples with this mean position.
#[inline(never)]
fn absorb(slot: &mut [i16], position: &[i16], examples: u16) {
    let [count, centre @ ..] = slot else { return };
    let examples = u32::from(examples.min(MOST_EXAMPLES as u16));
    let total = (*count).clamp(0, MOST_EXAMPLES - 1) as u32 + examples;
    *count = (total as i16).min(MOST_EXAMPLES);
    let total = NonZeroU32::new(total).unwrap_or(NonZeroU32::MIN);
    for (mean, &own) in centre.iter_mut().zip(position) {
        // A step is at most the gap, so the mean stays between two 16-bit numbers.
        let step = isa::divide(u32::from(own.abs_diff(*mean)) * examples + total.get() / 2, total).0
            as i32;
        *mean = (i32::from(*mean) + if own < *mean { -step } else { step }) as i16;
    }
}

fn adaptable<'a, E: Engine>(model: &Model<'a, E>) -> Result<Space<'a>, Error> {
    let is_learner = model.has_space() && model.shape().decision != Decision::Regression;
    let space = space::of(&model.parts).filter(|space| is_learner && space.header.handicap != 0);
    space.ok_or(Error::NotAdaptable)
}

fn least_slots<E: Engine>(model: &Model<'_, E>) -> usize {
    let stored = model.part(tag::LEARNED).get(4).map_or(0, |&slots| slots.into());
    if model.shape().decision.has_classes() { model.classes() } else { NORMAL_STATES.max(stored) }
}
