//! Finds a space's axes, its whitening matrix and its centres.

use super::Sizes;
use crate::compress::{Grid, k_means};
use crate::data::statistics::{mean, quantile, spaced};
use crate::data::{Examples, FeatureKind, Layout, Rows, pick};
use crate::svm::Cholesky;
use svm_infer::format::ShortScale;
use svm_infer::format::space::{Axis, Space, SpaceHeader};

/// The covariance within a class is shrunk towards the identity by this, and by a part for each axis
/// that it has to a row, up to a half.
const SHRINKAGE: f64 = 0.1;
/// The same for an anomaly model, whose states may be far tighter than the gaps between them.
const STATE_SHRINKAGE: f64 = 0.01;
/// The part of normal rows that an anomaly model's slack leaves with no distance at all.
const WITHIN_SLACK: f64 = 0.8;
const MOST_ROWS: usize = 2000;
/// The steps that a short scale's offset reaches.
const MOST_OFFSET: f64 = 500_000.0;

/// A space's arrays.
pub(super) struct Fitted {
    pub header: SpaceHeader,
    axes: Vec<Axis>,
    centres: Vec<i16>,
    matrix: Vec<i8>,
}

/// Each axis's input and flags. A window's deviations and other plain statistics come first, as learned
/// features describe only how the known classes differ, for the known wearers.
pub(super) fn forms(examples: &Examples, sizes: &Sizes) -> Vec<u16> {
    let (width, layout) = (examples.rows.width(), examples.layout.as_ref());
    let (deviations, kinds) =
        layout.map(|own| (own.deviations(), Layout::kinds(own))).unwrap_or_default();
    let statistics = layout.map_or_else(Vec::new, |own| own.telling_statistics(width, true));
    // Templates come last of all: they were made from the rows that set the limit, and lie too near those.
    let untemplated: Vec<usize> =
        (0..width).filter(|&own| kinds.get(own) != Some(&FeatureKind::Template)).collect();
    let mut inputs: Vec<usize> = Vec::new();
    // The whitened axes, and then the rest, are each spread over what is left.
    for count in [sizes.whitened, sizes.axes] {
        for mut left in
            [deviations.clone(), statistics.clone(), untemplated.clone(), (0..width).collect()]
        {
            left.retain(|input| !inputs.contains(input));
            inputs.extend(pick(&left, &spaced(left.len(), count - inputs.len())));
        }
    }
    let form = |input: usize| {
        let is_level = sizes.whitened == 0 && kinds.get(input) == Some(&FeatureKind::Band);
        input as u16
            | if deviations.contains(&input) { Axis::LOGARITHMIC } else { 0 }
            | if is_level { Axis::RISING } else { 0 }
    };
    inputs.into_iter().map(form).collect()
}

