//! The sizes and settings of the kernel sum, and the scaler's entries.

use super::GROUP;
use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};
use serde::{Deserialize, Serialize};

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

impl Decision {
    /// Whether the outputs choose among classes that examples were given of.
    #[inline(always)]
    pub const fn has_classes(self) -> bool {
        !matches!(self, Self::Anomaly | Self::Regression)
    }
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
    /// Lanes are held to ±[`SATURATION`](super::SATURATION) before the projection. In an f32 model
    /// they are held to the `energy_limit`.
    pub saturates: bool,
    /// A linear model whose scaling is folded into its weights, so that 16-bit inputs need none.
    pub folded: bool,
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
    /// A [folded](Self::folded) model's lanes are its inputs shifted left by this.
    pub const FOLDED_LANE_BITS: u32 = 12;
    /// Its scores are Σ weight · input shifted right by this, plus the bias.
    pub const FOLDED_SHIFT: u32 = 18;

    /// Whether these are the bytes of a shape, with every code and shift in its range.
    #[inline(always)]
    pub(super) const fn is_valid(bytes: &[u8]) -> bool {
        const ANY: u8 = u8::MAX;
        const DEGREE: u8 = super::MAX_DEGREE as u8;
        /// The greatest value of each byte, up to the last that has one.
        const MOST: [u8; 24] = [
            1, 3, 4, 1, 2, 2, 1, DEGREE, 64, 31, 31, 31, 31, ANY, ANY, ANY, ANY, ANY, 0, 0, ANY,
            ANY, 1, 1,
        ];
        let (mut place, most) = (0, &MOST);
        while bytes.len() == size_of::<Self>() && place < most.len() && bytes[place] <= most[place]
        {
            place += 1;
        }
        place == most.len()
    }

    /// The shape in these bytes.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn view(bytes: &[u8]) -> Option<&Self> {
        let start = bytes.as_ptr().cast::<Self>();
        // SAFETY: the length, each enum and each `bool` are checked, and it has no padding.
        (start.is_aligned() && Self::is_valid(bytes)).then(|| unsafe { &*start })
    }

    /// A copy of it, which the compiler can make.
    #[allow(unsafe_code)]
    pub(crate) const fn read(bytes: &[u8]) -> Option<Self> {
        if !Self::is_valid(bytes) {
            return None;
        }
        // SAFETY: as in `view`.
        Some(unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
    }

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

    /// Every entry of a [folded](Shape::folded) model.
    pub const FOLDED: Self = Self::new(0x8000, 15 - Shape::FOLDED_LANE_BITS as i16);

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

#[cfg(test)]
#[test]
fn only_bytes_that_are_a_shape_pass_as_one() {
    let is_shape = |bytes: &[u8]| bytemuck::checked::try_pod_read_unaligned::<Shape>(bytes).is_ok();
    for (place, value) in (0..size_of::<Shape>()).flat_map(|at| (0..=255).map(move |own| (at, own)))
    {
        let mut bytes = [0; size_of::<Shape>()];
        bytes[place] = value;
        assert!(is_shape(&bytes) || !Shape::is_valid(&bytes), "{value} at {place}");
    }
    assert!(Shape::is_valid(&[0; size_of::<Shape>()]) && !Shape::is_valid(&[0; 48]));
}
