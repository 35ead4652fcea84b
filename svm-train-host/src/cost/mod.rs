//! Estimates a model's instructions and RAM without running it.
//!
//! The runtime's loops have fixed lengths, so a prediction is a count of each kind of work times
//! a rate for each core. `cargo xtask bench costs` measures the rates in QEMU.

mod rates;

use crate::device::DeviceModel;
use crate::emulate::Core;
use crate::window::Layout;
use svm_infer::format::{BLOCK, Decision, GROUP, KernelKind, MOST_SWEEPS, Width, feature};

/// Bounds on the stack of any model, with the `Model` or `Stream` on it. The QEMU tests hold them.
const TABLE_STACK: usize = 800;
const STREAM_STACK: usize = 1100;

impl DeviceModel {
    /// About the instructions of one prediction or, for recordings, of one hop's pushes, features
    /// and prediction.
    pub fn instructions(&self, core: Core) -> u64 {
        let column = Core::ALL.iter().position(|&own| own == core).unwrap_or(0);
        let rate = |work: &str| {
            rates::RATES.iter().find(|rate| rate.0 == work).map_or(0.0, |rate| rate.1[column])
        };
        self.work().into_iter().map(|(work, count)| count as f64 * rate(work)).sum::<f64>() as u64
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
        let extra = features * (60 + 25 * self.boxes)
            + usize::from(pulled) * PULL_ROUNDS * (40 + 25 * shape.lanes())
            + pushes
            + 2 * MOST_SWEEPS * self.coupling_work() * 400;
        self.instructions(core) * 115 / 100 + extra as u64
    }

    /// The most RAM that firmware needs for this model: its buffer and the stack.
    pub fn ram_bytes(&self) -> usize {
        self.memory_bytes + if self.layout.is_some() { STREAM_STACK } else { TABLE_STACK }
    }

    /// Pairs visited in one pass of coupling over all classes.
    fn coupling_work(&self) -> usize {
        let shape = &self.shape;
        usize::from(shape.decision == Decision::Coupled)
            * usize::from(shape.classes)
            * shape.outputs()
    }

