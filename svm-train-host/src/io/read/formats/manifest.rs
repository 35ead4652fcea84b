//! What an Edge Impulse export declares about its files, in `info.labels`.

use crate::io::read::{
    Categories, LabelSource, ReadError, Refusal, cell, lines::Lines, sheet::Sheet,
};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub const NAME: &str = "info.labels";
const MAX_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Document {
    files: Vec<Entry>,
}

/// One file of an export.
#[derive(Clone, Deserialize)]
pub struct Entry {
    path: PathBuf,
    pub category: Option<String>,
    label: Option<Label>,
}

#[derive(Clone, Deserialize)]
struct Label {
    label: Option<Value>,
    #[serde(default)]
    labels: Vec<Stretch>,
}

/// Samples from 0, with both ends included.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stretch {
    label: Value,
    start_index: usize,
    end_index: usize,
}

/// The entries of the folders seen so far.
#[derive(Default)]
pub struct Manifests {
    seen: HashSet<PathBuf>,
    entries: HashMap<PathBuf, Entry>,
}

impl Manifests {
    /// A file's entry, from its own folder or the one above.
    pub fn entry(&mut self, file: &Path) -> Result<Option<Entry>, ReadError> {
        let file = std::path::absolute(file).unwrap_or_default();
        for folder in file.ancestors().skip(1).take(2) {
            let path = folder.join(NAME);
            if !self.seen.insert(folder.into()) || !path.is_file() {
                continue;
            }
            let bytes = Lines::open(&path)?.into_bytes(MAX_BYTES)?;
            let Document { files } = serde_json::from_slice(&bytes).map_err(|error| {
                let problem = format!("not Edge Impulse's list of files and labels ({error})");
                ReadError::refused(&path.display().to_string(), problem)
            })?;
            for entry in files {
                self.entries.entry(folder.join(&entry.path)).or_insert(entry);
            }
        }
        Ok(self.entries.get(&file).cloned())
    }
}

impl Entry {
    /// Labels the sheet's rows. Unless labels are `needed`, a row may be left with an empty one.
    pub fn apply(&self, sheet: &mut Sheet, needed: bool) -> Result<(), ReadError> {
        let text = |label: &Value| match label {
            Value::String(text) => cell::text(text.as_bytes()),
            other => other.to_string(),
        };
        let whole = self.label.as_ref().and_then(|own| own.label.as_ref()).map(text);
        let mut labels =
            Categories { names: vec![whole.unwrap_or_default()], codes: vec![0; sheet.rows()] };
        // Lines, not rows, are counted, since a damaged line may have been skipped.
        let first = 1 + sheet.report.header_line.unwrap_or(0);
        let rows_before = |index: usize| {
            sheet.lines.partition_point(|&line| (line as usize) < index.saturating_add(first))
        };
        for stretch in self.label.iter().flat_map(|own| &own.labels) {
            let rows =
                rows_before(stretch.start_index)..rows_before(stretch.end_index.saturating_add(1));
            labels.codes.get_mut(rows).unwrap_or_default().fill(labels.names.len() as u32);
            labels.names.push(text(&stretch.label));
        }
        let is_bare = |&code: &u32| labels.names[code as usize].is_empty();
        if let Some(row) = labels.codes.iter().position(is_bare).filter(|_| needed) {
            return Err(sheet.refuse(Refusal::UndeclaredLabel { sample: row + 1 }));
        }
        sheet.set_labels(labels, LabelSource::Manifest);
        Ok(())
    }
}
