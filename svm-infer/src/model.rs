//! A model read in place.

use crate::engine::couple;
use crate::engine::decide::{self, Score};
use crate::engine::sealed::Flags;
use crate::engine::workspace::Workspace;
use crate::engine::{Engine, Fixed};
use crate::features::Recording;
use crate::format::load::{Parts, checked_cast};
use crate::format::{Decision, FrontEnd, Shape, tag};
use crate::memory::{cast, cast_mut, split_mut};
use crate::{Error, Input, Prediction};
use core::marker::PhantomData;

/// A checked view of a model's bytes. Nothing is copied to RAM.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a, E: Engine = Fixed> {
    pub(crate) parts: Parts<'a>,
    engine: PhantomData<E>,
}

impl<'a> Model<'a> {
    /// Opens a fixed-point model of any kernel. [`Model::load`] takes less flash, or f32 models.
    #[inline(always)]
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::load(bytes)
    }
}

impl<'a, E: Engine> Model<'a, E> {
    /// Opens a model for the engine `E`, checking all of it once. The bytes must be aligned to
    /// 4, as [`include_model!`](crate::include_model) leaves them. Whatever follows the device
    /// section is ignored.
    #[inline(always)]
    pub fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        let parts = Parts::load(bytes)?;
        if !parts.is_consistent() {
            return Err(Error::Malformed);
        }
        if !E::COUPLES && parts.shape.decision == Decision::Coupled {
            return Err(Error::WrongEngine);
        }
        E::check(&parts)?;
        // An engine with none of the later stages needs no code to tell them apart.
        let is_runnable = if E::HAS_BANK || E::IS_FLOAT {
            parts.stages()?.front_end != FrontEnd::Bank || E::HAS_BANK
        } else {
            parts.bytes(tag::STAGES).is_empty()
        };
        if !is_runnable {
            return Err(Error::WrongEngine);
        }
        Ok(Self { parts, engine: PhantomData })
    }

    /// Predicts from raw, unscaled features, in the order that `microsvm inspect` lists.
    ///
    /// `workspace` is any memory of at least [`workspace_bytes`](Self::workspace_bytes).
    /// Inputs past the model's range saturate and are [flagged](Prediction::is_clipped).
    pub fn predict<'w, I: Input>(
        &'w self,
        features: &[I],
        workspace: &'w mut [u8],
    ) -> Result<Prediction<'w, E>, Error> {
        if features.len() != self.features() {
            return Err(Error::InputCount { expected: self.shape().features });
        }
        let mut workspace = Workspace::new(&self.parts, workspace)?;
        let flags = E::evaluate(&self.parts, features, &mut workspace)?;
        Ok(self.conclude(workspace, flags))
    }

    /// The class and probabilities that follow from these scores. The host checks a device with it.
    #[doc(hidden)]
    pub fn decide<'w>(
        &'w self,
        scores: &[E::Score],
        workspace: &'w mut [u8],
    ) -> Result<Prediction<'w, E>, Error> {
        if scores.len() != self.parts.outputs {
            return Err(Error::InputCount { expected: self.parts.outputs as u32 });
        }
        let workspace = Workspace::new(&self.parts, workspace)?;
        cast_mut(workspace.sums).iter_mut().zip(scores).for_each(|(slot, &score)| *slot = score);
        Ok(self.conclude(workspace, Flags { clipped: false, unfamiliar: false }))
    }

    /// Chooses the class, once the workspace holds the scores.
    #[inline(always)]
    fn conclude<'w>(&'w self, workspace: Workspace<'w>, flags: Flags) -> Prediction<'w, E> {
        let shape = self.shape();
        let (scores, unused) =
            split_mut(cast_mut::<_, E::Score>(workspace.sums), self.parts.outputs);
        let (class, evidence) = match *scores {
            [score] if shape.sharpness == 0 => {
                (if score > E::Score::ZERO { 0 } else { u8::from(shape.classes != 0) }, &[][..])
            }
            _ => {
                let spare = split_mut(workspace.lanes, self.classes()).0;
                if E::COUPLES && shape.decision == Decision::Coupled {
                    couple(scores, shape.score_bits.into(), cast_mut(unused), spare);
                    (decide::winner(spare), cast(spare))
                } else {
                    let evidence = decide::evidence(shape, scores, cast_mut(spare));
                    (decide::winner(evidence), evidence)
                }
            }
        };
        Prediction { model: self, scores, evidence, class, flags }
    }

    /// How many features [`predict`](Self::predict) takes.
    pub fn features(&self) -> usize {
        self.shape().features as usize
    }

    /// How many classes there are; 0 for regression.
    pub fn classes(&self) -> usize {
        self.shape().classes.into()
    }

    /// A class's name; empty if there is no such class.
    pub fn class_name(&self, class: usize) -> &'a str {
        let name = self.parts.bytes(tag::NAMES).split(|&byte| byte == 0).nth(class);
        name.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
    }

    /// Memory that [`predict`](Self::predict) needs.
    pub fn workspace_bytes(&self) -> usize {
        Workspace::bytes(&self.parts)
    }

    /// How the training recordings were windowed; an error for a model trained on a table.
    pub fn recording(&self) -> Result<Recording<'a>, Error> {
        let (windowing, channels) = Recording::parse(self.parts.bytes(tag::RECORDING))?;
        let bank = if E::HAS_BANK { self.parts.bytes(tag::BANK) } else { &[] };
        if bank.is_empty() {
            Recording::new(windowing, channels)
        } else {
            Recording::with_bank(windowing, channels, checked_cast(bank)?)
        }
    }

    /// The payload of the part with this [`tag`]; empty if there is none.
    pub fn part(&self, tag: u8) -> &'a [u8] {
        self.parts.bytes(tag)
    }

    /// The stored sizes and settings.
    pub fn shape(&self) -> &'a Shape {
        self.parts.shape
    }
}
