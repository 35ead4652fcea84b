//! Lets firmware link only the code that its model uses.
//!
//! Nothing calls a stage by name. A model reaches its stages and its families of features through
//! a table, so the linker drops whatever the table leaves out. `microsvm export` writes the table
//! for C. In Rust it is made from a [`StageSet`] that the compiler knows.

use crate::engine::fixed::{arguments, inputs, kernel, novelty, sums};
use crate::engine::pass::{Stage, idle, is_safe};
use crate::engine::{curves, decide, float, recall, space};
use crate::features::{Family, bands, octaves, shape, statistics, takes, templates};
use crate::format::bank::BankHeader;
use crate::format::load;
use crate::format::{
    Channel, Decision, KernelKind, Novelty, Shape, Width, Windowing, feature, part, tag,
};
use core::mem::offset_of;

macro_rules! table {
    (
        stages { $($stage:ident: $check:expr, $run:expr;)* }
        families { $($family:ident: $value:expr;)* }
    ) => {
        /// A separately linked piece of the runtime.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Id { $($stage,)* $($family,)* }

        impl Id {
            /// Every piece, with the end of its C symbols. The families come last.
            pub const ALL: &[(Self, &str)] =
                &[$((Self::$stage, stringify!($stage)),)* $((Self::$family, stringify!($family)),)*];
        }

        /// How many stages there are, without the families.
        pub const STAGES: usize = [$(Id::$stage),*].len();
        /// How many families of features there are.
        pub const FAMILIES: usize = Id::ALL.len() - STAGES;

        #[allow(non_upper_case_globals, unsafe_code)]
        mod entries {
            use crate::link::*;
            $(
                #[cfg_attr(feature = "c-symbols", unsafe(export_name = concat!("microsvm_stage_", stringify!($stage))))]
                pub static $stage: Stage = Stage { id: Id::$stage, check: $check, run: $run };
            )*
            $(
                #[cfg_attr(feature = "c-symbols", unsafe(export_name = concat!("microsvm_stage_", stringify!($family))))]
                pub static $family: Family = $value;
            )*
        }

        /// The same without their checks, for a model that was checked when it was exported.
        #[cfg(feature = "c-symbols")]
        #[allow(non_upper_case_globals, unsafe_code)]
        mod unchecked {
            use crate::link::*;
            $(
                #[unsafe(export_name = concat!("microsvm_run_", stringify!($stage)))]
                static $stage: Stage = Stage { id: Id::$stage, check: is_safe, run: $run };
            )*
            $(
                #[unsafe(export_name = concat!("microsvm_run_", stringify!($family)))]
                static $family: Family = Family { measure: |_, _| None, ..$value };
            )*
        }

        // These are written out, with no loop, so that a constant set leaves only its own entries.
        impl StageSet {
            /// Each stage, if it is in the set.
            #[inline(always)]
            pub const fn stages(self) -> [Option<&'static Stage>; STAGES] {
                [$(if self.has(Id::$stage) { Some(&entries::$stage) } else { None }),*]
            }

            #[inline(always)]
            /// Each family, if it is in the set.
            pub const fn families(self) -> Families {
                [$(if self.has(Id::$family) { Some(&entries::$family) } else { None }),*]
            }
        }
    };
}

