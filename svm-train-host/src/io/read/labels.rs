//! Columns of repeated names, and which spellings of a label are one class.

use crate::data::label_key;
use crate::diagnostics::{Message, list};
use std::collections::HashMap;

use super::Categories;
use super::cell::{self};

/// Why a cell cannot be a label, if it cannot.
pub fn fault(cell: &[u8]) -> Option<String> {
    if cell::text(cell).is_empty() {
        Some("the label is missing".into())
    } else if cell::is_no_value(cell) {
        Some(format!("the label is {}, a missing value", cell::quoted(cell)))
    } else if memchr::memmem::find(cell, "\u{fffd}".as_bytes()).is_some() {
        Some(format!("the label {} has lost a character to a wrong encoding", cell::quoted(cell)))
    } else {
        None
    }
}

/// Builds one file's [`Categories`] from raw cells, allocating only for a new name.
#[derive(Clone, Default)]
pub struct Interner {
    pub categories: Categories,
    known: HashMap<Box<[u8]>, u32>,
    /// The latest cell, since neighbouring rows mostly agree.
    latest: (Vec<u8>, Option<u32>),
}

impl Interner {
    #[inline]
    pub fn find(&self, cell: &[u8]) -> Option<u32> {
        let latest = self.latest.1.filter(|_| self.latest.0 == cell);
        latest.or_else(|| self.known.get(cell).copied())
    }

    /// Adds a row; `found` is what `find` gave for this cell.
    #[inline]
    pub fn push_found(&mut self, cell: &[u8], found: Option<u32>) {
        let code = found.unwrap_or_else(|| {
            let code = self.categories.names.len() as u32;
            self.categories.names.push(cell::text(cell));
            self.known.insert(cell.into(), code);
            code
        });
        if self.latest.1 != Some(code) {
            cell.clone_into(&mut self.latest.0);
            self.latest.1 = Some(code);
        }
        self.categories.codes.push(code);
    }

    #[inline]
    pub fn push(&mut self, cell: &[u8]) {
        self.push_found(cell, self.find(cell));
    }

    /// Starts again with `rows` rows of the latest name.
    pub fn keep_last(&mut self, rows: usize) {
        let latest = std::mem::take(self).latest.0;
        (0..rows).for_each(|_| self.push(&latest));
    }
}

/// Joins the categories of several files, making one of all names with the same key.
pub struct Joiner {
    key: fn(&str) -> String,
    joined: Categories,
    known: HashMap<String, u32>,
    merged: Vec<String>,
}

impl Joiner {
    pub fn new(key: fn(&str) -> String) -> Self {
        Self { key, joined: Categories::default(), known: HashMap::new(), merged: Vec::new() }
    }

    pub fn append(&mut self, part: Categories) {
        self.known.reserve(part.names.len());
        let codes: Vec<_> = part.names.into_iter().map(|name| self.code(name)).collect();
        self.joined.codes.extend(part.codes.iter().map(|&code| codes[code as usize]));
    }

    /// Adds rows that all have one name.
    pub fn repeat(&mut self, name: String, rows: usize) {
        let code = self.code(name);
        self.joined.codes.extend(std::iter::repeat_n(code, rows));
    }

    fn code(&mut self, name: String) -> u32 {
        let names = &mut self.joined.names;
        let code = *self.known.entry((self.key)(&name)).or_insert(names.len() as u32);
        match names.get(code as usize) {
            None => names.push(name),
            Some(first) if *first != name => self.merged.push(format!("`{name}` as `{first}`")),
            Some(_) => {}
        }
        code
    }

    /// The categories, unless every name is empty. Merged spellings go into `notes`.
    pub fn finish(mut self, notes: &mut Vec<Message>) -> Option<Categories> {
        self.merged.sort_unstable();
        self.merged.dedup();
        if !self.merged.is_empty() {
            notes.push(
                format!("labels spelt in several ways are one class: read {}", list(&self.merged))
                    .into(),
            );
        }
        self.joined.names.iter().any(|name| !name.is_empty()).then_some(self.joined)
    }
}

/// Points out labels that are kept apart but may be meant as one.
pub fn doubts(names: &[String], notes: &mut Vec<Message>) {
    if let Some(name) = names.iter().find(|name| name.contains("\\x")) {
        notes.push(
            format!("the label `{name}` is not UTF-8; save the file as UTF-8 to keep its letters")
                .into(),
        );
    }
    let mut seen = HashMap::new();
    let words = names.iter().filter(|name| name.chars().filter(|c| c.is_alphabetic()).count() > 1);
    for name in words.take(1000) {
        if let Some(other) =
            seen.insert(label_key(name).replace(['.', '_', ' ', '\'', '"', '*'], ""), name)
        {
            notes.push(
                format!("the labels `{other}` and `{name}` look alike but are different classes")
                    .into(),
            );
        }
    }
}
