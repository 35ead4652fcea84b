//! The end of the learning curve: what a classifier gained from the last doubling of its data, and
//! what it would gain from having seen its subject.
//!
//! Each figure is a paired difference on the same held-out rows, between models that differ only in
//! what they were trained on.

use crate::data::{Clusters, Examples, Interval, LEAST_CLUSTERS};
use crate::features::learn::Answers;
use crate::tune::{FoldMethod, Folds};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// Rows that are independent need no further folds once this many are held out.
const ENOUGH_ROWS: usize = 1000;
/// Past this many rows, one half stands for both.
const MANY_ROWS: usize = 2000;

/// A rise in accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// As a part of 1.
    pub gain: f64,
    /// How far it is known.
    pub interval: Interval,
}

impl Gain {
    /// Whether it is more than noise.
    pub fn is_clear(&self) -> bool {
        self.interval.low > 0.0
    }
}

/// What more data did for a classifier. Each is `None` if the data cannot tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Growth {
    /// From half of each subject's recordings or rows of each class to all of them.
    pub examples: Option<Gain>,
    /// From half of the subjects to all of them.
    pub subjects: Option<Gain>,
    /// From also training on half of the held-out subject's own data, judged on the other half.
    pub own_data: Option<Gain>,
}

/// The rows to train on, and those to judge. Both rise.
type Split = (Vec<usize>, Vec<usize>);

impl Growth {
    /// `train` fits the method to a split and gives its answers. `baseline` are those for the whole
    /// folds, if they are known.
    pub(crate) fn measure(
        examples: &Examples,
        folds: &Folds,
        baseline: Option<Answers>,
        train: &(dyn Fn(&[usize], &[usize]) -> Answers + Sync),
    ) -> Self {
        let clusters =
            Clusters::new(examples, LEAST_CLUSTERS, folds.method != FoldMethod::Shuffled);
        let (by_subject, mut held_rows) = (folds.method == FoldMethod::Subjects, 0);
        let splits: Vec<Split> = (0..folds.count())
            .map(|fold| folds.split(fold))
            .filter(|(train, held)| !train.is_empty() && !held.is_empty())
            .take_while(|split| {
                let is_needed = folds.method != FoldMethod::Shuffled || held_rows < ENOUGH_ROWS;
                held_rows += split.1.len();
                is_needed
            })
            .collect();
        let answers = |splits: &[Split]| -> Answers {
            let splits = splits.par_iter().with_max_len(1).filter(|split| !split.0.is_empty());
            splits.flat_map_iter(|(rows, held)| train(rows, held)).collect()
        };
        let baseline = baseline.unwrap_or_else(|| answers(&splits)).into_iter().collect();
        let study = Study {
            examples,
            clusters,
            baseline,
            is_shuffled: folds.method == FoldMethod::Shuffled,
        };
        let sides = if examples.len() > MANY_ROWS { 1 } else { 2 };
        let halved = |halve: &dyn Fn(&[usize]) -> [Vec<usize>; 2]| {
            let halves = splits.iter().enumerate().flat_map(|(fold, (rows, held))| {
                let mut halves = halve(rows);
                halves.rotate_left(fold % 2);
                halves.into_iter().take(sides).map(|half| (half, held.clone()))
            });
            study.gain(&answers(&Vec::from_iter(halves)), -1.0)
        };
        let with_own = |(rows, held): &Split| {
            let [seen, judged] = study.halves(held);
            let mut rows = [&rows[..], &seen].concat();
            rows.sort_unstable();
            (rows, judged)
        };
        let own_data = || study.gain(&answers(&Vec::from_iter(splits.iter().map(with_own))), 1.0);
        Self {
            examples: halved(&|rows| study.halves(rows)),
            subjects: by_subject.then(|| halved(&|rows| study.subject_halves(rows))).flatten(),
            own_data: by_subject.then(own_data).flatten(),
        }
    }
}

struct Study<'a> {
    examples: &'a Examples,
    clusters: Clusters,
    baseline: HashMap<usize, usize>,
    is_shuffled: bool,
}

impl Study<'_> {
    /// How much more often the answers are right than the baseline's, times `sign`.
    fn gain(&self, answers: &Answers, sign: f64) -> Option<Gain> {
        let gain = |&(row, answer): &(usize, usize)| {
            let is_right = |answer: usize| f64::from(answer == self.examples.class(row));
            Some((row, sign * (is_right(answer) - is_right(*self.baseline.get(&row)?))))
        };
        let (gain, interval) = self.clusters.mean(answers.iter().filter_map(gain))?;
        Some(Gain { gain, interval })
    }

    /// Parts each subject's rows of each class: by recording if there are several, and else in the
    /// middle, without the windows that span it.
    fn halves(&self, rows: &[usize]) -> [Vec<usize>; 2] {
        let Examples { subjects, recordings, layout, .. } = self.examples;
        let mut cells: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &row in rows {
            let subject = subjects.as_ref().map(|all| all.codes[row]);
            cells.entry((subject, self.examples.class(row))).or_default().push(row);
        }
        let overlap = layout.as_ref().map_or(0, |layout| {
            usize::from(layout.windowing.window.div_ceil(layout.windowing.hop)) - 1
        });
        let mut halves = [Vec::new(), Vec::new()];
        for cell in cells.into_values() {
            let is_one_unit = |&a: &usize, &b: &usize| {
                recordings.as_ref().map_or(!self.is_shuffled, |all| all.codes[a] == all.codes[b])
            };
            let units: Vec<&[usize]> = cell.chunk_by(is_one_unit).collect();
            if units.len() > 1 {
                units.iter().enumerate().for_each(|(turn, unit)| halves[turn % 2].extend(*unit));
            } else {
                let each = cell.len().saturating_sub(overlap) / 2;
                halves[0].extend(&cell[..each.max(1)]);
                halves[1].extend(&cell[cell.len() - each..]);
            }
        }
        halves.iter_mut().for_each(|half| half.sort_unstable());
        halves
    }

    /// Deals the subjects out in turn, those with the same first class one after another, so that
    /// both halves have each class. Nothing if there is only one.
    fn subject_halves(&self, rows: &[usize]) -> [Vec<usize>; 2] {
        let subject = |row: usize| self.examples.subjects.as_ref().map_or(0, |all| all.codes[row]);
        let mut first_classes = BTreeMap::new();
        for &row in rows {
            first_classes.entry(subject(row)).or_insert(self.examples.class(row));
        }
        let mut order: Vec<(u32, usize)> = first_classes.into_iter().collect();
        order.sort_by_key(|subject| subject.1);
        let turns: HashMap<u32, usize> = order.iter().map(|subject| subject.0).zip(0..).collect();
        let half = |side: usize| {
            let is_in = |&row: &usize| turns.len() > 1 && turns[&subject(row)] % 2 == side;
            rows.iter().copied().filter(is_in).collect()
        };
        [0, 1].map(half)
    }
}
