//! The space in which inputs are judged familiar, and in which a device learns.
//!
//! The part is a [`SpaceHeader`], its [`Axis`] records, its centres and the whitening matrix.

use super::{Shape, ShortScale};
use bytemuck::{Pod, Zeroable};

/// The sizes and settings of a space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct SpaceHeader {
    /// Coordinates of a position.
    pub axes: u16,
    /// One a class for a classifier; else any number.
    pub centres: u16,
    /// The first axes, which the matrix mixes. If there are any, only they judge what is familiar.
    pub whitened: u8,
    /// Steps of each gap that do not count.
    pub slack: u8,
    /// Right shift of the winning score, before it meets its weight.
    pub score_shift: u8,
    /// A trained centre's distance counts for this many 128ths beside a learned one's; 0 if the model
    /// does not learn.
    pub handicap: u8,
    /// What each step of the shifted score adds to the limit.
    pub score_weight: u16,
    /// The part of normal inputs that may pass a learned threshold, with 16 fraction bits.
    pub false_alarms: u16,
    /// An input is unfamiliar if log2 of its distance, with 16 fraction bits, passes this.
    pub limit: i32,
    /// An input within this distance of a learned centre is familiar.
    pub near: u32,
}

/// Makes one coordinate from one input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// The input's place in the low 14 bits, [`Axis::LOGARITHMIC`] and [`Axis::RISING`].
    pub form: u16,
    /// From the input, or its logarithm, to steps.
    pub scale: ShortScale,
}

impl Axis {
    /// The input's logarithm is scaled in its place.
    pub const LOGARITHMIC: u16 = 1 << 14;
    /// A fall counts for half, and a rise of z deviations for z + z²/4. The logarithm of a band's power
    /// falls far by chance, and next to never rises so.
    pub const RISING: u16 = 1 << 15;

    /// The input's place.
    #[inline(always)]
    pub const fn input(self) -> usize {
        (self.form % Self::LOGARITHMIC) as usize
    }

    /// About 256 · log2 of the `f32` with these bits, plus a constant. Values stop falling at 256.
    #[inline(always)]
    pub fn logarithm(bits: u32) -> i32 {
        (bits as i32).max(256f32.to_bits() as i32) >> 15
    }
}

/// A space's arrays, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Space<'a> {
    /// Sizes and settings.
    pub header: &'a SpaceHeader,
    /// One for each coordinate.
    pub axes: &'a [Axis],
    /// Centre after centre.
    pub centres: &'a [i16],
    /// Lower triangular, row after row, with [`Space::MATRIX_BITS`] fraction bits.
    pub matrix: &'a [i8],
}

impl<'a> Space<'a> {
    /// Steps in one standard deviation within a class.
    pub const STEPS: i32 = 32;
    /// Fraction bits of the matrix.
    pub const MATRIX_BITS: u32 = 5;
    /// Most axes.
    pub const MAX_AXES: usize = 512;

    /// Divides the part into its arrays; `None` if it is too short for them.
    #[inline(never)]
    pub fn new(part: &'a [u8]) -> Option<Self> {
        let (header, mut rest) = part.split_at_checked(size_of::<SpaceHeader>())?;
        let header: &SpaceHeader = bytemuck::try_from_bytes(header).ok()?;
        let axes = usize::from(header.axes).min(Self::MAX_AXES);
        let mut take = |bytes: usize| rest.split_off(..bytes);
        Some(Self {
            header,
            axes: bytemuck::try_cast_slice(take(axes * size_of::<Axis>())?).ok()?,
            centres: bytemuck::try_cast_slice(take(2 * axes * usize::from(header.centres))?)
                .ok()?,
            matrix: bytemuck::cast_slice(take(Self::matrix_bytes(header.whitened.into()))?),
        })
    }

    /// The size of the matrix for so many whitened axes.
    pub const fn matrix_bytes(whitened: usize) -> usize {
        whitened * (whitened + 1) / 2
    }

    /// The words of lanes that a prediction needs for a position, and for each class's evidence before it.
    #[inline(always)]
    pub(crate) const fn room(axes: usize, shape: &Shape) -> usize {
        shape.classes as usize + (axes + 1) / 2
    }

    /// A trained centre; empty if there is no such one.
    #[inline(always)]
    pub fn centre(&self, index: usize) -> &'a [i16] {
        let rest =
            self.centres.get(index.min(u16::MAX.into()) * self.axes.len()..).unwrap_or_default();
        rest.get(..self.axes.len()).unwrap_or_default()
    }
}

/// What a device has learned starts with this. Its slots follow, each a count of examples and then
/// their mean position, and then a checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StateHeader {
    /// Tells the model that it belongs to.
    pub model: u32,
    /// One for each class, or for each normal state of an anomaly model.
    pub slots: u16,
    /// How many normal inputs' distances were measured, up to a limit.
    pub measured: u16,
    /// The greatest of those distances, falling.
    pub furthest: [u32; 8],
}

impl StateHeader {
    /// The words of a state with so many slots and axes.
    pub const fn words(slots: usize, axes: usize) -> usize {
        size_of::<Self>() / 4 + (slots * (1 + axes) + 1) / 2 + 1
    }
}
