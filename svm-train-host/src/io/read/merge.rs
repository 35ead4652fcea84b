//! Joins the files' rows into one data set.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::labels::{self, Joiner};
use super::{Categories, Dataset, Format, LabelSource, ReadError, ReadOptions, RowKind};
use super::{libsvm, paths, sheet::Sheet};
use crate::data::{Samples, label_key};
use crate::diagnostics::{Message, Refusal};

/// Files whose rates differ by more than this factor have no common rate.
const RATE_TOLERANCE: f64 = 1.1;

pub fn merge(
    mut sheets: Vec<Sheet>,
    files: &[PathBuf],
    mut notes: Vec<Message>,
    options: &ReadOptions,
) -> Result<Dataset, ReadError> {
    if options.expect.is_none() && options.channels.is_none() {
        align_sparse(&mut sheets)?;
    } else if options.sparse_from.is_some() && options.channels.is_none() {
        align_widths(&mut sheets)?;
    }
    label_by_path(&mut sheets, files, options, &mut notes)?;
    let samples = Samples {
        channels: sheets[0].report.channels.clone(),
        rate_hz: common_rate(&sheets, &mut notes),
        ..Samples::default()
    };
    let mut data = Dataset {
        samples,
        label_source: sheets.iter().find_map(|sheet| sheet.label_source.clone()),
        ..Dataset::default()
    };
    let is_sound = sheets.iter().any(|sheet| sheet.report.format == Format::Wav);
    let has_recordings = is_sound
        || options.row_kind != RowKind::Table
        || sheets.iter().any(|s| s.recordings.is_some());
    let several = sheets.len() > 1;
    let mut labels = Joiner::new(label_key);
    let mut subjects = Joiner::new(str::to_owned);
    let mut recordings = Joiner::new(str::to_owned);
    let mut breaks = Vec::new();
    data.times = sheets.iter().all(|sheet| sheet.time_order.is_some()).then(Vec::new);
    for mut sheet in sheets {
        let (start, rows) = (data.rows(), sheet.rows());
        breaks.push(start);
        breaks.extend(sheet.blocks.iter().chain(&sheet.gaps).map(|row| start + row));
        if let Some((times, order)) = data.times.as_mut().zip(sheet.time_order.as_ref()) {
            times.resize(start + rows, 0);
            (start as u32..).zip(order).for_each(|(time, row)| times[start + row] = time);
        }
        if has_recordings {
            let found = file_recordings(&mut sheet, several);
            sheet.report.recordings = Some(found.names.len());
            recordings.append(found);
        }
        for (joiner, part) in [(&mut labels, sheet.labels), (&mut subjects, sheet.subjects)] {
            match part {
                Some(part) => joiner.append(part),
                None => joiner.repeat(String::new(), rows),
            }
        }
        if start == 0 {
            (data.values, data.lines) = (sheet.values, sheet.lines);
        } else {
            data.values.extend(sheet.values);
            data.lines.extend(sheet.lines);
        }
        data.files.push(sheet.report);
    }
    data.labels = labels.finish(&mut notes);
    data.subjects = subjects.finish(&mut notes);
    data.recordings = recordings.finish(&mut notes);
    match &data.labels {
        Some(found) => labels::doubts(&found.names, &mut notes),
        None => data.label_source = None,
    }
    if options.row_kind != RowKind::Table {
        data.runs = runs(&data, breaks);
    }
    data.label_column =
        data.label_source.as_ref().and_then(LabelSource::as_option).map(String::from);
    data.timed_rates_hz = (data.files.iter().filter_map(|file| file.rate_hz))
        .map(|rate| (rate, rate))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    data.remarks = notes;
    Ok(data)
}

fn align_sparse(sheets: &mut [Sheet]) -> Result<(), ReadError> {
    let is_sparse = |sheet: &Sheet| sheet.report.format == Format::Libsvm;
    if sheets.iter().all(is_sparse) {
        return libsvm::widen(sheets);
    }
    let first = &sheets[0].report;
    match sheets.iter().find(|sheet| is_sparse(sheet) && sheet.report.channels != first.channels) {
        Some(sheet) => Err(sheet.refuse(format!(
            "its indices are not the columns of {}; give files of one format",
            first.path
        ))),
        None => Ok(()),
    }
}