impl Fitted {
    /// From these rows of the examples.
    pub fn new(
        examples: &Examples,
        rows: &[usize],
        forms: &[u16],
        sizes: &Sizes,
        seed: u64,
    ) -> Self {
        let examples = examples.thinned(rows, MOST_ROWS);
        let value = |row: &[f32], form: u16| {
            let own = row[Axis { form, ..Axis::default() }.input()];
            if form & Axis::LOGARITHMIC == 0 { own } else { Axis::logarithm(own.to_bits()) as f32 }
        };
        let values =
            examples.rows.iter().flat_map(|row| forms.iter().map(move |&form| value(row, form)));
        let values = Rows::new(values.collect(), forms.len());
        let means = values.means();
        let deviations = values.deviations(&means);
        let divided = |value: f64, by: f64| if by > 0.0 { value / by } else { 0.0 };
        let standard =
            values.map(|axis, own| divided(f64::from(own) - means[axis], deviations[axis]) as f32);

        let groups = match examples.classes() {
            Some(_) => (0..examples.len()).map(|row| examples.class(row)).collect(),
            None => clusters(&standard, sizes.centres, seed),
        };
        let shrinkage = match sizes.whitened {
            0 => STATE_SHRINKAGE,
            axes => (SHRINKAGE + axes as f64 / examples.len() as f64).min(0.5),
        };
        // A device learns one wearer, so a space for that leaves out how wearers differ.
        let is_personal = sizes.learns && examples.classes().is_some();
        let within = residuals(
            &standard,
            &if is_personal { with_subjects(&examples, &groups) } else { groups.clone() },
        );
        let spreads = if sizes.whitened == 0 {
            shrunk(&tail_deviations(&within, forms), shrinkage)
        } else {
            let deviations = deviations_from_zero(&within);
            let (mixed, others) = deviations.split_at(sizes.whitened);
            [shrunk(mixed, shrinkage), shrunk(others, shrinkage)].concat()
        };
        let factor = |axis: usize| {
            // A constant input gets one step for each hundredth of itself, so that any change shows.
            let spread = Some(deviations[axis] * spreads[axis]).filter(|&own| own > 0.0);
            let spread =
                spread.unwrap_or((0.01 * means[axis].abs()).max(1e-3) * f64::from(Space::STEPS));
            (f64::from(Space::STEPS) / spread)
                .min(MOST_OFFSET / means[axis].abs())
                .clamp(1e-25, 1e25)
        };
        let mut grid = Grid {
            factors: (0..sizes.axes).map(factor).collect(),
            centres: means.clone(),
            limit: f64::INFINITY,
        };
        let scales: Vec<ShortScale> =
            bytemuck::pod_collect_to_vec(&grid.store_short().unwrap_or_default());
        let scale = |axis: usize| scales.get(axis).copied().unwrap_or_default();
        let mut fitted = Self {
            header: sizes.header(),
            axes: forms
                .iter()
                .enumerate()
                .map(|(axis, &form)| Axis { form, scale: scale(axis) })
                .collect(),
            centres: Vec::new(),
            matrix: whitening(&within, &spreads[..sizes.whitened], shrinkage),
        };
        let positions = fitted.positions(&examples.rows);
        let mut centres = group_means(&positions, &groups);
        centres.resize(sizes.centres, None);
        // A centre that these rows lack is put with another's.
        let spare = centres.iter().flatten().next().cloned().unwrap_or_default();
        fitted.centres = centres
            .iter()
            .flat_map(|own| own.as_ref().unwrap_or(&spare))
            .map(|own| own.round() as i16)
            .collect();
        if sizes.whitened == 0 {
            fitted.header.slack = fitted.usual_widest_gap(&positions, &groups) as u8;
        }
        fitted
    }

    /// Of many axes, a few lie far out by chance, and together they would hide a fault on one.
    fn usual_widest_gap(&self, positions: &Rows, groups: &[usize]) -> f64 {
        let space = self.view();
        let widest = |(position, &group): (&[f32], &usize)| {
            let position = coordinates(position);
            f64::from(space.gaps(&position, space.centre(group)).map(i32::abs).max().unwrap_or(0))
        };
        quantile(positions.iter().zip(groups).map(widest).collect(), WITHIN_SLACK)
    }

    pub fn view(&self) -> Space<'_> {
        Space {
            header: &self.header,
            axes: &self.axes,
            centres: &self.centres,
            matrix: &self.matrix,
        }
    }

    /// Where the device puts each row.
    pub fn positions(&self, rows: &Rows) -> Rows {
        let (space, mut position) = (self.view(), vec![0; self.axes.len()]);
        let mut all = Vec::with_capacity(rows.len() * position.len());
        for row in rows.iter() {
            space.locate(|input| row[input].to_bits(), &mut position);
            all.extend(position.iter().map(|&own| f32::from(own)));
        }
        Rows::new(all, position.len())
    }

    /// The part as it is stored.
    pub fn bytes(&self) -> Vec<u8> {
        use bytemuck::{bytes_of, cast_slice};
        [
            bytes_of(&self.header),
            cast_slice(&self.axes),
            cast_slice(&self.centres),
            cast_slice(&self.matrix),
        ]
        .concat()
    }
}

/// A row of [`Fitted::positions`] as the device has it.
pub(super) fn coordinates(position: &[f32]) -> Vec<i16> {
    position.iter().map(|&own| own as i16).collect()
}

