//! Training data in memory.

use super::labels::categories;
use super::samples::check_values;
use crate::data::{
    Categories, Encoding, Form, Layout, Locator, Origin, Origins, Rows, Samples, pick_categories,
};
use crate::diagnostics::{DataError, Result, SettingError};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use svm_infer::format::{Decision, MAX_FEATURES};

/// Feature rows with what is to be predicted from them.
#[derive(Clone, Debug)]
pub struct Examples {
    pub(crate) rows: Rows,
    pub(crate) targets: Targets,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) subjects: Option<Categories>,
    pub(crate) recordings: Option<Categories>,
    /// For a table with a time column, each row's place in time.
    pub(crate) times: Option<Vec<u32>>,
    /// For recordings, the lowest and highest rates that the files' times gave.
    pub(crate) timed_rates_hz: Option<(f64, f64)>,
    /// For a table whose rows were turned into a sensor's counts, each input's counts in one unit.
    pub(crate) counts_per_unit: Vec<f64>,
    /// Names of the model's inputs: columns of a table, or channels of a recording.
    pub(crate) inputs: Vec<String>,
    /// The levels of each input that is a category, by its name.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The numbers that stood for a missing value in the files.
    pub(crate) missing_codes: Vec<f64>,
    /// How the rows were made from a table's inputs, once they are no longer those themselves.
    pub(crate) encoding: Option<Encoding>,
    pub(crate) label_column: Option<String>,
    /// How the rows were made, if they are windows of recordings.
    pub(crate) layout: Option<Layout>,
    /// For each window, whether a sample was clipped.
    pub(crate) clipped: Option<Vec<bool>>,
    /// Each window's samples.
    pub(crate) clips: Option<Clips>,
    /// Where each row came from, unless they were given as bare values.
    pub(crate) origins: Option<Origins>,
    /// The hash of the recordings, while these are all their windows, as they were labelled there.
    pub(crate) samples_hash: Option<u64>,
}

/// The samples of windows or takes, as the device's ring holds them.
#[derive(Clone, Debug)]
pub(crate) struct Clips {
    /// Sample after sample, each with a value for every channel.
    pub values: Arc<Vec<i16>>,
    /// Each clip's place in the values. Those of windows overlap.
    pub spans: Vec<Range<usize>>,
}

