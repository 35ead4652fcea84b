//! How samples become windows, and which statistics are taken of each channel.

use bytemuck::{Pod, Zeroable};

/// How samples become windows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Windowing {
    /// Samples a second, in thousandths; 0 if unknown.
    pub rate_millihertz: u32,
    /// Samples a window.
    pub window: u16,
    /// Samples from one window's start to the next.
    pub hop: u16,
    /// Values a sample.
    pub channels: u16,
    /// Equal parts of the window whose means can be features.
    pub segments: u16,
}

impl Windowing {
    /// Samples a window may have, unless it is analysed frame by frame as they arrive.
    pub const WINDOWS: core::ops::RangeInclusive<u16> = 8..=4096;
    /// Most channels.
    pub const MAX_CHANNELS: u16 = 32;
    /// Most segments.
    pub const MAX_SEGMENTS: u16 = 16;
}

/// Overlapping windows share their hops, so each hop's sums are kept and its samples need not be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Hops {
    /// Hops in a window before its last; 0 if each window is computed whole.
    pub past: u8,
    /// Low bits that are dropped from a hop's sum of products, so that it fits one number and not two;
    /// 0 to keep it whole. If it is not 0, a prediction may also work in the samples' memory.
    pub dropped_bits: u8,
    /// Numbers that are kept of each of those.
    pub sums: u16,
}

impl Hops {
    /// Most hops in a window.
    pub const MOST: u8 = 16;
}

/// One channel of a recording: its scale, and which features are computed from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Channel {
    /// Counts in one unit of the training data.
    pub counts_per_unit: f32,
    /// Subtracted from the counts, so that a small signal on a large level fits 16 bits.
    pub zero: i32,
    /// Bits from [`feature`].
    pub features: u32,
    /// Bit j asks for the correlation with the earlier channel j.
    pub correlations: u32,
}

/// Bits of [`Channel::features`], in the order that the features are computed.
pub mod feature {
    /// Mean, in 1/256 counts.
    pub const MEAN: u32 = 1;
    /// Standard deviation, in 1/256 counts.
    pub const DEVIATION: u32 = 1 << 1;
    /// Least sample.
    pub const MIN: u32 = 1 << 2;
    /// Greatest sample.
    pub const MAX: u32 = 1 << 3;
    /// Times that the signal crosses its mean.
    pub const CROSSINGS: u32 = 1 << 4;
    /// The bit of the lowest of five octave bands, each log2(1 + RMS) with 16 fraction bits.
    pub const FIRST_BAND: u32 = 5;
    /// All five bands.
    pub const BANDS: u32 = 0b11111 << FIRST_BAND;
    /// The bit of the first segment's mean, in 1/256 counts.
    pub const FIRST_SEGMENT: u32 = 10;
}

/// The hold times of events, in windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Holds {
    /// An event starts once its class leads by this many.
    pub start: u8,
    /// It ends after this many without its class.
    pub end: u8,
}