/// Each row's cluster. They are found twice, the second time in the spread that the first left.
fn clusters(standard: &Rows, count: usize, seed: u64) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut assign = |points: &Rows| -> Vec<usize> {
        let centres = k_means::refined(points, k_means::spread_out(points, count, &mut random));
        points.iter().map(|point| k_means::nearest(point, &centres)).collect()
    };
    let spreads =
        shrunk(&deviations_from_zero(&residuals(standard, &assign(standard))), STATE_SHRINKAGE);
    assign(&standard.map(|axis, value| value / spreads[axis] as f32))
}

/// A number for each pair of group and subject.
pub(super) fn with_subjects(examples: &Examples, groups: &[usize]) -> Vec<usize> {
    let mut numbers = std::collections::HashMap::new();
    let number = |(row, &group): (usize, &usize)| {
        let next = numbers.len();
        *numbers
            .entry((group, examples.subjects.as_ref().map(|all| all.codes[row])))
            .or_insert(next)
    };
    groups.iter().enumerate().map(number).collect()
}

/// Each group's mean; `None` for one without rows.
pub(super) fn group_means(rows: &Rows, groups: &[usize]) -> Vec<Option<Vec<f64>>> {
    let mut members = vec![Vec::new(); groups.iter().max().map_or(0, |most| most + 1)];
    groups.iter().enumerate().for_each(|(row, &group)| members[group].push(row));
    members.iter().map(|own| (!own.is_empty()).then(|| rows.select(own).means())).collect()
}

/// Each row less its group's mean.
fn residuals(rows: &Rows, groups: &[usize]) -> Rows {
    let means = group_means(rows, groups);
    let pairs = rows
        .iter()
        .zip(groups)
        .flat_map(|(row, &group)| row.iter().zip(means[group].iter().flatten()));
    Rows::new(pairs.map(|(&value, mean)| value - *mean as f32).collect(), rows.width())
}

fn deviations_from_zero(residuals: &Rows) -> Vec<f64> {
    residuals.deviations(&vec![0.0; residuals.width()])
}

/// Each axis's deviation as its tail implies, so that one with rare spikes does not set the threshold for all.
fn tail_deviations(residuals: &Rows, forms: &[u16]) -> Vec<f64> {
    // The deviations that one value in a hundred passes: upwards for a band's level, and either way for a normal value.
    const RISING_TAIL: f64 = 2.0;
    const NORMAL_TAIL: f64 = 2.6;
    let deviation = |(axis, form): (usize, &u16)| {
        let values = residuals.iter().map(|row| f64::from(row[axis]));
        match form & Axis::RISING {
            0 => quantile(values.map(f64::abs).collect(), 0.99) / NORMAL_TAIL,
            _ => quantile(values.collect(), 0.99) / RISING_TAIL,
        }
    };
    forms.iter().enumerate().map(deviation).collect()
}

/// With their variances shrunk towards the mean one.
fn shrunk(deviations: &[f64], shrinkage: f64) -> Vec<f64> {
    let usual = mean(deviations.iter().map(|own| own * own)).max(1e-4);
    deviations
        .iter()
        .map(|own| ((1.0 - shrinkage) * own * own + shrinkage * usual).sqrt())
        .collect()
}

/// The inverse of the Cholesky factor of the first columns' shrunk correlations.
fn whitening(residuals: &Rows, spreads: &[f64], shrinkage: f64) -> Vec<i8> {
    let correlation = |row: usize, column: usize| {
        let covariance = mean(residuals.iter().map(|own| f64::from(own[row] * own[column])));
        if row == column {
            1.0
        } else {
            (1.0 - shrinkage) * covariance / (spreads[row] * spreads[column])
        }
    };
    let size = spreads.len();
    let identity = || Cholesky::new(size, 0.0, |row, column| f64::from(row == column));
    let inverse =
        Cholesky::new(size, 1e-6, correlation).or_else(identity).map(|own| own.inverse_factor());
    let stored = |value: f64| (value * f64::from(1 << Space::MATRIX_BITS)).round() as i8;
    inverse.unwrap_or_default().into_iter().map(stored).collect()
}