table! {
    stages {
        Stated: load::stages_agree, idle;
        Curves: curves::check, curves::apply;
        Scale: inputs::check, inputs::scale::<false>;
        ShortScale: inputs::check_short, inputs::scale::<true>;
        Folded: inputs::check_folded, idle;
        Boxes: is_safe, novelty::by_boxes;
        Origin: is_safe, novelty::by_origin;
        Project: inputs::check_short, arguments::project;
        Energy: arguments::check_energy, arguments::limit_energy;
        Normalise: arguments::check_lead, arguments::normalise;
        ByteProducts: is_safe, arguments::products::<true>;
        HalfProducts: arguments::check_halves, arguments::products::<false>;
        WordProducts: is_safe, arguments::word_products;
        Gaussian: kernel::check_gaussian, kernel::gaussians;
        FineGaussian: kernel::check_gaussian, kernel::fine_gaussians;
        Power: kernel::check_power, kernel::powers;
        Sigmoid: kernel::check_sigmoid, kernel::sigmoids;
        DenseBytes: sums::check::<i8>, sums::dense::<i8>;
        DenseHalves: sums::check::<i16>, sums::dense::<i16>;
        DenseWords: sums::check::<i32>, sums::dense::<i32>;
        SparseBytes: sums::check::<i8>, sums::sparse::<i8>;
        SparseHalves: sums::check::<i16>, sums::sparse::<i16>;
        SparseWords: sums::check::<i32>, sums::sparse::<i32>;
        Finish: is_safe, sums::finish::<false>;
        FinishDoubled: is_safe, sums::finish::<true>;
        Highest: is_safe, decide::highest::<i32>;
        Votes: is_safe, decide::votes::<i32, false>;
        Margins: is_safe, decide::votes::<i32, true>;
        Coupled: is_safe, decide::coupled::<i32>;
        FloatScale: float::check, float::scale;
        FloatBoxes: is_safe, float::by_boxes;
        FloatDistances: is_safe, float::arguments::<true>;
        FloatProducts: is_safe, float::arguments::<false>;
        FloatGaussian: is_safe, float::gaussians;
        FloatPower: is_safe, float::powers;
        FloatSigmoid: is_safe, float::sigmoids;
        FloatDense: is_safe, float::dense;
        FloatSparse: is_safe, float::sparse;
        FloatHighest: is_safe, decide::highest::<f32>;
        FloatVotes: is_safe, decide::votes::<f32, false>;
        FloatMargins: is_safe, decide::votes::<f32, true>;
        FloatCoupled: is_safe, decide::coupled::<f32>;
        Judge: space::check, space::judge;
        Recall: recall::check, recall::recall;
    }
    families {
        Deviation: statistics::DEVIATION;
        Crossings: statistics::CROSSINGS;
        Octaves: octaves::FAMILY;
        Segments: statistics::SEGMENTS;
        Correlation: statistics::CORRELATION;
        Shapes: shape::FAMILY;
        Bands: bands::FAMILY;
        Takes: takes::FAMILY;
        Templates: templates::FAMILY;
    }
}

