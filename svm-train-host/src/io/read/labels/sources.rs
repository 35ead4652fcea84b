//! Labels and subjects that are not in a file's own columns.

use super::names::{self, Naming};
use super::{Interner, fault, pattern::Pattern};
use crate::diagnostics::{Message, Refusal, message};
use crate::io::read::lines::{self, Lines};
use crate::io::read::paths::Source;
use crate::io::read::{Categories, Format, LabelSource, ReadError, ReadOptions, RowKind};
use crate::io::read::{cell, formats, sheet::Sheet};
use crate::pipeline::Task;
use std::path::Path;

/// Gives each sheet its labels and subjects, from the first that has them: a file of labels, a
/// pattern, `@file` or `@folder`, an export's list, its own column, or its path.
pub fn assign(
    sheets: &mut [Sheet],
    sources: &[Source],
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<(), ReadError> {
    let trained = options.expect.as_ref().and_then(|model| model.label_column.as_deref());
    let trained = trained.filter(|label| label.starts_with('@'));
    if let Some(path) = options.label_file() {
        from_file(sheets, path)?;
    }
    if let Some(pattern) = &options.pattern {
        if options.label.is_some() && pattern.contains("{label}") {
            return Err(sheets[0].refuse(Refusal::LabelsGivenTwice));
        }
        from_pattern(sheets, sources, pattern, true)?;
    }
    for (sheet, source) in sheets.iter_mut().zip(sources) {
        if let Some(entry) =
            source.entry.as_ref().filter(|_| options.label.is_none() && sheet.labels.is_none())
        {
            let labels = entry.labels(sheet);
            let bare = labels.codes.iter().position(|&code| labels.names[code as usize].is_empty());
            if let Some(row) = bare.filter(|_| options.need_labels) {
                let problem = Refusal::UndeclaredLabel { sample: row + 1 };
                return Err(sheet.refuse(problem));
            }
            sheet.set_labels(labels, LabelSource::Manifest);
        }
    }
    match trained.filter(|_| options.label.is_none()).and_then(LabelSource::pattern_in) {
        Some(pattern) if options.need_labels => from_pattern(sheets, sources, pattern, false)?,
        Some(_) => {}
        None => from_paths(sheets, sources, options.label_path().or(trained), options, notes)?,
    }
    if let Some(sheet) = sheets.iter().find(|sheet| options.need_labels && sheet.labels.is_none()) {
        return Err(sheet.refuse(Refusal::NoLabels));
    }
    let paths: Vec<_> = sources.iter().map(Source::names).collect();
    if let Some(subjects) =
        names::subjects(&paths).filter(|_| sheets.iter().all(|own| own.subjects.is_none()))
    {
        let is_label = |(sheet, subject): (&Sheet, &String)| {
            sheet.labels.as_ref().is_some_and(|labels| labels.names == [subject.clone()])
        };
        if !sheets.iter().zip(&subjects).any(is_label) {
            sheets.iter_mut().zip(subjects).for_each(|(sheet, subject)| sheet.set_subject(subject));
        }
    }
    Ok(())
}

fn from_pattern(
    sheets: &mut [Sheet],
    sources: &[Source],
    text: &str,
    is_given: bool,
) -> Result<(), ReadError> {
    let pattern = Pattern::new(text).map_err(|problem| sheets[0].refuse(problem))?;
    for (sheet, source) in sheets.iter_mut().zip(sources) {
        if !is_given && sheet.labels.is_some() {
            continue;
        }
        let fields = pattern
            .fields(&source.own_names())
            .ok_or_else(|| sheet.refuse(Refusal::PathMisfit { pattern: text.into() }))?;
        if let Some(label) = fields.label {
            sheet.set_label(label, LabelSource::Pattern(format!("@{text}")));
        }
        fields.subject.into_iter().for_each(|subject| sheet.set_subject(subject));
    }
    Ok(())
}

fn from_paths(
    sheets: &mut [Sheet],
    sources: &[Source],
    choice: Option<&str>,
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<(), ReadError> {
    let (count, is_sound) =
        (sheets.len(), sheets.iter().all(|own| own.report.format == Format::Wav));
    let applies = choice.is_some()
        || is_sound
        || options.row_kind == RowKind::Recordings
        || options.row_kind == RowKind::Unknown && count > 1;
    let is_bare = |sheet: &Sheet| options.label_path().is_some() || sheet.labels.is_none();
    let (mut bare, paths): (Vec<_>, Vec<_>) = (sheets.iter_mut().zip(sources))
        .filter(|(sheet, source)| applies && is_bare(sheet) && !source.is_standard_input())
        .map(|(sheet, source)| (sheet, source.names()))
        .unzip();
    if bare.is_empty() {
        return Ok(());
    }
    let naming = names::classes(&paths, choice);
    if bare.len() < count {
        let (path, source) = (&bare[0].report.path, &naming.source);
        notes.push(message![
            "some files have labels, but {path} has none and is labelled from {source}"
        ]);
    }
    naming.apply(&mut bare, options, notes)
}

impl Naming {
    pub fn apply(
        self,
        sheets: &mut [&mut Sheet],
        options: &ReadOptions,
        notes: &mut Vec<Message>,
    ) -> Result<(), ReadError> {
        // A model's way of naming was settled in training.
        if options.expect.is_none() && (options.need_labels || options.task != Task::Anomaly) {
            match self.question {
                Some(question) => ask(question, sheets[0], options, notes)?,
                None => notes.extend(self.note),
            }
        }
        for (sheet, class) in sheets.iter_mut().zip(self.classes).filter(|own| !own.1.is_empty()) {
            sheet.set_label(class, self.source.clone());
        }
        Ok(())
    }
}

/// Stops at a question about the labels if they are needed, and otherwise notes it.
pub fn ask(
    question: Refusal,
    sheet: &Sheet,
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<(), ReadError> {
    if options.need_labels {
        return Err(sheet.refuse(question));
    }
    notes.push(message!["training may ask: ", (question.message())]);
    Ok(())
}

/// A label on each line of `path`: one for each row of the data, or for each block of rows.
fn from_file(sheets: &mut [Sheet], path: &Path) -> Result<(), ReadError> {
    let (mut lines, mut labels) =
        (formats::as_text(Lines::open(path)?, None)?, Interner::default());
    let name = lines.path.clone();
    while let Some(line) = lines.next_line()? {
        let text = cell::trim(line.text);
        let quoted = text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\""));
        let has_cells = quoted
            .unwrap_or(text)
            .iter()
            .any(|&byte| byte == b'"' || quoted.is_none() && b",;\t".contains(&byte));
        let problem = fault(text).or(has_cells.then(|| "write only the label on each line".into()));
        match problem {
            _ if line.last && lines::is_blank(text) => {}
            Some(problem) => {
                return Err(ReadError::refused(&name, format!("line {}: {problem}", line.number)));
            }
            None => labels.push(quoted.unwrap_or(text)),
        }
    }
    let Categories { names, codes } = labels.categories;
    // A first line that never comes again, and is no number, may be a header.
    let has_header =
        codes.len() > 1 && !codes[1..].contains(&0) && !cell::is_number(names[0].as_bytes());
    let by_row: Vec<Vec<_>> = sheets.iter().map(|sheet| vec![1; sheet.rows()]).collect();
    let by_block: Vec<Vec<_>> = sheets
        .iter()
        .map(|sheet| sheet.block_ranges().iter().map(|block| block.len()).collect())
        .collect();
    let total = |lengths: &[Vec<usize>]| lengths.iter().map(Vec::len).sum::<usize>();
    let fits = |lengths: &&Vec<Vec<usize>>| {
        [codes.len(), codes.len() - usize::from(has_header)].contains(&total(lengths))
            && total(lengths) > 1
    };
    let Some(lengths) = [&by_row, &by_block].into_iter().find(fits) else {
        let (count, rows) = (codes.len(), total(&by_row));
        return Err(ReadError::refused(
            &name,
            format!(
                "{count} labels for {rows} rows; give one for each row, or for each recording, and skip no row"
            ),
        ));
    };
    let mut codes = codes[codes.len() - total(lengths)..].iter();
    for (sheet, lengths) in sheets.iter_mut().zip(lengths) {
        let codes = lengths
            .iter()
            .zip(&mut codes)
            .flat_map(|(&rows, &code)| std::iter::repeat_n(code, rows));
        sheet.set_labels(
            Categories { names: names.clone(), codes: codes.collect() },
            LabelSource::File(name.clone()),
        );
    }
    Ok(())
}
