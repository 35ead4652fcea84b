//! Blends what a device has learned with what the trained model says.
//!
//! Each learned centre is a Gaussian term in the [space](super::space), so the strongest is the nearest.

use super::pass::{Outcome, Pass, Verdict};
use super::space;
use crate::format::load::Parts;
use crate::format::space::{Space, StateHeader};
use crate::format::{Decision, tag};
use crate::isa;
use crate::memory::{cast, cast_mut};
use core::num::NonZeroU32;

/// A learned threshold replaces the trained model once it rests on this many distances.
pub(crate) const ENOUGH_MEASURED: u16 = 32;

/// How many times `near` a taught class reaches.
const REACH: u32 = 2;

/// A learned state, read in place.
#[derive(Clone, Copy)]
pub(crate) struct State<'a> {
    pub header: &'a StateHeader,
    slots: &'a [i16],
    axes: usize,
}

impl<'a> State<'a> {
    /// `None` unless the words are as many as their header says.
    #[inline(never)]
    pub fn new(words: &'a [u32], space: &Space<'_>) -> Option<Self> {
        let (header, slots) = words.split_at_checked(size_of::<StateHeader>() / 4)?;
        let (header, axes): (&StateHeader, _) = (cast(header).first()?, space.axes.len());
        (words.len() == StateHeader::words(header.slots.into(), axes)).then_some(Self {
            header,
            slots: cast(slots),
            axes,
        })
    }

    /// A slot's count of examples and its centre, if it has any.
    #[inline(never)]
    pub fn slot(&self, index: usize) -> Option<(NonZeroU32, &'a [i16])> {
        (index < self.header.slots.into()).then_some(())?;
        let (&count, centre) = self.slots.get(index * (1 + self.axes)..)?.split_first()?;
        Some((NonZeroU32::new(count as u16 as u32)?, centre.get(..self.axes)?))
    }

    /// The distance to the nearest centre, and its slot.
    #[inline(never)]
    pub fn nearest(&self, space: &Space<'_>, position: &[i16]) -> Option<(u32, usize)> {
        let distance = |index| Some((space.distance(position, self.slot(index)?.1), index));
        (0..self.header.slots.into()).filter_map(distance).min_by_key(|own| own.0)
    }

    /// The distance past which an input is an anomaly.
    fn threshold(&self, space: &Space<'_>) -> u32 {
        if self.header.measured < ENOUGH_MEASURED {
            space.header.near
        } else {
            self.measured_limit(space)
        }
    }

    /// The threshold that the distances so far give, however few they are.
    pub fn measured_limit(&self, space: &Space<'_>) -> u32 {
        let StateHeader { measured, furthest, .. } = self.header;
        let rank = (u32::from(*measured) * u32::from(space.header.false_alarms)) >> 16;
        // The distance that so many passed, and a quarter more for what the next minutes may bring.
        // It is never zero, or a machine that is stiller than the slack would always be an anomaly.
        let distance = furthest[(rank as usize).min(furthest.len() - 1)];
        distance.saturating_add(distance / 4).max(1)
    }

    /// Changes the verdict as the learned centres say. For an anomaly model whose learned threshold
    /// decided, returns log2 of that threshold over the distance, with 16 fraction bits.
    #[inline(never)]
    pub fn blend(
        &self,
        space: &Space<'_>,
        decision: Decision,
        position: &[i16],
        verdict: &mut Verdict,
    ) -> Option<i32> {
        if decision.has_classes() {
            self.challenge(space, position, verdict);
            return None;
        }
        let distance = self.nearest(space, position)?.0;
        let margin = Space::log_distance(self.threshold(space)) - Space::log_distance(distance);
        // Until then, the centres only add to what is normal.
        (margin > 0 || self.header.measured >= ENOUGH_MEASURED).then(|| {
            (verdict.class, verdict.unfamiliar) = ((margin <= 0).into(), margin <= 0);
            margin
        })
    }

    /// A taught class wins if it is nearer than the class that the trained model chose.
    #[inline(always)]
    fn challenge(&self, space: &Space<'_>, position: &[i16], verdict: &mut Verdict) {
        let part = |distance: u32, parts: NonZeroU32| isa::divide(distance, parts).0;
        let (chosen, near) = (usize::from(verdict.class), space.header.near);
        let trained = Some(space.centre(chosen)).filter(|centre| !centre.is_empty());
        let trained = trained.map_or(u32::MAX, |centre| space.distance(position, centre));
        // A trained centre is of all wearers, so one wearer lies further from it than from their own.
        let least = match self.slot(chosen) {
            Some((_, centre)) => space.distance(position, centre).min(trained),
            None => (trained >> 7).saturating_mul(space.header.handicap.into()),
        };
        // Far from all that was taught, the trained model knows best.
        let mut least = least.min(near.saturating_mul(REACH));
        for class in (0..self.header.slots.min(256).into()).filter(|&class| class != chosen) {
            let Some((count, centre)) = self.slot(class) else { continue };
            let distance = space.distance(position, centre);
            // The mean of n examples is itself off by an nth of their variance. A new class is forgiven
            // half of that. One that the model knows needs a few examples before it is trusted.
            let distance = match class < space.header.centres.into() {
                true => distance.saturating_add(part(distance / 2, count.saturating_mul(count))),
                false => distance - part(distance / 2, count.saturating_add(1)),
            };
            if distance < least {
                (least, verdict.class, verdict.outcome) = (distance, class as u8, Outcome::Learned);
            }
        }
        if let Some((count, centre)) = self.slot(verdict.class.into())
            && space.distance(position, centre) <= near.saturating_add(part(near, count))
        {
            (verdict.unfamiliar, verdict.outcome) = (false, Outcome::Learned);
        }
    }
}

/// The state that `microsvm adapt` stored in the model.
#[inline(always)]
pub(crate) fn stored<'a>(parts: &Parts<'a>, space: &Space<'_>) -> Option<State<'a>> {
    State::new(bytemuck::try_cast_slice(parts.bytes(tag::LEARNED)).ok()?, space)
}

pub(crate) fn check(parts: &Parts<'_>) -> bool {
    let (shape, names) = (parts.shape, parts.names());
    let fits = |state: State<'_>| match shape.decision {
        Decision::Regression => false,
        Decision::Anomaly => names == 2,
        _ => names == state.header.slots.into(),
    };
    !shape.float
        && space::check(parts)
        && space::of(parts).and_then(|space| stored(parts, &space)).is_some_and(fits)
}

/// Judges, and then blends the stored state in. An anomaly model's score becomes its margin.
pub(crate) fn recall(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    space::judge(parts, pass);
    let Some(space) = space::of(parts) else { return };
    let position = space::position(parts, pass.lanes);
    let blend =
        |state: State<'_>| state.blend(&space, parts.shape.decision, position, &mut pass.verdict);
    if let (Some(margin), [score, ..]) =
        (stored(parts, &space).and_then(blend), cast_mut(pass.sums))
    {
        let scaled =
            crate::math::shift_saturating(margin.into(), 16 - i32::from(parts.shape.score_bits));
        *score = if margin > 0 { scaled.max(1) } else { scaled };
    }
}
