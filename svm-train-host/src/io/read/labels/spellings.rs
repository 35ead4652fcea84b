//! Decides which spellings of a label are one class, and says so.

use crate::data::{Categories, compose, label_key};
use crate::diagnostics::{Message, list, message};
use crate::io::read::categories;
use std::collections::HashMap;

/// A spelling is a stray if another has this many times its rows.
const STRAY: usize = 10;
/// More names than this are targets or ids, and far more than a model may have classes.
const MOST_NAMES: usize = 4096;

/// The form of a label without what can carry no meaning: spacing, a plus, `.0`, and the capitals of
/// an ordinary word. `CO` and `Co`, `01` and `1`, and `1.1` and `1.10` differ in it.
fn plain(name: &str) -> String {
    let name = compose(&name.split_whitespace().collect::<Vec<_>>().join(" "));
    let is_word = |word: &str| {
        let rest = || word.chars().skip(1);
        !rest().any(char::is_uppercase) || !word.contains(char::is_lowercase)
    };
    if name.matches(char::is_alphabetic).count() > 2 && name.split([' ', '_', '-']).all(is_word) {
        return label_key(&name);
    }
    let number = name.strip_prefix('+').unwrap_or(&name).replace('−', "-");
    match number.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole.into(),
        _ => number,
    }
}

/// Gives the commonest spelling to those that only a slip can have set apart from it.
pub fn unify(labels: &mut Categories, notes: &mut Vec<Message>) {
    let names = &labels.names;
    if names.len() > MOST_NAMES {
        return;
    }
    let mut rows = vec![0; names.len()];
    labels.codes.iter().for_each(|&code| rows[code as usize] += 1);
    let mut by_size: Vec<usize> = (0..names.len()).collect();
    by_size.sort_by_key(|&code| std::cmp::Reverse(rows[code]));
    let (mut classes, mut merged) = (HashMap::<_, Vec<usize>>::new(), Vec::new());
    let mut into: Vec<usize> = (0..names.len()).collect();
    for code in by_size {
        let alike = classes.entry(label_key(&names[code])).or_default();
        let is_same = |&&class: &&usize| {
            rows[class] >= STRAY * rows[code] || plain(&names[class]) == plain(&names[code])
        };
        match alike.iter().take(STRAY).find(is_same) {
            Some(&class) => {
                merged.push(format!("`{}` as `{}`", names[code], names[class]));
                into[code] = class;
            }
            None => alike.push(code),
        }
    }
    if !merged.is_empty() {
        notes.push(message!["labels spelt in several ways are one class: read ", (list(&merged))]);
        labels.codes.iter_mut().for_each(|code| *code = into[*code as usize] as u32);
        *labels = categories::join([std::mem::take(labels)]);
    }
    doubts(&labels.names, notes);
}

/// Points out labels that are kept apart but may be meant as one.
fn doubts(names: &[String], notes: &mut Vec<Message>) {
    if let Some(name) = names.iter().find(|name| name.contains("\\x")) {
        notes.push(message!["the label `{name}` is not UTF-8; save the file as UTF-8"]);
    }
    let mut seen = HashMap::new();
    for name in names {
        let is_word = name.matches(char::is_alphabetic).count() > 1;
        let key = label_key(name).replace(|c| is_word && "._ '\"*".contains(c), "");
        if let Some(other) = seen.insert(key, name) {
            notes.push(message!["`{other}` and `{name}` look alike but are different classes"]);
        }
    }
}
