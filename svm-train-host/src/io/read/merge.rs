//! Joins the files' rows into one data set.

use std::ops::Range;

use super::sheet::{Sheet, ranges};
use super::{
    Categories, Dataset, FileReport, Format, LabelSource, ReadError, ReadOptions, RowKind,
};
use super::{categories, labels, levels, libsvm, paths::Source};
use crate::data::Samples;
use crate::diagnostics::{Message, message};
use crate::pipeline::Task;

/// Files whose rates differ by more than this factor have no common rate.
const RATE_TOLERANCE: f64 = 1.1;

pub fn merge(
    mut sheets: Vec<Sheet>,
    sources: &[Source],
    mut notes: Vec<Message>,
    options: &ReadOptions,
) -> Result<Dataset, ReadError> {
    let may_differ = options.expect.is_none() || options.sparse_from.is_some();
    if may_differ && options.channels.is_none() {
        align(&mut sheets, options)?;
    }
    labels::assign(&mut sheets, sources, options, &mut notes)?;
    let samples = Samples {
        levels: levels::unify(&mut sheets, options, &mut notes)?,
        missing_codes: options.missing.clone(),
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
    data.labels = join(&mut sheets, |sheet| sheet.labels.take());
    data.subjects = join(&mut sheets, |sheet| sheet.subjects.take());
    data.recordings =
        join(&mut sheets, |sheet| has_recordings.then(|| file_recordings(sheet, several)));
    let mut breaks = Vec::new();
    data.times = sheets.iter().all(|sheet| sheet.time_order.is_some()).then(Vec::new);
    for sheet in sheets {
        let (start, rows) = (data.rows(), sheet.rows());
        breaks.push(start);
        breaks.extend(sheet.blocks.iter().chain(&sheet.gaps).map(|row| start + row));
        if let Some((times, order)) = data.times.as_mut().zip(sheet.time_order.as_ref()) {
            times.resize(start + rows, 0);
            (start as u32..).zip(order).for_each(|(time, row)| times[start + row] = time);
        }
        if start == 0 {
            (data.values, data.source.lines) = (sheet.values, sheet.lines);
        } else {
            data.values.extend(sheet.values);
            data.source.lines.extend(sheet.lines);
        }
        if !sheet.seconds.is_empty() {
            data.source.seconds.resize(start, f64::NAN);
            data.source.seconds.extend(sheet.seconds);
        }
        data.source.files.push((sheet.report.path.clone(), start + rows));
        data.files.push(sheet.report);
    }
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
    notes.extend(missing_note(&data).filter(|_| options.expect.is_none()));
    data.remarks = notes;
    Ok(data)
}

fn missing_note(data: &Dataset) -> Option<Message> {
    // Without a branch, this search takes many values at a time.
    if !data.values.iter().fold(false, |any, value| any | value.is_nan()) {
        return None;
    }
    let mut counts = vec![0usize; data.channels.len()];
    for row in data.values.chunks(counts.len().max(1)) {
        counts.iter_mut().zip(row).for_each(|(count, value)| *count += usize::from(value.is_nan()));
    }
    let columns: Vec<_> = data
        .channels
        .iter()
        .zip(&counts)
        .filter(|(_, count)| **count > 0)
        .map(|(name, count)| format!("{name} ({count})"))
        .collect();
    let listed = crate::diagnostics::numbers::first_few(columns.iter(), 12);
    (!columns.is_empty())
        .then(|| message!["missing cells, which the model will learn as a value: {listed}"])
}

/// LIBSVM files are as wide as their highest index, and must come to agree with the others.
fn align(sheets: &mut [Sheet], options: &ReadOptions) -> Result<(), ReadError> {
    let is_sparse = |sheet: &Sheet| sheet.report.format == Format::Libsvm;
    if sheets.iter().all(is_sparse) {
        return libsvm::widen(sheets);
    }
    let FileReport { path, channels, .. } = &sheets[0].report;
    let differs = |sheet: &&Sheet| {
        sheet.report.channels.len() != channels.len()
            || options.expect.is_none() && is_sparse(sheet) && sheet.report.channels != *channels
    };
    let problem = format!("its inputs are not those of {path}; give files of one format and width");
    sheets.iter().find(differs).map_or(Ok(()), |sheet| Err(sheet.refuse(problem)))
}

/// One `part` of all sheets, unless every name is empty. A sheet without it has an empty name.
fn join(
    sheets: &mut [Sheet],
    part: impl Fn(&mut Sheet) -> Option<Categories>,
) -> Option<Categories> {
    let parts: Vec<_> = sheets.iter_mut().map(|sheet| (part(sheet), sheet.rows())).collect();
    let mut names = parts.iter().flat_map(|(part, _)| part).flat_map(|part| &part.names);
    let filled = |(part, rows): (Option<_>, _)| {
        part.unwrap_or_else(|| categories::uniform(String::new(), rows))
    };
    names.any(|name| !name.is_empty()).then(|| categories::join(parts.into_iter().map(filled)))
}

/// A file's recordings, from its column or else its blocks, under names that no other file has.
fn file_recordings(sheet: &mut Sheet, several_files: bool) -> Categories {
    let (path, mut found) = (&sheet.report.path, sheet.recordings.take().unwrap_or_default());
    if found.names.is_empty() {
        for block in sheet.block_ranges() {
            found.codes.resize(block.end, found.names.len() as u32);
            found.names.push(match block.len() == sheet.rows() {
                true => path.clone(),
                false => format!("{path}, block {}", found.names.len() + 1),
            });
        }
    } else if several_files {
        found.names.iter_mut().for_each(|name| *name = format!("{path}: {name}"));
    }
    sheet.report.recordings = Some(found.names.len());
    found
}

fn runs(data: &Dataset, mut breaks: Vec<usize>) -> Vec<Range<usize>> {
    for Categories { codes, .. } in
        [&data.labels, &data.subjects, &data.recordings].into_iter().flatten()
    {
        let mut end = 0;
        for run in codes.chunk_by(|a, b| a == b) {
            end += run.len();
            breaks.push(end);
        }
    }
    ranges(breaks, data.rows())
}

fn common_rate(sheets: &[Sheet], notes: &mut Vec<Message>) -> Option<f64> {
    let mut rates: Vec<_> =
        sheets.iter().filter_map(|s| Some((s.report.rate_hz?, &s.report.path))).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((low, slow), (high, fast)) = (rates.first()?, rates.last()?);
    if *high > low * RATE_TOLERANCE {
        notes.push(message![
            "the files differ in rate: {slow} has {low} Hz and {fast} has {high} Hz"
        ]);
        return None;
    }
    Some(rates[rates.len() / 2].0)
}