impl Clips {
    pub fn get(&self, row: usize) -> &[i16] {
        &self.values[self.spans[row].clone()]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[i16]> {
        self.spans.iter().map(|span| &self.values[span.clone()])
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Targets {
    Unknown,
    Classes(Categories),
    Values(Vec<f64>),
}

impl Targets {
    /// What a machine's outputs mean for these, and the names of its classes.
    pub fn decision(&self) -> (Decision, Vec<String>) {
        match self {
            Self::Classes(classes) => (Decision::Vote, classes.names.clone()),
            Self::Values(_) => (Decision::Regression, Vec::new()),
            Self::Unknown => (Decision::Anomaly, vec!["normal".into(), "anomaly".into()]),
        }
    }
}

/// Multiplies each column by its scale, and rounds.
pub(crate) fn to_counts(values: &mut [f32], counts_per_unit: &[f64]) {
    let cells = values.iter_mut().zip(counts_per_unit.iter().cycle());
    for (value, counts) in cells.filter(|cell| !cell.0.is_nan()) {
        *value = (f64::from(*value) * counts).round() as f32;
    }
}

impl Examples {
    /// Unlabelled rows of `features` values each, as anomaly detection and prediction take.
    /// A value may be [`svm_infer::MISSING`].
    pub fn new(values: &[f32], features: usize) -> Result<Self> {
        check_values(values, features, true)?;
        Self::from_rows(
            Rows::new(values.to_vec(), features),
            (1..=features).map(|number| format!("x{number}")).collect(),
        )
    }

    pub(crate) fn from_rows(rows: Rows, inputs: Vec<String>) -> Result<Self> {
        check_width(rows.width())?;
        Ok(Self {
            rows,
            targets: Targets::Unknown,
            weights: None,
            subjects: None,
            recordings: None,
            times: None,
            timed_rates_hz: None,
            counts_per_unit: Vec::new(),
            inputs,
            levels: BTreeMap::new(),
            missing_codes: Vec::new(),
            encoding: None,
            label_column: None,
            layout: None,
            clipped: None,
            clips: None,
            origins: None,
            samples_hash: None,
        })
    }

    /// The rows of a table: [`Samples`], or what the reader gave.
    pub fn from_table(table: impl Into<Samples>) -> Result<Self> {
        let table = table.into();
        table.check_as(true)?;
        let origins = Some(Locator::default().locate(&table, 0..table.len(), 0, None));
        let examples =
            Self::from_rows(Rows::new(table.values, table.channels.len()), table.channels)?;
        let targets = table.labels.map_or(Targets::Unknown, Targets::Classes);
        Ok(Self {
            targets,
            subjects: table.subjects,
            recordings: table.recordings,
            times: table.times,
            levels: table.levels,
            missing_codes: table.missing_codes,
            label_column: table.label_column,
            origins,
            ..examples
        })
    }

    /// Turns a table's values into a sensor's whole counts, so that firmware can give those. There is
    /// one scale for all columns or one for each; with none, nothing changes.
    pub fn in_counts(self, counts_per_unit: &[f64]) -> Result<Self> {
        let width = self.rows.width();
        let is_usable = |&counts: &f64| counts > 0.0 && (counts as f32).is_normal();
        if counts_per_unit.is_empty() {
            return Ok(self);
        } else if ![1, width].contains(&counts_per_unit.len())
            || !counts_per_unit.iter().all(is_usable)
        {
            return Err(SettingError::CountsPerUnit { channels: width }.into());
        }
        // A category's values number its levels, and are no measurements.
        let scale = |(name, &counts): (&String, &f64)| {
            if self.levels.contains_key(name) { 1.0 } else { counts }
        };
        let counts_per_unit: Vec<f64> =
            self.inputs.iter().zip(counts_per_unit.iter().cycle()).map(scale).collect();
        let mut values = self.rows.values().to_vec();
        to_counts(&mut values, &counts_per_unit);
        check_values(&values, width, true)?;
        Ok(Self { rows: Rows::new(values, width), counts_per_unit, ..self })
    }

    /// Gives each row its class.
    pub fn with_labels(self, labels: &[impl AsRef<str>]) -> Result<Self> {
        self.expect_one_a_row(labels.len(), "labels")?;
        Ok(Self { targets: Targets::Classes(categories(labels)), samples_hash: None, ..self })
    }

    /// Gives each row the value to predict.
    pub fn with_values(self, values: &[f64]) -> Result<Self> {
        self.expect_one_a_row(values.len(), "values")?;
        match values.iter().position(|value| !(*value as f32).is_finite()) {
            Some(row) => {
                Err(DataError::TargetNotFinite { row: row + 1, value: values[row] }.into())
            }
            None => {
                Ok(Self { targets: Targets::Values(values.to_vec()), samples_hash: None, ..self })
            }
        }
    }

    /// Makes errors on some rows cost more than on others. A weight of 0 leaves the row out.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        self.expect_one_a_row(weights.len(), "weights")?;
        match weights.iter().position(|weight| !weight.is_finite() || *weight < 0.0) {
            Some(row) => Err(DataError::BadWeight { row: row + 1, weight: weights[row] }.into()),
            None => Ok(Self { weights: Some(weights.to_vec()), samples_hash: None, ..self }),
        }
    }

    /// Takes the named column of a table as the rows' weights, and not as a feature.
    pub fn with_weight_column(mut self, name: &str) -> Result<Self> {
        let column = self
            .inputs
            .iter()
            .position(|input| input.eq_ignore_ascii_case(name))
            .filter(|_| self.inputs.len() > 1);
        let column = column.ok_or_else(|| DataError::NoWeightColumn {
            name: name.into(),
            columns: self.inputs.clone(),
        })?;
        let weights: Vec<f64> = self.rows.iter().map(|row| row[column].into()).collect();
        self.rows = self.rows.select_columns(
            &(0..self.inputs.len()).filter(|&other| other != column).collect::<Vec<_>>(),
        );
        self.inputs.remove(column);
        self.with_weights(&weights)
    }

    /// Says whose each row is, so that validation keeps a subject's rows together.
    pub fn with_subjects(self, subjects: &[impl AsRef<str>]) -> Result<Self> {
        self.expect_one_a_row(subjects.len(), "subjects")?;
        Ok(Self { subjects: Some(categories(subjects)), samples_hash: None, ..self })
    }

    /// The raw features.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Where a row came from; `None` past the last, or if they were given as bare values.
    pub fn origin(&self, row: usize) -> Option<Origin<'_>> {
        self.origins.as_ref()?.get(row)
    }

    /// A row's label as the data spell it, if it has one.
    pub fn label(&self, row: usize) -> Option<&str> {
        let labels = self.classes()?;
        Some(labels.names[*labels.codes.get(row)? as usize].as_str())
            .filter(|name| !name.is_empty())
    }

    /// How many windows have a sample at the end of the scale.
    pub fn clipped_windows(&self) -> usize {
        self.clipped.iter().flatten().filter(|&&clipped| clipped).count()
    }

    /// How many of these rows equal one of `other`'s.
    pub fn shared_with(&self, other: &Self) -> usize {
        super::duplicates::shared_rows(&self.rows, &other.rows)
    }

    /// The features' names.
    pub fn feature_names(&self) -> Vec<String> {
        let name = |feature: &super::Feature| {
            let input = &self.inputs[feature.input];
            match feature.form {
                Form::Indicator => format!("{input} is missing"),
                Form::Level { level, .. } => {
                    format!("{input} is {}", self.levels[input][usize::from(level)])
                }
                Form::Input { .. } | Form::Curve { .. } => input.clone(),
            }
        };
        match &self.layout {
            Some(layout) => layout.feature_names(&self.inputs),
            None => self.encoding().features.iter().map(name).collect(),
        }
    }

    /// How the rows were made from what a model takes: a table's inputs, or a window's features.
    pub(crate) fn encoding(&self) -> Encoding {
        self.encoding.clone().unwrap_or_else(|| Encoding::plain(self.rows.width()))
    }

    /// With features that a kernel can take, if the rows have categories or missing cells.
    pub(crate) fn encoded(&self) -> Result<Option<Self>> {
        if self.layout.is_some() || self.encoding.is_some() {
            return Ok(None);
        }
        let levels = |input: usize| {
            self.inputs.get(input).and_then(|name| self.levels.get(name)).map_or(0, Vec::len)
        };
        let encoding = Encoding::of_table(&self.rows, levels);
        check_width(encoding.features.len())?;
        Ok((!encoding.is_plain()).then(|| Self {
            rows: encoding.apply(&self.rows),
            encoding: Some(encoding),
            ..self.clone()
        }))
    }

    fn expect_one_a_row(&self, count: usize, what: &'static str) -> Result<()> {
        if count == self.rows.len() {
            Ok(())
        } else {
            Err(DataError::WrongCount { count, of: what, rows: self.rows.len() }.into())
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn classes(&self) -> Option<&Categories> {
        if let Targets::Classes(classes) = &self.targets { Some(classes) } else { None }
    }

    pub(crate) fn class_count(&self) -> usize {
        self.classes().map_or(1, |classes| classes.names.len())
    }

    /// A row's class; 0 if there are none.
    pub(crate) fn class(&self, row: usize) -> usize {
        self.classes().map_or(0, |classes| classes.codes[row] as usize)
    }

    pub(crate) fn rows_by_class(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.class_count()];
        (0..self.len()).for_each(|row| members[self.class(row)].push(row));
        members
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The targets as numbers, reading labels as such.
    pub(crate) fn numbers(&self) -> Result<Vec<f64>> {
        match &self.targets {
            Targets::Values(values) => Ok(values.clone()),
            Targets::Unknown => Err(DataError::NoTargets.into()),
            Targets::Classes(labels) => {
                let parse = |name: &String| {
                    let number =
                        name.parse::<f64>().ok().filter(|&value| (value as f32).is_finite());
                    number.ok_or_else(|| DataError::LabelNotNumber { label: name.clone() }.into())
                };
                let numbers = labels.names.iter().map(parse).collect::<Result<Vec<_>>>()?;
                Ok(labels.codes.iter().map(|&code| numbers[code as usize]).collect())
            }
        }
    }

    /// About `most` of these rows, spread over each class. Rare classes are thinned less;
    /// if the rows have weights, those make up for that.
    pub(crate) fn thinned(&self, rows: &[usize], most: usize) -> Self {
        let mut members = vec![Vec::new(); self.class_count()];
        rows.iter().for_each(|&row| members[self.class(row)].push(row));
        let share = |class_rows: &Vec<usize>| {
            pick(
                class_rows,
                &crate::data::statistics::spaced(
                    class_rows.len(),
                    (class_rows.len() * most / rows.len()).max(20),
                ),
            )
        };
        let mut kept: Vec<usize> = members.iter().flat_map(share).collect();
        kept.sort_unstable();
        let parts: Vec<f64> = members
            .iter()
            .map(|class_rows| share(class_rows).len() as f64 / class_rows.len().max(1) as f64)
            .collect();
        let (mut thinned, overall) = (self.select(&kept), kept.len() as f64 / rows.len() as f64);
        for (weight, &row) in thinned.weights.iter_mut().flatten().zip(&kept) {
            *weight *= overall / parts[self.class(row)];
        }
        thinned
    }

    /// The same examples, described by other features.
    pub(crate) fn with_rows(&self, rows: Rows) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Some of the rows. Classes keep their numbers, even those left without a row.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            counts_per_unit: self.counts_per_unit.clone(),
            rows: self.rows.select(rows),
            targets: match &self.targets {
                Targets::Unknown => Targets::Unknown,
                Targets::Classes(classes) => Targets::Classes(pick_categories(classes, rows)),
                Targets::Values(values) => Targets::Values(pick(values, rows)),
            },
            weights: self.weights.as_ref().map(|weights| pick(weights, rows)),
            subjects: self.subjects.as_ref().map(|all| pick_categories(all, rows)),
            recordings: self.recordings.as_ref().map(|all| pick_categories(all, rows)),
            times: self.times.as_ref().map(|times| pick(times, rows)),
            timed_rates_hz: self.timed_rates_hz,
            inputs: self.inputs.clone(),
            levels: self.levels.clone(),
            missing_codes: self.missing_codes.clone(),
            encoding: self.encoding.clone(),
            label_column: self.label_column.clone(),
            layout: self.layout.clone(),
            clipped: self.clipped.as_ref().map(|clipped| pick(clipped, rows)),
            clips: self.clips.as_ref().map(|clips| Clips {
                values: clips.values.clone(),
                spans: pick(&clips.spans, rows),
            }),
            origins: self.origins.as_ref().map(|origins| origins.select(rows)),
            samples_hash: None,
        }
    }
}

fn check_width(features: usize) -> Result<()> {
    if features > MAX_FEATURES {
        return Err(DataError::TooManyFeatures { features, limit: MAX_FEATURES }.into());
    }
    Ok(())
}

pub(crate) fn pick<T: Clone>(all: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| all[index].clone()).collect()
}
