//! The device section's wire format, shared with the encoder. `docs/model-format.md` specifies it.
//!
//! Firmware needs nothing from this module.

use crate::Error;
pub use crate::couple::{MOST_SWEEPS, couple};
pub use crate::decide::{evidence, winner};
pub use crate::guard::distance_within;
pub use crate::workspace::BLOCK;
use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The first bytes of every model.
pub const MAGIC: [u8; 4] = *b"mSVM";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u16 = 1;
/// Length of the [`Header`].
pub const HEADER_BYTES: usize = 12;
/// Longest device section.
pub const MAX_SECTION_BYTES: usize = 64 << 20;
/// Most inputs.
pub const MAX_FEATURES: usize = 10_000;
/// Most classes.
pub const MAX_CLASSES: usize = 256;
/// Most vectors.
pub const MAX_VECTORS: usize = 1 << 20;
/// Highest polynomial degree.
pub const MAX_DEGREE: u32 = 10;
/// Vectors are stored, and evaluated, this many at a time.
pub const GROUP: usize = 4;

/// What a model that [`saturates`](Shape::saturates) holds its lanes to: from minus this to one less.
pub const SATURATION: i32 = 1 << 11;

/// CRC-32 as in zlib.
pub fn checksum(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32, crc::Table<16>> =
        crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);
    if cfg!(target_os = "none") { checksum_by_nibbles(bytes) } else { CRC.checksum(bytes) }
}

/// The crate's smallest table takes a kilobyte, and with none it is six times slower than this.
fn checksum_by_nibbles(bytes: &[u8]) -> u32 {
    static TABLE: [u32; 16] = {
        let (full, mut table, mut nibble) =
            (crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).table()[0], [0; 16], 0);
        while nibble < 16 {
            table[nibble] = full[16 * nibble];
            nibble += 1;
        }
        table
    };
    let step = |state: u32| state >> 4 ^ TABLE[state as usize % 16];
    !bytes.iter().fold(!0, |state, &byte| step(step(state ^ u32::from(byte))))
}

/// The fixed start of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Whether the file goes on with a host section.
    pub has_host_section: bool,
    /// Length of the device section, with this header and the checksum.
    pub length: u32,
}

impl Header {
    /// Reads a header, refusing other files and newer versions.
    pub const fn parse(bytes: &[u8; HEADER_BYTES]) -> Result<Self, Error> {
        let [m0, m1, m2, m3, v0, v1, flags, _, l0, l1, l2, l3] = *bytes;
        if u32::from_le_bytes([m0, m1, m2, m3]) != u32::from_le_bytes(MAGIC) {
            return Err(Error::NotAModel);
        }
        if u16::from_le_bytes([v0, v1]) > VERSION {
            return Err(Error::TooNew);
        }
        Ok(Self { has_host_section: flags & 1 != 0, length: u32::from_le_bytes([l0, l1, l2, l3]) })
    }

    /// The header as it is stored.
    pub const fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let [m0, m1, m2, m3] = MAGIC;
        let [v0, v1] = VERSION.to_le_bytes();
        let [l0, l1, l2, l3] = self.length.to_le_bytes();
        [m0, m1, m2, m3, v0, v1, self.has_host_section as u8, 0, l0, l1, l2, l3]
    }
}

/// The tag before each part of the body.
pub mod tag {
    /// One byte with no payload, which aligns the next part.
    pub const PADDING: u8 = 0;
    /// A [`Shape`](super::Shape).
    pub const SHAPE: u8 = 1;
    /// One scaler entry a feature.
    pub const SCALER: u8 = 2;
    /// The matrix that shortens the input.
    pub const PROJECTION: u8 = 3;
    /// The support vectors.
    pub const VECTORS: u8 = 4;
    /// The coefficients αᵢyᵢ, or a linear model's weights.
    pub const COEFFICIENTS: u8 = 5;
    /// A bias for each output and then, in fixed point, a shift for each.
    pub const OUTPUTS: u8 = 6;
    /// Boxes round the training data.
    pub const GUARD: u8 = 7;
    /// Class names, each ended by a zero byte.
    pub const NAMES: u8 = 8;
    /// A [`Windowing`](super::Windowing), its channels and its feature mask.
    pub const RECORDING: u8 = 9;
    /// Unknown tags below this are refused; from here up they are passed over.
    pub const FIRST_OPTIONAL: u8 = 128;
}

