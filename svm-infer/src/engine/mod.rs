//! The choice of precision and kernel. For a model that is not known when the firmware is built, it
//! also bounds the code that is linked.
//!
//! ```
//! use svm_infer::{Error, Model, engine::FixedRbf};
//!
//! fn open(bytes: &[u8]) -> Result<Model<'_, FixedRbf<16>>, Error> {
//!     Model::load(bytes)
//! }
//! ```

mod coupling;
pub(crate) mod curves;
pub(crate) mod decide;
pub(crate) mod fixed;
pub(crate) mod float;
pub(crate) mod pass;
pub(crate) mod recall;
pub(crate) mod space;
mod sparse;

// The host decides, and draws its boxes, with the device's own code.
#[doc(hidden)]
pub use {
    crate::isa::boxes::distance_within,
    coupling::{MOST_SWEEPS, couple},
    decide::{Score, evidence, winner},
    fixed::inputs::Direct,
    pass::{BLOCK, Stage},
};

use crate::format::{Decision, KernelKind, Novelty, Shape, Width};
use crate::link::{Families, Id, StageSet};
use core::marker::PhantomData;

/// A precision and a set of kernels. `microsvm inspect` names the smallest for a model.
pub trait Engine: sealed::Engine {}

pub(crate) const ANY: u8 = u8::MAX;

/// Integer arithmetic only. Without parameters it runs every fixed-point model.
///
/// `BITS` is the width of the coefficients: 16 for most models, 8 for those learned for a budget,
/// and 32 for the few that need it.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<const KERNEL: u8 = ANY, const BITS: u8 = ANY>;
/// f32 arithmetic. Without a parameter it runs every kernel.
#[derive(Clone, Copy, Debug)]
pub struct Float<const KERNEL: u8 = ANY>;

/// `E`, with its table of stages made by the C linker.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Linked<E>(PhantomData<E>);

impl<E: Engine> Engine for Linked<E> {}
impl<const KERNEL: u8, const BITS: u8> Engine for Fixed<KERNEL, BITS> {}
impl<const KERNEL: u8> Engine for Float<KERNEL> {}

/// Fixed point, linear models only.
pub type FixedLinear<const BITS: u8 = ANY> = Fixed<{ KernelKind::Linear as u8 }, BITS>;
/// Fixed point, polynomial kernel only.
pub type FixedPoly<const BITS: u8 = ANY> = Fixed<{ KernelKind::Polynomial as u8 }, BITS>;
/// Fixed point, Gaussian kernel only.
pub type FixedRbf<const BITS: u8 = ANY> = Fixed<{ KernelKind::Rbf as u8 }, BITS>;
/// Fixed point, sigmoid kernel only.
pub type FixedSigmoid<const BITS: u8 = ANY> = Fixed<{ KernelKind::Sigmoid as u8 }, BITS>;
/// f32, linear models only.
pub type FloatLinear = Float<{ KernelKind::Linear as u8 }>;
/// f32, polynomial kernel only.
pub type FloatPoly = Float<{ KernelKind::Polynomial as u8 }>;
/// f32, Gaussian kernel only.
pub type FloatRbf = Float<{ KernelKind::Rbf as u8 }>;
/// f32, sigmoid kernel only.
pub type FloatSigmoid = Float<{ KernelKind::Sigmoid as u8 }>;

impl<const KERNEL: u8, const BITS: u8> sealed::Engine for Fixed<KERNEL, BITS> {
    type Score = i32;
    type Families = Families;
    const IS_FLOAT: bool = false;
    const STAGES: StageSet = narrowed(StageSet::FIXED, false, KERNEL, BITS);

    #[inline(always)]
    fn accepts(shape: &Shape) -> bool {
        !shape.float && is_kind(shape, KERNEL, BITS)
    }
}

