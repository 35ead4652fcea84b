//! Cross-validation folds: by group, by stretch of time or stratified, so that an estimate says how
//! the model does on new data.

use super::autocorrelation;
use crate::data::{Categories, Clusters, Examples, LEAST_CLUSTERS, Targets, originals};
use std::fmt;

const FOLDS: usize = 5;
/// With this many groups or fewer, each is held out on its own.
const FEW_GROUPS: usize = 8;

/// Stretches of a series are this many correlation lengths long, so that few rows are near an edge.
const STRETCH_LENGTHS: usize = 10;

/// Stretches that each fold gets of a series of normal data.
const STATE_ROUNDS: usize = 10;

/// Whether a table's rows are independent. Subjects and recordings are held out whole in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum FoldChoice {
    /// In stretches if there is a time column or neighbouring rows are alike; else shuffled.
    #[default]
    #[cfg_attr(feature = "cli", value(name = "auto"))]
    Automatic,
    /// The rows are independent.
    Shuffled,
    /// The rows are a series: hold out stretches of it.
    Time,
}

/// How rows were divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FoldMethod {
    /// Each subject stays in one fold.
    Subjects,
    /// Each recording stays in one fold.
    Recordings,
    /// Each class is cut into contiguous blocks, and rows next to a held-out block are left out.
    Blocks,
    /// The rows are a series, which is cut into stretches; rows next to a held-out one are left out.
    Time,
    /// Rows are shuffled, and each class is spread evenly.
    Shuffled,
}

impl fmt::Display for FoldMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Subjects => "holding out whole subjects",
            Self::Recordings => "holding out whole recordings",
            Self::Blocks => "holding out contiguous blocks with a gap (optimistic: some class has only one recording)",
            Self::Time => "holding out stretches of the rows in their order",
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
    /// For each row, the first row that it is a copy of, or itself.
    firsts: Vec<usize>,
}

impl Folds {
    /// A copy of a row is held out with that row.
    pub fn new(examples: &Examples, choice: FoldChoice, seed: u64) -> Self {
        let firsts = originals(examples);
        let originals: Vec<usize> = (0..firsts.len()).filter(|&row| firsts[row] == row).collect();
        let mut folds = Self {
            method: FoldMethod::Shuffled,
            count: FOLDS.min(originals.len()),
            fold_of: vec![0; firsts.len()],
            near: vec![0; firsts.len()],
            firsts: Vec::new(),
        };
        folds.assign(examples, &originals, choice, &mut fastrand::Rng::with_seed(seed));
        for (row, &first) in firsts.iter().enumerate() {
            (folds.fold_of[row], folds.near[row]) = (folds.fold_of[first], folds.near[first]);
        }
        Self { firsts, ..folds }
    }

    /// The first row that this one is a copy of, or itself.
    pub fn original(&self, row: usize) -> usize {
        self.firsts[row]
    }

    fn assign(
        &mut self,
        examples: &Examples,
        rows: &[usize],
        choice: FoldChoice,
        random: &mut fastrand::Rng,
    ) {
        let mut members = vec![Vec::new(); examples.class_count()];
        rows.iter().for_each(|&row| members[examples.class(row)].push(row));
        let splits_every_class = |groups: &&Categories| {
            members.iter().all(|rows| {
                rows.is_empty()
                    || rows.iter().any(|&row| groups.codes[row] != groups.codes[rows[0]])
            })
        };
        if let Some(subjects) = examples.subjects.as_ref().filter(splits_every_class) {
            self.method = FoldMethod::Subjects;
            return self.assign_groups(examples, grouped(subjects, rows), random);
        }
        let recordings = examples.recordings.as_ref().filter(splits_every_class);
        if recordings.is_none() && (examples.subjects.is_some() || examples.recordings.is_some()) {
            self.method = FoldMethod::Blocks;
            let gap = examples
                .layout
                .as_ref()
                .map_or(1, |layout| layout.windowing.window.div_ceil(layout.windowing.hop).into());
            for rows in members {
                self.assign_blocks(&rows.chunks(1).collect::<Vec<_>>(), self.count, gap);
            }
            return;
        }

        let mut units = match recordings {
            Some(recordings) => grouped(recordings, rows),
            None => rows.iter().map(|&row| vec![row]).collect(),
        };
        let times = examples.times.as_ref().filter(|_| recordings.is_none());
        times.iter().for_each(|times| units.sort_by_key(|unit| times[unit[0]]));
        let is_declared = choice == FoldChoice::Time || times.is_some();
        // Normal data have states that no label names. A long stretch could take all of one away,
        // and the threshold would then allow for a state that was never seen.
        let has_states = matches!(examples.targets, Targets::Unknown);
        let length = match choice {
            FoldChoice::Shuffled => None,
            _ if has_states && recordings.is_some() => None,
            _ => Some(autocorrelation::correlation_length(examples, &units))
                .filter(|&length| is_declared || length > 0),
        };
        if let Some(length) = length {
            self.method = FoldMethod::Time;
            self.count = self.count.min(units.len());
            // A declared series may drift too slowly for its correlations to show.
            let rounds = if has_states {
                STATE_ROUNDS.min(units.len() / self.count)
            } else if is_declared {
                1
            } else {
                units.len() / (self.count * STRETCH_LENGTHS * length)
            };
            self.assign_stretches(examples, &units, self.count * rounds.max(1), length);
        } else if recordings.is_some() {
            self.method = FoldMethod::Recordings;
            self.assign_groups(examples, units, random);
        } else {
            members.iter_mut().for_each(|rows| random.shuffle(rows));
            for (turn, row) in members.concat().into_iter().enumerate() {
                self.fold_of[row] = (turn % self.count) as u8;
            }
        }
    }

