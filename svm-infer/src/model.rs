//! A model read in place.

use crate::engine::decide::Score;
use crate::engine::fixed::inputs::Direct;
use crate::engine::pass::{Pass, Stage, Verdict};
use crate::engine::sealed::Table;
use crate::engine::{Engine, Fixed};
use crate::features::Recording;
use crate::format::load::Parts;
use crate::format::{Shape, Stages, tag};
use crate::image::Blueprint;
use crate::link::{self, Families, Id, JUDGING, SCALING, STEPS, StageSet};
use crate::memory::{cast, cast_mut, split_mut};
use crate::{Error, Input, Prediction, isa};
use core::borrow::Borrow;

/// A checked view of a model's bytes. Nothing is copied to RAM.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Model<'a, E: Engine = Fixed> {
    pub(crate) parts: Parts<'a>,
    pub(crate) steps: [Option<&'static Stage>; STEPS],
    families: E::Families,
}

impl<'a> Model<'a> {
    /// Opens a fixed-point model of any kernel. [`Model::load`] opens f32 models too.
    #[inline(always)]
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::load(bytes)
    }
}

impl<'a, E: Engine> Model<'a, E> {
    /// Opens a model for the engine `E`, checking all of it once. The bytes must be aligned to
    /// 4, as [`include_model!`](crate::include_model) leaves them. Whatever follows the device
    /// section is ignored.
    ///
    /// Given that macro's bytes, this links only the code that they need. Given others, it links all
    /// that `E` has.
    #[inline(always)]
    pub fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::with_stages(bytes, StageSet::from_trailer(bytes))
    }

    /// As [`load`](Self::load), with no code but that of `set`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn with_stages(bytes: &'a [u8], set: StageSet) -> Result<Self, Error> {
        let set = StageSet(set.0 & E::STAGES.0);
        Self::with_tables(bytes, &set.stages(), Table::of(set))
    }

    #[inline(never)]
    fn with_tables(
        bytes: &'a [u8],
        stages: &[Option<&'static Stage>],
        families: E::Families,
    ) -> Result<Self, Error> {
        let mut model = Self::unlinked(bytes, families)?;
        model.link(|id| *stages.get(id as usize)?)?;
        Ok(model)
    }

    /// The first half of loading, after which the model predicts nothing of use. In halves, a model
    /// can be loaded where it will stay, with no copy on the stack.
    #[doc(hidden)]
    #[inline(always)]
    pub fn unlinked(bytes: &'a [u8], families: E::Families) -> Result<Self, Error> {
        Ok(Self { parts: Parts::new(bytes)?, steps: [None; STEPS], families })
    }

    /// The second half. `linked` gives a stage if the firmware has it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn link(&mut self, linked: impl Fn(Id) -> Option<&'static Stage>) -> Result<(), Error> {
        let parts = &mut self.parts;
        parts.find_arrays().ok_or(Error::Malformed)?;
        let stated = parts.bytes(tag::STAGES);
        if !Stages::are_known(stated) {
            return Err(Error::TooNew);
        } else if !E::accepts(parts.shape) {
            return Err(Error::WrongEngine);
        }
        let ids = link::steps(
            parts.shape,
            !stated.is_empty(),
            !parts.guard.is_empty(),
            parts.curved_inputs != 0,
            parts.novelty(),
        );
        for (step, id) in self.steps.iter_mut().zip(&ids) {
            let Some(id) = *id else { continue };
            let stage = step.insert(linked(id).ok_or(Error::WrongEngine)?);
            if !(stage.check)(parts) {
                return Err(Error::Malformed);
            }
        }
        Ok(())
    }

    /// Predicts from raw, unscaled features, in the order that `microsvm inspect` lists.
    ///
    /// `workspace` is any memory of at least [`workspace_bytes`](Self::workspace_bytes).
    /// A category is the number of its level, and a missing cell is [`MISSING`](crate::MISSING).
    /// Inputs past the model's range saturate and are [flagged](Prediction::is_clipped).
    #[inline(always)]
    pub fn predict<'w, I: Input>(
        &'w self,
        features: &[I],
        workspace: &'w mut [u8],
    ) -> Result<Prediction<'w, E>, Error> {
        let (direct, is_roomy) = (self.direct(), workspace.len() >= self.workspace_bytes());
        // A fault in the arguments is left for the stages to name.
        let fits = |shorts: &&[i16]| {
            is_roomy && !shorts.is_empty() && shorts.len() == direct.weights.len()
        };
        let Some(shorts) = I::as_shorts(features).filter(fits) else {
            return self.predict_by_stages(features, workspace);
        };
        let (score, class) = direct.predict(shorts);
        let scores = split_mut(bytemuck::pod_align_to_mut::<u8, i32>(workspace).1, 1).0;
        scores.iter_mut().for_each(|slot| *slot = score);
        let verdict = Verdict { class, ..Verdict::default() };
        Ok(Prediction { model: self, scores: cast(scores), evidence: &[], verdict })
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn direct(&self) -> Direct<'a> {
        Direct::of(&self.parts)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn predict_by_stages<'w, I: Input>(
        &'w self,
        features: &[I],
        workspace: &'w mut [u8],
    ) -> Result<Prediction<'w, E>, Error> {
        let (pass, first) = self.start(features, workspace)?;
        self.finish(pass, first)
    }

    /// A pass that holds these features, and its first step.
    #[inline(always)]
    pub(crate) fn start<'p, 'w, I: Input>(
        &'p self,
        features: &'p [I],
        workspace: &'w mut [u8],
    ) -> Result<(Pass<'p, 'w>, usize), Error> {
        if features.len() != self.features() {
            return Err(Error::InputCount { expected: self.features() as u32 });
        }
        let parts = &self.parts;
        let mut first = SCALING - usize::from(parts.curved_inputs != 0);
        let mut pass = Pass::new(parts, workspace)?;
        isa::clear(pass.sums);
        isa::clear(pass.lanes.get_mut(features.len()..).unwrap_or_default());
        pass.floats = I::as_floats(features).map(cast);
        pass.inputs = Some(I::erased(features));
        let lanes = pass.lanes.iter_mut().zip(features);
        if I::IS_NARROW && parts.shape.folded {
            let folded = |input: &I| input.narrow().unwrap_or(0) << Shape::FOLDED_LANE_BITS;
            lanes.for_each(|(lane, input)| *lane = folded(input));
            first += 1;
        } else if pass.floats.is_none() {
            lanes.for_each(|(lane, input)| *lane = input.float_bits() as i32);
        }
        Ok((pass, first))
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
        let pass = Pass::new(&self.parts, workspace)?;
        cast_mut(pass.sums).iter_mut().zip(scores).for_each(|(slot, &score)| *slot = score);
        self.finish(pass, JUDGING - 1)
    }

    /// Takes the steps from `first` on.
    #[inline(always)]
    pub(crate) fn finish<'w: 'p, 'p>(
        &'w self,
        mut pass: Pass<'p, 'w>,
        first: usize,
    ) -> Result<Prediction<'w, E>, Error> {
        pass.run(&self.parts, &self.steps, first);
        if pass.is_nan() {
            return Err(Error::NotANumber);
        }
        // With no stage to decide, the sign of the one score does.
        if let ([score, ..], None) = (cast::<_, E::Score>(pass.sums), self.steps[JUDGING - 1]) {
            // Regression has no classes, and the others here have two.
            pass.verdict.class =
                if *score > E::Score::ZERO { 0 } else { self.shape().classes as u8 / 2 };
        }
        if let Some(stage) = self.steps[JUDGING] {
            (stage.run)(&self.parts, &mut pass);
        }
        let scores: &[E::Score] = split_mut(cast_mut(pass.sums), self.parts.outputs).0;
        Ok(Prediction { model: self, scores, evidence: cast(pass.lanes), verdict: pass.verdict })
    }

    #[inline(always)]
    pub(crate) fn has_space(&self) -> bool {
        self.steps[JUDGING].is_some()
    }

    /// How many features [`predict`](Self::predict) takes.
    pub fn features(&self) -> usize {
        self.parts.inputs()
    }

    /// How many classes there are, with any that `microsvm adapt` added; 0 for regression.
    pub fn classes(&self) -> usize {
        self.parts.names()
    }

    /// A class's name; empty if there is no such class.
    pub fn class_name(&self, class: usize) -> &'a str {
        let name = self.names_from(class).split(|&byte| byte == 0).next();
        name.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
    }

    /// The bytes from a class's name on, which ends in a zero byte; empty if there is no such class.
    #[doc(hidden)]
    #[inline(always)]
    pub fn names_from(&self, mut class: usize) -> &'a [u8] {
        let names = self.parts.body.get(self.parts.names..).filter(|_| class < self.classes());
        let mut names = names.unwrap_or_default();
        while let ([byte, rest @ ..], 1..) = (names, class) {
            (names, class) = (rest, class - usize::from(*byte == 0));
        }
        names
    }

    /// Memory that [`predict`](Self::predict) needs.
    #[inline(always)]
    pub fn workspace_bytes(&self) -> usize {
        Pass::bytes(&self.parts)
    }

    /// How the training recordings were windowed; an error for a model trained on a table.
    pub fn recording(&self) -> Result<Recording<'a>, Error> {
        Blueprint::of(self).map(|blueprint| blueprint.recording)
    }

    /// The length of its device section.
    #[doc(hidden)]
    #[inline(always)]
    pub fn section_length(&self) -> usize {
        crate::format::HEADER_BYTES + self.parts.body.len() + 4
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn families(&self) -> &Families {
        self.families.borrow()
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
