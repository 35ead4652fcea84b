//! Divides rows so that an estimate says how the model does on new data.

use crate::Examples;
use crate::read::Categories;
use std::fmt;

const FOLDS: usize = 5;
/// With this many groups or fewer, each is held out on its own.
const FEW_GROUPS: usize = 8;

/// How rows were divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FoldMethod {
    /// Each subject stays in one fold.
    Subjects,
    /// Each recording stays in one fold.
    Recordings,
    /// Each class is cut into contiguous blocks, and rows next to a held-out block are left out.
    Blocks,
    /// Rows are shuffled, and each class is spread evenly.
    Shuffled,
}

impl fmt::Display for FoldMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Subjects => "holding out whole subjects",
            Self::Recordings => "holding out whole recordings",
            Self::Blocks => "holding out contiguous blocks with a gap (optimistic: some class has only one recording)",
            Self::Shuffled => "shuffled and stratified",
        })
    }
}

pub(crate) struct Folds {
    pub method: FoldMethod,
    count: usize,
    fold_of: Vec<u8>,
    /// Bit f: the row is too near fold f to be trained on when that is held out.
    near: Vec<u8>,
}

impl Folds {
    pub fn new(examples: &Examples, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut members = examples.rows_by_class();
        let rows = examples.len();
        let mut folds = Self {
            method: FoldMethod::Shuffled,
            count: FOLDS.min(rows),
            fold_of: vec![0; rows],
            near: vec![0; rows],
        };
        let groupings = [
            (&examples.subjects, FoldMethod::Subjects),
            (&examples.recordings, FoldMethod::Recordings),
        ];
        let splits_every_class = |groups: &Categories| {
            members.iter().all(|rows| {
                rows.is_empty()
                    || rows.iter().any(|&row| groups.codes[row] != groups.codes[rows[0]])
            })
        };
        if let Some((Some(groups), method)) =
            groupings.iter().find(|grouping| grouping.0.as_ref().is_some_and(splits_every_class))
        {
            folds.method = *method;
            folds.assign_groups(examples, groups, &mut random);
        } else if groupings.iter().any(|grouping| grouping.0.is_some()) {
            folds.method = FoldMethod::Blocks;
            let gap = examples
                .layout
                .as_ref()
                .map_or(1, |layout| layout.windowing.window.div_ceil(layout.windowing.hop).into());
            members.iter().for_each(|rows| folds.assign_blocks(rows, gap));
        } else {
            members.iter_mut().for_each(|rows| random.shuffle(rows));
            members
                .concat()
                .into_iter()
                .enumerate()
                .for_each(|(turn, row)| folds.fold_of[row] = (turn % folds.count) as u8);
        }
        folds
    }

    /// Largest group first, each to the fold that has least of its classes so far.
    fn assign_groups(
        &mut self,
        examples: &Examples,
        groups: &Categories,
        random: &mut fastrand::Rng,
    ) {
        let mut members = vec![Vec::new(); groups.names.len()];
        groups.codes.iter().enumerate().for_each(|(row, &group)| members[group as usize].push(row));
        members.retain(|rows| !rows.is_empty());
        random.shuffle(&mut members);
        members.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        self.count = if members.len() <= FEW_GROUPS { members.len() } else { FOLDS };
        let mut loads = vec![vec![0usize; examples.class_count()]; self.count];
        for rows in members {
            let crowding = |load: &[usize]| {
                (
                    rows.iter().map(|&row| load[examples.class(row)]).sum::<usize>(),
                    load.iter().sum::<usize>(),
                )
            };
            let fold = (0..self.count).min_by_key(|&fold| crowding(&loads[fold])).unwrap_or(0);
            for row in rows {
                loads[fold][examples.class(row)] += 1;
                self.fold_of[row] = fold as u8;
            }
        }
    }

    fn assign_blocks(&mut self, rows: &[usize], gap: usize) {
        let fold = |place: usize| place * self.count / rows.len();
        for (place, &row) in rows.iter().enumerate() {
            self.fold_of[row] = fold(place) as u8;
            self.near[row] = (fold(place.saturating_sub(gap))
                ..=fold((place + gap).min(rows.len() - 1)))
                .map(|fold| 1 << fold)
                .sum();
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn of(&self, row: usize) -> usize {
        self.fold_of[row].into()
    }

    /// The rows to train on and those to hold out.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        let (held, mut train): (Vec<usize>, Vec<usize>) =
            (0..self.fold_of.len()).partition(|&row| self.of(row) == fold);
        train.retain(|&row| self.near[row] >> fold & 1 == 0);
        (train, held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two classes of 100 rows, sorted by label.
    fn examples(subject: impl Fn(usize) -> usize) -> Examples {
        let names = |name: &dyn Fn(usize) -> usize| {
            (0..200).map(|row| name(row).to_string()).collect::<Vec<_>>()
        };
        Examples::new(&[0.0; 200], 1)
            .unwrap()
            .with_labels(&names(&|row| row / 100))
            .unwrap()
            .with_subjects(&names(&subject))
            .unwrap()
    }

    #[test]
    fn a_sorted_table_gets_stratified_folds() {
        let folds = Folds::new(&Examples { subjects: None, ..examples(|_| 0) }, 0);
        for fold in 0..5 {
            let (train, held) = folds.split(fold);
            assert_eq!(
                (train.len(), held.len(), held.iter().filter(|&&row| row < 100).count()),
                (160, 40, 20)
            );
            assert!(held.windows(2).any(|pair| pair[1] - pair[0] != 5), "shuffled");
        }
    }

    #[test]
    fn a_subject_is_never_on_both_sides() {
        let folds = Folds::new(&examples(|row| row % 11), 0);
        assert_eq!(folds.method, FoldMethod::Subjects);
        for (train, held) in (0..folds.count()).map(|fold| folds.split(fold)) {
            assert!(
                !held.is_empty() && train.iter().all(|a| held.iter().all(|b| a % 11 != b % 11))
            );
        }
    }

    #[test]
    fn a_class_with_one_subject_forces_blocks_with_a_gap() {
        let folds = Folds::new(&examples(|row| row / 100), 0);
        let (train, held) = folds.split(1);
        assert_eq!((folds.method, held), (FoldMethod::Blocks, (20..40).chain(120..140).collect()));
        assert!(
            train.contains(&18)
                && !train.contains(&19)
                && !train.contains(&40)
                && train.contains(&41)
        );
    }
}
