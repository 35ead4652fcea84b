//! One prediction's memory, and the stages that work on it in turn.

use crate::Error;
pub use crate::format::load::BLOCK;
use crate::format::load::Parts;
use crate::format::{GROUP, KernelKind};
use crate::input::Values;
use crate::link::{BLOCK_STEPS, Id, JUDGING, STEPS};
use crate::memory::{SLACK, cast_mut, split_mut};

/// One step of a prediction.
#[derive(Debug)]
#[repr(C)]
pub struct Stage {
    /// Which it is.
    pub id: Id,
    /// Whether the model keeps the bounds that `run` relies on.
    pub(crate) check: fn(&Parts<'_>) -> bool,
    pub(crate) run: for<'a> fn(&Parts<'a>, &mut Pass<'a, '_>),
}

/// The check of a stage that any model can have.
pub(crate) fn is_safe(_: &Parts<'_>) -> bool {
    true
}

/// The work of a stage that only checks.
pub(crate) fn idle(_: &Parts<'_>, _: &mut Pass<'_, '_>) {}

/// What was noticed about an input.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(4))]
pub struct Verdict {
    pub(crate) class: u8,
    pub(crate) clipped: bool,
    pub(crate) unfamiliar: bool,
    pub(crate) outcome: Outcome,
}

/// Where a verdict came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Outcome {
    #[default]
    Trained,
    /// There is none, as an input is NaN.
    NotANumber,
    /// The class is one that was learned after training, so the scores say nothing of it.
    Learned,
}

/// The state of one prediction. In an f32 model, the words hold the bits of `f32`s.
#[repr(C)]
pub struct Pass<'a, 'w> {
    pub(crate) verdict: Verdict,
    /// The terms in this block.
    pub(crate) count: usize,
    /// The inputs, if they are `f32`; else `lanes` has them as the bits of one.
    pub(crate) floats: Option<&'a [u32]>,
    /// One accumulator an output; afterwards the scores, packed at the start.
    pub(crate) sums: &'w mut [i64],
    /// The scaled inputs, padded to a whole group, and room to project them and for curves' inputs; afterwards each
    /// class's evidence, and any position in a space.
    pub(crate) lanes: &'w mut [i32],
    /// One block of kernel values.
    pub(crate) values: &'w mut [i32],
    /// The words of vectors that were visited.
    pub(crate) vectors: usize,
    /// The words of the first output's coefficients that were visited, or else the sparse entries.
    pub(crate) coefficients: usize,
    /// Multiplies each vector's lead.
    pub(crate) lead: i32,
    /// Starts each argument.
    pub(crate) offset: i32,
    /// Times that a polynomial's input was halved.
    pub(crate) halvings: u32,
    /// The inputs as they were given.
    pub(crate) inputs: Option<Values<'a>>,
}

impl<'a, 'w> Pass<'a, 'w> {
    #[inline(always)]
    pub(crate) fn bytes(parts: &Parts<'_>) -> usize {
        SLACK + 8 * (parts.outputs + usize::from(parts.room.lanes) + usize::from(parts.room.values))
    }

    #[inline(always)]
    pub(crate) fn new(parts: &Parts<'_>, memory: &'w mut [u8]) -> Result<Self, Error> {
        let (lanes, needed) = (parts.room.lanes.into(), Self::bytes(parts));
        let divide = |memory: &'w mut [u8]| {
            let all: &mut [i64] = bytemuck::pod_align_to_mut(memory.get_mut(..needed)?).1;
            let (sums, rest) = all.split_at_mut_checked(parts.outputs)?;
            let (lanes, rest) = rest.split_at_mut_checked(lanes)?;
            Some(Self {
                verdict: Verdict::default(),
                count: 0,
                floats: None,
                sums,
                lanes: cast_mut(lanes),
                values: cast_mut(rest),
                vectors: 0,
                coefficients: 0,
                lead: parts.shape.lead as i32,
                offset: parts.shape.offset as i32,
                halvings: 0,
                inputs: None,
            })
        };
        divide(memory).ok_or(Error::BufferTooSmall { needed: needed as u32 })
    }

    #[inline(always)]
    pub(crate) fn is_nan(&self) -> bool {
        self.verdict.outcome == Outcome::NotANumber
    }

    /// Takes the steps from `first` on, up to the decision.
    #[inline(always)]
    pub(crate) fn run(&mut self, parts: &Parts<'a>, steps: &[Option<&Stage>; STEPS], first: usize) {
        let (mut step, mut left) = (first, parts.shape.terms());
        while let Some(stage) = steps[..JUDGING].get(step).filter(|_| !self.is_nan()) {
            if step == BLOCK_STEPS.start {
                let is_linear = parts.shape.kernel == KernelKind::Linear;
                self.count = if is_linear { left } else { left.min(self.values.len()) };
                left -= self.count;
            }
            if let Some(stage) = stage {
                (stage.run)(parts, self);
            }
            step += 1;
            if step == BLOCK_STEPS.end && left != 0 {
                step = BLOCK_STEPS.start;
            }
        }
    }

    /// This block's kernel values.
    #[inline(always)]
    pub(crate) fn block(&mut self) -> &mut [i32] {
        split_mut(self.values, self.count).0
    }

    /// What the coefficients multiply, and the sums that they go to. A linear model's are its lanes.
    #[inline(always)]
    pub(crate) fn terms(&mut self, parts: &Parts<'_>) -> (&[i32], &mut [i64]) {
        let is_linear = parts.shape.kernel == KernelKind::Linear;
        (split_mut(if is_linear { self.lanes } else { self.values }, self.count).0, self.sums)
    }

    /// The first `count` lanes, and the zeros that fill their last group.
    #[inline(always)]
    pub(crate) fn groups(&mut self, count: usize) -> &mut [[i32; GROUP]] {
        split_mut(self.lanes.as_chunks_mut().0, (count + GROUP - 1) / GROUP).0
    }
}
