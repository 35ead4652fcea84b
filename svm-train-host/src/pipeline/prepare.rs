//! Fits examples to the task: checks their labels, orders classes and applies weights.

use crate::data::{Categories, Examples, Targets, find_label};
use crate::diagnostics::{DataError, Error, Result, Setting, SettingError};
use crate::pipeline::{ClassWeights, Options, Task};
use crate::svm::{Machine, decide};
use crate::tune::Folds;
use std::borrow::Cow;
use svm_infer::format::{Decision, MAX_CLASSES};

/// Examples that suit the task, divided into folds.
pub(super) struct Prepared<'a> {
    pub examples: Cow<'a, Examples>,
    /// Each row's place in the examples that were given.
    pub kept: Vec<usize>,
    pub folds: Folds,
}

impl<'a> Prepared<'a> {
    pub fn new(examples: &'a Examples, options: &Options) -> Result<Self> {
        let (examples, kept) = prepare(examples, options)?;
        Ok(Self { folds: Folds::new(&examples, options.folds, options.seed), examples, kept })
    }

    /// For a machine that was made elsewhere.
    pub fn for_machine(examples: &Examples, machine: &Machine, options: &Options) -> Result<Self> {
        if examples.encoded()?.is_some() {
            return Err(DataError::MachineWithGaps.into());
        }
        let examples = for_machine(examples, machine, options.budget.is_set())?;
        let folds = Folds::new(&examples, options.folds, options.seed);
        Ok(Self { kept: (0..examples.len()).collect(), examples: Cow::Owned(examples), folds })
    }
}

/// Afterwards the kind of targets says what the task is. Also returns the rows that were kept.
pub(crate) fn prepare<'a>(
    examples: &'a Examples,
    options: &Options,
) -> Result<(Cow<'a, Examples>, Vec<usize>)> {
    let mut wanted = vec![true; examples.class_count()];
    if !options.normal.is_empty() {
        wanted.fill(false);
        for name in &options.normal {
            wanted[class_named(examples, name, Setting::Normal)?] = true;
        }
    }
    let kept: Vec<usize> = (0..examples.len())
        .filter(|&row| examples.weight(row) > 0.0 && wanted[examples.class(row)])
        .collect();
    let mut examples = Cow::Borrowed(examples);
    match options.task {
        Task::Anomaly => examples.to_mut().targets = Targets::Unknown,
        Task::Regress => examples.to_mut().targets = Targets::Values(examples.numbers()?),
        Task::Classify => {}
    }
    if kept.len() < 2 {
        return Err(DataError::TooFewRows { rows: kept.len() }.into());
    }
    if kept.len() < examples.len() {
        examples = Cow::Owned(examples.select(&kept));
    }
    if let Some(encoded) = examples.encoded()? {
        if options.adaptable {
            return Err(SettingError::AdaptableWithGaps.into());
        }
        examples = Cow::Owned(encoded);
    }
    if let Targets::Values(values) = &examples.targets
        && let codes @ [_, ..] = &isolated_values(values)[..]
        && !options.targets_are_real
    {
        return Err(DataError::IsolatedTargets { values: codes.to_vec() }.into());
    }
    if options.task == Task::Classify {
        let classes =
            ordered(examples.classes().ok_or(DataError::NoLabels { needed_by: "classification" })?);
        check_classes(&classes)?;
        if examples.classes() != Some(&classes) {
            examples.to_mut().targets = Targets::Classes(classes);
        }
        if options.class_weights.is_given() {
            let weights = class_weights(&examples, &options.class_weights)?;
            examples.to_mut().weights = Some(
                (0..examples.len())
                    .map(|row| examples.weight(row) * weights[examples.class(row)])
                    .collect(),
            );
        }
    }
    if options.task != Task::Anomaly && examples.rows.iter().all(|row| row == examples.rows.row(0))
    {
        let have_offset = examples.rows.row(0).iter().any(|value| value.abs() > 1e5);
        return Err(DataError::ConstantFeatures {
            are_windows: examples.layout.is_some(),
            have_offset,
        }
        .into());
    }
    Ok((examples, kept))
}

/// Repeated values at either end of the targets that look like a code: a wider gap parts them from
/// the others than those need to reach their median.
fn isolated_values(targets: &[f64]) -> Vec<f64> {
    /// Fewer other values than this are levels, which have gaps by nature.
    const LEAST_OTHERS: usize = 10;
    const MOST_CODES: usize = 3;
    let mut found = Vec::new();
    for sign in [1.0, -1.0] {
        let mut sorted: Vec<f64> = targets.iter().map(|value| sign * value).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        let mut passed = 0;
        for stretch in runs.windows(LEAST_OTHERS + 1).take(MOST_CODES) {
            passed += stretch[0].len();
            let (value, next) = (stretch[0][0], stretch[1][0]);
            let inner = sorted[(passed + sorted.len()) / 2].max(stretch[LEAST_OTHERS][0]);
            if stretch[0].len() > 2 && next - value > inner - next {
                found.push(sign * value);
            }
        }
    }
    found
}

