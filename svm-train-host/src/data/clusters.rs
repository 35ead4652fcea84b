//! Confidence intervals for rows that err together.
//!
//! A subject's or a recording's windows are no independent trials, so standard errors here are
//! cluster-robust: they come from the spread between such groups.

use super::{Categories, Examples};
use serde::Serialize;
use std::collections::BTreeMap;

/// With fewer subjects or recordings than this, Student's t makes an interval too wide to use.
pub(crate) const LEAST_CLUSTERS: usize = 5;
/// A series without enough recordings is cut into this many stretches.
const STRETCHES: usize = 20;

/// What counts as one independent trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cluster {
    /// All rows of one subject.
    Subject,
    /// All rows of one recording.
    Recording,
    /// Neighbouring rows of a series.
    Stretch,
    /// One row or take.
    Row,
}

/// A 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// What was taken to be independent.
    pub over: Cluster,
    /// How many of those there were.
    pub clusters: usize,
}

impl Interval {
    /// What it rests on, as in `7 subjects`.
    pub fn basis(&self) -> String {
        let noun = match self.over {
            Cluster::Subject => "subjects",
            Cluster::Recording => "recordings",
            Cluster::Stretch => "stretches",
            Cluster::Row => "rows",
        };
        format!("{} {noun}", crate::diagnostics::numbers::count(self.clusters))
    }

    /// The interval of a rising function of the figure.
    pub(crate) fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { low: change(self.low), high: change(self.high), ..self }
    }
}

/// The cluster of each of some examples' rows.
#[derive(Clone, Debug)]
pub(crate) struct Clusters {
    over: Cluster,
    codes: Vec<u32>,
}

/// A mean, with its variance between clusters.
struct Estimate {
    mean: f64,
    variance: f64,
    rows: f64,
    clusters: usize,
}

impl Clusters {
    /// The largest groups of which there are enough. `is_series` says that a table's neighbouring
    /// rows are alike, though it has no times.
    pub fn new(examples: &Examples, least_subjects: usize, is_series: bool) -> Self {
        let grouped = |groups: &Option<Categories>, least: usize, over: Cluster| {
            let groups = groups.as_ref().filter(|groups| groups.used() >= least)?;
            Some(Self { over, codes: groups.codes.clone() })
        };
        let rows = examples.len();
        let are_windows = examples.layout.as_ref().is_some_and(|layout| !layout.has_takes());
        let ungrouped = || {
            let has_groups = examples.layout.is_none() && examples.recordings.is_some();
            if !(is_series || are_windows || has_groups || examples.times.is_some()) {
                return Self { over: Cluster::Row, codes: (0..rows as u32).collect() };
            }
            let mut order: Vec<usize> = (0..rows).collect();
            examples.times.iter().for_each(|times| order.sort_by_key(|&row| times[row]));
            let mut codes = vec![0; rows];
            (0..).zip(order).for_each(|(at, row)| codes[row] = (at * STRETCHES / rows) as u32);
            Self { over: Cluster::Stretch, codes }
        };
        grouped(&examples.subjects, least_subjects, Cluster::Subject)
            .or_else(|| grouped(&examples.recordings, LEAST_CLUSTERS, Cluster::Recording))
            .unwrap_or_else(ungrouped)
    }

    /// With each row in the cluster of the row that it is a copy of, if rows stand alone.
    pub fn joining(self, originals: &[usize]) -> Self {
        match self.over {
            Cluster::Row => {
                Self { codes: originals.iter().map(|&row| row as u32).collect(), ..self }
            }
            _ => self,
        }
    }

    /// Each of these rows' clusters, numbered from 0 as they first appear.
    pub fn numbers(&self, rows: &[usize]) -> Vec<u32> {
        let mut known = BTreeMap::new();
        let number = |&row: &usize| {
            let next = known.len() as u32;
            *known.entry(self.codes[row]).or_insert(next)
        };
        rows.iter().map(number).collect()
    }

