//! Finds likely wrong labels, after confident learning (Northcutt, Jiang and Chuang, 2021): a
//! held-out example is suspect if the model is as sure of another class as it usually is of that
//! class's own examples. So is a recording that never gets its label, where most others do.

use crate::data::statistics::{Bulk, deviation, mean, quantile};
use crate::data::{Examples, Targets};
use crate::tune::HeldOut;
use serde::Serialize;
use std::collections::BTreeMap;

/// At most this many are named, or a tenth of all if that is more, up to [`MOST`].
const FEW: usize = 5;
const MOST: usize = 20;
/// A recording of at least so many windows never gets its label if fewer than this part of them do.
const LEAST_WINDOWS: usize = 5;
const HARDLY_EVER: f64 = 0.05;

/// A recording or a row whose label the held-out predictions contradict.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// Its file, if it was read from one.
    pub file: Option<String>,
    /// Its recording, as [`Origin`](crate::Origin) names it; `None` in a table without any.
    pub recording: Option<String>,
    /// The line of the file that it starts on.
    pub line: Option<u32>,
    /// Its first row among the examples, from 0.
    pub row: usize,
    /// Its held-out rows or windows.
    pub rows: usize,
    /// The label that it has.
    pub label: String,
    /// The class that it is taken for or, in regression, the value that is predicted.
    pub looks_like: String,
    /// How sure the model is of that, where 1 is as sure as it usually is of that class. In
    /// regression, the error as a multiple of the least that is named.
    pub strength: f64,
}

impl std::fmt::Display for Suspect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} is labelled `{}`, but looks like `{}`",
            self.place(),
            self.label,
            self.looks_like
        )
    }
}

impl Suspect {
    /// Where it is, as in `log.csv, recording 3, line 1202`.
    pub fn place(&self) -> String {
        let recording = self.recording.as_ref().map(|name| match self.file {
            Some(_) => format!("recording {name}"),
            None => name.clone(),
        });
        let row = self.line.map_or(format!("row {}", self.row + 1), |line| format!("line {line}"));
        let parts = [self.file.clone(), recording, Some(row)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// A contradicted example, as places in the held-out lists.
struct Finding {
    members: Vec<usize>,
    label: String,
    looks_like: String,
    strength: f64,
}

/// The most contradicted first. `kept` gives each example its row among those that the caller gave.
pub(crate) fn suspects(examples: &Examples, held_out: &HeldOut, kept: &[usize]) -> Vec<Suspect> {
    // A recording has one label, so its windows are judged together.
    let mut units: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for (place, &row) in held_out.rows.iter().enumerate() {
        let unit = examples.recordings.as_ref().map_or(row, |all| all.codes[row] as usize);
        units.entry((unit, examples.class(row))).or_default().push(place);
    }
    let most = (units.len() / 10).clamp(FEW, MOST);
    let units = units.into_values();
    let mut found: Vec<Finding> = match &examples.targets {
        Targets::Classes(classes) => of_classes(examples, &classes.names, held_out, units),
        Targets::Values(values) => of_values(values, held_out, units),
        Targets::Unknown => Vec::new(),
    };
    found.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let describe = |Finding { members, label, looks_like, strength }: Finding| {
        let row = members.iter().map(|&place| held_out.rows[place]).min().unwrap_or(0);
        let origin = examples.origin(row);
        Suspect {
            file: origin.and_then(|origin| origin.file).map(String::from),
            recording: origin.and_then(|origin| origin.recording).map(String::from),
            line: origin.and_then(|origin| origin.line),
            row: kept[row],
            rows: members.len(),
            label,
            looks_like,
            strength,
        }
    };
    found.into_iter().take(most).map(describe).collect()
}

fn of_classes(
    examples: &Examples,
    names: &[String],
    held_out: &HeldOut,
    units: impl Iterator<Item = Vec<usize>>,
) -> Vec<Finding> {
    let class = |place: usize| examples.class(held_out.rows[place]);
    let answer = |place: usize| held_out.predictions[place] as usize;
    let lead = |place: usize| f64::from(held_out.leads[place]);
    let (mut right, mut sizes) = (vec![Vec::new(); names.len()], vec![0; names.len()]);
    for place in 0..held_out.rows.len() {
        sizes[class(place)] += 1;
        right[class(place)].extend((answer(place) == class(place)).then(|| lead(place)));
    }
    let usual: Vec<f64> = right.iter().map(|leads| quantile(leads.clone(), 0.5)).collect();
    let judge = |members: Vec<usize>| {
        let (label, size) = (class(members[0]), members.len());
        let mut wrong: Vec<usize> =
            members.iter().map(|&place| answer(place)).filter(|&own| own != label).collect();
        wrong.sort_unstable();
        let other = wrong.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?[0];
        let strength = -mean(members.iter().map(|&place| lead(place))) / usual[other];
        let (own_right, others_right) =
            (size - wrong.len(), right[label].len() + wrong.len() - size);
        // A class that the model never finds says more of the model than of any label.
        let is_confident = strength >= 1.0 && others_right > 0;
        let is_odd = size >= LEAST_WINDOWS
            && (own_right as f64) < HARDLY_EVER * size as f64
            && 2 * others_right > sizes[label] - size;
        (usual[other] > 0.0 && (is_confident || is_odd)).then(|| Finding {
            members,
            label: names[label].clone(),
            looks_like: names[other].clone(),
            strength,
        })
    };
    units.filter_map(judge).collect()
}

/// A value is suspect if its error is far outside the others', and more than guessing's usual one.
fn of_values(
    values: &[f64],
    held_out: &HeldOut,
    units: impl Iterator<Item = Vec<usize>>,
) -> Vec<Finding> {
    let truth = |place: usize| values[held_out.rows[place]];
    let errors = (0..held_out.rows.len()).map(|at| (held_out.predictions[at] - truth(at)).abs());
    // The standard deviation that normal errors of this median size would have.
    let spread = 1.4826 * quantile(errors.collect(), 0.5);
    let limit = (Bulk::REACH * spread).max(deviation(values));
    let judge = |members: Vec<usize>| {
        let label = mean(members.iter().map(|&place| truth(place)));
        let found = mean(members.iter().map(|&place| held_out.predictions[place]));
        let strength = (found - label).abs() / limit;
        (strength >= 1.0).then(|| Finding {
            members,
            label: (label as f32).to_string(),
            looks_like: crate::diagnostics::numbers::number(found),
            strength,
        })
    };
    units.filter_map(judge).collect()
}
