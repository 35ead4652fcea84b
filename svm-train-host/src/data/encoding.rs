//! How a model's features are made from its inputs: the host's form of the curves part.

use super::Rows;
use rayon::prelude::*;
use svm_infer::MISSING;
use svm_infer::format::curves::{Curves, Head, Kind, NO_HEIGHT, PLACE_MASK, counts};

/// A place on a curve, as [`knot_place`] leaves it, and the height there.
pub(crate) type Knot = (f32, i8);

/// What one feature is of its input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    /// The input itself, with `fill` for a missing value.
    Input { fill: Option<f32> },
    /// Not 0 where the input is missing.
    Indicator,
    /// 1 where a category has this level.
    Level { level: u8, levels: u8, may_be_missing: bool },
    /// Lines between knots, and the height for a missing value.
    Curve { knots: Vec<Knot>, missing: Option<i8> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub input: usize,
    pub form: Form,
}

impl Feature {
    pub fn words(&self) -> Vec<u32> {
        let knot = |&(place, height): &Knot| place.to_bits() | u32::from(height as u8);
        let (kind, value, words): (_, _, Vec<u32>) = match &self.form {
            Form::Input { fill } => (Kind::Input, 0, fill.map(f32::to_bits).into_iter().collect()),
            Form::Indicator => (Kind::Curve, 1, vec![0]),
            Form::Level { level, may_be_missing: false, .. } => (Kind::Level, *level, Vec::new()),
            Form::Level { level, .. } => (Kind::LevelOrMissing, *level, Vec::new()),
            Form::Curve { knots, missing } => {
                (Kind::Curve, missing.unwrap_or(NO_HEIGHT) as u8, knots.iter().map(knot).collect())
            }
        };
        let count =
            if let Form::Level { levels, .. } = self.form { levels } else { words.len() as u8 };
        [vec![Head { input: self.input as u16, kind, count, value }.to_word()], words].concat()
    }

    /// What stands in for a missing value, if the model takes one.
    pub fn fill(&self) -> Option<f32> {
        if let Form::Input { fill } = self.form { fill } else { None }
    }