/// Files that may be wider than their model must still agree with each other.
fn align_widths(sheets: &mut [Sheet]) -> Result<(), ReadError> {
    if sheets.iter().all(|sheet| sheet.report.format == Format::Libsvm) {
        return libsvm::widen(sheets);
    }
    let (first, width) = (&sheets[0].report.path, sheets[0].report.channels.len());
    match sheets.iter().find(|sheet| sheet.report.channels.len() != width) {
        Some(sheet) => Err(sheet.refuse(format!(
            "{} numeric inputs, but {first} has {width}",
            sheet.report.channels.len()
        ))),
        None => Ok(()),
    }
}

/// Labels the files that have no label column by their names or folders, where that is meant.
fn label_by_path(
    sheets: &mut [Sheet],
    files: &[PathBuf],
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<(), ReadError> {
    let is_sound = sheets.iter().all(|sheet| sheet.report.format == Format::Wav);
    let is_path = |choice: &&str| [LabelSource::FILE, LabelSource::FOLDER].contains(choice);
    let given = options.label.as_deref().filter(is_path);
    let trained = options.expect.as_ref().and_then(|e| e.label_column.as_deref()).filter(is_path);
    let applies = given.or(trained).is_some()
        || is_sound
        || match options.row_kind {
            RowKind::Recordings => true,
            RowKind::Unknown => sheets.len() > 1,
            RowKind::Table => false,
        };
    let (bare, paths): (Vec<_>, Vec<_>) = sheets
        .iter_mut()
        .zip(files.iter().map(PathBuf::as_path))
        .filter(|(sheet, path)| {
            applies && (given.is_some() || sheet.labels.is_none()) && *path != Path::new("-")
        })
        .unzip();
    let (source, names) = paths::labels(&paths, given.or(trained), notes);
    for (sheet, name) in bare.into_iter().zip(names).filter(|(_, name)| !name.is_empty()) {
        sheet.report.labels = Some(format!("`{name}`, from {source}"));
        sheet.labels = Some(Categories { names: vec![name], codes: vec![0; sheet.rows()] });
        sheet.label_source = Some(source.clone());
    }
    if let Some(sheet) = sheets.iter().find(|sheet| options.need_labels && sheet.labels.is_none()) {
        return Err(sheet.refuse(Refusal::NoLabels));
    }
    let from_path = sheets.iter().find(|sheet| sheet.label_source.as_ref() == Some(&source));
    if let Some(sheet) = from_path
        .filter(|_| sheets.iter().any(|s| s.label_source.as_ref().is_some_and(|s| *s != source)))
    {
        notes.push(
            format!(
                "some files have a label column, but {} has none and is labelled from {source}",
                sheet.report.path
            )
            .into(),
        );
    }
    Ok(())
}

/// A file's recordings, from its column or else its blocks, under names that no other file has.
fn file_recordings(sheet: &mut Sheet, several_files: bool) -> Categories {
    let path = &sheet.report.path;
    if let Some(mut found) = sheet.recordings.take() {
        if several_files {
            found.names.iter_mut().for_each(|name| *name = format!("{path}: {name}"));
        }
        return found;
    }
    let mut found = Categories::default();
    for block in ranges(sheet.blocks.clone(), sheet.rows()) {
        found.codes.resize(block.end, found.names.len() as u32);
        found.names.push(match block.len() == sheet.rows() {
            true => path.clone(),
            false => format!("{path}, block {}", found.names.len() + 1),
        });
    }
    found
}

fn runs(data: &Dataset, mut breaks: Vec<usize>) -> Vec<Range<usize>> {
    for Categories { codes, .. } in
        [&data.labels, &data.subjects, &data.recordings].into_iter().flatten()
    {
        breaks.extend((1..codes.len()).filter(|&row| codes[row] != codes[row - 1]));
    }
    ranges(breaks, data.rows())
}

/// `0..rows`, cut before each of `breaks`.
fn ranges(mut breaks: Vec<usize>, rows: usize) -> Vec<Range<usize>> {
    breaks.extend([0, rows]);
    breaks.sort_unstable();
    breaks.dedup();
    breaks.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn common_rate(sheets: &[Sheet], notes: &mut Vec<Message>) -> Option<f64> {
    let mut rates: Vec<_> =
        sheets.iter().filter_map(|s| Some((s.report.rate_hz?, &s.report.path))).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((low, slow), (high, fast)) = (rates.first()?, rates.last()?);
    if *high > low * RATE_TOLERANCE {
        notes.push(
            format!("the files differ in rate: {slow} has {low} Hz and {fast} has {high} Hz")
                .into(),
        );
        return None;
    }
    Some(rates[rates.len() / 2].0)
}