/// The examples for a machine that was made elsewhere. Only a smaller model that `learns` from it
/// needs targets: their labels, in the machine's numbering, or else its own answers.
fn for_machine(examples: &Examples, machine: &Machine, learns: bool) -> Result<Examples> {
    let (shape, names) = (machine.shape(), &machine.classes);
    let targets = match (machine.decision, &examples.targets) {
        _ if !learns => Targets::Unknown,
        (Decision::Anomaly, _) => Targets::Unknown,
        (Decision::Regression, Targets::Unknown) => {
            Targets::Values(machine.scores_of(&examples.rows))
        }
        (Decision::Regression, _) => Targets::Values(examples.numbers()?),
        (_, Targets::Classes(labels)) => {
            let place = |label: &String| {
                find_label(names, label).ok_or_else(|| {
                    DataError::UnknownLabel { label: label.clone(), classes: names.clone() }.into()
                })
            };
            let places = labels.names.iter().map(place).collect::<Result<Vec<_>>>()?;
            let codes = labels.codes.iter().map(|&code| places[code as usize] as u32).collect();
            Targets::Classes(Categories { names: names.clone(), codes })
        }
        _ => {
            let mut codes = Vec::new();
            let answer = |scores: &[f64]| codes.push(decide(&shape, scores, false).0 as u32);
            machine.visit_scores(&examples.rows, answer);
            Targets::Classes(Categories { names: names.clone(), codes })
        }
    };
    let examples = Examples { targets, ..examples.clone() };
    match examples.rows_by_class().iter().position(Vec::is_empty) {
        Some(class) => Err(DataError::ClassWithoutRows { class: names[class].clone() }.into()),
        None => Ok(examples),
    }
}

fn class_named(examples: &Examples, name: &str, setting: Setting) -> Result<usize> {
    let names = examples.classes().map_or(&[][..], |classes| &classes.names);
    find_label(names, name).ok_or_else(|| {
        DataError::NoSuchLabel {
            setting,
            name: name.into(),
            labels: names[..names.len().min(30)].to_vec(),
        }
        .into()
    })
}

/// The classes that have rows. Two keep LIBSVM's order, and so its sign of the score: as they first
/// appear, but +1 before −1. More are sorted, so that tied votes do not depend on the rows' order.
fn ordered(classes: &Categories) -> Categories {
    let mut seen = vec![false; classes.names.len()];
    let mut order: Vec<usize> = classes
        .codes
        .iter()
        .map(|&code| code as usize)
        .filter(|&code| !std::mem::replace(&mut seen[code], true))
        .collect();
    if order.iter().map(|&code| classes.names[code].parse()).eq([Ok(-1.0), Ok(1.0)]) {
        order.swap(0, 1);
    } else if order.len() > 2 {
        let number = |code: usize| classes.names[code].parse().unwrap_or(f64::INFINITY);
        order.sort_by(|&a, &b| {
            f64::total_cmp(&number(a), &number(b))
                .then_with(|| classes.names[a].cmp(&classes.names[b]))
        });
    }
    let mut places = vec![0; classes.names.len()];
    (0..).zip(&order).for_each(|(place, &code)| places[code] = place);
    Categories {
        names: crate::data::pick(&classes.names, &order),
        codes: classes.codes.iter().map(|&code| places[code as usize]).collect(),
    }
}

fn check_classes(classes: &Categories) -> Result<()> {
    let (count, rows) = (classes.names.len(), classes.codes.len());
    let numeric = classes.names.iter().all(|name| name.parse::<f64>().is_ok());
    let has_fraction = |name: &String| name.parse().is_ok_and(|number: f64| number.fract() != 0.0);
    let problem = if count == 1 {
        DataError::OneClass { label: classes.names[0].clone() }
    } else if count > MAX_CLASSES {
        DataError::TooManyClasses { classes: count, limit: MAX_CLASSES, numeric }
    } else if count > 20 && 2 * count > rows {
        DataError::MostlySingleRows { classes: count, rows, numeric }
    } else if count > 20 && numeric && classes.names.iter().any(has_fraction) {
        DataError::FractionalLabels { classes: count }
    } else if let Some(name) = classes.names.iter().find(|name| name.contains('\0')) {
        DataError::LabelWithZeroByte { label: name.clone() }
    } else {
        return Ok(());
    };
    Err(Error::Data(problem))
}

fn class_weights(examples: &Examples, weights: &ClassWeights) -> Result<Vec<f64>> {
    let members = examples.rows_by_class();
    let mut all = vec![1.0; members.len()];
    match weights {
        ClassWeights::Automatic | ClassWeights::Equal => {}
        ClassWeights::Balanced => {
            all = members
                .iter()
                .map(|rows| examples.len() as f64 / (members.len() * rows.len()) as f64)
                .collect()
        }
        ClassWeights::Named(named) => {
            for (name, weight) in named {
                all[class_named(examples, name, Setting::ClassWeights)?] = *weight;
            }
        }
    }
    Ok(all)
}
