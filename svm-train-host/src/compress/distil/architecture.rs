//! The architectures that a student can have: its features, projection and number of vectors.

use crate::compress::Boxes;
use crate::data::{Examples, Rows};
use crate::model::{DeviceModel, Section};
use crate::svm::{Scaler, Scaling};
use crate::target::Budget;
use svm_infer::format::{Decision, GROUP, KernelKind, Shape, Width};

/// With more classes than this, a vector keeps only its two strongest outputs.
const MOST_DENSE_CLASSES: usize = 7;
pub(super) const SPARSE_FAN: usize = 2;
/// Standard deviations at which a model that saturates holds its inputs.
const TAIL: f32 = 1.5;
/// A feature has a heavy tail if this share of its values lies past so many standard deviations,
/// where a Gaussian has 0.006%. If most features do, a student that clips its inputs competes too.
const HEAVY_TAIL_SHARE: f64 = 0.005;
const HEAVY_TAIL_START: f64 = 4.0;
/// Standard deviations past which no vector reaches, and the device's own limits take over.
const FAR: f32 = 64.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Architecture {
    /// The features kept, rising.
    pub features: Vec<usize>,
    pub shape: Shape,
    pub boxes: Boxes,
    /// Standard deviations at which the student's inputs are held.
    pub limit: f32,
}

impl Architecture {
    /// What a student with this architecture sees of standardised rows.
    pub fn view(&self, rows: &Rows) -> Rows {
        rows.select_columns(&self.features).map(|_, value| value.clamp(-self.limit, self.limit))
    }

    /// Whether it holds its inputs closer than the teacher does.
    pub fn clips_tails(&self) -> bool {
        self.limit == TAIL
    }
}

pub(super) struct ArchitectureSpace<'a> {
    examples: &'a Examples,
    /// What all architectures share.
    shape: Shape,
    classes: Vec<String>,
    /// Features, the most telling first.
    ranking: Vec<usize>,
    most_vectors: usize,
    heavy_tailed: bool,
    /// Where the teacher's inputs saturate, if they do.
    limit: Option<f32>,
}

impl<'a> ArchitectureSpace<'a> {
    pub fn new(
        examples: &'a Examples,
        probability: bool,
        scaler: &Scaler,
        ranking: Vec<usize>,
        support: usize,
    ) -> Self {
        let classes = examples.targets.decision().1;
        let (means, deviations) =
            (examples.rows.means(), examples.rows.deviations(&examples.rows.means()));
        let far = examples.rows.fold_columns(0.0, |count, feature, value| {
            count
                + f64::from((value - means[feature]).abs() > HEAVY_TAIL_START * deviations[feature])
        });
        let shape = Shape {
            // A short entry's offset cannot reach a small signal on a large level.
            short_scaler: (scaler.centres.iter().zip(&scaler.factors))
                .all(|(centre, factor)| (centre * factor).abs() < 50.0),
            ..byte_shape(examples, probability)
        };
        Self {
            examples,
            shape,
            classes,
            limit: scaler.limit,
            ranking,
            most_vectors: support.clamp(GROUP, 4096),
            heavy_tailed: crate::data::statistics::quantile(far, 0.5)
                > HEAVY_TAIL_SHARE * examples.len() as f64,
        }
    }

    fn classes(&self) -> u32 {
        self.shape.classes.max(2).into()
    }

