//! Text columns that are categories: inputs whose value is the place of their level in a list.

use super::header::{Kind, Preview};
use super::{Context, ReadError, ReadOptions, cell, sheet::Sheet};
use crate::diagnostics::{Message, Refusal, message, numbers::first_few};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use svm_infer::MISSING;

/// The levels of each category, by its name.
pub type Levels = BTreeMap<String, Vec<String>>;

/// Text with more values than this names things, unless the caller says that it is an input.
pub const MOST_LEVELS: usize = 64;
/// A model can tell no more.
const LIMIT: usize = u8::MAX as usize;
/// A level that is longer than this, on average, is a sentence.
const MOST_LETTERS: usize = 40;
/// Rows for each level, at least; with fewer, the values tell rows apart as an id does.
const LEAST_ROWS: usize = 3;
/// Among numbers, a word is a level and no damage if it comes so often in a column of few values.
const AMONG_NUMBERS: (usize, usize) = (5, 8);

/// Whether a column's first rows look like a category's: a few short texts that repeat. One alone
/// may be the first of a sorted file's.
pub fn suit(preview: &Preview, column: usize) -> bool {
    let most = match preview.kinds[column] {
        Kind::Text => MOST_LEVELS,
        Kind::Number => AMONG_NUMBERS.1,
        _ => return false,
    };
    let mut counts = HashMap::<_, usize, foldhash::fast::RandomState>::default();
    for cell in preview.column(column) {
        match counts.get_mut(cell) {
            Some(count) => *count += 1,
            None if is_gap(cell) => {}
            None => _ = counts.insert(cell, 1),
        }
        if counts.len() > most {
            return false;
        }
    }
    if preview.kinds[column] == Kind::Number {
        let mut words = counts
            .iter()
            .filter(|(cell, _)| !cell::is_number(cell) && !cell::is_missing(cell))
            .peekable();
        let has_plain_number = counts.keys().any(|cell| cell::is_number(cell));
        return has_plain_number
            && words.peek().is_some()
            && words.all(|(_, &count)| count >= AMONG_NUMBERS.0);
    }
    LEAST_ROWS * counts.len() <= counts.values().sum()
        && counts.keys().map(|cell| cell.len()).sum::<usize>() <= MOST_LETTERS * counts.len()
}

/// `None` and `-` may well be levels.
fn is_gap(cell: &[u8]) -> bool {
    cell::is_gap(cell) && !cell.eq_ignore_ascii_case(b"none") && cell != b"-"
}

/// Numbers one category's levels in one file, as they come.
#[derive(Clone, Default)]
pub struct Coder {
    pub names: Vec<String>,
    known: HashMap<Box<[u8]>, usize>,
}

impl Coder {
    pub fn value(&mut self, cell: &[u8]) -> f32 {
        let cell = cell::trim(cell);
        if is_gap(cell) {
            return MISSING;
        }
        if let Some(&code) = self.known.get(cell) {
            return code as f32;
        }
        self.known.insert(cell.into(), self.names.len());
        self.names.push(cell::text(cell));
        (self.names.len() - 1) as f32
    }

    /// Whether all of a file's rows bear out what its first ones suggested.
    pub fn is_category(&self, name: &str, context: &Context) -> bool {
        context.wanted().is_some()
            || context.asks_for(name)
            || (2..=MOST_LEVELS).contains(&self.names.len())
    }
}

/// Gives all sheets the same numbers for their levels: the model's, or else those of all levels in
/// order of name. What the model has not seen gets the number after its last.
pub fn unify(
    sheets: &mut [Sheet],
    options: &ReadOptions,
    notes: &mut Vec<Message>,
) -> Result<Levels, ReadError> {
    let mut all = Levels::new();
    for name in sheets[0].levels.keys().cloned().collect::<Vec<_>>() {
        let found: BTreeSet<String> =
            sheets.iter().filter_map(|sheet| sheet.levels.get(&name)).flatten().cloned().collect();
        let levels: Vec<String> =
            match options.expect.as_ref().and_then(|expect| expect.levels.get(&name)) {
                Some(known) => known.clone(),
                None => found.into_iter().collect(),
            };
        if levels.len() > LIMIT {
            return Err(sheets[0].refuse(Refusal::TooManyLevels { column: name, limit: LIMIT }));
        }
        for sheet in &mut *sheets {
            let (Some(own), Some(input)) = (
                sheet.levels.get(&name),
                sheet.report.channels.iter().position(|own| *own == name),
            ) else {
                continue;
            };
            let place = |level: &String| levels.iter().position(|known| known == level);
            let codes: Vec<f32> =
                own.iter().map(|level| place(level).unwrap_or(levels.len()) as f32).collect();
            let cells = sheet.values.iter_mut().skip(input).step_by(sheet.report.channels.len());
            cells.filter(|value| !value.is_nan()).for_each(|value| *value = codes[*value as usize]);
            let unseen: Vec<_> = own.iter().filter(|level| place(level).is_none()).collect();
            if !unseen.is_empty() {
                let unseen = first_few(unseen.iter(), 5);
                sheet.report.notes.push(message!["`{name}` has values that the model has not seen, so their rows are unfamiliar: {unseen}"]);
            }
        }
        all.insert(name, levels);
    }
    if !all.is_empty() && options.expect.is_none() {
        let sizes: Vec<_> =
            all.iter().map(|(name, levels)| format!("{name} ({})", levels.len())).collect();
        let sizes = first_few(sizes.iter(), 12);
        notes.push(message![
            "categories, with their numbers of values: {sizes}; ",
            Ignore,
            " leaves one out"
        ]);
    }
    Ok(all)
}