impl<const KERNEL: u8> sealed::Engine for Float<KERNEL> {
    type Score = f32;
    type Families = Families;
    const IS_FLOAT: bool = true;
    const STAGES: StageSet = narrowed(StageSet::FLOAT, true, KERNEL, ANY);

    #[inline(always)]
    fn accepts(shape: &Shape) -> bool {
        shape.float && is_kind(shape, KERNEL, ANY)
    }
}

impl<E: Engine> sealed::Engine for Linked<E> {
    type Score = E::Score;
    type Families = &'static Families;
    const IS_FLOAT: bool = E::IS_FLOAT;
    const STAGES: StageSet = E::STAGES;

    #[inline(always)]
    fn accepts(shape: &Shape) -> bool {
        E::accepts(shape)
    }
}

#[inline(always)]
const fn is_kind(shape: &Shape, kernel: u8, bits: u8) -> bool {
    (kernel == ANY || kernel == shape.kernel as u8)
        && (bits == ANY || bits as usize == 8 * shape.coefficient_width.bytes())
}

/// Of `all`, the stages that models of this kernel and width can have. Only the general engines couple
/// pairs, and only they and those for Gaussian bytes compute learned features.
const fn narrowed(all: StageSet, float: bool, kernel: u8, bits: u8) -> StageSet {
    use KernelKind::*;
    if kernel == ANY && bits == ANY {
        return all;
    }
    let widths = [Width::Byte, Width::Half, Width::Word];
    let learns = !float && kernel == Rbf as u8 && matches!(bits, 8 | ANY);
    let families = !0 << Id::Deviation as u8 & if learns { !0 } else { !StageSet::BANK.0 };
    let margins = 1 << Id::Margins as u8 | 1 << Id::FloatMargins as u8;
    // A model of any kind may have curves and a space.
    let extras = 1 << Id::Curves as u8 | StageSet::SPACE.0;
    let (mut set, mut kind) = (StageSet(families | margins | extras), 0);
    while kind < 4 * 3 * 3 * 2 {
        let (vectors, width, either) = (kind / 4 % 3, kind / 12 % 3, kind / 36 == 1);
        let is_distilled = !float && width == 0;
        let shape = Shape {
            float,
            kernel: [Linear, Polynomial, Rbf, Sigmoid][kind % 4],
            decision: if either { Decision::Highest } else { Decision::Vote },
            vector_width: widths[vectors],
            coefficient_width: widths[width],
            sparse: either,
            short_scaler: either && is_distilled,
            folded: kind % 4 == 0 && width == 2,
            projected: is_distilled as u8,
            classes: 3,
            guard_limit: 1,
            ..Shape::read(&[0; size_of::<Shape>()]).expect("zeros are a shape")
        };
        if is_kind(&shape, kernel, bits) && (vectors == width || vectors + 1 == width) {
            set = set.with(StageSet::of_shape(&shape, true, either, false, Novelty::Boxes));
        }
        kind += 1;
    }
    StageSet(set.0 & all.0)
}

pub(crate) mod sealed {
    use crate::engine::decide::Score;
    use crate::format::Shape;
    use crate::link::{Families, StageSet};
    use core::{borrow::Borrow, fmt::Debug};

    pub trait Table {
        /// The families of an engine's stages that are in `set`.
        fn of(set: StageSet) -> Self;
    }

    impl Table for Families {
        #[inline(always)]
        fn of(set: StageSet) -> Self {
            set.families()
        }
    }

    impl Table for &'static Families {
        #[inline(always)]
        fn of(_: StageSet) -> Self {
            &const { StageSet::ALL.families() }
        }
    }

    pub trait Engine: Copy {
        type Score: Score;
        /// How a model holds its table of families.
        type Families: Borrow<Families> + Copy + Debug + Send + Sync + Table;
        const IS_FLOAT: bool;
        /// The most that it links.
        const STAGES: StageSet;

        /// Whether a model has this precision, kernel and width.
        fn accepts(shape: &Shape) -> bool;
    }
}
