//! Columns of repeated names, and which spellings of a label are one class.

use super::pick;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

/// A column of repeated names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Categories {
    /// The distinct names, in order of first appearance.
    pub names: Vec<String>,
    /// Each row's index into `names`.
    pub codes: Vec<u32>,
}

impl Categories {
    /// How many of the names have a row.
    pub(crate) fn used(&self) -> usize {
        let mut seen = vec![false; self.names.len()];
        self.codes
            .iter()
            .filter(|&&code| !std::mem::replace(&mut seen[code as usize], true))
            .count()
    }

    /// Appends `rows` rows of one name.
    pub(super) fn push(&mut self, name: &str, rows: usize) {
        let code = self.names.iter().position(|known| known == name).unwrap_or(self.names.len());
        if code == self.names.len() {
            self.names.push(name.to_owned());
        }
        self.codes.extend(std::iter::repeat_n(code as u32, rows));
    }
}

impl<'a> FromIterator<&'a str> for Categories {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        categories(&names.into_iter().collect::<Vec<_>>())
    }
}

pub(crate) fn pick_categories(all: &Categories, rows: &[usize]) -> Categories {
    Categories { names: all.names.clone(), codes: pick(&all.codes, rows) }
}

/// Where `name` is among `names`, however either is spelt.
pub(crate) fn find_label(names: &[String], name: &str) -> Option<usize> {
    let key = label_key(name);
    names
        .iter()
        .position(|known| known == name)
        .or_else(|| names.iter().position(|known| label_key(known) == key))
}

pub(super) fn categories(labels: &[impl AsRef<str>]) -> Categories {
    let (mut names, mut known) = (Vec::new(), HashMap::new());
    let codes = labels.iter().map(AsRef::as_ref).map(|label| {
        *known.entry(label).or_insert_with(|| {
            names.push(label.to_owned());
            names.len() as u32 - 1
        })
    });
    Categories { codes: codes.collect(), names }
}

/// The form in which labels are compared: two labels are one class if their keys are equal.
///
/// Case and spacing do not count, nor does the spelling of a number (`1`, `+1`, `1.0`). Single
/// letters keep their case, since `a` and `A` are different classes of handwriting.
pub(crate) fn label_key(label: &str) -> String {
    let label = label.trim();
    // Whole numbers past 2^53 are identifiers that `f64` would merge.
    let long = label.len() > 15 && label.bytes().all(|b| b.is_ascii_digit() || b == b'-');
    let number = label.replace('−', "-").parse::<f64>().ok();
    if let Some(number) = number.filter(|number| number.is_finite() && !long) {
        return (number + 0.0).to_string();
    }
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let words: Vec<_> = label.split_whitespace().collect();
    let key: String = words.join(" ").chars().map(narrow).nfc().collect();
    if key.chars().count() == 1 { key } else { compose(&key.to_lowercase()) }
}

/// Unicode's composed form (NFC). macOS keeps letters and their accents apart in file names.
pub(crate) fn compose(text: &str) -> String {
    text.nfc().collect()
}
