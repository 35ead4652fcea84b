//! Where each row's label and subject come from, if not from a column.

mod file;
mod names;
mod pattern;
pub mod spellings;
pub mod table;

use super::{Format, LabelSource, ReadError, ReadOptions, RowKind, paths::Source, sheet::Sheet};
use crate::diagnostics::{Message, Refusal, message};
use crate::pipeline::Task;

/// Gives each sheet its labels and subjects, from the first that has them: a file of labels, a
/// pattern, `@file` or `@folder`, its own column, an export's list, or its path.
pub fn assign(
    sheets: &mut [Sheet],
    sources: &[Source],
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<(), ReadError> {
    let trained = options.expect.as_ref().and_then(|model| model.label_column.as_deref());
    let trained = trained.filter(|label| label.starts_with('@'));
    let trained_pattern = trained.and_then(LabelSource::pattern_in);
    options.label_file().map_or(Ok(()), |path| file::apply(path, sheets))?;
    for (sheet, source) in sheets.iter_mut().zip(sources) {
        if let Some(pattern) = &options.pattern {
            if options.label.is_some() && pattern.contains("{label}") {
                return Err(sheet.refuse(Refusal::LabelsGivenTwice));
            }
            pattern::apply(pattern, sheet, source)?;
        }
        match (&source.entry, trained_pattern) {
            _ if options.label.is_some() || sheet.labels.is_some() => {}
            (Some(entry), _) => entry.apply(sheet, options.need_labels)?,
            (_, Some(pattern)) if options.need_labels => pattern::apply(pattern, sheet, source)?,
            // A file to predict need not be named as the training files were.
            (_, Some(pattern)) => drop(pattern::apply(pattern, sheet, source)),
            _ => {}
        }
    }
    let choice = options.label_path().or(trained.filter(|_| trained_pattern.is_none()));
    // Tables that are all without labels have been found to be a class each.
    let are_classes = sheets.len() > 1
        && options.task == Task::Classify
        && options.expect.is_none()
        && sheets.iter().all(|sheet| sheet.labels.is_none());
    let is_sound = sheets.iter().all(|sheet| sheet.report.format == Format::Wav);
    let are_recordings = is_sound || options.row_kind == RowKind::Recordings;
    if choice.is_some() || trained_pattern.is_none() && (are_recordings || are_classes) {
        from_paths(sheets, sources, choice, options, notes)?;
    }
    if let Some(sheet) = sheets.iter().find(|sheet| options.need_labels && sheet.labels.is_none()) {
        return Err(sheet.refuse(Refusal::NoLabels));
    }
    let subjects = names::subjects(&sources.iter().map(Source::names).collect::<Vec<_>>());
    let is_taken = |(sheet, subject): (&Sheet, &String)| {
        let is_label = sheet.labels.as_ref().is_some_and(|labels| labels.names == [&**subject]);
        is_label || sheet.subjects.is_some()
    };
    if !sheets.iter().zip(&subjects).any(is_taken) {
        sheets.iter_mut().zip(subjects).for_each(|(sheet, subject)| sheet.set_subject(subject));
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
    let count = sheets.len();
    let is_bare = |sheet: &Sheet| options.label_path().is_some() || sheet.labels.is_none();
    let (bare, paths): (Vec<_>, Vec<_>) = (sheets.iter_mut().zip(sources))
        .filter(|(sheet, source)| is_bare(sheet) && !source.is_standard_input())
        .map(|(sheet, source)| (sheet, source.names()))
        .unzip();
    let Some(first) = bare.first() else { return Ok(()) };
    let names::Naming { source, classes, note, question } = names::classes(&paths, choice);
    if bare.len() < count {
        let path = &first.report.path;
        notes.push(message![
            "some files have labels, but {path} has none and is labelled from {source}"
        ]);
    }
    // Sets of sounds have a folder for each word, and name their files for the speakers.
    let is_sound = first.report.format == Format::Wav;
    match question.filter(|own| !(is_sound && matches!(own, Refusal::FoldersOrFiles { .. }))) {
        _ if options.expect.is_some() || !options.wants_labels() => {}
        Some(question) => options.ask(question, notes).map_err(|own| first.refuse(own))?,
        None => notes.extend(note),
    }
    for (sheet, class) in bare.into_iter().zip(classes).filter(|own| !own.1.is_empty()) {
        sheet.set_label(class, source.clone());
    }
    Ok(())
}
