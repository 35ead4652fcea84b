//! Decides whether a table's last column holds its classes, or the files' names do.

use super::names;
use crate::diagnostics::{Message, Refusal, message};
use crate::io::read::inputs::MOST_CHANNELS;
use crate::io::read::{ReadError, ReadOptions, cell, paths::Source, sheet::Sheet};
use std::collections::HashSet;

/// More different numbers than this are measurements, unless they are small enough to number classes.
const FEW: usize = 10;

/// Whether these are classes: text, or numbers that repeat or lie side by side. In a log, they must
/// be a few plain integers.
pub fn are_classes(names: &HashSet<&[u8]>, rows: usize, is_timed: bool) -> bool {
    let is_number = |name: &&[u8]| cell::is_number(name) || is_timed && name.starts_with(b"0x");
    let numbers: Vec<_> = names.iter().copied().filter(is_number).collect();
    let values = || numbers.iter().map(|name| cell::value(name, cell::Mark::Point).unwrap_or(0.5));
    let span = values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min);
    let is_integer = |name: &&[u8]| cell::text(name).trim_end_matches(".0").parse::<i64>().is_ok();
    let are_numbered = values().all(|value| value == value.round().clamp(-1.0, 255.0));
    let repeat = 2 * names.len() <= rows;
    2 * numbers.len() <= names.len()
        || match names.len() {
            _ if is_timed && !numbers.iter().all(is_integer) => false,
            few @ ..=FEW => repeat || few <= 2 || are_numbered && span <= few as f32,
            _ => repeat && are_numbered && !is_timed,
        }
}

/// Judges an open last column by all its rows in all files. Returns whether it is an input.
pub fn ends_in_an_input(
    sheets: &[Sheet],
    sources: &[Source],
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<bool, ReadError> {
    let Some(column) = sheets[0].open_column.clone() else { return Ok(false) };
    let values: Vec<HashSet<&[u8]>> = (sheets.iter().map(|sheet| sheet.labels.iter()))
        .map(|labels| labels.flat_map(|labels| &labels.names).map(String::as_bytes).collect())
        .collect();
    let all: HashSet<&[u8]> = values.iter().flatten().copied().collect();
    let is_timed =
        sheets.iter().any(|own| own.time_order.is_some() || own.report.rate_hz.is_some());
    let are_several = sheets.len() > 1 && all.iter().all(|name| cell::is_number(name));
    let fits = !all.is_empty()
        && are_classes(&all, sheets.iter().map(Sheet::rows).sum(), is_timed)
        && (all.len() <= FEW || !are_several);
    let paths: Vec<_> = sources.iter().map(Source::names).collect();
    let names::Naming { source, classes, .. } = names::classes(&paths, None);
    let classes: HashSet<_> = classes.iter().filter(|class| !names::says_nothing(class)).collect();
    let names_fit = are_several && !is_timed && classes.len() == sheets.len();
    let shared = all.iter().filter(|name| values.iter().all(|own| own.contains(*name))).count();
    let is_shared = fits && shared > 0 || 2 * shared > all.len();
    // A last column that is the same throughout each file repeats its class.
    let repeats_names = values.iter().all(|own| own.len() == 1);
    if fits && (!names_fit || repeats_names || sheets[0].named && is_shared) {
        return Ok(false);
    }
    if names_fit && !sheets[0].named && !is_shared && !sheets.iter().any(is_signal) {
        notes.push(message![
            "each file is taken for a class, and each line for one example, as no column looks like a label; for raw recordings, say ",
            Window,
            " N"
        ]);
        return Ok(true);
    }
    let paths = source.as_option().filter(|_| sheets.len() > 1).map(String::from);
    let question = Refusal::UnclearLabels { column, paths };
    options.ask(question, notes).map_err(|question| sheets[0].refuse(question))?;
    Ok(!fits)
}

/// Whether the first column correlates with itself a row later, far beyond chance.
fn is_signal(sheet: &Sheet) -> bool {
    let width = sheet.report.channels.len();
    let values: Vec<f64> =
        sheet.values.iter().step_by(width).take(1000).map(|&v| v.into()).collect();
    let (rows, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    let product = |lag: usize| -> f64 {
        values.iter().zip(&values[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum()
    };
    width <= MOST_CHANNELS && product(1).abs() > product(0) * 5.0 / rows.sqrt()
}