/// K(x, z).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, CheckedBitPattern, NoUninit,
)]
#[repr(u8)]
pub enum KernelKind {
    /// x·z, collapsed to one weight vector an output.
    #[default]
    Linear,
    /// (γ x·z + c)^d
    Polynomial,
    /// exp(−γ |x − z|²)
    Rbf,
    /// tanh(γ x·z + c)
    Sigmoid,
}

/// What the outputs mean.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, CheckedBitPattern, NoUninit,
)]
#[repr(u8)]
pub enum Decision {
    /// One output a pair of classes, in the order (0,1), (0,2) … (1,2) …; above zero is a vote
    /// for the first of the pair. The most votes win, and of those the first class.
    #[default]
    Vote,
    /// One output a class; the highest wins.
    Highest,
    /// One output; above zero is `normal`, else `anomaly`.
    Anomaly,
    /// One output, the predicted value.
    Regression,
    /// As `Vote`, but each output is the natural log of the odds of the pair's first class. These
    /// are coupled into probabilities as LIBSVM does, and the most probable class wins.
    Coupled,
}

/// Bytes a stored number takes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, CheckedBitPattern, NoUninit,
)]
#[repr(u8)]
pub enum Width {
    /// One byte.
    Byte,
    /// Two bytes.
    Half,
    /// Four bytes; all numbers of an f32 model.
    #[default]
    Word,
}

impl Width {
    /// 1, 2 or 4.
    pub const fn bytes(self) -> usize {
        1 << self as usize
    }

    /// What a vector's coordinate of zero is stored as. Narrow coordinates are unsigned because
    /// a Cortex-M0 loads those faster.
    pub const fn zero(self) -> i32 {
        match self {
            Self::Byte => 128,
            Self::Half => 16_384,
            Self::Word => 0,
        }
    }

    /// Fraction bits of the kernel values that coefficients of this width multiply.
    pub const fn value_bits(self) -> u32 {
        if matches!(self, Self::Word) { 28 } else { 23 }
    }

    /// Words that hold [`GROUP`] vectors of `lanes` coordinates and their leads.
    pub const fn group_words(self, lanes: usize) -> usize {
        ((lanes + 1) | 1) * self.bytes()
    }
}

