//! Divides the caller's memory.

use crate::Error;
use crate::format::{GROUP, KernelKind, Shape};
use bytemuck::Pod;

/// Kernel values are made, then summed, this many at a time.
pub(crate) const BLOCK: usize = 64;
/// Bytes that aligning a caller's buffer to 8 can cost.
pub(crate) const SLACK: usize = 7;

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
    fn lengths(shape: &Shape) -> [usize; 3] {
        let block = if shape.kernel == KernelKind::Linear { 0 } else { shape.terms().min(BLOCK) };
        let lanes = (shape.features.max(shape.classes) as usize + GROUP - 1) & !(GROUP - 1);
        [shape.outputs(), lanes, shape.projected as usize + block]
    }

    fn total([sums, lanes, values]: [usize; 3]) -> usize {
        SLACK + 8 * sums + 4 * (lanes + values)
    }

    pub(crate) fn bytes(shape: &Shape) -> usize {
        Self::total(Self::lengths(shape))
    }

    #[inline(always)]
    pub(crate) fn new(shape: &Shape, memory: &'w mut [u8]) -> Result<Self, Error> {
        let [sums, lanes, values] = Self::lengths(shape);
        let mut arena = Arena::new(memory, Self::total([sums, lanes, values]))?;
        Ok(Self { sums: arena.take(sums), lanes: arena.take(lanes), values: arena.take(values) })
    }
}

/// Hands out consecutive arrays from a byte buffer. Take the most aligned types first.
pub(crate) struct Arena<'w>(pub(crate) &'w mut [u8]);

impl<'w> Arena<'w> {
    /// `needed` includes [`SLACK`], so that success never depends on the buffer's address.
    #[inline(always)]
    pub(crate) fn new(memory: &'w mut [u8], needed: usize) -> Result<Self, Error> {
        if memory.len() < needed {
            return Err(Error::BufferTooSmall { needed: needed as u32 });
        }
        let skipped = memory.as_ptr().addr().wrapping_neg() % 8;
        Ok(Self(memory.get_mut(skipped..).unwrap_or_default()))
    }

    #[inline(always)]
    pub(crate) fn take<T: Pod>(&mut self, count: usize) -> &'w mut [T] {
        cast_mut(self.take_bytes(count * size_of::<T>()))
    }

    #[inline(never)]
    fn take_bytes(&mut self, count: usize) -> &'w mut [u8] {
        self.0.split_off_mut(..count).unwrap_or_default()
    }
}

// The sizes given to these were checked on loading. They return empty slices where the standard
// functions would panic, which keeps panic machinery out of the firmware.

#[inline(always)]
pub(crate) fn split<T>(slice: &[T], at: usize) -> (&[T], &[T]) {
    slice.split_at_checked(at).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn split_mut<T>(slice: &mut [T], at: usize) -> (&mut [T], &mut [T]) {
    slice.split_at_mut_checked(at).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn cast<A: Pod, B: Pod>(slice: &[A]) -> &[B] {
    bytemuck::try_cast_slice(slice).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn cast_mut<A: Pod, B: Pod>(slice: &mut [A]) -> &mut [B] {
    bytemuck::try_cast_slice_mut(slice).unwrap_or_default()
}
