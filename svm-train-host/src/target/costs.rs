//! Estimates a model's instructions without running it.
//!
//! The runtime's loops have fixed lengths, so a prediction is a count of each kind of work times
//! a rate for each core. `cargo xtask bench costs` measures the rates in QEMU.

use super::Work;
use super::rates::rates;
use super::window_work::{bank_work, window_work};
use crate::model::DeviceModel;
use crate::target::Core;
use svm_infer::engine::{BLOCK, MOST_SWEEPS};
use svm_infer::format::curves::Kind;
use svm_infer::format::space::Space;
use svm_infer::format::{Decision, GROUP, KernelKind, Width};

impl DeviceModel {
    /// About the instructions of one prediction or, for recordings, of one hop's pushes, features
    /// and prediction.
    pub fn instructions(&self, core: Core) -> u64 {
        self.total(|work| rates(work)[0][core as usize])
    }

    /// About the cycles of the same, at zero wait states. Each instruction is weighed by Arm's timings
    /// for the Cortex-M0+, M3 or M4; the later cores, which have no such tables, get the M4's. RISC-V
    /// cores get those of the RP2350's Hazard3.
    pub fn cycles(&self, core: Core) -> u64 {
        self.total(|work| rates(work)[1][core as usize])
    }

    fn total(&self, rate: impl Fn(Work) -> f64) -> u64 {
        self.work().into_iter().map(|(work, count)| count as f64 * rate(work)).sum::<f64>() as u64
    }

    /// The part of a processor that one hop after another takes; `None` for a table or an unknown rate.
    pub fn processor_share(&self, core: Core, clock_hz: f64) -> Option<f64> {
        let layout = self.layout.as_ref()?;
        Some(
            self.cycles(core) as f64 / clock_hz * layout.rate_hz()?
                / f64::from(layout.windowing.hop),
        )
    }

    /// A bound on the instructions of a fixed-point prediction for any input, with a whole window's
    /// pushes. Only far inputs cost more than usual: each box of the guard is tried to its end,
    /// and the lanes are pulled in, by an eighth a round.
    pub fn most_instructions(&self, core: Core) -> u64 {
        const PULL_ROUNDS: usize = 48;
        let (features, shape) = (self.shape.features as usize, &self.shape);
        let pulled = shape.vector_width != Width::Word
            && matches!(shape.kernel, KernelKind::Rbf | KernelKind::Sigmoid);
        let pushes = self.layout.as_ref().map_or(0, |layout| {
            usize::from(layout.windowing.window) * (60 + 90 * layout.channels.len())
        });
        // Any input may be an integer, lie past all knots of its curve, or need its stand-ins.
        let curves = self.curves().map_or(0, |curves| {
            60 * self.width + (60 + 150 * curves.stand_in_words) * features + 15 * self.knots()
        });
        // A folded model's estimate is for `i16` inputs, and others go through the stages.
        let extra = features * (60 + 25 * self.boxes)
            + usize::from(shape.folded) * (600 + 30 * features)
            + usize::from(pulled) * PULL_ROUNDS * (40 + 25 * shape.lanes())
            + pushes
            + curves
            + 2 * MOST_SWEEPS * self.coupling_work() * 400;
        // While a first window fills, each hop's sums are taken as it ends.
        let hops = self.layout.as_ref().map_or(0, |layout| layout.hops().past);
        self.instructions(core) * (1 + u64::from(hops)) * 115 / 100 + extra as u64
    }

    /// Whether `i16` inputs take one sum of products, and no stages.
    pub(super) fn is_direct(&self) -> bool {
        let shape = &self.shape;
        shape.folded && shape.outputs() == 1 && shape.guard_limit | shape.sharpness == 0
    }

    /// Pairs visited in one pass of coupling over all classes.
    fn coupling_work(&self) -> usize {
        let shape = &self.shape;
        usize::from(shape.decision == Decision::Coupled)
            * usize::from(shape.classes)
            * shape.outputs()
    }

