//! A hash of training data, which tells whether two models were trained on the same.
//!
//! It covers the values, the labels, and which rows belong together. Files, columns, subjects and
//! recordings may have any names.

use super::{Categories, Examples, Samples, Targets};
use xxhash_rust::xxh64::Xxh64;

struct Hasher(Xxh64);

impl Hasher {
    fn new(values: &[f32], width: usize) -> Self {
        let mut hasher = Self(Xxh64::new(width as u64));
        hasher.numbers(values.iter().map(|value| value.to_le_bytes()));
        hasher
    }

    fn numbers<const N: usize>(&mut self, numbers: impl Iterator<Item = [u8; N]>) {
        let (mut bytes, mut count) = (Vec::with_capacity(4096 + N), 0u64);
        for number in numbers {
            bytes.extend(number);
            count += 1;
            if bytes.len() >= 4096 {
                self.0.update(&bytes);
                bytes.clear();
            }
        }
        self.0.update(&bytes);
        self.0.update(&count.to_le_bytes());
    }

    fn groups(&mut self, groups: Option<&Categories>) {
        let codes = groups.map_or(&[][..], |groups| &groups.codes);
        self.numbers(codes.iter().map(|code| code.to_le_bytes()));
    }

    fn labels(&mut self, labels: Option<&Categories>) {
        self.groups(labels);
        let names = labels.iter().flat_map(|labels| &labels.names);
        self.numbers(names.flat_map(|name| name.bytes().chain([0])).map(|byte| [byte]));
    }
}

impl Samples {
    /// Of recordings. It does not depend on how they are cut into windows.
    pub(crate) fn hash(&self) -> u64 {
        let mut hasher = Hasher::new(&self.values, self.channels.len());
        hasher.labels(self.labels.as_ref());
        hasher.groups(self.subjects.as_ref());
        hasher.groups(self.recordings.as_ref());
        hasher.numbers(self.runs.iter().map(|run| (run.end as u64).to_le_bytes()));
        hasher.0.digest()
    }
}

impl Examples {
    pub(crate) fn hash(&self) -> u64 {
        if let Some(hash) = self.samples_hash {
            return hash;
        }
        let mut hasher = Hasher::new(self.rows.values(), self.rows.width());
        // A file gives a regression's targets as labels, and a program gives them as numbers.
        match self.numbers() {
            Ok(values) => hasher.numbers(values.iter().map(|value| value.to_le_bytes())),
            Err(_) if matches!(self.targets, Targets::Unknown) => {}
            Err(_) => hasher.labels(self.classes()),
        }
        hasher.groups(self.subjects.as_ref());
        hasher.groups(self.recordings.as_ref());
        hasher.numbers(self.weights.iter().flatten().map(|weight| weight.to_le_bytes()));
        hasher.0.digest()
    }
}
