//! A window's features, in integers, one file a family. The host trains on this same code.

pub(crate) mod bands;
pub(crate) mod fourier;
mod recording;
pub(crate) mod shape;
pub(crate) mod statistics;

pub use recording::Recording;

use crate::memory::{cast, split};

/// A window that reaches ± this counts as clipped.
pub(crate) const FULL_SCALE: i32 = i16::MAX as i32;

/// The newest samples of every channel.
#[derive(Clone, Copy)]
pub(crate) struct Ring<'a> {
    /// One row a channel, in pairs of samples; a row of odd length ends in a zero.
    pub rows: &'a [u32],
    pub length: usize,
    /// Where each row's oldest sample is.
    pub oldest: usize,
}

impl<'a> Ring<'a> {
    /// A channel's row as it is stored.
    #[inline(always)]
    pub fn row(&self, channel: usize) -> &'a [u32] {
        let words = self.length.div_ceil(2);
        split(split(self.rows, channel * words).1, words).0
    }

    /// A channel's samples, oldest first, in two pieces.
    #[inline(always)]
    pub fn pieces(&self, channel: usize) -> [&'a [i16]; 2] {
        let (newer, older) = split(split(cast(self.row(channel)), self.length).0, self.oldest);
        [older, newer]
    }
}

/// Where the next features go.
pub(crate) struct Slots<'a>(pub core::slice::IterMut<'a, i32>);

impl Slots<'_> {
    #[inline(always)]
    pub fn put(&mut self, value: i32) {
        self.0.next().into_iter().for_each(|slot| *slot = value);
    }
}
