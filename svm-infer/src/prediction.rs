//! What a model says about one input.

use crate::engine::decide::Score;
use crate::engine::pass::{Outcome, Verdict};
use crate::engine::recall::{self, State};
use crate::engine::{Engine, Fixed, space};
use crate::format::space::Space;
use crate::format::{Decision, Holds};
use crate::memory::cast;
use crate::{Model, isa, math};
use core::num::NonZeroU32;

/// A probability with 15 fraction bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Probability(pub u16);

impl Probability {
    /// Certainty.
    pub const ONE: Self = Self(1 << 15);

    /// Rounded to whole percent.
    pub const fn percent(self) -> u8 {
        ((self.0 as u32 * 100 + (1 << 14)) >> 15) as u8
    }
}

/// A feature that has moved from what is normal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Change {
    /// Its place among the model's features, as `microsvm features` lists them.
    pub feature: u16,
    /// How far it rose, in tenths of its usual standard deviation; below zero if it fell.
    pub tenths: i16,
}

impl Change {
    /// How far it rose, in standard deviations. On a core without an FPU this links soft-float routines.
    pub fn deviations(self) -> f64 {
        f64::from(self.tenths) / 10.0
    }
}

/// The result of one prediction. It borrows the workspace, where its scores are.
#[derive(Clone, Copy)]
pub struct Prediction<'w, E: Engine = Fixed> {
    pub(crate) model: &'w Model<'w, E>,
    pub(crate) scores: &'w [E::Score],
    /// Starts with each class's evidence, unless the scores are that. Any position follows.
    pub(crate) evidence: &'w [E::Score],
    pub(crate) verdict: Verdict,
}

impl<'w, E: Engine> Prediction<'w, E> {
    /// The winning class's index. Tied votes go to the class that comes first.
    pub fn class(&self) -> usize {
        self.verdict.class.into()
    }

    /// The winning class's name; empty for regression.
    pub fn label(&self) -> &'w str {
        self.model.class_name(self.class())
    }

    /// The decision values, laid out as the model's [`Decision`](crate::format::Decision) says:
    /// `f32`, or `i32` with [`score_bits`](Self::score_bits) fraction bits.
    pub fn scores(&self) -> &'w [E::Score] {
        self.scores
    }

    /// Fraction bits of a fixed-point score; negative if one step is more than 1.
    pub fn score_bits(&self) -> i32 {
        self.model.shape().score_bits.into()
    }

    /// The decision values as `f32`. On a core without an FPU this links soft-float routines.
    pub fn scores_f32(&self) -> impl Iterator<Item = f32> + use<'w, E> {
        let bits = self.score_bits();
        self.scores.iter().map(move |score| score.to_f32(bits))
    }

    /// A regression's value in a unit of your choice, rounded and without floats: with `steps` of
    /// 100, in hundredths. It saturates.
    pub fn value_in(&self, steps: i32) -> i32 {
        self.scores.first().map_or(0, |score| score.times(steps, self.score_bits()))
    }

    /// Whether an input was past the range that the model can represent, and was saturated.
    pub fn is_clipped(&self) -> bool {
        self.verdict.clipped
    }

    /// Whether the input is unlike the training data of its class. That is so for a fault such as a
    /// dead axis, for most activities that the model was not trained on, and for the part of known
    /// inputs that `train --reject` allowed.
    pub fn is_unfamiliar(&self) -> bool {
        self.verdict.unfamiliar
    }

    /// Each class's probability, computed without floats; `None` unless the model was trained
    /// with `--probability`. They sum to 1 within one step a class.
    pub fn probabilities(&self) -> Option<impl Iterator<Item = Probability> + use<'w, E>> {
        let (sharpness, bits) = (self.model.shape().sharpness, self.score_bits());
        if sharpness == 0 {
            return None;
        }
        let (decision, classes) =
            (self.model.shape().decision, usize::from(self.model.shape().classes));
        let coupled = decision == Decision::Coupled;
        let evidence = if decision == Decision::Highest {
            self.scores
        } else {
            self.evidence.get(..classes)?
        };
        let best = *evidence.get(usize::from(crate::engine::winner(evidence)))?;
        // 16 fraction bits, and at most 1.
        let weights = evidence.iter().map(move |&own| {
            if coupled {
                return bytemuck::must_cast(own);
            }
            let halvings = (u64::from(own.deficit(best, bits)) * u64::from(sharpness)) >> 16;
            math::exp2_negative(halvings.min(31 << 16) as u32, 16) >> 7
        });
        let total = NonZeroU32::new(weights.clone().sum())?;
        Some(weights.map(move |weight| {
            Probability(isa::divide((weight << 15) + total.get() / 2, total).0 as u16)
        }))
    }

    /// The winning class's probability, for a model trained with `--probability`.
    #[inline(always)]
    pub fn confidence(&self) -> Option<Probability> {
        if self.model.shape().sharpness == 0 {
            None
        } else {
            self.probabilities()?.nth(self.class())
        }
    }

    /// Whether the confidence is below the threshold given to `train --min-confidence`.
    pub fn is_unsure(&self) -> bool {
        self.verdict.outcome != Outcome::Learned
            && self.confidence().is_some_and(|own| own.0 < self.model.shape().least_confidence)
    }

    /// The class that this counts for in an event.
    #[inline(always)]
    pub(crate) fn event_class(&self) -> Option<u8> {
        Holds::class_of(
            self.model.shape().decision,
            self.class(),
            self.is_unfamiliar() || self.is_unsure(),
        )
    }

    /// For an anomaly model, fills `room` with the features that are furthest from the nearest normal
    /// state, the furthest first. It gives none if the model's budget had no room for those states.
    pub fn why<'c>(&self, room: &'c mut [Change]) -> &'c [Change] {
        let stored = self.position().and_then(|own| recall::stored(&self.model.parts, &own.0));
        self.changes(stored, room)
    }

    pub(crate) fn changes<'c>(
        &self,
        learned: Option<State<'_>>,
        room: &'c mut [Change],
    ) -> &'c [Change] {
        let is_anomaly = self.model.shape().decision == Decision::Anomaly;
        let Some((space, position)) = self.position().filter(|_| is_anomaly) else { return &[] };
        let learned = learned.and_then(|state| state.slot(state.nearest(&space, position)?.1));
        let centre = learned.map_or_else(|| space.nearest(position, None).1, |slot| slot.1);
        let mut count = 0;
        for (gap, axis) in space.gaps(position, centre).zip(space.axes) {
            let mut new =
                Change { feature: axis.input() as u16, tenths: (gap * 10 / Space::STEPS) as i16 };
            for (place, kept) in room.iter_mut().enumerate().take(count + 1) {
                if place == count || new.tenths.abs() > kept.tenths.abs() {
                    core::mem::swap(kept, &mut new);
                }
            }
            count = room.len().min(count + 1);
        }
        room.get(..count).unwrap_or_default()
    }

    /// The model's space and the input's position in it, if it has one.
    pub(crate) fn position(&self) -> Option<(Space<'w>, &'w [i16])> {
        let parts = &self.model.parts;
        let space = space::of(parts).filter(|_| self.model.has_space())?;
        Some((space, space::position(parts, cast(self.evidence)).get(..space.axes.len())?))
    }
}