    /// `None` unless the rows are of two clusters or more.
    fn estimate(&self, values: impl Iterator<Item = (usize, f64)>) -> Option<Estimate> {
        let mut totals: BTreeMap<u32, (f64, f64)> = BTreeMap::new();
        for (row, value) in values {
            let (sum, rows) = totals.entry(self.codes[row]).or_default();
            (*sum, *rows) = (*sum + value, *rows + 1.0);
        }
        let (sum, rows) = totals.values().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let (mean, clusters) = (sum / rows, totals.len());
        let squares: f64 = totals.values().map(|(sum, rows)| (sum - mean * rows).powi(2)).sum();
        let variance = squares * clusters as f64 / (clusters as f64 - 1.0) / (rows * rows);
        (clusters > 1).then_some(Estimate { mean, variance, rows, clusters })
    }

    /// The mean of a value for each of some rows, and Student's interval for it.
    pub fn mean(&self, values: impl Iterator<Item = (usize, f64)>) -> Option<(f64, Interval)> {
        let Estimate { mean, variance, clusters, .. } = self.estimate(values)?;
        let reach = student(clusters - 1) * variance.sqrt();
        Some((mean, Interval { low: mean - reach, high: mean + reach, over: self.over, clusters }))
    }

    /// Wilson's interval for the part of the rows that hold, at the number of independent trials
    /// that would vary as much. It stays within 0 and 1, and is no point when all are right.
    pub fn proportion(&self, holds: impl Iterator<Item = (usize, bool)>) -> Option<Interval> {
        let Estimate { mean, variance, rows, clusters } =
            self.estimate(holds.map(|(row, holds)| (row, f64::from(holds))))?;
        let spread = mean * (1.0 - mean);
        // Without a single error, nothing shows how far rows err together, so take it that they do.
        let (trials, quantile) = match spread > 0.0 {
            true => ((spread / variance).min(rows), student(clusters - 1)),
            false => (clusters as f64, student(usize::MAX)),
        };
        let weight = quantile * quantile / trials;
        let reach = (weight * (spread + weight / 4.0)).sqrt();
        let end = |reach: f64| ((mean + weight / 2.0 + reach) / (1.0 + weight)).clamp(0.0, 1.0);
        Some(Interval { low: end(-reach), high: end(reach), over: self.over, clusters })
    }
}

/// The 97.5% quantile of Student's t, by its Cornish-Fisher expansion: within 1% from 3 degrees of
/// freedom on.
fn student(degrees: usize) -> f64 {
    match degrees {
        ..=1 => 12.706,
        2 => 4.303,
        _ => [1.589_5, 2.555_8, 2.822_5, 2.372_3, 1.959_96]
            .iter()
            .fold(0.0, |sum, term| sum / degrees as f64 + term),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_quantiles_are_those_of_the_tables() {
        for (degrees, expected) in [(3, 3.182), (4, 2.776), (6, 2.447), (20, 2.086), (999, 1.962)] {
            assert!((student(degrees) / expected - 1.0).abs() < 0.002, "{degrees}");
        }
    }

    /// Each subject has an accuracy of their own, so their rows are far from independent.
    #[test]
    fn an_interval_over_subjects_covers_the_truth_where_one_over_rows_does_not() {
        let random = &mut fastrand::Rng::with_seed(1);
        let clusters =
            |over, size: u32| Clusters { over, codes: (0..700u32).map(|row| row / size).collect() };
        let both = [clusters(Cluster::Subject, 100), clusters(Cluster::Row, 1)];
        let mut covered = [0; 2];
        for _ in 0..300 {
            let chances: Vec<f64> = (0..7).map(|_| 0.6 + 0.4 * random.f64()).collect();
            let right: Vec<bool> = (0..700).map(|row| random.f64() < chances[row / 100]).collect();
            for (covered, clusters) in covered.iter_mut().zip(&both) {
                let found = clusters.proportion(right.iter().copied().enumerate()).unwrap();
                *covered += usize::from((found.low..found.high).contains(&0.8));
            }
        }
        assert!(covered[0] >= 275 && covered[1] < 200, "{covered:?}");
    }
}
