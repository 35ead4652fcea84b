//! The kind of each stage that a model has, from samples to a class.

use super::{Decision, Shape, Width};
use bytemuck::{CheckedBitPattern, NoUninit};

/// Where the features come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(u8)]
pub enum FrontEnd {
    /// The firmware gives them.
    Table,
    /// Statistics of each channel of a window.
    Statistics,
    /// Those, and then a [`Bank`](super::bank::Bank) of learned features.
    Bank,
}

/// What is done to the features before the kernel sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(u8)]
pub enum Transform {
    /// Each is scaled.
    Scale,
    /// Each is scaled, and a matrix then shortens them.
    Project,
    /// In f32, each is scaled and held to a limit. Fixed point always has such a limit.
    Saturate,
    /// [Curves](super::curves) make the features, and then as `Scale`.
    CurveAndScale,
    /// Curves, and then as `Project`.
    CurveAndProject,
    /// Curves, and then as `Saturate`.
    CurveAndSaturate,
}

/// How the vectors and coefficients are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(u8)]
pub enum KernelSum {
    /// Support vectors, rounded to integers.
    Rounded,
    /// Gaussian vectors that were learned as single bytes. Only these may have a short scaler, a
    /// projection, or no box.
    Distilled,
    /// Support vectors in f32.
    Float,
}

impl KernelSum {
    /// The kind that integer coefficients of this width belong to.
    #[inline(always)]
    pub const fn with(coefficients: Width) -> Self {
        if matches!(coefficients, Width::Byte) { Self::Distilled } else { Self::Rounded }
    }
}

/// How unfamiliar input is noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(u8)]
pub enum Novelty {
    /// It is not.
    None,
    /// By its distance from boxes round the training data or, with no box, from their mean.
    Boxes,
    /// By its distance from a centre in a [space](super::space).
    Distance,
    /// By that, and by the centres that `microsvm adapt` learned.
    Learned,
}

impl Novelty {
    /// The kind of a model of this shape, with or without those parts.
    #[inline(always)]
    pub const fn new(shape: &Shape, has_space: bool, has_learned: bool) -> Self {
        match (has_space, has_learned, shape.guard_limit) {
            (true, true, _) => Self::Learned,
            (true, false, _) => Self::Distance,
            (false, _, 0) => Self::None,
            _ => Self::Boxes,
        }
    }
}

/// A model's stages. A runtime refuses a kind that it does not know as too new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct Stages {
    /// Where the features come from.
    pub front_end: FrontEnd,
    /// What is done to them.
    pub transform: Transform,
    /// How the sum is stored.
    pub sum: KernelSum,
    /// What its outputs mean.
    pub decision: Decision,
    /// How unfamiliar input is noticed.
    pub novelty: Novelty,
}

impl Stages {
    /// The stages that go with this shape.
    pub const fn new(
        front_end: FrontEnd,
        shape: &Shape,
        has_curves: bool,
        novelty: Novelty,
    ) -> Self {
        let transform = match (has_curves, shape.projected != 0, shape.float && shape.saturates) {
            (false, false, false) => Transform::Scale,
            (false, true, _) => Transform::Project,
            (false, false, true) => Transform::Saturate,
            (true, false, false) => Transform::CurveAndScale,
            (true, true, _) => Transform::CurveAndProject,
            (true, false, true) => Transform::CurveAndSaturate,
        };
        Self {
            front_end,
            transform,
            sum: if shape.float {
                KernelSum::Float
            } else {
                KernelSum::with(shape.coefficient_width)
            },
            decision: shape.decision,
            novelty,
        }
    }

    /// Whether these bytes are empty, or name only kinds that this release has.
    #[inline(always)]
    pub(crate) fn are_known(bytes: &[u8]) -> bool {
        const LAST: [u8; size_of::<Stages>()] = [
            FrontEnd::Bank as u8,
            Transform::CurveAndSaturate as u8,
            KernelSum::Float as u8,
            Decision::Coupled as u8,
            Novelty::Learned as u8,
        ];
        bytes.len() <= LAST.len() && bytes.iter().zip(&LAST).all(|(kind, last)| kind <= last)
    }

    /// Whether a model must state these. If the first release has them all, its shape tells them,
    /// and it leaves the part out so that that release runs it too.
    pub const fn must_be_stated(&self) -> bool {
        matches!(self.front_end, FrontEnd::Bank)
            || !matches!(self.transform, Transform::Scale | Transform::Project)
            || !matches!(self.novelty, Novelty::None | Novelty::Boxes)
    }
}
