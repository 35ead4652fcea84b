//! Where each example came from, so that a result can point the user back to it.

use super::{Samples, pick};
use std::collections::HashMap;
use std::sync::Arc;

/// Where a row, a window or a take starts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// Its file; `None` for data that were made in memory.
    pub file: Option<&'a str>,
    /// Its line in that file or, if the format has no lines, its sample, from 1.
    pub line: Option<u32>,
    /// The recording's name or, if the file names none, its number in the file, from 1.
    pub recording: Option<&'a str>,
    /// How many rows or samples of that recording, or else of the file, come before it.
    pub start: u64,
    /// The time since the first of those, by the file's clock or else by the rate.
    pub seconds: Option<f64>,
}

/// What a reader knows of its rows besides their values.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// Each file's name, and the row after its last.
    pub files: Vec<(String, usize)>,
    /// Each row's line in its file.
    pub lines: Vec<u32>,
    /// Each row's time; NaN, or past the end, where its file has no clock.
    pub seconds: Vec<f64>,
}

/// The [`Origin`] of each example.
#[derive(Clone, Debug)]
pub(crate) struct Origins {
    /// A file and a recording for each unbroken stretch of rows that share them.
    stretches: Arc<Vec<[Option<Arc<str>>; 2]>>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    stretch: u32,
    /// 0 if unknown.
    line: u32,
    start: u64,
    /// NaN if unknown.
    seconds: f64,
}

impl Origins {
    pub fn get(&self, row: usize) -> Option<Origin<'_>> {
        let Place { stretch, line, start, seconds } = *self.places.get(row)?;
        let [file, recording] = self.stretches[stretch as usize].each_ref().map(Option::as_deref);
        let (line, seconds) = ((line != 0).then_some(line), seconds.is_finite().then_some(seconds));
        Some(Origin { file, line, recording, start, seconds })
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self { stretches: self.stretches.clone(), places: pick(&self.places, rows) }
    }
}

/// Counts rows within their recordings, across the batches of one file.
#[derive(Default)]
pub(crate) struct Locator {
    /// Each named recording's rows so far, and its first time.
    named: HashMap<String, (u64, f64)>,
    /// The same for the newest block, which is a recording without a name.
    block: (u64, f64),
    blocks: usize,
}

impl Locator {
    /// The origins of examples that begin at the rising rows `starts`. The last `repeated` rows
    /// will open the next batch.
    pub fn locate(
        &mut self,
        data: &Samples,
        starts: impl Iterator<Item = usize>,
        repeated: usize,
        rate_hz: Option<f64>,
    ) -> Origins {
        let (Source { files, lines, seconds }, rows) = (&data.source, data.len());
        let time = |row: usize| seconds.get(row).copied().unwrap_or(f64::NAN);
        let (mut starts, mut stretches, mut places) = (starts.peekable(), Vec::new(), Vec::new());
        let (mut first, mut file_end, mut file) = (0, 0, None::<Arc<str>>);
        while first < rows {
            if first == file_end {
                let found = files.get(files.partition_point(|file| file.1 <= first));
                file_end = found.map_or(rows, |file| file.1.min(rows));
                file = found.map(|file| file.0.as_str().into());
                if first != 0 {
                    *self = Self::default();
                }
            }
            let (mut end, mut name) = (file_end, None);
            if let Some(all) = &data.recordings {
                end = (first..end).find(|&row| all.codes[row] != all.codes[first]).unwrap_or(end);
                name = name_in_file(&all.names[all.codes[first] as usize], file.as_deref());
            }
            if name.is_none() && (first != 0 || self.blocks == 0) {
                (self.block, self.blocks) = ((0, time(first)), self.blocks + 1);
            }
            let (before, began) = match name {
                Some(name) => self.named.entry(name.into()).or_insert((0, time(first))),
                None => &mut self.block,
            };
            while let Some(row) = starts.next_if(|&row| row < end) {
                let start = *before + (row - first) as u64;
                // A clock may restart, as it does at midnight.
                let timed = Some(time(row) - *began).filter(|&seconds| seconds >= 0.0);
                places.push(Place {
                    stretch: stretches.len() as u32,
                    line: lines.get(row).copied().unwrap_or(0),
                    start,
                    seconds: timed.or(rate_hz.map(|rate| start as f64 / rate)).unwrap_or(f64::NAN),
                });
            }
            *before += end.min(rows - repeated).saturating_sub(first) as u64;
            let numbered = || data.recordings.is_some().then(|| self.blocks.to_string().into());
            stretches.push([file.clone(), name.map(Into::into).or_else(numbered)]);
            first = end;
        }
        Origins { stretches: Arc::new(stretches), places }
    }
}

/// What the file itself calls a recording. Readers put the path before a name to keep it apart from
/// those of other files, and call a recording without one `path` or `path, block 2`.
fn name_in_file<'a>(name: &'a str, file: Option<&str>) -> Option<&'a str> {
    match file.and_then(|file| name.strip_prefix(file)) {
        Some(rest) if rest.is_empty() || rest.starts_with(", block ") => None,
        rest => Some(rest.and_then(|rest| rest.strip_prefix(": ")).unwrap_or(name)),
    }
}
