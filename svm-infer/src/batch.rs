//! A prediction in two halves, so that a host can sum the kernel terms of many rows at once.

use crate::engine::Engine;
use crate::engine::fixed::arguments::pull_in;
use crate::engine::pass::{Pass, Verdict};
use crate::input::Values;
use crate::link::{BLOCK_STEPS, SCALING};
use crate::{Error, Model, Prediction, math};

/// A Gaussian model's input, up to where it meets the vectors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Begun {
    /// A vector z has the argument `offset` + the shape's lead · z's lead + lanes · z, modulo 2³².
    pub offset: i32,
    verdict: Verdict,
}

pub use crate::math::EXP2_SEGMENTS as SEGMENTS;

/// The place in [`SEGMENTS`] for an argument with so many fraction bits.
#[inline(always)]
pub fn segment_of(argument: i32, bits: u32) -> u8 {
    math::segment_of(argument as u32, bits)
}

/// The kernel's value for that argument, given its segment, unless coefficients are words.
#[inline(always)]
pub fn gaussian(argument: i32, bits: u32, segment: u32) -> i32 {
    math::on_segment(argument as u32, bits, |_| segment) as i32
}

impl<E: Engine> Model<'_, E> {
    /// Gives `lanes` those of one row, for a fixed-point Gaussian model of narrow vectors.
    #[doc(hidden)]
    pub fn begin<'l>(
        &self,
        row: &[f32],
        workspace: &mut [u8],
        lanes: impl Iterator<Item = &'l mut i32>,
    ) -> Result<Begun, Error> {
        let mut pass = self.start(row, workspace)?.0;
        // The last step before the vectors also packs the lanes, so only its first half is taken.
        let steps = self.steps.iter().take(BLOCK_STEPS.start - 1).skip(SCALING - 1);
        for stage in steps.flatten() {
            (stage.run)(&self.parts, &mut pass);
            if pass.is_nan() {
                return Err(Error::NotANumber);
            }
        }
        pull_in(&self.parts, &mut pass);
        lanes.zip(&*pass.lanes).for_each(|(slot, &lane)| *slot = lane);
        Ok(Begun { offset: pass.offset, verdict: pass.verdict })
    }

    /// Ends that prediction, given Σ coefficient · value for each output.
    #[doc(hidden)]
    pub fn end<'w>(
        &'w self,
        begun: Begun,
        row: &[f32],
        sums: impl Iterator<Item = i64>,
        workspace: &'w mut [u8],
    ) -> Result<Prediction<'w, E>, Error> {
        let mut pass = Pass::new(&self.parts, workspace)?;
        pass.inputs = Some(Values::Floats(row));
        pass.sums.iter_mut().zip(sums).for_each(|(slot, sum)| *slot = sum);
        pass.verdict = begun.verdict;
        self.finish(pass, BLOCK_STEPS.end)
    }
}
