//! Calibrates a space: each fold's rows are judged in a space that was fitted without them.

use super::SpaceSettings;
use super::fit::{Fitted, coordinates, forms, group_means, with_subjects};
use crate::data::statistics::{deviation, quantile, spaced};
use crate::data::{Examples, pick};
use crate::model::Section;
use crate::tune::{Folds, anomaly_threshold};
use rayon::prelude::*;
use std::collections::HashMap;
use svm_infer::engine::winner;
use svm_infer::format::KernelKind;
use svm_infer::format::space::{Space, SpaceHeader};

const MOST_HELD_OUT: usize = 4000;
/// A score gets this many fraction bits before it meets its weight.
const SCORE_BITS: i32 = 8;
/// How much the winning score counts beside the distance, each in its own standard deviations.
const SCORE_SHARE: f64 = 0.5;
/// The part of a wearer's own examples of a class that are near their mean.
const NEAR: f64 = 0.95;

/// Each class's score for some rows, from models that had not seen them.
#[derive(Clone, Copy)]
pub(crate) struct HeldEvidence<'a> {
    pub rows: &'a [usize],
    pub scores: &'a [f32],
}

/// What is measured of a held-out row.
struct Measure {
    row: usize,
    /// As the device judges it.
    distance: u32,
    /// The winning score, if it is known.
    score: f64,
    /// On all axes, from its class's trained centre and from its own subject's mean of that class.
    trained: f64,
    learned: f64,
}

/// Gives the section a space, unless there is no room for one. `examples` has the inputs that it takes.
///
/// With `evidence`, a weak winning score also speaks for an unfamiliar input.
pub(crate) fn add(
    section: &mut Section,
    examples: &Examples,
    folds: &Folds,
    evidence: Option<HeldEvidence<'_>>,
    settings: SpaceSettings,
    seed: u64,
) {
    let Some(sizes) = settings.sizes(section) else { return };
    let (forms, classes) = (forms(examples, &sizes), examples.class_count());
    let fit = |rows: &[usize]| Fitted::new(examples, rows, &forms, &sizes, seed);
    let evidence =
        evidence.iter().flat_map(|own| own.rows.iter().copied().zip(own.scores.chunks(classes)));
    let (all, evidence): (Vec<usize>, HashMap<_, _>) =
        ((0..examples.len()).collect(), evidence.collect());
    let mut splits: Vec<_> = (0..folds.count()).map(|fold| folds.split(fold)).collect();
    splits.retain(|(train, held)| !train.is_empty() && !held.is_empty());
    if splits.is_empty() {
        splits.push((all.clone(), all.clone()));
    }
    let measure_fold = |(train, held): &(Vec<usize>, Vec<usize>)| {
        let held = pick(held, &spaced(held.len(), MOST_HELD_OUT / splits.len()));
        let scores: Vec<_> = held.iter().map(|row| evidence.get(row).copied()).collect();
        measure(&fit(train), examples, &held, &scores)
    };
    let measures: Vec<Measure> = splits.par_iter().flat_map_iter(measure_fold).collect();
    let of = |figure: &dyn Fn(&Measure) -> f64| measures.iter().map(figure).collect::<Vec<_>>();

    let log_distance = |own: &Measure| f64::from(Space::log_distance(own.distance));
    let score_bits = i32::from(section.shape.score_bits);
    let score_shift = (score_bits - SCORE_BITS).clamp(0, 31);
    let steps = |own: &Measure| own.score * 2f64.powi(score_bits - score_shift);
    let weight = Some(SCORE_SHARE * deviation(&of(&log_distance)) / deviation(&of(&steps)))
        .filter(|own| own.is_finite());
    let score_weight = weight.unwrap_or(0.0) as u16;
    // As for anomalies, a subject who is unlike all the others does not set the limit for them.
    let rows: Vec<usize> = measures.iter().map(|own| own.row).collect();
    let upper_limit = |figure: &dyn Fn(&Measure) -> f64, part: f64| {
        -anomaly_threshold(examples, &rows, &of(&|own| -figure(own)), part, KernelKind::Linear).0
    };
    let limit = upper_limit(
        &|own| log_distance(own) - f64::from(score_weight) * steps(own),
        settings.reject,
    );

    let mut fitted = fit(&all);
    let ratio =
        quantile(of(&|own| own.learned), 0.5) / quantile(of(&|own| own.trained), 0.5).max(1.0);
    let has_subjects = examples.subjects.as_ref().is_some_and(|all| all.names.len() > 1);
    // Halfway, by ratio, between a new wearer's distance from the trained centre and from their own.
    let handicap = if has_subjects { ratio.sqrt().clamp(0.25, 1.0) } else { 1.0 };
    let near = match examples.classes() {
        Some(_) => {
            quantile(of(&|own| own.learned), NEAR).max(0.5 * quantile(of(&|own| own.trained), 0.5))
        }
        None => upper_limit(&|own| own.distance.into(), settings.reject.max(0.01)),
    };
    fitted.header = SpaceHeader {
        score_shift: score_shift as u8,
        score_weight,
        handicap: (f64::from(fitted.header.handicap) * handicap).round() as u8,
        false_alarms: (settings.reject * 65_536.0) as u16,
        limit: if settings.reject > 0.0 { limit as i32 } else { i32::MAX },
        near: (near as u32).max(Space::STEPS.pow(2) as u32),
        ..fitted.header
    };
    section.space = fitted.bytes();
}

fn measure(
    fitted: &Fitted,
    examples: &Examples,
    rows: &[usize],
    scores: &[Option<&[f32]>],
) -> Vec<Measure> {
    let held = &examples.select(rows);
    let (space, positions) = (fitted.view(), fitted.positions(&held.rows));
    let classes: Vec<usize> = (0..held.len()).map(|row| held.class(row)).collect();
    let groups = with_subjects(held, &classes);
    let means = group_means(&positions, &groups);
    let measure_row = |row: usize| {
        let position = coordinates(positions.row(row));
        let mean: Vec<i16> =
            means[groups[row]].iter().flatten().map(|own| own.round() as i16).collect();
        let chosen = scores[row].map_or(classes[row], |own| winner(own).into());
        Measure {
            row: rows[row],
            distance: space.nearest(&position, held.classes().map(|_| chosen)).0,
            score: scores[row].map_or(0.0, |own| own[chosen].into()),
            trained: space.distance(&position, space.centre(classes[row])).into(),
            learned: space.distance(&position, &mean).into(),
        }
    };
    (0..held.len()).map(measure_row).collect()
}
