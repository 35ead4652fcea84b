//! Finds likely wrong labels, after confident learning (Northcutt, Jiang and Chuang, 2021): a
//! held-out example is suspect if the model is as sure of another class as it usually is of that
//! class's own examples.

use crate::data::statistics::{Bulk, deviation, mean, quantile};
use crate::data::{Examples, Targets};
use crate::tune::HeldOut;
use serde::Serialize;
use std::collections::BTreeMap;

/// At most this many are named, or a tenth of all if that is more, up to [`MOST`].
const FEW: usize = 5;
const MOST: usize = 100;
/// The part of a recording's windows that must be taken for one other class.
const MAJORITY: f64 = 0.5;
/// The model must be surer of the other class than it is of this part of that class's right answers.
const SURER_THAN: f64 = 0.5;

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
    /// How far past the limit for being named it is: 1 or more.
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
    found.retain(|finding| finding.strength >= 1.0);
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
    let mut right = vec![Vec::new(); names.len()];
    let mut is_ever_right = vec![false; names.len()];
    for place in 0..held_out.rows.len() {
        if answer(place) == class(place) {
            right[class(place)].push(lead(place));
            is_ever_right[class(place)] = true;
        }
    }
    let usual: Vec<f64> = right.into_iter().map(|leads| quantile(leads, SURER_THAN)).collect();
    let judge = |members: Vec<usize>| {
        let (label, mut taken): (_, Vec<usize>) =
            (class(members[0]), members.iter().map(|&place| answer(place)).collect());
        taken.sort_unstable();
        let commonest = taken.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?;
        let (other, share) = (commonest[0], commonest.len() as f64 / members.len() as f64);
        // A class that the model never finds says more of the model than of any label.
        let is_judged = other != label && share > MAJORITY && is_ever_right[label];
        (is_judged && usual[other] > 0.0).then(|| Finding {
            strength: -mean(members.iter().map(|&place| lead(place))) / usual[other],
            members,
            label: names[label].clone(),
            looks_like: names[other].clone(),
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