/// The families that are linked, in the order that their features come.
pub type Families = [Option<&'static Family>; FAMILIES];

/// The steps of a prediction, each of which at most one stage takes.
pub(crate) const STEPS: usize = 12;
/// The last step, which follows the decision.
pub(crate) const JUDGING: usize = STEPS - 1;
/// The steps that are taken for each block of terms.
pub(crate) const BLOCK_STEPS: core::ops::Range<usize> = 6..9;
/// The step that turns inputs into lanes. Curves take the one before.
pub(crate) const SCALING: usize = 2;

/// The stage for each step of a model. It is `stated` if it has a part that lists its stages.
pub(crate) const fn steps(
    shape: &Shape,
    stated: bool,
    has_boxes: bool,
    has_curves: bool,
    novelty: Novelty,
) -> [Option<Id>; STEPS] {
    use {Id::*, KernelKind::*};
    let (kernel, vectors, width) = (shape.kernel, shape.vector_width, shape.coefficient_width);
    let (is_kernel, is_rbf) = (!matches!(kernel, Linear), matches!(kernel, Rbf));
    let is_power = matches!(kernel, Polynomial);
    let decision = match shape.decision {
        Decision::Highest => 0,
        Decision::Coupled => 3,
        _ => 1 + (shape.sharpness != 0) as u8,
    };
    let (is_guarded, decides) = (shape.guard_limit != 0, shape.classes > 2 || shape.sharpness != 0);
    let decides = decides || decision == 0;
    let has_space = novelty as u8 > Novelty::Boxes as u8;
    let first = when(stated, Stated, 0);
    let last = when(has_space, Judge, matches!(novelty, Novelty::Learned) as u8);
    if shape.float {
        return [
            first,
            when(has_curves, Curves, 0),
            Some(FloatScale),
            when(is_guarded, FloatBoxes, 0),
            None,
            None,
            when(is_kernel, FloatDistances, !is_rbf as u8),
            when(is_kernel, FloatGaussian, if is_power { 1 } else { 2 * !is_rbf as u8 }),
            when(true, FloatDense, shape.sparse as u8),
            None,
            when(decides, FloatHighest, decision),
            last,
        ];
    }
    let function = if is_rbf { matches!(width, Width::Word) as u8 } else { 3 - is_power as u8 };
    [
        first,
        if shape.folded { Some(Folded) } else { when(has_curves, Curves, 0) },
        when(true, Scale, shape.short_scaler as u8),
        when(is_guarded, Boxes, (!has_boxes && matches!(width, Width::Byte)) as u8),
        when(shape.projected != 0, Project, 0),
        when(is_power || (is_kernel && !matches!(vectors, Width::Word)), Energy, is_power as u8),
        when(is_kernel, ByteProducts, vectors as u8),
        when(is_kernel, Gaussian, function),
        when(true, DenseBytes, width as u8 + 3 * shape.sparse as u8),
        when(true, Finish, is_power as u8),
        when(decides, Highest, decision),
        last,
    ]
}

/// If `holds`, the stage that is `later` places after `first` in the table.
#[inline(always)]
const fn when(holds: bool, first: Id, later: u8) -> Option<Id> {
    assert!((first as usize + later as usize) < STAGES);
    #[allow(unsafe_code)]
    // SAFETY: the variants count up from 0, and this one was just checked.
    if holds { Some(unsafe { core::mem::transmute::<u8, Id>(first as u8 + later) }) } else { None }
}

/// The families for these bytes of channels and of a bank: a bit for each, from bit 0.
pub(crate) const fn families(mut channels: &[u8], bank: &[u8]) -> u16 {
    let (mut features, mut correlations) = (0, 0);
    while let Some((channel, rest)) = channels.split_first_chunk::<{ size_of::<Channel>() }>() {
        let [.., a, b, c, d, e, f, g, h] = *channel;
        features |= u32::from_le_bytes([a, b, c, d]);
        (correlations, channels) = (correlations | e | f | g | h, rest);
    }
    let mut all = bit(Id::Deviation, features & feature::DEVIATION != 0 || correlations != 0)
        | bit(Id::Crossings, features & feature::CROSSINGS != 0)
        | bit(Id::Octaves, features & feature::BANDS != 0)
        | bit(Id::Segments, features >> feature::FIRST_SEGMENT != 0)
        | bit(Id::Correlation, correlations != 0);
    if let Some(header) = bank.first_chunk::<{ size_of::<BankHeader>() }>() {
        // Bands have a count of features, a frame or a flag; takes have a trigger.
        let [_, _, _, _, e, f, g, h, .., a, b, c, d] = *header;
        let bands = e | f | g | h | header[offset_of!(BankHeader, streamed)];
        all |= bit(Id::Shapes, header[offset_of!(BankHeader, signals)] != 0)
            | bit(Id::Bands, bands != 0)
            | bit(Id::Takes, a | b | c | d != 0)
            | bit(Id::Templates, header[offset_of!(BankHeader, templates)] != 0);
    }
    all
}

/// The bits of the families that work as samples arrive.
pub(crate) const TICKING: u16 = bit(Id::Bands, true) | bit(Id::Takes, true);

/// A family's bit in [`families`], if `holds`.
pub(crate) const fn bit(family: Id, holds: bool) -> u16 {
    (holds as u16) << self::family(family)
}

/// A family's place among them.
pub(crate) const fn family(id: Id) -> usize {
    id as usize - STAGES
}

/// Some of the runtime's pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageSet(pub u64);

impl StageSet {
    /// All of them.
    pub const ALL: Self = Self((1 << Id::ALL.len()) - 1);
    /// Those of every fixed-point model.
    pub const FIXED: Self = Self(Self::ALL.0 & !Self::from_to(Id::FloatScale, Id::FloatCoupled).0);
    /// Those of every f32 model.
    pub const FLOAT: Self = Self(Self::ALL.0 & !Self::from_to(Id::Scale, Id::Coupled).0);
    /// The families that came after the first release.
    pub(crate) const BANK: Self = Self::from_to(Id::Shapes, Id::Templates);

    /// Those that judge and learn in a space.
    pub(crate) const SPACE: Self = Self::from_to(Id::Judge, Id::Recall);

    /// Marks a set that follows a model. A model's own last bytes are its checksum.
    const MARK: [u8; 8] = *b"\0stages\0";
    /// The length of [`to_trailer`](Self::to_trailer).
    pub const TRAILER_BYTES: usize = 16;

    const fn from_to(first: Id, last: Id) -> Self {
        Self((2 << last as u8) - (1 << first as u8))
    }

    /// Whether it has this piece.
    #[inline(always)]
    pub const fn has(self, id: Id) -> bool {
        self.0 >> id as u8 & 1 != 0
    }

    /// This and those of another.
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The table that the C library reads: the families, each in its place, then the other stages.
    /// A null follows.
    pub fn table(self) -> impl Iterator<Item = Option<&'static str>> {
        let (stages, families) = Id::ALL.split_at(STAGES);
        let name = move |&(id, name): &(Id, &'static str)| self.has(id).then_some(name);
        families
            .iter()
            .map(name)
            .chain(stages.iter().map(name).filter(Option::is_some))
            .chain([None])
    }

    /// The stages of a model of this shape.
    pub(crate) const fn of_shape(
        shape: &Shape,
        stated: bool,
        has_boxes: bool,
        has_curves: bool,
        novelty: Novelty,
    ) -> Self {
        let (steps, mut set, mut step) =
            (steps(shape, stated, has_boxes, has_curves, novelty), 0, 0);
        while step < STEPS {
            if let Some(id) = steps[step] {
                set |= 1 << id as u8;
            }
            step += 1;
        }
        Self(set)
    }

    /// What the device section with exactly these bytes needs; nothing if it is damaged.
    pub const fn of(section: &[u8]) -> Self {
        const fn after(bytes: &[u8], count: usize) -> &[u8] {
            if let Some((_, rest)) = bytes.split_at_checked(count) { rest } else { &[] }
        }

        let Some(shape) = Shape::read(part(section, tag::SHAPE)) else { return Self(0) };
        let channels = after(part(section, tag::RECORDING), size_of::<Windowing>());
        let (stated, boxes) = (part(section, tag::STAGES), part(section, tag::GUARD));
        let families = (families(channels, part(section, tag::BANK)) as u64) << STAGES;
        Self::of_shape(
            &shape,
            !stated.is_empty(),
            !boxes.is_empty(),
            !part(section, tag::CURVES).is_empty(),
            Novelty::new(
                &shape,
                !part(section, tag::SPACE).is_empty(),
                !part(section, tag::LEARNED).is_empty(),
            ),
        )
        .with(Self(families))
    }

    /// The bytes that [`include_model!`](crate::include_model) puts after a model.
    pub const fn to_trailer(self) -> [u8; Self::TRAILER_BYTES] {
        ((u64::from_le_bytes(Self::MARK) as u128) << 64 | self.0 as u128).to_le_bytes()
    }

    /// The set in the trailer of `bytes`, or else all. Of a static, the compiler reads it.
    #[inline(always)]
    pub(crate) fn from_trailer(bytes: &[u8]) -> Self {
        let trailer = bytes.last_chunk().map_or(0, |&bytes| u128::from_le_bytes(bytes));
        let is_marked = (trailer >> 64) as u64 == u64::from_le_bytes(Self::MARK);
        if is_marked { Self(trailer as u64) } else { Self::ALL }
    }
}
