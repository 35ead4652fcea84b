//! The choice of precision and kernel, made by type so that firmware links only what it uses.
//!
//! ```
//! use svm_infer::{Error, Model, engine::FixedRbf};
//!
//! fn open(bytes: &[u8]) -> Result<Model<'_, FixedRbf<16>>, Error> {
//!     Model::load(bytes)
//! }
//! ```

mod coupling;
pub(crate) mod decide;
mod fixed;
mod float;
mod sparse;
pub(crate) mod workspace;

// The host decides, and draws its boxes, with the device's own code.
#[doc(hidden)]
pub use {
    crate::isa::boxes::distance_within,
    coupling::{MOST_SWEEPS, couple},
    decide::{evidence, winner},
    workspace::BLOCK,
};

use crate::format::{KernelKind, Width};

/// A precision and a set of kernels. `microsvm inspect` names the smallest for a model.
pub trait Engine: sealed::Engine {}

pub(crate) const ANY: u8 = u8::MAX;

/// Integer arithmetic only. Without parameters it runs every fixed-point model.
///
/// `BITS` is the width of the coefficients: 16 for most models, 8 for those learned for a budget,
/// and 32 for the few that need it. `BANK` is whether streams can compute learned features.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<const KERNEL: u8 = ANY, const BITS: u8 = ANY, const BANK: bool = true>;
/// f32 arithmetic. Without a parameter it runs every kernel.
#[derive(Clone, Copy, Debug)]
pub struct Float<const KERNEL: u8 = ANY>;

impl<const KERNEL: u8, const BITS: u8, const BANK: bool> Engine for Fixed<KERNEL, BITS, BANK> {}
impl<const KERNEL: u8> Engine for Float<KERNEL> {}

/// Fixed point, linear models only.
pub type FixedLinear<const BITS: u8 = ANY> = Fixed<{ KernelKind::Linear as u8 }, BITS, false>;
/// Fixed point, polynomial kernel only.
pub type FixedPoly<const BITS: u8 = ANY> = Fixed<{ KernelKind::Polynomial as u8 }, BITS, false>;
/// Fixed point, Gaussian kernel only.
pub type FixedRbf<const BITS: u8 = ANY> = Fixed<{ KernelKind::Rbf as u8 }, BITS, false>;
/// Fixed point, sigmoid kernel only.
pub type FixedSigmoid<const BITS: u8 = ANY> = Fixed<{ KernelKind::Sigmoid as u8 }, BITS, false>;
/// Fixed point, for the models whose features were learned.
pub type FixedBank = Fixed<{ KernelKind::Rbf as u8 }, 8, true>;
/// f32, linear models only.
pub type FloatLinear = Float<{ KernelKind::Linear as u8 }>;
/// f32, polynomial kernel only.
pub type FloatPoly = Float<{ KernelKind::Polynomial as u8 }>;
/// f32, Gaussian kernel only.
pub type FloatRbf = Float<{ KernelKind::Rbf as u8 }>;
/// f32, sigmoid kernel only.
pub type FloatSigmoid = Float<{ KernelKind::Sigmoid as u8 }>;

/// The kernel that an engine will run for a model with `stored`. It is a constant for a
/// one-kernel engine, which lets the compiler drop the other kernels.
#[inline(always)]
pub(crate) const fn kernel_of<const KERNEL: u8>(stored: KernelKind) -> KernelKind {
    match KERNEL {
        0 => KernelKind::Linear,
        1 => KernelKind::Polynomial,
        2 => KernelKind::Rbf,
        3 => KernelKind::Sigmoid,
        _ => stored,
    }
}

/// As [`kernel_of`], for the coefficients' width.
#[inline(always)]
pub(crate) const fn width_of<const BITS: u8>(stored: Width) -> Width {
    match BITS {
        8 => Width::Byte,
        16 => Width::Half,
        32 => Width::Word,
        _ => stored,
    }
}

pub(crate) mod sealed {
    use crate::engine::{decide::Score, workspace::Workspace};
    use crate::{Error, Input, format::load::Parts};

    /// What was noticed about an input.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Flags {
        pub clipped: bool,
        pub unfamiliar: bool,
    }

    pub trait Engine: Copy {
        type Score: Score;
        const IS_FLOAT: bool;
        /// Whether it runs models whose probabilities are coupled.
        const COUPLES: bool;
        /// Whether its streams compute a bank of learned features.
        const HAS_BANK: bool;

        /// Refuses a model that this engine cannot run safely.
        fn check(parts: &Parts<'_>) -> Result<(), Error>;

        /// Leaves the scores at the start of `workspace.sums`.
        fn evaluate<I: Input>(
            parts: &Parts<'_>,
            inputs: &[I],
            workspace: &mut Workspace<'_>,
        ) -> Result<Flags, Error>;
    }
}
