//! Joins the files' rows into one data set.

use std::ops::Range;

use super::labels::{self, Joiner};
use super::sheet::{Sheet, ranges};
use super::{Categories, Dataset, Format, LabelSource, ReadError, ReadOptions, RowKind};
use super::{libsvm, paths::Source};
use crate::data::Samples;
use crate::diagnostics::Message;
use crate::pipeline::Task;

/// Files whose rates differ by more than this factor have no common rate.
const RATE_TOLERANCE: f64 = 1.1;

pub fn merge(
    mut sheets: Vec<Sheet>,
    sources: &[Source],
    mut notes: Vec<Message>,
    options: &ReadOptions,
) -> Result<Dataset, ReadError> {
    if options.expect.is_none() && options.channels.is_none() {
        align_sparse(&mut sheets)?;
    } else if options.sparse_from.is_some() && options.channels.is_none() {
        align_widths(&mut sheets)?;
    }
    labels::assign(&mut sheets, sources, options, &mut notes)?;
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
    let is_sampled = |sheet: &Sheet| {
        let is_named =
            matches!(sheet.label_source, Some(LabelSource::Manifest | LabelSource::Pattern(_)));
        sheet.report.format == Format::Wav || is_named && sheet.report.rate_hz.is_some()
    };
    let has_recordings = sheets.iter().any(is_sampled)
        || options.row_kind != RowKind::Table
        || sheets.iter().any(|s| s.recordings.is_some());
    let several = sheets.len() > 1;
    let mut labels = Joiner::default();
    let mut subjects = Joiner::default();
    let mut recordings = Joiner::default();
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
            joiner.append(part.unwrap_or_else(|| labels::uniform(String::new(), rows)));
        }
        if start == 0 {
            (data.values, data.lines) = (sheet.values, sheet.lines);
        } else {
            data.values.extend(sheet.values);
            data.lines.extend(sheet.lines);
        }
        data.files.push(sheet.report);
    }
    data.labels = labels.finish();
    data.subjects = subjects.finish();
    data.recordings = recordings.finish();
    match &mut data.labels {
        Some(_) if options.task == Task::Regress => {}
        Some(found) => labels::spellings::unify(found, &mut notes),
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
    for block in sheet.block_ranges() {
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