    /// Whether it is a measurement, and not a flag that was made from the input.
    pub fn is_input(&self) -> bool {
        matches!(self.form, Form::Input { .. })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Encoding {
    pub inputs: usize,
    pub features: Vec<Feature>,
    /// Empty, or the same even number of (feature, factor) for each feature, to add where a curve's
    /// input is missing.
    pub stand_ins: Vec<(u8, i8)>,
}

impl Encoding {
    pub fn new(inputs: usize, features: Vec<Feature>) -> Self {
        Self { inputs, features, stand_ins: Vec::new() }
    }

    /// Each input as it is.
    pub fn plain(inputs: usize) -> Self {
        let feature = |input| Feature { input, form: Form::Input { fill: None } };
        Self::new(inputs, (0..inputs).map(feature).collect())
    }

    /// For a table that may have missing cells, and categories with so many `levels` (0 for a number).
    ///
    /// A category has a feature for each level. A missing number becomes its column's median, and a
    /// further feature says where that happened. Once any cell is missing, every column may be.
    pub fn of_table(rows: &Rows, levels: impl Fn(usize) -> usize) -> Self {
        let (mut features, has_gaps) =
            (Vec::new(), rows.values().iter().any(|value| value.is_nan()));
        for input in 0..rows.width() {
            let may_be_missing = has_gaps && rows.iter().any(|row| row[input].is_nan());
            let forms: Vec<Form> = match levels(input) as u8 {
                0 => {
                    let fill = has_gaps.then(|| rows.median(input));
                    [Form::Input { fill }]
                        .into_iter()
                        .chain(may_be_missing.then_some(Form::Indicator))
                        .collect()
                }
                levels => {
                    (0..levels).map(|level| Form::Level { level, levels, may_be_missing }).collect()
                }
            };
            features.extend(forms.into_iter().map(|form| Feature { input, form }));
        }
        Self::new(rows.width(), features)
    }

    /// Whether a model needs no curves part for it.
    pub fn is_plain(&self) -> bool {
        *self == Self::plain(self.inputs)
    }

    /// The feature that tells where this one's input is missing.
    pub fn indicator(&self, feature: usize) -> Option<usize> {
        self.features
            .get(feature + 1)
            .filter(|next| next.form == Form::Indicator)
            .map(|_| feature + 1)
    }

    /// The part as it is stored.
    pub fn words(&self) -> Vec<u32> {
        let bytes: Vec<u8> =
            self.stand_ins.iter().flat_map(|&(feature, factor)| [feature, factor as u8]).collect();
        let (stand_ins, features): (Vec<u32>, _) =
            (bytemuck::pod_collect_to_vec(&bytes), self.features.len());
        let first = counts(self.inputs as u16, (stand_ins.len() / features) as u8, features as u16);
        [first]
            .into_iter()
            .chain(stand_ins)
            .chain(self.features.iter().flat_map(Feature::words))
            .collect()
    }

    /// The features of these inputs, by the device's code. Those of a row that it refuses are 0.
    pub fn apply(&self, inputs: &Rows) -> Rows {
        let (words, width) = (self.words(), self.features.len());
        let curves = Curves::new(&words).expect("the count of inputs is a word");
        let mut values = vec![0f32; inputs.len() * width];
        let rows = inputs.values().par_chunks(inputs.width()).zip(values.par_chunks_mut(width));
        rows.with_min_len(1 + 4000 / width).for_each(|(row, features)| {
            if curves
                .apply(bytemuck::cast_slice(row), false, bytemuck::cast_slice_mut(features))
                .is_none()
            {
                features.fill(0.0);
            }
        });
        Rows::new(values, width)
    }

    /// The inputs that give these features of [a table](Self::of_table), or the nearest to that.
    pub fn inputs_of(&self, features: &Rows) -> Rows {
        let mut values = vec![MISSING; features.len() * self.inputs];
        for (row, inputs) in features.iter().zip(values.chunks_mut(self.inputs)) {
            for (&value, Feature { input, form }) in row.iter().zip(&self.features) {
                match *form {
                    Form::Input { .. } => inputs[*input] = value,
                    Form::Indicator if is_indicated(value) => inputs[*input] = MISSING,
                    Form::Level { level, .. } if value > 0.5 => inputs[*input] = level.into(),
                    _ => {}
                }
            }
        }
        Rows::new(values, self.inputs)
    }
}

/// Whether an indicator says that its input is missing. Made-up rows have values between its two.
pub(crate) fn is_indicated(indicator: f32) -> bool {
    indicator > (1 << (svm_infer::format::curves::HEIGHT_BITS - 1)) as f32
}

/// The nearest value that a knot can have, towards zero.
pub(crate) fn knot_place(value: f32) -> f32 {
    f32::from_bits(value.to_bits() & PLACE_MASK) + 0.0
}

/// Places for about `most` knots, from the least of the sorted values to the greatest, with as many
/// rows between each two. A value that many rows share counts as one stretch, so that the others
/// still get knots.
pub(crate) fn quantile_knots(sorted: &[f32], most: usize) -> Vec<f32> {
    let runs = || sorted.chunk_by(|a, b| a == b);
    let weight = |run: &[f32]| run.len().min(1 + sorted.len() / most);
    let stretch = (runs().map(weight).sum::<usize>() / most).max(sorted.len() / most / 4);
    let (mut knots, mut passed) = (Vec::new(), stretch);
    for run in runs() {
        passed += weight(run);
        if passed > stretch {
            knots.push(knot_place(run[0]));
            // The value after a common one is a knot too, so that the curve can jump there.
            passed = if run.len() > stretch { stretch } else { 0 };
        }
    }
    knots.push(knot_place(sorted.last().copied().unwrap_or(0.0)));
    knots.dedup();
    knots
}

/// The part of the sorted values that lie below `place`, counting those at it as half.
pub(crate) fn rank(sorted: &[f32], place: f32) -> f32 {
    let below = sorted.partition_point(|&value| knot_place(value) < place);
    let up_to = sorted.partition_point(|&value| knot_place(value) <= place);
    (below + up_to) as f32 / (2 * sorted.len()).max(1) as f32
}

#[cfg(test)]
#[test]
fn a_table_s_inputs_come_back_from_its_features() {
    let inputs =
        Rows::new(vec![1.5, 2.0, 7.0, MISSING, 0.0, 8.0, 4.0, MISSING, 9.0, 2.5, 1.0, 6.0], 3);
    let encoding = Encoding::of_table(&inputs, |input| if input == 1 { 3 } else { 0 });
    let features = encoding.apply(&inputs);
    assert_eq!(features.row(0), [1.5, 0.0, 0.0, 0.0, 1.0, 7.0]);
    assert_eq!(features.row(1), [2.5, 1024.0, 1.0, 0.0, 0.0, 8.0]);
    let bits = |rows: &Rows| rows.values().iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    assert_eq!(bits(&encoding.inputs_of(&features)), bits(&inputs));
}
