//! The inner loops, for each instruction set. `build.rs` chooses one.
//!
//! [`portable`] defines what every routine computes. A back end replaces those that it does
//! better, with results that are equal bit for bit; `compare` checks that on the host and in QEMU.
#![allow(unsafe_code)]

pub(crate) mod boxes;
#[cfg(any(isa = "dsp", isa = "helium"))]
mod dsp_fft;
#[allow(dead_code, reason = "the DSP back end replaces its loops")]
mod fft;
#[allow(dead_code, unused_imports, reason = "each back end replaces some routines")]
mod portable;
pub(crate) mod real;

#[cfg(any(isa = "thumb1", isa = "thumb2", isa = "dsp", isa = "helium"))]
mod arm;
#[cfg(any(isa = "dsp", isa = "helium"))]
#[allow(dead_code, unused_imports, reason = "Helium replaces some routines")]
mod dsp;
#[cfg(isa = "helium")]
mod helium;
#[cfg(isa = "sse2")]
mod sse2;
#[cfg(isa = "thumb1")]
mod thumb1;
#[cfg(any(isa = "thumb2", isa = "dsp", isa = "helium"))]
#[allow(dead_code, unused_imports, reason = "later cores replace some routines")]
mod thumb2;

#[cfg(isa = "dsp")]
use dsp as chosen;
#[cfg(isa = "helium")]
use helium as chosen;
#[cfg(isa = "portable")]
use portable as chosen;
#[cfg(isa = "sse2")]
use sse2 as chosen;
#[cfg(isa = "thumb1")]
use thumb1 as chosen;
#[cfg(isa = "thumb2")]
use thumb2 as chosen;

// A back end's own items shadow the portable ones that it imports.
pub(crate) use chosen::{
    add_leaves, byte_products, centre, clear, count_hits, cross_sum, divide, energy, extend_paths,
    gaussians, half_products, is_near_a_box, mul_high, mul_mantissa, mul_twiddle, mul_wide,
    normalise, pack, scale, scale_short, scatter, shift_right_or_zero, short_products, split_all,
    split_to_pairs, square, summarise, taper, weighted_sum,
};

pub(crate) use portable::under_taps;

pub(crate) use fft::{Twiddle, add_energy, add_to_band};

use crate::format::bank::Template;

/// An input ready to be multiplied by vectors.
pub(crate) struct Operand<'a> {
    /// An even number of 16-bit lanes, as [`pack`] left them.
    pub lanes: &'a [i32],
    /// Multiplies each vector's lead.
    pub lead: i32,
    /// Starts each sum.
    pub offset: i32,
}

/// The outputs of a shape filter that pass its threshold. Each word holds two counts, one for each half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hits {
    pub count: u32,
    /// The sum of the count after each word, which weighs a hit by the words from it to the end.
    pub running: u32,
}

/// The words of a level from which a filter's three taps of 2 start. Each is at most [`Hits::REACH`].
pub(crate) type Taps = [u8; 3];

impl Hits {
    /// The most words that a tap lies past its sum.
    pub const REACH: usize = 18;
    /// With more words than this, `running` could pass 16 bits.
    pub const MOST_WORDS: usize = 256;
}

/// For each point that a template's step may be matched with, the cost of the best path to it; and then
/// `i32::MAX`.
pub(crate) type PathCosts = [i32; Template::PLACES + 1];
/// Keeps the top byte of a step's products above zero, and the lower bytes from borrowing from it.
const STEP_BIAS: i32 = 54 << 24 | 1 << 23;

/// What one pass over a channel finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    pub sum: i32,
    pub least: i32,
    pub most: i32,
}

/// Counts the times that a signal passes from below its mean to not below, or back.
#[derive(Clone, Copy)]
pub(crate) struct Crossings {
    /// 2 to the fraction bits of the centred samples; at most 256.
    pub unit: i32,
    pub mean: i32,
    pub previous: i32,
    pub count: i32,
}

impl Crossings {
    /// Returns the sample less the mean.
    #[inline(always)]
    pub fn step(&mut self, sample: i16) -> i32 {
        let centred = i32::from(sample) * self.unit - self.mean;
        self.count += ((centred ^ self.previous) as u32 >> 31) as i32;
        self.previous = centred;
        centred
    }
}

/// A stored coefficient.
pub(crate) trait Coefficient: bytemuck::Pod + Into<i32> {
    /// Whether it has at most 16 bits, so that the values it meets are within ±2²³.
    const NARROW: bool = size_of::<Self>() < 4;

    /// The same bits as an unsigned number.
    #[inline(always)]
    fn unsigned(self) -> usize {
        (self.into() as u32 & (u32::MAX >> (32 - 8 * size_of::<Self>()))) as usize
    }

    #[inline(always)]
    fn times(self, value: i32) -> i64 {
        if Self::NARROW {
            chosen::mul_narrow(value, self.into())
        } else {
            mul_wide(value, self.into())
        }
    }
}

impl Coefficient for i8 {}
impl Coefficient for i16 {}
impl Coefficient for i32 {}

#[cfg(any(test, compare_routines))]
pub(crate) mod compare;
#[cfg(test)]
mod tests;