    /// How often each kind of work is done for one prediction.
    pub fn work(&self) -> Vec<(&'static str, usize)> {
        let shape = &self.shape;
        let (features, outputs, lanes) = (shape.features as usize, shape.outputs(), shape.lanes());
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
                ("float prediction", 1),
                ("float kernel prediction", when(!linear, 1)),
                ("float feature", features),
                ("float linear feature", when(linear, features)),
                ("float further box", features * self.boxes.saturating_sub(1)),
                ("float block", when(!linear, blocks)),
                ("float distance lane", of(KernelKind::Rbf) * lanes),
                ("float product lane", (vectors - of(KernelKind::Rbf)) * lanes),
                ("float gaussian", of(KernelKind::Rbf)),
                ("float polynomial", of(KernelKind::Polynomial)),
                ("float power", powers),
                ("float sigmoid", of(KernelKind::Sigmoid)),
                ("float dense term", dense),
                ("float dense row", rows),
                ("float sparse term", sparse),
                ("float output", outputs),
                ("float probability", probabilities),
                ("float vote", when(outputs > 1, outputs)),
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
                ("prediction", 1),
                ("kernel prediction", when(!linear, 1)),
                (if self.layout.is_some() { "integer feature" } else { "feature" }, features),
                ("feature group", when(self.layout.is_none(), features.div_ceil(GROUP))),
                ("short-scaled feature", when(shape.short_scaler, features)),
                ("linear feature", when(linear, features)),
                ("boxed feature", when(self.boxes != 0, features)),
                ("box", when(self.boxes != 0, 1)),
                ("further box", features * self.boxes.saturating_sub(1)),
                (
                    "lane",
                    when(
                        !linear
                            && shape.kernel != KernelKind::Polynomial
                            && stored(Width::Word) == 0,
                        lanes,
                    ),
                ),
                ("polynomial prediction", when(shape.kernel == KernelKind::Polynomial, 1)),
                ("polynomial lane", when(shape.kernel == KernelKind::Polynomial, lanes)),
                ("projection input", when(projected != 0, features)),
                ("saturated input", when(shape.saturates, features)),
                ("projection output", projected),
                ("block", when(!linear, blocks)),
                ("byte group", (stored(Width::Byte) + projected) / GROUP),
                (
                    pair("short byte pair", "byte pair", lanes),
                    stored(Width::Byte) * lanes.div_ceil(2),
                ),
                (pair("short byte pair", "byte pair", features), projected * features.div_ceil(2)),
                ("byte step", stored(Width::Byte) * steps(lanes) + projected * steps(features)),
                ("half step", stored(Width::Half) * steps(lanes)),
                ("half group", stored(Width::Half) / GROUP),
                (
                    pair("short half pair", "half pair", lanes),
                    stored(Width::Half) * lanes.div_ceil(2),
                ),
                (if distance { "word distance" } else { "word product" }, stored(Width::Word)),
                (
                    if distance { "word distance lane" } else { "word product lane" },
                    stored(Width::Word) * lanes.next_multiple_of(2),
                ),
                ("gaussian", when(!fine, of(KernelKind::Rbf))),
                ("fine gaussian", when(fine, of(KernelKind::Rbf))),
                ("cube", when(shape.degree == 3, vectors)),
                ("polynomial", when(shape.degree != 3, of(KernelKind::Polynomial))),
                ("power", when(shape.degree != 3, powers)),
                ("sigmoid", of(KernelKind::Sigmoid)),
                (if fine { "fine dense term" } else { "dense term" }, dense),
                ("dense row", rows),
                (if fine { "fine sparse term" } else { "sparse term" }, sparse),
                ("sparse vector", when(shape.sparse, vectors)),
                ("output", outputs),
            ]
        };
        let votes = shape.decision != Decision::Highest && (outputs > 1 || probabilities != 0);
        work.extend([
            ("vote", when(votes, outputs)),
            ("voting", when(votes, 1)),
            ("coupled pair", self.coupling_work()),
            ("coupled class", when(self.coupling_work() != 0, probabilities.pow(2))),
            ("class", shape.classes as usize),
            ("probabilities", probabilities.min(1)),
            ("probability", probabilities),
        ]);
        work.extend(self.layout.iter().flat_map(|layout| window_work(layout, features)));
        work
    }
}

fn window_work(layout: &Layout, features: usize) -> [(&'static str, usize); 15] {
    let (window, hop, channels) = (
        usize::from(layout.windowing.window),
        usize::from(layout.windowing.hop),
        layout.channels.len(),
    );
    let with =
        |mask: u32| layout.channels.iter().filter(|channel| channel.features & mask != 0).count();
    let partners = layout.channels.iter().fold(0, |all, channel| all | channel.correlations);
    let spread = |(index, channel): &(usize, &svm_infer::format::Channel)| {
        channel.features & feature::DEVIATION != 0
            || channel.correlations != 0
            || partners >> index & 1 != 0
    };
    let products = layout.channels.iter().enumerate().filter(spread).count()
        + layout
            .channels
            .iter()
            .map(|channel| channel.correlations.count_ones() as usize)
            .sum::<usize>();
    let segments: usize = layout
        .channels
        .iter()
        .map(|channel| (channel.features >> feature::FIRST_SEGMENT).count_ones() as usize)
        .sum();
    let (transforms, length) = (with(feature::BANDS), window.next_power_of_two());
    let converted = layout.channels.iter().any(|channel| channel.zero != 0);
    [
        ("window", 1),
        ("window feature", features),
        ("push", hop),
        (
            if converted {
                "converted value"
            } else if [1, 3, 6].contains(&channels) {
                "value"
            } else {
                "looped value"
            },
            hop * channels,
        ),
        ("channel", channels),
        ("sample", channels * window),
        ("cross sum", products),
        ("cross term", products * window),
        ("transform", transforms),
        ("centred sample", transforms * window),
        ("transform point", transforms * length),
        ("butterfly", transforms * length * length.ilog2() as usize),
        ("crossing sample", (with(feature::BANDS | feature::CROSSINGS) - transforms) * window),
        ("segment", segments),
        ("segment sample", segments * window / usize::from(layout.windowing.segments.max(1))),
    ]
}
