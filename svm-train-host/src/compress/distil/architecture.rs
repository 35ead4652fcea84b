//! The architectures that a student can have: its features, projection and number of vectors.

use super::rounding::suits_short_scaler;
use super::variants::CurveRoom;
use crate::compress::Boxes;
use crate::compress::space::SpaceSettings;
use crate::data::{Encoding, Examples, Rows};
use crate::model::{DeviceModel, Section};
use crate::svm::{Scaler, Scaling};
use crate::target::Budget;
use svm_infer::format::{Decision, GROUP, KernelKind, Shape, Width};

/// With more classes than this, a vector keeps only its two strongest outputs.
const MOST_DENSE_CLASSES: usize = 7;
pub(super) const SPARSE_FAN: usize = 2;
/// Standard deviations past which no vector reaches, and the device's own limits take over.
const FAR: f32 = 64.0;

/// What a model stores beside its sum, and so must leave room for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extras {
    /// A calibration.
    pub probability: bool,
    pub space: Option<SpaceSettings>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Architecture {
    /// The features kept, rising. Curves drop more of them while they are learned.
    pub features: Vec<usize>,
    pub shape: Shape,
    pub boxes: Boxes,
    /// Standard deviations at which the student's inputs are held.
    pub limit: f32,
    pub curves: Option<CurveRoom>,
}

impl Architecture {
    /// What a student with this architecture sees of standardised rows.
    pub fn view(&self, rows: &Rows) -> Rows {
        rows.select_columns(&self.features).map(|_, value| value.clamp(-self.limit, self.limit))
    }

    /// On all of `features`, with a box and no limit.
    pub fn unprojected(features: Vec<usize>, shape: Shape) -> Self {
        let shape = Shape { features: features.len() as u32, ..shape };
        Self { features, shape, boxes: Boxes::One, limit: f32::INFINITY, curves: None }
    }

    fn with_groups(&self, groups: usize) -> Self {
        Self { shape: Shape { vectors: (groups * GROUP) as u32, ..self.shape }, ..self.clone() }
    }
}

pub(super) struct ArchitectureSpace<'a> {
    examples: &'a Examples,
    /// What all architectures share.
    pub shape: Shape,
    classes: Vec<String>,
    /// Features, the most telling first.
    ranking: Vec<usize>,
    most_vectors: usize,
    /// How the examples' features were made.
    pub encoding: Encoding,
    /// Which features have two values, so that no curve could bend them.
    pub flags: Vec<bool>,
    /// Where the teacher's inputs saturate, if they do.
    limit: Option<f32>,
    extras: Extras,
}

impl<'a> ArchitectureSpace<'a> {
    pub fn new(
        examples: &'a Examples,
        extras: Extras,
        scaler: &Scaler,
        ranking: Vec<usize>,
        support: usize,
    ) -> Self {
        let classes = examples.targets.decision().1;
        let (encoding, ranges) = (examples.encoding(), examples.rows.ranges());
        let has_two_values = examples.rows.fold_columns(true, |so_far, feature, value| {
            so_far && (value == ranges[feature].0 || value == ranges[feature].1)
        });
        let is_flag =
            |(feature, has_two_values)| has_two_values && encoding.indicator(feature).is_none();
        let shape =
            Shape { short_scaler: suits_short_scaler(scaler), ..byte_shape(examples, extras) };
        Self {
            examples,
            shape,
            classes,
            limit: scaler.limit,
            extras,
            ranking,
            most_vectors: support.clamp(GROUP, 4096),
            flags: has_two_values.into_iter().enumerate().map(is_flag).collect(),
            encoding,
        }
    }

    fn classes(&self) -> u32 {
        self.shape.classes.max(2).into()
    }

    /// Whether no feature may be dropped: the faults of a machine that is yet to be learned may show in any.
    pub fn watches_all(&self) -> bool {
        self.shape.decision == Decision::Anomaly && self.extras.space.is_some_and(|own| own.learns)
    }

