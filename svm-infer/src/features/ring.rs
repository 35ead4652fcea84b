//! The newest samples of the channels that the model uses.

use crate::memory::{cast, split};
use bytemuck::{Pod, Zeroable};

/// What a stream keeps of one channel besides its samples.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Source {
    /// With the next two, the [`Scale`](crate::format::Scale) from the sensor's counts to the model's.
    pub offset: i32,
    pub multiplier: u16,
    pub ceiling: u8,
    /// Its row of the ring, or [`Source::IGNORED`].
    pub row: u8,
    /// The window's sum, for later channels' correlations.
    pub sum: i32,
    /// log2(n · standard deviation), with 16 fraction bits, for the same.
    pub log_spread: i32,
}

impl Source {
    pub const IGNORED: u8 = u8::MAX;
}

#[repr(C)]
pub(crate) struct Ring<'a> {
    /// Where the next sample goes; in a full ring, the oldest sample.
    pub next: u16,
    /// Samples a row.
    pub length: u16,
    /// That, rounded up to even so that every row is aligned. A row of odd length ends in a zero.
    pub stride: u16,
    /// The samples that sums are taken over: a whole row, or else the newest hop or step.
    pub span: u16,
    /// Where those start in a row.
    pub start: u16,
    /// In pairs of samples.
    pub rows: &'a mut [u32],
    pub sources: &'a mut [Source],
}

impl Ring<'_> {
    /// A channel's row from sample `start` on, which is even.
    #[inline(always)]
    fn row(&self, channel: usize, start: usize) -> &[u32] {
        let row = self.sources.get(channel).map_or(0, |source| usize::from(source.row));
        split(self.rows, (row * usize::from(self.stride) + start) / 2).1
    }

    /// A channel's span as it is stored.
    #[cfg_attr(isa = "dsp", inline(always))]
    #[cfg_attr(not(isa = "dsp"), inline(never))]
    pub fn span(&self, channel: usize) -> &[u32] {
        split(self.row(channel, self.start.into()), (usize::from(self.span) + 1) / 2).0
    }

    /// A channel's `count` samples that end `back` before its newest, oldest first, in two pieces.
    #[inline(never)]
    pub fn pieces(&self, channel: usize, back: usize, count: usize) -> [&[i16]; 2] {
        let length = usize::from(self.length);
        let row = split(cast(self.row(channel, 0)), length).0;
        let start = usize::from(self.next) + length - back - count;
        let rest = split(row, if start >= length { start - length } else { start }).1;
        let older = rest.get(..count).unwrap_or(rest);
        [older, split(row, count - older.len()).0]
    }

    /// All of a channel's samples.
    #[inline(always)]
    pub fn all(&self, channel: usize) -> [&[i16]; 2] {
        self.pieces(channel, 0, self.length.into())
    }
}
