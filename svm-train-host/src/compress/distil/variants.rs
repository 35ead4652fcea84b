//! The architectures with curves that are made from a plain one.

use super::architecture::{Architecture, ArchitectureSpace};
use super::curves::Stiffness;
use crate::data::{Encoding, Feature, Form, knot_place};
use crate::target::Budget;
use svm_infer::format::{Decision, GROUP, KernelKind, Shape, Width};

/// Curves take at most one in so many of a kernel model's bytes.
const SHARE: usize = 4;
/// The words that a curve should have at least, with its head, and the most that it needs.
const CURVE_WORDS: (usize, usize) = (4, 13);

/// For each curve, if any cell is missing.
const STAND_INS: usize = 4;

/// What an architecture allows its curves. Its shape's `features` is the most curves that it keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CurveRoom {
    /// Heads and knots together.
    pub words: usize,
    pub stiffness: Stiffness,
    /// For each curve, besides those words.
    pub stand_ins: usize,
}

impl CurveRoom {
    /// An encoding with the size and speed of `features` curves on so many inputs.
    pub fn placeholder(&self, inputs: usize, features: usize) -> Encoding {
        let knots = self.words - features;
        let feature = |index: usize| {
            let count = (index + 1) * knots / features - index * knots / features;
            let knots = (0..count).map(|knot| (knot_place(knot as f32), 0)).collect();
            let form = if count == 0 {
                Form::Input { fill: None }
            } else {
                Form::Curve { knots, missing: None }
            };
            Feature { input: 0, form }
        };
        Encoding {
            stand_ins: vec![(0, 0); self.stand_ins * features],
            ..Encoding::new(inputs, (0..features).map(feature).collect())
        }
    }
}

impl ArchitectureSpace<'_> {
    /// `plain` with curves, and as many of its vectors as then fit, up to `most_vectors`.
    pub fn curved(
        &self,
        plain: &Architecture,
        stiffness: Stiffness,
        most_vectors: u32,
        budget: &Budget,
    ) -> Option<Architecture> {
        (!self.watches_all()).then_some(())?;
        let bytes = budget.bytes.or_else(|| Some(self.placeholder(plain)?.bytes().len()))?;
        let shape = Shape { saturates: false, short_scaler: true, ..plain.shape };
        let most_groups = (plain.shape.vectors.min(most_vectors) as usize).div_ceil(GROUP);
        self.with_curves(Architecture { shape, ..plain.clone() }, stiffness, bytes / SHARE)
            .filter_map(|architecture| self.filled(architecture, most_groups, budget))
            .find(|architecture| 4 * architecture.shape.vectors as usize >= most_groups * GROUP)
    }

    /// An additive model: a linear one on curves. There is none for anomalies.
    pub fn additive(&self, features: Vec<usize>, budget: &Budget) -> Option<Architecture> {
        let shape = Shape {
            kernel: KernelKind::Linear,
            vector_width: Width::Word,
            coefficient_width: Width::Half,
            short_scaler: false,
            sparse: false,
            ..self.shape
        };
        let bytes = budget.bytes.unwrap_or(usize::MAX) / 2;
        self.with_curves(Architecture::unprojected(features, shape), Stiffness::Free, bytes)
            .filter(|_| shape.decision != Decision::Anomaly)
            .find(|architecture| self.fits(architecture, budget))
    }

    /// The architecture with ever less room for curves, from `bytes` down.
    fn with_curves(
        &self,
        mut architecture: Architecture,
        stiffness: Stiffness,
        bytes: usize,
    ) -> impl Iterator<Item = Architecture> {
        // A curve has a height for a missing value, so it needs no indicator beside it.
        architecture
            .features
            .retain(|&feature| self.encoding.features[feature].form != Form::Indicator);
        let all = architecture.features.len();
        let flags = || architecture.features.iter().filter(|&&feature| self.flags[feature]);
        let flag_words: usize =
            flags().map(|&feature| self.encoding.features[feature].words().len()).sum();
        let [least, most] = <[usize; 2]>::from(CURVE_WORDS)
            .map(|words| flag_words + words * (all - flags().count()));
        let has_gaps = self.encoding.features.iter().any(|feature| feature.form == Form::Indicator);
        // A stand-in is named by one byte.
        let stand_ins = if has_gaps && all <= 256 { STAND_INS } else { 0 };
        // An anomaly can show in any input, so none is dropped.
        let fewest = if self.shape.decision == Decision::Anomaly { all } else { 1 };
        std::iter::successors(Some(most.min(bytes / 4)), |words| Some(words * 2 / 3))
            .map(move |words| (words, all.min(all * words / least.max(1))))
            .take_while(move |&(words, features)| features >= fewest && words >= CURVE_WORDS.0)
            .map(move |(words, features)| Architecture {
                shape: Shape { features: features as u32, ..architecture.shape },
                curves: Some(CurveRoom { words, stiffness, stand_ins }),
                limit: f32::INFINITY,
                ..architecture.clone()
            })
    }
}
