//! Columns of repeated names: labels, subjects and recordings.

use super::{Categories, cell};
use std::collections::HashMap;

/// Why a cell cannot be a label, if it cannot.
pub fn label_fault(cell: &[u8]) -> Option<String> {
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
    known: HashMap<Box<[u8]>, u32, foldhash::fast::RandomState>,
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
    #[inline(always)]
    pub fn push_found(&mut self, cell: &[u8], found: Option<u32>) {
        let code = found.unwrap_or_else(|| self.add(cell));
        if self.latest.1 != Some(code) {
            cell.clone_into(&mut self.latest.0);
            self.latest.1 = Some(code);
        }
        self.categories.codes.push(code);
    }

    #[cold]
    fn add(&mut self, cell: &[u8]) -> u32 {
        let code = self.categories.names.len() as u32;
        self.categories.names.push(cell::text(cell));
        self.known.insert(cell.into(), code);
        code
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

/// One name for all of `rows` rows.
pub fn uniform(name: String, rows: usize) -> Categories {
    Categories { names: vec![name], codes: vec![0; rows] }
}

/// The rows of all parts, with each name that they use once, in the order in which it first comes.
pub fn join(parts: impl IntoIterator<Item = Categories>) -> Categories {
    let (mut all, mut known) = (Categories::default(), HashMap::new());
    for Categories { mut names, mut codes } in parts {
        let mut recoded = vec![u32::MAX; names.len()];
        for code in &mut codes {
            let new = &mut recoded[*code as usize];
            if *new == u32::MAX {
                std::hint::cold_path();
                let name = std::mem::take(&mut names[*code as usize]);
                *new = *known.entry(name.clone()).or_insert(all.names.len() as u32);
                all.names.extend((*new as usize == all.names.len()).then_some(name));
            }
            *code = *new;
        }
        all.codes.append(&mut codes);
    }
    all
}