    /// Each choice of features and projection, with the fewest vectors.
    fn smallest(&self) -> Vec<Architecture> {
        let all = self.ranking.len();
        // Only features that the device computes are worth dropping; a table's are given.
        let mut counts =
            if self.examples.layout.is_some() { vec![all, 40, 20, 10, 4] } else { vec![all] };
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
                });
            }
        }
        architectures
    }

    pub fn least(&self) -> impl Iterator<Item = DeviceModel> {
        self.smallest().into_iter().filter_map(|architecture| self.placeholder(&architecture))
    }

    /// The architectures worth learning for this budget.
    pub fn architectures(&self, budget: &Budget) -> Vec<Architecture> {
        let fits = |architecture: &Architecture| {
            self.placeholder(architecture).is_some_and(|model| budget.allows(&model))
        };
        let with = |architecture: &Architecture, groups: usize| Architecture {
            shape: Shape { vectors: (groups * GROUP) as u32, ..architecture.shape },
            ..architecture.clone()
        };
        let fill = |mut architecture: Architecture| {
            let boxed = Architecture { boxes: Boxes::One, ..architecture.clone() };
            if budget.bytes.is_none_or(|most| 2 * architecture.features.len() <= most / 25)
                && fits(&boxed)
            {
                architecture = boxed;
            }
            let counts: Vec<usize> = (1..=self.most_vectors / GROUP).collect();
            Some(counts.partition_point(|&groups| fits(&with(&architecture, groups))))
                .filter(|&groups| groups > 0)
                .map(|groups| with(&architecture, groups))
        };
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
            .map(|architecture| with(architecture, architecture.shape.vectors as usize / GROUP / 4))
            .collect();
        // Far values mislead a projection. With them held back, a few vectors do.
        let clipped = |architecture: &Architecture| {
            let groups = architecture.shape.vectors.min(4 * self.classes()) as usize / GROUP;
            let architecture = Architecture {
                shape: Shape { saturates: true, ..architecture.shape },
                limit: TAIL,
                ..architecture.clone()
            };
            (1..=groups).rev().map(|groups| with(&architecture, groups)).find(fits)
        };
        let clipped: Vec<Architecture> = architectures
            .iter()
            .filter(|architecture| self.heavy_tailed && architecture.shape.projected != 0)
            .take(1)
            .filter_map(clipped)
            .collect();
        [architectures, smaller, clipped].concat()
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
            features: self.ranking.len() as u32,
            classes: self.shape.classes,
            coefficient_width: Width::Half,
            sharpness: self.shape.sharpness,
            ..Shape::default()
        };
        let features = (0..self.ranking.len()).collect();
        self.placeholder(&Architecture { features, shape, boxes: Boxes::One, limit: f32::INFINITY })
    }

    /// A section with nothing in it but its parts' sizes.
    pub fn empty_section(&self, architecture: &Architecture) -> Section {
        let layout =
            self.examples.layout.as_ref().map(|layout| layout.keeping(&architecture.features));
        Section {
            shape: architecture.shape,
            classes: self.classes.clone(),
            layout,
            ..Section::default()
        }
    }

    /// A model of zeros that has the architecture's size and speed.
    pub fn placeholder(&self, architecture: &Architecture) -> Option<DeviceModel> {
        placeholder(self.empty_section(architecture), architecture.boxes != Boxes::None)
    }
}

/// What the shapes of all students of these examples share.
pub(super) fn byte_shape(examples: &Examples, probability: bool) -> Shape {
    let (decision, classes) = examples.targets.decision();
    Shape {
        kernel: KernelKind::Rbf,
        decision: if classes.len() > 2 { Decision::Highest } else { decision },
        classes: classes.len() as u16,
        vector_width: Width::Byte,
        coefficient_width: Width::Byte,
        // A one-byte entry can name 128 outputs.
        sparse: (MOST_DENSE_CLASSES + 1..=128).contains(&classes.len()),
        sharpness: probability.into(),
        ..Shape::default()
    }
}

/// An empty section, filled with zeros to the size that its shape gives.
pub(super) fn placeholder(empty: Section, has_box: bool) -> Option<DeviceModel> {
    let (shape, features) = (empty.shape, empty.shape.features as usize);
    let matrix = |rows: u32, lanes: usize| vec![0; rows as usize * Width::Byte.group_words(lanes)];
    let coefficients = shape.terms()
        * if shape.sparse { 2 * SPARSE_FAN } else { shape.outputs() }
        * shape.coefficient_width.bytes();
    let section = Section {
        shape: Shape { argument_bits: 1, guard_limit: 1, ..shape },
        scaler: vec![0; features * if shape.short_scaler { 4 } else { 8 }],
        projection: matrix(shape.projected.into(), features),
        vectors: matrix(shape.vectors, shape.lanes()),
        coefficients: vec![0; coefficients],
        outputs: vec![0; 5 * shape.outputs()],
        guard: vec![[0; 2]; if has_box { features } else { 0 }],
        ..empty
    };
    DeviceModel::new(&section.encode()).ok()
}

/// The smallest students and the linear model for these examples, without their numbers.
pub(crate) fn smallest_models(examples: &Examples, probability: bool) -> Vec<DeviceModel> {
    let scaler = Scaler::for_training(Scaling::Standard, examples);
    let features = (0..examples.rows.width()).collect();
    let space = ArchitectureSpace::new(examples, probability, &scaler, features, 0);
    space.least().chain(space.linear_placeholder()).collect()
}
