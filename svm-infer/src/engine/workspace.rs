//! The memory of one prediction.

use crate::Error;
use crate::format::GROUP;
use crate::format::load::Parts;
use crate::memory::{SLACK, cast_mut};

/// Kernel values are made, then summed, this many at a time.
pub const BLOCK: usize = 64;

/// The arrays that one prediction works in.
pub struct Workspace<'w> {
    /// One accumulator an output; afterwards the scores, packed at the start.
    pub(crate) sums: &'w mut [i64],
    /// The scaled inputs, padded to a whole group; afterwards each class's evidence.
    pub(crate) lanes: &'w mut [i32],
    /// The projected input and one block of kernel values.
    pub(crate) values: &'w mut [i32],
}

impl<'w> Workspace<'w> {
    /// In double words.
    #[inline(always)]
    fn lengths(parts: &Parts<'_>) -> [usize; 3] {
        let shape = parts.shape;
        let words = |count: u32| ((count as usize + GROUP - 1) & !(GROUP - 1)) / 2;
        let block = words(shape.vectors).min(BLOCK / 2);
        let lanes = words(shape.features.max(shape.classes.into()));
        [parts.outputs, lanes, usize::from(shape.projected) / 2 + block]
    }

    #[inline(always)]
    pub(crate) fn bytes(parts: &Parts<'_>) -> usize {
        let [sums, lanes, values] = Self::lengths(parts);
        SLACK + 8 * (sums + lanes + values)
    }

    #[inline(always)]
    pub(crate) fn new(parts: &Parts<'_>, memory: &'w mut [u8]) -> Result<Self, Error> {
        let ([sums, lanes, values], needed) = (Self::lengths(parts), Self::bytes(parts));
        let divide = |memory: &'w mut [u8]| {
            let all: &mut [i64] = bytemuck::pod_align_to_mut(memory.get_mut(..needed)?).1;
            let (sums, rest) = all.split_at_mut_checked(sums)?;
            let (lanes, rest) = rest.split_at_mut_checked(lanes)?;
            Some(Self { sums, lanes: cast_mut(lanes), values: cast_mut(rest.get_mut(..values)?) })
        };
        divide(memory).ok_or(Error::BufferTooSmall { needed: needed as u32 })
    }
}