/// Sizes and settings, read in place. In an f32 model some fields hold the bits of an `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct Shape {
    /// f32 rather than fixed point.
    pub float: bool,
    /// The kernel.
    pub kernel: KernelKind,
    /// What the outputs mean.
    pub decision: Decision,
    /// Scaler entries are [`ShortScale`]s rather than [`Scale`]s.
    pub short_scaler: bool,
    /// Width of a vector's coordinates.
    pub vector_width: Width,
    /// Width of a coefficient.
    pub coefficient_width: Width,
    /// Coefficients are listed by vector, each with its output, rather than as a full matrix.
    pub sparse: bool,
    /// Polynomial degree.
    pub degree: u8,
    /// Length of the projected input, a multiple of [`GROUP`]; 0 without a projection.
    pub projected: u8,
    /// Right shift after the projection.
    pub projection_shift: u8,
    /// Right shift that turns |u|² (or, for word vectors, a whole sum) into the kernel's argument.
    pub sum_shift: u8,
    /// Fraction bits of the kernel's argument.
    pub argument_bits: u8,
    /// Right shift from scaled inputs to the units of the guard's boxes.
    pub guard_shift: u8,
    /// Fraction bits of a score.
    pub score_bits: i8,
    /// A prediction less probable than this, with 15 fraction bits, is unsure.
    pub least_confidence: u16,
    /// Inputs.
    pub features: u32,
    /// Classes; 0 for regression.
    pub classes: u16,
    /// Lanes are held to ±[`SATURATION`] before the projection, which tames heavy tails.
    pub saturates: bool,
    /// Zero.
    pub spare: u8,
    /// Vectors, without the padding to a whole group; 0 for a linear model.
    pub vectors: u32,
    /// Scaled inputs are clipped to ± this. In an f32 model, the factor to the guard's units.
    pub input_limit: u32,
    /// Inputs whose shifted |u|² passes this are pulled in, so that no 32-bit sum overflows.
    pub energy_limit: u32,
    /// Multiplies each vector's lead (signed). In an f32 model, γ.
    pub lead: u32,
    /// Added to every argument (signed). In an f32 model, c.
    pub offset: u32,
    /// An input further than this from every box is unfamiliar; 0 turns the check off.
    pub guard_limit: u32,
    /// Halvings of probability for each unit of score, with 16 fraction bits; 0 if not calibrated.
    pub sharpness: u32,
}

impl Shape {
    /// Scores a prediction has.
    pub const fn outputs(&self) -> usize {
        let classes = self.classes as usize;
        match self.decision {
            Decision::Vote | Decision::Coupled => classes * classes.saturating_sub(1) / 2,
            Decision::Highest => classes,
            Decision::Anomaly | Decision::Regression => 1,
        }
    }

    /// Coordinates of a vector.
    pub const fn lanes(&self) -> usize {
        (if self.projected == 0 { self.features } else { self.projected as u32 }) as usize
    }

    /// Values that the coefficients multiply, with padding: kernel values, or a linear model's inputs.
    pub const fn terms(&self) -> usize {
        let count =
            if matches!(self.kernel, KernelKind::Linear) { self.features } else { self.vectors };
        (count as usize + GROUP - 1) & !(GROUP - 1)
    }
}

/// Scales one input: u = round(x · multiplier · 2^(141 − ceiling)) + offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Scale {
    /// Added last.
    pub offset: i32,
    /// Zero for an input that is ignored.
    pub multiplier: u16,
    /// An `f32` with this exponent field, or a greater one, is out of range. At most 255 in a model.
    pub ceiling: i16,
}

impl Scale {
    /// The ceiling at which the multiplier is the factor itself.
    pub const UNIT_CEILING: i16 = 141;

    /// Multiplies by `multiplier` · 2^(−`halvings`).
    pub const fn new(multiplier: u16, halvings: i16) -> Self {
        Self { offset: 0, multiplier, ceiling: Self::UNIT_CEILING + halvings }
    }
}

/// A [`Scale`] in half the space, for models that were trained through its rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct ShortScale {
    /// The offset divided by 16.
    pub offset: i16,
    /// The multiplier divided by 256.
    pub multiplier: u8,
    /// As in [`Scale`].
    pub ceiling: u8,
}

impl From<ShortScale> for Scale {
    #[inline(always)]
    fn from(short: ShortScale) -> Self {
        Self {
            offset: i32::from(short.offset) << 4,
            multiplier: u16::from(short.multiplier) << 8,
            ceiling: short.ceiling.into(),
        }
    }
}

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
    /// Samples a window may have.
    pub const WINDOWS: core::ops::RangeInclusive<u16> = 8..=4096;
    /// Most channels.
    pub const MAX_CHANNELS: u16 = 32;
    /// Most segments.
    pub const MAX_SEGMENTS: u16 = 16;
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

#[cfg(test)]
#[test]
fn both_checksums_give_the_standard_check_value() {
    assert_eq!([checksum(b"123456789"), checksum_by_nibbles(b"123456789")], [0xCBF4_3926; 2]);
}