    /// Each choice of features and projection, with the fewest vectors.
    fn smallest(&self) -> Vec<Architecture> {
        let all = self.ranking.len();
        // Only features that the device computes are worth dropping; a table's are given.
        let mut counts = if self.examples.layout.is_some() && !self.watches_all() {
            vec![all, 40, 20, 10, 4]
        } else {
            vec![all]
        };
        counts.retain(|&count| count == all || 4 * count <= 3 * all);
        counts.dedup();
        let mut architectures = Vec::new();
        for count in counts {
            let mut features = self.ranking[..count].to_vec();
            features.sort_unstable();
            // Recordings have many choices of features already, so they try fewer projections.
            let projections: &[usize] = if self.examples.layout.is_none() {
                &[0, 4, 8, 12, 16]
            } else if count > 20 || self.limit.is_some() {
                &[0, 8]
            } else {
                &[0]
            };
            let is_useful = |&&projected: &&usize| match self.limit {
                // Only a model with a projection can saturate.
                Some(_) => projected < count + GROUP,
                None => projected <= count + 2 && (projected == 0 || count > 4),
            };
            for &projected in projections.iter().filter(is_useful) {
                let saturation = self.limit.filter(|_| projected != 0);
                let shape = Shape {
                    features: count as u32,
                    projected: projected as u8,
                    vectors: GROUP as u32,
                    saturates: saturation.is_some(),
                    ..self.shape
                };
                let limit = saturation.or(self.limit.map(|_| FAR)).unwrap_or(f32::INFINITY);
                architectures.push(Architecture {
                    features: features.clone(),
                    shape,
                    boxes: Boxes::None,
                    limit,
                    curves: None,
                });
            }
        }
        architectures
    }

    pub fn least(&self) -> impl Iterator<Item = DeviceModel> {
        self.smallest().into_iter().filter_map(|architecture| self.placeholder(&architecture))
    }

    pub fn fits(&self, architecture: &Architecture, budget: &Budget) -> bool {
        self.placeholder(architecture).is_some_and(|model| budget.allows(&model))
    }

    /// The architecture with a box, if that is cheap, and as many groups of vectors as fit.
    pub fn filled(
        &self,
        architecture: Architecture,
        most_groups: usize,
        budget: &Budget,
    ) -> Option<Architecture> {
        let mut architecture = Architecture { boxes: Boxes::One, ..architecture.with_groups(1) };
        let is_cheap =
            budget.bytes.is_none_or(|most| 2 * architecture.shape.features as usize <= most / 25);
        if !is_cheap || !self.fits(&architecture, budget) {
            architecture.boxes = Boxes::None;
        }
        let counts: Vec<usize> = (1..=most_groups).collect();
        let groups =
            counts.partition_point(|&groups| self.fits(&architecture.with_groups(groups), budget));
        (groups > 0).then(|| architecture.with_groups(groups))
    }

    /// The architectures without curves that are worth learning for this budget.
    pub fn architectures(&self, budget: &Budget) -> Vec<Architecture> {
        let fill = |architecture| self.filled(architecture, self.most_vectors / GROUP, budget);
        let architectures: Vec<Architecture> =
            self.smallest().into_iter().filter_map(fill).collect();
        // A large budget can overfit, so a quarter of the vectors competes too.
        let roomy = |architecture: &&Architecture| {
            architecture.shape.vectors as usize * 16
                > self.examples.len().min(self.most_vectors * 4)
                && architecture.shape.vectors >= 8 * self.classes()
        };
        let smaller: Vec<Architecture> = architectures
            .iter()
            .filter(roomy)
            .take(2)
            .map(|architecture| {
                architecture.with_groups(architecture.shape.vectors as usize / GROUP / 4)
            })
            .collect();
        [architectures, smaller].concat()
    }