    /// How often each kind of work is done for one prediction.
    #[doc(hidden)]
    pub fn work(&self) -> Vec<(Work, usize)> {
        let shape = &self.shape;
        let (features, outputs, lanes) = (shape.features as usize, shape.outputs(), shape.lanes());
        if self.is_direct() {
            return vec![
                (Work::DirectPrediction, 1),
                (Work::DirectFeature, features),
                (Work::DirectOddFeature, features % GROUP),
            ];
        }
        let linear = shape.kernel == KernelKind::Linear;
        let vectors = if linear { 0 } else { shape.terms() };
        let blocks = vectors.div_ceil(BLOCK).max(1);
        let (dense, sparse) =
            if shape.sparse { (0, self.coefficients / 2) } else { (self.coefficients, 0) };
        let rows = if shape.sparse { 0 } else { blocks * outputs };
        let when = |holds: bool, count: usize| if holds { count } else { 0 };
        let of = |kernel: KernelKind| when(shape.kernel == kernel, vectors);
        let powers = of(KernelKind::Polynomial) * usize::from(shape.degree.saturating_sub(1));
        let probabilities = when(shape.sharpness != 0, shape.classes as usize);
        let mut work = if shape.float {
            vec![
                (Work::FloatPrediction, 1),
                (Work::FloatKernelPrediction, when(!linear, 1)),
                (Work::FloatFeature, features),
                (Work::FloatLinearFeature, when(linear, features)),
                (Work::FloatFurtherBox, features * self.boxes.saturating_sub(1)),
                (Work::FloatBlock, when(!linear, blocks)),
                (Work::FloatDistanceLane, of(KernelKind::Rbf) * lanes),
                (Work::FloatProductLane, (vectors - of(KernelKind::Rbf)) * lanes),
                (Work::FloatGaussian, of(KernelKind::Rbf)),
                (Work::FloatPolynomial, of(KernelKind::Polynomial)),
                (Work::FloatPower, powers),
                (Work::FloatSigmoid, of(KernelKind::Sigmoid)),
                (Work::FloatDenseTerm, dense),
                (Work::FloatDenseRow, rows),
                (Work::FloatSparseTerm, sparse),
                (Work::FloatOutput, outputs),
                (Work::FloatProbability, probabilities),
                (Work::FloatVote, when(outputs > 1, outputs)),
            ]
        } else {
            let (projected, fine) =
                (usize::from(shape.projected), shape.coefficient_width == Width::Word);
            // Helium takes longer vectors eight lanes at a step.
            let pair = |short, long, lanes: usize| if lanes < 7 { short } else { long };
            let steps = |lanes: usize| when(lanes >= 7, lanes.div_ceil(8));
            let distance = shape.kernel == KernelKind::Rbf;
            let stored = |width: Width| when(shape.vector_width == width, vectors);
            vec![
                (Work::Prediction, 1),
                (Work::KernelPrediction, when(!linear, 1)),
                (
                    match (&self.layout, shape.folded) {
                        (Some(_), _) => Work::IntegerFeature,
                        (None, true) => Work::FoldedFeature,
                        (None, false) => Work::Feature,
                    },
                    features,
                ),
                (Work::Projection, projected.min(1)),
                (
                    Work::FeatureGroup,
                    when(self.layout.is_none() && !shape.folded, features.div_ceil(GROUP)),
                ),
                (Work::ShortScaledFeature, when(shape.short_scaler, features)),
                (Work::LinearFeature, when(linear, features)),
                (Work::BoxedFeature, when(self.boxes != 0, features)),
                (Work::Box, when(self.boxes != 0, 1)),
                (Work::FurtherBox, features * self.boxes.saturating_sub(1)),
                (
                    Work::Lane,
                    when(
                        !linear
                            && shape.kernel != KernelKind::Polynomial
                            && stored(Width::Word) == 0,
                        lanes,
                    ),
                ),
                (Work::PolynomialPrediction, when(shape.kernel == KernelKind::Polynomial, 1)),
                (Work::PolynomialLane, when(shape.kernel == KernelKind::Polynomial, lanes)),
                (Work::ProjectionInput, when(projected != 0, features)),
                (Work::SaturatedInput, when(shape.saturates, features)),
                (Work::ProjectionOutput, projected),
                (Work::Block, when(!linear, blocks)),
                (Work::ByteGroup, (stored(Width::Byte) + projected) / GROUP),
                (
                    pair(Work::ShortBytePair, Work::BytePair, lanes),
                    stored(Width::Byte) * lanes.div_ceil(2),
                ),
                (
                    pair(Work::ShortBytePair, Work::BytePair, features),
                    projected * features.div_ceil(2),
                ),
                (Work::ByteStep, stored(Width::Byte) * steps(lanes) + projected * steps(features)),
                (Work::HalfStep, stored(Width::Half) * steps(lanes)),
                (Work::HalfGroup, stored(Width::Half) / GROUP),
                (
                    pair(Work::ShortHalfPair, Work::HalfPair, lanes),
                    stored(Width::Half) * lanes.div_ceil(2),
                ),
                (
                    if distance { Work::WordDistance } else { Work::WordProduct },
                    stored(Width::Word),
                ),
                (
                    if distance { Work::WordDistanceLane } else { Work::WordProductLane },
                    stored(Width::Word) * lanes.next_multiple_of(2),
                ),
                (Work::Gaussian, when(!fine, of(KernelKind::Rbf))),
                (Work::FineGaussian, when(fine, of(KernelKind::Rbf))),
                (Work::Cube, when(shape.degree == 3, vectors)),
                (Work::Polynomial, when(shape.degree != 3, of(KernelKind::Polynomial))),
                (Work::Power, when(shape.degree != 3, powers)),
                (Work::Sigmoid, of(KernelKind::Sigmoid)),
                (if fine { Work::FineDenseTerm } else { Work::DenseTerm }, dense),
                (Work::DenseRow, rows),
                (if fine { Work::FineSparseTerm } else { Work::SparseTerm }, sparse),
                (Work::SparseVector, when(shape.sparse, vectors)),
                (Work::Output, outputs),
            ]
        };
        let votes = shape.decision != Decision::Highest && (outputs > 1 || probabilities != 0);
        work.extend([
            (Work::Vote, when(votes, outputs)),
            (Work::Voting, when(votes, 1)),
            (Work::CoupledPair, self.coupling_work()),
            (Work::CoupledClass, when(self.coupling_work() != 0, probabilities.pow(2))),
            (Work::Class, shape.classes as usize),
            (Work::Probabilities, probabilities.min(1)),
            (Work::Probability, probabilities),
        ]);
        if let Some(curves) = self.curves() {
            let bent =
                curves.filter(|(head, knots)| head.kind == Kind::Curve && knots.len() > 1).count();
            work.extend([
                (Work::Curves, 1),
                (Work::Curve, bent),
                (Work::Knot, self.knots()),
                (Work::PlainCurveFeature, features - bent),
                (Work::CurvedInput, when(self.layout.is_some(), self.width)),
                (Work::StandIn, curves.stand_in_words * features),
            ]);
        }
        if let Some(space) = self.space {
            let (axes, whitened) = (usize::from(space.axes), usize::from(space.whitened));
            let centres = if shape.decision.has_classes() { 1 } else { space.centres.into() };
            work.extend([
                (Work::Space, 1),
                (Work::Axis, axes),
                (Work::MatrixEntry, Space::matrix_bytes(whitened)),
                (Work::CentreAxis, centres * if whitened == 0 { axes } else { whitened }),
                (Work::Recall, self.has_learned().into()),
                (Work::LearnedAxis, self.learned_centres() * axes),
            ]);
        }
        if let Some(layout) = &self.layout {
            work.extend(window_work(layout, self.width));
            work.extend(layout.bank.iter().flat_map(|bank| bank_work(layout, bank)));
        }
        work
    }
}
