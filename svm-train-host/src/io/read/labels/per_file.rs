//! Tells a file for each class from files of one table whose last column is the label.

use super::names::{self, Naming};
use crate::diagnostics::Refusal;
use crate::io::read::inputs::MOST_CHANNELS;
use crate::io::read::{LabelSource, Role, paths::Source, sheet::Sheet};
use std::collections::HashSet;

/// More different numbers than this in a last column are measurements, not classes.
pub const MOST_NUMBERED_CLASSES: usize = 10;
/// The rows of each file that are looked at.
const ROWS: usize = 1000;

/// The files' classes, if each is one, so that the last column is an input.
///
/// # Errors
///
/// With a question, if another reading fits as well.
pub fn class_per_file(sheets: &[Sheet], sources: &[Source]) -> Result<Option<Naming>, Refusal> {
    let is_timed = |sheet: &Sheet| sheet.time_order.is_some() || sheet.report.rate_hz.is_some();
    if sheets.len() < 2
        || sheets.iter().any(is_timed)
        || sources.iter().any(|own| own.entry.is_some())
    {
        return Ok(None);
    }
    let Some(values) = sheets.iter().map(last_values).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let naming = names::classes(&sources.iter().map(Source::names).collect::<Vec<_>>(), None);
    let classes: HashSet<_> =
        naming.classes.iter().filter(|class| !names::says_nothing(class)).collect();
    // A last column that is the same throughout each file repeats its class.
    if classes.len() < sheets.len() || values.iter().all(|own| own.len() == 1) {
        return Ok(None);
    }
    let all: HashSet<_> = values.iter().flatten().collect();
    let shared = all.iter().filter(|value| values.iter().all(|own| own.contains(value))).count();
    let (is_few, rows) = (all.len() <= MOST_NUMBERED_CLASSES, sheets.iter().map(Sheet::rows).sum());
    let may_be_classes = all.iter().all(|&&bits| f32::from_bits(bits).fract() == 0.0)
        && 2 * all.len() <= rows
        && (is_few && shared > 0 || 2 * shared > all.len() && 10 * all.len() <= rows);
    match sheets[0].named {
        true if may_be_classes || !is_few => Ok(None),
        false if !may_be_classes && !sheets.iter().any(is_signal) => Ok(Some(naming)),
        false if !may_be_classes => Err(Refusal::RowsMayBeSamples),
        _ => Err(Refusal::NamesOrLastColumn { last: sheets[0].report.columns.len() }),
    }
}

/// The different values in the last column, if it has numbers and no other is the label.
fn last_values(sheet: &Sheet) -> Option<HashSet<u32>> {
    let bits = |value: f32| (value + 0.0).to_bits();
    match (&sheet.label_source, &sheet.labels) {
        (Some(LabelSource::LastColumn(_)), Some(labels)) => {
            labels.names.iter().map(|name| name.parse().ok().map(bits)).collect()
        }
        (None, _) if sheet.report.columns.last()?.role == Role::Channel => {
            let width = sheet.report.channels.len();
            Some(sheet.values.chunks(width).take(ROWS).map(|row| bits(row[width - 1])).collect())
        }
        _ => None,
    }
}

/// Whether the first column correlates with itself a row later, far beyond chance.
fn is_signal(sheet: &Sheet) -> bool {
    let width = sheet.report.channels.len();
    let values: Vec<f64> =
        sheet.values.iter().step_by(width).take(ROWS).map(|&own| own.into()).collect();
    let (rows, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    let product = |lag: usize| -> f64 {
        values.iter().zip(&values[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum()
    };
    width <= MOST_CHANNELS && product(1).abs() > product(0) * 5.0 / rows.sqrt()
}