    /// Cuts the whole series at the same places for all classes, but for any that would then be
    /// in only a few folds.
    fn assign_stretches(
        &mut self,
        examples: &Examples,
        units: &[Vec<usize>],
        blocks: usize,
        gap: usize,
    ) {
        let units: Vec<&[usize]> = units.iter().map(Vec::as_slice).collect();
        self.assign_blocks(&units, blocks, gap.min(units.len() / blocks / 4));
        let mut by_class = vec![Vec::new(); examples.class_count()];
        units.iter().for_each(|&unit| by_class[examples.class(unit[0])].push(unit));
        for units in by_class {
            let mut sizes = vec![0; self.count];
            units.iter().for_each(|unit| sizes[self.of(unit[0])] += 1);
            let is_missed = sizes.iter().filter(|&&size| size == 0).count() > 1;
            if is_missed || sizes.iter().any(|size| 2 * size > units.len()) {
                self.assign_blocks(&units, self.count, gap.min(units.len() / self.count / 4));
            }
        }
    }

    /// Largest group first, each to the fold that has least of its classes so far.
    fn assign_groups(
        &mut self,
        examples: &Examples,
        mut members: Vec<Vec<usize>>,
        random: &mut fastrand::Rng,
    ) {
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

    /// Cuts the units into `blocks` that go to the folds in turn. `gap` is in units.
    fn assign_blocks(&mut self, units: &[&[usize]], blocks: usize, gap: usize) {
        let block = |place: usize| place * blocks / units.len();
        for (place, unit) in units.iter().enumerate() {
            let around =
                block(place.saturating_sub(gap))..=block((place + gap).min(units.len() - 1));
            let near = around.fold(0, |near, block| near | 1 << (block % self.count));
            for &row in *unit {
                (self.fold_of[row], self.near[row]) = ((block(place) % self.count) as u8, near);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows that err together. Subjects who were held out count as such, however few they are.
    pub fn clusters(&self, examples: &Examples) -> Clusters {
        let least_subjects = if self.method == FoldMethod::Subjects { 3 } else { LEAST_CLUSTERS };
        Clusters::new(examples, least_subjects, self.method != FoldMethod::Shuffled)
            .joining(&self.firsts)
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

/// The rows of each group that has any.
fn grouped(groups: &Categories, rows: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); groups.names.len()];
    rows.iter().for_each(|&row| members[groups.codes[row] as usize].push(row));
    members.retain(|rows| !rows.is_empty());
    members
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
        let folds =
            Folds::new(&Examples { subjects: None, ..examples(|_| 0) }, FoldChoice::Automatic, 0);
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
        let folds = Folds::new(&examples(|row| row % 11), FoldChoice::Automatic, 0);
        assert_eq!(folds.method, FoldMethod::Subjects);
        for (train, held) in (0..folds.count()).map(|fold| folds.split(fold)) {
            assert!(
                !held.is_empty() && train.iter().all(|a| held.iter().all(|b| a % 11 != b % 11))
            );
        }
    }

    #[test]
    fn a_class_with_one_subject_forces_blocks_with_a_gap() {
        let folds = Folds::new(&examples(|row| row / 100), FoldChoice::Automatic, 0);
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