    /// The linear model's form, where it is worth trying beside a Gaussian teacher.
    pub fn linear_rival(&self) -> Option<DeviceModel> {
        self.linear_placeholder().filter(|model| model.shape.outputs() < 100)
    }

    /// The linear model's form, without its numbers; none for anomalies.
    pub fn linear_placeholder(&self) -> Option<DeviceModel> {
        if self.shape.decision == Decision::Anomaly {
            return None;
        }
        let shape = Shape {
            kernel: KernelKind::Linear,
            decision: if self.classes.is_empty() { Decision::Regression } else { Decision::Vote },
            classes: self.shape.classes,
            coefficient_width: Width::Half,
            sharpness: self.shape.sharpness,
            ..Shape::default()
        };
        let features = (0..self.ranking.len()).collect();
        self.placeholder(&Architecture::unprojected(features, shape))
    }

    /// A section with nothing in it but its parts' sizes.
    pub fn empty_section(&self, architecture: &Architecture) -> Section {
        let layout =
            self.examples.layout.as_ref().map(|layout| layout.keeping(&architecture.features));
        let inputs =
            if layout.is_some() { architecture.features.len() } else { self.encoding.inputs };
        let curves = architecture
            .curves
            .map(|room| room.placeholder(inputs, architecture.shape.features as usize));
        Section {
            encoding: curves.or_else(|| self.examples.encoding.clone()),
            shape: architecture.shape,
            classes: self.classes.clone(),
            layout,
            ..Section::default()
        }
    }

    /// A model of zeros that has the architecture's size and speed.
    pub fn placeholder(&self, architecture: &Architecture) -> Option<DeviceModel> {
        placeholder(
            self.empty_section(architecture),
            architecture.boxes != Boxes::None,
            self.extras,
        )
    }
}

/// What the shapes of all students of these examples share.
pub(super) fn byte_shape(examples: &Examples, extras: Extras) -> Shape {
    let (decision, classes) = examples.targets.decision();
    Shape {
        kernel: KernelKind::Rbf,
        decision: if classes.len() > 2 { Decision::Highest } else { decision },
        classes: classes.len() as u16,
        vector_width: Width::Byte,
        coefficient_width: Width::Byte,
        // A one-byte entry can name 128 outputs.
        sparse: (MOST_DENSE_CLASSES + 1..=128).contains(&classes.len()),
        sharpness: extras.probability.into(),
        ..Shape::default()
    }
}

/// An empty section, filled with zeros to the size that its shape gives.
pub(super) fn placeholder(empty: Section, has_box: bool, extras: Extras) -> Option<DeviceModel> {
    let (shape, features) = (empty.shape, empty.shape.features as usize);
    let matrix = |rows: u32, lanes: usize| vec![0; rows as usize * Width::Byte.group_words(lanes)];
    let coefficients = shape.terms()
        * if shape.sparse { 2 * SPARSE_FAN } else { shape.outputs() }
        * shape.coefficient_width.bytes();
    let mut section = Section {
        shape: Shape { argument_bits: 1, guard_limit: 1, ..shape },
        scaler: vec![0; features * if shape.short_scaler { 4 } else { 8 }],
        projection: matrix(shape.projected.into(), features),
        vectors: matrix(shape.vectors, shape.lanes()),
        coefficients: vec![0; coefficients],
        outputs: vec![0; 5 * shape.outputs()],
        guard: vec![[0; 2]; if has_box { features } else { 0 }],
        ..empty
    };
    extras.space.iter().for_each(|space| space.reserve(&mut section));
    DeviceModel::new(&section.encode()).ok()
}

/// The smallest students and the linear model for these examples, without their numbers.
pub(crate) fn smallest_models(examples: &Examples, extras: Extras) -> Vec<DeviceModel> {
    let scaler = Scaler::for_training(Scaling::Standard, examples);
    let features = (0..examples.rows.width()).collect();
    let space = ArchitectureSpace::new(examples, extras, &scaler, features, 0);
    space.least().chain(space.linear_placeholder()).collect()
}
