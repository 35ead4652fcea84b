//! Where each row's label comes from, and which labels are one class.

mod checks;
pub mod manifest;
mod names;
mod pattern;
mod per_file;
mod sources;
pub mod spellings;

use super::{Categories, cell};
use std::collections::HashMap;

pub use per_file::class_per_file;
pub use sources::{ask, assign};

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

/// Joins the categories of several files.
#[derive(Default)]
pub struct Joiner {
    joined: Categories,
    known: HashMap<String, u32>,
}

impl Joiner {
    pub fn append(&mut self, part: Categories) {
        self.known.reserve(part.names.len());
        let codes: Vec<_> = part.names.into_iter().map(|name| self.code(name)).collect();
        self.joined.codes.extend(part.codes.iter().map(|&code| codes[code as usize]));
    }

    fn code(&mut self, name: String) -> u32 {
        *self.known.entry(name).or_insert_with_key(|name| {
            self.joined.names.push(name.clone());
            self.joined.names.len() as u32 - 1
        })
    }

    /// The categories, unless every name is empty.
    pub fn finish(self) -> Option<Categories> {
        self.joined.names.iter().any(|name| !name.is_empty()).then_some(self.joined)
    }
}

/// One name for all of `rows` rows.
pub fn uniform(name: String, rows: usize) -> Categories {
    Categories { names: vec![name], codes: vec![0; rows] }
}

/// Keeps the names that rows have, in the order in which they first come.
pub fn drop_unused(all: &mut Categories) {
    let mut old = std::mem::take(&mut all.names);
    let mut codes = vec![None; old.len()];
    for code in &mut all.codes {
        *code = *codes[*code as usize].get_or_insert_with(|| {
            all.names.push(std::mem::take(&mut old[*code as usize]));
            all.names.len() as u32 - 1
        });
    }
}
